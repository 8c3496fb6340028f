"""How several runners share out the cells of one change."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from checks.model.cells import Cell
from checks.model.results import CellResult
from checks.model.stored import Stored
from checks.outcomes.attempt import Attempt


@dataclass(frozen=True)
class CellWork(Stored):
    """A cell's result, with the first attempts behind it, which later steps of a review read."""

    result: CellResult
    head: Attempt | None = None
    base: Attempt | None = None


class Board:
    """The place where a review offers its cells, and a runner claims each before it runs it.

    This one is for a review that nobody helps.
    """

    def offer(self, commit: str, cells: Sequence[Cell]) -> None:
        pass

    def offered(self, commit: str) -> Sequence[Cell]:
        return ()

    def claim(self, cell_id: str) -> bool:
        return True

    def settle(self, work: CellWork) -> None:
        pass

    def give_back(self, cell_id: str) -> None:
        pass

    def claimed(self, cell_ids: Collection[str]) -> Mapping[str, CellWork | None]:
        """Those of these cells that another runner has, each with its work once that is done."""
        return {}
