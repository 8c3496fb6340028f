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
from checks.outcomes.stops import Ending


@dataclass(frozen=True)
class CellHistory(Stored):
    """How long a cell took when it last ran in this repository, and whether its base was red."""

    seconds: float
    is_red: bool = False


@dataclass(frozen=True)
class _BaseTrace(Stored):
    """The marks of the functions that a cell ran at the base, and whether that was a pass."""

    marks: tuple[int, ...]
    has_passed: bool


@dataclass(frozen=True)
class _LastPush(Stored):
    """How a cell did in a pull request's latest run."""

    has_failed: bool


class ReviewNotes:
    """The notes that reviews leave for later ones.

    The code under test can forge a trace, so only the base's are kept.
    """

    def __init__(self, scope: Scope, host: Host) -> None:
        config = scope.config
        self._notes = ResultCache(host.cache)
        self._pull_request = host.pull_request
        self._suspects = host.suspects
        self._repository = host.pull_request.partition("#")[0]
        machine = (config.runner.packages, config.runner.mounts, config.runner.libraries)
        settings = (config.runtime, config.build, config.paths, config.tests.seed, machine)
        self._base = (scope.change.base.sha, repr(settings))
        self._matrix = repr((config.tests, config.cells, config.gpu))

    def base_marks(self, cell: Cell) -> frozenset[int] | None:
        return frozenset(trace.marks) if (trace := self._base_trace(cell)) else None

    def passes_at_base(self, cell: Cell) -> bool:
        return bool((trace := self._base_trace(cell)) and trace.has_passed)

    def note_base_attempt(self, cell: Cell, attempt: Attempt) -> None:
        """One that stopped early says nothing of what the rest of the cell runs."""
        has_passed = attempt.outcome is Outcome.PASSED
        if (has_passed or attempt.ending is Ending.STORELESS) and attempt.trace:
            trace = _BaseTrace(tuple(attempt.marks), has_passed)
            self._notes.put(("base", self._base, _identity(cell)), trace)

    def _base_trace(self, cell: Cell) -> _BaseTrace | None:
        return self._notes.get(("base", self._base, _identity(cell)), _BaseTrace)

    def base_map(self) -> CoverageMap | None:
        return self._notes.get(("map", self._base, self._matrix), CoverageMap)

    def note_base_map(self, coverage: CoverageMap) -> None:
        self._notes.put(("map", self._base, self._matrix), coverage)

    def has_failed(self, cell: Cell) -> bool:
        """On this pull request's previous run. No trace excuses such a cell from running."""
        last = self._notes.get(("push", self._pull_request, cell.id), _LastPush)
        return cell.id in self._suspects or bool(last and last.has_failed)

    def note_push(self, result: CellResult) -> None:
        self._notes.put(("push", self._pull_request, result.id), _LastPush(result.is_blamed))

    def history(self, cell: Cell) -> CellHistory | None:
        return self._notes.get(self._history_key(cell), CellHistory)

    def note_history(self, cell: Cell, result: CellResult) -> None:
        if result.seconds and not (result.cached or result.is_blamed):
            history = CellHistory(result.seconds, result.cause is Cause.PREEXISTING)
            self._notes.put(self._history_key(cell), history)

    def _history_key(self, cell: Cell) -> object:
        return "history", self._repository, cell.id, cell.emulated, cell.topology


def _identity(cell: Cell) -> object:
    return asdict(replace(cell, forked=False, trial=Trial()))
