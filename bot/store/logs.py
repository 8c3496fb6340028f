"""Reads and writes what cells' processes printed."""

from dataclasses import asdict, dataclass

import sqlalchemy as sa

from bot.store.database import now
from bot.store.schema import logs
from checks.model.phrases import printable
from checks.model.results import Outcome
from checks.outcomes.logs import CellLog, RoleLog


@dataclass(frozen=True)
class LogEntry:
    """One stored log as a list shows it, without its text."""

    id: int
    cell: str
    sha: str
    outcome: str
    runner: str


class Logs:
    """The database's table of what cells printed."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def add(self, run_id: str, runner: str, log: CellLog) -> None:
        row = {
            "run_id": run_id,
            "created_at": now(self._engine),
            "runner": runner,
            "cell": printable(log.cell),
            "sha": log.commit,
            "outcome": log.outcome,
            "roles": [asdict(role) for role in log.roles],
        }
        with self._engine.begin() as connection:
            connection.execute(logs.insert().values(row))

    def of_run(self, run_id: str) -> list[LogEntry]:
        query = sa.select(logs.c.id, logs.c.cell, logs.c.sha, logs.c.outcome, logs.c.runner)
        query = query.where(logs.c.run_id == run_id).order_by(logs.c.id)
        with self._engine.connect() as connection:
            return [LogEntry(*row) for row in connection.execute(query)]

    def get(self, run_id: str, log_id: int) -> CellLog | None:
        query = sa.select(logs).where(logs.c.run_id == run_id, logs.c.id == log_id)
        with self._engine.connect() as connection:
            if (row := connection.execute(query).first()) is None:
                return None
        roles = tuple(RoleLog(**role) for role in row.roles)
        return CellLog(row.cell, row.sha, Outcome(row.outcome), roles)

    def prune(self, before: float) -> int:
        with self._engine.begin() as connection:
            return connection.execute(logs.delete().where(logs.c.created_at < before)).rowcount
