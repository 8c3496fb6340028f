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
from checks.plan.cells import all_cells, cell_globs, is_enabled, matches_any
from checks.plan.planner import Plan, require_matches
from checks.review.request import ReviewRequest, configure
from checks.review.testing import plan
from checks.run.forecast import Forecast
from checks.run.rig import TestRig
from checks.verdict.facts import Stakes
from checks.verdict.health import Health, is_settled, judge_alone
from checks.verdict.judge import unrun
from checks.verdict.report import Report


def ready_base(
    change: Change,
    host: Host,
    request: ReviewRequest,
    on_health: Callable[[list[Health]], None] = lambda cells: None,
    lacks_log: Callable[[str], bool] = lambda cell_id: False,
) -> list[Health]:
    """For a commit that is compared with itself. `on_health` hears of the cells before the end.

    A red cell that `lacks_log`, as one from the cache does, is run once more for what it prints.
    """
    config = configure(change, request.operator, request.seed).config
    scope = Scope(change, request.applied_to(config))
    tests = [cell for cell in all_cells(scope, change.head) if cell.driver is not Driver.BENCH]
    require_matches(request.only, [cell.id for cell in tests])
    named = [cell.id for cell in tests if is_enabled(scope, cell)]
    if only := cell_globs(request.only):
        named = [cell.id for cell in tests if matches_any(cell.id, only)]
    if not named:
        return []
    planned = plan(scope, Report("", "", applicable=True), named, request.hardware(config))
    notes = ReviewNotes(scope, host)
    with TestRig(scope, host) as rig:
        if rig.prepared().obstacle or rig.prepared().base_problem:
            raise RunnerError(rig.prepared().why_unusable)
        cells = Forecast(scope, host).in_order(planned.runnable)
        examine = partial(_health, rig, notes, lacks_log)
        host.on_phase(Phase.CELLS)
        # What saves a review most comes first, since a pull request may arrive at any time.
        on_health(rig.side_by_side(partial(examine, repeats=False), cells))
        own = Plan(tuple(c for c in cells if c.file), planned.blocked, hardware=planned.hardware)
        if scope.config.coverage.enabled and own.runnable and not only:
            host.on_phase(Phase.COVERAGE)
            notes.note_base_map(measure_commit(rig, subject_of(scope, host), own, False)[0])
        host.on_phase(Phase.CELLS)
        results = rig.side_by_side(partial(examine, repeats=True), cells)
    return sorted(results, key=lambda health: named.index(health.result.id))


def _health(
    rig: TestRig, notes: ReviewNotes, lacks_log: Callable[[str], bool], cell: Cell, repeats: bool
) -> Health:
    commit, stakes = rig.scope.change.base, Stakes.of(rig.scope, cell)
    with rig.lease(cell) as launcher:
        if reason := launcher.lacking_backend(cell):
            return Health(unrun(cell, stakes, Missing.CANNOT_RUN, reason))
        rig.host.progress(f"{'Repeating' if repeats else 'Running'} {cell.id}")
        attempts = [launcher.run_once_for_all(commit, cell)]
        while repeats and not is_settled(attempts):
            attempts.append(launcher.run_once_for_all(commit, cell, len(attempts)))
        health = judge_alone(cell, attempts, stakes)
        if health.is_red and lacks_log(cell.id):
            launcher.logs_of(commit, cell)
    notes.note_base_attempt(cell, attempts[0])
    notes.note_history(cell, health.result)
    rig.host.on_cell(cell.id, health.result)
    return health
