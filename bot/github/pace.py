"""Keeps the bot's writes within GitHub's limits on making content."""

import threading
import time
from collections import deque
from collections.abc import Callable

from bot.github.errors import Paced

# The rest of each limit is kept for work that someone is waiting for.
_BULK_SHARE = 0.75
_BULK_GAP_SECONDS = 1
# News that can be done without, such as a run's progress, stops sooner still.
_SPARE_SHARE = 0.5
# GitHub counts a write when it arrives, which is a little after it is counted here.
_SLACK_SECONDS = 1
_LONGEST_SLEEP_SECONDS = 2


class Pace:
    """The count of recent writes, which says when the next may go. A limit of zero is no limit."""

    def __init__(
        self,
        per_minute: int = 0,
        per_hour: int = 0,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._limits = {span: n for span, n in ((60, per_minute), (3600, per_hour)) if n}
        self._clock = clock
        self._sleep = sleep
        self._writes: deque[float] = deque(maxlen=max(per_minute, per_hour))
        self._lock = threading.Lock()

    def require_room(self, is_bulk: bool) -> None:
        """Raises if a write would have to wait long, so that no read is spent before it."""
        with self._lock:
            self._short_wait(is_bulk)

    def has_spare_room(self) -> bool:
        with self._lock:
            now = self._clock()
            return all(
                sum(now - moment < span for moment in self._writes) < limit * _SPARE_SHARE
                for span, limit in self._limits.items()
            )

    def admit(self, is_bulk: bool) -> None:
        """Counts one write. It sleeps through a short wait, and raises for a long one."""
        while True:
            with self._lock:
                if (wait := self._short_wait(is_bulk)) <= 0:
                    self._writes.append(self._clock())
                    return
            self._sleep(wait)

    def _short_wait(self, is_bulk: bool) -> float:
        now = self._clock()
        ready = self._writes[-1] + _BULK_GAP_SECONDS if is_bulk and self._writes else now
        for span, limit in self._limits.items():
            allowed = max(1, int(limit * _BULK_SHARE)) if is_bulk else limit
            if len(self._writes) >= allowed:
                ready = max(ready, self._writes[-allowed] + span + _SLACK_SECONDS)
        if ready - now > _LONGEST_SLEEP_SECONDS:
            raise Paced(ready - now)
        return ready - now
