"""Store types that MXNet would reject, or silently take for another."""

import ast
import re
from collections.abc import Iterator

from checks.analysis.file import PythonFile
from checks.analysis.interpreter.events import Described, NameEvent, SettingEvent
from checks.model.phrases import code, listing, nearest
from checks.rules.questions import Objection, Scene, on, state_rule
from checks.rules.rule import Fix


def _name(scene: Scene, setting: SettingEvent) -> Iterator[Objection]:
    value, creates = setting.value, setting.parameter == "name"
    if creates and (value is None or isinstance(value, int)):
        yield Objection(
            str(value),
            f"`create` needs a store's name. It gets {code(value)}, which raises `TypeError`. Use "
            "a name such as `'local'`.",
        )
    elif setting.parameter == "kvstore" and isinstance(value, int):
        message = f"`kvstore` takes a store, its name or `None`. {code(value)} raises `TypeError`."
        yield Objection(str(value), message, node=setting.argument)
    elif creates or setting.parameter == "kvstore":
        for name in value.options if isinstance(value, Described) else (value,):
            if isinstance(name, str) and (creates or name.lower() not in ("", "none")):
                yield from _judge_name(scene.file, setting.argument, name)


def _name_as_store(scene: Scene, use: NameEvent) -> Iterator[Objection]:
    yield Objection(
        use.attribute,
        f"This is the string {code(repr(use.text))} and no store, so {code(use.attribute)} raises "
        "`AttributeError`. Make the store with `mx.kv.create` first.",
    )


def _judge_name(file: PythonFile, argument: ast.AST, written: str) -> Iterator[Objection]:
    native, stores, name = file.resolver.native, file.resolver.stores, written.lower()
    backends = stores.backends(file.module)
    built_in = [kind for kind in native.documented_types if native.recognises(kind)]
    if name in backends or name in built_in or not native.type_words:
        return
    vocabulary = {word for kind in built_in for word in kind.split("_")}
    strays = [word for word in re.findall(r"[a-z0-9]+", name) if word not in vocabulary]
    lost_underscore = any(
        w.startswith("_") and w[1:] in name and w not in name for w in native.type_words
    )
    if (
        native.recognises(name)
        and not lost_underscore
        and not any(nearest(w, vocabulary) for w in strays)
    ):
        return
    if stores.is_registered_elsewhere(name):
        return
    acts_as = "a synchronous distributed store" if "dist" in name and "_async" not in name else None
    if "dist" not in name and not native.recognises(name):
        acts_as = "a local store"
    effect = (
        f"silently gives {acts_as}" if acts_as else "silently ignores the part it does not know"
    )
    meant = nearest(name, [*built_in, *backends], cutoff=0.6)
    known = listing([code(kind) for kind in (*built_in, *backends)], limit=9, last="or")
    advice = f"Did you mean {code(meant)}?" if meant else f"Use {known}."
    message = (
        f"There is no store type {code(written)}. MXNet matches names by substring, and {effect}. "
        f"{advice}"
    )
    fix = None
    if meant and isinstance(argument, ast.Constant) and argument.end_lineno == argument.lineno:
        start, stop = argument.col_offset + 1, (argument.end_col_offset or 0) - 1
        # Which of the synchronous and asynchronous stores a typo meant is not ours to guess.
        others = {*built_in, *backends} - {meant}
        is_clear = nearest(name, [meant], 0.8) and not nearest(name, others, 0.8)
        if is_clear and stop - start == len(written.encode()):
            fix = Fix(argument.lineno, start, stop, meant)
    yield Objection(name, message, node=argument, fix=fix)


STORE_TYPE = state_rule(
    "store-type",
    "A store is created with a name that this MXNet does not have.",
    on(SettingEvent, _name),
    on(NameEvent, _name_as_store),
)
