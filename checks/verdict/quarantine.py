"""Keeps quarantined tests out of an attempt, and says how they did."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from checks.model.cells import Cell, Driver
from checks.model.phrases import count
from checks.model.results import Outcome, QuarantinedTest
from checks.outcomes.attempt import Attempt


def is_among(name: str, tests: Collection[str]) -> bool:
    """A test's name stands for all its parameters too."""
    return not {name.lower(), name.lower().partition("[")[0]}.isdisjoint(map(str.lower, tests))


def how_they_did(quarantine: Mapping[str, str], head: Attempt) -> Iterator[QuarantinedTest]:
    for entry, test in quarantine.items():
        if any(not test or is_among(failure.test, [test]) for failure in head.failures):
            yield QuarantinedTest(entry, passed=False)
        elif any(is_among(name, [test]) for name in head.passed) or (
            head.outcome is Outcome.PASSED and not any(is_among(s, [test]) for s in head.skipped)
        ):
            yield QuarantinedTest(entry, passed=True)


def without(tests: Collection[str], cell: Cell, attempt: Attempt) -> Attempt | None:
    """None if these tests are all that ran, or if one of them stopped the others."""
    failures = tuple(f for f in attempt.failures if not is_among(f.test, tests))
    passed = tuple(name for name in attempt.passed if not is_among(name, tests))
    skipped = tuple(name for name in attempt.skipped if not is_among(name, tests))
    rest = replace(attempt, failures=failures, passed=passed, skipped=skipped)
    if failures or rest == attempt:
        return rest
    goes_on = attempt.outcome is Outcome.FAILED and cell.driver is not Driver.SCRIPT
    if not passed or attempt.stopped_early or (attempt.failures and not goes_on):
        return None
    if not attempt.failures and attempt.outcome is not Outcome.PASSED:
        return rest
    return replace(rest, outcome=Outcome.PASSED, reason=f"{count(len(passed), 'test')} passed")
