"""How a change's two commits differ in what one cell can run, down to the functions."""

import re
import threading
import zlib
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache, cached_property
from pathlib import PurePosixPath

from checks.analysis.python.comparison import Ignoring, changed_functions, is_same_python
from checks.analysis.python.syntax import compiles
from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE, Commit
from checks.config import FILE_NAME
from checks.model.cells import Cell, Driver

_TEST_FILE = re.compile(r"(?:.*/)?((?:test|dist)_\w*|\w+_test)\.py")
_SETTINGS = (".ini", ".cfg", ".toml")
# Syntax that is new to a file may keep an old runtime from importing it.
_OLDEST_PYTHON = (3, 7)
# A file that is run as a program is compiled afresh, without marks.
_RUNS_PROGRAMS = re.compile(
    rb"\b(?:runpy|subprocess|os\.(?:system|popen|exec\w+|spawn\w+))\b|\bexec\("
)


def mark_of(path: str, function: str = "") -> int:
    """What the function leaves in a trace, as the payload computes it. No name means the module."""
    return zlib.crc32(f"{path}:{function}".encode(errors="replace")) % 2**20


class Breadth(IntEnum):
    """How much of the code under test differs, least first."""

    BODIES = auto()
    # Also signatures, decorators, new functions, or code that may run without leaving marks.
    DEFINITIONS = auto()
    # Also what runs at import, C++, data, or a function that is gone.
    ANYTHING = auto()


@dataclass(frozen=True)
class Impact:
    """The difference between two commits, as far as one cell is concerned.

    `functions` holds the path and name of each whose body differs. With `edits_tests`, something
    differs that is no code under test: the cell's file, a helper, settings or data.
    """

    paths: tuple[str, ...]
    functions: frozenset[tuple[str, str]]
    breadth: Breadth
    edits_tests: bool

    def is_traceable(self, marks: Collection[int]) -> bool:
        """Whether a trace with these marks shows all that the difference can affect."""
        is_narrow = self.breadth is Breadth.BODIES and not self.edits_tests
        return is_narrow and all(mark_of(path) in marks for path, _ in self.functions)

    def is_reached(self, marks: Collection[int]) -> bool:
        return any(mark_of(*function) in marks for function in self.functions)

    def reaches(self, marks: Collection[int]) -> bool | None:
        """Whether the difference can affect the run of this trace. None if the trace cannot say."""
        return self.is_reached(marks) if self.is_traceable(marks) else None


class Impacts:
    """The finder of what a change's cells depend on. Safe to use from several threads."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._lock = threading.RLock()
        self._compared = cache(self._compare)
        self._named = cache(self._find_named)
        self._runs_programs = cache(self._find_programs)

    def is_input(self, commit: Commit, cell: Cell, path: str) -> bool:
        """For a file that is checked out. The bot's own cells use none of the tests."""
        if cell.driver is Driver.COMMAND:
            return True
        if not cell.file:
            package = self._scope.config.paths.package
            return path.startswith(package[: package.rfind("/") + 1])
        if not (_TEST_FILE.fullmatch(path) and self._scope.is_test(path)):
            return True
        with self._lock:
            return path in self._named(commit, cell.file, repr((cell.args, cell.environment)))

    def of(self, cell: Cell) -> Impact:
        scope, paths, functions = self._scope, [], set[tuple[str, str]]()
        base, head = scope.change.sides
        breadth = Breadth.ANYTHING if scope.builds_extension else Breadth.BODIES
        edits_tests = False
        with self._lock:
            for path in self._differing:
                if not scope.is_checked_out(path):
                    breadth = Breadth.ANYTHING
                elif self.is_input(head if path in head.entries else base, cell, path):
                    paths.append(path)
                    if is_marked(scope, path):
                        names, own = self._compared(path)
                        functions |= {(path, name) for name in names}
                        breadth = max(breadth, own)
                    else:
                        edits_tests = True
            if not scope.contains_mxnet and self._runs_programs(cell.file):
                breadth = max(breadth, Breadth.DEFINITIONS)
        return Impact(tuple(paths), frozenset(functions), breadth, edits_tests)

    @cached_property
    def _differing(self) -> list[str]:
        """Those that the configuration ignores too, since cells are given them all the same."""
        scope = self._scope
        return sorted(
            path
            for path in {path for file in scope.change.files for path in file.paths}
            if scope.is_checked_out(path) or (scope.contains_mxnet and scope.is_built_from(path))
        )

    def _compare(self, path: str) -> tuple[set[str], Breadth]:
        before, after = (commit.source(path) for commit in self._scope.change.sides)
        is_in_both = all(commit.has_file(path) for commit in self._scope.change.sides)
        if before is TOO_LARGE or after is TOO_LARGE or not is_in_both:
            return set(), Breadth.ANYTHING
        needs_newer_python = compiles(before, _OLDEST_PYTHON) > compiles(after, _OLDEST_PYTHON)
        if needs_newer_python or not (compiles(before) and compiles(after)):
            return set(), Breadth.ANYTHING
        changed, gone = changed_functions(before, after)
        if not gone and is_same_python(before, after, Ignoring.FUNCTION_BODIES):
            return changed, Breadth.BODIES
        if not gone and is_same_python(before, after, Ignoring.FUNCTIONS):
            return changed, Breadth.DEFINITIONS
        return changed, Breadth.ANYTHING

    def _find_programs(self, file: str) -> bool:
        head = self._scope.change.head
        tests = filter(self._scope.is_test, self._scope.imports(head).loaded_by(file))
        return any(t is TOO_LARGE or _RUNS_PROGRAMS.search(t) for t in map(head.source, tests))

    def _find_named(self, commit: Commit, file: str, arguments: str) -> set[str]:
        """The files that the code of anything which the cell loads so much as names."""
        graph, above = self._scope.imports(commit), PurePosixPath(file).parents
        settings = (p for p in commit.entries if p.endswith(_SETTINGS) and p != FILE_NAME)
        first = {p for p in settings if PurePosixPath(p).parent in above}
        first |= graph.loaded_first(file) | graph.named_by(arguments)
        return graph.closure(filter(self._scope.is_checked_out, first), graph.named_in)


def is_marked(scope: Scope, path: str) -> bool:
    """Whether a checked-out file is code under test, whose functions traces show."""
    if not path.endswith(".py"):
        return False
    return scope.in_package(path) if scope.contains_mxnet else not scope.is_test(path)
