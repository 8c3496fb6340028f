"""Decides whose fault a failure is, by running the cell at the base too."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from checks.model.cells import Cell, Driver
from checks.model.failures import Failure
from checks.model.phrases import code, count, listing
from checks.model.results import Cause, CellResult, Outcome, Waiting
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending

# One passing run of the base proves little where processes race: MXNet 1.9.1's own compression
# test fails about every other time. These say how often to look before blaming a change.
BASE_RUNS_IF_INTERMITTENT = 12
BASE_RUNS_IF_RACY = 7
RETRIES_IF_RACY = 2
_NEVER_RACY = ("TypeError", "NameError", "AttributeError", "ImportError", "SyntaxError")
_ALWAYS_TELLING = ("AssertionError", "MXNetError")


@dataclass(frozen=True)
class Evidence:
    """The attempts at the base and the head that triage can ask for.

    `base(n)` gives the base's nth attempt, or None when the base has no such cell. `head(n)` runs
    the head, in fresh processes from the second time on. `doubt` says why a failure would prove
    nothing, or is empty. `confirmed_in` names a cell that has confirmed these failures' cause, if
    any has. `compares_a_pass` says whether the base is worth running beside a head that passed.
    `edits_tests` says whether the change touches the cell's file, or a helper or data of it.
    """

    base: Callable[[int], Attempt | None]
    head: Callable[[int], Attempt]
    doubt: Callable[[Failure], str] = lambda failure: ""
    confirmed_in: Callable[[Sequence[Failure]], str] = lambda failures: ""
    compares_a_pass: Callable[[Attempt], bool] = lambda head: True
    edits_tests: Callable[[], bool] = lambda: True


def triage(cell: Cell, evidence: Evidence) -> CellResult:
    head = evidence.head(0)
    if head.ending is Ending.KILLED:
        head = evidence.head(1)
    result = CellResult(
        cell.id,
        head.outcome,
        reason=head.reason,
        file=cell.file,
        failures=head.failures,
        seconds=head.seconds,
        cached=head.cached,
        cpu_seconds=head.cpu_seconds,
        waiting=Waiting.NO,
        flaky_at_base=False,
        cacheable=head.is_cacheable,
        tests_passed=len(head.passed),
    )
    if head.outcome.is_failure:
        result = _blame(cell, result, head, evidence)
    elif head.skipped:
        result = _weigh_skips(result, head, evidence.base(0))
    if cell.is_found and head.ending is Ending.STORELESS:
        result = _weigh_storeless(result, head, evidence.base(0))
    if cell.driver is Driver.CONFORMANCE and result.cause is Cause.PREEXISTING:
        result = _weigh_suite(result, head)
    if cell.emulated or not (head.passed or head.outcome is Outcome.PASSED):
        return result
    if not (head.failures or head.skipped or evidence.compares_a_pass(head)):
        return result
    return replace(result, fixed=_fixed(cell, head, evidence))


def _blame(cell: Cell, result: CellResult, head: Attempt, evidence: Evidence) -> CellResult:
    base = evidence.base(0)
    if base and not base.loaded and not head.loaded:
        reason = f"cannot load, and nor can the base: {head.reason}"
        return replace(result, outcome=Outcome.NOT_RUN, reason=reason, failures=())
    preexisting = _weigh_skips(replace(result, cause=Cause.PREEXISTING), head, base)
    if not (new := _absent_from(base, head.failures)):
        return preexisting

    def unproven(doubt: str, may_pass: bool = True) -> CellResult:
        """A fault of the machine may pass, so the doubt that it leaves is not remembered."""
        return replace(
            result,
            cause=Cause.UNKNOWN,
            reason=f"{head.reason}, but {doubt}",
            failures=new,
            doubt=doubt,
            cacheable=result.cacheable and not may_pass,
        )

    if all(map(evidence.doubt, new)):
        return unproven(evidence.doubt(new[0]), may_pass=False)
    new = tuple(failure for failure in new if not evidence.doubt(failure))
    if base and base.outcome is Outcome.ERROR:
        return unproven(f"the base could not be run: {base.reason}")

    racy = _is_racy(cell, new) and head.loaded
    if other := evidence.confirmed_in(new):
        if racy:
            # One run of the base cannot clear a race, and the change fails anyway.
            doubt = f"it was not repeated, since {code(other)} already fails through that edit"
            return replace(unproven(doubt), same_cause_as=other)
        return replace(result, cause=Cause.NEW, failures=new, same_cause_as=other, cacheable=False)
    is_slow = head.outcome in (Outcome.HUNG, Outcome.TIMED_OUT)
    recovered = False
    for index in range(1, 1 + (RETRIES_IF_RACY if racy and not is_slow else 1)):
        retry = evidence.head(index)
        if retry.outcome is Outcome.ERROR:
            return unproven(f"it could not be retried: {retry.reason}")
        # A pass on retry clears nobody, because a new race looks just like that. The base can.
        if recovered := _passes(retry, new):
            break
    base_runs = BASE_RUNS_IF_INTERMITTENT if recovered else BASE_RUNS_IF_RACY if racy else 1
    for index in range(1, base_runs if base else 1):
        if not (new := _absent_from(evidence.base(index), new)):
            reason = f"{preexisting.reason}; the base fails this way now and then"
            return replace(preexisting, reason=reason, flaky_at_base=True)
    if racy and _only_trips_elsewhere(cell, head, new, evidence, base_runs):
        remark = "the base fails in every run too, with another error, and passes no more checks"
        return replace(preexisting, reason=f"{preexisting.reason}; {remark}")
    return replace(result, cause=Cause.INTERMITTENT if recovered else Cause.NEW, failures=new)


def _weigh_suite(result: CellResult, head: Attempt) -> CellResult:
    """A repository may keep a red script. The suite passes on every release, so it must run."""
    if head.passed and not head.stopped_early:
        return result
    what = "stops early" if head.passed else "passes nothing"
    reason = f"{result.reason}; the suite {what} at the base too, so it proves nothing"
    return replace(result, reason=reason, proves_nothing=True)


def _weigh_storeless(result: CellResult, head: Attempt, base: Attempt | None) -> CellResult:
    """Reading took the file for a test of a store. That mistake is not the author's to mend."""
    if base and (base.outcome is Outcome.PASSED or set(head.skipped) - set(base.skipped)):
        return result
    return replace(result, required=False, tests_passed=0)


def _is_racy(cell: Cell, failures: Sequence[Failure]) -> bool:
    """The conformance suite keeps its workers in step. A repository's script may not."""
    is_plain = any(failure.error_type in _NEVER_RACY for failure in failures)
    return cell.workers > 1 and cell.driver is Driver.SCRIPT and not is_plain


def _only_trips_elsewhere(
    cell: Cell, head: Attempt, failures: Sequence[Failure], evidence: Evidence, base_runs: int
) -> bool:
    """Whether a script that never passes only trips over its own code in another place.

    Where it trips can depend on the machine's load, so no number of runs shows all the places.
    """
    runs = [base for base in map(evidence.base, range(base_runs)) if base]
    are_slips = all(_is_slip_of_script(cell, failure) for failure in failures)
    if not (runs and are_slips and head.outcome is Outcome.FAILED) or evidence.edits_tests():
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


def _fixed(cell: Cell, head: Attempt, evidence: Evidence) -> tuple[str, ...]:
    """Tests that fail in every run of the base. One that fails now and then was only lucky here."""
    base = evidence.base(0)
    if not base or not base.loaded:
        return ()
    # A test that the change deletes or skips is not fixed.
    is_script_passing = cell.driver is Driver.SCRIPT and head.outcome is Outcome.PASSED
    gone = [
        failure for failure in base.failures if is_script_passing or failure.test in head.passed
    ]
    for index in range(1, BASE_RUNS_IF_RACY if _is_racy(cell, gone) else 3):
        if gone and (again := evidence.base(index)):
            gone = [f for f in gone if f.test in {other.test for other in again.failures}]
    return tuple(dict.fromkeys(failure.test for failure in gone))


def _absent_from(base: Attempt | None, failures: Sequence[Failure]) -> tuple[Failure, ...]:
    known = {(failure.test, failure.signature) for failure in base.failures} if base else set()
    return tuple(failure for failure in failures if (failure.test, failure.signature) not in known)


def _weigh_skips(result: CellResult, head: Attempt, base: Attempt | None) -> CellResult:
    if newly := [test for test in head.skipped if not base or test not in base.skipped]:
        names = listing([code(test) for test in newly], limit=3)
        reason = f"skipped {names}, which the base does not skip"
        if set(newly) <= set(head.deselected):
            reason = f"deselected {names}, which the base runs"
        return replace(result, outcome=Outcome.NOT_RUN, cause=None, reason=reason, failures=())
    if not head.skipped:
        return result
    skips = len(set(head.skipped) - set(head.deselected))
    reason = result.reason + f"; the base also skips {count(skips, 'test')}" * bool(skips)
    nothing_to_run = not head.passed and base is not None and not base.passed
    return replace(result, reason=reason, required=result.outcome.is_failure or not nothing_to_run)
