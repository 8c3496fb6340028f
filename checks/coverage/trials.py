"""Runs cells as they are and with results corrupted, within the budget."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import astuple, dataclass, replace

from checks.change.commit import Commit
from checks.model.behaviours import Target, Variation
from checks.model.cells import Cell, Driver
from checks.model.errors import RunnerError, describe
from checks.model.lines import Splice
from checks.model.phrases import code
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending
from checks.run.rig import TestRig
from checks.runtimes.builds import Build

_OVER_BUDGET = Attempt(
    Outcome.NOT_RUN, "the budget for challenges ran out", ending=Ending.OVER_BUDGET
)


@dataclass(frozen=True)
class ChallengeResult:
    """The result of a challenge: whether a test noticed the corrupted results.

    With a `doubt`, the challenge showed nothing either way. `shared` holds the variations that
    every corrupted call had, which the test that noticed therefore checks too.
    """

    noticed: bool = False
    test: str = ""
    doubt: str = ""
    shared: frozenset[Variation] = frozenset()


class Trials:
    """The plain runs and the challenges that measure one review's coverage, within a budget.

    `kept` holds the ids of cells whose cached results stand even in a rerun.
    """

    def __init__(self, rig: TestRig, kept: Collection[str] = ()) -> None:
        self.rig = rig
        self._kept = kept
        self._lock = threading.Lock()
        self._known: dict[tuple[str, Cell, int], Attempt] = {}
        self._building = threading.Lock()
        self._libraries: dict[tuple[Splice, ...], Build] = {}
        self.cpu_seconds = 0.0
        self.budget_seconds: float = rig.scope.config.coverage.budget_seconds

    def run(self, commit: Commit, cell: Cell, repeat: int = 0, budgeted: bool = True) -> Attempt:
        """A cached run uses up the budget too, so that a second review measures the same."""
        key = (commit.sha, cell, repeat)
        if key in self._known:
            return self._known[key]
        if budgeted and self.cpu_seconds >= self.budget_seconds:
            return _OVER_BUDGET
        attempt = self._attempt(commit, cell, repeat)
        with self._lock:
            if key not in self._known and budgeted:
                self.cpu_seconds += attempt.cpu_seconds
            return self._known.setdefault(key, attempt)

    def challenge(
        self,
        commit: Commit,
        cell: Cell,
        plain: Attempt,
        behaviours: Sequence[Target],
        tests: Sequence[str],
        *,
        repeat: int = 0,
        budgeted: bool = True,
    ) -> ChallengeResult:
        """`plain` is the same cell's run without corruption. No `tests` means all of them."""
        trial = replace(
            cell.trial,
            corrupted=tuple(sorted(behaviours, key=astuple)),
            # A call made while the file is imported belongs to no test, and any may depend on it.
            tests=() if "" in tests else tuple(sorted(tests)),
        )
        attempt = self.run(commit, replace(cell, trial=trial), repeat, budgeted)
        old = {(failure.test, failure.signature) for failure in plain.failures}
        new = [f for f in attempt.failures if (f.test, f.signature) not in old]
        if attempt.ending is Ending.OVER_BUDGET:
            return ChallengeResult(doubt=attempt.reason)
        if attempt.outcome not in (Outcome.PASSED, Outcome.FAILED):
            return ChallengeResult(
                doubt=f"the challenge of {code(cell.id)} ended: {attempt.reason}"
            )
        if attempt.corrupted and new:
            is_direct = cell.driver is Driver.SCRIPT or {new[0].test, ""} & set(attempt.corrupted)
            if is_direct:
                return ChallengeResult(True, new[0].test, shared=_shared(attempt, behaviours))
        if attempt.failures:
            return ChallengeResult(doubt=f"{code(cell.id)} fails even without corruption")
        is_all_corrupted = cell.driver is Driver.SCRIPT or set(attempt.corrupted or ()) >= set(
            trial.tests
        )
        if not attempt.corrupted or not is_all_corrupted:
            return ChallengeResult(doubt=f"the results in {code(cell.id)} could not be corrupted")
        return ChallengeResult()

    def mutation(
        self, commit: Commit, cell: Cell, plain: Attempt, splice: Splice, tests: Sequence[str]
    ) -> ChallengeResult:
        """A challenge in which the code is made wrong. `tests` passed in `plain`, and ran it."""
        attempt = self.run(commit, mutated(cell, plain, splice, tests))
        old = {failure.test for failure in plain.failures}
        if new := [failure.test for failure in attempt.failures if failure.test not in old]:
            return ChallengeResult(True, new[0])
        is_through = attempt.outcome is Outcome.PASSED
        return ChallengeResult(doubt="" if is_through else attempt.reason or "it did not run")

    def _attempt(self, commit: Commit, cell: Cell, repeat: int) -> Attempt:
        try:
            prepared = self.rig.prepared()
            is_base = commit.sha != self.rig.scope.change.head.sha
            if problem := prepared.obstacle or (is_base and prepared.base_problem):
                return Attempt(Outcome.NOT_RUN, problem)
            library = prepared.launcher.marked
            if splices := self._native_splices(cell):
                if (built := self._library_with(splices)) is None:
                    return _OVER_BUDGET
                if (library := built.folder) is None:
                    return Attempt(Outcome.NOT_RUN, f"the edit was not built: {built.problem}")
            with self.rig.lease(cell) as launcher:
                if reason := launcher.lacking_backend(cell):
                    return Attempt(Outcome.NOT_RUN, reason)
                trusts = launcher.host.use_cached_results or cell.id in self._kept
                # Failures that were provoked would only mislead a reader of the cell's log.
                is_spoilt = cell.trial.corrupted or launcher.library_splices(cell)
                logs = None if is_spoilt else launcher.host.logs
                host = replace(launcher.host, use_cached_results=trusts, logs=logs)
                launcher = replace(launcher, host=host, marked=library)
                return launcher.run_once_for_all(commit, cell, repeat)
        except (RunnerError, OSError) as error:
            return Attempt(Outcome.ERROR, describe(error))

    def _native_splices(self, cell: Cell) -> tuple[Splice, ...]:
        """Those that take effect only through a build."""
        native = {file.path for file in self.rig.scope.native}
        return tuple(splice for splice in cell.trial.splices if splice.path in native)

    def _library_with(self, splices: tuple[Splice, ...]) -> Build | None:
        """None past the budget, which may be spent while a build waits for its turn."""
        with self._building:
            if splices not in self._libraries and self.cpu_seconds < self.budget_seconds:
                self._libraries[splices] = built = self.rig.library_with(splices)
                with self._lock:
                    self.cpu_seconds += built.seconds
            return self._libraries.get(splices)


def with_splice(cell: Cell, splice: Splice) -> Cell:
    """The cell with one more edit."""
    return replace(cell, trial=replace(cell.trial, splices=(*cell.trial.splices, splice)))


def mutated(cell: Cell, plain: Attempt, splice: Splice, tests: Sequence[str]) -> Cell:
    """The cell with that edit, and only those tests. An empty name stands for all that passed."""
    only = () if cell.driver is Driver.SCRIPT else plain.passed if "" in tests else tests
    # A wrong line may loop for ever.
    seconds = min(cell.limits.timeout_seconds, 60 * (1 + int(plain.seconds) // 15))
    return replace(
        cell,
        limits=replace(cell.limits, timeout_seconds=seconds),
        trial=replace(cell.trial, splices=(splice,), tests=tuple(sorted(only))),
    )


def _shared(attempt: Attempt, targets: Sequence[Target]) -> frozenset[Variation]:
    """A challenge ends at its first failure, so these are often more than its whole cell shares."""
    calls = attempt.seen.observations if attempt.seen else ()
    each = [call.variations for call in calls if any(map(call.is_of, targets))]
    return frozenset.intersection(*each) if each else frozenset()
