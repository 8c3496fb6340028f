"""Judges a cell of a commit that is compared with no other."""

from collections.abc import Sequence
from dataclasses import replace

from checks.model.cells import Cell
from checks.model.results import CellResult, Outcome
from checks.outcomes.attempt import Attempt
from checks.verdict.evidence import Need
from checks.verdict.facts import Facts, Stakes
from checks.verdict.judge import judge
from checks.verdict.rates import STEADY_RUNS

_RUNS_IF_PASSING = 2


def is_settled(attempts: Sequence[Attempt]) -> bool:
    """Whether the cell has run as often as blame would ask, or has both passed and failed."""
    runs = STEADY_RUNS if attempts[0].outcome is Outcome.FAILED else _RUNS_IF_PASSING
    return len(attempts) >= runs or not attempts[0].is_cacheable or bool(_unsteady_tests(attempts))


def judge_alone(cell: Cell, attempts: Sequence[Attempt], stakes: Stakes) -> CellResult:
    """As a change that alters nothing would be judged, had it met the worst of these attempts."""
    shown = next((attempt for attempt in attempts if attempt.outcome.is_failure), attempts[0])
    facts = Facts(replace(stakes, quarantine={}))
    given: dict[Need, Attempt | None] = {}
    while isinstance(result := judge(cell, given, facts), Need):
        given[result] = shown
    unsteady = _unsteady_tests(attempts)
    failures = tuple(f for f in shown.failures if not unsteady or f.test in unsteady)
    # A commit that does not load is red, though a change to it is not to blame.
    outcome = shown.outcome if failures else result.outcome
    return replace(result, outcome=outcome, failures=failures, flaky_at_base=bool(unsteady))


def _unsteady_tests(attempts: Sequence[Attempt]) -> set[str]:
    """Those that failed in one attempt and passed in another."""
    return {
        failure.test
        for attempt in attempts
        for failure in attempt.failures
        if any(o.outcome is Outcome.PASSED or failure.test in o.passed for o in attempts)
    }
