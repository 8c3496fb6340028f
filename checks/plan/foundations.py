"""What kvstore stands on: changed code and settings that are not its own, but that cells run."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE
from checks.model.cells import Cell, Choice, Driver
from checks.model.phrases import code
from checks.plan.cells import is_enabled, matches_any
from checks.plan.conformance import trains
from checks.plan.found import found_files, is_training_code

_PYTEST_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_SHARED_SETTINGS = ("tox.ini", "setup.cfg", "pyproject.toml")
# Python or pytest imports these without being asked.
_ABOVE_A_TEST, _ANYWHERE = ("conftest.py", "__init__.py"), "sitecustomize"
_IMPORT = re.compile(
    rb"^[ \t]*(?:from|import|pytest_plugins)\b(?:[^\n(\[]*[(\[][^)\]]{0,2000}|.*)", re.M
)


def quick_choices(scope: Scope, cells: Sequence[Cell]) -> dict[str, Choice]:
    """For each such file, the cells of `tests.quick` that run it, or else the first that does.

    An optimizer, or other code of training, gets the training cells too.
    """
    scope, chosen = scope.substantive, dict[str, Choice]()
    if not scope.config.tests.quick:
        return chosen
    usable = [
        cell
        for cell in cells
        if not (cell.gpus or cell.backend or cell.driver is Driver.BENCH)
        and is_enabled(scope, cell)
    ]
    users = (file for file in scope.python if not scope.is_test(file.path))
    reach, own = _Reach(scope), {*scope.implementation, *users}
    for path in (path for file in scope.files if file not in own for path in file.paths):
        running = [cell for cell in usable if reach.runs(cell, path)]
        quick = [cell for cell in running if matches_any(cell.id, scope.config.tests.quick)]
        for cell in quick or running[:1]:
            reason = f"it is a quick test of {code(path)}, which kvstore's tests stand on"
            chosen.setdefault(cell.id, Choice(cell.id, True, reason))
        for cell in filter(trains, running if is_training_code(scope, path) else ()):
            reason = f"it trains with {code(path)}, which changed"
            chosen.setdefault(cell.id, Choice(cell.id, True, reason))
    return chosen


def unbuilt_foundations(scope: Scope) -> tuple[str, ...]:
    unbuilt = () if scope.library.is_built else scope.library.unbuilt
    return tuple(path for path in unbuilt if path in scope.config.paths.foundation)


class _Reach:
    """Which files each cell runs. Imports are followed by name, which may find too many."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._commits = (scope.change.base, scope.change.head)
        self._imported: dict[str, set[str]] = {}
        self._contents: dict[str, bytes] = {}

    def runs(self, cell: Cell, path: str) -> bool:
        scope, file = self._scope, PurePosixPath(path)
        if scope.is_in_extension(path):
            return bool(cell.file)
        if cell.is_found and (file.suffix == ".py" or not scope.is_checked_out(path)):
            return self._runs_found(cell, path)
        if scope.contains_mxnet and scope.in_package(path):
            return file.suffix == ".py" and cell.driver is not Driver.PROGRAM
        if scope.contains_mxnet and path in scope.config.paths.foundation:
            return scope.library.is_built and file.suffix != ".py"
        if not cell.file or not scope.is_checked_out(path):
            return False
        if file.suffix == ".py":
            return path in self._imports_of(cell.file)
        if file.name in (*_PYTEST_SETTINGS, *_SHARED_SETTINGS):
            is_pytests = file.name in _PYTEST_SETTINGS or self._may_hold(path, "pytest")
            is_above = file.parent in PurePosixPath(cell.file).parents
            return is_pytests and is_above and cell.driver is Driver.PYTEST
        return self._may_hold(cell.file, file.name)

    def _may_hold(self, path: str, word: str) -> bool:
        is_unread = bool(self._scope.change.head.too_large([path]))
        return is_unread or word.encode(errors="replace") in self._read([path])

    def _runs_found(self, cell: Cell, path: str) -> bool:
        """Its file imports far more than its tests of a store run."""
        named = found_files(self._scope, self._scope.change.head)[cell.file].paths
        return is_training_code(self._scope, path) or (path in named and path != cell.file)

    def _imports_of(self, test: str) -> set[str]:
        if test not in self._imported:
            above = (f / name for f in PurePosixPath(test).parents for name in _ABOVE_A_TEST)
            found, new = set(), {test, *map(str, above), *self._modules[_ANYWHERE]}
            while new:
                found |= new
                lines = b" ".join(_IMPORT.findall(self._read(new)))
                names = {name.decode() for name in re.findall(rb"\w+", lines)}
                new = {path for name in names for path in self._modules.get(name, ())} - found
            self._imported[test] = found
        return self._imported[test]

    def _read(self, paths: Iterable[str]) -> bytes:
        """At both commits, since the change may be what stops an import."""
        paths = list(paths)
        if unread := [path for path in paths if path not in self._contents]:
            sides = [commit.sources(unread) for commit in self._commits]
            for path in unread:
                # One that is too large has changed, so its cells run whatever it imports.
                texts = (text for side in sides if (text := side[path]) is not TOO_LARGE)
                self._contents[path] = b"\n".join(texts)
        return b"\n".join(self._contents[path] for path in paths)

    @cached_property
    def _modules(self) -> dict[str, set[str]]:
        modules = defaultdict(set)
        for path in self._checked_out():
            file = PurePosixPath(path)
            modules[file.parent.name if file.stem == "__init__" else file.stem].add(path)
        return modules

    def _checked_out(self) -> Iterator[str]:
        for path in {path for commit in self._commits for path in commit.python_files}:
            if self._scope.is_checked_out(path) and not self._scope.in_package(path):
                yield path
