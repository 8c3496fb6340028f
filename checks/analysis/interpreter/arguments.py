"""Fits a call's arguments to one of MXNet's functions, as the commit defines it."""

import ast

from checks.analysis.interpreter.arrays import NDArray
from checks.analysis.interpreter.events import Described, SettingEvent, Tensor
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.values import (
    CONSTANTS,
    Either,
    Invocation,
    LibraryName,
    ListOrSet,
    Many,
    ProjectClass,
    Table,
    Unknown,
)
from checks.analysis.python import values as static
from checks.analysis.python.signatures import Signature


def definition(machine: Machine, dotted: str) -> static.Value | None:
    """Something of MXNet's, by its path below the package."""
    resolver = machine.resolver
    found: static.Value = static.Importable(resolver.project.package)
    for name in dotted.split("."):
        options = resolver.member(found, name)
        if len(options) != 1 or isinstance(options[0], static.Opaque):
            return None
        found = options[0]
    return found


def method_of(machine: Machine, cls: static.Value | None, name: str) -> static.Function | None:
    found = machine.resolver.classes.definition(cls, name) if isinstance(cls, static.Class) else ()
    match found:
        case (static.Function(node, module),):
            return static.Function(node, module, bound=True)
    return None


def fit(function: static.Function | None, call: Invocation) -> dict[str, object] | None:
    """The value of each parameter; None if the call does not fit, which another rule reports."""
    if function is None:
        return None
    signature = Signature(function)
    if len(call.positional) > len(signature.positional):
        return None
    given = dict(zip(signature.positional, call.positional, strict=False))
    is_stray = not signature.takes_more_keywords and call.keywords.keys() - signature.keywords
    if is_stray or given.keys() & call.keywords:
        return None
    given |= call.keywords
    for name in signature.names:
        default = signature.defaults.get(name)
        if name not in given and call.complete and default is None:
            return None
        if name not in given:
            is_known = call.complete and isinstance(default, ast.Constant)
            given[name] = getattr(default, "value", None) if is_known else Unknown(inert=True)
    return given


def frozen(machine: Machine, value: object, depth: int = 3) -> object:
    """A value as an event keeps it."""
    machine.tick()
    if isinstance(value, CONSTANTS):
        return value
    if isinstance(value, NDArray):
        return Tensor(value.form, value, value.rounds_integers)
    if isinstance(value, range):
        return tuple(value[:2])
    content = value.content if isinstance(value, ListOrSet | Table) else value
    if isinstance(content, tuple) and depth:
        return tuple(frozen(machine, item, depth - 1) for item in content)
    if isinstance(content, dict) and depth:
        return {key: frozen(machine, item, depth - 1) for key, item in content.items()}
    if isinstance(content, Many) and isinstance(content.item, NDArray):
        return Described(options=(Tensor(content.item.form),))
    if isinstance(value, Either) and value not in machine.world.fields:
        return Described(options=tuple(o for o in value.options if isinstance(o, str)))
    if isinstance(value, LibraryName) and value.name.startswith("mxnet."):
        found = definition(machine, value.name.removeprefix("mxnet."))
        return Described(is_class=isinstance(found, static.Class))
    return Described(is_class=isinstance(value, ProjectClass))


def record_setting(machine: Machine, call: Invocation, parameter: str, value: object) -> None:
    node = call.node
    written = [*node.args, *(k.value for k in node.keywords)] if isinstance(node, ast.Call) else []
    is_direct = len(written) == len(call.values)
    pairs = zip(written, call.values, strict=True) if is_direct else ()
    argument = next((each for each, given in pairs if given is value), node)
    details = {"parameter": parameter, "value": frozen(machine, value), "argument": argument}
    machine.record(SettingEvent, node, **details)
