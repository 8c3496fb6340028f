"""Reads and writes the cells that a run's runner offers to the others, and those that are done."""

from collections.abc import Collection, Mapping
from dataclasses import asdict

import sqlalchemy as sa

from bot.store.schema import ACTIVE, offers, runs
from bot.store.tables import Tables
from checks.host.board import CellWork
from checks.host.cache import digest
from checks.model.cells import Cell
from checks.model.results import CellResult

_row = offers.c
_IS_OPEN = _row.work.is_(None)
# The place of a cell that no helper may take.
_CLOSED = -1


class Offers(Tables):
    """The database's table of offered cells. A runner that `holds` one runs it."""

    def offer(self, run_id: str, commit: str, cells: Mapping[str, Cell], is_open: bool) -> None:
        """Unless the offer `is_open`, they are there only to be kept when they are done.

        What was done for an earlier runner of the same run stays done.
        """
        with self.engine.begin() as connection:
            is_own = (_row.run_id == run_id, _row.key.in_(map(digest, cells)))
            connection.execute(offers.delete().where(*is_own, _row.sha != commit))
            known = set(connection.scalars(sa.select(_row.key).where(*is_own)))
            shared = {"run_id": run_id, "since": self._now, "sha": commit, "holder": ""}
            for place, (name, cell) in enumerate(cells.items()):
                if (key := digest(name)) not in known:
                    own = {"key": key, "place": place if is_open else _CLOSED, "cell": asdict(cell)}
                    connection.execute(offers.insert().values({**shared, **own}))

    def offered(self, run_id: str, commit: str) -> list[Cell]:
        query = sa.select(_row.cell).where(_row.run_id == run_id, _row.sha == commit, _IS_OPEN)
        query = query.where(_row.place != _CLOSED).order_by(_row.place)
        return [Cell.from_json(row["cell"]) for row in self._rows(query)]

    def claim(self, run_id: str, cell_id: str, runner_id: str) -> bool | None:
        """None if the cell is not on offer."""
        is_free = _row.holder.in_(("", runner_id))
        update = offers.update().where(_is(run_id, cell_id), is_free, _IS_OPEN)
        with self.engine.begin() as connection:
            if connection.execute(update.values(holder=runner_id)).rowcount:
                return True
            exists = connection.scalar(sa.select(sa.exists().where(_is(run_id, cell_id))))
            return False if exists else None

    def settle(self, run_id: str, cell_id: str, runner_id: str, work: CellWork) -> None:
        held = (_is(run_id, cell_id), _row.holder == runner_id)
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
        return {row["run_id"] for row in self._rows(query.where(_row.place != _CLOSED).distinct())}

    def results(self, run_id: str) -> list[CellResult]:
        rows = self._rows(sa.select(_row.work).where(_row.run_id == run_id, ~_IS_OPEN))
        return [CellResult.from_json(row["work"]["result"]) for row in rows]

    def count_done(self, run_id: str) -> int:
        return int(self._scalar(sa.select(sa.func.count()).where(_row.run_id == run_id, ~_IS_OPEN)))

    def drop_those_of_ended_runs(self) -> None:
        is_active = sa.exists().where(runs.c.id == _row.run_id, ACTIVE)
        self._write(offers.delete().where(~is_active))

    def free_those_not_of(self, living: Collection[str]) -> None:
        is_lost = _row.holder.not_in(("", *living))
        self._write(offers.update().where(is_lost, _IS_OPEN).values(holder=""))


def _is(run_id: str, cell_id: str) -> sa.ColumnElement[bool]:
    # An id comes from a file's name, which may hold what the database cannot.
    return sa.and_(_row.run_id == run_id, _row.key == digest(cell_id))
