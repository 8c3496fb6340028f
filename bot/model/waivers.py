"""Carries rulings into a merge queue or a retest, for what they were given for. Pure."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.model.commands import GPU, REVIEW
from bot.model.rulings import Ruling, after_a_push, overrides
from bot.model.runs import Run, RunStatus
from checks.host.cache import digest
from checks.model.findings import TEST_FAILURE
from checks.model.judgements import Judgement, Missing
from checks.model.lines import LineState
from checks.model.results import CellResult
from checks.rules.registry import UNRUN_LINE
from checks.verdict.conclude import Share
from checks.verdict.report import Report

# The changed lines that each kind of gap may be about.
_LINES: dict[Judgement, tuple[LineState, ...]] = {
    Missing.UNBUILT: (LineState.UNCOMPILED,),
    Missing.UNRUN_LINES: (LineState.UNRUN, LineState.ELSEWHERE, LineState.UNMEASURED),
    Missing.UNRUN_ON_CARDS: (LineState.UNRUN, LineState.ELSEWHERE),
}
Obstacle = tuple[str, ...]


def carried_over(runs: Sequence[Run]) -> Iterator[Ruling]:
    """The rulings of a pull request, given its runs on its present head, oldest first.

    An override covers what the run had in which it was given, and not what a later one has found.
    """
    latest = runs[-1]
    yield from after_a_push(latest.rulings)
    for check, ruling in overrides(latest.rulings).items():
        waived = [run for run in runs if ruling in run.rulings and run.report]
        done = [run for run in waived if run.stage is RunStatus.DONE]
        if ruling.pull:
            yield ruling
        elif waived:
            covers = obstacles(done[0] if done else waived[-1], check)
            yield replace(ruling, pull=latest.pull.number, covers=tuple(covers.elements()))


def waivers_in_force(run: Run) -> dict[str, Ruling]:
    """By the name of the check. An entry of a queue may rest on those of several pull requests."""
    in_force = {}
    for check, ruling in overrides(run.rulings).items():
        if not ruling.pull:
            in_force[check] = ruling
            continue
        # Until the cells have run, more may come.
        if check != REVIEW and run.stage is not RunStatus.DONE:
            continue
        covered = Counter(name for r in run.rulings if r.subject == check for name in r.covers)
        found = obstacles(run, check)
        if found and found <= covered:
            in_force[check] = ruling
    return in_force


def obstacles(run: Run, check: str) -> Counter[str]:
    """A name for each failure and gap that holds the check up, which a rebase leaves as it is."""
    if not (report := run.as_ruled.report):
        return Counter()
    share = _share(report, check, run.gpu_check)
    found: list[Obstacle] = []
    for cell in share.cells:
        found += _of_cell(cell)
    for gap in share.gaps:
        found += [(gap.judgement,), *((gap.judgement, path) for path in gap.paths)]
    for why in {gap.judgement for gap in share.gaps}:
        found += _behind(why, report)
    has_red_cell = any(cell.is_blamed for cell in share.cells)
    for error in share.errors:
        # The cell names its own failure. Its finding may move to another changed file.
        is_of_a_cell = has_red_cell and error.rule == TEST_FAILURE and not error.failure
        if not is_of_a_cell:
            found.append((error.fingerprint,))
    return Counter(digest(obstacle)[:20] for obstacle in found)


def _share(report: Report, check: str, has_gpu_check: bool) -> Share:
    if check == REVIEW:
        return report.review_share()
    return report.gpu_share() if check == GPU else report.tests_share(has_gpu_check)


def _of_cell(cell: CellResult) -> set[Obstacle]:
    if not (cell.is_blamed or cell.is_missing):
        return set()
    failures: set[Obstacle] = {(cell.id, f.test, f.signature) for f in cell.failures}
    lost = {(cell.id, Missing.LOST, test) for test in cell.gone}
    lost |= {(cell.id, Missing.SKIPPED, test) for test in cell.skipped}
    # How sure the blame for a failure is may differ from run to run.
    if failures and (cell.is_blamed or cell.judgement is Missing.UNKNOWN_CAUSE):
        return failures | lost
    return failures | lost | {(cell.id, cell.judgement)}


def _behind(why: Judgement, report: Report) -> Iterator[Obstacle]:
    """What the rest of the report lists for gaps of this kind."""
    states = _LINES.get(why, ())
    yield from ((why, line.path, line.text) for line in report.lines if line.state in states)
    if why is Missing.UNBUILT:
        yield from ((why, path) for path in report.unbuilt)
    if LineState.UNRUN in states:
        unrun = (f for f in report.findings if f.rule == UNRUN_LINE and not f.is_dismissed)
        yield from ((why, finding.fingerprint) for finding in unrun)
