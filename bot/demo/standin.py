"""A stand-in for GitHub: things that people do on it, and the webhooks that follow."""

import json
import threading
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from bot.demo.remote import Remote
from bot.demo.standin_api import Call, Json, Pull, account
from bot.demo.standin_app import APP_ID, INSTALLATION
from bot.demo.standin_http import Server, Validator
from bot.github.events import sign


@dataclass(frozen=True)
class Delivery:
    """One webhook request, as GitHub would send it."""

    kind: str
    body: bytes
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    def headers(self, secret: str) -> dict[str, str]:
        return {
            "Content-Type": "application/json",
            "X-GitHub-Event": self.kind,
            "X-GitHub-Delivery": self.id,
            "X-Hub-Signature-256": sign(secret, self.body),
        }


class StandIn:
    """A stand-in for GitHub, with a method for each thing that people do there.

    Each action returns its delivery unsent, so that a caller can repeat or reorder them.
    """

    def __init__(
        self,
        name: str,
        remote: Remote,
        validate: Validator | None = None,
        page_size: int = 100,
        api_path: str = "",
    ) -> None:
        self.server = Server(name, remote, validate, page_size, api_path)
        self.api = self.server.api
        self.app = self.server.app

    def __enter__(self) -> Self:
        threading.Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.server.shutdown()
        self.server.server_close()

    def settings(self, folder: Path, as_app: bool = True) -> dict[str, str]:
        """What points a bot here. The App's key is written to the folder."""
        addresses = {
            "KVBOT_REPOSITORIES": self.api.name,
            "KVBOT_GITHUB_API_URL": self.server.api_url,
            "KVBOT_GIT_URL": self.server.url,
        }
        if not as_app:
            return addresses | {"KVBOT_GITHUB_TOKEN": self.app.personal_token}
        (folder / "app.pem").write_text(self.app.pem)
        return addresses | {
            "KVBOT_APP_ID": APP_ID,
            "KVBOT_APP_PRIVATE_KEY_FILE": str(folder / "app.pem"),
        }

    def open(
        self,
        number: int,
        head: str,
        author: str,
        base: str = "main",
        draft: bool = False,
        title: str = Pull.title,
    ) -> Delivery:
        with self.server.lock:
            self.api.pulls[number] = Pull(number, author, head, base, draft=draft, title=title)
            return self.update(number, "opened")

    def merge_group(
        self, head: str, action: str = "checks_requested", base: str = "main", number: int = 1
    ) -> Delivery:
        group = {
            "head_sha": head,
            "head_ref": f"refs/heads/gh-readonly-queue/{base}/pr-{number}-{head}",
            "base_sha": self.api.remote.resolve(base),
            "base_ref": f"refs/heads/{base}",
            "head_commit": {"id": head, "message": f"Merge pull request #{number}"},
        }
        return self._delivery(
            "merge_group", action, "github-merge-queue[bot]", {"merge_group": group}
        )

    def rename(self, name: str) -> None:
        with self.server.lock:
            self.server.former_name, self.api.name = self.api.name, name

    def push(self, number: int, head: str) -> Delivery:
        return self.update(number, "synchronize", head=head)

    def update(self, number: int, action: str, **changes: object) -> Delivery:
        with self.server.lock:
            pull = self.api.pulls[number]
            edited = (
                {"changes": {"base": {"ref": {"from": pull.base}}}} if "base" in changes else {}
            )
            vars(pull).update(changes, revision=pull.revision + 1)
            pull.base_sha = self.api.remote.resolve(pull.base)
            self.api.remote.git("update-ref", f"refs/pull/{number}/head", pull.head)
            payload = {"number": number, "pull_request": self.api.pull_json(number), **edited}
        return self._delivery("pull_request", action, pull.author, payload)

    def comment(self, number: int, user: str, text: str) -> Delivery:
        with self.server.lock:
            comment = self.api.add_comment(Call(account(user), {"body": text}, {}), number)
            issue = {"number": number, "pull_request": {"url": self.api.pull_json(number)["url"]}}
        return self._delivery(
            "issue_comment", "created", user, {"issue": issue, "comment": comment}
        )

    def reply(self, parent: Json, user: str, text: str) -> Delivery:
        """To a comment on the diff."""
        with self.server.lock:
            comment = self.api.add_reply(Call(account(user), {"body": text}, {}), parent)
            payload = {"pull_request": self.api.pull_json(parent["number"]), "comment": comment}
        return self._delivery("pull_request_review_comment", "created", user, payload)

    def click_rerun(self, check: Json, user: str) -> Delivery:
        """As for a fork, the event names no pull request."""
        payload = {
            "check_run": {**check, "pull_requests": []},
            "requested_action": {"identifier": check["actions"][0]["identifier"]},
        }
        return self._delivery("check_run", "requested_action", user, payload)

    def checks(self, sha: str) -> dict[str, Json]:
        """The newest check run of each name, as the pull request's page would show them."""
        with self.server.lock:
            return {c["name"]: dict(c) for c in self.api.check_runs if c["head_sha"] == sha}

    def _delivery(self, kind: str, action: str, sender: str, payload: Json) -> Delivery:
        common = {
            "action": action,
            "sender": account(sender),
            "repository": {"full_name": self.api.name},
            "installation": {"id": INSTALLATION},
        }
        return Delivery(kind, json.dumps(common | payload).encode())
