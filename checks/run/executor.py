"""Makes the attempts that `judge` asks for, until a cell is judged."""

import itertools
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter

from checks.analysis.definitions import function_bodies, written_functions
from checks.analysis.lacking import LackingModules
from checks.analysis.scope import Scope
from checks.failures.anchors import Anchors, ChangedLines
from checks.host.board import CellWork
from checks.host.notes import ReviewNotes
from checks.launch.debugger import with_native_stack
from checks.launch.launcher import CellLauncher
from checks.model.cells import Cell
from checks.model.errors import RunnerError
from checks.model.failures import Failure
from checks.model.judgements import Failed, Missing
from checks.model.phrases import code
from checks.model.results import CellResult, Outcome
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending
from checks.plan.cells import all_cells, base_twin
from checks.plan.forking import for_repeat
from checks.plan.impact import is_marked
from checks.run.rig import TestRig
from checks.verdict.evidence import Need, Side
from checks.verdict.facts import Facts, Stakes
from checks.verdict.judge import judge, newly_failing, unrun
from checks.verdict.renames import Forebear, find_forebears

_WAY_TO_RUN = attrgetter("driver", "workers", "gpus", "backend", "launch")


class CellExecutor:
    """The executor of some cells of one change. Safe to use from several threads."""

    def __init__(self, rig: TestRig, cells: Sequence[Cell]) -> None:
        self._rig = rig
        self._scope = scope = rig.scope
        self._change = scope.change
        self._notes = ReviewNotes(scope, rig.host)
        # Git is read here, so that the threads need not.
        base_cells = all_cells(scope, scope.change.base) if cells else []
        self._twins = {cell.id: base_twin(scope, cell, base_cells) for cell in cells}
        self._stakes = {cell.id: Stakes.of(scope, cell) for cell in cells}
        self._written = {cell.file: written_functions(scope.change, cell.file) for cell in cells}
        self._base_cells = base_cells
        self._forebears = _forebears(scope) if cells else {}
        self._lacking = LackingModules(scope)
        self._anchors = Anchors(scope)
        self._confirmed: dict[ChangedLines, str] = {}
        self._anchoring = threading.Lock()

    def unrun(self, cell: Cell, why: Missing, reason: str) -> CellResult:
        return unrun(cell, self._stakes[cell.id], why, reason)

    def obstacle(self, launcher: CellLauncher, cell: Cell) -> str | None:
        if launcher.lacks_program(self._change.head, cell):
            return f"the build made no {code(self._scope.config.build.tests)}"
        return launcher.lacking_backend(cell)

    def work_on(self, launcher: CellLauncher, cell: Cell) -> CellWork:
        if reason := self.obstacle(launcher, cell):
            return CellWork(self.unrun(cell, Missing.CANNOT_RUN, reason))
        attempts, facts = self.known(launcher, cell), self.facts(cell)
        while isinstance(result := judge(cell, attempts, facts), Need):
            if test := newly_failing(cell, attempts, facts):
                self._rig.host.on_doubt(cell.id, test)
            attempts[result] = self.make(launcher, cell, result)
        if result.is_blamed and not result.same_cause_as:
            failures = (with_native_stack(failure, launcher, cell) for failure in result.failures)
            result = replace(result, failures=tuple(failures))
        head, base = (attempts.get(Need(cell.id, side)) for side in (Side.HEAD, Side.BASE))
        if base and (twin := self._twins[cell.id]):
            self._notes.note_base_attempt(twin, base)
        self._notes.note_history(cell, result)
        self._notes.note_push(result)
        return CellWork(result, head, base)

    def facts(self, cell: Cell) -> Facts:
        prepared, history = self._rig.prepared(), self._notes.history(cell)
        impact = prepared.launcher.checkouts.impacts.of(cell)
        forebears = self._forebears.get(cell.file, {}).items()
        return Facts(
            self._stakes[cell.id],
            impact,
            prepared.shortfall,
            was_red=bool(history and history.is_red),
            confirmed_in=partial(self._confirmed_in, cell),
            written=self._written[cell.file],
            lacking=self._lacking.why,
            forebears={n: f for n, f in forebears if not f.file or self._former_home(cell, f.file)},
            edited_code=frozenset(path for path in impact.paths if is_marked(self._scope, path)),
        )

    def _former_home(self, cell: Cell, file: str) -> Cell | None:
        """The base's cell that ran the tests of another file in the way that this one runs."""
        path, way = self._change.base_path(file) or file, _WAY_TO_RUN(cell)
        for other in self._base_cells:
            if other.file == path and _WAY_TO_RUN(other) == way:
                return replace(other, emulated=cell.emulated, topology=cell.topology)
        return None

    def known(self, launcher: CellLauncher, cell: Cell) -> dict[Need, Attempt | None]:
        """The cell's first attempt at the head and all at the base, as far as they cost nothing."""
        found, twin = dict[Need, Attempt | None](), self._twins[cell.id]
        if head := launcher.known(self._change.head, cell):
            found[Need(cell.id, Side.HEAD)] = head
        if not twin:
            found[Need(cell.id, Side.BASE)] = None
        # A base with no library of its own would be taken for one that ran on the wheel's.
        elif not self._rig.prepared().base_problem:
            for repeat in itertools.count():
                if not (base := launcher.known(self._change.base, twin, repeat)):
                    break
                found[Need(cell.id, Side.BASE, repeat)] = base
        return found

    def make(self, launcher: CellLauncher, cell: Cell, need: Need) -> Attempt | None:
        if need.side is Side.BASE:
            is_own = need.cell == cell.id
            twin = self._twins[cell.id] if is_own else self._former_home(cell, need.cell)
            return self.at_base(launcher, twin, need.repeat) if twin else None
        if need.repeat == 1:
            self._rig.host.progress(f"      {cell.id} is in doubt; trying it again")
        cell = for_repeat(cell, need.repeat)
        return launcher.run_once_for_all(self._change.head, cell, need.repeat)

    def at_base(self, launcher: CellLauncher, cell: Cell, repeat: int = 0) -> Attempt | None:
        if launcher.lacks_program(self._change.base, cell):
            return None
        if problem := self._rig.prepared().base_problem:
            return Attempt(Outcome.ERROR, problem)
        try:
            return launcher.run_once_for_all(self._change.base, cell, repeat)
        except RunnerError as error:
            return Attempt(Outcome.ERROR, str(error), ending=Ending.UNSTARTED)

    def adopt(self, cell: Cell, work: CellWork) -> None:
        """Takes another runner's attempts for this one's own."""
        launcher, twin = self._rig.prepared().runner_for(cell, ()), self._twins[cell.id]
        if cell.gpus and not cell.emulated:
            # Its attempts are looked up by the cards that it gets.
            with self._rig.lease(cell) as leased:
                launcher = leased
        if work.head:
            launcher.adopt(self._change.head, cell, work.head)
        if work.base and twin and work.base.is_cacheable:
            launcher.adopt(self._change.base, twin, work.base)
        self._notes.note_history(cell, work.result)

    def note_verdict(self, result: CellResult) -> None:
        """Later cells need not confirm again what this one has."""
        if result.judgement is Failed.NEW and not result.same_cause_as:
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


def _forebears(scope: Scope) -> dict[str, dict[str, Forebear]]:
    base, head = scope.change.sides
    files = [file for file in scope.files if scope.is_test(file.path) and file.path.endswith(".py")]
    old = {file.path: function_bodies(base, [file.old_path]) for file in files if file.old_path}
    new = {file.path: function_bodies(head, [file.path]) for file in files}
    return find_forebears(old, new)
