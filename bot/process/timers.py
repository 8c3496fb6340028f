"""Threads that repeat a chore for as long as the process lives."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

log = logging.getLogger(__name__)

_FIRST_RETRY_SECONDS = 2.0


@dataclass
class Chore:
    """A repeated chore, and when it was last done."""

    name: str
    done_at: float = field(default_factory=time.monotonic)


def repeat(
    name: str, chore: Callable[[], object], seconds: float, wake: threading.Event | None = None
) -> Chore:
    """A chore that raises, or returns False, is tried again sooner. `wake` cuts a wait short."""
    wake, state = wake or threading.Event(), Chore(name)

    def loop() -> None:
        retry, last_error = _FIRST_RETRY_SECONDS, ""
        while True:
            wake.clear()
            try:
                is_done, last_error = chore() is not False, ""
            except Exception as error:
                # An outage would otherwise fill the log with one line.
                if repr(error) != last_error:
                    log.warning("Could not %s: %s: %s", name, type(error).__name__, error)
                is_done, last_error = False, repr(error)
            if is_done:
                state.done_at = time.monotonic()
            wake.wait(seconds if is_done else min(seconds, retry))
            retry = _FIRST_RETRY_SECONDS if is_done else min(seconds, retry * 1.5)

    threading.Thread(target=loop, name=name, daemon=True).start()
    return state
