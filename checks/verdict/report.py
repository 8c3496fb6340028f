"""The result of a review."""

from dataclasses import dataclass, replace

from checks.model import upgrades
from checks.model.behaviours import CoverageMap
from checks.model.cells import Choice, needs_gpu
from checks.model.findings import SLOWDOWN, TEST_FAILURE, Basis, Category, Finding, Level
from checks.model.judgements import Gap, Missing
from checks.model.lines import ChangedLine
from checks.model.results import CellResult
from checks.model.stored import Stored
from checks.verdict.conclude import Share, Verdict, worst


@dataclass(frozen=True)
class Report(Stored):
    """The result of a review: its findings, cell results and coverage.

    `checks.verdict.document` describes each field.
    """

    base: str
    head: str
    applicable: bool
    findings: tuple[Finding, ...] = ()
    cells: tuple[CellResult, ...] = ()
    gaps: tuple[Gap, ...] = ()
    notes: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    plan: tuple[Choice, ...] = ()
    coverage: CoverageMap | None = None
    is_indirect: bool = False
    untested: tuple[str, ...] = ()
    merge: str = ""
    on_wheel: bool = True
    quarantine: tuple[str, ...] = ()
    unbuilt: tuple[str, ...] = ()
    leaves_out_edits: bool = False
    expected_seconds: int = 0
    lines: tuple[ChangedLine, ...] = ()

    upgraded = staticmethod(upgrades.report)

    @property
    def static_findings(self) -> tuple[Finding, ...]:
        return tuple(f for f in self.findings if f.evidence is Basis.STATIC)

    @property
    def static_gaps(self) -> tuple[Gap, ...]:
        return tuple(gap for gap in self.gaps if gap.judgement is Missing.UNREAD)

    @property
    def failures(self) -> tuple[Finding, ...]:
        return tuple(f for f in self.findings if f.category is Category.FAILURE)

    @property
    def verdict(self) -> Verdict:
        """The worst of its checks'. Read while cells still wait, a report is incomplete."""
        if not self.applicable:
            return Verdict.NOT_APPLICABLE
        shares = (self.review_share(), self.tests_share(), self.gpu_share())
        found = worst(share.verdict for share in shares)
        return Verdict.INCOMPLETE if found is Verdict.PENDING else found

    def review_share(self) -> Share:
        return Share((), self.static_findings, self.static_gaps, was_read=True)

    def tests_share(self, has_gpu_check: bool = True) -> Share:
        """A GPU cell's failure must block even where the GPU check is already over, or is off."""
        cells = [
            cell
            for cell in self.cells
            if not needs_gpu(cell.id) or (cell.is_blamed and (cell.emulated or not has_gpu_check))
        ]
        findings = [
            f for f in self.findings if f.evidence is Basis.MEASURED and f.level is not Level.NOTE
        ]
        if any(c.is_blamed for c in self.cells) and not any(c.is_blamed for c in cells):
            # What fails only on real cards is the GPU check's.
            findings = [f for f in findings if f.rule != TEST_FAILURE]
        gaps = [gap for gap in self.gaps if gap.judgement is not Missing.UNRUN_ON_CARDS]
        return Share(cells, findings, gaps)

    def gpu_share(self) -> Share:
        cells = [_without_a_card(cell) for cell in self.cells if needs_gpu(cell.id)]
        # `kvstore/tests` may have concluded before a GPU runner found a slowdown.
        is_slower = any(cell.is_slower for cell in cells)
        findings = [f for f in self.findings if f.rule == SLOWDOWN and is_slower]
        if any(cell.is_blamed and not cell.emulated for cell in cells):
            elsewhere = {id(finding) for finding in self.tests_share().findings}
            findings += [f for f in self.failures if id(f) not in elsewhere]
        has_run = any(cell.has_run and not cell.emulated for cell in cells)
        own = {Missing.UNRUN_ON_CARDS, *(Missing if has_run else ())} - {Missing.UNRUN_LINES}
        gaps = [gap for gap in self.gaps if gap.judgement in own]
        return Share(cells, findings, gaps)


def _without_a_card(cell: CellResult) -> CellResult:
    """Emulation is never a pass, so the GPU check need not wait for it."""
    if cell.is_waiting and cell.emulated:
        return replace(cell, judgement=Missing.EMULATED, reason="no GPU to run it on")
    return cell
