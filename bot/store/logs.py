"""Reads and writes what cells' processes printed."""

from dataclasses import asdict, dataclass

import sqlalchemy as sa

from bot.store.schema import logs
from bot.store.tables import Tables
from checks.model.phrases import printable
from checks.outcomes.logs import CellLog, Purpose


@dataclass(frozen=True)
class LogEntry:
    """One stored log as a list shows it, without its text."""

    id: int
    cell: str
    sha: str
    outcome: str
    runner: str
    purpose: str = Purpose.TEST


class Logs(Tables):
    """The database's table of what cells printed."""

    def add(self, run_id: str, runner: str, log: CellLog) -> None:
        row = {
            "run_id": run_id,
            "created_at": self._now,
            "runner": runner,
            "cell": printable(log.cell),
            "sha": log.commit,
            "outcome": log.outcome,
            "purpose": log.purpose,
            "roles": [asdict(role) for role in log.roles],
        }
        self._write(logs.insert().values(row))

    def of_run(self, run_id: str) -> list[LogEntry]:
        query = sa.select(*logs.c["id", "cell", "sha", "outcome", "runner", "purpose"])
        query = query.where(logs.c.run_id == run_id).order_by(logs.c.id)
        return [LogEntry(**row) for row in self._rows(query)]

    def get(self, run_id: str, log_id: int) -> CellLog | None:
        for row in self._rows(sa.select(logs).where(logs.c.run_id == run_id, logs.c.id == log_id)):
            return CellLog.from_json(row | {"commit": row["sha"]})
        return None

    def prune(self, before: float) -> int:
        return self._write(logs.delete().where(logs.c.created_at < before))
