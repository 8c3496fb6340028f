"""Runs one cell of a change as often as it takes to judge it."""

import hashlib
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from checks.failures.anchors import Anchors, ChangedLines
from checks.host.board import CellWork
from checks.host.cache import ResultCache
from checks.host.notes import LastPush, ReviewNotes
from checks.launch.debugger import with_native_stack
from checks.launch.launcher import CellLauncher
from checks.model.cells import Cell
from checks.model.errors import RunnerError
from checks.model.failures import Failure
from checks.model.phrases import code
from checks.model.results import Cause, CellResult, Outcome
from checks.outcomes.attempt import Attempt
from checks.plan.cells import all_cells, base_twin
from checks.plan.planner import is_required, not_run
from checks.run.rig import TestRig
from checks.run.shortcuts import setting_of, shortcut
from checks.verdict.blame import Evidence
from checks.verdict.losses import may_run_less
from checks.verdict.quarantine import triage_around


class CellJudge:
    """The judge of some cells of one change. Safe to use from several threads."""

    def __init__(self, rig: TestRig, cells: Sequence[Cell], takes_shortcuts: bool) -> None:
        self._rig = rig
        self._takes_shortcuts = takes_shortcuts
        self._scope = scope = rig.scope
        self._host = rig.host
        self._results = ResultCache(rig.host.cache / "results")
        self._notes = ReviewNotes(scope, rig.host)
        # Git is read here, so that the threads need not.
        base_cells = all_cells(scope, scope.change.base) if cells else []
        self._twins = {cell.id: base_twin(scope, cell, base_cells) for cell in cells}
        self._not_run = {cell.id: not_run(scope, cell, "") for cell in cells}
        self._anchors = Anchors(scope)
        self._confirmed: dict[ChangedLines, str] = {}
        self._anchoring = threading.Lock()

    def not_run(self, cell: Cell, reason: str, outcome: Outcome = Outcome.NOT_RUN) -> CellResult:
        return replace(self._not_run[cell.id], outcome=outcome, reason=reason)

    def obstacle(self, launcher: CellLauncher, cell: Cell) -> str | None:
        if launcher.lacks_program(self._scope.change.head, cell):
            return f"the build made no {code(self._scope.config.build.tests)}"
        return launcher.lacking_backend(cell)

    def judge(self, launcher: CellLauncher, cell: Cell) -> CellWork:
        change, twin = self._scope.change, self._twins[cell.id]
        if reason := self.obstacle(launcher, cell):
            return CellWork(self.not_run(cell, reason))
        result, is_whole = self._triaged(launcher, cell)
        head = launcher.known(change.head, cell)
        base = launcher.known(change.base, twin) if twin else None
        if twin and base:
            self._notes.note_base_attempt(twin, base)
        if is_whole:
            self._notes.note_history(cell, result)
        passed = head if head and head.outcome is result.outcome is Outcome.PASSED else None
        setting = setting_of(launcher, change.head, cell)
        push = LastPush(change.head.sha, change.origin.head.sha, setting, result.is_blamed, passed)
        self._notes.note_push(cell, push)
        if result.outcome is Outcome.NOT_RUN and cell.backend and not result.is_quarantined:
            return CellWork(self.not_run(cell, result.reason), head, base)
        result = replace(result, required=result.required and is_required(self._scope, cell))
        return CellWork(_as_emulated(cell, result) if cell.emulated else result, head, base)

    def adopt(self, cell: Cell, work: CellWork) -> None:
        """Takes another runner's attempts for this one's own."""
        change, twin = self._scope.change, self._twins[cell.id]
        launcher = self._rig.prepared().runner_for(cell, ())
        if work.head:
            launcher.adopt(change.head, cell, work.head)
        if work.base and twin:
            launcher.adopt(change.base, twin, work.base)
        self._notes.note_history(cell, work.result)

    def note_verdict(self, result: CellResult) -> None:
        """Later cells need not confirm again what this one has."""
        if result.is_blamed and result.cause is Cause.NEW and not result.same_cause_as:
            for edits in self._edits_behind(result.failures, result.file):
                for edit in edits:
                    self._confirmed.setdefault(edit, result.id)

    def _confirmed_in(self, cell: Cell, failures: Sequence[Failure]) -> str:
        if not self._confirmed:
            return ""
        causes = self._edits_behind(failures, cell.file)
        cells = [next(filter(None, map(self._confirmed.get, edits)), "") for edits in causes]
        return cells[0] if all(cells) else ""

    def _edits_behind(self, failures: Sequence[Failure], file: str) -> list[list[ChangedLines]]:
        with self._anchoring:
            return [[a.edit for a in self._anchors.candidates(f, file)] for f in failures]

    def _triaged(self, launcher: CellLauncher, cell: Cell) -> tuple[CellResult, bool]:
        """Also says whether all of the cell ran."""
        base, head, twin = self._scope.change.base, self._scope.change.head, self._twins[cell.id]
        prepared, quarantine = self._rig.prepared(), self._scope.config.tests.quarantine
        sides = (launcher.inputs(head, cell), twin and launcher.inputs(base, twin))
        c_api = hashlib.sha256(prepared.c_api).hexdigest()
        inputs = (*sides, prepared.library.unbuilt, c_api, quarantine)
        brief = None
        if self._host.use_cached_results:
            if known := self._results.get(inputs, CellResult.from_json):
                return known, False
            # Where the two sides are alike, the head's attempt would count as the base's too.
            is_due = sides[0] != sides[1] and not launcher.known(head, cell)
            if self._takes_shortcuts and is_due and not self._notes.has_failed(cell):
                brief = shortcut(launcher, cell, twin, self._notes.last_push(cell))
        if brief:
            launcher.adopt(head, cell, brief)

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

        def compares_a_pass(attempt: Attempt) -> bool:
            history, impact = self._notes.history(cell), launcher.checkouts.impacts.of(cell)
            is_telling = (history and history.is_red) or may_run_less(cell, impact, attempt)
            return bool(is_telling or (twin and launcher.known(base, twin)))

        def edits_tests() -> bool:
            return launcher.checkouts.impacts.of(cell).edits_tests

        doubt, confirmed_in = partial(prepared.doubt, cell), partial(self._confirmed_in, cell)
        evidence = Evidence(at_base, at_head, doubt, confirmed_in, compares_a_pass, edits_tests)
        result = triage_around(quarantine, cell, evidence)
        if result.is_blamed and not result.same_cause_as:
            failures = (with_native_stack(failure, launcher, cell) for failure in result.failures)
            result = replace(result, failures=tuple(failures))
        if result.cacheable and not brief:
            self._results.put(inputs, result)
        return result, not brief


def _as_emulated(cell: Cell, result: CellResult) -> CellResult:
    """Emulation can find a failure, but is never a pass."""
    if result.outcome is Outcome.PASSED:
        how = "on simulated GPUs" if cell.topology else "with GPUs mapped to CPUs"
        reason = f"no GPU to run it on; {how}, {result.reason}"
        result = replace(result, outcome=Outcome.NOT_RUN, reason=reason)
    return replace(result, emulated=True)
