"""Tries a commit before anything is promised about it: loads it, and runs one cell."""

from dataclasses import dataclass

from checks.analysis.scope import Scope
from checks.host.machine import Host
from checks.model.cells import Cell, Driver, needs_gpu
from checks.model.errors import RunnerError
from checks.model.phrases import code
from checks.model.results import Outcome
from checks.plan.cells import all_cells, is_enabled
from checks.run.rig import TestRig

_NEEDS = "Put what it imports in `runner.packages`, and build an extension with `build.command`"


@dataclass(frozen=True)
class Tryout:
    """What happened when a commit was tried, and whether a change to it could get a verdict.

    `works` is None if this machine could not tell.
    """

    said: str
    works: bool | None


def why_unloadable(scope: Scope, host: Host) -> str:
    with TestRig(scope, host) as rig:
        try:
            return rig.prepared().why_unusable if rig.prepared().obstacle else ""
        except RunnerError as error:
            return str(error)


def try_out(scope: Scope, host: Host) -> Tryout:
    """For a commit that is compared with itself."""
    cells = [c for c in all_cells(scope, scope.change.head) if is_enabled(scope, c)]
    cells = [c for c in cells if c.driver is not Driver.BENCH and not needs_gpu(c.id)]
    if not cells:
        return Tryout("nothing, since there is no cell", False)
    if scope.configured_library.is_built or scope.builds_extension:
        return Tryout("nothing, since a build may take hours. `kvbot base` builds and tests", None)
    cell = min(cells, key=_rank)
    with TestRig(scope, host) as rig:
        try:
            prepared = rig.prepared()
            if prepared.obstacle or prepared.gaps:
                return Tryout(prepared.why_unusable.rstrip("."), False)
            with rig.lease(cell) as launcher:
                if reason := launcher.lacking_backend(cell):
                    return Tryout(f"{code(cell.id)} cannot run: {reason}", False)
                host.progress(f"Running {cell.id}")
                attempt = launcher.run_once_for_all(scope.change.head, cell)
        except RunnerError as error:
            return Tryout(f"nothing. {str(error).rstrip('.')}", None)
        notes = " ".join(prepared.notes).rstrip(".")
    if not attempt.loaded:
        return Tryout(f"{code(cell.id)} cannot load: {attempt.reason}. {_NEEDS}", False)
    works = attempt.outcome is Outcome.PASSED or bool(attempt.passed)
    return Tryout(f"{code(cell.id)}: {attempt.reason}. {notes}", works)


def _rank(cell: Cell) -> tuple[bool, ...]:
    """The repository's plainest test of a store first."""
    is_plain = cell.id.endswith("test_kvstore")
    return not cell.file, cell.is_found, bool(cell.backend), bool(cell.workers), not is_plain
