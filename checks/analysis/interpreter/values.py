"""The values of a walk. Constants and tuples stand for themselves."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any

from checks.analysis.python.module import FunctionNode, Module

if TYPE_CHECKING:
    from checks.analysis.interpreter.machine import Machine

MAX_ITEMS = 256
CONSTANTS = (type(None), bool, int, float, str, bytes)


class Absent(Enum):
    """The value of a field that was never set."""

    MISSING = auto()


MISSING = Absent.MISSING


class Quotient:
    """A number that came from a division, as one device's share of a limit does."""


class _WholeQuotient(Quotient, int): ...


class _RealQuotient(Quotient, float): ...


def as_quotient(value: object) -> object:
    if isinstance(value, float):
        return _RealQuotient(value)
    return _WholeQuotient(value) if isinstance(value, int) else value


class Mutable:
    """A value with an identity. Once it is made, only the heap writes to its fields."""

    def __init__(self, fields: dict[Hashable, Any] | None = None) -> None:
        self.fields = fields or {}


class Unknown(Mutable):
    """A value that could be anything, though it is the same thing wherever it goes.

    An `inert` one comes from a library, so calling it runs none of the project's code. `after` is
    a number that it is known to exceed. `model` is what it has turned out to be used as.
    """

    def __init__(self, inert: bool = False, after: object = None, is_text: bool = False) -> None:
        self.fields = {}
        self.inert = inert
        self.after = after
        self.is_text = is_text
        self.model: Modelled | None = None


@dataclass(frozen=True, eq=False)
class Many:
    """A sequence of unknown length, with a value that stands for each of its items.

    An `unordered` one has another order in each process. `start` is the first of a range.
    """

    item: object = None
    unordered: bool = False
    start: object = None


@dataclass(frozen=True, eq=False)
class Either:
    """One of a few values, depending on a test whose outcome is not known."""

    options: tuple[object, ...]


class ListOrSet(Mutable):
    """A list or a set."""

    def __init__(self, content: tuple[object, ...] | Many, is_set: bool = False) -> None:
        self.fields = {"content": content}
        self.is_set = is_set

    @property
    def content(self) -> tuple[object, ...] | Many:
        content = self.fields["content"]
        return content if isinstance(content, tuple | Many) else Many()


class Table(Mutable):
    """A dict, all of whose keys are constants."""

    def __init__(self, content: dict[object, object] | None) -> None:
        self.fields = {"content": content}

    @property
    def content(self) -> dict[object, object] | None:
        content = self.fields["content"]
        return content if isinstance(content, dict) else None


class Frame(Mutable):
    """The variables of one run of a module, a class body or a function."""

    def __init__(self, module: Module, node: ast.AST, parent: Frame | None = None) -> None:
        self.fields = {}
        self.module = module
        self.node = node
        self.parent = parent
        self.homes: dict[str, Frame] = {}
        self.receiver: object = None
        self.cls: ProjectClass | None = None

    @property
    def top(self) -> Frame:
        return self.parent.top if self.parent else self


@dataclass(eq=False)
class Closure:
    """A function of the project's, with the frame in which it was defined.

    An `opaque` one is wrapped in a decorator that may do anything with it.
    """

    node: FunctionNode | ast.Lambda
    frame: Frame
    defaults: dict[str, object] = field(default_factory=dict)
    decorators: frozenset[str] = frozenset()
    opaque: bool = False
    cls: ProjectClass | None = None

    @cached_property
    def is_deferred(self) -> bool:
        """Whether a call only makes a generator or a coroutine."""
        nodes = self.frame.module.namespace(self.node).nodes
        yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)
        return yields or isinstance(self.node, ast.AsyncFunctionDef)


class ProjectClass(Mutable):
    """A class of the project's."""

    def __init__(self, node: ast.ClassDef, frame: Frame, bases: list[object]) -> None:
        self.fields = {}
        self.node = node
        self.frame = frame
        inherited = [c for base in bases if isinstance(base, ProjectClass) for c in base.lineage]
        self.lineage: list[ProjectClass] = [self, *reversed(dict.fromkeys(reversed(inherited)))]
        self.foreign: list[object] = [
            other
            for base in bases
            for other in (base.foreign[:8] if isinstance(base, ProjectClass) else [base])
            if other != LibraryName("builtins.object")
        ]

    @cached_property
    def reassigned(self) -> list[str]:
        """The attributes that methods other than the constructor set."""
        names = (
            node.attr
            for ancestor in self.lineage
            for method in ancestor.node.body
            if isinstance(method, ast.FunctionDef) and method.name != "__init__"
            for node in ancestor.frame.module.namespace(method).nodes
            if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        )
        return list(dict.fromkeys(names))


class ProjectObject(Mutable):
    """An instance of a class of the project's. `model` is the part that it inherits from MXNet."""

    def __init__(self, cls: ProjectClass) -> None:
        self.fields = {}
        self.cls = cls
        self.model: Modelled | None = None


@dataclass(frozen=True, eq=False)
class Partial:
    """A function with some of its arguments filled, as a bound method is."""

    function: object
    positional: tuple[object, ...]
    keywords: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class ForeignMethod:
    """A method of something that is not the project's."""

    receiver: object
    name: str


@dataclass(frozen=True, eq=False)
class Super:
    """What `super()` gives in a method of a class."""

    receiver: ProjectObject
    cls: ProjectClass


@dataclass(frozen=True)
class LibraryName:
    """A module, class or function of MXNet or of another library, by its dotted name."""

    name: str


@dataclass(frozen=True)
class ProjectModule:
    """Another module of the project, by its path without a suffix."""

    stem: str


@dataclass(slots=True)
class Invocation:
    """The arguments of one call. Unless it is `complete`, there may be more."""

    node: ast.AST
    positional: tuple[object, ...] = ()
    keywords: dict[str, object] = field(default_factory=dict)
    complete: bool = True

    @property
    def values(self) -> tuple[object, ...]:
        return (*self.positional, *self.keywords.values())

    def get(self, index: int | None, name: str, default: object = None) -> object:
        if index is not None and index < len(self.positional):
            return self.positional[index]
        return self.keywords.get(name, default if self.complete else Unknown())


class Modelled(Mutable):
    """An object of a library's whose behaviour the walk knows."""

    is_true: bool | None = True

    def attribute(self, machine: Machine, name: str) -> object:
        return ForeignMethod(self, name)

    def assign(self, machine: Machine, name: str, value: object, node: ast.AST) -> None:
        machine.escape(value)

    def call(self, machine: Machine, name: str, call: Invocation) -> object:
        machine.escape(call.values, keeps_containers=True)
        return Unknown(inert=True)

    def forget(self, machine: Machine) -> None:
        """Gives up what code that is not followed could change."""

    def see_backward(self, machine: Machine, is_certain: bool) -> None:
        """Takes note that new gradients have been computed, or may have been."""


def model_of(value: object) -> object:
    return value.model if isinstance(value, Unknown | ProjectObject) and value.model else value


def present(value: object) -> object:
    """What a value is where it is used as an object, which rules None out."""
    if isinstance(value, Either):
        others = [option for option in value.options if option is not None]
        if len(others) == 1:
            return others[0]
    return value


def is_plain(value: object) -> bool:
    """Whether Python's own operators give the right answer for it."""
    if isinstance(value, tuple):
        return all(map(is_plain, value))
    return isinstance(value, CONSTANTS)


def bounded(value: object) -> object:
    """The value, unless it is so large that a hostile file could make the walk slow with it."""
    if isinstance(value, tuple):
        fits = all(index < MAX_ITEMS for index, _ in enumerate(_leaves(value)))
        return value if fits else Unknown()
    if isinstance(value, str | bytes):
        return value if len(value) <= 1000 else Unknown(is_text=True)
    return Unknown() if isinstance(value, int) and abs(value) >= 2**64 else value


def _leaves(value: tuple[object, ...]) -> Iterator[object]:
    for item in value:
        yield item
        if isinstance(item, tuple):
            yield from _leaves(item)
