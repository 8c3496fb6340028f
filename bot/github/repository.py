"""One repository's part of GitHub's API, in the bot's own terms."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import github
from github.PullRequest import ReviewComment

from bot.github.errors import GitHubError, Moved, translated_errors
from bot.github.events import (
    QUEUE_BRANCHES,
    Event,
    MalformedPayload,
    parse_listed_commands,
    parse_pull_request,
    parse_queue_branch,
)
from bot.model.runs import PullRequest


@dataclass(frozen=True)
class Comment:
    """A comment of the bot's that is already on GitHub.

    Only an inline comment has a `path` and a `line`.
    """

    id: int
    body: str
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class InlineComment:
    """A comment to post on one line of the diff."""

    path: str
    line: int
    body: str


@dataclass(frozen=True)
class PostedCheck:
    """A check run that is already on GitHub.

    `run_id` is its external id, which names the bot's run. `annotations` counts those that it has.
    """

    id: int
    name: str
    run_id: str
    status: str
    annotations: int | None
    conclusion: str | None = None
    title: str = ""


class RepositoryClient:
    """A client for one repository's part of GitHub's API.

    Whatever goes wrong with GitHub is raised as `GitHubError`. Each write first asks
    `may_write`, and tells it in words what it would change.
    """

    def __init__(
        self,
        login: Callable[[github.Github], str],
        api: github.Github,
        name: str,
        may_write: Callable[..., bool],
    ) -> None:
        self._may_write = may_write
        self._find_login = login
        self._api = api
        self._name = name
        self._repository = api.get_repo(name)

    @translated_errors()
    def pull_request(self, number: int) -> PullRequest:
        try:
            return self._pull(self._name, self._repository.get_pull(number).raw_data)
        except MalformedPayload as error:
            raise GitHubError(f"GitHub's answer about pull request {number}: {error}") from None

    @translated_errors()
    def open_pull_requests(self) -> list[PullRequest]:
        # `raw_data` would fetch each one again.
        listed = (pull._rawData for pull in self._repository.get_pulls(state="open"))
        return self._parsed(self._pull, listed)

    @translated_errors()
    def merge_groups(self) -> list[PullRequest]:
        # PyGithub's own method asks for pages, which this route does not have.
        url = f"{self._repository.url}/git/matching-refs/{quote(QUEUE_BRANCHES, safe='')}"
        try:
            _, branches = self._api.requester.requestJsonAndCheck("GET", url)
        except github.GithubException as error:
            # The answer for a repository that has no commit yet.
            if error.status == HTTPStatus.CONFLICT:
                return []
            raise
        return self._parsed(parse_queue_branch, branches)

    @translated_errors()
    def require_same_name(self) -> None:
        _, repository = self._api.requester.requestJsonAndCheck("GET", self._repository.url)
        self._require_named(repository)

    @translated_errors()
    def permission(self, user: str) -> str:
        """A deleted account has no name, and GitHub answers 404 about a bot."""
        try:
            return self._repository.get_collaborator_permission(user) if user else "none"
        except github.GithubException as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return "none"

    @translated_errors()
    def commands(self, number: int) -> list[Event]:
        """Those in a pull request's comments, oldest first."""
        comments = list(self._repository.get_issue(number).get_comments())
        own = {comment.id for comment in self._own(comments)}
        return parse_listed_commands(self._name, number, [c._rawData for c in comments], own)

    @translated_errors()
    def inline_commands(self, number: int) -> list[Event]:
        """Those in the comments on its diff, oldest first."""
        listed = [c._rawData for c in self._repository.get_pull(number).get_review_comments()]
        return parse_listed_commands(self._name, number, listed, (), is_inline=True)

    @translated_errors()
    def own_comments(self, number: int) -> list[Comment]:
        return self._own(self._repository.get_issue(number).get_comments())

    @translated_errors()
    def own_inline_comments(self, number: int) -> list[Comment]:
        return self._own(self._repository.get_pull(number).get_review_comments())

    @translated_errors()
    def add_comment(self, number: int, body: str) -> None:
        if self._may_write(f"comment on #{number}: {body}"):
            self._repository.get_issue(number).create_comment(body)

    @translated_errors()
    def edit_comment(self, number: int, comment: Comment) -> None:
        if self._may_write(f"edit comment {comment.id} on #{number}: {comment.body}"):
            self._repository.get_issue(number).get_comment(comment.id).edit(comment.body)

    @translated_errors()
    def edit_inline_comment(self, number: int, comment: Comment) -> None:
        if self._may_write(f"edit comment {comment.id} on #{number}: {comment.body}"):
            self._repository.get_pull(number).get_review_comment(comment.id).edit(comment.body)

    @translated_errors()
    def add_review(
        self, number: int, sha: str, body: str, comments: Sequence[InlineComment]
    ) -> None:
        if self._may_write(*(_commenting(number, comment) for comment in comments)):
            anchored = [
                ReviewComment(path=comment.path, line=comment.line, side="RIGHT", body=comment.body)
                for comment in comments
            ]
            commit = self._repository.get_commit(sha)
            self._repository.get_pull(number).create_review(commit, body, "COMMENT", anchored)

    @translated_errors()
    def add_inline_comment(self, number: int, sha: str, comment: InlineComment) -> None:
        if self._may_write(_commenting(number, comment)):
            commit = self._repository.get_commit(sha)
            self._repository.get_pull(number).create_review_comment(
                comment.body, commit, comment.path, line=comment.line, side="RIGHT"
            )

    @translated_errors()
    def react(self, number: int, comment_id: int, is_inline: bool) -> None:
        if not self._may_write(f"react to comment {comment_id} on #{number}"):
            return
        if is_inline:
            self._repository.get_pull(number).get_review_comment(comment_id).create_reaction("+1")
        else:
            self._repository.get_issue(number).get_comment(comment_id).create_reaction("+1")

    @translated_errors()
    def checks(self, sha: str) -> list[PostedCheck]:
        return [
            PostedCheck(
                check.id,
                check.name,
                check.external_id or "",
                check.status,
                getattr(check.output, "annotations_count", None),
                check.conclusion,
                getattr(check.output, "title", None) or "",
            )
            for check in self._repository.get_commit(sha).get_check_runs(filter="all")
        ]

    @translated_errors()
    def add_check(self, name: str, sha: str, fields: Mapping[str, Any]) -> int:
        state = fields.get("conclusion", fields["status"])
        if not self._may_write(f"set {name} to {state}: {fields['output']['title']}"):
            return 0
        return self._repository.create_check_run(name, sha, **fields).id

    @translated_errors()
    def edit_check(self, check_id: int, fields: Mapping[str, Any]) -> None:
        if self._may_write(f"update a check: {fields['output']['title']}"):
            self._repository.get_check_run(check_id).edit(**fields)

    @translated_errors()
    def set_status(self, sha: str, fields: Mapping[str, Any]) -> None:
        change = f"set {fields['context']} to {fields['state']}: {fields['description']}"
        if self._may_write(change):
            self._repository.get_commit(sha).create_status(**fields)

    @cached_property
    def _login(self) -> str:
        return self._find_login(self._api)

    def _pull(self, name: str, data: Mapping[str, Any]) -> PullRequest:
        self._require_named((data.get("base") or {}).get("repo") or {})
        return parse_pull_request(name, data)

    def _require_named(self, repository: Mapping[str, Any]) -> None:
        """GitHub redirects a read of the old name, so only its answer shows the new one."""
        if (name := repository.get("full_name") or self._name).lower() != self._name.lower():
            raise Moved(name)

    def _parsed(
        self, parse: Callable[[str, Mapping[str, Any]], PullRequest], listed: Iterable[Any]
    ) -> list[PullRequest]:
        pulls = []
        for item in listed:
            with suppress(MalformedPayload):
                pulls.append(parse(self._name, item))
        return pulls

    def _own(self, comments: Iterable[Any]) -> list[Comment]:
        return [
            Comment(
                comment.id,
                comment.body,
                getattr(comment, "path", None),
                getattr(comment, "line", None),
            )
            for comment in comments
            if comment.user
            if (comment.user.login == self._login if self._login else comment.user.type == "Bot")
        ]


def _commenting(number: int, comment: InlineComment) -> str:
    return f"comment on #{number} at {comment.path}:{comment.line}: {comment.body}"
