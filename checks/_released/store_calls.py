"""Released ways to read the calls on a store, which the rules now get from the interpreter."""

import ast

from checks.analysis.arrays import Array
from checks.analysis.calls import StoreCall
from checks.analysis.file import PythonFile
from checks.analysis.python.module import FunctionNode, last_name
from checks.analysis.python.values import Items, Values, constants


def binding_of(call: StoreCall) -> ast.AST | None:
    """The one assignment or parameter that the call's receiver stands for."""
    receiver = call.receiver
    bindings = call.module.bindings_of(receiver) if isinstance(receiver, ast.Name) else []
    return bindings[0] if len(bindings) == 1 else None


def calls_on_same_store(file: PythonFile, call: StoreCall, *methods: str) -> list[StoreCall]:
    binding = binding_of(call)
    named = [other for other in file.store_calls if other is not call and other.method in methods]
    if binding:
        return [other for other in named if binding_of(other) is binding]
    # `self.kv` is the same store throughout a method that does not assign it.
    text, owner = ast.unparse(call.receiver), file.module.owner(call.node)
    nodes = file.module.namespace(owner).nodes
    targets = (n for n in nodes if isinstance(n, ast.Attribute) and isinstance(n.ctx, ast.Store))
    if (
        not isinstance(call.receiver, ast.Attribute)
        or sum(ast.unparse(t) == text for t in targets) > 1
    ):
        return []
    return [
        o for o in named if file.module.owner(o.node) is owner and ast.unparse(o.receiver) == text
    ]


def earlier_calls(file: PythonFile, call: StoreCall, *methods: str) -> list[StoreCall]:
    """The calls on the same store that have certainly run before this one."""
    others = calls_on_same_store(file, call, *methods)
    return [other for other in others if file.module.runs_before(other.node, call.node)]


def is_fully_visible(file: PythonFile, call: StoreCall) -> bool:
    """Whether the store is made here and never handed on, so that this file shows all its calls."""
    module, binding = file.module, binding_of(call)
    if not isinstance(binding, ast.Name):
        return False
    assignment = module.parent(binding)
    if not isinstance(assignment, ast.Assign) or len(assignment.targets) > 1:
        return False
    if any(
        store.origin is None or store.origin.node is not assignment.value for store in call.stores
    ):
        return False
    holder = module.owner(binding)
    # Another file may import a module's store and use it before calling its functions.
    if not isinstance(holder, FunctionNode) and not _runs_as_script(file, call, holder):
        return False
    uses = [module.parent(use) for use in module.uses_of(binding, binding.id)]
    return all(isinstance(use, ast.Attribute) and _is_plain_use(file, use) for use in uses)


def _runs_as_script(file: PythonFile, call: StoreCall, holder: ast.AST) -> bool:
    tree = file.module.tree
    return holder is tree and file.module.owner(call.node) in file.suite.reach(tree)


def _is_plain_use(file: PythonFile, use: ast.Attribute) -> bool:
    parent = file.module.parent(use)
    is_called = isinstance(parent, ast.Call) and parent.func is use
    return is_called or last_name(use) in ("rank", "num_workers", "type", "local_rank")


def arrays_of(file: PythonFile, call: StoreCall, parameter: str) -> list[Array]:
    return file.arrays.forms(call.values(parameter)) or [Array()]


def written_items(values: Values) -> Items | None:
    """The one list or tuple, written out in full, that the values are."""
    match values:
        case (Items(ast.List(items) | ast.Tuple(items)) as only,):
            return None if any(isinstance(item, ast.Starred) for item in items) else only
    return None


def item_values(file: PythonFile, items: Items) -> list[Values]:
    nodes: list[ast.expr] = getattr(items.node, "elts", [])
    return [file.resolver.values(items.module, node) for node in nodes]


def certain_keys(file: PythonFile, call: StoreCall) -> list[object]:
    """The keys that every execution of the call uses; empty if that is not known."""
    values = call.values("key")
    items = written_items(values)
    each = [constants(item) or [] for item in (item_values(file, items) if items else [values])]
    return [options[0] for options in each] if all(len(options) == 1 for options in each) else []


def possible_keys(file: PythonFile, call: StoreCall) -> list[object] | None:
    values = call.values("key")
    flat = [
        v
        for value in values
        for v in (file.resolver.elements((value,)) if isinstance(value, Items) else (value,))
    ]
    return constants(tuple(flat))
