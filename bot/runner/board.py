"""The board on which a fleet's runners share out one run's cells."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import TypeVar

from bot.store.offers import Offers
from bot.store.records import is_database_away, patiently
from checks.host.board import Board, CellWork
from checks.model.cells import Cell

Answer = TypeVar("Answer")


class FleetBoard(Board):
    """One runner's view of a run's offered cells. `may_help` is None for the run's own runner.

    While the database is away, that runner takes every cell for its own, and helpers take none.
    """

    def __init__(
        self,
        offers: Offers,
        run_id: str,
        runner_id: str,
        may_help: Callable[[], bool] | None = None,
    ) -> None:
        self._offers = offers
        self._run_id = run_id
        self._runner_id = runner_id
        self._may_help = may_help

    def offer(self, commit: str, cells: Sequence[Cell]) -> None:
        _or_else(None, partial(self._offers.offer, self._run_id, commit, cells))

    def offered(self, commit: str) -> Sequence[Cell]:
        return self._offers.offered(self._run_id, commit)

    def claim(self, cell_id: str) -> bool:
        if self._may_help and not self._may_help():
            return False
        is_own = _or_else(None, partial(self._offers.claim, self._run_id, cell_id, self._runner_id))
        return self._may_help is None if is_own is None else is_own

    def settle(self, work: CellWork) -> None:
        patiently("save a cell", partial(self._offers.settle, self._run_id, self._runner_id, work))

    def give_back(self, cell_id: str = "") -> None:
        giving = partial(self._offers.give_back, self._run_id, self._runner_id, cell_id)
        patiently("give back a cell", giving)

    def claimed(self, cell_ids: Collection[str]) -> Mapping[str, CellWork | None]:
        return _or_else(
            {}, partial(self._offers.of_others, self._run_id, self._runner_id, cell_ids)
        )


def _or_else(fallback: Answer, ask: Callable[[], Answer]) -> Answer:
    try:
        return ask()
    except Exception as error:
        if is_database_away(error):
            return fallback
        raise
