"""Counts the runs in which each test failed intermittently."""

from dataclasses import dataclass

import sqlalchemy as sa

from bot.model.runs import Run
from bot.store.schema import intermittent
from bot.store.tallies import count_once_more
from checks.model.phrases import printable, shorten
from checks.verdict.report import Report

_TESTS_PER_CELL = 20


@dataclass(frozen=True)
class IntermittentTest:
    """A test that fails now and then, and the number of runs in which it did."""

    repository: str
    cell: str
    test: str
    times: int
    last_run: str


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


def most_intermittent(connection: sa.Connection, limit: int) -> list[IntermittentTest]:
    query = sa.select(intermittent).order_by(intermittent.c.times.desc()).limit(limit)
    return [IntermittentTest(**row) for row in connection.execute(query).mappings()]
