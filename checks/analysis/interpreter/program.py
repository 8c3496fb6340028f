"""The walks through one file: its top level, and then each function that nothing there calls."""

import ast
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

from checks.analysis.interpreter import calls, containers, expressions, mxnet_api, names, statements
from checks.analysis.interpreter.events import (
    Assumption,
    Context,
    Default,
    Place,
    WalkEvent,
    concern_stores,
)
from checks.analysis.interpreter.machine import Assumptions, Machine, OutOfSteps, PathEnds
from checks.analysis.interpreter.values import Closure, Frame, Mutable, ProjectObject, Unknown
from checks.analysis.python.module import Module, parameters
from checks.analysis.python.parameters import parametrisations
from checks.analysis.resolver import Resolver

BASE_STEPS, STEPS_PER_LINE = 100_000, 100
_MAX_CASES = 64
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Execution:
    """What happens from one entry: the top level, or a function whose callers are not known."""

    entry: ast.AST
    events: list[WalkEvent]
    handed_on: Counter[Place | None]
    has_raised: bool


@dataclass
class Walk:
    """The executions of a file under some assumptions, and the assumptions that they turned on."""

    executions: list[Execution] = field(default_factory=list)
    consulted: tuple[Assumption, ...] = ()
    differs_by_rank: bool = False
    is_complete: bool = True

    @cached_property
    def concerns_stores(self) -> bool:
        return any(concern_stores(execution.events) for execution in self.executions)


class Program:
    """A Python file as something that runs."""

    def __init__(self, resolver: Resolver, module: Module) -> None:
        self.resolver = resolver
        self.module = module
        self.limit = BASE_STEPS + STEPS_PER_LINE * len(module.source.lines)
        self.steps_taken = 0
        self._walks: dict[Assumptions, Walk] = {}

    def walk(self, assumptions: Assumptions = Assumptions()) -> Walk:  # noqa: B008
        if assumptions not in self._walks:
            is_open = assumptions == Assumptions()
            entries = None if is_open else {execution.entry for execution in self.walk().executions}
            self._walks[assumptions] = _with_room(_Walker(self, assumptions, entries))
        return self._walks[assumptions]

    @cached_property
    def relevant(self) -> dict[ast.AST, bool]:
        """The functions that may reach a store, each with whether another one names it."""
        lines, module = self.module.source.lines, self.module
        if not mxnet_api.WORDS.search(module.source.text):
            return {}
        nodes: list[ast.stmt | ast.expr] = [
            *module.all(ast.FunctionDef),
            *module.all(ast.ClassDef),
            *module.all(ast.Lambda),
        ]
        texts = {node: "\n".join(lines[node.lineno - 1 : node.end_lineno]) for node in nodes}
        users: dict[str, list[ast.AST]] = {}
        for node, text in texts.items():
            for word in set(_WORD.findall(text)) - {getattr(node, "name", "")}:
                users.setdefault(word, []).append(node)
        found: list[ast.AST] = [n for n, text in texts.items() if mxnet_api.WORDS.search(text)]
        relevant = dict.fromkeys(found, False)
        for each in found:
            for user in users.get(getattr(each, "name", ""), ()):
                relevant[each] |= not isinstance(user, ast.ClassDef)
                if user not in relevant:
                    relevant[user] = False
                    found.append(user)
        return relevant


class _Walker:
    def __init__(
        self, program: Program, assumptions: Assumptions, entries: set[ast.AST] | None
    ) -> None:
        self._program = program
        self._entries = entries
        self._machine = Machine(program.resolver, program.module, assumptions, program.limit)
        self._walk = Walk()

    def run(self) -> Walk:
        machine, walk, tree = self._machine, self._walk, self._program.module.tree
        try:
            self._enter(tree, partial(statements.run, machine, tree.body))
        except (OutOfSteps, RecursionError):
            walk.is_complete = False
        self._program.steps_taken += self._program.limit - machine.steps
        walk.consulted, walk.differs_by_rank = tuple(machine.consulted), machine.differs_by_rank
        return walk

    def _enter(self, entry: ast.AST, body: Callable[[], object]) -> None:
        """Runs an entry, and then the functions that it defines and does not call."""
        machine, mark = self._machine, self._machine.heap.mark
        if self._entries is not None:
            self._entries.discard(entry)
        machine.events, machine.defined, machine.learners = [], [], []
        machine.handed_on, machine.servers, machine.has_raised = Counter(), Mutable(), False
        machine.context, machine.read_gradients = Context(), {}
        with suppress(PathEnds):
            machine.escape(body())
        defined = list({closure.node: closure for closure in machine.defined}.values())
        uncalled = [closure for closure in defined if self._is_due(closure)]
        machine.escape(tuple(uncalled), keeps_containers=True)
        self._walk.executions.append(
            Execution(entry, machine.events, machine.handed_on.copy(), machine.has_raised)
        )
        machine.is_script = False
        if uncalled:
            # Whoever calls them may have called any of the others first.
            machine.escape(tuple(defined), keeps_containers=True)
        for closure in sorted(uncalled, key=lambda each: self._program.relevant[each.node]):
            if self._is_due(closure):
                self._enter(closure.node, partial(self._call_each_case, closure))
        machine.heap.undo(mark)

    def _is_due(self, closure: Closure) -> bool:
        if self._entries is not None:
            return closure.node in self._entries
        return closure.node not in self._machine.entered and closure.node in self._program.relevant

    def _call_each_case(self, closure: Closure) -> object:
        if closure.node not in self._machine.assumptions.in_full:
            return self._call(closure, {})
        cases = self._cases(closure)
        return self._machine.branch(None, *(partial(self._call, closure, case) for case in cases))

    def _cases(self, test: Closure) -> list[dict[str, object]]:
        """The arguments that pytest gives a test, as far as they are known and few."""
        machine, cases = self._machine, [dict[str, object]()]
        for listed, values in parametrisations(test.node):
            rows = containers.listed(machine, expressions.evaluate(machine, values))
            if isinstance(rows, tuple) and 0 < len(rows) * len(cases) <= _MAX_CASES:
                columns = [containers.listed(machine, r) if listed[1:] else (r,) for r in rows]
                known = [own if isinstance(own, tuple) else () for own in columns]
                cases = [c | dict(zip(listed, own, strict=False)) for c in cases for own in known]
        return cases

    def _call(self, closure: Closure, given: dict[str, object]) -> object:
        """Calls a function as anyone might, with the arguments that are `given`."""
        machine = self._machine
        frame = Frame(closure.frame.module, closure.node, closure.frame)
        listed = parameters(closure.node.args)
        for parameter in listed:
            default, is_fixed = closure.defaults.get(parameter.arg), closure.opaque
            takes = default is not None and not is_fixed
            takes = takes and machine.assumes(Default(parameter.arg, parameter))
            frame.fields[parameter.arg] = default if takes else Unknown()
        takes_self = closure.cls and listed and closure.decorators <= {"property"}
        if takes_self and listed[0].arg not in given:
            frame.fields[listed[0].arg] = self._instance(closure)
        frame.fields.update(given.items())
        return calls.run_body(machine, closure, frame)

    def _instance(self, method: Closure) -> ProjectObject:
        """An instance on which the method's constructor, and then anything at all, has run."""
        assert method.cls
        machine, instance = self._machine, ProjectObject(method.cls)
        # A subclass or a caller may give these other values.
        for cls in method.cls.lineage:
            data = (name for name, value in cls.fields.items() if not isinstance(value, Closure))
            instance.fields.update((name, Unknown()) for name in data)
        constructor = names.class_member(method.cls.lineage, "__init__")
        if isinstance(constructor, Closure) and constructor is not method:
            with suppress(PathEnds):
                receiver = parameters(constructor.node.args)[:1]
                self._call(constructor, {each.arg: instance for each in receiver})
            machine.escape(instance)
            for name, value in list(instance.fields.items()):
                if value is None:
                    machine.set(instance, name, Unknown())
        return instance


def _with_room(walker: _Walker) -> Walk:
    """CPython maps and unmaps memory whenever calls cross the edge of a 16 KB block of frames.

    A walk does that thousands of times. One huge frame gets a block that holds all the others.
    """
    return walker.run()


_with_room.__code__ = _with_room.__code__.replace(co_stacksize=2**16)
