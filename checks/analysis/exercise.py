"""What data the tests that a change adds or edits send through a store."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from checks.analysis.arrays import Array, Arrays
from checks.analysis.calls import store_calls
from checks.analysis.file import PythonFile
from checks.analysis.python.module import last_name
from checks.analysis.python.suite import line_span
from checks.analysis.resolver import Resolver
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
        for entry, lines in _entries(file):
            if not changed.isdisjoint(lines) and (arrays := tuple(_arrays(file, entry))):
                own = added.intersection(line_span(entry)) or added & lines or changed & lines
                found.append(Exercise(file, entry, min(own), arrays))
    return found


def _entries(file: PythonFile) -> Iterator[tuple[ast.AST, set[int]]]:
    for test in file.suite.tests:
        yield test, file.suite.lines(test)
    if not file.suite.tests:
        yield file.module.tree, set(range(1, len(file.module.source.lines) + 1))


def _arrays(file: PythonFile, entry: ast.AST) -> Iterator[Array]:
    module, reach = file.module, file.suite.reach(entry)
    # Shared helpers take dense data from one test and sparse from another.
    resolver = Resolver(file.resolver.native, callers={*reach, module.tree})
    # What other files define does not depend on the test.
    resolver.imports.share(file.resolver.imports)
    resolver.classes, resolver.stores = file.resolver.classes, file.resolver.stores
    written = [
        node
        for node in file.suite.nodes(entry)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
        if last_name(node) in OPERATIONS
    ]
    writes = [node for node in written if last_name(node) in SENDING_OPERATIONS]
    calls = {call.node: call for call in store_calls(resolver, module, writes or written)}
    arrays = Arrays(resolver)
    for node in writes or written:
        call = calls.get(node)
        if last_name(node) == "row_sparse_pull":
            yield Array("row_sparse")
        elif call is None:
            yield Array()
        else:
            yield from arrays.forms(call.values("value") or call.values("out")) or [Array()]
