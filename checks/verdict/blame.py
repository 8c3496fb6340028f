"""Decides whose fault a failure is, by running both commits until their rates of failure tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from checks.model.cells import Cell, Driver, Limits
from checks.model.failures import Failure
from checks.model.judgements import Excused, Failed, Judgement, Missing
from checks.model.phrases import code, count
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending
from checks.verdict.evidence import Evidence, Side
from checks.verdict.facts import PYTHON_ERRORS, Facts
from checks.verdict.losses import function_of, tally
from checks.verdict.rates import BREAKS, NEW_RACES, STEADY_RUNS, Rates
from checks.verdict.renames import Forebear, as_heir

# The budget of each commit. Its time is in timeouts, so that a cell may reach its limit twice.
MOST_RUNS = 40
_MOST_TIMEOUTS = 1.5
_ALWAYS_TELLING = ("AssertionError", "MXNetError", *PYTHON_ERRORS)


@dataclass(frozen=True)
class Blame:
    """Whose fault some `failures` are. The other fields are as in `CellResult`."""

    judgement: Judgement
    failures: tuple[Failure, ...]
    doubt: str = ""
    same_cause_as: str = ""
    flaky_at_base: bool = False


@dataclass(frozen=True)
class _Record:
    """How the test of one failure has done in the runs so far.

    `same` counts the runs with this very failure, and `unpassed` all in which the test did not
    pass. A test that `is_new` has no runs at the base. `origin` has the runs of any other.
    """

    failure: Failure
    same: Rates
    unpassed: Rates
    is_new: bool
    origin: Evidence

    @property
    def is_old(self) -> bool:
        return any(self.same.base)

    @property
    def is_steady_break(self) -> bool:
        """So far. A few more runs either blame it or end that."""
        return any(all(rates.head) and not any(rates.base) for rates in (self.same, self.unpassed))

    @property
    def is_blamed(self) -> bool:
        if self.is_new:
            return sum(self.unpassed.head) > 1
        return self.same.is_worse or self.unpassed.is_worse

    @property
    def is_settled(self) -> bool:
        """Whether more runs are unlikely to blame it. A race that the base has is no new one."""
        ways = BREAKS if self.is_old else (*BREAKS, *NEW_RACES)
        return self.same.rules_out(ways) and self.unpassed.rules_out(ways)

    @property
    def is_always_at_base(self) -> bool:
        return self.is_old and all(self.same.base)

    @property
    def counts(self) -> str:
        head, base = self.same.head, self.same.base
        said = f"it failed so in {sum(head)} of {count(len(head), 'run')}"
        if base:
            said += f", and the base in {sum(base)} of {len(base)}"
        return f"{said}, which may be chance"


def blame(cell: Cell, head: Attempt, evidence: Evidence, facts: Facts) -> Blame:
    """For a `head` that failed. Once a failure is blamed, only steady ones are followed up."""
    base = evidence.base()
    records = [_record(cell, head, failure, evidence, facts) for failure in head.failures]
    doubts = {r.failure: facts.doubt(cell, r.failure, head, r.origin.base()) for r in records}
    # Code that never ran cannot have made an old failure more frequent.
    is_apart = facts.impact.reaches(head.marks) is False
    suspects = [r for r in records if not (doubts[r.failure] or (is_apart and r.is_old))]
    if found := _through_confirmed_cause(cell, suspects, base, facts):
        return found
    obstacle = _obstacle(evidence, records)
    if blamed := [record for record in suspects if record.is_blamed]:
        # A wrong new test is blamed soonest, and must not hide an old one that the change breaks.
        steady = [record for record in suspects if record.is_steady_break and not record.is_blamed]
        if steady and not obstacle:
            _ask_for_a_run(cell, steady, evidence)
        is_steady = any(all(record.unpassed.head) for record in blamed)
        return Blame(Failed.NEW if is_steady else Failed.INTERMITTENT, _failures(blamed))

    pending = [record for record in suspects if not record.is_settled]
    if pending and not obstacle:
        _ask_for_a_run(cell, pending, evidence)

    unknown = [r for r in suspects if not (r.is_always_at_base or (r.is_old and r.is_settled))]
    if unknown:
        return Blame(Missing.UNKNOWN_CAUSE, _failures(unknown), obstacle or unknown[0].counts)
    # The base is not at fault for what the library lacks, so that is never an old failure.
    unexcused = (r for r in records if not r.is_old or facts.shortfall.needs_stand_in(r.failure))
    if doubted := [record for record in unexcused if doubts[record.failure]]:
        return Blame(Missing.UNKNOWN_CAUSE, _failures(doubted), doubts[doubted[0].failure])
    is_flaky = not all(record.is_always_at_base for record in records)
    return Blame(Excused.OLD_FAILURE, head.failures, flaky_at_base=is_flaky)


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
    for index in range(1, STEADY_RUNS):
        if gone and _has_budget(cell, evidence.made(Side.BASE)[:index]):
            if again := evidence.base(index):
                gone = [failure for failure in gone if _fails(again, failure.test)]
    return tuple(dict.fromkeys(failure.test for failure in gone))


def _through_confirmed_cause(
    cell: Cell, suspects: Sequence[_Record], base: Attempt | None, facts: Facts
) -> Blame | None:
    """The change fails anyway, so a cell that fails through the same edit needs no more runs."""
    new = _failures([r for r in suspects if all(r.unpassed.head) and not r.is_old])
    if not new or (base and base.outcome is Outcome.ERROR):
        return None
    if not (other := facts.confirmed_in(new)):
        return None
    # The conformance suite keeps its workers in step. A repository's script may not.
    is_plain = any(failure.error_type in PYTHON_ERRORS for failure in new)
    if cell.workers > 1 and cell.driver is Driver.SCRIPT and not is_plain:
        doubt = f"it was not repeated, since {code(other)} already fails through that edit"
        return Blame(Missing.UNKNOWN_CAUSE, new, doubt, other)
    return Blame(Failed.NEW, new, same_cause_as=other)


def _obstacle(evidence: Evidence, records: Sequence[_Record]) -> str:
    said = {
        "the base could not be run": [run for r in records for run in r.origin.made(Side.BASE)],
        "it could not be retried": evidence.made(Side.HEAD),
    }
    for what, runs in said.items():
        for run in runs:
            if run.outcome is Outcome.ERROR:
                return f"{what}: {run.reason}"
    return ""


def _ask_for_a_run(cell: Cell, pending: Sequence[_Record], evidence: Evidence) -> None:
    """The commits get equal time, so a hang is repeated less often than a base that is quick."""
    origins = {record.origin.cell: record.origin for record in pending if not record.is_new}
    sources = [(origin, Side.BASE) for origin in origins.values()]
    if not all(record.is_always_at_base for record in pending):
        sources.insert(0, (evidence, Side.HEAD))
    choices = [(source.made(side), source, side) for source, side in sources]
    left = [choice for choice in choices if _has_budget(cell, choice[0])]
    if not left and any(record.is_steady_break for record in pending):
        left = [choice for choice in choices if len(choice[0]) < MOST_RUNS]
    if left:
        runs, source, side = min(left, key=lambda choice: _seconds(choice[0]))
        source.at(side, len(runs))


def _has_budget(cell: Cell, runs: Sequence[Attempt]) -> bool:
    timeout = max(cell.limits.timeout_seconds, Limits.timeout_seconds)
    return len(runs) < MOST_RUNS and _seconds(runs) < _MOST_TIMEOUTS * timeout


def _seconds(runs: Sequence[Attempt]) -> float:
    return sum(max(run.seconds, 1) for run in runs)


def _record(
    cell: Cell, head: Attempt, failure: Failure, evidence: Evidence, facts: Facts
) -> _Record:
    origin = _origin(cell, head, failure, evidence, facts)
    is_new = _is_new_test(cell, failure.test, origin.base(), facts)
    heads = _telling(evidence.made(Side.HEAD), head)
    bases = [] if is_new else _telling(origin.made(Side.BASE), head)
    is_slip = head.outcome is Outcome.FAILED and _is_slip_of_script(cell, failure, facts)

    def is_same(run: Attempt) -> bool:
        # The search guesses values that MXNet may never have taken, whatever it then raised.
        if cell.is_aimed:
            return _fails(run, failure.test)
        if is_slip and _fails(run, failure.test) and _held(run) <= _held(head):
            return True
        return any((f.test, f.signature) == (failure.test, failure.signature) for f in run.failures)

    def is_unpassed(run: Attempt) -> bool:
        goes_on = cell.driver is not Driver.SCRIPT and run.loaded and not run.stopped_early
        if goes_on:
            return _fails(run, failure.test)
        return run.outcome.is_failure and failure.test not in run.passed

    return _Record(
        failure,
        same=Rates([*map(is_same, heads)], [*map(is_same, bases)]),
        unpassed=Rates([*map(is_unpassed, heads)], [*map(is_unpassed, bases)]),
        is_new=is_new,
        origin=origin,
    )


def _origin(
    cell: Cell, head: Attempt, failure: Failure, evidence: Evidence, facts: Facts
) -> Evidence:
    """The base's runs of the test, under whatever name and in whatever file it was."""
    if not (cell.file and facts.impact.edits_tests):
        return evidence
    if failure.test in tally(cell, evidence.base()).known:
        return evidence
    function = function_of(failure.test)
    # With no other forebear, it may have been in another class.
    forebear = facts.forebears.get(function, Forebear(function))
    kept = () if forebear.file else tally(cell, head).known
    return Evidence(
        forebear.file or evidence.cell,
        evidence.attempts,
        lambda run: as_heir(evidence.view(run), forebear, failure, kept),
    )


def _telling(runs: Sequence[Attempt], head: Attempt) -> list[Attempt]:
    """Without those that the machine spoilt. A kill by the kernel counts once it has repeated."""
    ran = (run for run in runs if run.outcome is not Outcome.ERROR)
    return [run for run in ran if run.ending is not Ending.KILLED or head.ending is Ending.KILLED]


def _is_new_test(cell: Cell, test: str, base: Attempt | None, facts: Facts) -> bool:
    if base is None:
        return True
    is_whole = cell.driver is Driver.PYTEST and bool(base.passed) and not base.stopped_early
    return is_whole and function_of(test) in facts.written and test not in tally(cell, base).known


def _is_slip_of_script(cell: Cell, failure: Failure, facts: Facts) -> bool:
    """An error in an unedited distributed script's own lines, and neither a check's nor MXNet's.

    Which of these a racing script meets can depend on the machine's load, and the base's runs may
    be from a quieter time. So a slip is known again by how far the script got.
    """
    if cell.workers < 2 or cell.driver is not Driver.SCRIPT or facts.impact.edits_tests:
        return False
    if failure.error_type in _ALWAYS_TELLING or re.search(r"\braise\b", failure.statement):
        return False
    return {path for path, _ in failure.frames} == {cell.file}


def _held(attempt: Attempt) -> set[int]:
    return {assertion.line for assertion in attempt.assertions if assertion.held}


def _fails(attempt: Attempt, test: str) -> bool:
    return any(failure.test == test for failure in attempt.failures)


def _failures(records: Sequence[_Record]) -> tuple[Failure, ...]:
    return tuple(record.failure for record in records)
