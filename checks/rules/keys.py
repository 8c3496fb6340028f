"""Keys used before they exist, made twice, mixed in type, or given the wrong shape."""

import ast
from collections.abc import Iterator

from checks.analysis.calls import StoreCall
from checks.analysis.file import PythonFile
from checks.analysis.python.module import LOOPS, last_name, position
from checks.analysis.python.values import constants
from checks.analysis.store_calls import (
    binding_of,
    calls_on_same_store,
    earlier_calls,
    is_fully_visible,
)
from checks.model import Level
from checks.mxnet_facts import KEY_CREATING_OPERATIONS, OPERATIONS
from checks.phrases import code
from checks.rules.misuse import (
    Complaint,
    arrays_of,
    call_rule,
    certain_keys,
    item_values,
    possible_keys,
    written_items,
)

_CONSEQUENCE = "That is an error on a local store, and a hang on a distributed one."


def _before_init(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    if (
        call.method not in OPERATIONS
        or call.method in KEY_CREATING_OPERATIONS
        or not call.is_native
    ):
        return
    if not is_fully_visible(file, call):
        return
    inits = [
        i
        for i in calls_on_same_store(file, call, *KEY_CREATING_OPERATIONS)
        if _may_precede(file, i, call)
    ]
    known = [possible_keys(file, init) for init in inits]
    if None in known:
        return
    made = [key for keys in known for key in keys or ()]
    unmade = [key for key in certain_keys(file, call) if key not in made]
    # A key of another type is a different fault, with its own message.
    if not inits or (unmade and any(type(key) is type(unmade[0]) for key in made)):
        what = f"Key {code(repr(unmade[0]))}" if unmade else "This key"
        yield (
            f"uninitialised {unmade[:1]}",
            f"{what} is used before `init`. {_CONSEQUENCE} Initialise it first.",
        )


def _may_precede(file: PythonFile, first: StoreCall, second: StoreCall) -> bool:
    module = file.module
    if module.owner(first.node) is not module.owner(second.node):
        return True
    loops = {
        node for node, _ in module.ancestors(first.node, local=True) if isinstance(node, LOOPS)
    }
    shares_loop = any(node in loops for node, _ in module.ancestors(second.node, local=True))
    return shares_loop or position(first.node) < position(second.node)


def _twice(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    if call.method not in KEY_CREATING_OPERATIONS or not call.is_native:
        return
    keys, cause, key = certain_keys(file, call), None, None
    for earlier in earlier_calls(file, call, *KEY_CREATING_OPERATIONS):
        if shared := [key for key in keys if key in certain_keys(file, earlier)]:
            key, cause = (
                shared[0],
                f"Line {earlier.node.lineno} already did, with {code(earlier.method)}.",
            )
    if repeated := [key for key in keys if keys.count(key) > 1]:
        key, cause = repeated[0], "The list names it twice."
    elif keys and _repeats_on_one_store(file, call):
        key, cause = keys[0], "The loop does so each time round."
    elif len(keys) == 1 and call.method == "init" and not written_items(call.values("key")):
        values = written_items(call.values("value"))
        if values and len(item_values(file, values)) > 1:
            key, cause = keys[0], "`init` counts each value of a list as one more time."
    if cause and file.resolver.native.enforces("duplicate init"):
        yield (
            f"twice {key!r}",
            (
                f"Key {code(repr(key))} is initialised twice. {cause} {_CONSEQUENCE} Use a new "
                "key, or `push`."
            ),
        )


def _repeats_on_one_store(file: PythonFile, call: StoreCall) -> bool:
    module, binding = file.module, binding_of(call)
    loop = module.parent(module.statement(call.node))
    if binding is None or not isinstance(loop, ast.For) or loop in dict(module.ancestors(binding)):
        return False
    if any(isinstance(node, ast.Break | ast.Return | ast.Continue) for node in ast.walk(loop)):
        return False
    if (
        isinstance(loop.iter, ast.Call)
        and last_name(loop.iter) == "range"
        and len(loop.iter.args) == 1
    ):
        limits = constants(file.values(loop.iter.args[0])) or [0]
        return all(isinstance(limit, int) and limit > 1 for limit in limits)
    items = written_items(file.values(loop.iter))
    return items is not None and len(item_values(file, items)) > 1


def _mixed_types(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    if call.method not in OPERATIONS or not call.is_native:
        return
    own = {type(key) for key in possible_keys(file, call) or ()}
    advice = (
        "A store takes int keys or string keys, and raises on the other kind. Use one throughout."
    )
    if {type(key) for key in certain_keys(file, call)} == {int, str}:
        yield "mixed list", f"This list mixes int and string keys. {advice}"
    for first in earlier_calls(file, call, *OPERATIONS)[:1]:
        theirs = {type(key) for key in possible_keys(file, first) or ()}
        if (
            len(own) == len(theirs) == 1
            and own | theirs == {int, str}
            and file.resolver.native.enforces("Mixed key")
        ):
            kind = "string" if str in theirs else "int"
            yield (
                "mixed",
                f"This store already has {kind} keys, from line {first.node.lineno}. {advice}",
            )


def _other_shape(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    keys = certain_keys(file, call)
    if call.method not in ("push", "pull", "pushpull") or len(keys) != 1 or not call.is_native:
        return
    # Without an optimizer, a push replaces the value, shape and all.
    if call.method == "pull":
        if calls_on_same_store(file, call, "push", "pushpull") or not is_fully_visible(file, call):
            return
        effect = "The copy fails."
    elif earlier_calls(file, call, "set_optimizer"):
        effect = "With an optimizer set, the update goes wrong silently."
    else:
        return
    shapes = {
        array.shape for array in arrays_of(file, call, "out" if call.method == "pull" else "value")
    }
    for init in earlier_calls(file, call, "init"):
        declared = {array.shape for array in arrays_of(file, init, "value")}
        if (
            certain_keys(file, init) == keys
            and None not in shapes | declared
            and shapes.isdisjoint(declared)
        ):
            yield (
                f"shape {keys}",
                (
                    f"Key {code(repr(keys[0]))} has shape {code(min(declared, key=str))}, and "
                    "this array has "
                    f"{code(min(shapes, key=str))}. Line {init.node.lineno} initialises it. "
                    f"{effect} Make them agree."
                ),
            )


KEY_MISUSE = call_rule(
    "key-misuse",
    Level.ERROR,
    "A key is used before init, initialised twice, of the wrong type, or given another shape.",
    _mixed_types,
    _before_init,
    _twice,
    _other_shape,
)
