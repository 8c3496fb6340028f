"""Keeps quarantined tests out of a cell's result, and says how they did."""

from collections.abc import Sequence
from dataclasses import replace

from checks.model.cells import Cell, Driver
from checks.model.phrases import code, count, listing
from checks.model.results import CellResult, Outcome, QuarantinedTest
from checks.outcomes.attempt import Attempt
from checks.plan.cells import tests_named
from checks.verdict.blame import Evidence, triage


def triage_around(entries: Sequence[str], cell: Cell, evidence: Evidence) -> CellResult:
    """Judges the cell by its other tests. Where those cannot speak, all of it is quarantined."""
    named = tests_named(cell.id, entries)
    if not named:
        return triage(cell, evidence)
    head = evidence.head(0)
    if head.outcome is Outcome.ERROR or (not head.loaded and all(named.values())):
        return triage(cell, evidence)
    tests = list(named.values())
    seen = tuple(_how_they_did(named, head))
    rest = _without(tests, cell, head) if all(tests) else None
    if rest is None:
        return replace(_set_aside(cell, head), quarantined=seen)

    def at_base(repeat: int) -> Attempt | None:
        attempt = evidence.base(repeat)
        return attempt and (_without(tests, cell, attempt) or attempt)

    def at_head(repeat: int) -> Attempt:
        attempt = evidence.head(repeat) if repeat else head
        return _without(tests, cell, attempt) or attempt

    result = triage(cell, replace(evidence, base=at_base, head=at_head))
    said = [f"{code(named[test.entry])} {'passed' if test.passed else 'failed'}" for test in seen]
    remark = f"; in quarantine, {listing(said)}" if said else ""
    return replace(result, reason=result.reason + remark, quarantined=seen)


def is_among(name: str, tests: Sequence[str]) -> bool:
    """A test's name stands for all its parameters too."""
    return not {name.lower(), name.lower().partition("[")[0]}.isdisjoint(map(str.lower, tests))


def _how_they_did(named: dict[str, str], head: Attempt) -> list[QuarantinedTest]:
    seen = []
    for entry, test in named.items():
        if any(not test or is_among(failure.test, [test]) for failure in head.failures):
            seen.append(QuarantinedTest(entry, passed=False))
        elif any(is_among(name, [test]) for name in head.passed) or (
            head.outcome is Outcome.PASSED and not any(is_among(s, [test]) for s in head.skipped)
        ):
            seen.append(QuarantinedTest(entry, passed=True))
    return seen


def _without(tests: Sequence[str], cell: Cell, attempt: Attempt) -> Attempt | None:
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


def _set_aside(cell: Cell, head: Attempt) -> CellResult:
    """Like an emulated cell, it is never a pass."""
    return CellResult(
        cell.id,
        Outcome.NOT_RUN if head.outcome is Outcome.PASSED else head.outcome,
        reason=head.reason,
        required=False,
        file=cell.file,
        failures=head.failures,
        seconds=head.seconds,
        cached=head.cached,
        cpu_seconds=head.cpu_seconds,
        cacheable=head.is_cacheable,
        is_quarantined=True,
    )
