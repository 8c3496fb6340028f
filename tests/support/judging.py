"""Drives the pure `judge` with attempts that a test lists."""

from checks.model.failures import Failure
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.verdict.evidence import Need, Side
from checks.verdict.facts import Facts
from checks.verdict.judge import judge

PASS = Attempt(Outcome.PASSED, passed=("a", "b"))


def failing(*tests, error="AssertionError"):
    failures = tuple(Failure(test, error, error, error_type=error) for test in tests)
    return Attempt(Outcome.FAILED, failures=failures)


def judged(cell, heads, bases, asked=None, **facts):
    """The last attempt of each list repeats."""
    attempts = {} if asked is None else asked
    while isinstance(result := judge(cell, attempts, Facts(**facts)), Need):
        assert result not in attempts
        listed = heads if result.side is Side.HEAD else bases
        attempts[result] = listed[min(result.repeat, len(listed) - 1)]
    return result
