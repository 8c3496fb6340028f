"""Runs a command under limits, and leaves none of its processes behind."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from checks.errors import Cancelled

MAX_OUTPUT_BYTES = 64 * 2**20
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Finished:
    """The output and the exit status of a command that has ended.

    `status` is None when the command had to be stopped.
    """

    output: bytes
    timed_out: bool = False
    status: int | None = None


def run_limited(
    command: Sequence[str],
    environment: Mapping[str, str],
    timeout_seconds: float,
    is_cancelled: Callable[[], bool],
    on_output: Callable[[bytes], object] = len,
) -> Finished:
    """Must wait in the thread that started the command: the sandbox dies with that thread."""
    deadline = time.monotonic() + timeout_seconds
    output = bytearray()
    with (
        subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        ) as process,
        selectors.DefaultSelector() as selector,
    ):
        assert process.stdout
        selector.register(process.stdout, selectors.EVENT_READ)
        try:
            while len(output) < MAX_OUTPUT_BYTES:
                if is_cancelled():
                    raise Cancelled
                if time.monotonic() > deadline:
                    return Finished(bytes(output), timed_out=True)
                if selector.select(_POLL_SECONDS):
                    chunk = os.read(process.stdout.fileno(), 2**20)
                    if not chunk:
                        selector.unregister(process.stdout)
                    output += chunk
                    on_output(chunk)
                if not selector.get_map():
                    with suppress(subprocess.TimeoutExpired):
                        return Finished(bytes(output), status=process.wait(_POLL_SECONDS))
            return Finished(bytes(output))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
