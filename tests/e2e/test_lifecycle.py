"""Approval, reruns, cancellation and recovery."""

import re
import shutil
import uuid

import pytest

from bot.demo import repository
from bot.demo.standin_http import Outage
from tests.support.bot import MAINTAINER, OUTSIDER, processes_with, wait_for

QUICK = "\n\ndef test_quick():\n    assert mx.kv.create().rank == 0\n"


def with_quick_test(sample, more=""):
    return {repository.UNIT_TESTS: sample.read("main", repository.UNIT_TESTS) + QUICK + more}


def sleeper():
    """A test that starts a long-lived child, and the word by which to find that."""
    word = f"kvbot-test-{uuid.uuid4().hex}"
    text = f"""
        import subprocess, sys

        def test_sleeps():
            command = [sys.executable, "-c", "import time; time.sleep(600)", "{word}"]
            assert subprocess.run(command).returncode == 0
    """
    return {repository.UNIT_TESTS: text}, word


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_outsiders_code_runs_only_on_the_commit_that_was_approved(bot, github, sample):
    head = sample.propose(with_quick_test(sample))
    bot.settle(github.open(1, head, OUTSIDER))
    assert bot.conclusions(head) == {
        "review": "success",
        "tests": "action_required",
        "gpu": "skipped",
    }
    line = f"/rerun-kvtests {head}"
    assert f"\n{line}\n" in bot.summary

    bot.settle(
        github.comment(1, OUTSIDER, line),
        github.comment(1, OUTSIDER, line),
        github.comment(1, MAINTAINER, "/rerun-kvtests"),
        github.comment(1, MAINTAINER, f"> {line}"),
        github.comment(1, "helper[bot]", line),
        github.click_rerun(github.checks(head)["kvstore/tests"], MAINTAINER),
    )
    assert len(bot.comments("reply")) == 2
    assert len(bot.api.check_runs) == 3
    assert bot.api.reactions == []
    assert not (bot.server.data_dir / "logs").exists()

    github.server.outages.append(Outage("POST .*reactions", after_write=True))
    approval = github.comment(1, MAINTAINER, f"Looks safe.\n  /RERUN-kvtests   {head[:8]} ")
    bot.settle(approval, approval)
    assert bot.conclusions(head)["tests"] == "success"
    assert (len(bot.api.check_runs), len(bot.api.reactions)) == (6, 1)

    bot.settle(github.comment(1, OUTSIDER, "/rerun-kvtests"))
    assert len(bot.api.check_runs) == 9
    assert "cached" not in bot.summary

    later = sample.propose(with_quick_test(sample, "# More.\n"))
    bot.settle(github.push(1, later), github.comment(1, MAINTAINER, line))
    assert bot.conclusions(later)["tests"] == "action_required"
    assert "is not the head" in bot.comments("reply")[-1]


@pytest.mark.usefixtures("sandbox")
@pytest.mark.long
def test_partial_rerun_keeps_the_other_cells_red(bot, github, sample):
    failing = "tests/test_kvstore_red.py"
    head = sample.propose(
        {**with_quick_test(sample), failing: "def test_red():\n    assert 1 == 2\n"}
    )
    bot.settle(github.open(1, head, MAINTAINER))

    def cells_run_by(delivery):
        shutil.rmtree(bot.server.data_dir / "logs")
        bot.settle(delivery)
        assert bot.conclusions(head)["tests"] == "failure"
        return {log.name.split("-")[1] for log in bot.server.data_dir.glob("logs/*/*.log")}

    assert cells_run_by(github.comment(1, MAINTAINER, "/rerun-kvtests failed")) == {
        "test_kvstore_red"
    }
    assert cells_run_by(github.comment(1, MAINTAINER, "/rerun-kvtests */test_kvstore")) == {
        "test_kvstore"
    }
    button = github.click_rerun(github.checks(head)["kvstore/tests"], MAINTAINER)
    assert cells_run_by(button) == {"test_kvstore", "test_kvstore_red"}

    typo = github.comment(1, MAINTAINER, "/rerun-kvtests dist/nothing")
    bot.settle(typo, typo)
    bot.settle(github.comment(1, MAINTAINER, "/rerun-kvtests please"))
    no_match, nonsense = bot.comments("reply")
    assert "`unit/test_kvstore_red`" in no_match
    assert "Usage:" in nonsense


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_push_draft_and_close_each_cancel_the_run_and_end_its_processes(bot, github, sample):
    files, word = sleeper()
    head = sample.propose(files)
    readme = sample.propose({"README.md": "More.\n"}, "readme")
    endings = [
        lambda number: github.push(number, readme),
        lambda number: github.update(number, "converted_to_draft", draft=True),
        lambda number: github.update(number, "closed", state="closed"),
    ]
    for number, end in enumerate(endings, 1):
        bot.send(github.open(number, head, MAINTAINER))
        bot.wait_for(lambda: processes_with(word))
        bot.settle(end(number))
        assert bot.conclusions(head)["tests"] == "cancelled"
        wait_for(lambda: not processes_with(word), seconds=10)


@pytest.mark.long
def test_events_out_of_order_leave_the_newest_head_reviewed(bot, github, sample):
    first = sample.propose({"README.md": "One.\n"})
    second = sample.propose({"README.md": "Two.\n"})
    opened = github.open(1, first, OUTSIDER)
    closed = github.update(1, "closed", state="closed")
    github.update(1, "reopened", state="open")
    bot.settle(github.push(1, second), closed, opened)
    assert bot.conclusions(first) == {}
    assert [check["conclusion"] for check in bot.api.check_runs] == ["skipped"] * 3


@pytest.mark.usefixtures("sandbox")
def test_killed_server_leaves_no_process_and_loses_no_delivery(bot, github, sample):
    files, word = sleeper()
    head = sample.propose(files)
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(lambda: processes_with(word))
    other = sample.propose({"README.md": "More.\n"}, "readme")
    opened = github.open(2, other, OUTSIDER)
    with github.server.lock:
        bot.send(opened)
        bot.server.stop()
    wait_for(lambda: not processes_with(word), seconds=10)

    bot.server.start()
    bot.wait_for(lambda: processes_with(word))
    bot.settle(github.update(1, "closed", state="closed"))
    assert set(bot.conclusions(other).values()) == {"skipped"}
    assert len(bot.api.check_runs) == 6


@pytest.mark.long
def test_without_a_sandbox_code_runs_only_if_the_operator_allows(
    start_bot, github, sample, tmp_path
):
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in ("git", "env", "sh"):
        (tools / name).symlink_to(shutil.which(name))
    head = sample.propose(with_quick_test(sample))

    bot = start_bot(PATH=str(tools))
    bot.settle(github.open(1, head, MAINTAINER))
    assert bot.conclusions(head) == {
        "review": "success",
        "tests": "action_required",
        "gpu": "skipped",
    }
    assert "without a sandbox" in github.checks(head)["kvstore/tests"]["output"]["title"]
    bot.server.stop()

    bot = start_bot(PATH=str(tools), KVBOT_ALLOW_UNSANDBOXED="1")
    bot.settle(github.comment(1, MAINTAINER, "/rerun-kvtests"))
    assert bot.conclusions(head)["tests"] == "success"
    assert "ran without a sandbox" in bot.summary


@pytest.mark.long
def test_older_run_that_publishes_late_does_not_cover_the_newer_ones_checks(bot, github, sample):
    head = sample.propose({"README.md": "More.\n"})
    limit = Outage("GET .*check-runs", 503, headers={"Retry-After": "5"})
    github.server.outages.append(limit)
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(lambda: not limit.times)
    bot.settle(github.comment(1, MAINTAINER, "/rerun-kvtests"))
    newest = re.findall(r"Run (\w+): sample", bot.server.log.read_text())[-1]
    assert {check["external_id"] for check in github.checks(head).values()} == {newest}
