"""What earlier reviews on this machine tell about a change's cells, before any is prepared."""

from dataclasses import asdict, dataclass, replace

from checks.analysis.scope import Scope
from checks.host.cache import ResultCache
from checks.host.machine import Host
from checks.model.behaviours import CoverageMap
from checks.model.cells import Cell, Trial
from checks.model.results import Cause, CellResult, Outcome
from checks.model.stored import Stored
from checks.outcomes.attempt import Attempt


@dataclass(frozen=True)
class CellHistory(Stored):
    """How long a cell took when it last ran in this repository, and whether its base was red."""

    seconds: float
    is_red: bool = False


@dataclass(frozen=True)
class LastPush(Stored):
    """A cell's latest run on a pull request: on which `commit`, and for which `head`.

    `setting` stands for all its inputs but the files. `attempt` is None unless it passed.
    """

    commit: str
    head: str
    setting: str
    has_failed: bool
    attempt: Attempt | None = None


class ReviewNotes:
    """The notes that reviews leave for later ones.

    The code under test can forge a trace. So a trace is believed only if it is the base's, or an
    earlier push's of the same pull request.
    """

    def __init__(self, scope: Scope, host: Host) -> None:
        config = scope.config
        self._notes = ResultCache(host.cache / "results")
        self._pull_request = host.pull_request
        self._suspects = host.suspects
        self._repository = host.pull_request.partition("#")[0]
        machine = (config.runner.packages, config.runner.mounts, config.runner.libraries)
        settings = (config.runtime, config.build, config.paths, config.tests.seed, machine)
        self._base = (scope.change.base.sha, repr(settings))
        self._matrix = repr((config.tests, config.cells, config.gpu))

    def base_attempt(self, cell: Cell) -> Attempt | None:
        return self._notes.read(("base", self._base, _identity(cell)), Attempt.from_json)

    def note_base_attempt(self, cell: Cell, attempt: Attempt) -> None:
        """One that stopped early says nothing of what the rest of the cell runs."""
        if attempt.outcome is Outcome.PASSED and attempt.trace:
            self._notes.put(("base", self._base, _identity(cell)), attempt)

    def base_map(self) -> CoverageMap | None:
        return self._notes.read(("map", self._base, self._matrix), CoverageMap.from_json)

    def note_base_map(self, coverage: CoverageMap) -> None:
        self._notes.put(("map", self._base, self._matrix), coverage)

    def last_push(self, cell: Cell) -> LastPush | None:
        return self._notes.read(("push", self._pull_request, cell.id), LastPush.from_json)

    def has_failed(self, cell: Cell) -> bool:
        """On this pull request's previous run. No trace excuses such a cell from running whole."""
        last = self.last_push(cell)
        return cell.id in self._suspects or bool(last and last.has_failed)

    def note_push(self, cell: Cell, push: LastPush) -> None:
        self._notes.put(("push", self._pull_request, cell.id), push)

    def history(self, cell: Cell) -> CellHistory | None:
        return self._notes.read(self._history_key(cell), CellHistory.from_json)

    def note_history(self, cell: Cell, result: CellResult) -> None:
        if result.seconds and not (result.cached or result.is_blamed):
            history = CellHistory(result.seconds, result.cause is Cause.PREEXISTING)
            self._notes.put(self._history_key(cell), history)

    def _history_key(self, cell: Cell) -> object:
        return "history", self._repository, cell.id, cell.emulated, cell.topology


def _identity(cell: Cell) -> object:
    return asdict(replace(cell, forked=False, trial=Trial()))
