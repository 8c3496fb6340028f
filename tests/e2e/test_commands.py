"""Overrides, dismissals and help, through the real server."""

import re

import pytest

from tests.support.bot import MAINTAINER, OUTSIDER
from tests.support.project import EXAMPLE, TESTS, checking, misusing

pytestmark = pytest.mark.long
TOKEN = "a-long-enough-token"


def test_override_lasts_until_the_next_push(start_bot, github, project):
    bot, head = start_bot(), project.propose({TESTS: checking()})
    bot.settle(github.open(1, head, OUTSIDER))
    offered = github.checks(head)["kvstore/tests"]["output"]["summary"]
    line = re.search("^/kvbot override .*", offered, re.MULTILINE)[0].replace("REASON", "Ran it")
    bot.settle(github.comment(1, OUTSIDER, line))
    bot.settle(github.comment(1, OUTSIDER, "/kvbot help"))
    assert bot.conclusions(head)["tests"] == "action_required"
    refusal, helped = bot.comments("reply")
    assert "Only maintainers" in refusal and "`/kvbot dismiss [ID] REASON`" in helped

    bot.settle(delivery := github.comment(1, MAINTAINER, line), delivery)
    assert bot.conclusions(head) == {"review": "success", "tests": "neutral", "gpu": "skipped"}
    assert len(bot.api.reactions) == 1
    assert "waived for this commit by `maintainer`: `Ran it`" in bot.summary
    assert "Ran it" in bot.get(bot.page_of(head)).text

    later = project.propose({TESTS: checking()}, "later")
    bot.settle(github.push(1, later))
    bot.settle(github.push(1, head))
    assert {bot.conclusions(sha)["tests"] for sha in (head, later)} == {"action_required"}


def test_override_carries_into_the_queue_and_to_the_entries_behind(bot, github, project):
    head = project.propose({EXAMPLE: misusing()})
    bot.settle(github.open(1, head, OUTSIDER))
    bot.settle(github.comment(1, MAINTAINER, f"/kvbot override review {head} Known"))
    entries = ({EXAMPLE: f"# Moved.\n{misusing()}"}, {"README.md": ""}, {EXAMPLE: misusing(2)})
    parent, found = "main", []
    for number, files in enumerate(entries, 1):
        parent = project.propose(files, f"entry-{number}", parent)
        bot.settle(github.merge_group(parent, number=number))
        found.append(bot.conclusions(parent)["review"])
    assert found == ["neutral", "neutral", "failure"]


def test_dismissal_holds_across_pushes_and_is_counted(start_bot, github, project):
    bot, head = start_bot(KVBOT_OPERATOR_TOKEN=TOKEN), project.propose({EXAMPLE: misusing(2)})
    bot.settle(github.open(1, head, OUTSIDER))
    first, second = bot.api.review_comments
    bot.settle(github.reply(first, MAINTAINER, "/kvbot dismiss Our fork takes it"))
    assert "Dismissed by `maintainer`" in first["body"]
    assert bot.conclusions(head)["review"] == "failure"
    finding = re.search(r"id `(\w+)`", second["body"])[1]
    bot.settle(github.comment(1, MAINTAINER, f"/kvbot dismiss {finding} This too"))
    assert (bot.conclusions(head)["review"], len(bot.api.reactions)) == ("success", 2)

    later = project.propose({EXAMPLE: "# Moved down.\n" + misusing(2)}, "later")
    bot.settle(github.push(1, later))
    assert bot.conclusions(later)["review"] == "success"
    assert "Our fork takes it" in bot.summary
    index = bot.get("/", auth=("", TOKEN)).text
    assert re.search(r"unknown-keyword</code>.*<td>2</td>", index)


def test_sweep_finds_a_reply_for_which_the_app_gets_no_event(start_bot, github, project):
    bot, head = start_bot(KVBOT_SWEEP_SECONDS="1"), project.propose({EXAMPLE: misusing()})
    bot.settle(github.open(1, head, OUTSIDER))
    # GitHub's times have whole seconds, and a command must be later than the first run.
    bot.query("UPDATE kvbot_runs SET created_at = created_at - 2")
    github.reply(bot.api.review_comments[0], MAINTAINER, "/kvbot dismiss Our fork takes it")
    bot.wait_for(lambda: bot.conclusions(head)["review"] == "success")


def test_with_a_token_a_waived_status_says_so_unless_overrides_are_off(start_bot, github, project):
    bot, head = start_bot(as_app=False), project.propose({EXAMPLE: misusing()})
    bot.settle(github.open(1, head, OUTSIDER))
    bot.settle(github.comment(1, MAINTAINER, f"/kvbot override review {head} Known"))
    *_, status = (s for s in bot.api.statuses if s["context"] == "kvstore/review")
    assert (status["state"], status["description"]) == ("success", "Waived by maintainer: Known")
    bot.server.stop()
    bot.server.environment["KVBOT_OVERRIDE"] = "off"
    bot.server.start()
    bot.settle(github.comment(1, MAINTAINER, f"/kvbot override tests {head} Known"))
    assert "switched overrides off" in bot.comments("reply")[0]


@pytest.mark.usefixtures("sandbox")
def test_rerun_of_one_test_keeps_the_failures_of_the_others(start_bot, github, project):
    red = "\n\ndef test_red():\n    assert mx.kv.create().rank == 1\n"
    bot, head = start_bot(), project.propose({TESTS: checking() + red})
    bot.settle(github.open(1, head, MAINTAINER))
    bot.settle(github.comment(1, MAINTAINER, "/rerun-kvtests unit/test_kvstore::test_pull"))
    assert bot.conclusions(head)["tests"] == "failure"
    assert "`test_pull` passed this time, but other tests had failed" in bot.summary
