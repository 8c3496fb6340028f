"""Gradient compression that is rejected, or silently does something else."""

import ast
from collections.abc import Iterator

from checks.analysis.calls import StoreCall
from checks.analysis.file import PythonFile
from checks.analysis.python.guards import is_conditional_on
from checks.analysis.python.module import Module, last_name
from checks.analysis.python.values import Items, Opaque, Values, constants, defined_at
from checks.analysis.store_calls import earlier_calls
from checks.model import Category, Level
from checks.phrases import code, did_you_mean, listing
from checks.rules.misuse import Complaint, arrays_of, call_rule, is_deliberate
from checks.rules.rule import Fault, Rule, fault_at, new_faults

_METHOD, _PARAMETER = "set_gradient_compression", "compression_params"


def _entries(file: PythonFile, values: Values) -> dict[object, Values] | None:
    """The entries of a dict that is written out in full."""
    pairs: list[tuple[object, ast.expr]]
    match values:
        case (Items(ast.Dict(keys, items), Module() as module),):
            pairs = [
                (getattr(key, "value", None), item) for key, item in zip(keys, items, strict=True)
            ]
        case (Opaque(ast.Call(args=[], keywords=keywords) as call, Module() as module),) if (
            last_name(call) == "dict"
        ):
            pairs = [(keyword.arg, keyword.value) for keyword in keywords]
        case _:
            return None
    is_known = all(isinstance(key, str) for key, _ in pairs)
    return {key: file.resolver.values(module, item) for key, item in pairs} if is_known else None


def _settings_problems(file: PythonFile, entries: dict[object, Values]) -> Iterator[Complaint]:
    native = file.resolver.native
    parameters, types = native.compression_parameters, native.compression_types
    for name in map(str, entries):
        if parameters and name not in parameters:
            hint = (
                did_you_mean(name, parameters) or f" Use {listing(sorted(map(code, parameters)))}."
            )
            yield (
                name,
                f"Compression has no parameter {code(name)}. MXNet ignores it silently.{hint}",
            )
    if entries and "type" in parameters and "type" not in entries:
        yield "no type", "Compression needs a `type`. MXNet raises without one. Add it."
    kinds = constants(entries.get("type", ())) or []
    if types and kinds and types.isdisjoint(map(str, kinds)):
        known = listing(sorted(map(code, types)), last="or")
        yield (
            f"type {kinds[0]}",
            f"This MXNet has no compression type {code(kinds[0])}. Use {known}.",
        )
    thresholds = constants(entries.get("threshold", ())) or []
    not_positive = thresholds and all(isinstance(t, int | float) and t <= 0 for t in thresholds)
    if kinds == ["2bit"] and not_positive and native.enforces("threshold must be greater than 0"):
        yield (
            "threshold",
            "2bit compression needs a threshold above 0. MXNet raises otherwise. Raise it.",
        )


def _settings(file: PythonFile) -> Iterator[Fault]:
    """Whether given to a store, or to a trainer or module that passes them on."""
    given: list[tuple[ast.AST, ast.expr]] = [
        (c.node, c.given[_PARAMETER])
        for c in file.store_calls
        if c.method == _METHOD and _PARAMETER in c.given
    ]
    given += [
        (file.module.parent(k), k.value)
        for k in file.module.all(ast.keyword)
        if k.arg == _PARAMETER
        and last_name(file.module.parent(k)) in ("Trainer", "Module", "BucketingModule")
    ]
    for call, argument in given:
        entries = _entries(file, file.values(argument))
        complaint = next(_settings_problems(file, entries), None) if entries else None
        if (
            complaint
            and not is_deliberate(file, call)
            and not is_conditional_on(file.module, call, r"compr|gc_")
        ):
            yield fault_at(file, argument, *complaint)


def _wrong_store(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    if call.method != _METHOD or not call.types:
        return
    # The method itself says which stores it serves: `'device' in self.type or ...`.
    words = [
        str(node.left.value)
        for node in ast.walk(call.definition.node)
        if isinstance(node, ast.Compare) and isinstance(node.left, ast.Constant)
        if isinstance(node.ops[0], ast.In) and last_name(node.comparators[0]) == "type"
    ]
    if words and not any(word in kind for word in words for kind in call.types):
        if not is_conditional_on(file.module, call.node, r"type\b"):
            yield (
                "store",
                (
                    f"A {code(call.types[0])} store cannot compress gradients. The method "
                    "raises, at "
                    f"{code(defined_at(call.definition))}. Use a "
                    f"{listing(list(map(code, words)), last='or')} store."
                ),
            )


def _wrong_gradient(file: PythonFile, call: StoreCall) -> Iterator[Complaint]:
    settings = earlier_calls(file, call, _METHOD) if call.method in ("push", "pushpull") else []
    if not settings:
        return
    arrays, since = (
        arrays_of(file, call, "value"),
        f"Line {settings[0].node.lineno} turns compression on",
    )
    if all(array.stype == "row_sparse" for array in arrays):
        yield (
            "sparse",
            (
                f"row_sparse gradients cannot be compressed. {since}; a `device` store then puts "
                "them in the wrong rows, silently. Push dense arrays, or use a store without it."
            ),
        )
    elif all(array.dtype == "float16" for array in arrays) and file.resolver.native.enforces(
        "only supported for float32"
    ):
        yield (
            "float16",
            (
                f"float16 gradients cannot be compressed. {since}, which needs float32. Cast them "
                "first."
            ),
        )


COMPRESSION_SETTINGS = Rule(
    "compression-settings",
    Category.API,
    Level.ERROR,
    "Compression is given a type, parameter or threshold that this MXNet does not take.",
    new_faults(_settings),
)
COMPRESSION_MISUSE = call_rule(
    "compression-misuse",
    Level.ERROR,
    "Compression is used on a store, or with gradients, that it does not support.",
    _wrong_store,
    _wrong_gradient,
)
