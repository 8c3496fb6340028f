"""The step of a review that follows the changed lines, after the planned cells have run."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from checks.analysis.cpp.spots import changed_native
from checks.analysis.spots import changed_python
from checks.coverage.guesses import settled_by_lines
from checks.coverage.lines.record import LineRecord
from checks.coverage.lines.report import LineReport, LineReporter
from checks.host.subjects import subject_of
from checks.model.behaviours import UnrunLines
from checks.model.cells import Cell, Driver
from checks.model.judgements import Missing
from checks.model.lines import LineState
from checks.model.progress import Phase
from checks.model.results import CellResult
from checks.plan.impact import mark_of
from checks.plan.planner import Plan
from checks.run.batch import Batch
from checks.run.rig import TestRig
from checks.verdict.report import Report

# After these, as after a failure, it is not known what the cell would have run.
_CUT_OFF = (Missing.UNKNOWN_CAUSE, Missing.STOPPED, Missing.RUNNER_ERROR, Missing.UNLOADABLE)


def review_lines(
    rig: TestRig,
    planned: Plan,
    named: Sequence[Cell],
    results: Mapping[str, CellResult],
    kept: Collection[str],
) -> tuple[LineReport, dict[Cell, CellResult]]:
    """Also gives the searches that became cells of the review, as the `named` ones always do."""
    scope = rig.scope
    python = changed_python(scope)
    has_code = python.found or python.left_out or changed_native(scope)
    is_due = named or (scope.config.coverage.enabled and has_code and planned.runnable)
    if not (is_due and rig.is_usable):
        return LineReport(), _judged(rig, named)
    rig.host.on_phase(Phase.COVERAGE)
    spent = sum(result.cpu_seconds for result in results.values())
    subject = subject_of(rig.scope, rig.host)
    record = LineRecord(rig, subject, kept, spent)
    record.read([(c, results.get(c.id)) for c in planned.runnable if c.driver is not Driver.BENCH])
    is_overlaid = rig.prepared().launcher.checkouts.adaptation.overlaid
    is_whole = not (planned.is_narrowed or is_overlaid or any(map(_is_cut_off, results.values())))
    searches = named or (planned.searches if is_whole else ())
    aimed = _judged(rig, record.search(searches, [cell.id for cell in named]))
    if not is_whole or any(map(_is_cut_off, aimed.values())):
        record.doubt()
    elif not planned.is_for_cards:
        record.mutate()
    if not scope.config.coverage.enabled:
        return LineReport(), aimed
    reporter = LineReporter(rig, subject, record)
    return reporter.report(planned.is_for_cards, owes_cards=not planned.judged_elsewhere), aimed


def has_all_run(
    rig: TestRig, planned: Plan, results: Mapping[str, CellResult], kept: Collection[str]
) -> bool:
    """Whether the cells with `results` ran all the changed Python, even lines that only raise."""
    cells = [c for c in planned.runnable if c.id in results and c.driver is not Driver.BENCH]
    record = LineRecord(rig, subject_of(rig.scope, rig.host), kept, 0)
    record.read([(cell, results[cell.id]) for cell in cells if not cell.emulated])
    python, reach = changed_python(rig.scope), record.reach
    impacts = rig.prepared().launcher.checkouts.impacts
    functions = {function for cell in cells for function in impacts.of(cell).functions}
    return (
        not python.left_out
        and all(each.spot.backend or reach.runners(each.spot) for each in python.found)
        and all(reach.was_left(mark_of(*function)) for function in functions)
    )


def _is_cut_off(result: CellResult) -> bool:
    return result.is_blamed or (result.judgement in _CUT_OFF and not result.emulated)


def _judged(rig: TestRig, cells: Sequence[Cell]) -> dict[Cell, CellResult]:
    results = {result.id: result for result in Batch(rig, cells).run()}
    return {cell: results[cell.id] for cell in cells}


def with_lines(rig: TestRig, report: Report, measured: LineReport) -> Report:
    if not measured.lines:
        return report
    subject, coverage = subject_of(rig.scope, rig.host), report.coverage
    if coverage:
        unrun = (line for line in measured.lines if line.state is LineState.UNRUN)
        by_file = itertools.groupby(unrun, lambda line: line.path)
        files = (UnrunLines(path, tuple(each.line for each in own)) for path, own in by_file)
        coverage = replace(coverage, unrun_lines=tuple(files))
    settled = (settled_by_lines(subject, finding, measured) for finding in report.findings)
    findings = (*settled, *measured.findings)
    return replace(report, findings=findings, coverage=coverage, lines=measured.lines)
