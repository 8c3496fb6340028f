"""GitHub's API, through PyGithub, in the bot's own terms."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import github
import jwt
import requests
from github.PullRequest import ReviewComment

from bot.github.events import MalformedPayload, parse_pull_request
from bot.runs import PullRequest
from bot.settings import AppCredentials, TokenCredentials
from checks.errors import InputError, RunnerError
from checks.phrases import shorten

_TOKEN_SECONDS = 45 * 60
_RATE_LIMIT_SECONDS = 60
# PyGithub would resend a POST that may have been stored. Retries are ours, and look first.
_OPTIONS: dict[str, Any] = {
    "retry": None,
    "lazy": True,
    "per_page": 100,
    "seconds_between_requests": None,
    "seconds_between_writes": None,
}


class GitHubError(RunnerError):
    """`status` is None when no answer came. `wait_seconds` is set when a rate limit applies."""

    def __init__(self, message: str, status: int | None = None, wait_seconds: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.wait_seconds = wait_seconds

    @property
    def is_refusal(self) -> bool:
        return self.status in (403, 404, 410, 422) and not self.wait_seconds


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except github.GithubException as error:
        detail = error.data.get("message") if isinstance(error.data, dict) else None
        message = f"GitHub answered {error.status}: {shorten(str(detail or 'no detail'), 200)}"
        raise GitHubError(message, error.status, _rate_limit_wait(error)) from None
    except requests.RequestException as error:
        raise GitHubError(f"GitHub could not be reached ({type(error).__name__})") from None


def _rate_limit_wait(error: github.GithubException) -> float:
    headers = {name.lower(): str(value) for name, value in (error.headers or {}).items()}
    if headers.get("retry-after", "").isdigit():
        return max(1, int(headers["retry-after"]))
    if error.status not in (403, 429):
        return 0
    if (
        headers.get("x-ratelimit-remaining") == "0"
        and headers.get("x-ratelimit-reset", "").isdigit()
    ):
        return max(1, int(headers["x-ratelimit-reset"]) - time.time())
    is_limit = error.status == 429 or isinstance(error, github.RateLimitExceededException)
    return _RATE_LIMIT_SECONDS if is_limit else 0


@dataclass(frozen=True)
class Comment:
    id: int
    body: str
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class InlineComment:
    path: str
    line: int
    body: str


@dataclass(frozen=True)
class PostedCheck:
    id: int
    status: str
    annotations: int | None


class GitHub:
    """Holds the credentials for all threads. Each `RepositoryClient` has its own connection."""

    def __init__(self, api_url: str, credentials: AppCredentials | TokenCredentials) -> None:
        self.api_url = api_url
        self.is_app = isinstance(credentials, AppCredentials)
        self._credentials = credentials
        self._tokens: dict[str, tuple[str, float]] = {}
        self._login: str | None = None
        self._lock = threading.Lock()
        if isinstance(credentials, AppCredentials):
            try:
                github.Auth.AppAuth(credentials.app_id, credentials.private_key).create_jwt()
            except (jwt.PyJWTError, ValueError, TypeError, AttributeError, AssertionError):
                raise InputError(
                    "KVBOT_APP_PRIVATE_KEY_FILE does not hold an RSA private key. "
                    "Use the .pem file that GitHub generated for the App."
                ) from None

    @contextmanager
    def repository(self, name: str, installation: int | None) -> Iterator["RepositoryClient"]:
        try:
            auth = github.Auth.Token(self._token(name, installation))
            with github.Github(auth=auth, base_url=self.api_url, **_OPTIONS) as api:
                yield RepositoryClient(self, api, name)
        except GitHubError as error:
            if error.status == 401:
                self._tokens.pop(name, None)
            raise

    def git_token(self, name: str, installation: int | None) -> str:
        """A fresh token, which for an App can only read."""
        return self._mint(name, installation, {"contents": "read"})

    def login(self, api: github.Github) -> str:
        """The account that the bot's comments appear under; empty if GitHub will not say."""
        if self._login is None:
            try:
                with _translated_errors():
                    app = self._integration()
                    self._login = f"{app.get_app().slug}[bot]" if app else api.get_user().login
            except GitHubError as error:
                # An installation token has no user, and its comments are a bot's.
                token = getattr(self._credentials, "token", "ghs_")
                if not (error.is_refusal and token.startswith("ghs_")):
                    raise
                return ""
        return self._login

    def _token(self, name: str, installation: int | None) -> str:
        with self._lock:
            token, expiry = self._tokens.get(name, ("", 0))
            if time.time() >= expiry:
                token = self._mint(name, installation, None)
                self._tokens[name] = (token, time.time() + _TOKEN_SECONDS)
            return token

    @_translated_errors()
    def _mint(self, name: str, installation: int | None, permissions: dict[str, str] | None) -> str:
        if isinstance(self._credentials, TokenCredentials):
            return self._credentials.token
        app = self._integration()
        assert app
        with app:
            installation = installation or app.get_repo_installation(*name.split("/")).id
            return app.get_access_token(installation, permissions).token

    def _integration(self) -> github.GithubIntegration | None:
        if not isinstance(self._credentials, AppCredentials):
            return None
        auth = github.Auth.AppAuth(self._credentials.app_id, self._credentials.private_key)
        return github.GithubIntegration(auth=auth, base_url=self.api_url, **_OPTIONS)


class RepositoryClient:
    """Whatever goes wrong with GitHub is raised as `GitHubError`."""

    def __init__(self, account: GitHub, api: github.Github, name: str) -> None:
        self._account = account
        self._api = api
        self._name = name
        self._repository = api.get_repo(name)

    @_translated_errors()
    def pull_request(self, number: int) -> PullRequest:
        try:
            return parse_pull_request(self._name, self._repository.get_pull(number).raw_data)
        except MalformedPayload as error:
            raise GitHubError(f"GitHub's answer about pull request {number}: {error}") from None

    @_translated_errors()
    def permission(self, user: str) -> str:
        try:
            return self._repository.get_collaborator_permission(user)
        except github.UnknownObjectException:
            return "none"

    @_translated_errors()
    def own_comments(self, number: int) -> list[Comment]:
        return self._own(self._repository.get_issue(number).get_comments())

    @_translated_errors()
    def own_inline_comments(self, number: int) -> list[Comment]:
        return self._own(self._repository.get_pull(number).get_review_comments())

    @_translated_errors()
    def add_comment(self, number: int, body: str) -> None:
        self._repository.get_issue(number).create_comment(body)

    @_translated_errors()
    def edit_comment(self, number: int, comment: Comment) -> None:
        self._repository.get_issue(number).get_comment(comment.id).edit(comment.body)

    @_translated_errors()
    def edit_inline_comment(self, number: int, comment: Comment) -> None:
        self._repository.get_pull(number).get_review_comment(comment.id).edit(comment.body)

    @_translated_errors()
    def add_review(
        self, number: int, sha: str, body: str, comments: Sequence[InlineComment]
    ) -> None:
        anchored = [
            ReviewComment(path=comment.path, line=comment.line, side="RIGHT", body=comment.body)
            for comment in comments
        ]
        commit = self._repository.get_commit(sha)
        self._repository.get_pull(number).create_review(commit, body, "COMMENT", anchored)

    @_translated_errors()
    def add_inline_comment(self, number: int, sha: str, comment: InlineComment) -> None:
        commit = self._repository.get_commit(sha)
        self._repository.get_pull(number).create_review_comment(
            comment.body, commit, comment.path, line=comment.line, side="RIGHT"
        )

    @_translated_errors()
    def react(self, number: int, comment_id: int) -> None:
        self._repository.get_issue(number).get_comment(comment_id).create_reaction("+1")

    @_translated_errors()
    def checks_of_run(self, sha: str, run_id: str) -> dict[str, PostedCheck]:
        return {
            check.name: PostedCheck(
                check.id, check.status, getattr(check.output, "annotations_count", None)
            )
            for check in self._repository.get_commit(sha).get_check_runs(filter="all")
            if check.external_id == run_id
        }

    @_translated_errors()
    def add_check(self, name: str, sha: str, fields: Mapping[str, Any]) -> int:
        return self._repository.create_check_run(name, sha, **fields).id

    @_translated_errors()
    def edit_check(self, check_id: int, fields: Mapping[str, Any]) -> None:
        self._repository.get_check_run(check_id).edit(**fields)

    @_translated_errors()
    def set_status(self, sha: str, fields: Mapping[str, Any]) -> None:
        self._repository.get_commit(sha).create_status(**fields)

    @cached_property
    def _login(self) -> str:
        return self._account.login(self._api)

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
