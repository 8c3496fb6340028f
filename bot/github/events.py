"""Verifies and reads webhook deliveries. No I/O."""

import hashlib
import hmac
import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from urllib.parse import parse_qs

from bot.github.markers import has_marker, is_reply
from bot.model.commands import BotCommand, Rerun, parse_bot_command, parse_rerun
from bot.model.runs import PullRequest
from checks.model import upgrades
from checks.model.phrases import printable, shorten
from checks.model.stored import Stored

RERUN_BUTTON = "rerun"
# The action of the server's own event for a pull request whose base branch has moved.
RETEST = "retest"
QUEUE_BRANCHES = "heads/gh-readonly-queue"
_PULL_ACTIONS = (
    *("opened", "reopened", "synchronize", "ready_for_review"),
    *("edited", "closed", "converted_to_draft"),
)
_INLINE_COMMENT = "pull_request_review_comment"
EVENTS = (
    *("pull_request", "issue_comment", _INLINE_COMMENT),
    *("check_run", "check_suite", "merge_group"),
)
_SHA = r"[0-9a-f]{40}|[0-9a-f]{64}"
# git forbids these in a ref, and in a refspec they would have a meaning.
_BRANCH = r"[^\x00-\x20\x7f~^:?*\[\\\ud800-\udfff]{1,255}"
_NAME = r"[\w.\[\]/-]{1,200}"
_QUEUE_BRANCH = rf"refs/{QUEUE_BRANCHES}/({_BRANCH})/pr-([0-9]{{1,15}})-(?:{_SHA})"
# GitHub may stamp a new comment on the diff as updated just after it was created.
_INLINE_SETTLING_SECONDS = 2


class MalformedPayload(Exception):
    """The error for data from GitHub that cannot be decoded, or has a missing or bad field."""


@dataclass(frozen=True)
class Event(Stored):
    """A change to a pull request (`pull`), a request for a rerun (`rerun`), or a `command`.

    A click on a check names a commit and perhaps a run, but no pull request: its `number` is 0.
    Only a command that the sweep found has `written_at`, and `precedes_a_reply` if any reply of the
    bot's follows it. One that was delivered has `sent_at` instead.
    A `/kvbot` command that `is_inline` is on the diff, and may reply to the comment `thread`.
    """

    repository: str
    installation: int | None
    action: str
    number: int = 0
    pull: PullRequest | None = None
    rerun: Rerun | None = None
    user: str = ""
    comment_id: int | None = None
    run_id: str = ""
    written_at: float | None = None
    precedes_a_reply: bool = False
    command: BotCommand | None = None
    is_inline: bool = False
    thread: int | None = None
    sent_at: float | None = None

    upgraded = staticmethod(upgrades.event)

    @property
    def is_merge_group(self) -> bool:
        return self.number < 0

    @property
    def command_name(self) -> str:
        """By which its `/kvbot` command is remembered. Each kind of comment has its own ids."""
        return f"{'inline' if self.is_inline else 'command'} {self.comment_id}"

    @property
    def rerun_name(self) -> str:
        return f"rerun {self.comment_id}"


def sign(secret: str, body: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


def is_authentic(secret: str, body: bytes, signature: str) -> bool:
    return hmac.compare_digest(sign(secret, body).encode(), signature.encode(errors="replace"))


def decode_payload(body: bytes, is_form: bool) -> dict[str, Any]:
    try:
        text = body.decode()
        if is_form:
            fields = parse_qs(text, errors="strict")
            if "payload" not in fields:
                raise MalformedPayload("the form has no `payload` field")
            text = fields["payload"][0]
        payload = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise MalformedPayload(f"the body is not JSON: {error}") from None
    if not isinstance(payload, dict):
        raise MalformedPayload("the body is not a JSON object")
    return payload


def parse_event(kind: str, payload: Mapping[str, Any]) -> Event | None:
    """None for an event that asks nothing of the bot."""
    if kind not in EVENTS:
        return None
    action = _text(payload, "action", r".*")
    repository = _text(payload, "repository.full_name", _NAME).lower()
    installation = _number(payload, "installation.id") if payload.get("installation") else None
    if kind == "pull_request":
        base_is_same = action == "edited" and _optional(payload, "changes.base") is None
        if action not in _PULL_ACTIONS or base_is_same:
            return None
        pull = parse_pull_request(repository, payload, "pull_request.")
        return Event(repository, installation, action, pull.number, pull=pull)
    if kind == "merge_group":
        if action not in ("checks_requested", "destroyed"):
            return None
        group = _parse_merge_group(repository, payload, is_queued=action != "destroyed")
        return Event(repository, installation, action, group.number, pull=group)
    if kind == "issue_comment":
        event = Event(repository, installation, action, _number(payload, "issue.number"))
        is_on_pull = _optional(payload, "issue.pull_request") is not None
        return _parse_comment(event, payload) if is_on_pull else None
    if kind == _INLINE_COMMENT:
        number = _number(payload, "pull_request.number")
        return _parse_comment(
            Event(repository, installation, action, number, is_inline=True), payload
        )
    clicked = _optional(payload, "requested_action.identifier") == RERUN_BUTTON
    if action == "rerequested" or (action == "requested_action" and clicked):
        return Event(
            repository,
            installation,
            action,
            rerun=Rerun(sha=_text(payload, f"{kind}.head_sha", _SHA)),
            user=_text(payload, "sender.login", _NAME),
            run_id=ascii(_optional(payload, f"{kind}.external_id") or "").strip("'"),
        )
    return None


def parse_pull_request(repository: str, data: Mapping[str, Any], prefix: str = "") -> PullRequest:
    def optional_text(name: str) -> str:
        value = _optional(data, prefix + name)
        return value if isinstance(value, str) and value.isascii() else ""

    return PullRequest(
        repository=repository,
        number=_number(data, f"{prefix}number"),
        head=_text(data, f"{prefix}head.sha", _SHA),
        base_branch=_text(data, f"{prefix}base.ref", _BRANCH),
        author=_login(data, f"{prefix}user"),
        is_open=optional_text("state") != "closed",
        is_draft=_optional(data, f"{prefix}draft") is True,
        updated_at=optional_text("updated_at"),
        url=optional_text("html_url"),
        title=_title(_optional(data, f"{prefix}title")),
    )


def parse_queue_branch(repository: str, data: Mapping[str, Any]) -> PullRequest:
    """GitHub keeps a branch for each entry of a merge queue, named after its base."""
    found = re.fullmatch(_QUEUE_BRANCH, _text(data, "ref", _QUEUE_BRANCH))
    assert found
    head = _text(data, "object.sha", _SHA)
    entry = _merge_group(repository, head, found[1], int(found[2]))
    return replace(entry, title=f"Pull request #{entry.queued}")


def _parse_merge_group(repository: str, payload: Mapping[str, Any], is_queued: bool) -> PullRequest:
    head = _text(payload, "merge_group.head_sha", _SHA)
    base = _text(payload, "merge_group.base_ref", _BRANCH).removeprefix("refs/heads/")
    title = _title(_optional(payload, "merge_group.head_commit.message"))
    found = re.fullmatch(_QUEUE_BRANCH, str(_optional(payload, "merge_group.head_ref")))
    entry = _merge_group(repository, head, base, int(found[2]) if found else 0)
    return replace(entry, title=title, is_open=is_queued)


def _merge_group(repository: str, head: str, base: str, queued: int) -> PullRequest:
    number = -1 - int(head[:15], 16)
    return PullRequest(repository, number, head, base, author="", queued=queued)


def _title(value: object) -> str:
    return shorten(printable(value.partition("\n")[0]), 256) if isinstance(value, str) else ""


def _parse_comment(event: Event, payload: Mapping[str, Any]) -> Event | None:
    if event.action != "created":
        return None
    body, user = _text(payload, "comment.body", r"(?s).*"), _login(payload, "comment.user")
    # With a personal token the bot is an ordinary user, known only by its markers.
    is_bot = _optional(payload, "comment.user.type") == "Bot" or user.endswith("[bot]")
    if is_bot or not user or has_marker(body):
        return None
    rerun, command = None if event.is_inline else parse_rerun(body), parse_bot_command(body)
    if not (rerun or command):
        return None
    is_reply_to_one = _optional(payload, "comment.in_reply_to_id") is not None
    thread = _number(payload, "comment.in_reply_to_id") if is_reply_to_one else None
    event = replace(event, rerun=rerun, command=command, user=user, thread=thread)
    sent_at = _moment(_optional(payload, "comment.created_at"))
    return replace(event, comment_id=_number(payload, "comment.id"), sent_at=sent_at)


def _moment(value: object) -> float | None:
    try:
        return datetime.fromisoformat(str(value)).timestamp()
    except (ValueError, OverflowError):
        return None


def parse_listed_commands(
    repository: str,
    number: int,
    comments: Sequence[Mapping[str, Any]],
    own: Collection[int],
    is_inline: bool = False,
) -> list[Event]:
    """As their webhooks would have given them. `own` are the ids of the bot's comments."""
    replies = (c["id"] for c in comments if c["id"] in own and is_reply(str(c.get("body"))))
    events, last_reply = [], max(replies, default=0)
    bare = Event(repository, None, "created", number, is_inline=is_inline)
    settling = _INLINE_SETTLING_SECONDS if is_inline else 0
    for comment in comments:
        with suppress(MalformedPayload):
            if not (event := _parse_comment(bare, {"comment": comment})):
                continue
            written, updated = event.sent_at or 0, _moment(comment.get("updated_at")) or 0
            # Anyone with write access can edit another's comment.
            if updated <= written + settling:
                event = replace(event, written_at=written, sent_at=None)
                events.append(replace(event, precedes_a_reply=comment["id"] < last_reply))
    return events


def _login(data: Mapping[str, Any], path: str) -> str:
    """Empty for a deleted account."""
    return "" if _optional(data, path) is None else _text(data, f"{path}.login", _NAME)


def _optional(data: object, path: str) -> object:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, Mapping) else None
    return data


def _text(data: Mapping[str, Any], path: str, pattern: str) -> str:
    value = _optional(data, path)
    if not isinstance(value, str) or not re.fullmatch(pattern, value):
        raise MalformedPayload(f"`{path}` is missing or invalid")
    return value


def _number(data: Mapping[str, Any], path: str) -> int:
    value = _optional(data, path)
    if type(value) is not int or not 0 < value < 2**63:
        raise MalformedPayload(f"`{path}` is missing or not a positive number")
    return value
