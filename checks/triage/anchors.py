"""Finds the changed line that is nearest to a failure."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from checks.change.diff import ChangedFile
from checks.change.scope import MAX_SOURCE_BYTES, Scope
from checks.model import Failure


@dataclass(frozen=True)
class ChangedLines:
    """Changed lines of one function, or of a file's other code when `function` is empty.

    `span` holds the function's lines.
    """

    path: str
    function: str
    lines: tuple[int, ...]
    span: range = range(0)


@dataclass(frozen=True)
class Anchor:
    """A changed line on which a failure can be reported, and the edit that it belongs to."""

    edit: ChangedLines
    line: int


class Anchors:
    """The changed lines of a change, to be searched for the ones that best fit a failure."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def candidates(self, failure: Failure, test_file: str) -> list[Anchor]:
        """The changed places that fit the failure best; they fit equally well."""
        frames = list(reversed(failure.frames))
        if failure.path and failure.line:
            frames.append((failure.path, failure.line))
        for path, line in frames:
            for edit in self._edits:
                if edit.path == path and line in edit.lines:
                    return [Anchor(edit, line)]
        for path, line in frames:
            for edit in self._edits:
                if edit.path == path and line in edit.span:
                    return [_nearest(edit, line)]
        reached = self._reached_by(failure.operations)
        own = [edit for edit in self._edits if edit.path in self._implementation]
        tiers: Sequence[Sequence[Anchor]] = (
            [_first(edit) for edit in own if edit.function in reached],
            [_nearest(e, line) for path, line in frames for e in self._edits if e.path == path],
            [_first(edit) for edit in self._edits if edit.path == test_file],
            [_first(edit) for edit in own],
            [_first(edit) for edit in self._edits],
        )
        return list(next((tier for tier in tiers if tier), ()))

    @cached_property
    def _implementation(self) -> set[str]:
        return {file.path for file in self._scope.implementation}

    @cached_property
    def _edits(self) -> list[ChangedLines]:
        scope = self._scope
        library = [file for file in scope.files if scope.in_package(file.path)]
        files = dict.fromkeys((*scope.implementation, *scope.python, *scope.native, *library))
        return [edit for file in list(files)[:200] for edit in self._edits_of(file)]

    def _edits_of(self, file: ChangedFile) -> Iterator[ChangedLines]:
        change = self._scope.change
        text = (change.head.read(file.path, MAX_SOURCE_BYTES) or b"").split(b"\n")
        last = len(text) - (not text[-1])
        # A deletion leaves no line of its own, so the one before it stands in.
        lines = {n for hunk in change.hunks(file) for n in hunk.new or [max(1, hunk.new.start - 1)]}
        lines = {n for n in lines if n <= last}
        lines = {n for n in lines if text[n - 1].strip()[:1] not in (b"", b"#")} or lines
        for function in self._functions(file.path):
            span = range(function.lineno, (function.end_lineno or 0) + 1)
            if inside := lines.intersection(span):
                lines -= inside
                yield ChangedLines(file.path, function.name, tuple(sorted(inside)), span)
        if lines:
            yield ChangedLines(file.path, "", tuple(sorted(lines)))

    def _functions(self, path: str) -> list[ast.FunctionDef]:
        """Outermost first."""
        if not path.endswith(".py"):
            return []
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(self._scope.change.head.read(path, MAX_SOURCE_BYTES) or b"")
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return []
        return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]

    @cached_property
    def _callees(self) -> dict[str, set[str]]:
        scope, callees = self._scope, dict[str, set[str]]()
        for path in scope.change.head.python_files:
            if path in scope.config.paths.implementation:
                for function in self._functions(path):
                    calls = (node.func for node in ast.walk(function) if isinstance(node, ast.Call))
                    names = {getattr(f, "id", None) or getattr(f, "attr", "") for f in calls}
                    callees.setdefault(function.name, set()).update(names)
        return callees

    def _reached_by(self, operations: Sequence[str]) -> set[str]:
        reached = list(dict.fromkeys(operations))
        for name in reached:
            reached += self._callees.get(name, set()).difference(reached)
        return set(reached)


def _first(edit: ChangedLines) -> Anchor:
    return Anchor(edit, edit.lines[0])


def _nearest(edit: ChangedLines, line: int) -> Anchor:
    return Anchor(edit, min(edit.lines, key=lambda changed: abs(changed - line)))
