"""What each released format stored opens whole."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from bot.github import markers
from bot.store.history import History
from bot.store.records import Records
from bot.store.tallies import Tallies
from checks.verdict.document import to_json
from tests.released.comparing import holds
from tests.released.project import commit_all, commit_for_gpus, commit_for_progress
from tests.support.bot import MAINTAINER, OUTSIDER, PASSED

RELEASED = Path(__file__).parents[1] / "released"
FORMATS = sorted(RELEASED.glob("*/database.sql"))
TOKEN = "a-long-enough-token"


def each_of(dumps):
    return pytest.mark.parametrize("dump", dumps, ids=lambda path: path.parent.name)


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


def restore_postgresql(dump, database_url, url=""):
    with psycopg.connect(database_url) as connection:
        connection.execute(with_remote(dump, url))


def restore_github(dump, github):
    """What the release had posted when it was killed."""
    text = dump.with_suffix(".github.json").read_text()
    text = re.sub(r'(?<="url": ")http://[\d.:]+', github.server.url, text)
    for kind, items in json.loads(text).items():
        getattr(github.api, kind).extend(items)


@each_of(FORMATS)
def test_every_stored_report_reads_back_with_all_that_it_held(dump, tmp_path):
    stored = restore(dump, tmp_path / "old.db")
    history = History(f"sqlite:///{tmp_path}/old.db")
    assert any(report["findings"] and report["cells"] for report in stored.values())
    for run_id, report in stored.items():
        assert holds(to_json(history.get(run_id).report), report)


def test_steadiness_goes_to_the_base_branch_of_its_last_run(tmp_path):
    run_id, *_ = restore(RELEASED / "0005/database.sql", tmp_path / "old.db")
    with closing(sqlite3.connect(tmp_path / "old.db")) as database, database:
        database.execute("INSERT INTO kvbot_quarantine VALUES ('a/b', 'unit/a', 99, ?)", [run_id])
    [row] = Tallies(History(f"sqlite:///{tmp_path}/old.db").engine).steadiest(1)
    assert (row["branch"], row["entry"], row["times"]) == ("main", "unit/a", 99)


@pytest.mark.long
@each_of(FORMATS[:2])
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
@each_of([RELEASED / "0002/postgresql.sql"])
@pytest.mark.usefixtures("sandbox")
def test_fleet_finishes_old_runs_that_were_testing_or_awaiting_a_gpu(
    dump, start_server, start_runner, with_card, github, sample, database_url
):
    restore_postgresql(dump, database_url, github.server.url)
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


def test_work_in_flight_reads_back_with_its_finished_cells(database_url):
    restore_postgresql(RELEASED / "0005/postgresql.sql", database_url)
    records, old = Records(History(database_url)), "unit/test_kvstore_old"
    [run] = [run for run in records.history.active() if run.pull.number == 2]
    [work] = records.fleet.assignments(run.id)
    progress = records.fleet.progress(work)
    assert progress.cells["unit/test_kvstore_awaited"] is None
    assert progress.so_far.title.startswith("Failing: `test_pull`. 3 of 4 cells done")
    assert run.progress[work.queue].title.startswith("Failing: `test_pull`. 2 of 4 cells done")
    offered = {cell.id for cell in records.offers.offered(run.id, run.pull.head)}
    assert offered == {"unit/test_kvstore_wrong", "unit/test_kvstore_awaited"}
    helped = records.offers.of_others(run.id, "another runner", [old])[old]
    assert [side.failures[0].test for side in (helped.head, helped.base)] == ["test_pull"] * 2


def posted(api):
    """The key of each of the bot's comments, with its pull request."""
    comments = (*api.comments, *api.review_comments)
    return [(c["number"], key) for c in comments if (key := markers.key_of(c["body"]))]


@pytest.mark.long
@pytest.mark.parametrize("kind", ["database", "postgresql"])
@pytest.mark.usefixtures("sandbox")
def test_successor_of_a_killed_server_finishes_its_runs_and_repeats_no_comment(
    kind, start_bot, github, sample, tmp_path, request
):
    dump, settings = RELEASED / f"0005/{kind}.sql", {"KVBOT_OPERATOR_TOKEN": TOKEN}
    if kind == "postgresql":
        url = request.getfixturevalue("database_url")
        restore_postgresql(dump, url, github.server.url)
        settings |= {"KVBOT_DATABASE_URL": url, "KVBOT_RUNNER_TIMEOUT_SECONDS": "5"}
    else:
        restore(dump, tmp_path / "data/kvbot.db", github.server.url)
    rerun, first_run = commit_for_progress(sample).values()
    github.open(1, rerun, MAINTAINER)
    github.open(2, first_run, MAINTAINER)
    restore_github(dump, github)
    before, checks = posted(github.api), len(github.api.check_runs)
    assert {github.checks(sha)["kvstore/tests"]["status"] for sha in (rerun, first_run)} == {
        "in_progress"
    }

    settings |= {"KVBOT_SWEEP_SECONDS": "3600", "KVBOT_BASE_SECONDS": "3600"}
    bot = start_bot(options=["--with-runner"], **settings)
    bot.settle()

    assert bot.conclusions(rerun) == {"review": "neutral", "tests": "failure", "gpu": "skipped"}
    assert bot.conclusions(first_run) == {"review": "failure", "tests": "failure", "gpu": "skipped"}
    assert bot.query("SELECT stage FROM kvbot_runs") == [("done",)] * 3
    assert len(github.api.check_runs) == checks
    after = posted(github.api)
    assert len(after) == len(set(after)) and set(before) < set(after)
    assert {number for number, _ in set(after) - set(before)} == {2}
    for summary in bot.comments("summary"):
        assert "test_kvstore_wrong` | failed (new" in summary and "2 cells passed" in summary
    ruled = bot.comments("summary")[0]
    assert "Our fork takes it" in ruled and "waived for this commit by `maintainer`" in ruled
    index = bot.get("/", auth=("", TOKEN)).text
    assert "test_kvstore_old" in index.partition("Base branches")[2]
