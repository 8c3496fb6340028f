"""Reads and writes the base branches that idle runners keep ready."""

from collections.abc import Callable
from dataclasses import asdict, replace

import sqlalchemy as sa

from bot.model.assignments import WorkBrief
from bot.model.branches import Branch, BranchHealth
from bot.store.schema import branches
from bot.store.tables import Tables

_row = branches.c


class Branches(Tables):
    """The database's table of base branches."""

    def note_use(self, branch: Branch) -> None:
        brief = asdict(replace(branch.brief, kept=(), suspects=()))
        values = {"installation": branch.installation, "lends": branch.lends, "brief": brief}
        if not self._change(branch, {**values, "used_at": self._now}):
            first = {"repository": branch.repository, "name": branch.name, "tip": branch.tip}
            row = {**values, **first, "used_at": self._now, "moves": 0, "wants_token": False}
            self._write(branches.insert().values(row))

    def in_use(self) -> list[Branch]:
        """The most recently used first."""
        return self._select(sa.select(branches).order_by(_row.used_at.desc()))

    def forget(self, branch: Branch) -> None:
        self._write(branches.delete().where(_is(branch)))

    def forget_unused_for(self, seconds: float) -> None:
        self._write(branches.delete().where(_row.used_at <= self._now - seconds))

    def note_tip(self, branch: Branch, tip: str, brief: WorkBrief) -> None:
        """It also erases a token that no runner came for."""
        moves = _row.moves + int(tip != branch.tip)
        self._change(branch, {"tip": tip, "moves": moves, "brief": asdict(brief), "token": None})

    def note_health(self, branch: Branch, update: Callable[[BranchHealth], BranchHealth]) -> None:
        query = sa.select(_row.health).where(_is(branch)).with_for_update()
        with self.engine.begin() as connection:
            health = asdict(update(BranchHealth.from_json(connection.scalar(query) or {})))
            connection.execute(branches.update().where(_is(branch)).values(health=health))

    def take_token(self, branch: Branch) -> str | None:
        """Asks for one if none is there."""
        token: str | None = self._scalar(sa.select(_row.token).where(_is(branch)))
        self._change(branch, {"token": None} if token else {"wants_token": True})
        return token

    def due_for_a_token(self) -> list[Branch]:
        return self._select(sa.select(branches).where(_row.wants_token, _row.lends))

    def lend_token(self, branch: Branch, token: str | None) -> None:
        self._change(branch, {"token": token, "wants_token": False})

    def _select(self, query: sa.Executable) -> list[Branch]:
        return [
            Branch.from_json(row | {"health": row["health"] or {}}) for row in self._rows(query)
        ]

    def _change(self, branch: Branch, values: dict[str, object]) -> int:
        return self._write(branches.update().where(_is(branch)).values(values))


def _is(branch: Branch) -> sa.ColumnElement[bool]:
    return sa.and_(_row.repository == branch.repository, _row.name == branch.name)
