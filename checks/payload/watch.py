"""Follows a cell's processes until they end, stall or pass a limit."""

from __future__ import annotations

import os
import re
import selectors
import sys
import time
from contextlib import suppress

from . import family
from .job import CellJob, runs_tests
from .launch import Process

LOG_TAIL_BYTES = 32_768
POLL_SECONDS = 0.05
SURVEY_SECONDS = 0.25
SHUTDOWN_SECONDS = 15
MAX_PROCESSES = 512
# The watch looks at its clock many times a second. After a longer gap, it was itself paused.
PAUSE_SECONDS = 1
# Idle roles still wake now and then. Less CPU than this, a second for each, is not progress.
IDLE_CPU_SHARE = 0.003
_REPORT_START = re.compile(rb"(?:ERROR|WARNING): \w{1,20}Sanitizer:")
_REPORT_SAMPLE = b"WARNING: UndefinedBehaviorSanitizer:"


def _add_output(process: Process, chunk: bytes) -> None:
    # The start of a report may straddle two chunks.
    recent = process.log[-len(_REPORT_SAMPLE) :] + chunk
    starts = [found.start() for found in _REPORT_START.finditer(recent)]
    if starts or process.report:
        process.report = (recent[starts[-1] :] if starts else process.report + chunk)[
            :LOG_TAIL_BYTES
        ]
    process.log = (process.log + chunk)[-LOG_TAIL_BYTES:]


class _Clock:
    """The seconds for which the watch has run. A machine that is paused stops the roles too."""

    def __init__(self) -> None:
        self._read_at = time.monotonic()
        self._seconds = 0.0

    def now(self) -> float:
        earlier, self._read_at = self._read_at, time.monotonic()
        self._seconds += min(self._read_at - earlier, PAUSE_SECONDS)
        return self._seconds


class Watch:
    """The part of the supervisor that reads the roles' output and holds them to the limits."""

    def __init__(self, job: CellJob) -> None:
        self._job = job
        self._clock = _Clock()
        self._output_bytes = 0
        self._selector = selectors.DefaultSelector()
        self._selector.register(sys.stdin, selectors.EVENT_READ)
        self.peak_bytes = 0

    def until_end(self, processes: list[Process]) -> str:
        for process in processes:
            self._selector.register(process.output, selectors.EVENT_READ, process)
        testers = [process for process in processes if runs_tests(process.roles[0])]
        progress_at = surveyed_at = self._clock.now()
        progress_cpu, signs, testers_done_at = 0.0, self._signs_of_life(), None
        idle_cpu = IDLE_CPU_SHARE * self._job.stall_seconds * len(self._job.roles)
        while True:
            self._read_output()
            now, statuses = self._clock.now(), [process.poll() for process in processes]
            if any(statuses) or None not in statuses:
                return "exited"
            if self._output_bytes > self._job.output_bytes:
                return "flooded"
            if now > self._job.timeout_seconds:
                return "timed_out"
            if now - surveyed_at < SURVEY_SECONDS:
                continue
            surveyed_at, usage = now, family.survey()
            self.peak_bytes = max(self.peak_bytes, usage.resident_bytes)
            if usage.resident_bytes > self._job.memory_bytes:
                return "out_of_memory"
            if len(usage.pids) > MAX_PROCESSES:
                return "out_of_processes"
            if testers and all(process.status == 0 for process in testers):
                testers_done_at = testers_done_at or now
                if now - testers_done_at > min(SHUTDOWN_SECONDS, self._job.stall_seconds):
                    return "abandoned"
                continue
            latest = self._signs_of_life()
            if abs(usage.cpu_seconds - progress_cpu) > idle_cpu or latest != signs:
                progress_cpu, signs, progress_at = usage.cpu_seconds, latest, now
            if now - progress_at > self._job.stall_seconds:
                return "hung"

    def drain(self) -> None:
        deadline = time.monotonic() + 1
        while self._read_output() and time.monotonic() < deadline:
            pass

    def _signs_of_life(self) -> list[object]:
        """A cell that is slow but not stuck writes output, or goes on calling kvstore."""
        signs: list[object] = [self._output_bytes]
        for role in self._job.roles:
            with suppress(OSError), self._job.record(role, "call").open("rb") as file:
                signs.append(file.read(32))
        return signs

    def _read_output(self) -> bool:
        ready = self._selector.select(POLL_SECONDS)
        for key, _ in ready:
            chunk = os.read(key.fd, 65_536)
            if key.data is None:
                # Standard input closes when the bot dies, however it dies.
                family.end_all()
                os._exit(1)
            if not chunk:
                self._selector.unregister(key.fd)
            _add_output(key.data, chunk)
            self._output_bytes += len(chunk)
        return bool(ready)
