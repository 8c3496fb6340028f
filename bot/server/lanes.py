"""Shares the server among static reviews, so that a costly one holds up no cheap one."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from bot.process.bounded import Allowance, OverAllowance, within
from checks.model.errors import Cancelled

Result = TypeVar("Result")

MAX_MEGABYTES = 2048
_RUNNING, _POLL_SECONDS = 2, 0.2


class _Lane:
    """A queue for work of one allowance, of which the first `width` have begun.

    Of those, the two that have run least go on, and the others are paused. So new work need not
    wait for old, nor share a core with it.
    """

    def __init__(self, width: int, allowance: Allowance) -> None:
        self._width = width
        self._allowance = allowance
        self._seconds: dict[object, float] = {}
        self._changed = threading.Condition()

    def run(self, work: Callable[[], Result], is_cancelled: Callable[[], bool]) -> Result:
        ticket = object()
        try:
            while not self._may_begin(ticket):
                if is_cancelled():
                    raise Cancelled
            return within(self._allowance, work, is_cancelled, partial(self._may_run, ticket))
        finally:
            with self._changed:
                del self._seconds[ticket]
                self._changed.notify_all()

    def _may_begin(self, ticket: object) -> bool:
        with self._changed:
            self._seconds.setdefault(ticket, 0)
            if ticket not in self._begun:
                self._changed.wait(_POLL_SECONDS)
            return ticket in self._begun

    def _may_run(self, ticket: object, seconds: float) -> bool:
        with self._changed:
            self._seconds[ticket] = seconds
            # By whole seconds, and the newest first. Most work then ends within one turn.
            newest_first = reversed(self._begun)
            order = sorted(newest_first, key=lambda each: int(self._seconds[each]))
            return ticket in order[:_RUNNING]

    @property
    def _begun(self) -> list[object]:
        return list(self._seconds)[: self._width]


class Lanes:
    """Lanes of growing allowances, up to `seconds`. Work that outgrows one starts anew in the next.

    Nobody can tell beforehand what a change will cost to read, and most end in the first lane.
    """

    def __init__(self, seconds: float) -> None:
        self._lanes = (
            _Lane(12, Allowance(min(5, seconds), 400)),
            _Lane(1, Allowance(min(20, seconds), 800)),
            _Lane(1, Allowance(seconds, MAX_MEGABYTES)),
        )

    def run(self, work: Callable[[], Result], is_cancelled: Callable[[], bool]) -> Result:
        for lane in self._lanes[:-1]:
            with suppress(OverAllowance):
                return lane.run(work, is_cancelled)
        return self._lanes[-1].run(work, is_cancelled)
