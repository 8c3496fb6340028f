"""Arguments that fit a store method's signature, and that it still cannot use."""

import ast
from collections.abc import Iterator

from checks.analysis.calls import StoreCall
from checks.analysis.file import PythonFile
from checks.analysis.interpreter.events import Described, StoreEvent, tensors
from checks.analysis.python.guards import is_conditional_on
from checks.analysis.python.module import last_name
from checks.analysis.python.signatures import Signature
from checks.analysis.python.values import NONE, Function, defined_at
from checks.model.findings import Level
from checks.model.phrases import code, count
from checks.mxnet.facts import OPERATIONS
from checks.rules.misuse import Complaint, call_rule
from checks.rules.questions import Objection, Scene, on, state_rule


def _asserted_arguments(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    """Parameters that the method asserts are not None."""
    for statement in call.definition.statements if call.definition else ():
        match statement:
            case ast.Assert(ast.Compare(ast.Name(name), [ast.IsNot()], [ast.Constant(None)])):
                if call.definition and call.given.get(name, "") is None:
                    where = code(defined_at(call.definition))
                    need = f"{code(call.method)} needs {code(name)}."
                    yield Objection(name, f"{need} It asserts so, at {where}. Pass it.")
            case _:
                return


def _keys(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    keys = call.given.get("key")
    for key in keys if isinstance(keys, tuple) else (keys,):
        if isinstance(key, float):
            why = f"{code(key)} fails kvstore's assertion."
            yield Objection("float key", f"A key cannot be a float. {why} Use an int or a string.")
    for parameter in ("value", "out"):
        given = call.given.get(parameter)
        if isinstance(keys, tuple) and isinstance(given, tuple) and len(keys) != len(given):
            sizes = f"{count(len(keys), 'key')} and {len(given)} in {code(parameter)}"
            message = f"The lists differ in length: {sizes}. Give each key one entry."
            yield Objection(f"{parameter} length", message)


def _values(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    for parameter in ("value", "out"):
        given = call.given.get(parameter)
        start = f"kvstore takes MXNet arrays, and {code(parameter)} is"
        if any(tensor.form.is_numpy for tensor in tensors(given)):
            yield Objection(
                f"numpy {parameter}", f"{start} numpy's. Convert it with `mx.nd.array`."
            )
        elif _holds_numbers(given):
            yield Objection(f"number {parameter}", f"{start} a number. Wrap it in one.")


def _holds_numbers(given: object) -> bool:
    items = given if isinstance(given, tuple) else (given,)
    return any(isinstance(item, int | float) for item in items)


def _row_ids(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    row_ids, outs = call.given.get("row_ids"), call.given.get("out")
    if _holds_numbers(row_ids) or any(tensor.form.is_numpy for tensor in tensors(row_ids)):
        yield Objection(
            "row_ids",
            "`row_ids` must be an MXNet array, or a list of them. Wrap the ids in "
            "`mx.nd.array(..., dtype='int64')`.",
        )
    lists = [tensors(given) for given in (row_ids, outs) if isinstance(given, tuple)]
    if len(lists) == 2 and len(lists[0]) > 1 and all(t.identity for t in (*lists[0], *lists[1])):
        if lists[1] and len(lists[0]) != len(lists[1]):
            sizes = f"{len(lists[0])} in `row_ids` and {len(lists[1])} in `out`"
            message = f"The lists differ in length: {sizes}. Give each array its own row ids."
            yield Objection("row_ids length", message)


def _optimizer(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    given, start = call.given.get("optimizer"), "`set_optimizer` takes an optimizer, not its"
    if isinstance(given, str):
        yield Objection("name", f"{start} name. Pass `mx.optimizer.create(name)`.")
    elif isinstance(given, Described) and given.is_class:
        yield Objection("class", f"{start} class. Call the class first.")


def _unsupported(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    methods = [m for store in call.stores for m in file.resolver.member(store, call.method)]
    if not all(store.exact for store in call.stores):
        return
    if all(isinstance(method, Function) and method.is_unimplemented for method in methods):
        if not is_conditional_on(file.module, call.node, r"\.type\b|is_capable"):
            store, where = code(call.stores[0].of.node.name), code(defined_at(call.definition))
            yield (
                "unsupported",
                (
                    f"{store} does not support {code(call.method)}. It raises "
                    f"`NotImplementedError` at {where}. Use another store, or do without."
                ),
            )


def _used_result(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    module = file.module
    parent = module.parent(call.node)
    is_direct = call.node.func is module.parent(call.receiver)
    if call.method not in OPERATIONS or not is_direct:
        return
    if isinstance(parent, ast.Assign) and isinstance(target := parent.targets[0], ast.Name):
        is_used = any(not _only_compared(file, use) for use in module.uses_of(target, target.id))
    else:
        is_used = isinstance(parent, ast.Attribute | ast.Subscript | ast.BinOp | ast.Assign) or (
            isinstance(parent, ast.Call | ast.keyword) and last_name(parent) != "append"
        )
    methods = [m for store in call.stores for m in file.resolver.member(store, call.method)]
    if is_used and all(
        isinstance(m, Function) and file.resolver.returned(m) == (NONE,) for m in methods
    ):
        advice = (
            "Read the array passed as `out`."
            if "out" in Signature(call.definition).names
            else "Do not use its result."
        )
        yield (
            "result",
            (
                f"{code(call.method)} always returns `None`. It is defined at "
                f"{code(defined_at(call.definition))}. {advice}"
            ),
        )


def _only_compared(file: PythonFile, use: ast.Name) -> bool:
    return isinstance(file.module.parent(use), ast.Compare | ast.Return)


STORE_ARGUMENT = state_rule(
    "store-argument",
    "A store's method gets a value of a kind that it rejects.",
    on(StoreEvent, _asserted_arguments, _keys, _values, _row_ids, _optimizer),
)
UNSUPPORTED_METHOD = call_rule(
    "unsupported-method",
    Level.ERROR,
    "A backend's method only raises NotImplementedError.",
    _unsupported,
)
NONE_RESULT = call_rule(
    "none-result",
    Level.ERROR,
    "The result of pull, push or the like is used; it is always None.",
    _used_result,
)
