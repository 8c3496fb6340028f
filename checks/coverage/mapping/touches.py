"""The dense behaviours that run the code which a change edits."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from checks.analysis.closure import closure
from checks.analysis.edits import Edit
from checks.analysis.python.suite import line_span
from checks.analysis.subject import Subject
from checks.coverage.catalogue import Catalogue
from checks.model.behaviours import Behaviour, Data
from checks.mxnet.facts import SPARSE_WORDS
from checks.mxnet.stores import BUILT_IN, COMPRESSED, StoreKind

# In the order in which a generated test is preferred for them.
_DENSE_OPERATIONS = ("push", "pull", "init", "pushpull", "broadcast")
_IS_SPARSE = re.compile(r"== '(row_sparse|csr)'|!= 'default'|^isinstance\(.*(Sparse|CSR)NDArray\)$")
_STORE_CONDITION = re.compile(
    r"^'(\w+)' in .*\.type$|\.type(?: == |\.startswith\()'(\w+)'|^self\._is_(p3)$"
)
_COMPRESSED = tuple(store for store in BUILT_IN.mapped if store.endswith(COMPRESSED))
_STORES_BY_FILE = {
    "tree|topology": ("device+tree",),
    "nccl": ("nccl",),
    "p3": ("p3",),
    "compression": _COMPRESSED,
    "dist": ("dist_sync", "dist_device_sync", "dist_async"),
    "comm|local": ("local", "device"),
}
_OPERATIONS_BY_FUNCTION = {
    "PushPull": ("pushpull",),
    "Push|Reduce": ("push", "pushpull"),
    "Pull|Broadcast": ("pull", "pushpull", "broadcast"),
    "Init": ("init", "broadcast"),
}


@dataclass(frozen=True)
class MappedEdit:
    """One edit, and the dense behaviours that run it.

    A test of any of those behaviours may check the edit. `span` holds the lines of its function.
    """

    path: str
    edit: Edit
    behaviours: tuple[Behaviour, ...]
    span: range = range(0)

    @property
    def is_native(self) -> bool:
        return not self.path.endswith(".py")

    def on(self, data: Data) -> list[Behaviour]:
        return [behaviour for behaviour in self.behaviours if behaviour.data is data]


class EditMapper:
    """The mapping from a change's edits to the dense behaviours that run them.

    `is_complete` is false when some function changed that no dense behaviour is known to run.
    """

    def __init__(self, subject: Subject, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.found: list[MappedEdit] = []
        self.is_complete = True
        for file, edits in subject.behaviour.items():
            for edit in edits if file.new_path else ():
                find = self._in_python if file.path.endswith(".py") else self._in_native
                touch = find(file.path, edit)
                if touch and touch.behaviours:
                    self.found.append(touch)
                elif touch and edit.where:
                    self.is_complete = False

    def _behaviours(
        self, operations: Sequence[str], stores: Sequence[str]
    ) -> tuple[Behaviour, ...]:
        fitting = (
            b
            for b in self._catalogue.behaviours
            if b.operation in operations and b.store in stores and b.data is not Data.SPARSE
        )
        return tuple(
            sorted(fitting, key=lambda b: (stores.index(b.store), operations.index(b.operation)))
        )

    def _in_native(self, path: str, edit: Edit) -> MappedEdit | None:
        if SPARSE_WORDS.search(edit.where):
            return None
        name = path.rpartition("/")[2]
        stores = next((s for word, s in _STORES_BY_FILE.items() if re.search(word, name)), ())
        named = (o for word, o in _OPERATIONS_BY_FUNCTION.items() if re.search(word, edit.where))
        return MappedEdit(path, edit, self._behaviours(next(named, _DENSE_OPERATIONS), stores))

    def _in_python(self, path: str, edit: Edit) -> MappedEdit | None:
        """None for an edit that only sparse data can reach."""
        tree = self._catalogue.trees.get(path)
        places = _functions(tree) if tree else ()
        around = (
            (c, f) for c, f in places if f.name == edit.where and edit.lines.start in line_span(f)
        )
        owner, function = next(around, (None, None))
        if function is None:
            return MappedEdit(path, edit, ())
        if SPARSE_WORDS.search(function.name):
            return None
        backends = {
            node.name: name
            for name, node in self._catalogue.backends.items()
            if isinstance(node, ast.ClassDef)
        }
        table = self._catalogue.stores
        stores: Sequence[str] = table.mapped
        operations = self._callers(function.name, owner or "KVStore")
        if owner in backends:
            stores = (backends[owner],)
        elif function.name == "set_gradient_compression":
            stores, operations = _COMPRESSED, ["push", "pushpull"]
        if owner and owner != "KVStore" and owner not in backends:
            operations = []
        guards = [
            c
            for c in _conditions(function.body, edit.lines, ())
            if not any(map(_IS_SPARSE.search, c))
        ]
        if not guards and any(True for _ in _conditions(function.body, edit.lines, ())):
            return None
        fitting = [s for s in stores if any(_allows(c, table[s]) for c in guards or [()])]
        return MappedEdit(path, edit, self._behaviours(operations, fitting), line_span(function))

    def _callers(self, function: str, owner: str) -> list[str]:
        """The operations of the class that are the function, or lead to it."""
        callees: dict[str, set[str]] = defaultdict(set)
        for tree in self._catalogue.trees.values():
            for holder, node in _functions(tree):
                calls = (call.func for call in ast.walk(node) if isinstance(call, ast.Call))
                names = {_own_name(called) for called in calls}
                callees[node.name].update(names if holder in ("", owner) else ())
        return [o for o in _DENSE_OPERATIONS if function in closure([o], lambda n: callees[n])]


def _own_name(called: ast.expr) -> str:
    if isinstance(called, ast.Attribute):
        return called.attr if getattr(called.value, "id", "") == "self" else ""
    return getattr(called, "id", "")


def _functions(tree: ast.Module) -> Iterator[tuple[str, ast.FunctionDef]]:
    """Functions and methods, with the name of their class."""
    for statement in tree.body:
        is_class = isinstance(statement, ast.ClassDef)
        for node in statement.body if isinstance(statement, ast.ClassDef) else [statement]:
            if isinstance(node, ast.FunctionDef):
                yield getattr(statement, "name", "") if is_class else "", node


def _conditions(
    body: Sequence[ast.stmt], lines: range, known: tuple[str, ...]
) -> Iterator[tuple[str, ...]]:
    """For each edited statement, what must be true for it to have an effect."""
    for statement in body:
        inner = known
        if isinstance(statement, ast.If):
            test = statement.test
            is_and = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And)
            parts = test.values if isinstance(test, ast.BoolOp) and is_and else [test]
            plain = (part for part in parts if not isinstance(part, ast.BoolOp | ast.UnaryOp))
            inner = (*known, *map(ast.unparse, plain))
        if statement.lineno in lines:
            yield known if getattr(statement, "orelse", None) else inner
        yield from _conditions(getattr(statement, "body", ()), lines, inner)
        handled = [line for handler in getattr(statement, "handlers", ()) for line in handler.body]
        rest = (*getattr(statement, "orelse", ()), *handled, *getattr(statement, "finalbody", ()))
        yield from _conditions(rest, lines, known)


def _allows(conditions: Sequence[str], store: StoreKind) -> bool:
    kind = f"{store.create} {store.name}"
    for condition in conditions:
        if found := _STORE_CONDITION.search(condition):
            is_exact = " == " in found[0]
            word = next(filter(None, found.groups()))
            if word not in (kind.split() if is_exact else kind):
                return False
    return True
