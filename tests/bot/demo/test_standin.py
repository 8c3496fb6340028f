"""The stand-in is only worth something if it refuses what GitHub refuses."""

import re

import pytest

from bot.demo.standin import StandIn
from bot.demo.standin_http import Outage
from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.github.repository import InlineComment
from bot.settings.service import server_settings
from tests.support import schema

ANNOTATION = {
    "path": "a",
    "start_line": 1,
    "end_line": 1,
    "annotation_level": "warning",
    "message": "m",
}
STATUS = {"state": "error", "context": "n", "description": "d"}


@pytest.fixture
def stand_in(empty):
    empty.extend_main({"a": "line\n" * 20})
    with StandIn("a/b", empty, schema.validate, page_size=2) as github:
        github.open(1, empty.propose({"a": "line\n" * 20 + "more\n"}), "author")
        yield github


@pytest.fixture
def client(stand_in, tmp_path):
    settings = server_settings(stand_in.settings(tmp_path) | {"KVBOT_WEBHOOK_SECRET": "s"})
    with GitHub(settings.api_url, settings.credentials).repository("a/b", None) as repository:
        yield repository


def output(**fields):
    return {"status": "queued", "output": {"title": "t", "summary": "s", **fields}}


@pytest.mark.parametrize(
    ("write", "why"),
    [
        (lambda c, sha: c.add_comment(1, "x" * 65_537), "too long"),
        (
            lambda c, sha: c.add_review(1, sha, "b", [InlineComment("a", 17, "b")]),
            "part of the diff",
        ),
        (
            lambda c, sha: c.add_check("n", sha, output(annotations=[ANNOTATION] * 51)),
            "too long|50",
        ),
        (lambda c, sha: c.add_check("n", sha, output(sumary="s")), "schema"),
        (
            lambda c, sha: c.add_check("n", sha, output() | {"status": "completed"}),
            "conclusion|schema",
        ),
        (lambda c, sha: c.set_status(sha, STATUS | {"state": "skipped"}), "schema"),
        (lambda c, sha: c.set_status(sha, STATUS | {"description": "x" * 141}), "too long"),
    ],
)
def test_request_is_rejected(stand_in, client, write, why):
    stand_in.app.installation["permissions"]["statuses"] = "write"
    with pytest.raises(GitHubError) as raised:
        write(client, stand_in.api.pulls[1].head)
    assert raised.value.status == 422
    assert re.search(why, stand_in.server.rejections[0])


def test_write_can_be_stored_and_then_answered_with_502_and_is_not_resent(stand_in, client):
    stand_in.server.outages.append(Outage("POST .*comments", after_write=True))
    with pytest.raises(GitHubError, match="502"):
        client.add_comment(1, "0")
    for text in "1234":
        client.add_comment(1, text)
    assert [comment.body for comment in client.own_comments(1)] == list("01234")
    assert sum(r.startswith("GET") and "comments" in r for r in stand_in.server.requests) == 3


@pytest.mark.parametrize(
    ("status", "headers", "wait"), [(403, {"Retry-After": "7"}, 7), (429, {}, 60), (503, {}, 0)]
)
def test_rate_limit_says_how_long_to_wait(stand_in, client, status, headers, wait):
    stand_in.server.outages.append(Outage("pulls", status, headers=headers))
    with pytest.raises(GitHubError) as raised:
        client.pull_request(1)
    assert raised.value.wait_seconds == wait
