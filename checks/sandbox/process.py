"""Runs a command under limits, and leaves none of its processes behind."""

import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass

from checks.model.errors import Cancelled

MAX_OUTPUT_BYTES = 64 * 2**20
_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Finished:
    """The output and the exit status of a command that has ended.

    `status` is None when the command had to be stopped, or goes on.
    """

    output: bytes
    timed_out: bool = False
    status: int | None = None


class RunningCommand:
    """A command that has been started, and lives until it is closed."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        with ExitStack() as held:
            # The sandbox dies with the thread that started it.
            parent = held.enter_context(ThreadPoolExecutor(1))
            starting = parent.submit(
                lambda: subprocess.Popen(
                    command,
                    bufsize=0,
                    env=environment,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            )
            self._process = held.enter_context(starting.result())
            self._held = held.pop_all()

    def send(self, line: str) -> None:
        assert self._process.stdin
        # Reading will show that it has ended.
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{line}\n".encode())

    def read(
        self,
        timeout_seconds: float,
        is_cancelled: Callable[[], bool],
        on_output: Callable[[bytes], object] = len,
        until: bytes | None = None,
    ) -> Finished:
        """Its output up to its end, or until that output ends with `until`."""
        process, output = self._process, bytearray()
        deadline = time.monotonic() + timeout_seconds
        assert process.stdout
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdout, selectors.EVENT_READ)
            while len(output) < MAX_OUTPUT_BYTES and not (until and output.endswith(until)):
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

    def close(self) -> None:
        with self._held, suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)


def run_limited(
    command: Sequence[str],
    environment: Mapping[str, str],
    timeout_seconds: float,
    is_cancelled: Callable[[], bool],
    on_output: Callable[[bytes], object] = len,
) -> Finished:
    with closing(RunningCommand(command, environment)) as running:
        return running.read(timeout_seconds, is_cancelled, on_output)
