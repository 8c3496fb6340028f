"""The steps of a review that follow the static one: merging, planning and running.

A server stops at the plan, so what runs cells is imported only where it is needed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from checks.analysis.scope import Scope
from checks.config import Config
from checks.coverage.unrun import with_unrun_tests
from checks.failures.repeats import with_each_test_once
from checks.host.machine import Host
from checks.host.subjects import subject_of
from checks.model.behaviours import CoverageMap, GeneratedTest
from checks.model.cells import Cell
from checks.model.errors import RunnerError
from checks.model.judgements import Missing, Waiting
from checks.model.phrases import count
from checks.model.progress import Phase
from checks.model.results import CellResult
from checks.plan.cells import all_cells, cell_globs, is_enabled, matches_any
from checks.plan.foundations import Traces, no_traces
from checks.plan.planner import Hardware, Plan, has_work, plan_cells, require_matches
from checks.review.gpu_split import gpu_plan
from checks.review.merging import at_head, in_merge, scope_to_test
from checks.review.reporting import with_plan
from checks.review.request import CellSet, Depth, Review, ReviewRequest
from checks.verdict.facts import Stakes
from checks.verdict.judge import unrun
from checks.verdict.report import Report


def plan_and_run(
    scope: Scope, report: Report, config: Config, host: Host, request: ReviewRequest
) -> Review:
    """Goes on from the static `report`. `config` is as the files give it, without the request's."""
    tested, notes = scope_to_test(scope) if report.applicable else (scope, ())
    static, report = report, in_merge(tested.change, report)
    if request.cell_set is CellSet.GPU:
        report = run_gpu_cells(tested, report, host, request.kept, request.retried)
        return Review(at_head(tested.change, report, static), config)
    if request.cell_set is CellSet.OFFERED:
        _help(tested, host)
        return Review(static, config)
    planned = plan(tested, report, request.only, request.hardware(config), _traces(tested, host))
    planned = _without_unreached(tested, planned, host, request)
    report = _with_shortage(report, planned)
    if request.depth is Depth.PLAN:
        report = _left_for_later(tested, report, planned, host, request.waiting)
        return Review(at_head(tested.change, report, static), config, has_work(tested, planned))
    notes = (*planned.notes, *(notes if planned.runnable else ()))
    planned = replace(planned, judged_elsewhere=request.judged_elsewhere, notes=notes)

    def finished(report: Report) -> Report:
        return with_each_test_once(at_head(tested.change, report, static))

    from checks.review.running import run_cells

    telling = replace(host, on_verdict=lambda early: host.on_verdict(finished(early)))
    report = run_cells(tested, report, planned, telling, request.kept, request.retried)
    return Review(finished(report), config)


def _help(scope: Scope, host: Host) -> None:
    from checks.run.batch import Batch
    from checks.run.rig import TestRig

    assert host.board
    with TestRig(scope, host) as rig:
        Batch(rig, host.board.offered(scope.change.head.sha), host.board).help()


def _traces(scope: Scope, host: Host) -> Traces:
    def marks(cell: Cell) -> frozenset[int] | None:
        from checks.host.notes import ReviewNotes

        return ReviewNotes(scope, host).base_marks(cell)

    return marks


def _without_unreached(scope: Scope, planned: Plan, host: Host, request: ReviewRequest) -> Plan:
    """Whoever names cells, or wants no cached result, gets them all."""
    if planned.is_narrowed or not planned.runnable or not (host.use_cached_results or request.kept):
        return planned
    from checks.run.forecast import Forecast

    globs = cell_globs(request.retried)
    named = [c.id for c in planned.runnable if c.id in request.kept or matches_any(c.id, globs)]
    return Forecast(scope, host).without_unreached(planned, named)


def _with_shortage(report: Report, planned: Plan) -> Report:
    """An emulated cell's own reason does not say what is wrong with the cards that there are."""
    hardware = planned.hardware
    is_unusual = not hardware.gpus and hardware.shortage != Hardware.shortage
    if is_unusual and any(cell.emulated for cell in planned.runnable):
        note = f"GPU cells are only emulated: {hardware.shortage.rstrip('.')}."
        return replace(report, notes=(*report.notes, note))
    return report


def _left_for_later(
    scope: Scope, report: Report, planned: Plan, host: Host, waiting: Waiting | None
) -> Report:
    if not waiting:
        from checks.run.forecast import Forecast

        first = [cell for cell in planned.runnable if cell.id not in planned.held_back]
        seconds = sum(Forecast(scope, host).shares(first).values())
        report = replace(report, expected_seconds=round(seconds))
    elif not has_work(scope, planned):
        report = with_unrun_tests(scope, report, host, "none of the repository's cells can run")
    elif waiting is Waiting.APPROVAL:
        report = with_unrun_tests(scope, report, host, waiting.reason)
    if not has_work(scope, planned):
        report = replace(report, notes=(*report.notes, *planned.notes))
    why, reason = waiting or Missing.STOPPED, waiting.reason if waiting else "`--plan` runs nothing"
    results = (
        replace(unrun(cell, Stakes.of(scope, cell), why, reason), emulated=cell.emulated)
        for cell in planned.runnable
    )
    return with_plan(scope, report, planned, results)


def plan(
    scope: Scope,
    report: Report,
    only: Sequence[str] = (),
    hardware: Hardware | None = None,
    traces: Traces = no_traces,
) -> Plan:
    """For this machine, unless `hardware` describes another."""
    if not report.applicable:
        return Plan()
    return plan_cells(scope, hardware or _hardware(scope), only, traces)


def _hardware(scope: Scope) -> Hardware:
    from checks.sandbox.gpus import find_cards

    cards = find_cards(scope.config, scope.library)
    return Hardware(len(cards.usable), cards.shortage)


def run_gpu_cells(
    scope: Scope,
    report: Report,
    host: Host,
    kept: Mapping[str, CellResult],
    retried: Sequence[str] = (),
) -> Report:
    """A GPU runner's part: only what was measured there. The map is the CPU runner's job."""
    from checks.review.running import run_cells

    bare = replace(report, findings=())
    return run_cells(scope, bare, gpu_plan(plan(scope, bare)), host, kept, retried)


def map_commit(
    scope: Scope, host: Host, only: Sequence[str], write_tests: bool
) -> tuple[CoverageMap, list[GeneratedTest]]:
    """The coverage of the head's own tests, and if asked for, tests for its gaps."""
    from checks.coverage import measure
    from checks.host.notes import ReviewNotes
    from checks.run.rig import TestRig

    cells = [c for c in all_cells(scope, scope.change.head) if c.file]
    require_matches(only, [cell.id for cell in cells])
    named = [c.id for c in cells if (matches_any(c.id, only) if only else is_enabled(scope, c))]
    planned = plan_cells(scope, _hardware(scope), named) if named else Plan()
    with TestRig(scope, host) as rig:
        if planned.runnable and rig.prepared().obstacle:
            raise RunnerError(rig.prepared().why_unusable)
        host.on_phase(Phase.COVERAGE)
        host.progress(f"Measuring coverage in {count(len(planned.runnable), 'cell')}")
        drawn, tests = measure.measure_commit(rig, subject_of(scope, host), planned, write_tests)
    if not only and scope.change.base.sha == scope.change.head.sha:
        ReviewNotes(scope, host).note_base_map(drawn)
    return drawn, tests
