"""Runs the program of the repository's C++ tests, and reports each test that googletest names."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

from .job import CellJob
from .launch import DEBUGGER
from .recorder import Recorder

_PROGRESS = re.compile(r"\[ *(RUN|OK|FAILED|SKIPPED|=+) *\] ([^\s,]+)")


def run_program(job: CellJob, recorder: Recorder) -> int:
    command = [*(DEBUGGER if job.debugged else ()), job.program, *job.args]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    process = subprocess.Popen(command, errors="replace", **options)  # type: ignore[call-overload]
    said: list[str] = []
    is_googletest = is_running = False
    for line in process.stdout:
        sys.stdout.write(line)
        found = _PROGRESS.search(line)
        is_googletest = is_googletest or bool(found)
        if found and found[1] == "RUN":
            recorder.start(found[2])
            said, is_running = [], True
        elif found and is_running and found[2] == recorder.test:
            _record_end(recorder, found[1], "".join(said))
            is_running = False
        elif len(said) < 100:
            said.append(line)
    status = int(process.wait())
    if status < 0:
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    if is_running:
        # Without the record that the role finished, the bot knows that it ended in a test.
        os._exit(status)
    if not is_googletest:
        recorder.start("the program")
        _record_end(recorder, "FAILED" if status else "OK", "".join(said) or f"status {status}")
    return status


def _record_end(recorder: Recorder, result: str, said: str) -> None:
    if result == "FAILED":
        recorder.record_native_failure(said)
    else:
        recorder.record("passed" if result == "OK" else "skipped", test=recorder.test)
