"""The board on which runners share out one run's cells, and keep those that are done."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from bot.model.assignments import Assignment, Queue
from bot.store.offers import Offers
from bot.store.records import is_database_away, patiently
from checks.host.board import Board, CellWork
from checks.model.cells import Cell

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class FleetBoard(Board):
    """One runner's view of the cells of some work. `may_help` is None for the work's own runner.

    While the database is away, that runner takes every cell for its own, and helpers take none.
    """

    offers: Offers
    work: Assignment
    runner_id: str
    is_open_to_helpers: bool = False
    may_help: Callable[[], bool] | None = None

    def offer(self, commit: str, cells: Sequence[Cell]) -> None:
        named, is_open = {self._name(cell.id): cell for cell in cells}, self.is_open_to_helpers
        _or_else(None, partial(self.offers.offer, self.work.run_id, commit, named, is_open))

    def offered(self, commit: str) -> Sequence[Cell]:
        return self.offers.offered(self.work.run_id, commit)

    def claim(self, cell_id: str) -> bool:
        if self.may_help and not self.may_help():
            return False
        claiming = partial(self.offers.claim, self.work.run_id, self._name(cell_id), self.runner_id)
        is_own = _or_else(None, claiming)
        return self.may_help is None if is_own is None else is_own

    def settle(self, work: CellWork) -> None:
        name = self._name(work.result.id)
        saving = partial(self.offers.settle, self.work.run_id, name, self.runner_id, work)
        if self.may_help:
            patiently("save a cell", saving)
        else:
            _or_else(None, saving)

    def give_back(self, cell_id: str = "") -> None:
        giving = partial(self.offers.give_back, self.work.run_id, self.runner_id, cell_id)
        patiently("give back a cell", giving)

    def claimed(self, cell_ids: Collection[str]) -> Mapping[str, CellWork | None]:
        ids = {self._name(cell_id): cell_id for cell_id in cell_ids}
        found = _or_else(
            None, partial(self.offers.of_others, self.work.run_id, self.runner_id, ids)
        )
        return {ids[name]: work for name, work in (found or {}).items()}

    def _name(self, cell_id: str) -> str:
        """The CPU runner may emulate the very cell that the GPU runner runs."""
        return f"on cards: {cell_id}" if self.work.queue is Queue.GPU else cell_id


def _or_else(fallback: Answer, ask: Callable[[], Answer]) -> Answer:
    try:
        return ask()
    except Exception as error:
        if is_database_away(error):
            return fallback
        raise
