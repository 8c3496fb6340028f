"""Chooses the cells that a change can affect."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from checks.analysis.scope import MAX_SOURCE_BYTES, Scope
from checks.errors import InputError
from checks.matrix.discovery import discover_cells
from checks.model import Cause, Cell, CellResult, Outcome, needs_gpu
from checks.phrases import code, listing

_IMPORTED_NAME = re.compile(r"^\s*(?:from|import)\s+([\w.]+)", re.MULTILINE)


@dataclass(frozen=True)
class Plan:
    """`settled` holds the cells that are needed but known in advance not to run here."""

    runnable: tuple[Cell, ...] = ()
    settled: tuple[CellResult, ...] = ()
    gaps: tuple[str, ...] = ()


def matches_any(cell_id: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(cell_id.lower(), glob.lower()) for glob in globs)


def require_matches(globs: Iterable[str], cell_ids: Sequence[str]) -> None:
    for glob in globs:
        if not any(matches_any(cell_id, [glob]) for cell_id in cell_ids):
            known = listing([code(cell_id) for cell_id in cell_ids], limit=30)
            choices = f"The cells are {known}." if known else "This change has no cells."
            raise InputError(f"No cell matches {code(glob)}. {choices}")


def affects_a_cell(scope: Scope) -> bool:
    if not any(file.path.endswith(".py") and scope.is_test(file.path) for file in scope.files):
        return False
    return any(_affected(scope, discover_cells(scope, scope.change.head)))


def plan_cells(scope: Scope, only: Sequence[str] = ()) -> Plan:
    cells = discover_cells(scope, scope.change.head)
    removed = list(_removed_cells(scope))
    if only:
        require_matches(only, [*(c.id for c in cells), *(c.id for c in removed)])
        needed = [cell for cell in cells if matches_any(cell.id, only)]
        removed = [cell for cell in removed if matches_any(cell.id, only)]
    else:
        needed = cells if _affects_every_cell(scope) else list(_affected(scope, cells))

    runnable, settled = [], []
    for cell in needed:
        if result := _unavailable(scope, cell):
            settled.append(result)
        else:
            runnable.append(cell)
    gaps = _gaps(scope, has_cells=bool(needed or removed))
    return Plan(tuple(runnable), (*settled, *removed), tuple(gaps))


def _affects_every_cell(scope: Scope) -> bool:
    if scope.contains_mxnet:
        return bool(scope.implementation) or any(scope.in_package(f.path) for f in scope.python)
    return bool(scope.implementation) or any(not scope.is_test(f.path) for f in scope.python)


def _affected(scope: Scope, cells: Sequence[Cell]) -> Iterator[Cell]:
    """Cells whose file changed, or a module that it imports, or a conftest.py above it."""
    changed = {PurePosixPath(p) for f in scope.files for p in f.paths if p.endswith(".py")}
    helpers = [path for path in changed if scope.is_test(str(path))]
    folders = {path.parent for path in changed if path.name == "conftest.py"}
    contents = scope.change.head.read_many({cell.file for cell in cells}, MAX_SOURCE_BYTES)
    for cell in cells:
        file = PurePosixPath(cell.file)
        text = contents.get(cell.file, b"").decode(errors="replace")
        imported = {name.split(".")[-1] for name in _IMPORTED_NAME.findall(text)}
        # A helper in another folder is reached through a path that names that folder.
        imports_changed = any(
            helper.stem in imported and (helper.parent == file.parent or helper.parent.name in text)
            for helper in helpers
        )
        if file in changed or imports_changed or not folders.isdisjoint(file.parents):
            yield cell


def _unavailable(scope: Scope, cell: Cell) -> CellResult | None:
    required = not needs_gpu(cell.id) or scope.config.gpu.check
    if cell.backend:
        reason = f"{cell.backend} is not installed"
        required = required and any(cell.backend in file.path for file in scope.python)
    elif needs_gpu(cell.id):
        reason = "no GPU runner"
    else:
        return None
    return CellResult(cell.id, Outcome.NOT_RUN, reason=reason, required=required, file=cell.file)


def _removed_cells(scope: Scope) -> Iterator[CellResult]:
    """Deleting a test, or renaming it out of the matrix, must not turn a check green."""
    head = scope.change.head
    gone = {
        file.old_path
        for file in scope.python
        if file.old_path and scope.is_cell_file(file.old_path)
        if not (file.new_path and head.has_file(file.new_path) and scope.is_cell_file(file.path))
    }
    for cell in discover_cells(scope, scope.change.base) if gone else ():
        if cell.file in gone:
            required = not needs_gpu(cell.id) or scope.config.gpu.check
            reason = "the change removes this test file"
            yield CellResult(
                cell.id, Outcome.NOT_RUN, reason=reason, required=required, file=cell.file
            )


def unreached_edits(scope: Scope, cells: Sequence[CellResult]) -> Iterator[str]:
    """An old failure excuses itself, but not the edits that it keeps from running."""
    for path in dict.fromkeys(cell.file for cell in cells if scope.change.file_at(cell.file)):
        own = [cell for cell in cells if cell.file == path and not needs_gpu(cell.id)]
        # pytest carries on after a failed test. A script does not, and nothing does after a crash.
        stopped = (c.id.startswith("dist/") or c.outcome is not Outcome.FAILED for c in own)
        if own and all(cell.cause is Cause.PREEXISTING for cell in own) and all(stopped):
            yield (
                f"{code(path)} stops at a failure that the base has too, so this change's edits "
                "to it may not have run. Fix that failure first."
            )


def _gaps(scope: Scope, has_cells: bool) -> Iterator[str]:
    if scope.native and (has_cells or scope.implementation or scope.native_tests):
        files = listing([code(file.path) for file in scope.native], limit=3)
        yield (
            f"The C++ of this change ({files}) was not built, so nothing here tests it. "
            "Build it and run the kvstore tests yourself."
        )
    if scope.implementation and not has_cells:
        yield (
            "kvstore changed, but the repository has no kvstore test to run. "
            "Add one, or name yours under `[tests]` in `.kvbot.toml`."
        )
