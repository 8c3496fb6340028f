"""Catches the errors that Python only prints: those of a thread, and of a callback from C++."""

from __future__ import annotations

import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

# An updater is called from C++. When it raises, Python prints this, and the update is dropped.
CALLBACK_ERROR = "Exception ignored on calling ctypes callback"


def on_stray_errors(handle: Callable[[BaseException], None]) -> None:
    def report(error: BaseException | None) -> None:
        if error is not None and not isinstance(error, SystemExit):
            traceback.print_exception(type(error), error, error.__traceback__)
            handle(error)

    def on_unraisable(unraisable: Any) -> None:
        if (unraisable.err_msg or "").startswith(CALLBACK_ERROR):
            report(unraisable.exc_value)
        else:
            sys.__unraisablehook__(unraisable)

    # Python 3.7 hands a callback's error to this hook, and has neither of the others.
    sys.excepthook = lambda kind, error, trace: report(error)
    if hasattr(threading, "excepthook"):
        sys.unraisablehook = on_unraisable
        threading.excepthook = lambda details: report(details.exc_value)
    else:
        _watch_threads(report)


def _watch_threads(report: Callable[[BaseException], None]) -> None:
    start = threading.Thread.start

    def watched_start(thread: Any) -> None:
        run = thread.run

        def watched_run() -> None:
            try:
                run()
            except Exception as error:
                report(error)

        thread.run = watched_run
        start(thread)

    threading.Thread.start = watched_start  # type: ignore[method-assign, assignment]
