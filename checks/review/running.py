"""The part of a review that runs code: cells, accounting, coverage, the verdict and timing."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from checks.analysis.scope import Scope
from checks.bench import comparison
from checks.coverage import measure
from checks.coverage.generation.regressions import RegressionTests
from checks.coverage.lines.report import LineReport
from checks.coverage.lines.undoing import Undoing
from checks.coverage.unrun import with_unrun_tests
from checks.failures.findings import failure_findings
from checks.host.machine import Host
from checks.host.notes import ReviewNotes
from checks.host.subjects import subject_of
from checks.model.behaviours import CoverageMap
from checks.model.cells import Cell, Choice, Driver
from checks.model.errors import RunnerError
from checks.model.findings import Finding, most_serious_first
from checks.model.judgements import Missing, Waiting
from checks.model.phrases import code
from checks.model.progress import Phase
from checks.model.results import CellResult, Outcome
from checks.plan.planner import Plan, has_work
from checks.review.lines import has_all_run, review_lines, with_lines
from checks.review.reporting import with_plan
from checks.run.accounting import accounts_of
from checks.run.batch import Batch
from checks.run.forecast import Forecast
from checks.run.retries import with_tests_retried
from checks.run.rig import TestRig
from checks.verdict.account import unreached_edits
from checks.verdict.facts import Stakes
from checks.verdict.judge import unrun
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
    named = [cell for cell in planned.runnable if cell.is_aimed]
    planned = replace(planned, runnable=tuple(c for c in planned.runnable if c not in named))
    wanted = [cell for cell in planned.runnable if cell.id not in planned.judged_elsewhere]
    with TestRig(scope, host) as rig:
        kept = with_tests_retried(rig, wanted, kept, retried)
        due = [cell for cell in wanted if cell.id not in kept]
        timed = [cell for cell in due if cell.driver is Driver.BENCH]
        planned, ran = _run_quick_ones_first(rig, planned, due, kept)
        accounts = accounts_of(rig, planned, ran, list(kept.values()))
        by_id = {**kept, **{result.id: result for result in accounts.results}}
        spent = sum(result.cpu_seconds for result in by_id.values())
        lines, aimed = review_lines(rig, planned, named, by_id, kept)
        findings, coverage = _measure(rig, report, planned, kept, spent, lines)
        planned = _with_aimed(planned, list(aimed))
        by_id |= {result.id: result for result in aimed.values()}

        def leave(cells: Iterable[Cell], why: Missing | Waiting, reason: str) -> None:
            by_id.update({c.id: unrun(c, Stakes.of(scope, c), why, reason) for c in cells})

        elsewhere = (cell for cell in planned.runnable if cell.id in planned.judged_elsewhere)
        leave(elsewhere, Missing.CANNOT_RUN, "it is a GPU runner's")
        leave(timed, Missing.STOPPED, "a change that fails is not timed")
        results = (by_id[cell.id] for cell in planned.runnable)
        rig.resume()
        offer = RegressionTests(rig, planned.runnable).offer
        culprit = Undoing(rig, planned.runnable).culprit
        failures = list(failure_findings(rig.scope, results, findings, offer, culprit))
        findings = (*(finding for finding in findings if not finding.failure), *failures)
        report = with_lines(rig, replace(report, findings=findings, coverage=coverage), lines)
        if timed and not any(result.is_blamed for result in (*ran, *aimed.values())):
            # A runner may mend the cause of an error and start again, so that is no verdict yet.
            is_settled = all(result.outcome is not Outcome.ERROR for result in accounts.results)
            if is_settled and not any(by_id[cell.id].required for cell in timed):
                leave(timed, Waiting.TIMING, Waiting.TIMING.reason)
                host.on_verdict(_concluded(rig, report, planned, by_id, accounts.moved, lines))
            by_id.update({cell.id: _timed(rig, cell) for cell in timed})
        return _concluded(rig, report, planned, by_id, accounts.moved, lines)


def _run_quick_ones_first(
    rig: TestRig, planned: Plan, due: Sequence[Cell], kept: Mapping[str, CellResult]
) -> tuple[Plan, list[CellResult]]:
    """Also gives the plan without the cells that were held back, if they could add nothing."""
    host, expected = rig.host, list[Cell]()

    def run(cells: Sequence[Cell]) -> list[CellResult]:
        expected.extend(cells)
        host.on_forecast(Forecast(rig.scope, host).shares(expected) if expected else {})
        return Batch(rig, [c for c in cells if c.driver is not Driver.BENCH], host.board).run()

    ran = run([cell for cell in due if cell.id not in planned.held_back])
    if not (held := [cell for cell in planned.runnable if cell.id in planned.held_back]):
        return planned, ran
    results = {**kept, **{result.id: result for result in ran}}
    if any(result.is_blamed for result in results.values()):
        why = "a change that fails is not emulated"
    elif rig.is_usable and has_all_run(rig, planned, results, kept):
        why = "it is not emulated, since other cells ran every changed line"
    else:
        return planned, [*ran, *run([cell for cell in held if cell in due])]
    return planned.without_emulating(held, why), ran


def _with_aimed(planned: Plan, aimed: Sequence[Cell]) -> Plan:
    choices = {choice.id: choice for choice in planned.choices}
    for cell in (cell for cell in aimed if not choices[cell.id].selected):
        choices[cell.id] = Choice(cell.id, True, "a search for unrun lines found a failure in it")
    return replace(
        planned,
        runnable=(*planned.runnable, *aimed),
        choices=tuple(choices.values()),
    )


def _concluded(
    rig: TestRig,
    report: Report,
    planned: Plan,
    results: Mapping[str, CellResult],
    moved: Sequence[str],
    lines: LineReport,
) -> Report:
    prepared, scope = rig.already_prepared, rig.scope
    planned = replace(planned, blocked=tuple(b for b in planned.blocked if b.cell.id not in moved))
    report = with_plan(scope, report, planned, [results[cell.id] for cell in planned.runnable])
    edited = {file.path for file in scope.change.files}
    findings = (
        *report.findings,
        *(prepared.findings if prepared else ()),
        *comparison.slowdown_findings(scope, report.cells),
    )
    return replace(
        report,
        findings=most_serious_first(findings),
        gaps=(
            *report.gaps,
            *(prepared.gaps if prepared else ()),
            *lines.gaps,
            *unreached_edits(planned.runnable, report.cells, edited),
        ),
        notes=(
            *comparison.speed_notes(report.cells),
            *report.notes,
            *planned.notes,
            *lines.notes,
            *(f"All that {code(cell_id)} ran now runs in other cells." for cell_id in moved),
            *(prepared.notes if prepared else ()),
        ),
        quarantine=scope.config.tests.quarantine,
    )


def _timed(rig: TestRig, cell: Cell) -> CellResult:
    rig.host.on_phase(Phase.TIMING)
    result = comparison.compare(rig, cell)
    ReviewNotes(rig.scope, rig.host).note_history(cell, result)
    rig.host.on_cell(cell.id, result)
    return result


def _measure(
    rig: TestRig,
    report: Report,
    planned: Plan,
    kept: Collection[str],
    plan_seconds: float,
    lines: LineReport,
) -> tuple[Sequence[Finding], CoverageMap | None]:
    scope, static = rig.scope, replace(report, findings=report.static_findings)
    own = replace(planned, runnable=tuple(cell for cell in planned.runnable if cell.file))
    if not scope.config.coverage.enabled or planned.is_for_cards:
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
    return measure.measure_change(rig, subject, planned, static.findings, kept, plan_seconds, lines)
