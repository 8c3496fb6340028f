import json
import logging
import sys

import pytest
from hypothesis import given

from bot.process.logbook import Formatter, about
from tests.support.hostile import HOSTILE

SECRET = 'a "long" secret'


def line(message, as_json=True, error=None):
    record = logging.LogRecord("bot", logging.INFO, "", 0, "%s", (message,), error)
    return Formatter(as_json, [SECRET, "a"]).format(record)


@given(HOSTILE, HOSTILE)
def test_any_text_makes_one_line_with_its_ids_and_without_the_secret(before, after):
    with about(delivery="d"), about(run="r"):
        logged = line(before + SECRET + after)
    entry = json.loads(logged)
    assert (entry["delivery"], entry["run"], entry["level"]) == ("d", "r", "info")
    for text in (logged, line(before + SECRET + after, as_json=False)):
        assert len(text.splitlines()) == 1 and "long" not in text
    assert "run" not in json.loads(line(before))


@pytest.mark.parametrize(
    "text",
    [
        "token ghs_hush0123456789",
        "github_pat_11AA_hush0123",
        "postgresql://kvbot:hu@hush@db/kvbot",
        "Authorization: Basic hush==",
        "-----BEGIN RSA PRIVATE KEY-----\nhush\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_credentials_are_hidden_by_their_form_in_messages_and_traces(text):
    try:
        raise ValueError(text)
    except ValueError:
        logged = line(f"a failure: {text}", error=sys.exc_info())
    assert "hush" not in logged and "a failure" in logged and "ValueError" in logged
