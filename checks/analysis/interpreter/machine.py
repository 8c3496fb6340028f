"""One walk through a program: its state, its limits, and what it has recorded."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from checks.analysis.interpreter.events import Assumption, Context, Place, Site, WalkEvent
from checks.analysis.interpreter.heap import Heap, Writes
from checks.analysis.interpreter.values import (
    CONSTANTS,
    MISSING,
    Closure,
    Either,
    ForeignMethod,
    Frame,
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
)
from checks.analysis.python.module import Module
from checks.analysis.resolver import Resolver

if TYPE_CHECKING:
    from checks.analysis.interpreter.blocks import Block

AnyEvent = TypeVar("AnyEvent", bound=WalkEvent)
_WRITES_PER_STEP = 8


class OutOfSteps(Exception):
    """The walk has taken all the steps that it may."""


class PathEnds(Exception):
    """The path being walked goes no further: it returns, breaks, raises or exits."""


@dataclass(frozen=True)
class Assumptions:
    """What a walk takes for granted.

    With `defaults`, options keep their defaults and what is usual holds, except the `doubted`.
    The functions `in_full` are walked for each of their pytest cases, and their loops for each
    listed item.
    """

    defaults: bool = False
    doubted: frozenset[Assumption] = frozenset()
    rank: int | None = None
    in_full: frozenset[ast.AST] = frozenset()


@dataclass
class Meeting:
    """A point at which paths meet again, such as the end of a function, and their writes."""

    mark: int
    paths: list[Writes] = field(default_factory=list)
    values: list[object] = field(default_factory=list)


class Machine:
    """The state of one walk.

    `world` holds what belongs to the process, such as its environment, and `servers` the
    keys that its distributed stores share. `learners` are its Trainers, and `read_gradients` the
    parameters whose gradients it has asked for. `handed_on` counts how often each store was given
    to code that is not followed.
    """

    def __init__(
        self, resolver: Resolver, module: Module, assumptions: Assumptions, steps: int
    ) -> None:
        self.resolver = resolver
        self.module = module
        self.assumptions = assumptions
        self.steps = steps
        self.heap = Heap()
        self.world = Mutable()
        self.frame = Frame(module, module.tree)
        self.context = Context()
        self.stack: tuple[Site, ...] = ()
        self.targets: dict[type, Meeting] = {}
        self.loop_depth = 0
        self.is_script = True
        self.events: list[WalkEvent] = []
        self.consulted: dict[Assumption, None] = {}
        self.differs_by_rank = False
        self.entered: set[ast.AST] = set()
        self.defined: list[Closure] = []
        self.learners: list[Modelled] = []
        self.read_gradients: dict[Block, None] = {}
        self.servers = Mutable()
        self.has_raised = False
        self.tops: dict[Module, Frame] = {module: self.frame}
        self.handed_on: Counter[Place | None] = Counter()
        self._rank = Unknown(inert=True)
        self._names: dict[ast.AST, tuple[list[str], set[str], set[str]]] = {}

    def tick(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps * _WRITES_PER_STEP < self.heap.work:
            raise OutOfSteps

    def assumes(self, assumption: Assumption) -> bool:
        self.consulted[assumption] = None
        return self.assumptions.defaults and assumption not in self.assumptions.doubted

    def rank(self) -> object:
        self.differs_by_rank = True
        return self._rank if self.assumptions.rank is None else self.assumptions.rank

    def variable(self, name: str) -> tuple[object, object]:
        """Where the program set an environment variable, and to what; `MISSING` if it did not."""
        entry = self.world.fields.get(("variable", name), (None, MISSING))
        if isinstance(entry, tuple) and "environment" not in self.world.fields:
            return entry[0], entry[1]
        return None, Unknown(inert=True)

    def place(self, node: ast.AST) -> Place:
        return Place((*self.stack, (self.frame.module, node)))

    def record(self, kind: type[AnyEvent], node: ast.AST, **details: Any) -> AnyEvent:
        event = kind(place=self.place(node), context=self.context, **details)
        self.events.append(event)
        return event

    def set(self, cell: Mutable, name: Hashable, value: object) -> None:
        self.heap.set(cell, name, value)

    @contextmanager
    def within(self, **changes: Any) -> Iterator[None]:
        outer, self.context = self.context, self.context._replace(**changes)
        try:
            yield
        finally:
            self.context = outer

    def branch(self, node: ast.AST | None, *ways: Callable[[], object]) -> object:
        """Walks each way from the present state, and joins what they leave and give."""
        meeting, outer = Meeting(self.heap.mark), self.context
        survivor = outer
        for index, way in enumerate(ways):
            self.context = outer.under(node, index) if node else outer
            try:
                self.arrive(meeting, way())
                survivor = self.context
            except PathEnds:
                pass
            self.heap.undo(meeting.mark)
        # After `if ...: return`, the rest of the function depends on the test as well.
        self.context = survivor if len(meeting.paths) == 1 else outer
        return self.meet(meeting)

    def maybe(self, node: ast.AST | None, way: Callable[[], object]) -> None:
        def run() -> None:
            way()

        self.branch(node, run, lambda: None)

    def arrive(self, target: Meeting, value: object = None) -> None:
        target.paths.append(self.heap.since(target.mark))
        target.values.append(value)

    def leave(self, kind: type, value: object = None) -> PathEnds:
        """Ends the path here, to go on where this kind of statement leads."""
        if target := self.targets.get(kind):
            self.arrive(target, value)
        elif kind is ast.Raise and not self.context.guards:
            self.has_raised = True
        return PathEnds()

    def meet(self, target: Meeting) -> object:
        if not target.paths:
            raise PathEnds
        self.heap.merge(target.mark, target.paths)
        value, *others = target.values
        for other in others:
            value = self.heap.join(value, other)
        lost, self.heap.lost = self.heap.lost, []
        self.escape(tuple(lost), keeps_containers=True)
        return value

    def until(self, kind: type, body: Callable[[], object]) -> object:
        """Walks a body, and joins its end with every `return`, `break` or the like in it."""
        outer, context = self.targets, self.context
        target = Meeting(self.heap.mark)
        self.targets = outer | {kind: target}
        try:
            value = body()
            if not target.paths:
                return value
            self.arrive(target, value)
        except PathEnds:
            pass
        finally:
            self.targets, self.context = outer, context
        return self.meet(target)

    def run_unseen_code(self) -> None:
        """Project code that is not followed may have run a backward pass."""
        self.run_backward(is_certain=False)

    def run_backward(self, is_certain: bool = True) -> None:
        for learner in self.learners:
            self.tick()
            learner.see_backward(self, is_certain)

    def escape(self, value: object, keeps_containers: bool = False) -> None:
        """Hands a value to code that is not followed, which may do anything with what it holds."""
        pending, seen = [value], {}
        while pending:
            value = pending.pop()
            if not isinstance(value, CONSTANTS) and id(value) not in seen:
                seen[id(value)] = value
                self.tick()
                pending += self._give_up(value, keeps_containers)

    def _give_up(self, value: object, keeps_containers: bool) -> tuple[object, ...]:
        match value:
            case tuple():
                return value
            case dict():
                return tuple(value.values())
            case Modelled():
                value.forget(self)
            case Unknown():
                return (value.model, *value.fields.values())
            case ListOrSet() | Table():
                content = value.content
                if not keeps_containers:
                    self.set(value, "content", None)
                return (content,)
            case Either(options):
                return options
            case Many(item):
                return (item,)
            case ForeignMethod(receiver) | Super(receiver):
                return (receiver,)
            case Partial(function, positional, keywords):
                return (function, positional, keywords)
            case Closure():
                return tuple(self._reached_by(value))
            case ProjectClass():
                return tuple(v for cls in value.lineage for v in cls.fields.values())
            case ProjectObject():
                held = tuple(value.fields.values())
                for name in value.cls.reassigned:
                    self.set(value, name, Unknown())
                return (value.model, value.cls, *held)
        return ()

    def _reached_by(self, closure: Closure) -> Iterator[object]:
        if closure.node not in self._names:
            self._names[closure.node] = _outer_names(closure)
        used, shared, edited = self._names[closure.node]
        self.tick(len(used) // _WRITES_PER_STEP)
        yield closure.defaults
        for name in used:
            frame: Frame | None = closure.frame
            while frame and name not in frame.fields:
                frame = frame.parent
            if frame:
                held = frame.fields[name]
                if name in shared:
                    self.set(frame, name, Unknown())
                if isinstance(held, ListOrSet | Table) and (name in edited or not held.content):
                    yield held.content
                    self.set(held, "content", None)
                yield held


def _outer_names(closure: Closure) -> tuple[list[str], set[str], set[str]]:
    """The outer names that a function uses, those that it binds, and those that it may edit."""
    module = closure.frame.module
    nodes = list(module.nodes_under(closure.node))
    shared = {n for s in nodes if isinstance(s, ast.Global | ast.Nonlocal) for n in s.names}
    own = module.namespace(closure.node).bindings.keys() - shared
    used = dict.fromkeys(n.id for n in nodes if isinstance(n, ast.Name) and n.id not in own)
    edited = {
        node.value.id
        for node in nodes
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.value, ast.Name)
        if (
            node.attr not in ("items", "keys", "values", "get", "index")
            if isinstance(node, ast.Attribute)
            else not isinstance(node.ctx, ast.Load)
        )
    }
    return list(used), shared, edited
