"""The ways of using a store that C++ tells apart, and which of them a condition lets through."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from checks.analysis.cpp.native import NativeFacts
from checks.analysis.cpp.syntax import CppFile, Node, last_name, names_in, text
from checks.model.behaviours import Behaviour, Data
from checks.mxnet.facts import OPERATION_METHODS, SPARSE_OPERATIONS
from checks.mxnet.stores import Offer, StoreKind, StoreTable

# A set of cases, with a bit for each.
Cases = int
_MAX_CONDITION_DEPTH, _MAX_STATEMENTS_BACK = 20, 100


@dataclass(frozen=True)
class StoreCase:
    """One operation on one store, with one kind of data and a type of compression or none."""

    store: str
    operation: str
    data: Data
    compression: str = ""

    @property
    def behaviour(self) -> Behaviour:
        store = f"{self.store}+compression" if self.compression else self.store
        return Behaviour(self.operation, store, self.data)


@dataclass(frozen=True)
class Truth:
    """The cases in which a condition may hold, and those in which it may fail."""

    holds: Cases
    fails: Cases

    def negated(self) -> "Truth":
        return Truth(self.fails, self.holds)


class CaseTable:
    """Every case of one commit's kvstore, in the order in which a test of one is preferred."""

    def __init__(self, native: NativeFacts, stores: StoreTable) -> None:
        self._native = native
        self._table = stores
        # Those that any machine runs as they are come first.
        native_kinds = (kind for kind in stores if kind.classes or kind.needs_build)
        self.kinds = sorted(
            native_kinds, key=lambda k: (k.is_own, k.needs_cards or bool(k.switches))
        )
        compressions = sorted(native.compression_types, key=lambda name: (name != "2bit", name))
        self.cases = list(_all_cases(self.kinds, compressions[:8]))
        self.everything: Cases = (1 << len(self.cases)) - 1
        self._unknown = Truth(self.everything, self.everything)

    def where(self, test: Callable[[StoreCase], object]) -> Cases:
        return sum(1 << index for index, case in enumerate(self.cases) if test(case))

    def listed(self, cases: Cases) -> list[StoreCase]:
        return [case for index, case in enumerate(self.cases) if cases >> index & 1]

    def passing(self, file: CppFile, node: Node) -> Cases:
        """The cases that the conditions around a node let through to it."""
        cases, inner = self.everything, node
        for outer in file.ancestors(node):
            field = outer.child_by_field_name
            if outer.type in ("if_statement", "conditional_expression"):
                if inner == field("consequence"):
                    cases &= self.truth(field("condition")).holds
                elif inner == field("alternative"):
                    cases &= self.truth(field("condition")).fails
            elif outer.type == "case_statement" and _follows_a_break(outer):
                cases &= self._constants.get(last_name(field("value")), self._unknown).holds
            inner = outer
        return cases

    def truth(self, node: Node | None, depth: int = 0) -> Truth:
        if node is None or depth > _MAX_CONDITION_DEPTH:
            return self._unknown
        if node.type in ("condition_clause", "parenthesized_expression") and node.named_children:
            return self.truth(node.named_children[-1], depth + 1)
        field = node.child_by_field_name
        operator, left, right = text(field("operator")), field("left"), field("right")
        if operator == "!":
            return self.truth(field("argument"), depth + 1).negated()
        if operator in ("&&", "||"):
            first, second = self.truth(left, depth + 1), self.truth(right, depth + 1)
            if operator == "&&":
                return Truth(first.holds & second.holds, first.fails | second.fails)
            return Truth(first.holds | second.holds, first.fails & second.fails)
        if operator in ("==", "!="):
            known = (self._constants.get(_constant(side)) for side in (left, right))
            equal = next(filter(None, known), self._unknown)
            return equal if operator == "==" else equal.negated()
        if operator in ("<", "<=", ">", ">="):
            for side, above in ((right, ">"), (left, "<")):
                if last_name(side) in self._bounds:
                    large = self._by_size
                    return large if operator[0] == above else large.negated()
        if node.type == "identifier" and (value := _constant_flag(node)):
            return self.truth(value, depth + 1)
        if node.type == "call_expression":
            return self._words.get(text(field("arguments")), self._unknown)
        return self._flags.get(text(node), self._unknown)

    def _exactly(self, test: Callable[[StoreCase], object]) -> Truth:
        return Truth(cases := self.where(test), self.everything & ~cases)

    @cached_property
    def _by_size(self) -> Truth:
        small, large = (self._exactly(lambda c, d=d: c.data is d) for d in Data if d != Data.SPARSE)  # type: ignore[misc]
        return Truth(small.fails, large.fails)

    @cached_property
    def _bounds(self) -> set[str]:
        variables = self._native.variables.values()
        return {name for v in variables if v.is_size_bound for name in self._native.holders(v.name)}

    @cached_property
    def _words(self) -> dict[str, Truth]:
        """For the arguments of the factory's test for a word, the cases whose name has it."""

        def holding(word: str) -> Truth:
            return self._exactly(lambda case: word in self._table[case.store].create)

        return {f'("{word}")': holding(word) for kind in self.kinds for word in kind.words}

    @cached_property
    def _flags(self) -> dict[str, Truth]:
        """What a server knows of a request."""
        return {
            "sync_mode_": self._exactly(lambda case: self._table[case.store].is_synchronous),
            "req_meta.push": Truth(
                self.where(lambda case: case.operation not in ("pull", "row_sparse_pull")),
                self.where(lambda case: case.operation not in ("push", "init")),
            ),
        }

    @cached_property
    def _constants(self) -> dict[str, Truth]:
        """For each constant, when something is equal to it."""
        sparse = self._exactly(lambda case: case.data is Data.SPARSE)
        compressed = self._exactly(lambda case: case.compression)
        constants = {
            "kRowSparseStorage": sparse,
            "kRowSparsePushPull": sparse,
            "kDefaultStorage": sparse.negated(),
            "kDefaultPushPull": Truth(sparse.fails, self.everything),
            "kCompressedPushPull": Truth(compressed.holds, self.everything),
            "kSetGradientCompression": Truth(compressed.holds, self.everything),
            "kNone": compressed.negated(),
        }
        # No known case makes a kind of request that a fork has added.
        for file in self._native.files.values():
            for names in ([*map(last_name, items)] for items in file.enumerations.values()):
                for name in names if "kDefaultPushPull" in names else ():
                    constants.setdefault(name, Truth(0, self.everything))
        for kind, branch in self._native.compression_branches.items():
            chosen = self._exactly(lambda case, kind=kind: case.compression == kind)  # type: ignore[misc]
            constants |= dict.fromkeys((f'"{kind}"', *self._enumerators_set_in(branch)), chosen)
        return constants

    def _enumerators_set_in(self, branch: Node) -> set[str]:
        """Those of compression that a branch names, itself or in a function that it calls."""
        files, names = self._native.compression_files, names_in(branch)
        called = [f.body for file in files for f in file.functions if f.name in names and f.body]
        items = (item for file in files for items in file.enumerations.values() for item in items)
        return names.union(*map(names_in, called)).intersection(map(last_name, items))


def _all_cases(kinds: list[StoreKind], compression_types: list[str]) -> Iterator[StoreCase]:
    compressing = [k for k in kinds if Offer.COMPRESSION in k.offers and k.is_synchronous]
    for compression in ("", *compression_types):
        for store in (kind.name for kind in (compressing if compression else kinds)):
            for operation in OPERATION_METHODS.values():
                if operation != "row_sparse_pull":
                    yield StoreCase(store, operation, Data.SMALL, compression)
                    yield StoreCase(store, operation, Data.LARGE, compression)
                if operation in SPARSE_OPERATIONS and not compression:
                    yield StoreCase(store, operation, Data.SPARSE)


def _constant_flag(name: Node) -> Node | None:
    """The value of a `const bool` that one of the statements shortly before the name declares."""
    inner: Node | None = name
    for _ in range(_MAX_STATEMENTS_BACK):
        if inner is None or inner.type == "function_definition":
            break
        if inner.type == "declaration" and text(inner).startswith(f"const bool {text(name)} ="):
            declarator = inner.child_by_field_name("declarator")
            return declarator and declarator.child_by_field_name("value")
        inner = inner.prev_named_sibling or inner.parent
    return None


def _constant(node: Node | None) -> str:
    return text(node) if node and node.type == "string_literal" else last_name(node)


def _follows_a_break(case: Node) -> bool:
    """Whether nothing falls through into a label of a switch."""
    before = case.prev_named_sibling
    while before and before.type == "comment":
        before = before.prev_named_sibling
    return before is None or bool({"break;", "break;}"} & {_ending(before, 6), _ending(before, 7)})


def _ending(node: Node, length: int) -> str:
    return "".join(text(node)[-80:].split())[-length:]
