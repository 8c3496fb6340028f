"""Runs the tip of a base branch before any review needs it.

Reviews on this machine then find the base's results, traces, repeats and coverage map in the cache.
"""

from collections.abc import Callable
from functools import partial

from checks.analysis.scope import Scope
from checks.change.diff import Change
from checks.coverage.measure import measure_commit
from checks.host.machine import Host
from checks.host.notes import ReviewNotes
from checks.host.subjects import subject_of
from checks.model.cells import Cell, Driver
from checks.model.errors import RunnerError
from checks.model.judgements import Missing
from checks.model.progress import Phase
from checks.model.results import CellResult
from checks.plan.cells import all_cells, is_enabled
from checks.plan.planner import Plan
from checks.review.steps import ReviewRequest, configure, plan
from checks.run.forecast import Forecast
from checks.run.rig import TestRig
from checks.verdict.facts import Stakes
from checks.verdict.health import is_settled, judge_alone
from checks.verdict.judge import unrun
from checks.verdict.report import Report


def ready_base(
    change: Change,
    host: Host,
    request: ReviewRequest,
    on_health: Callable[[list[CellResult]], None] = lambda cells: None,
) -> list[CellResult]:
    """For a commit that is compared with itself. `on_health` hears of the cells before the end."""
    config = configure(change, request.operator, request.seed).config
    scope = Scope(change, request.applied_to(config))
    tests = [cell for cell in all_cells(scope, change.head) if cell.driver is not Driver.BENCH]
    if not (named := [cell.id for cell in tests if is_enabled(scope, cell)]):
        return []
    planned = plan(scope, Report("", "", applicable=True), named, request.hardware(config))
    notes = ReviewNotes(scope, host)
    with TestRig(scope, host) as rig:
        if rig.prepared().obstacle or rig.prepared().base_problem:
            raise RunnerError(rig.prepared().why_unusable)
        cells = Forecast(scope, host).in_order(planned.runnable)
        host.on_phase(Phase.CELLS)
        # What saves a review most comes first, since a pull request may arrive at any time.
        on_health(rig.side_by_side(partial(_health, rig, notes, repeats=False), cells))
        own = Plan(tuple(c for c in cells if c.file), planned.blocked, hardware=planned.hardware)
        if scope.config.coverage.enabled and own.runnable:
            host.on_phase(Phase.COVERAGE)
            notes.note_base_map(measure_commit(rig, subject_of(scope, host), own, False)[0])
        host.on_phase(Phase.CELLS)
        results = rig.side_by_side(partial(_health, rig, notes, repeats=True), cells)
    return sorted(results, key=lambda result: named.index(result.id))


def _health(rig: TestRig, notes: ReviewNotes, cell: Cell, repeats: bool) -> CellResult:
    commit, stakes = rig.scope.change.base, Stakes.of(rig.scope, cell)
    with rig.lease(cell) as launcher:
        if reason := launcher.lacking_backend(cell):
            return unrun(cell, stakes, Missing.CANNOT_RUN, reason)
        rig.host.progress(f"{'Repeating' if repeats else 'Running'} {cell.id}")
        attempts = [launcher.run_once_for_all(commit, cell)]
        while repeats and not is_settled(attempts):
            attempts.append(launcher.run_once_for_all(commit, cell, len(attempts)))
    result = judge_alone(cell, attempts, stakes)
    notes.note_base_attempt(cell, attempts[0])
    notes.note_history(cell, result)
    rig.host.on_cell(cell.id, result)
    return result
