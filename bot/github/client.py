"""The bot's account at GitHub: its tokens, its rate limit, and clients for its repositories."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import github
import jwt
from urllib3 import Retry

from bot.github.errors import GitHubError, Moved, Paced, translated_errors
from bot.github.pace import Pace
from bot.github.repository import RepositoryClient
from bot.model.credentials import AppCredentials, TokenCredentials
from checks.model.errors import InputError

log = logging.getLogger(__name__)

# Both kinds last an hour.
_TOKEN_SECONDS, _GIT_TOKEN_SECONDS = 45 * 60, 30 * 60
_UNFOLLOWED_REDIRECTS = (302, 303, 307, 308)


class _Retry(Retry):
    """urllib3 shows it each answer, and PyGithub would take a redirect for a success."""

    def is_retry(self, method: str, status_code: int, has_retry_after: bool = False) -> bool:
        if status_code in _UNFOLLOWED_REDIRECTS:
            raise Moved
        return super().is_retry(method, status_code, has_retry_after)


# PyGithub's own retries would resend a POST that may have been stored. Ours look first.
_READS_ONLY = _Retry(
    total=2,
    read=0,
    other=0,
    allowed_methods={"GET"},
    status_forcelist=(500, 502, 504),
    backoff_factor=0.1,
    respect_retry_after_header=False,
    raise_on_status=False,
)
OPTIONS: dict[str, Any] = {
    "retry": _READS_ONLY,
    "lazy": True,
    "per_page": 100,
    "seconds_between_requests": None,
    "seconds_between_writes": None,
}


class GitHub:
    """The bot's account at GitHub, which gives out a client for each repository.

    All threads share it, and each `RepositoryClient` has its own connection. With `is_dry`, its
    clients write nothing. `on_error` is called with the HTTP status of each failure.
    """

    def __init__(
        self,
        api_url: str,
        credentials: AppCredentials | TokenCredentials,
        is_dry: bool = False,
        on_error: Callable[[int | None], None] = lambda status: None,
        pace: Pace | None = None,
    ) -> None:
        self.pace = pace or Pace()
        self.api_url = api_url
        self.is_app = isinstance(credentials, AppCredentials)
        self.is_dry = is_dry
        self._credentials = credentials
        self._on_error = on_error
        self._tokens: dict[str, tuple[str, float]] = {}
        self._git_tokens: dict[str, tuple[str, float]] = {}
        self._login: str | None = None
        self._quiet_until = 0.0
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
    def repository(
        self, name: str, installation: int | None, is_bulk: bool = False
    ) -> Iterator[RepositoryClient]:
        """Bulk writes, which nobody is waiting for, give way to the others."""
        with self._calling(name), self._connect(name, installation) as api:
            yield RepositoryClient(self.login, api, name, partial(self._may_write, is_bulk))

    def _connect(self, name: str, installation: int | None) -> github.Github:
        auth = github.Auth.Token(self._token(name, installation))
        return github.Github(auth=auth, base_url=self.api_url, **OPTIONS)

    def _may_write(self, is_bulk: bool, *changes: str) -> bool:
        """Waits for the turn of one request. A dry run only logs what it would change."""
        if self.is_dry:
            for change in changes:
                log.info("Would %s", change)
            return False
        self.pace.admit(is_bulk)
        return True

    @contextmanager
    def _calling(self, name: str) -> Iterator[None]:
        # Requests made during a rate limit can get an App banned.
        if (wait := self._quiet_until - time.time()) > 0:
            raise GitHubError("GitHub's rate limit still applies", 429, wait)
        try:
            yield
        except Paced:
            raise
        except GitHubError as error:
            self._on_error(error.status)
            if error.status == 401:
                self._tokens.pop(name, None)
            if error.status in (403, 429):
                self._quiet_until = max(self._quiet_until, time.time() + error.wait_seconds)
            raise

    def git_token(self, name: str, installation: int | None) -> str:
        """For an App, one that can only read this repository."""
        token, expiry = self._git_tokens.get(name, ("", 0))
        if time.time() >= expiry:
            scope = {"permissions": {"contents": "read"}, "repositories": [name.partition("/")[2]]}
            try:
                with self._calling(name):
                    token = self._mint(name, installation, scope)
            except GitHubError:
                # Most git commands are local, and an outage need not stop them.
                if not token:
                    raise
            else:
                self._git_tokens[name] = (token, time.time() + _GIT_TOKEN_SECONDS)
        return token

    def forget_git_token(self, name: str) -> None:
        if token := self._git_tokens.get(name):
            self._git_tokens[name] = (token[0], 0)

    @translated_errors()
    def ask_as_app(self, path: str) -> Mapping[str, Any]:
        with self._integration() as app:
            return dict(app.requester.requestJsonAndCheck("GET", path)[1])

    def whoami(self) -> str:
        if self.is_app:
            return f"{self.ask_as_app('/app')['slug']}[bot]"
        with self._connect("", None) as api:
            return self.login(api)

    def login(self, api: github.Github) -> str:
        """The account that the bot's comments appear under; empty if GitHub will not say."""
        if self._login is None:
            try:
                with translated_errors():
                    self._login = self.whoami() if self.is_app else api.get_user().login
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
                token = self._mint(name, installation, {})
                self._tokens[name] = (token, time.time() + _TOKEN_SECONDS)
            return token

    @translated_errors()
    def _mint(self, name: str, installation: int | None, scope: dict[str, Any]) -> str:
        if isinstance(self._credentials, TokenCredentials):
            return self._credentials.token
        installation = installation or self.ask_as_app(f"/repos/{name}/installation")["id"]
        # PyGithub's own method cannot narrow a token to one repository.
        with self._integration() as app:
            path = f"/app/installations/{installation}/access_tokens"
            return str(app.requester.requestJsonAndCheck("POST", path, input=scope)[1]["token"])

    def _integration(self) -> github.GithubIntegration:
        assert isinstance(self._credentials, AppCredentials)
        auth = github.Auth.AppAuth(self._credentials.app_id, self._credentials.private_key)
        return github.GithubIntegration(auth=auth, base_url=self.api_url, **OPTIONS)
