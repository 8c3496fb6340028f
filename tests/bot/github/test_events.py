import json
import re
from dataclasses import asdict, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.github.events import (
    Event,
    MalformedPayload,
    decode_payload,
    is_authentic,
    parse_event,
    parse_queue_branch,
)

SHA = "a" * 40
PAYLOAD = {
    "action": "created",
    "repository": {"full_name": "Owner/Name"},
    "installation": {"id": 7},
    "sender": {"login": "user"},
    "pull_request": {
        "number": 1,
        "head": {"sha": SHA},
        "base": {"ref": "main"},
        "user": {"login": "user"},
    },
    "issue": {"number": 1, "pull_request": {}},
    "comment": {"id": 5, "body": "/rerun-kvtests unit/*", "user": {"login": "user"}},
    "check_suite": {"head_sha": SHA},
}
ACTIONS = {"pull_request": "opened", "issue_comment": "created", "check_suite": "rerequested"}


def changed(kind, path, value):
    payload = json.loads(json.dumps(PAYLOAD | {"action": ACTIONS[kind]}))
    *outer, last = path.split(".")
    holder = payload
    for key in outer:
        holder = holder[key]
    holder[last] = value
    return payload


def paths(data, prefix=""):
    for key, value in data.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from paths(value, f"{prefix}{key}.")


def test_signature_with_the_vector_from_githubs_documentation():
    secret, body = "It's a Secret to Everybody", b"Hello, World!"
    good = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert [is_authentic(secret, body, s) for s in (good, good[:-1], "", "é")] == [
        True,
        False,
        False,
        False,
    ]


@pytest.mark.parametrize("kind", ACTIONS)
def test_event_survives_storage(kind):
    event = parse_event(kind, PAYLOAD | {"action": ACTIONS[kind]})
    assert event.repository == "owner/name"
    assert Event.from_json(json.loads(json.dumps(asdict(event)))) == event


@pytest.mark.parametrize(
    ("kind", "path", "value"),
    [
        ("pull_request", "action", "labeled"),
        ("pull_request", "action", "edited"),
        ("issue_comment", "action", "edited"),
        ("issue_comment", "issue.pull_request", None),
        ("issue_comment", "comment.user.type", "Bot"),
        ("issue_comment", "comment.body", "<!-- kvbot:reply:1 -->\n\n/rerun-kvtests"),
        ("check_suite", "action", "completed"),
    ],
)
def test_event_that_asks_nothing(kind, path, value):
    assert parse_event(kind, changed(kind, path, value)) is None


@pytest.mark.parametrize(
    ("path", "value"), [("head.sha", "--upload-pack=x"), ("base.ref", "a:b"), ("number", True)]
)
def test_value_that_git_could_misread_is_malformed(path, value):
    with pytest.raises(MalformedPayload, match=path):
        parse_event("pull_request", changed("pull_request", f"pull_request.{path}", value))


@given(
    st.sampled_from(list(ACTIONS)),
    st.sampled_from(list(paths(PAYLOAD))),
    st.none() | st.booleans() | st.integers() | st.text() | st.just([]) | st.just({}),
)
def test_any_damaged_field_is_malformed_ignored_or_storable(kind, path, value):
    try:
        event = parse_event(kind, changed(kind, path, value))
    except MalformedPayload as error:
        assert "missing" in str(error)
    else:
        assert event is None or Event.from_json(json.loads(json.dumps(asdict(event)))) == event


@given(st.from_regex(r"[\w./-]{1,20}", fullmatch=True) | st.just(f"a/pr-1-{SHA}") | st.text())
def test_queue_branch_is_the_same_entry_as_its_event(base):
    group = {"head_sha": SHA, "base_ref": f"refs/heads/{base}"}
    branch = {"ref": f"refs/heads/gh-readonly-queue/{base}/pr-9-{'b' * 40}", "object": {"sha": SHA}}
    group["head_ref"] = branch["ref"]
    payload = PAYLOAD | {"action": "checks_requested", "merge_group": group}
    try:
        listed = parse_queue_branch("owner/name", branch)
    except MalformedPayload:
        assert not re.fullmatch(r"[\w./-]{1,255}", base)
    else:
        announced = parse_event("merge_group", payload).pull
        assert listed == replace(announced, title="Pull request #9")
        assert listed.queued == announced.queued == 9


@given(st.binary(max_size=30) | st.just(b"[" * 100_000), st.booleans())
def test_any_body_is_an_object_or_malformed(body, is_form):
    try:
        assert isinstance(decode_payload(body, is_form), dict)
    except MalformedPayload as error:
        assert str(error).startswith("the ")
