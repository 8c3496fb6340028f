"""Decides whose fault a failure is, by running the cell at the merge base too."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from checks.execution.attempt import Attempt
from checks.model import Cause, Cell, CellResult, Failure, Outcome
from checks.phrases import code, count, listing

# One passing run of the base proves little where processes race: MXNet 1.9.1's own compression
# test fails about every other time. These say how often to look before blaming a change.
BASE_RUNS_IF_INTERMITTENT = 10
BASE_RUNS_IF_RACY = 5
RETRIES_IF_RACY = 2
_NEVER_RACY = ("TypeError", "NameError", "AttributeError", "ImportError", "SyntaxError")


def triage(
    cell: Cell,
    head: Attempt,
    run_base: Callable[[int], Attempt | None],
    retry_head: Callable[[], Attempt],
    native_is_unbuilt: bool,
) -> CellResult:
    """`run_base(n)` gives the base's nth run, or None when the base has no such cell."""
    result = CellResult(
        cell.id,
        head.outcome,
        reason=head.reason,
        file=cell.file,
        failures=head.failures,
        seconds=head.seconds,
        cached=head.cached,
    )
    if not head.outcome.is_failure:
        return _weigh_skips(result, head, run_base(0)) if head.skipped else result

    base = run_base(0)
    if base and not base.loaded and not head.loaded:
        reason = f"cannot load on MXNet's wheel, and nor can the base: {head.reason}"
        return replace(result, outcome=Outcome.NOT_RUN, reason=reason, failures=())
    preexisting = _weigh_skips(replace(result, cause=Cause.PREEXISTING), head, base)
    new = _absent_from(base, head.failures)
    if not new:
        return preexisting
    if native_is_unbuilt:
        # The change's Python met a library without the change's C++: that proves nothing.
        reason = f"{head.reason}, but on a library without this change's C++"
        return replace(result, cause=Cause.UNKNOWN, reason=reason, failures=new, required=False)
    if base and base.outcome is Outcome.ERROR:
        reason = f"{head.reason}; the base could not be run: {base.reason}"
        return replace(result, cause=Cause.UNKNOWN, reason=reason, failures=new)

    racy = (
        cell.workers > 0 and head.loaded and not any(f.error.startswith(_NEVER_RACY) for f in new)
    )
    is_slow = head.outcome in (Outcome.HUNG, Outcome.TIMED_OUT)
    recovered = False
    for _ in range(RETRIES_IF_RACY if racy and not is_slow else 1):
        retry = retry_head()
        if retry.outcome is Outcome.ERROR:
            reason = f"{head.reason}; it could not be retried: {retry.reason}"
            return replace(result, cause=Cause.UNKNOWN, reason=reason, failures=new)
        # A pass on retry clears nobody, because a new race looks just like that. The base can.
        if recovered := retry.outcome is Outcome.PASSED or all(f.test in retry.passed for f in new):
            break
    base_runs = BASE_RUNS_IF_INTERMITTENT if recovered else BASE_RUNS_IF_RACY if racy else 1
    for index in range(1, base_runs if base else 1):
        if not (new := _absent_from(run_base(index), new)):
            reason = f"{preexisting.reason}; the base fails this way now and then"
            return replace(preexisting, reason=reason)
    return replace(result, cause=Cause.INTERMITTENT if recovered else Cause.NEW, failures=new)


def _absent_from(base: Attempt | None, failures: Sequence[Failure]) -> tuple[Failure, ...]:
    known = {(failure.test, failure.signature) for failure in base.failures} if base else set()
    return tuple(failure for failure in failures if (failure.test, failure.signature) not in known)


def _weigh_skips(result: CellResult, head: Attempt, base: Attempt | None) -> CellResult:
    if newly := [test for test in head.skipped if not base or test not in base.skipped]:
        names = listing([code(test) for test in newly], limit=3)
        reason = f"skipped {names}, which the base does not skip"
        return replace(result, outcome=Outcome.NOT_RUN, cause=None, reason=reason, failures=())
    if not head.skipped:
        return result
    reason = f"{result.reason}; the base also skips {count(len(head.skipped), 'test')}"
    nothing_to_run = not head.passed and base is not None and not base.passed
    return replace(result, reason=reason, required=result.outcome.is_failure or not nothing_to_run)
