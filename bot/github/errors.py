"""Whatever goes wrong with GitHub, as one kind of error."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

import github
import requests

from checks.model.errors import RunnerError
from checks.model.phrases import shorten

_RATE_LIMIT_SECONDS = 60
# A write that timed out may still land, and must be there to see before it is sent again.
_LATE_WRITE_SECONDS = 20


class GitHubError(RunnerError):
    """A failed request to GitHub.

    `status` is None when no answer came. `wait_seconds` is the least time before a retry.
    """

    def __init__(self, message: str, status: int | None = None, wait_seconds: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.wait_seconds = wait_seconds

    @property
    def is_refusal(self) -> bool:
        return self.status in (403, 404, 410, 422) and not self.wait_seconds


class Paced(GitHubError):
    """A write that the bot itself holds back, to stay within GitHub's limits."""

    def __init__(self, wait_seconds: float) -> None:
        super().__init__("the bot is at its limit of writes to GitHub", None, wait_seconds)


class Moved(GitHubError):
    """GitHub's sign that a repository no longer has the name that the bot knows it by."""

    def __init__(self, new_name: str = "") -> None:
        where = f" to {new_name}" if new_name else ""
        super().__init__(
            f"The repository was renamed or transferred{where}. "
            "Put its new name in KVBOT_REPOSITORIES, and restart the server",
            HTTPStatus.TEMPORARY_REDIRECT,
        )


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except github.GithubException as error:
        detail = error.data.get("message") if isinstance(error.data, dict) else None
        message = f"GitHub answered {error.status}: {shorten(str(detail or 'no detail'), 200)}"
        raise GitHubError(message, error.status, _rate_limit_wait(error)) from None
    except requests.ReadTimeout:
        raise GitHubError("GitHub did not answer in time", None, _LATE_WRITE_SECONDS) from None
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
