"""Runs the tip of a base branch before any review needs it.

Reviews on this machine then find the base's results, traces, repeats and coverage map in the cache.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from checks.analysis.scope import Scope
from checks.change.diff import Change
from checks.coverage.measure import measure_commit
from checks.host.machine import Host
from checks.host.notes import ReviewNotes
from checks.host.subjects import subject_of
from checks.model.cells import Cell, Driver
from checks.model.errors import RunnerError
from checks.model.progress import Phase
from checks.model.results import Cause, CellResult, Outcome
from checks.outcomes.attempt import Attempt
from checks.plan.cells import all_cells, is_enabled
from checks.plan.planner import Plan
from checks.review.steps import ReviewRequest, configure, plan
from checks.run.forecast import Forecast
from checks.run.rig import TestRig
from checks.verdict.blame import BASE_RUNS_IF_RACY
from checks.verdict.report import Report

_RUNS_IF_PASSING = 2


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
        if obstacle := rig.prepared().obstacle or rig.prepared().base_problem:
            raise RunnerError(" ".join(rig.prepared().gaps) or obstacle)
        cells = Forecast(scope, host).in_order(planned.runnable)
        host.on_phase(Phase.CELLS)
        # What saves a review most comes first, since a pull request may arrive at any time.
        on_health(rig.side_by_side(partial(_health, rig, notes, repeats=False), cells))
        own = Plan(tuple(c for c in cells if c.file), planned.settled, hardware=planned.hardware)
        if scope.config.coverage.enabled and own.runnable:
            host.on_phase(Phase.COVERAGE)
            notes.note_base_map(measure_commit(rig, subject_of(scope, host), own, False)[0])
        host.on_phase(Phase.CELLS)
        results = rig.side_by_side(partial(_health, rig, notes, repeats=True), cells)
    return sorted(results, key=lambda result: named.index(result.id))


def _health(rig: TestRig, notes: ReviewNotes, cell: Cell, repeats: bool) -> CellResult:
    """With `repeats`, it runs as often as blame would, or until it has passed and failed."""
    commit, attempts = rig.scope.change.base, list[Attempt]()
    with rig.lease(cell) as launcher:
        if reason := launcher.lacking_backend(cell):
            return CellResult(cell.id, Outcome.NOT_RUN, reason=reason)
        rig.host.progress(f"{'Repeating' if repeats else 'Running'} {cell.id}")
        first = launcher.run_once_for_all(commit, cell)
        runs = BASE_RUNS_IF_RACY if first.outcome is Outcome.FAILED else _RUNS_IF_PASSING
        for repeat in range(runs if repeats and first.is_cacheable else 1):
            attempts.append(launcher.run_once_for_all(commit, cell, repeat))
            if unsteady := _unsteady_tests(attempts):
                break
    shown = next((attempt for attempt in attempts if attempt.outcome.is_failure), first)
    result = CellResult(
        cell.id,
        shown.outcome,
        Cause.PREEXISTING if shown.outcome.is_failure else None,
        cell.emulated,
        shown.reason,
        file=cell.file,
        failures=tuple(f for f in shown.failures if not unsteady or f.test in unsteady),
        seconds=first.seconds,
        flaky_at_base=bool(unsteady),
    )
    notes.note_base_attempt(cell, first)
    notes.note_history(cell, replace(result, cached=first.cached))
    rig.host.on_cell(cell.id, result)
    return result


def _unsteady_tests(attempts: list[Attempt]) -> set[str]:
    """Those that failed in one attempt and passed in another."""
    return {
        failure.test
        for attempt in attempts
        for failure in attempt.failures
        if any(o.outcome is Outcome.PASSED or failure.test in o.passed for o in attempts)
    }
