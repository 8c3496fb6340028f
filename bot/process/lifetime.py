"""How a server or a runner ends: SIGTERM drains, and a second signal or SIGINT stops at once."""

import logging
import os
import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import NoReturn

log = logging.getLogger(__name__)

_LEAVE_SECONDS = 3


class Lifetime:
    """The life of a server or a runner process: it works, drains on a signal, and exits."""

    def __init__(self) -> None:
        self.draining = threading.Event()

    def run(
        self, work: Callable[[], object], drain: Callable[[], object], leave: Callable[[], object]
    ) -> NoReturn:
        """`work` holds the main thread, and carries on while `drain` runs."""

        def drain_then_stop() -> None:
            log.info("Draining: work in hand is finished first. Signal again to stop at once.")
            _quietly(drain)
            os.kill(os.getpid(), signal.SIGTERM)

        def on_signal(number: int, frame: FrameType | None) -> None:
            if number == signal.SIGINT or self.draining.is_set():
                raise KeyboardInterrupt
            self.draining.set()
            threading.Thread(target=drain_then_stop, daemon=True).start()

        try:
            signal.signal(signal.SIGTERM, on_signal)
            signal.signal(signal.SIGINT, on_signal)
            work()
        except KeyboardInterrupt:
            pass
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, signal.SIG_IGN)
        leaving = threading.Thread(target=_quietly, args=(leave,), daemon=True)
        leaving.start()
        leaving.join(_LEAVE_SECONDS)
        log.info("Stopped")
        # From here it is the same as a crash: cells die with this process, and their runs are
        # resumed. A normal exit would wait for the job threads.
        os._exit(0)


def _quietly(step: Callable[[], object]) -> None:
    try:
        step()
    except Exception as error:
        log.warning("Could not stop in good order: %s", error)
