"""Keys used before they exist, made twice, mixed in type, or given the wrong shape."""

from collections.abc import Iterator

from checks.analysis.interpreter.events import DENSE, StoreEvent, Updater
from checks.model.findings import Level
from checks.model.phrases import code
from checks.mxnet.facts import KEY_CREATING_OPERATIONS
from checks.rules.questions import Objection, Scene, on, state_rule

_CONSEQUENCE = "That is an error on a local store, and a hang on a distributed one."


def _mixed_types(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    own = {type(entry.key) for entry in call.entries if entry.key is not None}
    if call.caller and call.method != "init":
        return
    if call.caller and call.caller.is_module:
        own = {str}
    advice = "A store takes int keys or string keys, and raises on the other kind. Use one kind."
    if own == {int, str}:
        yield Objection("mixed list", f"This list mixes int and string keys. {advice}")
    for kind, first in (("int", call.store.first_int_key), ("string", call.store.first_string_key)):
        clashes = first and (str if kind == "int" else int) in own
        if clashes and scene.file.resolver.native.enforces("Mixed key"):
            message = f"This store already has {kind} keys, from {scene.line(first)}. {advice}"
            if call.caller:
                message += " A Trainer's are ints, and a Module's are strings."
            yield Objection("mixed", message, call.caller_made)


def _before_init(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    for entry in call.entries if call.method not in KEY_CREATING_OPERATIONS else ():
        if entry.state is None:
            message = f"Key {code(repr(entry.key))} is used before `init`. {_CONSEQUENCE}"
            yield Objection(f"uninitialised {[entry.key]}", f"{message} Initialise it first.")


def _twice(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    if call.method not in KEY_CREATING_OPERATIONS:
        return
    seen = set()
    for entry in call.entries:
        made, owner = (entry.state.made, entry.state.owner) if entry.state else (None, None)
        if made and call.caller:
            yield Objection(
                "shared",
                f"This store already holds the keys that its parameters get, from "
                f"{scene.line(owner or made)}. {_CONSEQUENCE} Train all the parameters with one "
                "Trainer or Module, and set them before it starts.",
                call.place if owner == call.caller.made else call.caller.made,
                owner,
            )
        if made == call.place:
            cause = "The loop does so each time round."
        elif owner:
            cause = f"The Trainer of {scene.line(owner)} numbers its parameters from 0."
        elif made:
            cause = f"It already was, on {scene.line(made)}."
        elif entry.key is not None and entry.key in seen:
            cause = "The list names it twice."
        elif entry.key is not None and len(entry.values) > 1 and call.method == "init":
            cause = "`init` counts each value of a list as one more time."
        else:
            seen.add(entry.key)
            continue
        if scene.file.resolver.native.enforces("duplicate init"):
            message = f"Key {code(repr(entry.key))} is initialised twice. {cause} {_CONSEQUENCE}"
            yield Objection(
                f"twice {entry.key!r}", f"{message} Use a new key, or `push`.", since=made
            )


def _two_stores(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    for entry in call.entries if call.method in KEY_CREATING_OPERATIONS else ():
        if entry.rival:
            yield Objection(
                "two stores",
                f"This distributed store shares servers with that of {scene.line(entry.rival)}. "
                "Both give their keys the same numbers, so they get each other's values or hang. "
                "Use one store, and one Trainer or Module.",
                call.store.made,
                entry.rival,
            )


def _other_form(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    store = call.store
    for entry in call.entries if call.method in ("push", "pull", "pushpull") else ():
        # A store converts the other arrays to the dtype and storage type of the first.
        if len({value.form.shape for value in entry.values} - {None}) > 1:
            message = "The arrays for one key have different shapes, and cannot be added up."
            yield Objection("shapes differ", f"{message} Make them agree.")
        held = entry.state
        # Without an updater, a push to a store in this process replaces the value, shape and all.
        keeps = store.is_distributed or store.updater is Updater.OPTIMIZER
        if held is None or (call.method != "pull" and not keeps):
            continue
        for tensor in entry.outs if call.method == "pull" else entry.values:
            form = tensor.form
            if call.method == "pull" and form.stype != DENSE:
                continue
            # Servers see only how many elements there are.
            is_other = form.size != held.size if store.is_distributed else form.shape != held.shape
            if held.shape and form.shape and is_other and (store.is_native or keeps):
                effect = "The copy fails." if call.method == "pull" else "The update goes wrong."
                yield Objection(
                    f"shape {[entry.key]}",
                    f"Key {code(repr(entry.key))} has shape {code(held.shape)}, and this array has "
                    f"{code(form.shape)}. It is initialised on {scene.line(held.made)}. {effect} "
                    "Make them agree.",
                )
            if keeps and held.dtype and form.dtype and held.dtype != form.dtype:
                if store.is_distributed or call.method != "pull":
                    yield Objection(
                        f"dtype {[entry.key]}",
                        f"Key {code(repr(entry.key))} is {held.dtype}, and this array is "
                        f"{form.dtype}. It is initialised on {scene.line(held.made)}, and the "
                        "store does not convert it. Cast it with `astype`.",
                    )


def _edited_after_push(scene: Scene, call: StoreEvent) -> Iterator[Objection]:
    for entry in call.entries if call.method in ("pull", "row_sparse_pull") else ():
        if entry.edited:
            yield Objection(
                f"edited {[entry.key]}",
                f"This does not read what was pushed to key {code(repr(entry.key))}. A store "
                f"without an updater keeps the pushed array itself, and {scene.line(entry.edited)} "
                "has since written to it. Push a copy.",
                at_most=Level.WARNING,
            )


KEY_MISUSE = state_rule(
    "key-misuse",
    "A key is used before init, initialised twice, of the wrong type, or given another shape.",
    on(
        StoreEvent, _mixed_types, _before_init, _twice, _two_stores, _other_form, _edited_after_push
    ),
)
