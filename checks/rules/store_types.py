"""Store types that MXNet would reject, or silently take for another."""

import ast
import re
from collections.abc import Iterator

from checks.analysis.file import PythonFile
from checks.analysis.python.guards import is_conditional_on
from checks.analysis.python.module import Module, last_name
from checks.analysis.python.signatures import Arguments, Signature
from checks.analysis.python.values import NONE, Class, Constant, Function, Opaque, Values
from checks.model import Category, Level
from checks.phrases import code, listing, nearest
from checks.rules.misuse import is_deliberate
from checks.rules.rule import Fault, Fix, Rule, fault_at, new_faults


def _check(file: PythonFile) -> Iterator[Fault]:
    for call in file.module.all(ast.Call):
        argument, creates = _type_argument(file, call)
        if argument is None or is_deliberate(file, call):
            continue
        values = file.values(argument)
        defaults = _option_defaults(file, values)
        if creates and NONE in (defaults or (values if len(values) == 1 else ())):
            if not _is_checked_first(file, call, argument):
                cause = "The option defaults to `None`" if defaults else "It gets `None`"
                message = (
                    f"`create` needs a store's name. {cause}, which raises `TypeError`. Use a "
                    "name such as `'local'`."
                )
                yield fault_at(file, call, "None", message)
        for value in defaults or values:
            if isinstance(value, Constant) and isinstance(value.value, str):
                is_sentinel = not value.value or value.value.lower() == "none"
                if (creates or not is_sentinel) and (
                    (len(values) == 1 and not defaults)
                    or not _is_checked_first(file, call, argument)
                ):
                    yield from _judge_name(file, argument, value.value)


def _type_argument(file: PythonFile, call: ast.Call) -> tuple[ast.expr | None, bool]:
    """The store's name in a call of `create`, or of something of MXNet's that passes it on."""
    resolver = file.resolver
    for callee in file.values(call.func):
        if isinstance(callee, Function) and resolver.stores.is_create(callee):
            signature = Signature(callee)
            return signature.bind(Arguments.of(call)).get(
                next(iter(signature.positional), "")
            ), True
        of_mxnet = isinstance(callee, Function | Class) and resolver.project.in_package(
            callee.module.path
        )
        if of_mxnet or last_name(call) in ("fit", "init_optimizer"):
            return next((k.value for k in call.keywords if k.arg == "kvstore"), None), False
    return None, False


def _option_defaults(file: PythonFile, values: Values) -> Values:
    match values:
        case (Opaque(ast.Call(keywords=keywords) as option, Module()),) if (
            last_name(option) == "add_argument"
        ):
            given = {keyword.arg: keyword.value for keyword in keywords}
            is_flag = (
                str(getattr(option.args[0], "value", "")).startswith("-") if option.args else False
            )
            if (
                is_flag
                and not {"required", "action", None} & set(given)
                and "set_defaults" not in file.module.source.text
            ):
                return file.values(given["default"]) if "default" in given else (NONE,)
    return ()


def _is_checked_first(file: PythonFile, call: ast.Call, argument: ast.expr) -> bool:
    """Whether the code looks at the name, or replaces it, before it creates the store."""
    name = re.escape(last_name(argument) or ast.unparse(argument))
    replaced = re.search(
        rf"\.{name}\s*=[^=]|assert .*\b{name}\b|if .*\.{name}\b", file.module.source.text
    )
    return bool(replaced) or is_conditional_on(file.module, call, rf"\b{name}\b")


def _judge_name(file: PythonFile, argument: ast.expr, written: str) -> Iterator[Fault]:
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
    is_plain = isinstance(argument, ast.Constant) and argument.end_lineno == argument.lineno
    stop = argument.end_col_offset or 0
    if meant and is_plain and stop - argument.col_offset == len(written.encode()) + 2:
        # Which of the synchronous and asynchronous stores a typo meant is not ours to guess.
        if nearest(name, [meant], 0.8) and not nearest(name, {*built_in, *backends} - {meant}, 0.8):
            fix = Fix(argument.lineno, argument.col_offset + 1, stop - 1, meant)
    yield fault_at(file, argument, name, message, fix)


STORE_TYPE = Rule(
    "store-type",
    Category.API,
    Level.ERROR,
    "A store is created with a name that this MXNet does not have.",
    new_faults(_check),
)
