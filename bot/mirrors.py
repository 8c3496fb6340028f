"""Gets a run's commits from a mirror, and mends the mirror when that fails."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bot.github.errors import GitHubError
from checks.change.diff import Change
from checks.change.mirror import FetchError, Mirror
from checks.errors import Cancelled, KvbotError, RunnerError

log = logging.getLogger(__name__)

Result = TypeVar("Result")
_FETCH_WAITS = (1, 4, 10)
# A fault of GitHub's own is worth a quarter of an hour.
_OUTAGE_WAITS = (1, 1, 2, 4, 8, 15, 30, 60, 120, 180, 240, 240)


@dataclass(frozen=True)
class Access:
    """`token` gives the present one, and `reject` asks for another."""

    token: Callable[[], str | None]
    reject: Callable[[], None]


class Source:
    """One repository, as one run reads it."""

    def __init__(
        self, path: Path, url: str, access: Access, is_cancelled: Callable[[], bool]
    ) -> None:
        self.mirror = Mirror(path, url, access.token)
        self._access = access
        self._is_cancelled = is_cancelled

    def work_on(
        self, fetch: Callable[[Mirror], Change], work: Callable[[Change], Result]
    ) -> Result:
        """Damage may show only when a blob is read, so the work too gets a second try."""
        change = self._fetched(fetch)
        try:
            return work(change)
        except KvbotError as error:
            self._access.reject()
            if not self.mirror.heal():
                raise
            log.warning("%s The mirror was damaged, and is fetched again.", error)
        return work(self._fetched(fetch))

    def _fetched(self, fetch: Callable[[Mirror], Change]) -> Change:
        waits, outage_waits = iter(_FETCH_WAITS), iter(_OUTAGE_WAITS)
        while True:
            try:
                return fetch(self.mirror)
            except RunnerError as error:
                is_outage = _is_outage(error)
                if (wait := next(outage_waits if is_outage else waits, None)) is None:
                    raise
                log.warning("%s. Trying again.", str(error).rstrip("."))
                asked = error.wait_seconds if isinstance(error, GitHubError) else 0
            if not is_outage:
                self._access.reject()
            self._pause(0 if not is_outage and self.mirror.heal() else max(wait, asked))

    def _pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self._is_cancelled():
            if (left := deadline - time.monotonic()) <= 0:
                return
            time.sleep(min(left, 1))
        raise Cancelled


def _is_outage(error: RunnerError) -> bool:
    if isinstance(error, GitHubError):
        return error.status is None or error.status >= 500 or bool(error.wait_seconds)
    return isinstance(error, FetchError) and error.is_hiccup


def mirror_path(data_dir: Path, repository: str) -> Path:
    return data_dir / "mirrors" / f"{repository}.git"
