"""What data the tests that a change adds or edits send through a store."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from checks.analysis.file import PythonFile
from checks.analysis.interpreter.events import Array, DataEvent
from checks.analysis.interpreter.machine import Assumptions
from checks.analysis.python.module import last_name
from checks.analysis.python.parameters import parametrisations
from checks.analysis.python.suite import line_span
from checks.analysis.subject import Subject
from checks.mxnet.facts import OPERATIONS, SENDING_OPERATIONS


@dataclass(frozen=True)
class Exercise:
    """One changed test that moves data.

    `line` is its first changed line. `calls` are its pushes, or if it has none, its other
    operations. `changed` are all the changed tests of its file, which share their walks.
    """

    file: PythonFile
    entry: ast.AST
    line: int
    calls: tuple[ast.Call, ...]
    changed: tuple[ast.AST, ...]

    @property
    def name(self) -> str:
        return getattr(self.entry, "name", self.file.module.path.rpartition("/")[2])

    @cached_property
    def is_sparse_only(self) -> bool:
        parametrised = (test for test in self.changed if any(parametrisations(test)))
        return all(array.is_sparse for array in self._arrays(parametrised))

    @property
    def dense_sizes(self) -> set[int | None]:
        """None stands for an unknown one. This takes a walk of its own, through every shape."""
        reached = (owner for test in self.changed for owner in self.file.suite.reach(test))
        return {array.size for array in self._arrays(reached) if not array.is_sparse}

    def _arrays(self, in_full: Iterable[ast.AST]) -> Iterator[Array]:
        module, reach = self.file.module, self.file.suite.reach(self.entry)
        moved: dict[ast.AST, set[Array]] = defaultdict(set)
        for execution in self.file.program.walk(Assumptions(in_full=frozenset(in_full))).executions:
            for event in execution.events:
                # A shared helper takes dense data from one test and sparse from another.
                callers = map(module.owner, event.place.nodes_in(module))
                if isinstance(event, DataEvent) and (
                    execution.entry in reach or self.entry in callers
                ):
                    moved[event.place.sites[-1][1]].update(event.forms)
        for call in self.calls:
            if last_name(call) == "row_sparse_pull":
                yield Array("row_sparse")
            else:
                yield from moved[call] or [Array()]


_FOUND: WeakKeyDictionary[Subject, list[Exercise]] = WeakKeyDictionary()


def changed_exercises(subject: Subject) -> list[Exercise]:
    if subject not in _FOUND:
        _FOUND[subject] = list(_find_exercises(subject))
    return _FOUND[subject]


def _find_exercises(subject: Subject) -> Iterator[Exercise]:
    for file in subject.changed_tests:
        added = subject.change.added_lines(file.module.path)
        edited = subject.change.file_at(file.module.path)
        changed = {n for edit in subject.edits(edited) for n in edit.lines} if edited else set()
        touched = {entry: lines for entry, lines in _entries(file) if changed & lines}
        for entry, lines in touched.items():
            if calls := _moving_calls(file, entry):
                own = added.intersection(line_span(entry)) or added & lines or changed & lines
                yield Exercise(file, entry, min(own), calls, tuple(touched))


def _entries(file: PythonFile) -> Iterator[tuple[ast.AST, set[int]]]:
    for test in file.suite.tests:
        yield test, file.suite.lines(test)
    if not file.suite.tests:
        yield file.module.tree, set(range(1, len(file.module.source.lines) + 1))


def _moving_calls(file: PythonFile, entry: ast.AST) -> tuple[ast.Call, ...]:
    calls = tuple(
        node
        for node in file.suite.nodes(entry)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
        if last_name(node) in OPERATIONS
    )
    return tuple(call for call in calls if last_name(call) in SENDING_OPERATIONS) or calls
