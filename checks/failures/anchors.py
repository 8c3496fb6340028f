"""Finds the changed line that is nearest to a failure."""

import ast
import itertools
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from checks.analysis.cpp.edits import function_spans
from checks.analysis.cpp.native import without_comments
from checks.analysis.python.suite import line_span
from checks.analysis.python.syntax import parse_python
from checks.analysis.scope import NATIVE_SUFFIXES, Scope
from checks.change.commit import TOO_LARGE
from checks.change.diff import ChangedFile
from checks.model.failures import Failure
from checks.plan.found import found_files

_BLOCKS = ast.If | ast.For | ast.While | ast.With | ast.Try


@dataclass(frozen=True)
class ChangedLines:
    """Changed lines of one function, or of a file's other code when `function` is empty.

    `span` holds the function's lines. `starts` are the first lines of the parts that can be wrong
    apart from each other: each run of changed lines, and each new block such as an `if`.
    """

    path: str
    function: str
    lines: tuple[int, ...]
    span: range = range(0)
    starts: tuple[int, ...] = ()

    def part_of(self, line: int) -> int:
        return max((start for start in self.starts if start <= line), default=line)


@dataclass(frozen=True)
class Anchor:
    """A changed line on which a failure can be reported, and the edit that it belongs to.

    With `on_stack`, the failure was raised within that edit's function. If it `is_exact`, it was
    raised on that very line. It goes away when the lines that are `undone` are taken back.
    """

    edit: ChangedLines
    line: int
    on_stack: bool = False
    is_exact: bool = False
    undone: range | None = None


class Anchors:
    """The changed lines of a change, to be searched for the ones that best fit a failure."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope.substantive
        self._is_built = scope.library.is_built or scope.builds_extension

    def candidates(self, failure: Failure, test_file: str) -> list[Anchor]:
        """The changed places that fit the failure best; they fit equally well."""
        # The lines that a wheel's library names are those of another version.
        native = failure.native if self._is_built else ()
        inner = [(path, f.line) for f in native if f.line and (path := self._file_named(f.path))]
        frames = list(reversed(failure.frames))
        if failure.path and failure.line:
            frames.append((failure.path, failure.line))
        symbols = [frame.symbol for frame in native if not frame.line]
        if found := self._on_stack(inner) or self._named_by(symbols) or self._on_stack(frames):
            return found
        reached = self._reached_by(failure.operations)
        own = [edit for edit in self.edits if edit.path in self._implementation]
        called = [edit for edit in own if edit.function in reached and edit.path.endswith(".py")]
        # Nothing says which C++ a call reaches.
        compiled = [edit for edit in own if self._is_built and not edit.path.endswith(".py")]
        tiers: Sequence[Sequence[Anchor]] = (
            [_nearest(e, line) for path, line in inner[:1] for e in self.edits if e.path == path],
            [_first(edit) for edit in (*called, *compiled) if called],
            [_nearest(e, line) for path, line in frames for e in self.edits if e.path == path],
            [_first(edit) for edit in self.edits if edit.path == test_file],
            [_first(edit) for edit in own],
            [_first(edit) for edit in self.edits],
        )
        return list(next((tier for tier in tiers if tier), ()))

    def _on_stack(self, frames: Sequence[tuple[str, int]]) -> list[Anchor]:
        places = [(edit, n) for path, n in frames for edit in self.edits if edit.path == path]
        exact = [Anchor(edit, line, True, True) for edit, line in places if line in edit.lines]
        return (exact or [_before(edit, line) for edit, line in places if line in edit.span])[:1]

    def _named_by(self, symbols: Sequence[str]) -> list[Anchor]:
        """A stack without debug information still names its functions."""
        native = [edit for edit in self.edits if edit.function and not edit.path.endswith(".py")]
        for symbol in symbols:
            if found := [_first(edit) for edit in native if _is_named(edit.function, symbol)]:
                return found
        return []

    def _file_named(self, name: str) -> str | None:
        """A compiler that ran in a folder of the tree gives only the end of a path."""
        if path := self._scope.change.head.path_meant_by(name):
            return path
        end = f"/{posixpath.normpath(name).lstrip('./')}"
        ending = {edit.path for edit in self.edits if edit.path.endswith(end)}
        return ending.pop() if len(ending) == 1 else None

    @cached_property
    def _implementation(self) -> set[str]:
        return {file.path for file in self._scope.implementation}

    @cached_property
    def edits(self) -> list[ChangedLines]:
        scope = self._scope
        found = found_files(scope, scope.change.head)
        run = {path for file in found.values() for path in file.paths}
        library = [
            file
            for file in scope.files
            if scope.in_package(file.path) or scope.is_in_extension(file.path) or file.path in run
        ]
        files = dict.fromkeys((*scope.implementation, *scope.python, *scope.native, *library))
        return [edit for file in list(files)[:200] for edit in self._lines_of(file)]

    def _lines_of(self, file: ChangedFile) -> Iterator[ChangedLines]:
        change = self._scope.change
        if (content := change.head.source(file.path)) is TOO_LARGE:
            # It stays a suspect, though its functions are not known.
            if added := sorted(change.added_lines(file.path)):
                yield ChangedLines(file.path, "", tuple(added))
            return
        text = content.split(b"\n")
        last = len(text) - (not text[-1])
        # A deletion leaves no line of its own, so the one before it stands in.
        lines = {n for hunk in change.hunks(file) for n in hunk.new or [max(1, hunk.new.start - 1)]}
        lines = {n for n in lines if n <= last}
        if file.path.endswith(NATIVE_SUFFIXES):
            source = b"\n".join(text).decode(errors="replace")
            is_code = [bool(line.strip()) for line in without_comments(source).split("\n")]
            spans, blocks = list(function_spans(source)), []
        else:
            is_code = [line.strip()[:1] not in (b"", b"#") for line in text]
            functions = self._functions(file.path)
            spans = [(function.name, line_span(function)) for function in functions]
            inner = (node for f in functions if lines & {*line_span(f)} for node in ast.walk(f))
            blocks = [line_span(node) for node in inner if isinstance(node, _BLOCKS)]
        lines = {n for n in lines if is_code[n - 1]} or lines
        for name, span in spans:
            if inside := lines.intersection(span):
                lines -= inside
                starts = _starts(inside, [n for n in span if n <= last and is_code[n - 1]], blocks)
                yield ChangedLines(file.path, name, tuple(sorted(inside)), span, starts)
        if lines:
            yield ChangedLines(file.path, "", tuple(sorted(lines)))

    def _functions(self, path: str) -> list[ast.FunctionDef]:
        """Outermost first."""
        if not path.endswith(".py") or (text := self._scope.change.head.source(path)) is TOO_LARGE:
            return []
        try:
            tree = parse_python(text)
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


def _is_named(function: str, symbol: str) -> bool:
    if symbol.startswith("_Z"):
        return bool(re.search(rf"(?<!\d){len(function)}{re.escape(function)}", symbol))
    return bool(re.search(rf"(?<![\w~<]){re.escape(function)}(?:<|\s*$)", symbol))


def _starts(changed: set[int], code: Sequence[int], blocks: Sequence[range]) -> tuple[int, ...]:
    new = [block for block in blocks if block.start in changed]
    new = [block for block in new if changed.issuperset(n for n in code if n in block)]

    def outermost_block(line: int) -> int:
        return min((block.start for block in new if line in block), default=0)

    return tuple(
        line
        for before, line in itertools.pairwise((0, *code))
        if line in changed
        if before not in changed or outermost_block(before) != outermost_block(line)
    )


def _before(edit: ChangedLines, line: int) -> Anchor:
    """What comes after an error is a less likely cause of it."""
    earlier = [changed for changed in edit.lines if changed < line]
    return Anchor(edit, max(earlier, default=edit.lines[0]), on_stack=True)


def _first(edit: ChangedLines) -> Anchor:
    return Anchor(edit, edit.lines[0])


def _nearest(edit: ChangedLines, line: int) -> Anchor:
    return Anchor(edit, min(edit.lines, key=lambda changed: abs(changed - line)))
