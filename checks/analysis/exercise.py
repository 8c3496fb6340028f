"""What data the tests that a change adds or edits send through a store."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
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
class _Moved:
    """The arrays that each call moves: by where its walk began, and by each function on the way."""

    from_entry: dict[tuple[ast.AST, ast.AST], set[Array]]
    through: dict[tuple[ast.AST, ast.AST], set[Array]]


class ChangedTests:
    """All the changed tests of one file, which share their walks."""

    def __init__(self, file: PythonFile, entries: Collection[ast.AST]) -> None:
        self.file = file
        self._entries = entries

    @cached_property
    def moved(self) -> _Moved:
        return self._moved(test for test in self._entries if any(parametrisations(test)))

    @cached_property
    def moved_in_full(self) -> _Moved:
        """This takes a walk of its own, through every shape."""
        return self._moved(o for test in self._entries for o in self.file.suite.reach(test))

    def _moved(self, in_full: Iterable[ast.AST]) -> _Moved:
        module, moved = self.file.module, _Moved(defaultdict(set), defaultdict(set))
        for execution in self.file.program.walk(Assumptions(in_full=frozenset(in_full))).executions:
            for event in execution.events:
                if isinstance(event, DataEvent):
                    call = event.place.sites[-1][1]
                    moved.from_entry[execution.entry, call].update(event.forms)
                    for caller in map(module.owner, event.place.nodes_in(module)):
                        moved.through[caller, call].update(event.forms)
        return moved


@dataclass(frozen=True)
class Exercise:
    """One changed test that moves data.

    `line` is its first changed line. `calls` are its pushes, or if it has none, its other
    operations.
    """

    file: PythonFile
    entry: ast.AST
    line: int
    calls: tuple[ast.Call, ...]
    changed: ChangedTests

    @property
    def name(self) -> str:
        return getattr(self.entry, "name", self.file.module.path.rpartition("/")[2])

    @cached_property
    def is_sparse_only(self) -> bool:
        return all(array.is_sparse for array in self._arrays(self.changed.moved))

    @property
    def dense_sizes(self) -> set[int | None]:
        """None stands for an unknown one."""
        arrays = self._arrays(self.changed.moved_in_full)
        return {array.size for array in arrays if not array.is_sparse}

    def _arrays(self, moved: _Moved) -> Iterator[Array]:
        for call in self.calls:
            if last_name(call) == "row_sparse_pull":
                yield Array("row_sparse")
                continue
            # A shared helper takes dense data from one test and sparse from another.
            entered = (moved.from_entry[owner, call] for owner in self.file.suite.reach(self.entry))
            yield from moved.through[self.entry, call].union(*entered) or [Array()]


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
        tests = ChangedTests(file, touched)
        for entry, lines in touched.items():
            if calls := _moving_calls(file, entry):
                own = added.intersection(line_span(entry)) or added & lines or changed & lines
                yield Exercise(file, entry, min(own), calls, tests)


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
