"""What each released format stored opens whole."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from bot.store.history import History
from tests.released.project import commit_all
from tests.support.bot import MAINTAINER, OUTSIDER, PASSED

FORMATS = sorted((Path(__file__).parents[1] / "released").glob("*/database.sql"))
each_format = pytest.mark.parametrize("dump", FORMATS, ids=lambda path: path.parent.name)


def restore(dump, path):
    """Gives the stored reports, by run."""
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(dump.read_text())
        rows = database.execute("SELECT id, report FROM kvbot_runs")
        return {run_id: json.loads(report) for run_id, report in rows}


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@each_format
def test_every_stored_report_reads_back_with_all_that_it_held(dump, tmp_path):
    stored = restore(dump, tmp_path / "old.db")
    history = History(f"sqlite:///{tmp_path}/old.db")
    assert any(report["findings"] and report["cells"] for report in stored.values())
    for run_id, report in stored.items():
        assert holds(history.get(run_id).report.to_json(), report)


@each_format
@pytest.mark.usefixtures("sandbox")
def test_server_shows_old_runs_and_finishes_the_one_in_flight(
    dump, start_bot, github, sample, tmp_path
):
    stored = restore(dump, tmp_path / "data/kvbot.db")
    heads = commit_all(sample)
    for number, (name, head) in enumerate(heads.items(), 1):
        github.open(number, head, OUTSIDER if name == "unapproved" else MAINTAINER)
    bot = start_bot(KVBOT_SWEEP_SECONDS="3600")
    bot.settle()
    assert bot.conclusions(heads["in_flight"]) == PASSED
    broken, unapproved, in_flight = (bot.get(f"/runs/{run_id}").text for run_id in stored)
    assert "has no argument <code>outs</code>" in broken
    assert "Awaiting approval" in unapproved and "Passed" in in_flight
    assert bot.query("SELECT count(*) FROM kvbot_runs") == [(len(stored),)]
