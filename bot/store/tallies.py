"""Counts dismissals by rule, intermittent failures, and the passes of quarantined tests."""

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from bot.model.runs import Run
from bot.store.schema import dismissals, intermittent, quarantine
from bot.store.tables import Tables
from checks.model.phrases import printable, shorten
from checks.verdict.report import Report

_TESTS_PER_CELL = 20


class Tallies(Tables):
    """The database's tables of counts. Each gives its rows, those with most `times` first."""

    def most_dismissed(self, limit: int) -> list[dict[str, Any]]:
        return self._highest(dismissals, limit)

    def most_intermittent(self, limit: int) -> list[dict[str, Any]]:
        return self._highest(intermittent, limit)

    def steadiest(self, limit: int) -> list[dict[str, Any]]:
        return self._highest(quarantine, limit)

    def _highest(self, table: sa.Table, limit: int) -> list[dict[str, Any]]:
        return self._rows(sa.select(table).order_by(table.c.times.desc()).limit(limit))


def count_once_more(
    connection: sa.Connection, table: sa.Table, key: Mapping[str, str], run_id: str
) -> None:
    again = table.update().filter_by(**key).values(times=table.c.times + 1, last_run=run_id)
    if not connection.execute(again).rowcount:
        connection.execute(table.insert().values(**key, times=1, last_run=run_id))


def count_intermittent(connection: sa.Connection, run: Run, report: Report) -> None:
    """A cached or kept result was counted by the run that made it."""
    seen = {
        (shorten(printable(cell.id), 200), shorten(printable(failure.test), 200))
        for cell in report.cells
        if cell.is_intermittent and not cell.cached
        for failure in cell.failures[:_TESTS_PER_CELL]
    }
    for cell, test in sorted(seen):
        key = {"repository": run.pull.repository, "cell": cell, "test": test}
        count_once_more(connection, intermittent, key, run.id)


def count_steadiness(connection: sa.Connection, run: Run, report: Report) -> None:
    """A cached or kept result was counted by the run that made it."""
    if not any(cell.seconds for cell in report.cells):
        return
    listed = {entry: shorten(printable(entry), 400) for entry in report.quarantine}
    own = {"repository": run.pull.repository, "branch": run.pull.base_branch}
    is_unlisted = quarantine.c.entry.not_in(listed.values())
    connection.execute(quarantine.delete().filter_by(**own).where(is_unlisted))
    seen = [test for cell in report.cells if not cell.cached for test in cell.quarantined]
    for entry in sorted({test.entry for test in seen} & listed.keys()):
        key = {**own, "entry": listed[entry]}
        count_once_more(connection, quarantine, key, run.id)
        if any(not test.passed for test in seen if test.entry == entry):
            connection.execute(quarantine.update().filter_by(**key).values(times=0))
