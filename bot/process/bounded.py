"""Does work in a child process, within limits on its time and memory."""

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

_POLL_SECONDS = 0.1
# Waiting for git's remote, or for a core, takes no CPU time.
_WALL_FACTOR, _LEAST_WALL_SECONDS = 10, 120


@dataclass(frozen=True)
class Allowance:
    """The CPU time and the memory that some work may use, and how far it gives way to other."""

    seconds: float
    megabytes: int
    niceness: int = 0


class OverAllowance(Exception):
    """The end of work that needed more. Its text names the limit."""


def within(
    allowance: Allowance, work: Callable[[], Result], is_cancelled: Callable[[], bool]
) -> Result:
    """Gives what the work returns, or raises what it raises. Both must pickle, as must the work."""
    with tempfile.TemporaryFile() as exchange, tempfile.TemporaryFile() as errors:
        pickle.dump(work, exchange)
        exchange.seek(0)
        command = [sys.executable, "-P", "-m", __name__, str(os.getpid()), str(allowance.niceness)]
        child = subprocess.Popen(
            command, stdin=exchange, stdout=errors, stderr=errors, process_group=0
        )
        try:
            _watch(child, allowance, is_cancelled)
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
    child: subprocess.Popen[bytes], allowance: Allowance, is_cancelled: Callable[[], bool]
) -> None:
    wall_seconds = max(_LEAST_WALL_SECONDS, _WALL_FACTOR * allowance.seconds)
    deadline = time.monotonic() + wall_seconds
    while True:
        with suppress(subprocess.TimeoutExpired):
            child.wait(_POLL_SECONDS)
            return
        if is_cancelled():
            raise Cancelled
        fields = Path(f"/proc/{child.pid}/stat").read_bytes().rpartition(b")")[2].split()
        if sum(map(int, fields[11:15])) > allowance.seconds * os.sysconf("SC_CLK_TCK"):
            raise OverAllowance(f"{duration(allowance.seconds)} of CPU time")
        if int(fields[21]) * os.sysconf("SC_PAGE_SIZE") > allowance.megabytes << 20:
            raise OverAllowance(f"{allowance.megabytes:,} MB of memory")
        if time.monotonic() > deadline:
            raise OverAllowance(duration(wall_seconds))


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(0, signal.SIGKILL)


def _serve(parent: int, niceness: int) -> None:
    """Standard input is a file, which holds the work and then takes its outcome."""
    os.nice(niceness)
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
    _serve(*map(int, sys.argv[1:]))
