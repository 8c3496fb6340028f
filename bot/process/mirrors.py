"""Gets a run's commits from a mirror, and mends the mirror when that fails."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from bot.github.errors import GitHubError
from checks.change.diff import Change
from checks.change.gitdir import GitError
from checks.change.mirror import FetchError, Mirror
from checks.model.errors import Cancelled, KvbotError

log = logging.getLogger(__name__)

Result = TypeVar("Result")
_FETCH_WAITS = (1, 4, 10)
# A fault of GitHub's own is worth a quarter of an hour.
_OUTAGE_WAITS = (1, 1, 2, 4, 8, 15, 30, 60, 120, 180, 240, 240)


@dataclass(frozen=True)
class Access:
    """The means to get a token for fetching a repository.

    `token` gives the present one, and `reject` asks for another.
    """

    token: Callable[[], str | None]
    reject: Callable[[], None]


class RunMirror:
    """A repository's mirror as one run uses it, with retries and repair."""

    def __init__(
        self, path: Path, url: str, access: Access, is_cancelled: Callable[[], bool]
    ) -> None:
        self.mirror = Mirror(path, url, access.token)
        self._access = access
        self._is_cancelled = is_cancelled

    def work_on(
        self, fetch: Callable[[Mirror], Change], work: Callable[[Change], Result]
    ) -> Result:
        """Damage may show only when a blob is read, so the work too is tried again."""
        waits = {True: iter(_OUTAGE_WAITS), False: iter(_FETCH_WAITS)}
        change: Change | None = None

        def wait_after(error: BaseException | None) -> float:
            """Infinite when another try would be no use."""
            assert isinstance(error, KvbotError)
            if not _is_outage(error):
                self._access.reject()
                if not self.mirror.heal() and change:
                    return math.inf
            asked = error.wait_seconds if isinstance(error, GitHubError) else 0
            return max(asked, next(waits[_is_outage(error)], math.inf))

        def once() -> Result:
            nonlocal change
            change = None
            change = fetch(self.mirror)
            return work(change)

        return Retrying(
            retry=retry_if_exception_type(KvbotError),
            wait=lambda tries: wait_after(_error_of(tries)),
            stop=lambda tries: tries.upcoming_sleep == math.inf,
            before_sleep=lambda tries: log.warning("Trying again: %s", _error_of(tries)),
            sleep=self._pause,
            reraise=True,
        )(once)

    def _pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self._is_cancelled():
            if (left := deadline - time.monotonic()) <= 0:
                return
            time.sleep(min(left, 1))
        raise Cancelled


def _error_of(tries: RetryCallState) -> BaseException | None:
    return tries.outcome.exception() if tries.outcome else None


def _is_outage(error: KvbotError) -> bool:
    if isinstance(error, GitHubError):
        return error.status is None or error.status >= 500 or bool(error.wait_seconds)
    return isinstance(error, FetchError | GitError) and error.is_outage


def mirror_path(data_dir: Path, repository: str) -> Path:
    return data_dir / "mirrors" / f"{repository}.git"
