"""Shares the server among static reviews, so that a costly one holds up no cheap one."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from bot.process.bounded import Allowance, OverAllowance, within
from checks.model.errors import Cancelled

Result = TypeVar("Result")

MAX_MEGABYTES = 2048
_POLL_SECONDS = 0.2


class _Lane:
    """A queue for work of one allowance, of which the first `width` run at once."""

    def __init__(self, width: int, allowance: Allowance) -> None:
        self._width = width
        self._allowance = allowance
        self._queue = deque[object]()
        self._changed = threading.Condition()

    def run(self, work: Callable[[], Result], is_cancelled: Callable[[], bool]) -> Result:
        with self._turn(is_cancelled):
            return within(self._allowance, work, is_cancelled)

    @contextmanager
    def _turn(self, is_cancelled: Callable[[], bool]) -> Iterator[None]:
        def is_due() -> bool:
            with self._changed:
                if self._queue.index(ticket) >= self._width:
                    self._changed.wait(_POLL_SECONDS)
                return self._queue.index(ticket) < self._width

        with self._changed:
            self._queue.append(ticket := object())
        try:
            while not is_due():
                if is_cancelled():
                    raise Cancelled
            yield
        finally:
            with self._changed:
                self._queue.remove(ticket)
                self._changed.notify_all()


class Lanes:
    """Lanes of growing allowances, up to `seconds`. Work that outgrows one starts anew in the next.

    Nobody can tell beforehand what a change will cost to read, and most end in the first lane.
    """

    def __init__(self, seconds: float) -> None:
        self._lanes = (
            _Lane(12, Allowance(min(5, seconds), 400, niceness=5)),
            _Lane(1, Allowance(min(20, seconds), 800, niceness=12)),
            _Lane(1, Allowance(seconds, MAX_MEGABYTES, niceness=19)),
        )

    def run(self, work: Callable[[], Result], is_cancelled: Callable[[], bool]) -> Result:
        for lane in self._lanes[:-1]:
            with suppress(OverAllowance):
                return lane.run(work, is_cancelled)
        return self._lanes[-1].run(work, is_cancelled)
