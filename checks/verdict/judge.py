"""Turns a cell's attempts into its judgement, or asks for another attempt."""

from collections.abc import Sequence
from dataclasses import replace

from checks.model.cells import Cell, Driver
from checks.model.errors import CutShort, describe
from checks.model.judgements import Excused, Failed, Judgement, Missing, Passed, Waiting
from checks.model.phrases import code, count, listing
from checks.model.results import Cause, CellResult, Outcome
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending
from checks.verdict.blame import Blame, blame, fixed_tests
from checks.verdict.evidence import Attempts, Evidence, Lacking, Need, Side
from checks.verdict.facts import Facts, Stakes
from checks.verdict.losses import may_run_less
from checks.verdict.quarantine import how_they_did, without

_CAUSES: dict[Judgement, Cause] = {
    Failed.NEW: Cause.NEW,
    Failed.INTERMITTENT: Cause.INTERMITTENT,
    Excused.OLD_FAILURE: Cause.PREEXISTING,
    Missing.UNKNOWN_CAUSE: Cause.UNKNOWN,
}
_SIGNS_OF_ABSENCE = (Missing.EMPTY, Missing.UNLOADABLE, Excused.OLD_SKIP)
# The share of a conformance cell's tests whose old failures can be excused.
_MOST_RED = 0.2
_ONLY_LISTED = (Excused.OLD_SKIP, Excused.NO_STORE, Excused.QUARANTINED)


def judge(cell: Cell, attempts: Attempts, facts: Facts) -> CellResult | Need:
    try:
        result = _around_quarantine(cell, Evidence(cell.id, attempts), facts)
    except Lacking as lacking:
        return lacking.need
    is_steady = all(attempt.is_cacheable for attempt in attempts.values() if attempt)
    is_absent = facts.stakes.may_be_absent and result.judgement in _SIGNS_OF_ABSENCE
    # With nothing sound at the base to go by, it may be the guess that is wrong.
    is_new = attempts.get(Need(cell.id, Side.BASE)) is None
    is_unfounded = result.judgement is (Missing.UNKNOWN_CAUSE if is_new else Missing.RED_SUITE)
    is_absent |= cell.is_guessed and is_unfounded
    result = replace(result, cacheable=is_steady and not result.same_cause_as)
    result = _under_emulation(cell, result) if cell.emulated else result
    # A search need not succeed, but a failure that it has found must be explained.
    is_owed = cell.is_aimed and result.judgement is Missing.UNKNOWN_CAUSE
    return with_stake(result, is_owed or (facts.stakes.is_required and not is_absent))


def newly_failing(cell: Cell, attempts: Attempts, facts: Facts) -> str:
    """A test that failed in its first run, where the base passes. It may yet prove flaky.

    The suite passes on every release, so its failures are news before the base has run.
    """
    head, base = (attempts.get(Need(cell.id, side)) for side in (Side.HEAD, Side.BASE))
    is_news = base.outcome is Outcome.PASSED if base else cell.driver is Driver.CONFORMANCE
    if not (head and is_news) or facts.stakes.quarantine:
        return ""
    return next((f.test for f in head.failures if not facts.doubt(cell, f, head, base)), "")


def unrun(cell: Cell, stakes: Stakes, why: Missing | Waiting, reason: str) -> CellResult:
    """The judgement of a cell that has no attempt."""
    is_excused = stakes.is_all_quarantined and isinstance(why, Missing)
    result = CellResult(
        cell.id,
        Excused.QUARANTINED if is_excused else why,
        Outcome.ERROR if why is Missing.RUNNER_ERROR else Outcome.NOT_RUN,
        reason,
        file=cell.file,
        gpus=cell.gpus,
        is_quarantined=is_excused,
    )
    return with_stake(result, stakes.is_required and not stakes.may_be_absent)


def still_unrun(waiting: CellResult, why: Missing | Waiting, reason: str) -> CellResult:
    """The judgement of a cell that was waiting, and now waits for something else or for nothing."""
    return with_stake(replace(waiting, judgement=why, reason=reason), waiting.required)


def with_stake(result: CellResult, is_required: bool) -> CellResult:
    """A cell that is not required can fail a change, and holds it up in no other way."""
    if not is_required and isinstance(result.judgement, Missing | Excused):
        return replace(result, judgement=Excused.OPTIONAL, required=False)
    return replace(result, required=is_required and result.judgement not in _ONLY_LISTED)


def stopped_by(error: Exception) -> tuple[Missing, str]:
    """Why an error of this machine leaves a cell without an attempt."""
    return Missing.STOPPED if isinstance(error, CutShort) else Missing.RUNNER_ERROR, describe(error)


def _around_quarantine(cell: Cell, evidence: Evidence, facts: Facts) -> CellResult:
    """Judges the cell by its other tests. Where those cannot speak, all of it is quarantined."""
    named, head = facts.stakes.quarantine, evidence.head()
    tests = named.values()
    if facts.stakes.is_all_quarantined:
        rest = None
    elif not named or head.outcome is Outcome.ERROR or not head.loaded:
        return _by_its_tests(cell, evidence, facts)
    else:
        rest = without(tests, cell, head)
    seen = tuple(how_they_did(named, head))
    if rest is None:
        result = _result(cell, head, Excused.QUARANTINED)
        return replace(result, is_quarantined=True, quarantined=seen, tests_passed=0)
    others = replace(evidence, view=lambda attempt: without(tests, cell, attempt) or attempt)
    result = _by_its_tests(cell, others, facts)
    said = [f"{code(named[test.entry])} {'passed' if test.passed else 'failed'}" for test in seen]
    remark = f"; in quarantine, {listing(said)}" if said else ""
    return replace(result, reason=result.reason + remark, quarantined=seen)


def _by_its_tests(cell: Cell, evidence: Evidence, facts: Facts) -> CellResult:
    head = evidence.head()
    if head.ending is Ending.KILLED:
        head = evidence.head(1)
    if head.outcome.is_failure:
        result = _of_a_failure(cell, head, evidence, facts)
    else:
        result = _of_no_failure(cell, head, evidence)
    has_passes = head.passed or head.outcome is Outcome.PASSED
    # Only a base that may tell something is run beside a head that passed.
    is_compared = evidence.known(Side.BASE) or facts.was_red
    if has_passes and not cell.emulated and (is_compared or may_run_less(cell, facts.impact, head)):
        return replace(result, fixed=fixed_tests(cell, head, evidence))
    return result


def _of_no_failure(cell: Cell, head: Attempt, evidence: Evidence) -> CellResult:
    if head.outcome is Outcome.ERROR:
        return _result(cell, head, Missing.RUNNER_ERROR)
    # Reading took the file for a test of a store. That mistake is not the author's to mend.
    is_mistaken = cell.is_found and head.ending is Ending.STORELESS
    base = evidence.base() if head.skipped or is_mistaken else None
    # The suite skips what a tree lacks, and a base that does not load had nothing to lose.
    if cell.driver is Driver.CONFORMANCE and base and not base.loaded and head.passed:
        return _result(
            cell, head, Passed.TESTS if head.outcome is Outcome.PASSED else Missing.EMPTY
        )
    newly_skipped = _newly_skipped(head, base)
    if is_mistaken and not (base and (base.outcome is Outcome.PASSED or newly_skipped)):
        return replace(_result(cell, head, Excused.NO_STORE), tests_passed=0)
    if newly_skipped:
        return _of_new_skips(cell, head, newly_skipped)
    judgement: Judgement = Missing.EMPTY
    if head.outcome is Outcome.PASSED and (head.passed or cell.driver is Driver.SCRIPT):
        judgement = Passed.TESTS
    elif head.skipped and base and not (head.passed or base.passed):
        judgement = Excused.OLD_SKIP
    return _result(cell, head, judgement, head.reason + _old_skips(head))


def _of_a_failure(cell: Cell, head: Attempt, evidence: Evidence, facts: Facts) -> CellResult:
    base = evidence.base()
    if base and not base.loaded and not head.loaded:
        reason = f"cannot load, and nor can the base: {head.reason}"
        return _as_unrun(_result(cell, head, Missing.UNLOADABLE, reason))
    found = blame(cell, head, evidence, facts)
    judgement, reason = found.judgement, _explained(cell, head, found)
    if isinstance(judgement, Excused):
        if newly_skipped := _newly_skipped(head, base):
            return _of_new_skips(cell, head, newly_skipped)
        # A repository may keep a red script. The suite passes on every release, so it must run.
        if cell.driver is Driver.CONFORMANCE and (what := _why_suite_is_red(head)):
            reason += f"; the suite {what} at the base too, so it proves nothing"
            judgement = Missing.RED_SUITE
        if cell.driver is Driver.COMMAND and facts.impact.edits_tests:
            reason += "; the base fails so too, so this change's edits to it may not have run"
            judgement = Missing.UNRUN_CODE
    return replace(
        _result(cell, head, judgement, reason),
        cause=_CAUSES[found.judgement],
        failures=found.failures,
        doubt=found.doubt,
        same_cause_as=found.same_cause_as,
        flaky_at_base=found.flaky_at_base,
    )


def _why_suite_is_red(head: Attempt) -> str:
    failed = len({failure.test for failure in head.failures})
    if not head.passed:
        return "passes nothing"
    if head.stopped_early:
        return "stops early"
    return "fails much of itself" if failed > _MOST_RED * (failed + len(head.passed)) else ""


def _explained(cell: Cell, head: Attempt, found: Blame) -> str:
    if not isinstance(found.judgement, Excused):
        return f"{head.reason}, but {found.doubt}" if found.doubt else head.reason
    reason = head.reason + _old_skips(head)
    if found.flaky_at_base:
        reason += "; the base fails this way now and then"
    return reason + _unrun_checks(cell, head)


def _unrun_checks(cell: Cell, head: Attempt) -> str:
    """A script stops at its first failure. Its other functions may be those of other cells."""
    if cell.driver is not Driver.SCRIPT:
        return ""
    stopped_in = {failure.test for failure in head.failures}
    functions = stopped_in & {assertion.function for assertion in head.assertions} or {""}
    own = [assertion for assertion in head.assertions if assertion.function in functions]
    if all(assertion.held for assertion in own):
        return ""
    held = sum(assertion.held for assertion in own)
    reached = f"it gets past {held} of its {count(len(own), 'check')}"
    return f"; {reached}, so {len(own) - held} never ran to the end"


def _newly_skipped(head: Attempt, base: Attempt | None) -> list[str]:
    return [test for test in head.skipped if not base or test not in base.skipped]


def _of_new_skips(cell: Cell, head: Attempt, tests: Sequence[str]) -> CellResult:
    names = listing([code(test) for test in tests], limit=3)
    reason = f"skipped {names}, which the base does not skip"
    if set(tests) <= set(head.deselected):
        reason = f"deselected {names}, which the base runs"
    return replace(_as_unrun(_result(cell, head, Missing.SKIPPED, reason)), skipped=tuple(tests))


def _old_skips(head: Attempt) -> str:
    skips = len(set(head.skipped) - set(head.deselected))
    return f"; the base also skips {count(skips, 'test')}" if skips else ""


def _under_emulation(cell: Cell, result: CellResult) -> CellResult:
    """Emulation can find a failure, but is never a pass, and excuses nothing."""
    if result.judgement is Passed.TESTS:
        how = "on simulated GPUs" if cell.topology else "with GPUs mapped to CPUs"
        result = replace(_as_unrun(result), reason=f"no GPU to run it on; {how}, {result.reason}")
    if result.judgement in (Passed.TESTS, Excused.OLD_FAILURE):
        result = replace(result, judgement=Missing.EMULATED)
    return replace(result, emulated=True)


def _result(cell: Cell, head: Attempt, judgement: Judgement, reason: str = "") -> CellResult:
    is_no_pass = head.outcome is Outcome.PASSED and judgement is not Passed.TESTS
    return CellResult(
        cell.id,
        judgement,
        Outcome.NOT_RUN if is_no_pass else head.outcome,
        reason or head.reason,
        file=cell.file,
        failures=head.failures,
        seconds=head.seconds,
        cpu_seconds=head.cpu_seconds,
        cached=head.cached,
        tests_passed=len(head.passed),
    )


def _as_unrun(result: CellResult) -> CellResult:
    return replace(result, outcome=Outcome.NOT_RUN, failures=())
