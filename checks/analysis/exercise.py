"""What data the tests that a change adds or edits send through a store."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from checks.analysis.file import PythonFile
from checks.analysis.interpreter.events import Array, DataEvent
from checks.analysis.interpreter.machine import Assumptions
from checks.analysis.interpreter.program import Trace
from checks.analysis.python.module import last_name
from checks.analysis.python.parameters import parametrisations
from checks.analysis.python.suite import line_span
from checks.analysis.subject import Subject
from checks.mxnet.facts import OPERATIONS, SENDING_OPERATIONS


@dataclass(frozen=True)
class Exercise:
    """One changed test, and the arrays that it sends through a store.

    `line` is its first changed line.
    """

    file: PythonFile
    entry: ast.AST
    line: int
    arrays: tuple[Array, ...]

    @property
    def name(self) -> str:
        return getattr(self.entry, "name", self.file.module.path.rpartition("/")[2])


_FOUND: WeakKeyDictionary[Subject, list[Exercise]] = WeakKeyDictionary()


def changed_exercises(subject: Subject) -> list[Exercise]:
    """Changed tests that move data. An array that is not understood is listed as unknown."""
    if subject not in _FOUND:
        _FOUND[subject] = _find_exercises(subject)
    return _FOUND[subject]


def _find_exercises(subject: Subject) -> list[Exercise]:
    found = []
    for file in subject.changed_tests:
        added = subject.change.added_lines(file.module.path)
        edited = subject.change.file_at(file.module.path)
        changed = {n for edit in subject.edits(edited) for n in edit.lines} if edited else set()
        touched = {entry: lines for entry, lines in _entries(file) if changed & lines}
        parametrised = frozenset(entry for entry in touched if any(parametrisations(entry)))
        for entry, lines in touched.items():
            if arrays := tuple(_arrays(file, entry, Assumptions(parametrised=parametrised))):
                own = added.intersection(line_span(entry)) or added & lines or changed & lines
                found.append(Exercise(file, entry, min(own), arrays))
    return found


def _entries(file: PythonFile) -> Iterator[tuple[ast.AST, set[int]]]:
    for test in file.suite.tests:
        yield test, file.suite.lines(test)
    if not file.suite.tests:
        yield file.module.tree, set(range(1, len(file.module.source.lines) + 1))


def _arrays(file: PythonFile, entry: ast.AST, assumptions: Assumptions) -> Iterator[Array]:
    """What it pushes, or if it pushes nothing, what its other operations move."""
    written = [
        node
        for node in file.suite.nodes(entry)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
        if last_name(node) in OPERATIONS
    ]
    writes = [node for node in written if last_name(node) in SENDING_OPERATIONS]
    moved = _moved(file, entry, file.program.trace(assumptions)) if written else {}
    for node in writes or written:
        if last_name(node) == "row_sparse_pull":
            yield Array("row_sparse")
        else:
            yield from moved.get(node) or [Array()]


def _moved(file: PythonFile, entry: ast.AST, trace: Trace) -> dict[ast.AST, set[Array]]:
    """The forms that each call gets from this test. Other tests may share its helpers."""
    reach, moved = file.suite.reach(entry), defaultdict(set)
    for run in trace.runs:
        for event in run.events:
            if isinstance(event, DataEvent):
                nodes = event.place.nodes_in(file.module)
                if run.entry in reach or entry in map(file.module.owner, nodes):
                    moved[event.place.sites[-1][1]].update(event.forms)
    return moved
