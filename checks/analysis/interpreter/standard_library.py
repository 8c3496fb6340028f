"""The builtins, and the parts of the standard library from which programs take their settings."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from checks.analysis.interpreter import arrays, containers, expressions, names
from checks.analysis.interpreter.events import Default
from checks.analysis.interpreter.machine import Machine, PathEnds
from checks.analysis.interpreter.values import (
    CONSTANTS,
    MISSING,
    ForeignMethod,
    Invocation,
    LibraryName,
    ListOrSet,
    Many,
    Modelled,
    Mutable,
    Partial,
    ProjectClass,
    ProjectObject,
    Super,
    Table,
    Unknown,
    model_of,
)
from checks.analysis.resolver import option_name

_PURE: dict[str, Callable[..., Any]] = {
    f"builtins.{f.__name__}": f for f in (int, float, str, bool, abs, min, max, sum, round)
}
_TYPES: dict[str, type] = {f"builtins.{t.__name__}": t for t in (str, int, float, bool, tuple)}
_HARMLESS = ("builtins.print", "builtins.type", "builtins.id", "builtins.hasattr", "logging.")
_EXITS = ("sys.exit", "os._exit", "builtins.exit", "builtins.quit", "pytest.skip")
_SHUFFLES = ("random.shuffle", "numpy.random.shuffle")
_SEEDS = ("random.seed", "numpy.random.seed")
_RANK_VARIABLES = ("DMLC_WORKER_ID", "DMLC_RANK")
# These leave the lists and dicts that they are given as they were.
_READERS = ("numpy.", "os.", "time.", "math.", "json.", "builtins.", "itertools.", "warnings.")


class Environment(Modelled):
    """`os.environ`. A variable's value is kept in the world, with the place that set it."""

    is_true = None

    def call(self, machine: Machine, name: str, call: Invocation) -> object:
        variable, value = call.get(0, "key"), call.get(1, "default")
        if name == "update" and isinstance(variable, Table) and variable.content is not None:
            for pair in variable.content.items():
                self.call(machine, "__setitem__", Invocation(call.node, pair))
        elif not isinstance(variable, str):
            if name in ("update", "clear", "__setitem__", "pop"):
                machine.set(machine.world, "environment", Unknown())
        elif name in ("__setitem__", "setdefault", "pop"):
            if name == "setdefault":
                value = self.call(machine, "get", call)
            entry = (machine.place(call.node), Unknown() if name == "pop" else value)
            machine.set(machine.world, ("variable", variable), entry)
        elif (known := machine.variable(variable)[1]) is not MISSING:
            return known
        elif variable in _RANK_VARIABLES:
            rank = machine.rank()
            return str(rank) if isinstance(rank, int) else rank
        elif name == "get" and value is not None and machine.assumes(Default(variable, call.node)):
            return value
        return Unknown(inert=True)


class Parser(Modelled):
    """An `argparse.ArgumentParser`, or one of its groups. Its fields are its options' defaults."""

    def call(self, machine: Machine, name: str, call: Invocation) -> object:
        if name == "add_argument" and isinstance(call.node, ast.Call):
            self._add(machine, call, call.node)
        elif name == "set_defaults":
            for option, value in call.keywords.items():
                machine.set(self, option, (Default(option, call.node), value))
        elif name in ("add_argument_group", "add_mutually_exclusive_group"):
            return self
        elif name in ("parse_args", "parse_known_args"):
            options = Options()
            given = (expressions.truth(machine, value) for value in call.values)
            if all(truth is False for truth in given) and None not in self.fields:
                options.defaults = dict(self.fields)
            return options if name == "parse_args" else (options, Unknown(inert=True))
        elif name in ("error", "exit"):
            raise PathEnds
        return Unknown(inert=True)

    def forget(self, machine: Machine) -> None:
        machine.set(self, None, True)

    def _add(self, machine: Machine, call: Invocation, node: ast.Call) -> None:
        flags = [flag for flag in call.positional if isinstance(flag, str)]
        option, action = option_name(node), call.get(None, "action", "store")
        is_optional = flags and flags[0].startswith("-") and not call.get(None, "required")
        usual = {"store": None, "store_true": False, "store_false": True}
        if option and is_optional and isinstance(action, str) and action in usual:
            value, kind = call.get(None, "default", usual[action]), call.get(None, "type")
            if isinstance(value, str) and kind is not None:
                convert = _PURE.get(kind.name) if isinstance(kind, LibraryName) else None
                value = expressions.compute(convert, value)
            machine.set(self, option, (Default(max(flags, key=len), node), value))


class Options(Modelled):
    """What `parse_args` gives."""

    def __init__(self) -> None:
        super().__init__()
        self.defaults: dict[Any, object] = {}
        self._typed: dict[str, Unknown] = {}

    def attribute(self, machine: Machine, name: str) -> object:
        if name in self.fields:
            return self.fields[name]
        match self.defaults.get(name):
            case (Default() as default, value) if machine.assumes(default):
                return value
        return self._typed.setdefault(name, Unknown(inert=True))

    def assign(self, machine: Machine, name: str, value: object, node: ast.AST) -> None:
        machine.set(self, name, value)

    def forget(self, machine: Machine) -> None:
        machine.escape(tuple(self.fields.values()), keeps_containers=True)


_library_name = lru_cache(maxsize=1024)(LibraryName)


def member(name: str) -> object:
    if name == "os.environ":
        return Environment()
    return ForeignMethod(Environment(), "get") if name == "os.getenv" else _library_name(name)


def call(machine: Machine, name: str, given: Invocation) -> object:
    first = given.get(0, "")
    if name.startswith(_HARMLESS):
        return Unknown(inert=True)
    if name in _EXITS:
        raise PathEnds
    if name.startswith("builtins.") and given.complete:
        result = _builtin(machine, name.removeprefix("builtins."), given)
        if result is not MISSING:
            return result
    elif name == "argparse.ArgumentParser":
        return Parser()
    elif name == "functools.partial" and given.complete:
        return Partial(first, given.positional[1:], given.keywords)
    elif name == "collections.OrderedDict" and given.complete:
        return _builtin(machine, "dict", given)
    elif name in _SEEDS:
        machine.set(machine.world, "seed", True)
    elif name in _SHUFFLES and isinstance(first, ListOrSet):
        machine.set(first, "content", _shuffled(machine, first.content))
        return None
    elif name.startswith("numpy.") and (array := arrays.from_numpy(name, given)):
        return array
    machine.escape(given.values, keeps_containers=name.startswith(_READERS))
    if not name.startswith(_READERS):
        machine.run_unseen_code()
    return Unknown(inert=name.startswith(_READERS))


def _shuffled(machine: Machine, items: containers.Content) -> containers.Content:
    if "seed" in machine.world.fields or not machine.is_script:
        machine.escape(items, keeps_containers=True)
        return Many()
    if isinstance(items, Many):
        return Many(items.item, unordered=True)
    machine.differs_by_rank = True
    if machine.assumptions.rank is None:
        machine.escape(items, keeps_containers=True)
        return Many()
    return items[::-1] if machine.assumptions.rank else items


def _builtin(machine: Machine, name: str, given: Invocation) -> object:
    """`MISSING` for what is not modelled."""
    arguments = given.positional
    match name, arguments:
        case "range" | "xrange", _:
            return _range(arguments)
        case "len", (ListOrSet(content=tuple() as items) | (tuple() | str() as items),):
            return len(items)
        case "len", (Table(content=dict() as entries),):
            return len(entries)
        case "len", _:
            return Unknown(inert=True)
        case "list" | "tuple" | "set" | "frozenset" | "sorted" | "reversed", _:
            return _collected(machine, name, given)
        case "dict", _:
            table = containers.table_from(machine, arguments[0] if arguments else ())
            containers.call_method(
                machine, table, "update", Invocation(given.node, (), given.keywords)
            )
            return table
        case "enumerate", (source, *_):
            start, content = given.get(1, "start", 0), containers.listed(machine, source)
            if isinstance(content, Many):
                return Many((Many(start=start), _any(content)), content.unordered)
            return tuple(enumerate(content, start)) if isinstance(start, int) else MISSING
        case "zip", _:
            columns = [containers.listed(machine, source) for source in arguments]
            known = [column for column in columns if isinstance(column, tuple)]
            if len(known) == len(columns):
                return tuple(zip(*known, strict=False))
            machine.escape(tuple(known), keeps_containers=True)
            return Many(tuple(_any(c) if isinstance(c, Many) else None for c in columns))
        case "isinstance", (value, kinds):
            return _is_instance(value, kinds if isinstance(kinds, tuple) else (kinds,))
        case "getattr", (ProjectObject() | Modelled() | LibraryName() as holder, str(attribute)):
            return names.attribute(machine, holder, attribute, given.node)
        case "setattr", (holder, str(attribute), value):
            names.set_attribute(machine, holder, attribute, value, given.node)
            return None
        case "setattr" | "vars", (Mutable() as holder, *_):
            machine.escape(given.values)
            for field in list(holder.fields) if isinstance(holder, ProjectObject) else ():
                machine.set(holder, field, Unknown())
            return Unknown()
        case "super", _:
            receiver, cls = machine.frame.receiver, given.get(0, "", machine.frame.cls)
            if isinstance(receiver, ProjectObject) and isinstance(cls, ProjectClass):
                return Super(receiver, cls)
    if (pure := _PURE.get(f"builtins.{name}")) and not given.keywords:
        plain = (
            a.content if isinstance(a, ListOrSet) and pure is not str else a for a in arguments
        )
        return expressions.compute(pure, *plain)
    return MISSING


def _any(items: Many) -> object:
    return items.item if items.start is None else items


def _range(bounds: tuple[object, ...]) -> object:
    numbers = [bound for bound in bounds if isinstance(bound, int) and abs(bound) < 2**60]
    if 0 < len(numbers) == len(bounds) <= 3 and numbers[2:] != [0]:
        return range(*numbers)
    return Many(start={1: 0, 2: bounds and bounds[0]}.get(len(bounds)))


def _collected(machine: Machine, name: str, given: Invocation) -> object:
    items = containers.listed(machine, given.get(0, "", ()))
    if name in ("set", "frozenset"):
        return containers.set_of(items)
    if name == "sorted":
        is_reversed = given.keywords.get("reverse", False)
        if "key" in given.keywords or not isinstance(is_reversed, bool):
            items = Many(items.item if isinstance(items, Many) else None)
        ordered = containers.in_order(items)
        if isinstance(ordered, Many):
            machine.escape(given.get(0, ""), keeps_containers=True)
        return ListOrSet(containers.backwards(ordered) if is_reversed else ordered)
    if name == "reversed":
        return containers.backwards(items)
    return items if name == "tuple" else ListOrSet(items)


def _is_instance(value: object, kinds: tuple[object, ...]) -> object:
    outcomes: set[bool | None] = set()
    for kind in kinds:
        name = kind.name if isinstance(kind, LibraryName) else ""
        if isinstance(value, ProjectObject) and kind in value.cls.lineage:
            outcomes.add(True)
        elif name == "builtins.list" and isinstance(value, ListOrSet):
            outcomes.add(not value.is_set)
        elif isinstance(value, CONSTANTS) and name.startswith("mxnet.") and "base." not in name:
            outcomes.add(False)
        elif name in _TYPES or name == "builtins.list":
            is_known = isinstance(model_of(value), (*CONSTANTS, Modelled, ListOrSet, Table))
            outcomes.add(isinstance(value, _TYPES.get(name, list)) if is_known else None)
        else:
            outcomes.add(None)
    return True if True in outcomes else Unknown(inert=True) if None in outcomes else False
