"""Decides whose fault a failure is, from retries at the head and from the base's attempts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from checks.model.cells import Cell, Driver
from checks.model.failures import Failure
from checks.model.judgements import Excused, Failed, Judgement, Missing
from checks.model.phrases import code
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.verdict.evidence import Evidence
from checks.verdict.facts import Facts

# One passing run of the base proves little where processes race: MXNet 1.9.1's own compression
# test fails about every other time. These say how often to look before blaming a change.
BASE_RUNS_IF_INTERMITTENT = 12
BASE_RUNS_IF_RACY = 7
BASE_RUNS_IF_FIXED = 3
RETRIES_IF_RACY = 2
_NEVER_RACY = ("TypeError", "NameError", "AttributeError", "ImportError", "SyntaxError")
_ALWAYS_TELLING = ("AssertionError", "MXNetError")


@dataclass(frozen=True)
class Blame:
    """Whose fault some `failures` are. The other fields are as in `CellResult`."""

    judgement: Judgement
    failures: tuple[Failure, ...]
    doubt: str = ""
    same_cause_as: str = ""
    flaky_at_base: bool = False


def blame(cell: Cell, head: Attempt, evidence: Evidence, facts: Facts) -> Blame:
    """For a `head` that failed."""
    base = evidence.base()
    if not (new := _absent_from(base, head.failures)):
        return Blame(Excused.OLD_FAILURE, head.failures)
    doubts = [facts.shortfall.doubt(cell, failure) for failure in new]
    if all(doubts):
        return Blame(Missing.UNKNOWN_CAUSE, new, doubts[0])
    new = tuple(failure for failure, doubt in zip(new, doubts, strict=True) if not doubt)
    if base and base.outcome is Outcome.ERROR:
        return Blame(Missing.UNKNOWN_CAUSE, new, f"the base could not be run: {base.reason}")

    racy = _is_racy(cell, new) and head.loaded
    if other := facts.confirmed_in(new):
        if not racy:
            return Blame(Failed.NEW, new, same_cause_as=other)
        # One run of the base cannot clear a race, and the change fails anyway.
        doubt = f"it was not repeated, since {code(other)} already fails through that edit"
        return Blame(Missing.UNKNOWN_CAUSE, new, doubt, other)
    is_slow = head.outcome in (Outcome.HUNG, Outcome.TIMED_OUT)
    recovered = False
    for index in range(1, 1 + (RETRIES_IF_RACY if racy and not is_slow else 1)):
        retry = evidence.head(index)
        if retry.outcome is Outcome.ERROR:
            return Blame(Missing.UNKNOWN_CAUSE, new, f"it could not be retried: {retry.reason}")
        # A pass on retry clears nobody, because a new race looks just like that. The base can.
        if recovered := _passes(retry, new):
            break
    base_runs = BASE_RUNS_IF_INTERMITTENT if recovered else BASE_RUNS_IF_RACY if racy else 1
    for index in range(1, base_runs if base else 1):
        if not (new := _absent_from(evidence.base(index), new)):
            return Blame(Excused.OLD_FAILURE, head.failures, flaky_at_base=True)
    if racy and base and not facts.impact.edits_tests:
        runs = list(filter(None, map(evidence.base, range(base_runs))))
        if _only_trips_elsewhere(cell, head, new, runs):
            return Blame(Excused.OLD_SLIP, head.failures)
    return Blame(Failed.INTERMITTENT if recovered else Failed.NEW, new)


def fixed_tests(cell: Cell, head: Attempt, evidence: Evidence) -> tuple[str, ...]:
    """Tests that fail in every run of the base. One that fails now and then was only lucky here."""
    base = evidence.base()
    if not base or not base.loaded:
        return ()
    # A test that the change deletes or skips is not fixed.
    is_script_passing = cell.driver is Driver.SCRIPT and head.outcome is Outcome.PASSED
    gone = [
        failure for failure in base.failures if is_script_passing or failure.test in head.passed
    ]
    for index in range(1, BASE_RUNS_IF_RACY if _is_racy(cell, gone) else BASE_RUNS_IF_FIXED):
        if gone and (again := evidence.base(index)):
            gone = [f for f in gone if f.test in {other.test for other in again.failures}]
    return tuple(dict.fromkeys(failure.test for failure in gone))


def _is_racy(cell: Cell, failures: Sequence[Failure]) -> bool:
    """The conformance suite keeps its workers in step. A repository's script may not."""
    is_plain = any(failure.error_type in _NEVER_RACY for failure in failures)
    return cell.workers > 1 and cell.driver is Driver.SCRIPT and not is_plain


def _only_trips_elsewhere(
    cell: Cell, head: Attempt, failures: Sequence[Failure], runs: Sequence[Attempt]
) -> bool:
    """Whether a script that passes in none of the base's `runs` only trips in another place.

    Where it trips can depend on the machine's load, so no number of runs shows all the places.
    """
    are_slips = all(_is_slip_of_script(cell, failure) for failure in failures)
    if not (are_slips and head.outcome is Outcome.FAILED):
        return False
    tests = {failure.test for failure in failures}
    is_always_red = all(tests <= {failure.test for failure in base.failures} for base in runs)
    return is_always_red and set.intersection(*map(_held, runs)) <= _held(head)


def _is_slip_of_script(cell: Cell, failure: Failure) -> bool:
    """An error in the script's own lines that is neither a check's nor the library's."""
    if failure.error_type in _ALWAYS_TELLING or re.search(r"\braise\b", failure.statement):
        return False
    return {path for path, _ in failure.frames} == {cell.file}


def _held(attempt: Attempt) -> set[int]:
    return {assertion.line for assertion in attempt.assertions if assertion.held}


def _passes(attempt: Attempt, failures: Sequence[Failure]) -> bool:
    return attempt.outcome is Outcome.PASSED or all(f.test in attempt.passed for f in failures)


def _absent_from(base: Attempt | None, failures: Sequence[Failure]) -> tuple[Failure, ...]:
    known = {(failure.test, failure.signature) for failure in base.failures} if base else set()
    return tuple(failure for failure in failures if (failure.test, failure.signature) not in known)
