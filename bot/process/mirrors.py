"""Gets a run's commits from a mirror, and mends the mirror when that fails."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bot.github.errors import GitHubError
from checks.change.gitdir import GitError
from checks.change.mirror import FetchError, Mirror
from checks.model.errors import Cancelled, KvbotError

log = logging.getLogger(__name__)

Fetched = TypeVar("Fetched")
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
        self.is_cancelled = is_cancelled

    def work_on(
        self, fetch: Callable[[Mirror], Fetched], work: Callable[[Fetched], Result]
    ) -> Result:
        """Damage may show only when a blob is read, so the work too is tried again."""
        waits = {True: iter(_OUTAGE_WAITS), False: iter(_FETCH_WAITS)}
        while True:
            fetched = None
            try:
                fetched = fetch(self.mirror)
                return work(fetched)
            except KvbotError as error:
                if not _is_outage(error):
                    self._access.reject()
                    # With a sound mirror, the fault is the work's own.
                    if not self.mirror.heal() and fetched and not isinstance(error, FetchError):
                        raise
                if (wait := next(waits[_is_outage(error)], None)) is None:
                    raise
                log.warning("Trying again: %s", error)
                self._pause(max(wait, error.wait_seconds if isinstance(error, GitHubError) else 0))

    def _pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.is_cancelled():
            if (left := deadline - time.monotonic()) <= 0:
                return
            time.sleep(min(left, 1))
        raise Cancelled


def _is_outage(error: KvbotError) -> bool:
    if isinstance(error, GitHubError):
        return error.status is None or error.status >= 500 or bool(error.wait_seconds)
    return isinstance(error, FetchError | GitError) and error.is_outage


def mirror_path(data_dir: Path, repository: str) -> Path:
    return data_dir / "mirrors" / f"{repository}.git"
