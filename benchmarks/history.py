"""Pages and intake on two servers side by side, one with ten times the other's history.

usage: ./dev bench history [--postgresql]

The history is copies of all that one real, failing run stored. Exits 1 if a target is missed.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable

import sqlalchemy as sa
from serving import Service, judge, service

from bot.demo.standin import Delivery
from bot.store.database import open_database
from tests.support.bot import MAINTAINER
from tests.support.project import EXAMPLE, TESTS, checking, misusing

RUNS, REPEATS, TOKEN = 2000, 100, "the operator's token"
# What the machine's noise allows "no slower" to mean.
MAX_RATIO = 1.15
TABLES = ("kvbot_runs", "kvbot_heads", "kvbot_logs", "workflow_status")


def copy_of(table: str, row: dict, number: int) -> dict:
    """It belongs to a run, a pull request and a commit of its own."""
    name = f"{number:032x}"
    keys = {"id": name, "run_id": name, "delivery": name, "number": number + 1000}
    keys |= {"head": name, "workflow_uuid": f"{name}-{row.get('workflow_uuid')}"}
    counter = "id" if table == "kvbot_logs" else "sequence"
    return {column: keys.get(column, value) for column, value in row.items() if column != counter}


def fill(running: Service, runs: int) -> dict[str, Callable[[], object]]:
    """Gives each request to be timed."""
    bot, files = running.bot, {EXAMPLE: misusing(3), TESTS: checking("assert not kv")}
    head = running.remote.commit("change", files, "main")
    opened = running.github.open(1, head, MAINTAINER)
    bot.settle(opened)
    with open_database(bot.url or f"sqlite:///{bot.database}").begin() as connection:
        for name in TABLES:
            schema = "dbos" if bot.url and name == "workflow_status" else None
            table = sa.Table(name, sa.MetaData(), schema=schema, autoload_with=connection)
            rows = [dict(row) for row in connection.execute(table.select()).mappings()]
            copies = [copy_of(name, row, number) for number in range(runs) for row in rows]
            connection.execute(table.insert(), copies)
    page, [(log,)] = bot.page_of(head), bot.query("SELECT min(id) FROM kvbot_logs")

    def get(address: str) -> Callable[[], object]:
        return lambda: bot.get(address, auth=("", TOKEN)).raise_for_status()

    return {
        "The index": get("/"),
        "A run": get(page),
        "A log": get(f"{page}/logs/{log}"),
        "Metrics": get("/metrics"),
        "Intake": lambda: bot.send(Delivery(opened.kind, opened.body)),
    }


def seconds(request: Callable[[], object]) -> float:
    started = time.perf_counter()
    request()
    return time.perf_counter() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true")
    on_postgresql, met = parser.parse_args().postgresql, True
    settings = {"KVBOT_OPERATOR_TOKEN": TOKEN, "options": ["--with-runner"]}
    with service(on_postgresql, **settings) as young, service(on_postgresql, **settings) as old:
        few, many = fill(young, RUNS), fill(old, 10 * RUNS)
        for name in few:
            pairs = [(seconds(many[name]), seconds(few[name])) for _ in range(REPEATS)]
            more, less = map(statistics.median, zip(*pairs, strict=True))
            measured = f"{more * 1000:.1f} ms / {less * 1000:.1f} ms = {more / less:.2f}"
            met &= judge(name, measured, f"{MAX_RATIO}", more / less <= MAX_RATIO)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
