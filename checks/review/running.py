"""The part of a review that runs code: cells, accounting, coverage, the verdict and timing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from checks.analysis.scope import Scope
from checks.bench import comparison
from checks.coverage import measure
from checks.coverage.generation.regressions import RegressionTests
from checks.coverage.unrun import with_unrun_tests
from checks.failures.findings import failure_findings
from checks.host.machine import Host
from checks.host.notes import ReviewNotes
from checks.host.subjects import subject_of
from checks.model.behaviours import CoverageMap
from checks.model.cells import Cell, Driver
from checks.model.errors import RunnerError
from checks.model.findings import Finding, most_serious_first
from checks.model.phrases import code
from checks.model.progress import Phase
from checks.model.results import CellResult, Outcome, Waiting
from checks.plan.planner import Plan, has_work, not_run, unreached_edits
from checks.run.accounting import Accounting, with_evidence_required
from checks.run.batch import Batch
from checks.run.forecast import Forecast
from checks.run.retries import with_tests_retried
from checks.run.rig import TestRig
from checks.verdict.report import Report


def run_cells(
    scope: Scope,
    report: Report,
    planned: Plan,
    host: Host,
    kept: Mapping[str, CellResult],
    retried: Sequence[str] = (),
) -> Report:
    """`kept` holds earlier results on this same change, which stand in for running those cells."""
    wanted = [cell for cell in planned.runnable if cell.id not in planned.judged_elsewhere]
    with TestRig(scope, host) as rig:
        kept = with_tests_retried(rig, wanted, kept, retried)
        due = [cell for cell in wanted if cell.id not in kept]
        host.on_forecast(Forecast(scope, host).shares(due) if due else {})
        timed = [cell for cell in due if cell.driver is Driver.BENCH]
        tests = [cell for cell in due if cell not in timed]
        ran = Batch(rig, tests, host.board, takes_shortcuts=not planned.is_narrowed).run()
        accounting = Accounting(rig, planned, {**kept, **{cell.id: cell for cell in ran}})
        ran, moved = accounting.all_with_losses(ran), list(accounting.moved_cells())
        spent = sum(cell.cpu_seconds for cell in (*ran, *kept.values()))
        findings, coverage = _measure(rig, report, planned, kept, spent)
        scope = rig.scope
        by_id = {**kept, **{cell.id: cell for cell in ran}}
        elsewhere = (cell for cell in planned.runnable if cell.id in planned.judged_elsewhere)
        by_id |= {cell.id: not_run(scope, cell, "it is a GPU runner's") for cell in elsewhere}
        by_id |= {
            cell.id: not_run(scope, cell, "a change that fails is not timed") for cell in timed
        }
        results = (by_id[cell.id] for cell in planned.runnable)
        offer = RegressionTests(rig, planned.runnable).offer
        failures = list(failure_findings(scope, results, findings, offer))
        findings = (*(finding for finding in findings if not finding.failure), *failures)
        report = replace(report, findings=findings, coverage=coverage)
        if timed and not any(cell.is_blamed for cell in ran):
            # A runner may mend the cause of an error and start again, so that is no verdict yet.
            is_settled = all(cell.outcome is not Outcome.ERROR for cell in ran)
            if is_settled and not any(by_id[cell.id].required for cell in timed):
                later = (not_run(scope, cell, "it is timed after the verdict") for cell in timed)
                by_id |= {cell.id: replace(cell, waiting=Waiting.RUNNER) for cell in later}
                host.on_verdict(_concluded(rig, report, planned, by_id, moved))
            by_id |= {cell.id: _timed(rig, cell) for cell in timed}
        return _concluded(rig, report, planned, by_id, moved)


def _concluded(
    rig: TestRig,
    report: Report,
    planned: Plan,
    results: Mapping[str, CellResult],
    moved: Sequence[str],
) -> Report:
    prepared, scope = rig.already_prepared, rig.scope
    cells = (
        *(results[cell.id] for cell in planned.runnable),
        *(cell for cell in planned.settled if cell.id not in moved),
    )
    unreached = tuple(unreached_edits(scope, planned.runnable, cells))
    cells = with_evidence_required(scope, cells)
    findings = (*report.findings, *(prepared.findings if prepared else ()))
    return replace(
        report,
        findings=most_serious_first((*findings, *comparison.slowdown_findings(scope, cells))),
        cells=cells,
        gaps=(*report.static_gaps, *planned.gaps, *(prepared.gaps if prepared else ()), *unreached),
        notes=(
            *comparison.speed_notes(cells),
            *report.notes,
            *planned.notes,
            *(f"All that {code(cell_id)} ran now runs in other cells." for cell_id in moved),
            *(prepared.notes if prepared else ()),
        ),
        plan=planned.choices,
        quarantine=scope.config.tests.quarantine,
        unbuilt=tuple(scope.substantive.library.unbuilt) if planned.gaps else (),
    )


def _timed(rig: TestRig, cell: Cell) -> CellResult:
    rig.host.on_phase(Phase.TIMING)
    result = comparison.compare(rig, cell)
    ReviewNotes(rig.scope, rig.host).note_history(cell, result)
    rig.host.on_cell(cell.id, result)
    return result


def _measure(
    rig: TestRig, report: Report, planned: Plan, kept: Collection[str], plan_seconds: float
) -> tuple[Sequence[Finding], CoverageMap | None]:
    scope, static = rig.scope, replace(report, findings=report.static_findings)
    own = replace(planned, runnable=tuple(cell for cell in planned.runnable if cell.file))
    if not scope.config.coverage.enabled:
        obstacle = "coverage is switched off"
    elif report.is_indirect:
        obstacle = "the change does not touch kvstore itself"
    elif rig.why_cut_short:
        obstacle = rig.why_cut_short
    elif not has_work(scope, own):
        obstacle = "none of the repository's cells ran"
    else:
        try:
            obstacle = rig.prepared().obstacle
        except RunnerError:
            obstacle = "the runner had a problem"
    if obstacle:
        return with_unrun_tests(scope, static, rig.host, obstacle).findings, None
    rig.host.on_phase(Phase.COVERAGE)
    rig.host.progress(Phase.COVERAGE.activity)
    subject = subject_of(rig.scope, rig.host)
    return measure.measure_change(rig, subject, planned, static.findings, kept, plan_seconds)
