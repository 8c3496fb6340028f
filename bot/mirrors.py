"""Gets a run's commits from a mirror, and mends the mirror when that fails."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from checks.change.diff import Change
from checks.change.mirror import Mirror
from checks.errors import Cancelled, KvbotError, RunnerError

log = logging.getLogger(__name__)

Result = TypeVar("Result")
_FETCH_WAITS = (1, 4, 10)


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
        waits = iter(_FETCH_WAITS)
        while True:
            try:
                return fetch(self.mirror)
            except RunnerError as error:
                if (wait := next(waits, None)) is None:
                    raise
                log.warning("%s Trying again.", error)
            self._access.reject()
            if not self.mirror.heal():
                time.sleep(wait)
            if self._is_cancelled():
                raise Cancelled


def mirror_path(data_dir: Path, repository: str) -> Path:
    return data_dir / "mirrors" / f"{repository}.git"
