"""Counts dismissals by rule, and how long each quarantined test has been steady."""

from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa

from bot.model.runs import Run
from bot.store.schema import dismissals, quarantine
from checks.model.phrases import printable, shorten
from checks.verdict.report import Report


@dataclass(frozen=True)
class Tally:
    """How often something has happened to a rule, or to an entry of the quarantine."""

    repository: str
    name: str
    times: int
    last_run: str


def count_once_more(
    connection: sa.Connection, table: sa.Table, key: Mapping[str, str], run_id: str
) -> None:
    again = table.update().filter_by(**key).values(times=table.c.times + 1, last_run=run_id)
    if not connection.execute(again).rowcount:
        connection.execute(table.insert().values(**key, times=1, last_run=run_id))


def count_steadiness(connection: sa.Connection, run: Run, report: Report) -> None:
    """A cached or kept result was counted by the run that made it."""
    if not any(cell.seconds for cell in report.cells):
        return
    listed = {entry: shorten(printable(entry), 400) for entry in report.quarantine}
    own = quarantine.c.repository == run.pull.repository
    connection.execute(quarantine.delete().where(own, quarantine.c.entry.not_in(listed.values())))
    seen = [test for cell in report.cells if not cell.cached for test in cell.quarantined]
    for entry in sorted({test.entry for test in seen} & listed.keys()):
        key = {"repository": run.pull.repository, "entry": listed[entry]}
        count_once_more(connection, quarantine, key, run.id)
        if any(not test.passed for test in seen if test.entry == entry):
            connection.execute(quarantine.update().filter_by(**key).values(times=0))


def most_dismissed(connection: sa.Connection, limit: int) -> list[Tally]:
    return _highest(connection, dismissals, limit)


def steadiest(connection: sa.Connection, limit: int) -> list[Tally]:
    return _highest(connection, quarantine, limit)


def _highest(connection: sa.Connection, table: sa.Table, limit: int) -> list[Tally]:
    query = sa.select(table).order_by(table.c.times.desc()).limit(limit)
    return [Tally(*row) for row in connection.execute(query)]
