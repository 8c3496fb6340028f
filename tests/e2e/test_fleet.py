"""A server and runner processes that share a real PostgreSQL, and no disk."""

import json
import signal

import pytest

from bot.demo.server_process import BotProcess
from bot.demo.standin_http import Outage
from checks.model.errors import RunnerError
from tests.support.bot import MAINTAINER, PASSED, wait_for
from tests.support.command import kvbot
from tests.support.driver import StandInDriver
from tests.support.native import with_project
from tests.support.project import EXAMPLE, GPU_TESTS, TESTS, checking, misusing

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("sandbox")]

LENT = "SELECT 1 FROM kvbot_assignments WHERE token IS NOT NULL"


def starts(runner):
    return runner.log.read_text().count("Started on")


def test_two_runners_share_the_work_with_read_only_tokens(
    start_server, start_runner, github, project, gate, postgres
):
    bot = start_server()
    held = project.propose({TESTS: gate.test()}, "held")
    failing = project.propose({TESTS: checking("print('a clue')", "assert out.size == 3")}, "red")
    bot.send(github.open(1, held, MAINTAINER))
    bot.wait_for(lambda: bot.conclusions(held) == {**PASSED, "tests": None})

    first = start_runner("first")
    bot.wait_for(gate.holds_a_cell)
    [lent] = {token for (token,) in bot.query("SELECT token FROM kvbot_assignments") if token}
    read_only = {"permissions": {"contents": "read"}, "repositories": ["mxnet"]}
    assert github.app.scopes[lent] == read_only

    second = start_runner("second")
    bot.send(github.open(2, failing, MAINTAINER))
    bot.wait_for(lambda: bot.conclusions(failing).get("tests"))
    gate.open()
    bot.settle()
    assert (bot.conclusions(held), bot.conclusions(failing)["tests"]) == (PASSED, "failure")
    assert (starts(first), starts(second)) == (1, 1)
    assert not (bot.server.data_dir / "logs").exists()
    [(log_id,), *_] = bot.query("SELECT id FROM kvbot_logs WHERE outcome = 'failed'")
    assert "a clue" in bot.get(f"{bot.page_of(failing)}/logs/{log_id}").text
    assert bot.get(f"{bot.page_of(held)}/logs/{log_id}").status_code == 404

    wait_for(lambda: not bot.query("SELECT 1 FROM kvbot_assignments"))
    folders = (first.data_dir.parent, second.data_dir.parent)
    files = [bot.server.log, *(f for folder in folders for f in folder.rglob("*") if f.is_file())]
    written = b"".join(file.read_bytes() for file in files)
    assert not any(word.encode() in written for word in (*github.app.tokens, postgres.password))
    started = next(json.loads(line) for line in first.log.open() if "Started on" in line)
    assert started["run"] in bot.page_of(held) and started["delivery"]


def test_work_passes_on_from_a_killed_runner_and_from_a_frozen_one(
    start_server, start_runner, github, project, gate
):
    bot, killed = start_server(KVBOT_RUNNER_TIMEOUT_SECONDS="5"), start_runner("killed")
    head = project.propose({TESTS: gate.test()})
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(gate.holds_a_cell)
    frozen = start_runner("frozen")
    killed.stop()
    bot.wait_for(lambda: starts(frozen) and gate.holds_a_cell())

    frozen.process.send_signal(signal.SIGSTOP)
    last = start_runner("last")
    bot.wait_for(lambda: starts(last))
    frozen.process.send_signal(signal.SIGCONT)
    bot.wait_for(lambda: "passed to another runner" in frozen.log.read_text())
    gate.open()
    bot.settle()
    assert bot.conclusions(head) == PASSED
    assert (len(bot.api.check_runs), len(bot.api.comments)) == (3, 1)


def test_sigterm_drains_and_a_restart_takes_its_work_back_at_once(
    start_server, start_runner, github, project, gate
):
    bot, runner = start_server(KVBOT_RUNNER_TIMEOUT_SECONDS="3600"), start_runner("only")
    held = project.propose({TESTS: gate.test()}, "held")
    later = project.propose({TESTS: checking()}, "later")
    bot.send(github.open(1, held, MAINTAINER))
    bot.wait_for(gate.holds_a_cell)
    runner.stop()
    runner.start()
    bot.wait_for(lambda: starts(runner) == 2 and gate.holds_a_cell())

    runner.process.terminate()
    bot.wait_for(lambda: bot.query("SELECT 1 FROM kvbot_runners WHERE is_draining"))
    bot.send(github.open(2, later, MAINTAINER))
    bot.wait_for(lambda: bot.conclusions(later).get("review"))
    gate.open()
    assert runner.process.wait(60) == 0
    bot.wait_for(lambda: bot.conclusions(held) == PASSED)
    assert (starts(runner), bot.query("SELECT 1 FROM kvbot_runners")) == (2, [])

    runner.start()
    bot.settle()
    assert bot.conclusions(later) == PASSED


def test_run_outlives_a_restart_of_the_database_and_of_the_server(
    start_server, start_runner, github, project, gate, postgres
):
    bot, runner = start_server(KVBOT_RUNNER_TIMEOUT_SECONDS="5"), start_runner("only")
    head = project.propose({TESTS: gate.test()})
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(gate.holds_a_cell)
    bot.server.stop()
    bot.server.start()

    postgres.stop()
    try:
        assert bot.get("/healthz").status_code == 503
        assert "kvbot_database_up 0" in bot.get("/metrics").text
        gate.open()
        bot.wait_for(lambda: runner.log.read_text().count("Cannot save the result") > 3)
    finally:
        postgres.start()
    bot.settle()
    assert (bot.conclusions(head), starts(runner)) == (PASSED, 1)
    bot.wait_for(lambda: bot.query("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'"))
    with pytest.raises(RunnerError, match="Another server is using this database"):
        settings = bot.server.environment | {"KVBOT_DATA_DIR": "other"}
        BotProcess(runner.data_dir / "rival", settings, ["serve", "--port", "0"])


def test_old_backlog_survives_a_moment_without_a_runner(
    start_server, start_runner, github, project
):
    bot, runner = start_server(KVBOT_RUNNER_WAIT_SECONDS="60"), start_runner("only")
    head = project.propose({TESTS: checking()})
    runner.process.terminate()
    runner.process.wait()
    bot.send(github.open(1, head, MAINTAINER))
    ageing = "UPDATE kvbot_assignments SET since = 0 WHERE token IS NOT NULL RETURNING 1"
    bot.wait_for(lambda: bot.query(ageing))
    runner.start()
    bot.settle()
    assert bot.conclusions(head) == PASSED


def stop_long_before_lending(bot):
    bot.wait_for(lambda: bot.query(LENT))
    bot.server.stop()
    bot.query(
        "UPDATE kvbot_assignments SET since = 0, token = NULL, renew_token_at = 0 RETURNING 1"
    )


def test_servers_absence_is_blamed_on_neither_github_nor_a_runner(
    start_server, start_runner, github, project, with_card
):
    bot, gpu = start_server(), start_runner("gpu", "gpu", **with_card("8.0"))
    gpu.process.send_signal(signal.SIGSTOP)
    head = project.propose({GPU_TESTS: checking(), TESTS: checking()})
    bot.send(github.open(1, head, MAINTAINER))
    stop_long_before_lending(bot)
    bot.server.start()
    start_runner("cpu")
    bot.wait_for(lambda: bot.conclusions(head).get("tests"))
    assert bot.conclusions(head)["tests"] == "success"
    assert bot.query("SELECT state FROM kvbot_assignments WHERE queue = 'gpu'") == [("waiting",)]


def test_work_that_github_gives_no_token_for_concludes_with_the_reason(
    start_server, github, project
):
    bot, head = start_server(), project.propose({TESTS: checking()})
    bot.send(github.open(1, head, MAINTAINER))
    stop_long_before_lending(bot)
    github.server.outages.append(Outage("access_tokens", 503, times=-1))
    bot.server.environment["KVBOT_RUNNER_WAIT_SECONDS"] = "3"
    bot.server.start()
    bot.wait_for(lambda: bot.query("SELECT stage FROM kvbot_runs") == [("broken",)])
    github.server.outages.clear()
    bot.settle()
    assert bot.conclusions(head)["tests"] == "action_required"
    assert "GitHub gave no token to fetch the code with in 3 seconds" in bot.summary


def test_work_that_no_runner_takes_concludes_with_the_reason(
    start_server, start_runner, github, project, with_card
):
    bot = start_server()
    assert "No runner has joined yet" in bot.server.log.read_text()
    head = project.propose({GPU_TESTS: checking(), TESTS: checking()})
    bot.send(github.open(1, head, MAINTAINER))
    at_once = {"review": "success", "tests": None, "gpu": "action_required"}
    bot.wait_for(lambda: bot.conclusions(head) == at_once)

    bot.wait_for(lambda: bot.query(LENT))
    bot.server.stop()
    bot.server.environment["KVBOT_RUNNER_WAIT_SECONDS"] = "3"
    bot.server.start()
    bot.settle()
    assert bot.conclusions(head)["tests"] == "action_required"
    assert "No CPU runner took the work within 3 seconds" in bot.summary

    start_runner("cpu")
    start_runner("gpu", "gpu", **with_card("8.0")).stop()
    bot.settle(github.comment(1, MAINTAINER, "/rerun-kvtests"))
    assert bot.conclusions(head) == {**PASSED, "gpu": "action_required"}
    title = github.checks(head)["kvstore/gpu"]["output"]["title"]
    assert "No GPU runner took the work within 3 seconds" in title


def test_runner_whose_cards_fail_takes_no_gpu_work_until_they_pass(
    start_server, start_runner, github, project, with_card, tmp_path
):
    driver, token = StandInDriver(tmp_path / "cuda"), "an operator's token"
    driver.fail("busy")
    (settings := tmp_path / "gpu.toml").write_text(f'[runner]\nlibraries = ["{driver.folder}"]')
    bot = start_server(KVBOT_OPERATOR_TOKEN=token)
    start_runner("cpu")
    gpu = start_runner("gpu", "gpu", **with_card("8.0"), KVBOT_CONFIG=str(settings))
    gpu.process.send_signal(signal.SIGSTOP)
    head = project.propose({GPU_TESTS: checking(), TESTS: checking()})
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(lambda: bot.conclusions(head) == {**PASSED, "gpu": None})
    gpu.process.send_signal(signal.SIGCONT)
    bot.settle()
    assert bot.conclusions(head) == {**PASSED, "gpu": "action_required"}
    assert "a card is busy" in bot.summary

    def is_listed_as_faulty():
        return "takes no GPU work" in bot.get("/", auth=("", token)).text

    bot.wait_for(is_listed_as_faulty)
    bot.settle(github.comment(1, MAINTAINER, "/rerun-kvtests"))
    assert bot.conclusions(head) == {**PASSED, "gpu": "action_required"}
    assert gpu.log.read_text().count("Started on gpu") == 1
    driver.mend()
    bot.wait_for(lambda: not is_listed_as_faulty())


def test_runner_whose_cards_the_wheel_has_no_code_for_takes_no_work(
    start_server, start_runner, github, project, with_card
):
    bot, gpu = start_server(), start_runner("gpu", "gpu", **with_card("9.0"))
    head = project.propose({GPU_TESTS: checking()})
    bot.send(github.open(1, head, MAINTAINER))
    start_runner("cpu")
    bot.settle()
    assert bot.conclusions(head)["gpu"] == "action_required"
    assert "has no code for the runner's" in bot.summary
    assert "Started on gpu" not in gpu.log.read_text()


def test_cells_that_a_gpu_runner_ran_decide_the_gpu_check(
    start_server, start_runner, github, sample, with_card
):
    # With `build.command` no CUDA wheel is needed. The cell uses no card, and only sees its name.
    with_project(sample)
    bot = start_server()
    start_runner("cpu")
    start_runner("gpu", "gpu", **with_card("8.0"))
    sees = "assert __import__('os').environ['CUDA_VISIBLE_DEVICES'] in {!r}".format
    for number, (visible, conclusion) in enumerate([(["GPU-aa"], "success"), ([""], "failure")]):
        head = sample.propose({GPU_TESTS: checking(sees(visible))}, f"change-{number}")
        bot.settle(github.open(number + 1, head, MAINTAINER))
        assert bot.conclusions(head) == {"review": "success", "tests": "skipped", "gpu": conclusion}
    assert "`test_pull` fails in `gpu/test_kvstore_gpu`" in bot.api.review_comments[-1]["body"]


def test_runner_that_cannot_do_the_work_says_why_and_does_not_join(database_url, tmp_path):
    def refusal(queue, **settings):
        done = kvbot("runner", "--queue", queue, KVBOT_DATA_DIR=tmp_path, **settings)
        return done.returncode, done.stderr

    status, said = refusal("cpu")
    assert status == 2 and "needs the server's PostgreSQL" in said
    status, said = refusal("gpu", KVBOT_DATABASE_URL=database_url, CUDA_VISIBLE_DEVICES="")
    assert status == 3 and "has no GPU" in said
    status, said = refusal("cpu", KVBOT_DATABASE_URL=database_url.replace("kvbot:", "kvbot:x"))
    assert status == 2 and "password authentication failed" in said


def test_review_waits_for_a_database_that_went_away(start_server, github, project, postgres):
    bot, head = start_server(), project.propose({EXAMPLE: misusing()})
    github.server.outages.append(git_outage := Outage("git", times=-1))
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(lambda: git_outage.times < -1)
    postgres.stop()
    try:
        github.server.outages.clear()
        bot.wait_for(lambda: "Cannot review" in bot.server.log.read_text())
    finally:
        postgres.start()
    bot.settle()
    assert bot.conclusions(head)["review"] == "failure"
