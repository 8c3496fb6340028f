"""What kvstore stands on: changed code and settings that are not its own, but that cells run."""

from collections.abc import Sequence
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
    return chosen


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
