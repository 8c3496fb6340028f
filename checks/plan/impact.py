"""How two commits differ in what one cell can run, down to the functions."""

import ast
import re
import threading
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import cache
from pathlib import PurePosixPath

from checks.analysis.python.syntax import compiles, parse_python
from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE, Commit
from checks.config import FILE_NAME
from checks.model.cells import Cell
from checks.plan.modules import Modules

Function = ast.FunctionDef | ast.AsyncFunctionDef
_TEST_FILE = re.compile(r"(?:.*/)?((?:test|dist)_\w*|\w+_test)\.py")
_ALWAYS_LOADED = ("conftest.py", "__init__.py", ".ini", ".cfg", ".toml")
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


class Impacts:
    """The finder of what a change's cells depend on. Safe to use from several threads."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._lock = threading.RLock()
        self._differing = cache(self._find_differing)
        self._compared = cache(self._compare)
        self._unrelated = cache(self._find_unrelated)
        self._outside = cache(self._find_outside)
        self._runs_programs = cache(self._find_programs)
        self._words: dict[str, set[str]] = {}

    def is_input(self, commit: Commit, cell: Cell, path: str) -> bool:
        """For a file that is checked out. The bot's own cells use none of the tests."""
        if not cell.file:
            package = self._scope.config.paths.package
            return path.startswith(package[: package.rfind("/") + 1])
        with self._lock:
            return path not in self._unrelated(commit, cell.file, (cell.args, cell.environment))

    def between(self, old: Commit, new: Commit, cell: Cell) -> Impact:
        scope, paths, functions = self._scope, [], set[tuple[str, str]]()
        breadth = Breadth.ANYTHING if scope.builds_extension else Breadth.BODIES
        edits_tests = False
        with self._lock:
            for path in self._differing(old, new):
                if not scope.is_checked_out(path):
                    breadth = Breadth.ANYTHING
                elif self.is_input(new if path in new.entries else old, cell, path):
                    paths.append(path)
                    if is_marked(scope, path):
                        names, own = self._compared(old, new, path)
                        functions |= {(path, name) for name in names}
                        breadth = max(breadth, own)
                    else:
                        edits_tests = True
            if not scope.contains_mxnet and self._runs_programs(new, cell.file):
                breadth = max(breadth, Breadth.DEFINITIONS)
        return Impact(tuple(paths), frozenset(functions), breadth, edits_tests)

    def of(self, cell: Cell) -> Impact:
        return self.between(self._scope.change.base, self._scope.change.head, cell)

    def _find_differing(self, old: Commit, new: Commit) -> list[str]:
        scope, differing = self._scope, old.entries.items() ^ new.entries.items()
        return sorted(
            path
            for path in {path for path, _ in differing}
            if scope.is_checked_out(path) or (scope.contains_mxnet and scope.is_built_from(path))
        )

    def _compare(self, old: Commit, new: Commit, path: str) -> tuple[set[str], Breadth]:
        if old.too_large([path]) or new.too_large([path]):
            return set(), Breadth.ANYTHING
        sources = [c.read(path) for c in (old, new) if c.has_file(path)]
        try:
            before, after = (_Outline.of(s) for s in sources if s is not None and compiles(s))
        except (ValueError, RecursionError):
            return set(), Breadth.ANYTHING
        if compiles(sources[0] or b"", _OLDEST_PYTHON) > compiles(
            sources[1] or b"", _OLDEST_PYTHON
        ):
            return set(), Breadth.ANYTHING
        names = {name for name, body in after.bodies.items() if before.bodies.get(name) != body}
        if before.statements != after.statements or before.bodies.keys() - after.bodies.keys():
            return names, Breadth.ANYTHING
        return names, Breadth.BODIES if before.skeleton == after.skeleton else Breadth.DEFINITIONS

    def _find_programs(self, commit: Commit, file: str) -> bool:
        modules = Modules(self._scope, commit)
        tests = filter(self._scope.is_test, modules.closures([file])[file])
        return any(t is TOO_LARGE or _RUNS_PROGRAMS.search(t) for t in map(modules.content, tests))

    def _find_outside(self, commit: Commit) -> list[str]:
        scope = self._scope
        paths = (path for path in commit.entries if path.endswith((".py", *_ALWAYS_LOADED)))
        paths = (path for path in paths if not scope.in_package(path) and path != FILE_NAME)
        return [path for path in paths if scope.is_checked_out(path)]

    def _find_unrelated(self, commit: Commit, file: str, settings: object) -> set[str]:
        """The test files that nothing which the cell loads so much as names."""
        left, words = set(self._outside(commit)), set(re.findall(r"\w+", repr(settings)))
        above = PurePosixPath(file).parents
        loaded = {
            p for p in left if p.endswith(_ALWAYS_LOADED) and PurePosixPath(p).parent in above
        }
        loaded |= left & {file}
        while loaded:
            left -= loaded
            ids = {path: commit.entries[path].id for path in loaded}
            unread = [path for path in loaded if ids[path] not in self._words]
            for path, content in commit.sources(unread).items():
                if content is TOO_LARGE:
                    return set()
                self._words[ids[path]] = set(re.findall(r"\w+", content.decode(errors="replace")))
            words = words.union(*(self._words[blob] for blob in ids.values()))
            loaded = {path for path in left if _module_name(path) in words}
        return {path for path in left if _TEST_FILE.fullmatch(path) and self._scope.is_test(path)}


def _module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]


def is_marked(scope: Scope, path: str) -> bool:
    """Whether a checked-out file is code under test, whose functions traces show."""
    if not path.endswith(".py"):
        return False
    return scope.in_package(path) if scope.contains_mxnet else not scope.is_test(path)


def functions_of(node: ast.AST, owner: str = "") -> Iterator[tuple[str, Function]]:
    """Each under the name that its mark has. A function within another counts as part of it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield owner + child.name, child
        elif not isinstance(child, ast.expr):
            inner = f"{child.name}." if isinstance(child, ast.ClassDef) else owner
            yield from functions_of(child, inner)


@dataclass(frozen=True)
class _Outline:
    """A module in parts: its functions' bodies, all but those, and all but its functions."""

    bodies: dict[str, list[str]]
    skeleton: str
    statements: str

    @classmethod
    def of(cls, source: bytes) -> "_Outline":
        tree, bodies = parse_python(source), defaultdict[str, list[str]](list)
        for name, function in list(functions_of(tree)):
            bodies[name] += map(ast.dump, function.body)
            function.body = []
        skeleton = ast.dump(tree)
        return cls(dict(bodies), skeleton, run_at_import(tree))


def run_at_import(tree: ast.Module) -> str:
    """The module without its functions and docstrings. It empties the tree of those."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef):
            node.body = [statement for statement in node.body if _does_something(statement)]
    return ast.dump(tree)


def _does_something(statement: ast.stmt) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return not is_text and not isinstance(statement, Function)
