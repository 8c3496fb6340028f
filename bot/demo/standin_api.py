"""The part of GitHub's REST API that the bot uses, for one repository, as strict as GitHub."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from bot.demo.remote import Remote

Json = dict[str, Any]
MAX_COMMENT, MAX_CHECK_TEXT, MAX_ANNOTATIONS, MAX_DESCRIPTION = 65_536, 65_535, 50, 140


class Rejected(Exception):
    """The stand-in's refusal of a request, with the HTTP status that GitHub would give."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class NotAUser(Rejected):
    """GitHub's answer about the permission of a bot, which is no mistake of the caller's."""


@dataclass(frozen=True)
class Call:
    """An authenticated request to the stand-in's API.

    A handler's other arguments come from the path.
    """

    user: Json
    body: Json
    query: dict[str, str]


@dataclass
class Pull:
    """A pull request as the stand-in keeps it."""

    number: int
    author: str
    head: str
    base: str
    state: str = "open"
    draft: bool = False
    revision: int = 0
    title: str = "A change"
    base_sha: str = ""


def account(login: str) -> Json:
    is_bot = login.endswith("[bot]") or login == "Copilot"
    return {"login": login, "type": "Bot" if is_bot else "User"}


def _require(condition: object, message: str, status: int = 422) -> None:
    if not condition:
        raise Rejected(status, message)


@dataclass
class Api:
    """The stand-in's REST API for one repository: what it holds, and the handlers of its routes."""

    base_url: str
    name: str
    remote: Remote
    permissions: dict[str, str] = field(default_factory=dict)
    pulls: dict[int, Pull] = field(default_factory=dict)
    comments: list[Json] = field(default_factory=list)
    reviews: list[Json] = field(default_factory=list)
    review_comments: list[Json] = field(default_factory=list)
    reactions: list[Json] = field(default_factory=list)
    check_runs: list[Json] = field(default_factory=list)
    statuses: list[Json] = field(default_factory=list)
    _ids: "itertools.count[int]" = field(default_factory=lambda: itertools.count(1000))

    def routes(self) -> dict[str, Callable[..., Any]]:
        """Handlers by method and path, spelt as in GitHub's OpenAPI description."""
        repo = "/repos/{owner}/{repo}"
        return {
            f"GET {repo}": lambda _: {"full_name": self.name},
            f"GET {repo}/pulls": self._list_pulls,
            f"GET {repo}/pulls/{{pull_number}}": lambda _, number: self.pull_json(number),
            f"GET {repo}/git/matching-refs/{{ref}}": self._list_refs,
            f"GET {repo}/collaborators/{{username}}/permission": self._permission,
            f"GET {repo}/issues/{{issue_number}}/comments": self._list(self.comments),
            f"POST {repo}/issues/{{issue_number}}/comments": self.add_comment,
            f"PATCH {repo}/issues/comments/{{comment_id}}": self._editor(self.comments),
            f"POST {repo}/issues/comments/{{comment_id}}/reactions": self._reactor(self.comments),
            f"POST {repo}/pulls/comments/{{comment_id}}/reactions": self._reactor(
                self.review_comments
            ),
            f"GET {repo}/pulls/{{pull_number}}/comments": self._list(self.review_comments),
            f"POST {repo}/pulls/{{pull_number}}/comments": self._add_review_comment,
            f"PATCH {repo}/pulls/comments/{{comment_id}}": self._editor(self.review_comments),
            f"POST {repo}/pulls/{{pull_number}}/reviews": self._add_review,
            f"GET {repo}/commits/{{ref}}/check-runs": self._list_check_runs,
            f"POST {repo}/check-runs": self._add_check_run,
            f"PATCH {repo}/check-runs/{{check_run_id}}": self._edit_check_run,
            f"POST {repo}/statuses/{{sha}}": self._add_status,
        }

    def pull_json(self, number: str | int) -> Json:
        pull = self._pull(number)
        minutes, seconds = divmod(pull.revision, 60)
        return {
            "url": f"{self.base_url}/repos/{self.name}/pulls/{pull.number}",
            "html_url": f"{self.base_url.removesuffix('/api/v3')}/{self.name}/pull/{pull.number}",
            "number": pull.number,
            "title": pull.title,
            "state": pull.state,
            "draft": pull.draft,
            "updated_at": f"2020-01-01T00:{minutes:02}:{seconds:02}Z",
            "user": account(pull.author) if pull.author else None,
            "head": {"sha": pull.head},
            "base": {"ref": pull.base, "sha": pull.base_sha, "repo": {"full_name": self.name}},
        }

    def add_comment(self, call: Call, number: str | int) -> Json:
        pull, now = self._pull(number), datetime.now(UTC).isoformat(timespec="seconds")
        comment = {"number": pull.number, "body": _comment_text(call.body)}
        comment |= {"created_at": now, "updated_at": now}
        return self._stored(self.comments, "issues/comments", call, comment)

    def add_reply(self, call: Call, parent: Json) -> Json:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        reply = {key: parent[key] for key in ("number", "path", "line")}
        reply |= {"body": _comment_text(call.body), "in_reply_to_id": parent["id"]}
        reply |= {"created_at": now, "updated_at": now}
        return self._stored(self.review_comments, "pulls/comments", call, reply)

    def _list_pulls(self, call: Call) -> list[Json]:
        wanted = call.query.get("state", "open")
        return [self.pull_json(p.number) for p in self.pulls.values() if p.state == wanted]

    def _list_refs(self, call: Call, prefix: str) -> tuple[Json, ...]:
        """Not a list, which would be cut into pages."""
        listed = self.remote.git("for-each-ref", "--format=%(refname) %(objectname)")
        return tuple(
            {"ref": ref, "object": {"type": "commit", "sha": sha}}
            for ref, sha in map(str.split, listed.splitlines())
            if ref.startswith(f"refs/{prefix}")
        )

    def _pull(self, number: str | int) -> Pull:
        _require(int(number) in self.pulls, "Not Found", 404)
        return self.pulls[int(number)]

    def _stored(self, items: list[Json], route: str, call: Call, item: Json) -> Json:
        item_id = next(self._ids)
        url = f"{self.base_url}/repos/{self.name}/{route}/{item_id}"
        items.append({**item, "id": item_id, "url": url, "user": call.user})
        return items[-1]

    def _find(self, items: list[Json], item_id: str) -> Json:
        found = [item for item in items if item["id"] == int(item_id)]
        _require(found, "Not Found", 404)
        return found[0]

    def _permission(self, call: Call, user: str) -> Json:
        if account(user)["type"] == "Bot":
            raise NotAUser(404, f"{user} is not a user")
        return {"permission": self.permissions.get(user, "read")}

    def _list(self, items: list[Json]) -> Callable[[Call, str], list[Json]]:
        return lambda _, number: [i for i in items if i["number"] == self._pull(number).number]

    def _editor(self, items: list[Json]) -> Callable[[Call, str], Json]:
        def edit(call: Call, comment_id: str) -> Json:
            comment = self._find(items, comment_id)
            _require(comment["user"] == call.user, "Not the comment's author", 403)
            comment["body"] = _comment_text(call.body)
            return comment

        return edit

    def _reactor(self, items: list[Json]) -> Callable[[Call, str], Json]:
        def react(call: Call, comment_id: str) -> Json:
            reaction = {"comment": self._find(items, comment_id)["id"], **call.body}
            same = [old for old in self.reactions if reaction.items() <= old.items()]
            return same[0] if same else self._stored(self.reactions, "reactions", call, reaction)

        return react

    def _add_review(self, call: Call, number: str) -> Json:
        pull, review = self._pull(number), call.body
        _require(review.get("event") == "COMMENT", "A review without an event stays pending")
        _comment_text(review)
        for comment in review["comments"]:
            self._check_inline(pull, review["commit_id"], comment)
        for comment in review["comments"]:
            self._stored(
                self.review_comments, "pulls/comments", call, {"number": pull.number, **comment}
            )
        return self._stored(self.reviews, "reviews", call, {"number": pull.number, **review})

    def _add_review_comment(self, call: Call, number: str) -> Json:
        pull = self._pull(number)
        self._check_inline(pull, call.body["commit_id"], call.body)
        comment = {"number": pull.number, **call.body}
        return self._stored(self.review_comments, "pulls/comments", call, comment)

    def _check_inline(self, pull: Pull, commit: str, comment: Json) -> None:
        _comment_text(comment)
        shown = self.remote.lines_in_diff(pull.base, commit, comment["path"])
        is_anchored = comment.get("side") == "RIGHT" and comment.get("line") in shown
        _require(is_anchored, "Pull request review thread line must be part of the diff")

    def _list_check_runs(self, call: Call, sha: str) -> list[Json]:
        found = [check for check in self.check_runs if check["head_sha"] == sha]
        latest = list({check["name"]: check for check in found}.values())
        return found if call.query.get("filter") == "all" else latest

    def _add_check_run(self, call: Call) -> Json:
        check: Json = {"status": "queued", "conclusion": None, "external_id": "", "annotations": []}
        return self._stored(self.check_runs, "check-runs", call, _updated_check(check, call))

    def _edit_check_run(self, call: Call, check_id: str) -> Json:
        check = self._find(self.check_runs, check_id)
        check.update(_updated_check(check, call))
        return check

    def _add_status(self, call: Call, sha: str) -> Json:
        description = call.body.get("description", "")
        _require(len(description) <= MAX_DESCRIPTION, "description is too long")
        _require(not re.search("[^\0-\uffff]", description), "description has 4-byte Unicode")
        return self._stored(self.statuses, "statuses", call, {"sha": sha, **call.body})


def _comment_text(body: Json) -> str:
    text = str(body.get("body") or "")
    _require(text.strip(), "Body cannot be blank")
    _require(len(text) <= MAX_COMMENT, f"Body is too long (maximum is {MAX_COMMENT} characters)")
    return text


def _updated_check(check: Json, call: Call) -> Json:
    _require(call.user["type"] == "Bot", "You must authenticate via a GitHub App", 403)
    output = dict(call.body.get("output", {}))
    added = output.pop("annotations", [])
    _require(len(added) <= MAX_ANNOTATIONS, "No more than 50 annotations in one request")
    _require(len(output.get("title", "")) <= 255, "title is too long")
    for part in ("summary", "text"):
        _require(len(output.get(part, "").encode()) <= MAX_CHECK_TEXT, f"{part} is too long")
    # GitHub appends annotations, even ones that it has already.
    updated = {**check, **call.body, "annotations": check["annotations"] + added}
    updated["output"] = check.get("output", {}) | output
    updated["output"]["annotations_count"] = len(updated["annotations"])
    is_complete = updated["status"] == "completed"
    _require(is_complete == bool(updated["conclusion"]), "completed goes with a conclusion")
    return updated
