"""Reads and writes the cells that a run's runner offers to the others."""

from collections.abc import Collection, Sequence
from dataclasses import asdict

import sqlalchemy as sa

from bot.store.schema import ACTIVE, offers, runs
from bot.store.tables import Tables
from checks.host.board import CellWork
from checks.host.cache import digest
from checks.model.cells import Cell

_row = offers.c
_IS_OPEN = _row.work.is_(None)


class Offers(Tables):
    """The database's table of offered cells. A runner that `holds` one runs it."""

    def offer(self, run_id: str, commit: str, cells: Sequence[Cell]) -> None:
        """What was done for an earlier runner of the same run stays done."""
        with self.engine.begin() as connection:
            connection.execute(offers.delete().where(_row.run_id == run_id, _row.sha != commit))
            known = set(connection.scalars(sa.select(_row.key).where(_row.run_id == run_id)))
            shared = {"run_id": run_id, "since": self._now, "sha": commit, "holder": ""}
            for place, cell in enumerate(cells):
                if (key := digest(cell.id)) not in known:
                    own = {"key": key, "place": place, "cell": asdict(cell)}
                    connection.execute(offers.insert().values({**shared, **own}))

    def offered(self, run_id: str, commit: str) -> list[Cell]:
        query = sa.select(_row.cell).where(_row.run_id == run_id, _row.sha == commit, _IS_OPEN)
        return [Cell.from_json(row["cell"]) for row in self._rows(query.order_by(_row.place))]

    def claim(self, run_id: str, cell_id: str, runner_id: str) -> bool | None:
        """None if the cell is not on offer."""
        is_free = _row.holder.in_(("", runner_id))
        update = offers.update().where(_is(run_id, cell_id), is_free, _IS_OPEN)
        with self.engine.begin() as connection:
            if connection.execute(update.values(holder=runner_id)).rowcount:
                return True
            exists = connection.scalar(sa.select(sa.exists().where(_is(run_id, cell_id))))
            return False if exists else None

    def settle(self, run_id: str, runner_id: str, work: CellWork) -> None:
        held = (_is(run_id, work.result.id), _row.holder == runner_id)
        self._write(offers.update().where(*held).values(work=asdict(work)))

    def give_back(self, run_id: str, runner_id: str, cell_id: str) -> None:
        """Without a cell, all that the runner has not finished."""
        which = _is(run_id, cell_id) if cell_id else _row.run_id == run_id
        held = (which, _row.holder == runner_id, _IS_OPEN)
        self._write(offers.update().where(*held).values(holder=""))

    def of_others(
        self, run_id: str, runner_id: str, cell_ids: Collection[str]
    ) -> dict[str, CellWork | None]:
        names = {digest(cell_id): cell_id for cell_id in cell_ids}
        is_others = sa.or_(_row.holder.not_in(("", runner_id)), ~_IS_OPEN)
        query = sa.select(_row.key, _row.work).where(_row.run_id == run_id, is_others)
        rows = self._rows(query.where(_row.key.in_(names)))
        return {names[row["key"]]: row["work"] and CellWork.from_json(row["work"]) for row in rows}

    def unclaimed_for(self, seconds: float) -> set[str]:
        """The runs that have offered a cell so long ago, which nobody has."""
        query = sa.select(_row.run_id).where(_row.holder == "", _row.since < self._now - seconds)
        return {row["run_id"] for row in self._rows(query.distinct())}

    def tidy(self, living: Collection[str]) -> None:
        """Frees what dead runners hold, and drops the cells of runs that have ended."""
        is_active = sa.exists().where(runs.c.id == _row.run_id, ACTIVE)
        self._write(offers.delete().where(~is_active))
        is_lost = _row.holder.not_in(("", *living))
        self._write(offers.update().where(is_lost, _IS_OPEN).values(holder=""))


def _is(run_id: str, cell_id: str) -> sa.ColumnElement[bool]:
    # An id comes from a file's name, which may hold what the database cannot.
    return sa.and_(_row.run_id == run_id, _row.key == digest(cell_id))
