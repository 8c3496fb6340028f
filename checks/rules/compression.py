"""Gradient compression that is rejected, or silently does something else."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from checks.analysis.cpp.native import NativeFacts
from checks.analysis.interpreter.events import SettingEvent, StoreEvent
from checks.analysis.python.module import last_name
from checks.analysis.python.values import defined_at
from checks.model.phrases import code, did_you_mean, listing
from checks.rules.questions import Objection, Scene, on, state_rule


def _settings(scene: Scene, setting: SettingEvent) -> Iterator[Objection]:
    """Whether given to a store, or to a trainer or module that passes them on."""
    if setting.parameter == "compression_params" and isinstance(setting.value, dict):
        for objection in _problems(scene.file.resolver.native, setting.value):
            yield replace(objection, node=setting.argument)


def _problems(native: NativeFacts, entries: dict[object, object]) -> Iterator[Objection]:
    parameters, types = native.compression_parameters, native.compression_types
    for name in map(str, entries):
        if parameters and name not in parameters:
            known = f" Use {listing(sorted(map(code, parameters)))}."
            message = f"Compression has no parameter {code(name)}. MXNet ignores it silently."
            yield Objection(name, message + (did_you_mean(name, parameters) or known))
    if entries and "type" in parameters and "type" not in entries:
        yield Objection("no type", "Compression needs a `type`. MXNet raises without one. Add it.")
    kind, threshold = entries.get("type"), entries.get("threshold")
    if types and isinstance(kind, str) and kind not in types:
        known = listing(sorted(map(code, types)), last="or")
        message = f"This MXNet has no compression type {code(kind)}. Use {known}."
        yield Objection(f"type {kind}", message)
    is_too_low = kind == "2bit" and isinstance(threshold, int | float) and threshold <= 0
    if is_too_low and native.enforces("threshold must be greater than 0"):
        message = "2bit compression needs a threshold above 0. MXNet raises otherwise. Raise it."
        yield Objection("threshold", message)


def _wrong_store(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    kind = call.store.is_native and call.store.type
    if call.method != "set_gradient_compression" or not kind or not call.definition:
        return
    # The method itself says which stores it serves: `'device' in self.type or ...`.
    words = [
        str(node.left.value)
        for node in ast.walk(call.definition.node)
        if isinstance(node, ast.Compare) and isinstance(node.left, ast.Constant)
        if isinstance(node.ops[0], ast.In) and last_name(node.comparators[0]) == "type"
    ]
    if words and not any(word in kind for word in words):
        yield Objection(
            "store",
            f"A {code(kind)} store cannot compress gradients. The method raises, at "
            f"{code(defined_at(call.definition))}. Use a "
            f"{listing(list(map(code, words)), last='or')} store.",
            call.caller_made,
        )


def _wrong_gradient(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    if call.method not in ("push", "pushpull") or not call.store.compressed:
        return
    native, place = scene.file.resolver.native, call.caller_made
    since = f"It is turned on, on {scene.line(call.store.compressed)}" if not place else "It is on"
    for entry in call.entries:
        # A store in this process compresses only what it moves between devices.
        is_compressed = call.store.is_distributed or len(entry.values) > 1 or call.caller
        for form in (value.form for value in entry.values if is_compressed):
            if form.stype == "row_sparse":
                yield Objection(
                    "sparse",
                    f"row_sparse gradients cannot be compressed. {since}; a `device` store then "
                    "puts them in the wrong rows, silently. Push dense arrays, or do without it.",
                    place,
                )
            if form.dtype in ("float16", "float64") and native.enforces("only supported for"):
                message = (
                    f"{form.dtype} gradients cannot be compressed. {since}, and needs float32."
                )
                yield Objection(form.dtype, f"{message} Cast them first.", place)
    is_fused = call.method == "pushpull" and call.store.is_distributed
    if is_fused and native.enforces("Compression not supported with PushPull"):
        who = ", which this makes for dense gradients" if place else ""
        yield Objection(
            "pushpull",
            f"A distributed store cannot compress a `pushpull`{who}. {since}, so MXNet raises. "
            "Call `push` and `pull` yourself, or do without it.",
            place,
        )


COMPRESSION_SETTINGS = state_rule(
    "compression-settings",
    "Compression is given a type, parameter or threshold that this MXNet does not take.",
    on(SettingEvent, _settings),
)
COMPRESSION_MISUSE = state_rule(
    "compression-misuse",
    "Compression is used on a store, or with gradients, that it does not support.",
    on(StoreEvent, _wrong_store, _wrong_gradient),
)
