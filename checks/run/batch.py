"""Runs the cells of one change side by side, and shares them with the runners that help."""

import itertools
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from checks.host.board import Board, CellWork
from checks.model.cells import Cell
from checks.model.errors import Cancelled, RunnerError, describe
from checks.model.judgements import Missing
from checks.model.phrases import code
from checks.model.progress import Phase
from checks.model.results import CellResult, Outcome
from checks.run.executor import CellExecutor
from checks.run.forecast import Forecast
from checks.run.rig import TestRig
from checks.verdict.judge import stopped_by

# While large cells wait for memory, smaller ones behind them can take the free cores.
_WAITING_CELLS = 16
_POLL_SECONDS = 0.3


class Batch:
    """Some cells of one change, to be run side by side until each is judged."""

    def __init__(self, rig: TestRig, cells: Sequence[Cell], board: Board | None = None) -> None:
        self._rig = rig
        self._host = rig.host
        self._cells = cells
        self._board = board or Board()
        self._numbers = itertools.count(1)
        self._executor = CellExecutor(rig, cells)
        self._changed = threading.Event()
        self._own: set[str] = set()

    def run(self) -> list[CellResult]:
        """A fault of the machine ends the cells it keeps from running as errors, with its cause."""
        if not self._cells:
            return []
        try:
            prepared = self._rig.prepared()
        except RunnerError as error:
            return [self._stopped_by(error, cell) for cell in self._cells]
        if prepared.obstacle:
            return [
                self._executor.unrun(cell, Missing.CANNOT_RUN, prepared.obstacle)
                for cell in self._cells
            ]
        self._host.on_phase(Phase.CELLS)
        ordered = Forecast(self._rig.scope, self._host).in_order(self._cells)
        self._board.offer(self._rig.scope.change.head.sha, ordered)
        with self._threads() as threads:
            return list(self._results(threads, ordered))

    def help(self) -> None:
        """Runs those of another runner's cells that nobody has claimed, and that can run here."""
        if self._cells and not self._rig.prepared().obstacle:
            with self._threads() as threads:
                list(threads.map(self._help_with, itertools.count(), self._cells))

    @contextmanager
    def _threads(self) -> Iterator[ThreadPoolExecutor]:
        with ThreadPoolExecutor(self._rig.cores + _WAITING_CELLS) as threads:
            try:
                yield threads
            except BaseException:
                self._rig.stop()
                raise

    def _results(self, threads: ThreadPoolExecutor, cells: Sequence[Cell]) -> Iterator[CellResult]:
        left = {cell.id: (place, cell) for place, cell in enumerate(cells)}
        tries, shown = dict[str, Future[CellResult | None]](), set[str]()
        while left:
            self._changed.clear()
            if self._host.is_cancelled():
                raise Cancelled
            # Read first, so that a cell which is not claimed below is truly free.
            ended = {name for name, attempt in tries.items() if attempt.done()}
            claimed = self._board.claimed(left)
            for name, (place, cell) in list(left.items()):
                is_idle = name in ended or name not in tries
                result = tries[name].result() if name in ended else None
                if not result and (work := claimed.get(name)) and name not in self._own:
                    result = self._adopted(cell, work)
                elif not result and is_idle and self._rig.why_cut_short:
                    result = self._executor.unrun(cell, Missing.STOPPED, self._rig.why_cut_short)
                if result:
                    del left[name]
                    self._tell(result)
                    yield result
                elif name in claimed and name not in shown:
                    shown.add(name)
                    self._host.on_cell(name, None)
                elif name not in claimed and is_idle:
                    tries[name] = threads.submit(self._run_one, place, cell)
                    tries[name].add_done_callback(lambda _: self._changed.set())
            if left:
                self._changed.wait(_POLL_SECONDS)

    def _tell(self, result: CellResult) -> None:
        self._host.on_cell(result.id, result)
        if result.is_blamed and self._host.fails_fast:
            self._rig.cut_short(f"the review stopped at its first failure, in {code(result.id)}")
        else:
            self._executor.note_verdict(result)

    def _adopted(self, cell: Cell, work: CellWork) -> CellResult:
        try:
            self._executor.adopt(cell, work)
        except (RunnerError, OSError) as error:
            return self._stopped_by(error, cell)
        return work.result

    def _run_one(self, place: int, cell: Cell) -> CellResult | None:
        """None if another runner has the cell."""
        try:
            with self._rig.lease(cell, place) as launcher:
                if not self._board.claim(cell.id):
                    return None
                self._host.progress(f"[{next(self._numbers)}/{len(self._cells)}] {cell.id}")
                self._host.on_cell(cell.id, None)
                self._own.add(cell.id)
                work = self._executor.work_on(launcher, cell)
            # Another runner, or this one after a restart, may do better on one that did not run.
            if work.head and work.result.cacheable:
                self._board.settle(work)
            return work.result
        except (RunnerError, OSError) as error:
            return self._stopped_by(error, cell)

    def _help_with(self, place: int, cell: Cell) -> None:
        """A fault of this machine is no result: the cell goes back to the others."""
        try:
            with self._rig.lease(cell, place) as launcher:
                if not self._executor.obstacle(launcher, cell) and self._board.claim(cell.id):
                    self._host.progress(f"Helping with {cell.id}")
                    work = self._executor.work_on(launcher, cell)
                    if work.result.outcome is Outcome.ERROR:
                        raise RunnerError(work.result.reason)
                    self._board.settle(work)
                    self._executor.note_verdict(work.result)
        except (RunnerError, OSError) as error:
            self._host.progress(f"Leaving {cell.id} to another runner: {describe(error)}")
            self._board.give_back(cell.id)

    def _stopped_by(self, error: Exception, cell: Cell) -> CellResult:
        return self._executor.unrun(cell, *stopped_by(error))
