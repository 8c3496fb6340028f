"""Runs the cells of one change, side by side."""

import itertools
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial

from checks.analysis.scope import Scope
from checks.errors import Cancelled, RunnerError
from checks.execution.attempt import Attempt
from checks.execution.gpus import find_cards
from checks.execution.host import Host
from checks.execution.pool import Pool, expected_megabytes, usable_cores, usable_megabytes
from checks.execution.results import ResultCache
from checks.execution.runner import CellRunner, is_repeatable
from checks.execution.stage import Stage
from checks.execution.triage import Evidence, triage
from checks.execution.workspace import workspace
from checks.matrix.cells import all_cells, base_twin
from checks.matrix.plan import is_required, not_run, unbuilt
from checks.model import Cause, Cell, CellResult, Finding, Outcome


@dataclass(frozen=True)
class Results:
    cells: tuple[CellResult, ...] = ()
    notes: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()


class Batch:
    def __init__(self, scope: Scope, host: Host, cells: Sequence[Cell]) -> None:
        self._scope = scope
        self._host = host
        self._cells = cells
        self._stopping = threading.Event()
        self._numbers = itertools.count(1)
        self._results = ResultCache(host.cache / "results")
        # Git is read here, so that the threads need not.
        base_cells = all_cells(scope, scope.change.base) if cells else []
        self._twins = {cell.id: base_twin(scope, cell, base_cells) for cell in cells}
        self._not_run = {cell.id: not_run(scope, cell, "") for cell in cells}
        self._unbuilt = unbuilt(scope)

    def run(self) -> Results:
        """A fault of the machine ends the cells it keeps from running as errors, with its cause."""
        if not self._cells:
            return Results()
        try:
            with workspace(self._host.cache / "work") as work:
                stage = Stage(self._scope, self._host, work, self._is_cancelled)
                cells = self._run_all(stage)
        except (RunnerError, OSError) as error:
            return Results(tuple(self._error(cell, error) for cell in self._cells))
        return Results(cells, tuple(stage.notes), tuple(stage.gaps), tuple(stage.findings))

    def _is_cancelled(self) -> bool:
        return self._stopping.is_set() or self._host.is_cancelled()

    def _run_all(self, stage: Stage) -> tuple[CellResult, ...]:
        if stage.obstacle:
            return tuple(replace(self._not_run[c.id], reason=stage.obstacle) for c in self._cells)
        config = self._scope.config
        cores = usable_cores(config.runner)
        pool = Pool(cores, usable_megabytes(config.runner), find_cards(config).usable)
        # One spare thread, so that a cell that waits for memory or a GPU leaves no core idle.
        with ThreadPoolExecutor(cores + 1) as threads:
            try:
                largest_first = sorted(self._cells, key=expected_megabytes, reverse=True)
                futures = {
                    c.id: threads.submit(self._run_one, stage, pool, c) for c in largest_first
                }
                return tuple(futures[cell.id].result() for cell in self._cells)
            finally:
                self._stopping.set()

    def _run_one(self, stage: Stage, pool: Pool, cell: Cell) -> CellResult:
        try:
            with pool.lease(cell) as cards:
                if self._is_cancelled():
                    raise Cancelled
                runner = stage.runner_for(cell, cards)
                self._host.progress(f"[{next(self._numbers)}/{len(self._cells)}] {cell.id}")
                if lacking := _lacking_backend(cell, runner):
                    return replace(self._not_run[cell.id], reason=lacking)
                result = self._triaged(stage, runner, cell)
        except (RunnerError, OSError) as error:
            return self._error(cell, error)
        if result.outcome is Outcome.NOT_RUN and cell.backend:
            return replace(self._not_run[cell.id], reason=result.reason)
        result = replace(result, required=result.required and is_required(self._scope, cell))
        return _as_emulated(result) if cell.emulated else result

    def _triaged(self, stage: Stage, runner: CellRunner, cell: Cell) -> CellResult:
        base, head, twin = self._scope.change.base, self._scope.change.head, self._twins[cell.id]
        inputs = (runner.inputs(head, cell), twin and runner.inputs(base, twin), self._unbuilt)
        known = self._results.get(inputs, CellResult.from_json)
        if known and self._host.use_cached_results:
            return known

        @cache
        def at_base(repeat: int) -> Attempt | None:
            if twin is None:
                return None
            if stage.base_problem:
                return Attempt(Outcome.ERROR, stage.base_problem)
            try:
                return runner.run_once_for_all(base, twin, repeat)
            except RunnerError as error:
                return Attempt(Outcome.ERROR, str(error))

        def at_head(repeat: int) -> Attempt:
            if repeat:
                self._host.progress(f"      {cell.id} failed; trying it again")
            return runner.run(head, replace(cell, forked=False) if repeat else cell, repeat)

        result = triage(cell, Evidence(at_base, at_head, partial(stage.doubt, cell)))
        is_settled = result.cause is not Cause.UNKNOWN or result.doubt == stage.doubt(
            cell, result.failures[0]
        )
        if is_settled and is_repeatable(result.outcome, result.reason):
            self._results.put(inputs, result)
        return result

    def _error(self, cell: Cell, error: Exception) -> CellResult:
        return replace(self._not_run[cell.id], outcome=Outcome.ERROR, reason=str(error))


def _lacking_backend(cell: Cell, runner: CellRunner) -> str | None:
    if cell.backend and not runner.interpreter.runtime.has_package(cell.backend):
        return f"{cell.backend} is not installed; add its wheel to `runner.packages`"
    if cell.backend and cell.workers and not runner.interpreter.has_program("mpirun"):
        return f"{cell.backend} needs `mpirun`, which is not installed"
    return None


def _as_emulated(result: CellResult) -> CellResult:
    """Emulation can find a failure, but is never a pass."""
    if result.outcome is Outcome.PASSED:
        reason = f"no GPU to run it on; with GPUs mapped to CPUs, {result.reason}"
        result = replace(result, outcome=Outcome.NOT_RUN, reason=reason)
    return replace(result, emulated=True)
