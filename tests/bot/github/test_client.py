import logging
import socket

import pytest
from urllib3.exceptions import MaxRetryError, ProtocolError, SSLError

from bot.demo.standin import StandIn
from bot.github.client import OPTIONS, GitHub
from bot.github.errors import GitHubError, Moved
from bot.github.repository import Comment, InlineComment
from bot.model.credentials import TokenCredentials


@pytest.mark.parametrize("error", [SSLError("cut short"), ProtocolError("hung up")])
def test_write_that_may_have_landed_is_never_resent_blindly(error):
    with pytest.raises((MaxRetryError, type(error))):
        OPTIONS["retry"].increment("POST", "/", error=error)


def test_write_that_times_out_is_given_time_to_land(monkeypatch):
    monkeypatch.setitem(OPTIONS, "timeout", 1)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        github = GitHub(f"http://127.0.0.1:{silent.getsockname()[1]}", TokenCredentials("token"))
        with pytest.raises(GitHubError) as raised, github.repository("a/b", None) as client:
            client.add_comment(1, "Text.")
    assert (raised.value.is_refusal, raised.value.wait_seconds) == (False, 20)


def test_write_to_a_renamed_repository_is_an_error(empty, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with StandIn("a/b", empty) as stand_in:
        stand_in.rename("a/c")
        github = GitHub(stand_in.server.api_url, TokenCredentials(stand_in.app.personal_token))
        with pytest.raises(Moved), github.repository("a/b", None) as client:
            client.set_status("1" * 40, {"state": "success", "context": "a", "description": ""})


def test_dry_run_logs_each_kind_of_write_and_sends_none(empty, monkeypatch, caplog):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    caplog.set_level(logging.INFO, "bot")
    sha, inline = "1" * 40, InlineComment("a.py", 1, "Text.")
    check = {"status": "in_progress", "output": {"title": "Text."}}
    with StandIn("a/b", empty) as stand_in:
        token = TokenCredentials(stand_in.app.personal_token)
        with GitHub(stand_in.server.api_url, token, is_dry=True).repository("a/b", None) as client:
            client.add_comment(1, "Text.")
            client.edit_comment(1, Comment(2, "Text."))
            client.edit_inline_comment(1, Comment(2, "Text."))
            client.add_review(1, sha, "Text.", [inline, inline])
            client.add_inline_comment(1, sha, inline)
            client.react(1, 2, is_inline=False)
            client.add_check("name", sha, check)
            client.edit_check(3, check)
            client.set_status(sha, {"state": "error", "context": "name", "description": "Text."})
        assert (stand_in.server.requests, stand_in.server.rejections) == ([], [])
    assert [message.split()[0] for message in caplog.messages] == ["Would"] * 10
