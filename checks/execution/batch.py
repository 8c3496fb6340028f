"""Runs the cells of one change, side by side."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from checks.errors import RunnerError, describe
from checks.execution.launcher import CellLauncher
from checks.execution.native.debugger import with_native_stack
from checks.execution.preparation import PreparedChange
from checks.execution.results import ResultCache
from checks.execution.rig import TestRig
from checks.matrix.cells import all_cells, base_twin
from checks.matrix.plan import is_required, not_run
from checks.model import Cell, CellResult, Outcome, Phase
from checks.outcomes.attempt import Attempt
from checks.phrases import code
from checks.sandbox.pool import expected_megabytes
from checks.triage.blame import Evidence
from checks.triage.quarantine import triage_around


class Batch:
    """Some cells of one change, to be run side by side and have their failures triaged."""

    def __init__(self, rig: TestRig, cells: Sequence[Cell]) -> None:
        self._rig = rig
        self._scope = scope = rig.scope
        self._host = rig.host
        self._cells = cells
        self._numbers = itertools.count(1)
        self._results = ResultCache(rig.host.cache / "results")
        # Git is read here, so that the threads need not.
        base_cells = all_cells(scope, scope.change.base) if cells else []
        self._twins = {cell.id: base_twin(scope, cell, base_cells) for cell in cells}
        self._not_run = {cell.id: not_run(scope, cell, "") for cell in cells}

    def run(self) -> list[CellResult]:
        """A fault of the machine ends the cells it keeps from running as errors, with its cause."""
        if not self._cells:
            return []
        try:
            prepared = self._rig.prepared()
        except RunnerError as error:
            return [self._error(cell, error) for cell in self._cells]
        if prepared.obstacle:
            return [replace(self._not_run[c.id], reason=prepared.obstacle) for c in self._cells]
        self._host.on_phase(Phase.CELLS, len(self._cells))
        largest_first = sorted(self._cells, key=expected_megabytes, reverse=True)
        return self._rig.side_by_side(partial(self._run_and_tell, prepared), largest_first)

    def _run_and_tell(self, prepared: PreparedChange, cell: Cell) -> CellResult:
        result = self._run_one(prepared, cell)
        self._host.on_cell(cell.id, result)
        return result

    def _run_one(self, prepared: PreparedChange, cell: Cell) -> CellResult:
        try:
            with self._rig.lease(cell) as launcher:
                self._host.progress(f"[{next(self._numbers)}/{len(self._cells)}] {cell.id}")
                self._host.on_cell(cell.id, None)
                if reason := launcher.lacking_backend(cell):
                    return replace(self._not_run[cell.id], reason=reason)
                if launcher.lacks_program(self._scope.change.head, cell):
                    reason = f"the build made no {code(self._scope.config.build.tests)}"
                    return replace(self._not_run[cell.id], reason=reason)
                result = self._triaged(prepared, launcher, cell)
        except (RunnerError, OSError) as error:
            return self._error(cell, error)
        if result.outcome is Outcome.NOT_RUN and cell.backend and not result.is_quarantined:
            return replace(self._not_run[cell.id], reason=result.reason)
        result = replace(result, required=result.required and is_required(self._scope, cell))
        return _as_emulated(cell, result) if cell.emulated else result

    def _triaged(self, prepared: PreparedChange, launcher: CellLauncher, cell: Cell) -> CellResult:
        base, head, twin = self._scope.change.base, self._scope.change.head, self._twins[cell.id]
        sides = (launcher.inputs(head, cell), twin and launcher.inputs(base, twin))
        quarantine, c_api = self._scope.config.tests.quarantine, hashlib.sha256(prepared.c_api)
        inputs = (*sides, prepared.library.unbuilt, c_api.hexdigest(), quarantine)
        known = self._results.get(inputs, CellResult.from_json)
        if known and self._host.use_cached_results:
            return known

        @cache
        def at_base(repeat: int) -> Attempt | None:
            if twin is None or launcher.lacks_program(base, twin):
                return None
            if prepared.base_problem:
                return Attempt(Outcome.ERROR, prepared.base_problem)
            try:
                return launcher.run_once_for_all(base, twin, repeat)
            except RunnerError as error:
                return Attempt(Outcome.ERROR, str(error))

        def at_head(repeat: int) -> Attempt:
            if not repeat:
                return launcher.run_once_for_all(head, cell)
            self._host.progress(f"      {cell.id} failed; trying it again")
            return launcher.run(head, replace(cell, forked=False), repeat)

        evidence = Evidence(at_base, at_head, partial(prepared.doubt, cell))
        result = triage_around(quarantine, cell, evidence)
        if result.is_blamed:
            failures = (with_native_stack(failure, launcher, cell) for failure in result.failures)
            result = replace(result, failures=tuple(failures))
        if result.cacheable:
            self._results.put(inputs, result)
        return result

    def _error(self, cell: Cell, error: Exception) -> CellResult:
        return replace(self._not_run[cell.id], outcome=Outcome.ERROR, reason=describe(error))


def _as_emulated(cell: Cell, result: CellResult) -> CellResult:
    """Emulation can find a failure, but is never a pass."""
    if result.outcome is Outcome.PASSED:
        how = "on simulated GPUs" if cell.topology else "with GPUs mapped to CPUs"
        reason = f"no GPU to run it on; {how}, {result.reason}"
        result = replace(result, outcome=Outcome.NOT_RUN, reason=reason)
    return replace(result, emulated=True)
