"""Rules as questions about the state in which a program makes each of its calls."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from checks.analysis.file import PythonFile
from checks.analysis.interpreter.events import (
    Assumption,
    Default,
    Place,
    StoreEvent,
    Usual,
    WalkEvent,
)
from checks.analysis.interpreter.machine import Assumptions
from checks.analysis.interpreter.program import Execution
from checks.analysis.python.module import position
from checks.analysis.python.project import display_path
from checks.model.findings import Category, Level
from checks.model.phrases import code, listing
from checks.rules.misuse import is_deliberate
from checks.rules.rule import Fault, Fix, Rule, fault_at, new_faults

AnyEvent = TypeVar("AnyEvent", bound=WalkEvent)
_USUAL = {
    Usual.TWO_WORKERS: "a job of two workers",
    Usual.SEVERAL_DEVICES: "more than one device",
    Usual.DENSE_GRADIENTS: "a model with dense gradients",
    Usual.SMALL_PARAMETERS: "no parameter of over 16 million elements",
}
# Finding out which defaults matter takes more walks, up to this many times a file's own limit.
_EXPLAINING = 3


@dataclass(frozen=True)
class Objection:
    """What is wrong with an event.

    `about` says so in words that survive edits. It is shown at the event, unless `place` or `node`
    says where. `since` is the earlier step that it clashes with. Of the objections with one
    `cause`, only the first is shown.
    """

    about: str
    message: str
    place: Place | None = None
    since: Place | None = None
    node: ast.AST | None = None
    fix: Fix | None = None
    at_most: Level | None = None
    cause: Place | None = None


@dataclass(frozen=True)
class Scene:
    """The execution in which an event happens."""

    file: PythonFile
    execution: Execution

    def line(self, place: Place | None) -> str:
        """Such as "line 12", for a sentence."""
        if place and (nodes := place.nodes_in(self.file.module)):
            return f"line {position(nodes[-1])[0]}"
        return code(display_path(place.sites[-1][0].path)) if place else "an earlier line"

    def calls_after(self, event: WalkEvent, store: Place | None) -> Iterator[StoreEvent]:
        """The later calls on a store. The last round walked of a loop is followed by itself."""
        start = self._indexes[event]
        calls = self.calls.get(store, [])
        yield from (call for call in calls if self._indexes[call] > start)
        if event.context.is_summary:
            yield from (call for call in calls if call.context.is_summary)

    @cached_property
    def calls(self) -> dict[Place | None, list[StoreEvent]]:
        """The calls on each store, by where it was made."""
        calls: dict[Place | None, list[StoreEvent]] = {}
        for event in self.execution.events:
            if isinstance(event, StoreEvent):
                calls.setdefault(event.store.made, []).append(event)
        return calls

    @cached_property
    def _indexes(self) -> dict[WalkEvent, int]:
        return {event: index for index, event in enumerate(self.execution.events)}


Inquiry = Callable[[PythonFile, Assumptions], Iterable[Objection]]


def on(
    kind: type[AnyEvent], *questions: Callable[[Scene, AnyEvent], Iterable[Objection]]
) -> Inquiry:
    """Asks about each event of a kind, and takes at most one objection to it."""

    def check(file: PythonFile, assumptions: Assumptions) -> Iterator[Objection]:
        for execution in file.program.walk(assumptions).executions:
            scene = Scene(file, execution)
            for event in execution.events:
                if isinstance(event, kind) and not (event.doubtful or event.context.expects_error):
                    if objection := next((a for ask in questions for a in ask(scene, event)), None):
                        method = f"{event.method}|" if isinstance(event, StoreEvent) else ""
                        place = objection.place or event.place
                        yield replace(objection, about=method + objection.about, place=place)

    return check


def state_rule(rule_id: str, help: str, *checks: Inquiry) -> Rule:
    """A fault is an error if it holds whatever the defaults are, and otherwise a warning."""

    def faults_under(file: PythonFile, assumptions: Assumptions) -> dict[int | None, Fault]:
        faults: dict[int | None, Fault] = {}
        said = set()
        for objection in (objection for check in checks for objection in check(file, assumptions)):
            key = (objection.about, objection.cause or objection.place)
            if key not in said and (fault := _fault(file, objection)):
                said.add(key)
                faults.setdefault(fault.line, fault)
        return faults

    def check(file: PythonFile) -> Iterator[Fault]:
        program = file.program
        certain = faults_under(file, Assumptions())
        yield from certain.values()
        walk = program.walk()
        if not (walk.consulted and walk.is_complete and walk.concerns_stores):
            return
        usual = Assumptions(defaults=True)

        def needed(line: int | None, among: tuple[Assumption, ...]) -> list[Assumption]:
            """The assumptions without which the fault goes away, found by halving."""
            if program.steps_taken > _EXPLAINING * program.limit or not among:
                return []
            if line in faults_under(file, replace(usual, doubted=frozenset(among))):
                return []
            half = len(among) // 2
            return needed(line, among[:half]) + needed(line, among[half:]) if half else [*among]

        for line, fault in faults_under(file, usual).items():
            if line not in certain:
                causes = listing(
                    [_described(a) for a in needed(line, program.walk(usual).consulted)]
                )
                message = f"{fault.message} This happens with {causes or 'the defaults'}."
                yield replace(fault, message=message, at_most=Level.WARNING, fix=None)

    return Rule(rule_id, Category.API, Level.ERROR, help, new_faults(check))


def _described(assumption: Assumption) -> str:
    if isinstance(assumption, Default):
        return f"the default of {code(assumption.name)}, which a caller can change"
    return _USUAL[assumption]


def _fault(file: PythonFile, objection: Objection) -> Fault | None:
    assert objection.place
    module, sites = file.module, objection.place.sites
    nodes = objection.place.nodes_in(module)
    if not nodes or any(is_deliberate(file, node) for node in nodes):
        return None
    is_here = sites[-1][0] is module
    node = objection.node if objection.node and is_here else nodes[-1]
    message = objection.message
    if objection.since and objection.since.sites[-1] == sites[-1]:
        # The line is sound once. What is wrong is the call that gets there again.
        pairs = zip(nodes, objection.since.nodes_in(module), strict=False)
        node = next((own for own, earlier in pairs if own is not earlier), node)
    if not is_here:
        where = f"{display_path(sites[-1][0].path)}:{position(sites[-1][1])[0]}"
        message += f" This call leads there, at {code(where)}."
    fault = fault_at(file, node, objection.about, message, objection.fix if is_here else None)
    return replace(fault, at_most=objection.at_most)
