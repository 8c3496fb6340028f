"""What one pull request, runner or restart must not do to the others."""

import psycopg
import pytest

from bot.store.database import open_database
from tests.support.bot import MAINTAINER, OUTSIDER, PASSED, processes_with
from tests.support.project import TESTS, checking, costly

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("sandbox")]

TOKEN = "a-long-enough-token"
SKIPPED = dict.fromkeys(PASSED, "skipped")


def index(bot):
    return bot.get("/", auth=("me", TOKEN)).text


def test_costly_review_holds_up_nobody_and_ends_with_its_run(bot, github, project):
    def readers():
        return processes_with(f"bot.process.bounded\0{bot.server.process.pid}\0")

    heads = [project.propose(costly(number), f"costly-{number}") for number in (1, 2)]
    docs = project.propose({"README.md": "More.\n"}, "docs")
    bot.send(github.open(1, heads[0], "first"), github.open(2, heads[1], "second"))
    bot.wait_for(lambda: len(readers()) == 2)
    bot.send(github.open(3, docs, OUTSIDER))
    bot.wait_for(lambda: bot.conclusions(docs) == SKIPPED)
    assert [bot.conclusions(head)["review"] for head in heads] == [None, None]

    bot.settle(
        github.update(1, "closed", state="closed"), github.update(2, "closed", state="closed")
    )
    assert [bot.conclusions(head)["review"] for head in heads] == ["cancelled"] * 2
    assert not readers() and bot.query("SELECT 1 FROM kvbot_runs WHERE report LIKE '%rule%'") == []


def test_review_past_the_limit_names_it(start_bot, github, project):
    bot, head = start_bot(KVBOT_REVIEW_SECONDS="1"), project.propose(costly(1))
    bot.settle(github.open(1, head, OUTSIDER))
    check = github.checks(head)["kvstore/review"]
    assert check["conclusion"] == "action_required"
    assert "more than 1 second of CPU time. Split it" in check["output"]["title"]


def test_transaction_that_is_left_open_is_ended(start_server, start_runner, github, project):
    """The bot's own engine stands in for that of a runner which froze inside one."""
    bot, head = start_server(), project.propose({TESTS: checking()})
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(lambda: bot.query("SELECT 1 FROM kvbot_assignments"))
    frozen = open_database(bot.url).raw_connection()
    frozen.execute("UPDATE kvbot_assignments SET runner = 'frozen'")
    start_runner("other")
    bot.wait_for(lambda: bot.conclusions(head) == PASSED)
    with pytest.raises(psycopg.Error):
        frozen.commit()
    frozen.invalidate()


def test_runner_of_another_release_gets_no_work_and_the_stall_shows(
    start_server, start_runner, github, project
):
    bot = start_server(KVBOT_OPERATOR_TOKEN=TOKEN, KVBOT_RUNNER_TIMEOUT_SECONDS="5")
    bot.query(
        "INSERT INTO kvbot_runners (id, name, queue, gpus, is_draining, seen_at) "
        "VALUES ('runner-old', 'old', 'cpu', 0, false, 9e9)"
    )
    assert bot.get("/healthz").status_code == 200
    head = project.propose({TESTS: checking()})
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(lambda: bot.get("/healthz").status_code == 503)
    assert "waits in the cpu queue, and nothing moves" in bot.get("/healthz").json()["status"]
    assert "gets no work</span> It runs an older kvbot" in index(bot)
    assert not bot.query("SELECT 1 FROM workflow_status WHERE name = 'test'")

    start_runner("new")
    bot.settle()
    assert bot.conclusions(head) == PASSED
    bot.wait_for(lambda: bot.get("/healthz").status_code == 200)


def test_takeover_keeps_the_cells_that_were_finished(
    start_server, start_runner, github, project, gate
):
    bot = start_server(KVBOT_RUNNER_TIMEOUT_SECONDS="5")
    dying = start_runner("dying", **gate.with_cores(2))
    head = project.propose({TESTS: gate.test(), "tests/test_kvstore_quick.py": checking()})
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(lambda: bot.query("SELECT 1 FROM kvbot_offers WHERE work IS NOT NULL"))
    dying.stop()
    gate.open()
    heir = start_runner("heir")
    bot.settle()
    assert bot.conclusions(head) == PASSED
    said = heir.log.read_text()
    assert "] unit/test_kvstore" in said and "test_kvstore_quick" not in said


def test_base_is_taken_up_again_after_a_restart_of_the_database(
    start_server, start_runner, github, project, gate, postgres
):
    project.extend_main({TESTS: gate.test()})
    bot = start_server(KVBOT_BASE_SECONDS="1", KVBOT_OPERATOR_TOKEN=TOKEN)
    runner = start_runner("only", KVBOT_BASE_SECONDS="1")
    head = project.propose({"tests/test_kvstore_more.py": checking()})
    bot.settle(github.open(1, head, MAINTAINER))
    bot.wait_for(lambda: gate.holds_a_cell() and "running the base sample/mxnet main" in index(bot))

    postgres.stop()
    try:
        gate.open()
        bot.wait_for(lambda: "Could not run a base branch" in runner.log.read_text())
    finally:
        postgres.start()
    bot.wait_for(lambda: "is ready" in runner.log.read_text())
