"""Judges a cell of a commit that is compared with no other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from checks.model.cells import Cell
from checks.model.failures import Failure
from checks.model.results import CellResult, Outcome
from checks.outcomes.attempt import Attempt
from checks.verdict.evidence import Need
from checks.verdict.facts import Facts, Stakes
from checks.verdict.judge import judge
from checks.verdict.rates import STEADY_RUNS

_RUNS_IF_PASSING = 2


@dataclass(frozen=True)
class Health:
    """How a cell does at one commit, test by test.

    `result` has one failure for each test that failed in any attempt, those that never passed
    first. The others are `unsteady`. The tests that never failed are `passing`.
    """

    result: CellResult
    unsteady: tuple[str, ...] = ()
    passing: tuple[str, ...] = ()

    @property
    def is_red(self) -> bool:
        return any(failure.test not in self.unsteady for failure in self.result.failures)


def is_settled(attempts: Sequence[Attempt]) -> bool:
    """Whether the cell has run as often as blame would ask, or all that failed has passed too."""
    runs = STEADY_RUNS if attempts[0].outcome is Outcome.FAILED else _RUNS_IF_PASSING
    failed = _failures(attempts)
    is_only_unsteady = bool(failed) and all(_has_passed(test, attempts) for test in failed)
    return len(attempts) >= runs or not attempts[0].is_cacheable or is_only_unsteady


def judge_alone(cell: Cell, attempts: Sequence[Attempt], stakes: Stakes) -> Health:
    """As a change that alters nothing would be judged, had it met the worst of these attempts."""
    shown = max(attempts, key=lambda attempt: (attempt.outcome.is_failure, len(attempt.failures)))
    facts = Facts(replace(stakes, quarantine={}))
    given: dict[Need, Attempt | None] = {}
    while isinstance(result := judge(cell, given, facts), Need):
        given[result] = shown
    failed = _failures(attempts)
    unsteady = tuple(test for test in failed if _has_passed(test, attempts))
    result = replace(
        result,
        # A commit that does not load is red, though a change to it is not to blame.
        outcome=shown.outcome if failed else result.outcome,
        failures=tuple(sorted(failed.values(), key=lambda failure: failure.test in unsteady)),
        flaky_at_base=bool(failed) and len(unsteady) == len(failed),
    )
    return Health(result, unsteady, tuple(test for test in shown.passed if test not in failed))


def _failures(attempts: Sequence[Attempt]) -> dict[str, Failure]:
    """The first of each test."""
    found: dict[str, Failure] = {}
    for attempt in attempts:
        for failure in attempt.failures:
            found.setdefault(failure.test, failure)
    return found


def _has_passed(test: str, attempts: Sequence[Attempt]) -> bool:
    return any(run.outcome is Outcome.PASSED or test in run.passed for run in attempts)
