"""Which stores, operations and data reach a line of kvstore's C++.

Calls are followed backwards by name, from the line to the methods of the store's interface.
"""

from collections.abc import Iterator
from functools import cached_property

from checks.analysis.cpp.cases import Cases, CaseTable
from checks.analysis.cpp.native import NativeFacts
from checks.analysis.cpp.syntax import CppFunction, Node, last_name, text
from checks.mxnet.facts import NATIVE_CLASS, OPERATION_METHODS
from checks.mxnet.stores import BUILT_IN, StoreTable

_MAX_CALLERS = 500


class Reach:
    """The cases that reach each function of one commit's kvstore."""

    def __init__(self, native: NativeFacts, stores: StoreTable) -> None:
        self._files = list(native.files.values())
        self.table = CaseTable(native, stores)
        self._calls: dict[CppFunction, list[tuple[CppFunction, Cases]]] = {}
        self._reaching: dict[CppFunction, Cases] = {}
        self._stores: dict[tuple[str, str], Cases] = {}

    def of_node(self, function: CppFunction, node: Node) -> Cases:
        return self.of_function(function) & self.table.passing(function.file, node)

    def of_function(self, function: CppFunction) -> Cases:
        if function not in self._reaching:
            reaching = {f: self._entering(f) for f in reversed(self.leading_to(function))}
            settled = None
            while reaching != settled:
                settled = dict(reaching)
                for callee in reaching:
                    for caller, passing in self._calls_of(callee):
                        reaching[callee] |= reaching.get(caller, self.table.everything) & passing
            self._reaching |= reaching
        return self._reaching[function]

    def leading_to(self, function: CppFunction) -> list[CppFunction]:
        """The function, and those that call it directly or not."""
        found, seen = [function], {function}
        for callee in found:
            callers = dict.fromkeys(c for c, _ in self._calls_of(callee) if c not in seen)
            if len(found) < _MAX_CALLERS:
                found += callers
                seen.update(callers)
        return found

    def _entering(self, function: CppFunction) -> Cases:
        """The cases in which code outside kvstore calls it."""
        cases = self._running(function.owner, function.name)
        if self._is_store(function.owner):
            if operation := OPERATION_METHODS.get(function.name):
                return cases & self.table.where(lambda case: case.operation == operation)
            if function.name == "SetGradientCompression":
                return cases & self.table.where(lambda case: case.compression)
        return 0 if self._calls_of(function) else cases

    def _calls_of(self, callee: CppFunction) -> list[tuple[CppFunction, Cases]]:
        """Each caller, with the cases in which its call is made and comes to this definition."""
        if callee not in self._calls:
            self._calls[callee] = [] if _is_special(callee) else list(self._find_calls(callee))
        return self._calls[callee]

    def _find_calls(self, callee: CppFunction) -> Iterator[tuple[CppFunction, Cases]]:
        # A kernel is a class that is launched by its name.
        is_kernel = callee.name == "Map" and callee.owner
        for file in self._files:
            for node in file.named(callee.owner if is_kernel else callee.name):
                caller = file.function_at(node)
                if caller and caller.body and node.start_byte > caller.body.start_byte:
                    cases = (
                        self.table.everything if is_kernel else self._bound(caller, node, callee)
                    )
                    if cases and caller is not callee:
                        yield caller, cases & self.table.passing(file, node)

    def _bound(self, caller: CppFunction, name: Node, callee: CppFunction) -> Cases:
        """The cases in which a name that the caller uses means the callee."""
        holder = name.parent
        assert holder
        field = holder.child_by_field_name
        is_own = self._are_kin(caller.owner, callee.owner)
        if holder.type == "qualified_identifier":
            fits = not callee.owner or last_name(field("scope")) == callee.owner
            return self._running(callee.owner) if fits else 0
        if holder.type == "field_expression" and text(field("argument")) != "this":
            # A store holds its reducer and its server, and nothing in kvstore holds a store.
            fits = bool(callee.owner) and not is_own and not self._is_store(callee.owner)
        else:
            fits = is_own or not callee.owner
        return self._running(callee.owner, callee.name) if fits else 0

    def _running(self, owner: str, method: str = "") -> Cases:
        """The cases whose store has the class, and does not override that method of it."""
        if (owner, method) not in self._stores:
            stores = {
                store
                for store, classes in self._classes.items()
                for lineage in map(self._lineage, classes)
                if owner in lineage and classes[0] in self._bases
                if not any((c, method) in self._methods for c in lineage[: lineage.index(owner)])
            }
            is_part = any(self._lineage(owner)[-1] == self._lineage(c)[-1] for c in self._parts)
            self._stores[owner, method] = self.table.where(
                lambda case: case.store in stores or not is_part
            )
        return self._stores[owner, method]

    def _is_store(self, owner: str) -> bool:
        return NATIVE_CLASS in self._lineage(owner)

    def _are_kin(self, first: str, second: str) -> bool:
        return bool(first) and (first in self._lineage(second) or second in self._lineage(first))

    def _lineage(self, name: str) -> list[str]:
        lineage = [name]
        while (bases := self._bases.get(lineage[-1])) and bases[0] not in lineage:
            lineage.append(bases[0])
        return lineage

    @cached_property
    def _classes(self) -> dict[str, tuple[str, ...]]:
        """A fork's store whose class is not among these files is taken to extend the usual one."""
        return {
            kind.name: BUILT_IN.chosen_by(kind.create).classes
            if kind.is_own and not self._bases.keys() & kind.classes[:1]
            else kind.classes
            for kind in self.table.kinds
        }

    @cached_property
    def _parts(self) -> set[str]:
        return {name for classes in self._classes.values() for name in classes}

    @cached_property
    def _bases(self) -> dict[str, list[str]]:
        return {name: bases for file in self._files for name, bases in file.bases.items()}

    @cached_property
    def _methods(self) -> set[tuple[str, str]]:
        functions = (function for file in self._files for function in file.functions)
        return {(function.owner, function.name) for function in functions if function.body}


def _is_special(function: CppFunction) -> bool:
    """A constructor or destructor runs for every store that has its class."""
    return function.name.lstrip("~") == function.owner
