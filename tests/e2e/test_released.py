"""What each released format stored opens whole."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from bot.store.history import History
from checks.verdict.document import to_json
from tests.released.project import commit_all, commit_for_gpus
from tests.support.bot import MAINTAINER, OUTSIDER, PASSED

RELEASED = Path(__file__).parents[1] / "released"
FORMATS = sorted(RELEASED.glob("*/database.sql"))
each_format = pytest.mark.parametrize("dump", FORMATS, ids=lambda path: path.parent.name)


def with_remote(dump, url):
    """Stored work names the git address of the GitHub that stood in when the dump was made."""
    return re.sub(r'(?<="git_url": ")http://[\d.:]+', url, dump.read_text())


def restore(dump, path, url=""):
    """Gives the stored reports, by run."""
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(with_remote(dump, url))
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
        assert holds(to_json(history.get(run_id).report), report)


@pytest.mark.long
@each_format
@pytest.mark.usefixtures("sandbox")
def test_server_shows_old_runs_and_finishes_the_one_in_flight(
    dump, start_bot, github, sample, tmp_path
):
    stored = restore(dump, tmp_path / "data/kvbot.db", github.server.url)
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


@pytest.mark.long
@pytest.mark.parametrize(
    "dump", sorted(RELEASED.glob("*/postgresql.sql")), ids=lambda path: path.parent.name
)
@pytest.mark.usefixtures("sandbox")
def test_fleet_finishes_old_runs_that_were_testing_or_awaiting_a_gpu(
    dump, start_server, start_runner, with_card, github, sample, database_url
):
    with psycopg.connect(database_url) as connection:
        connection.execute(with_remote(dump, github.server.url))
    heads = commit_for_gpus(sample)
    for number, head in enumerate(heads.values(), 1):
        github.open(number, head, MAINTAINER)
    bot = start_server(KVBOT_RUNNER_TIMEOUT_SECONDS="5")
    start_runner("cpu")
    bot.wait_for(lambda: bot.conclusions(heads["in_flight"]) == {**PASSED, "gpu": None})
    assert bot.query("SELECT stage FROM kvbot_runs") == [("awaiting_gpu",)] * 2

    start_runner("gpu", "gpu", **with_card("9.0"))
    bot.settle()
    for head in heads.values():
        assert bot.conclusions(head) == {**PASSED, "gpu": "action_required"}
        assert "no code for the runner's" in github.checks(head)["kvstore/gpu"]["output"]["title"]
