"""Does work in a child process, within limits on its time and memory."""

import itertools
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from checks.model.errors import Cancelled, RunnerError
from checks.model.phrases import cause_in, code, duration

Result = TypeVar("Result")

_POLL_SECONDS, _POLLS_PER_SURVEY = 0.1, 5
# Waiting for git's remote, or for a core, takes no CPU time.
_WALL_FACTOR, _LEAST_WALL_SECONDS = 10, 120


@dataclass(frozen=True)
class Allowance:
    """The CPU time and the memory that some work may use."""

    seconds: float
    megabytes: int


class OverAllowance(Exception):
    """The end of work that needed more. Its text names the limit."""


class Overdue(OverAllowance):
    """The end of work that mostly waited."""


def within(
    allowance: Allowance,
    work: Callable[[], Result],
    is_cancelled: Callable[[], bool],
    may_run: Callable[[float], bool] = lambda seconds: True,
) -> Result:
    """Gives what the work returns, or raises what it raises. Both must pickle, as must the work.

    `may_run` is told for how long it has run, and it is paused while the answer is no.
    """
    with tempfile.TemporaryFile() as exchange, tempfile.TemporaryFile() as errors:
        pickle.dump(work, exchange)
        exchange.seek(0)
        command = [sys.executable, "-P", "-m", __name__, str(os.getpid())]
        child = subprocess.Popen(
            command, stdin=exchange, stdout=errors, stderr=errors, process_group=0
        )
        try:
            _watch(child, allowance, is_cancelled, may_run)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()
        if child.returncode:
            errors.seek(0)
            said = cause_in(errors.read().decode(errors="replace")) or f"status {child.returncode}"
            raise RunnerError(f"A process of the bot ended with {code(said, 300)}.")
        exchange.seek(0)
        result: Result
        result, error = pickle.load(exchange)
    if error:
        raise error
    return result


def _watch(
    child: subprocess.Popen[bytes],
    allowance: Allowance,
    is_cancelled: Callable[[], bool],
    may_run: Callable[[float], bool],
) -> None:
    wall_seconds = max(_LEAST_WALL_SECONDS, _WALL_FACTOR * allowance.seconds)
    # Counted in polls, so that a pause of the whole machine uses up nothing.
    seconds, is_running = 0.0, True
    for poll in itertools.count(1):
        if may_run(seconds) != is_running:
            is_running = not is_running
            os.killpg(child.pid, signal.SIGCONT if is_running else signal.SIGSTOP)
        seconds += _POLL_SECONDS if is_running else 0
        with suppress(subprocess.TimeoutExpired):
            child.wait(_POLL_SECONDS)
            return
        if is_cancelled():
            raise Cancelled
        if is_running and poll % _POLLS_PER_SURVEY == 0:
            _require_within(allowance, child.pid)
        if seconds > wall_seconds:
            raise Overdue(duration(wall_seconds))


def _require_within(allowance: Allowance, group: int) -> None:
    """For all the processes of the group, and the children that they have waited for."""
    ticks = pages = 0
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            fields = stat.read_bytes().rpartition(b")")[2].split()
            if int(fields[2]) == group:
                ticks, pages = ticks + sum(map(int, fields[11:15])), pages + int(fields[21])
    if ticks > allowance.seconds * os.sysconf("SC_CLK_TCK"):
        raise OverAllowance(f"{duration(allowance.seconds)} of CPU time")
    if pages * os.sysconf("SC_PAGE_SIZE") > allowance.megabytes << 20:
        raise OverAllowance(f"{allowance.megabytes:,} MB of memory")


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(0, signal.SIGKILL)


def _serve(parent: int) -> None:
    """Standard input is a file, which holds the work and then takes its outcome."""
    # A service manager signals all of the bot's processes, and it drains.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    with os.fdopen(0, "r+b") as exchange:
        try:
            outcome: tuple[object, Exception | None] = pickle.load(exchange)(), None
        except Exception as error:
            error.add_note(traceback.format_exc())
            outcome = None, error
        exchange.seek(0)
        pickle.dump(outcome, exchange)
    os._exit(0)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
