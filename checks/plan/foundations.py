"""What kvstore stands on: changed code and settings that are not its own, but that cells run."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import PurePosixPath

from checks.analysis.python.comparison import edited_functions
from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE
from checks.model.cells import Cell, Choice, Driver
from checks.model.phrases import code
from checks.plan.cells import is_enabled, matches_any
from checks.plan.conformance import trains
from checks.plan.found import found_files, is_training_code
from checks.plan.impact import is_marked, mark_of

# The marks that a cell left at the base, if it has run there.
Traces = Callable[[Cell], Collection[int] | None]
_PYTEST_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_SHARED_SETTINGS = ("tox.ini", "setup.cfg", "pyproject.toml")


def no_traces(cell: Cell) -> None:
    return None


def quick_choices(
    scope: Scope, cells: Sequence[Cell], traces: Traces = no_traces
) -> dict[str, Choice]:
    """For each such file, the cells of `tests.quick` that run it, or else the first that does.

    An optimizer, or other code of training, gets the training cells too. A changed function gets
    every cell that names it, or that ran it at the base.
    """
    scope, chosen = scope.substantive, dict[str, Choice]()
    if not scope.config.tests.quick:
        return chosen
    usable = [
        cell
        for cell in cells
        if not (cell.gpus or cell.backend or cell.is_aimed or cell.driver is Driver.BENCH)
        and is_enabled(scope, cell)
    ]
    users = (file for file in scope.kvstore_python if not scope.is_test(file.path))
    own = {*scope.implementation, *users}
    for path in (path for file in scope.files if file not in own for path in file.paths):
        running = [cell for cell in usable if _runs(scope, cell, path)]
        quick = [cell for cell in running if matches_any(cell.id, scope.config.tests.quick)]
        for cell in quick or running[:1]:
            reason = f"it is a quick test of {code(path)}, which kvstore's tests stand on"
            chosen.setdefault(cell.id, Choice(cell.id, True, reason))
        for cell in filter(trains, running if is_training_code(scope, path) else ()):
            reason = f"it trains with {code(path)}, which changed"
            chosen.setdefault(cell.id, Choice(cell.id, True, reason))
        functions = _changed_functions(scope, path) if running else {}
        for cell in running if functions else ():
            if reason := _use_of(scope, cell, path, functions, traces(cell) or ()):
                chosen.setdefault(cell.id, Choice(cell.id, True, reason))
    return chosen


def _changed_functions(scope: Scope, path: str) -> dict[str, set[str]]:
    before, after = (commit.source(path) for commit in scope.change.sides)
    if not is_marked(scope, path) or before is TOO_LARGE or after is TOO_LARGE:
        return {}
    return edited_functions(before, after)


def _use_of(
    scope: Scope, cell: Cell, path: str, functions: Mapping[str, set[str]], marks: Collection[int]
) -> str:
    """Why the cell may run one of the functions, each given with the words that lead to it."""
    words = _words_of(scope, cell)
    for function, names in sorted(functions.items()):
        if mark_of(path, function) in marks:
            return f"at the base it runs {code(function)}, which changed in {code(path)}"
        if named := names & words:
            return f"it names {code(min(named))}, whose code changed in {code(path)}"
    return ""


def _words_of(scope: Scope, cell: Cell) -> set[str]:
    """Those of its file. Most of a file that was found is no part of the cell."""
    text = b"" if cell.is_found else scope.change.head.source(cell.file)
    return set() if text is TOO_LARGE else set(re.findall(r"\w+", text.decode(errors="replace")))


def unbuilt_foundations(scope: Scope) -> tuple[str, ...]:
    unbuilt = () if scope.library.is_built else scope.library.unbuilt
    return tuple(path for path in unbuilt if path in scope.config.paths.foundation)


def _runs(scope: Scope, cell: Cell, path: str) -> bool:
    """It may find too many."""
    file = PurePosixPath(path)
    if scope.is_in_extension(path):
        return bool(cell.file)
    if cell.is_found and (file.suffix == ".py" or not scope.is_checked_out(path)):
        # Its file imports far more than its tests of a store run.
        named = found_files(scope, scope.change.head)[cell.file].paths
        return is_training_code(scope, path) or (path in named and path != cell.file)
    if scope.contains_mxnet and scope.in_package(path):
        return file.suffix == ".py" and cell.driver is not Driver.PROGRAM
    if scope.contains_mxnet and path in scope.config.paths.foundation:
        return scope.library.is_built and file.suffix != ".py"
    if not cell.file or not scope.is_checked_out(path):
        return False
    # Both commits count, since the change may be what stops an import or drops a setting.
    if file.suffix == ".py":
        return any(
            path in scope.imports(commit).loaded_by(cell.file) for commit in scope.change.sides
        )
    if file.name in (*_PYTEST_SETTINGS, *_SHARED_SETTINGS):
        is_pytests = file.name in _PYTEST_SETTINGS or _may_hold(scope, path, "pytest")
        is_above = file.parent in PurePosixPath(cell.file).parents
        return is_pytests and is_above and cell.driver is Driver.PYTEST
    return _may_hold(scope, cell.file, file.name)


def _may_hold(scope: Scope, path: str, word: str) -> bool:
    texts = (commit.source(path) for commit in scope.change.sides)
    return any(text is TOO_LARGE or word.encode(errors="replace") in text for text in texts)
