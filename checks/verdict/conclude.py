"""Turns judgements into a verdict, and shares a review's judgements out among its checks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from checks.model.cells import needs_gpu
from checks.model.findings import Finding, Level
from checks.model.judgements import Excused, Failed, Gap, Judgement, Missing, Passed, Waiting
from checks.model.results import CellResult

# They count neither for a change nor against it.
_NEUTRAL = (Passed.TIMING, Excused.OPTIONAL, Waiting.TIMING)


class Verdict(StrEnum):
    """The result of a check or of a review. The members are in order, worst first."""

    FAILED = "failed"
    PENDING = "pending"
    INCOMPLETE = "incomplete"
    PASSED = "passed"
    NOT_APPLICABLE = "not_applicable"


def conclude(judgements: Iterable[Judgement]) -> Verdict:
    found = set(judgements).difference(_NEUTRAL)
    kinds = set(map(type, found))
    if Failed in kinds:
        return Verdict.FAILED
    if Waiting in kinds:
        return Verdict.PENDING
    if Missing in kinds:
        return Verdict.INCOMPLETE
    if Passed in kinds:
        return Verdict.PASSED
    # An excuse holds only where something else passed.
    return Verdict.INCOMPLETE if Excused in kinds else Verdict.NOT_APPLICABLE


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=list(Verdict).index)


@dataclass(frozen=True)
class Share:
    """The part of a review that one check answers for. With `was_read`, the rules' part."""

    cells: Sequence[CellResult] = ()
    findings: Sequence[Finding] = ()
    gaps: Sequence[Gap] = ()
    was_read: bool = False

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level is Level.ERROR]

    @property
    def judgements(self) -> Iterator[Judgement]:
        for cell in self.cells:
            yield cell.judgement
            # Beside an old failure, the cell's other tests still count.
            if isinstance(cell.judgement, Excused) and cell.tests_passed and not cell.emulated:
                yield Passed.TESTS
        yield from (gap.judgement for gap in self.gaps)
        if self.errors:
            yield Failed.ERROR
        if self.was_read:
            yield Passed.READING

    @property
    def verdict(self) -> Verdict:
        return conclude(self.judgements)


def with_empty_checks_named(cells: Sequence[CellResult]) -> tuple[CellResult, ...]:
    """Where `conclude` accepts no excuse, each excused cell says so."""
    empty = set()
    for on_gpu in (False, True):
        share = Share([cell for cell in cells if needs_gpu(cell.id) == on_gpu])
        if share.verdict is Verdict.INCOMPLETE and not any(c.is_missing for c in share.cells):
            empty |= {c.id for c in share.cells if c.judgement not in _NEUTRAL}
    because = "; nothing passed in this check, so it proves nothing"
    return tuple(
        replace(cell, judgement=Missing.NO_EVIDENCE, required=True, reason=cell.reason + because)
        if cell.id in empty
        else cell
        for cell in cells
    )
