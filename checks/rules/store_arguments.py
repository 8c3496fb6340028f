"""Arguments that fit a store method's signature, and that it still cannot use."""

import ast
from collections.abc import Iterator

from checks.analysis.calls import StoreCall
from checks.analysis.file import PythonFile
from checks.analysis.python.guards import is_conditional_on
from checks.analysis.python.module import last_name
from checks.analysis.python.signatures import Signature
from checks.analysis.python.values import (
    NONE,
    Class,
    Constant,
    Function,
    Items,
    constants,
    defined_at,
)
from checks.model import Level
from checks.mxnet_facts import OPERATIONS
from checks.phrases import code, count
from checks.rules.misuse import (
    Complaint,
    arrays_of,
    call_rule,
    item_values,
    possible_keys,
    written_items,
)


def _asserted_arguments(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    """Parameters that default to None, which the method then asserts they are not."""
    defaults = Signature(call.definition).defaults
    for statement in call.definition.statements if call.is_native or len(call.stores) == 1 else ():
        match statement:
            case ast.Assert(ast.Compare(ast.Name(name), [ast.IsNot()], [ast.Constant(None)])):
                is_absent = call.lacks(name) and getattr(defaults.get(name), "value", 0) is None
                if is_absent or call.values(name) == (NONE,):
                    where = code(defined_at(call.definition))
                    yield (
                        name,
                        (
                            f"{code(call.method)} needs {code(name)}. It asserts so, at {where}. "
                            "Pass it."
                        ),
                    )
            case _:
                return


def _keys(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    if call.method not in OPERATIONS or not call.is_native:
        return
    keys = possible_keys(file, call) or []
    if keys and all(isinstance(key, float) for key in keys):
        yield (
            "float key",
            (
                f"A key cannot be a float. {code(keys[0])} fails kvstore's assertion. Use an int "
                "or a string."
            ),
        )
    key_list = written_items(call.values("key"))
    for parameter in ("value", "out") if key_list else ():
        value_list = written_items(call.values(parameter))
        if key_list and value_list:
            keys_given, given = len(item_values(file, key_list)), len(item_values(file, value_list))
            if keys_given != given:
                sizes = f"{count(keys_given, 'key')} and {given} in {code(parameter)}"
                yield (
                    f"{parameter} length",
                    f"The lists differ in length: {sizes}. Give each key one entry.",
                )


def _values(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    for parameter in ("value", "out") if call.method in OPERATIONS and call.is_native else ():
        numbers = constants(call.values(parameter)) or []
        if all(array.is_numpy for array in arrays_of(file, call, parameter)):
            yield (
                f"numpy {parameter}",
                (
                    f"kvstore takes MXNet arrays, and {code(parameter)} is numpy's. Convert it "
                    "with `mx.nd.array`."
                ),
            )
        elif numbers and all(isinstance(number, int | float) for number in numbers):
            yield (
                f"number {parameter}",
                f"kvstore takes MXNet arrays, and {code(parameter)} is a number. Wrap it in one.",
            )


def _row_ids(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    row_ids = call.values("row_ids")
    if row_ids and all(isinstance(value, Items) for value in row_ids):
        is_python_list = constants(file.resolver.elements(row_ids)) is not None
    else:
        is_python_list = any(
            last_name(getattr(v, "node", None) or call.node) == "range" for v in row_ids
        )
    if is_python_list or all(array.is_numpy for array in arrays_of(file, call, "row_ids")):
        yield (
            "row_ids",
            (
                "`row_ids` must be an MXNet array, or a list of them. Wrap the ids in "
                "`mx.nd.array(..., dtype='int64')`."
            ),
        )


def _optimizer(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    given = call.values("optimizer") if call.method == "set_optimizer" else ()
    if given and all(
        isinstance(value, Constant) and isinstance(value.value, str) for value in given
    ):
        yield (
            "name",
            "`set_optimizer` takes an optimizer, not its name. Pass `mx.optimizer.create(name)`.",
        )
    elif given and all(isinstance(value, Class) for value in given):
        yield "class", "`set_optimizer` takes an optimizer, not its class. Call the class first."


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


STORE_ARGUMENT = call_rule(
    "store-argument",
    Level.ERROR,
    "A store's method gets a value of a kind that it rejects.",
    _asserted_arguments,
    _keys,
    _values,
    _row_ids,
    _optimizer,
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
