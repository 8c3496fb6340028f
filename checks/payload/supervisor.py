"""Starts the processes of one cell, watches them, and prints what happened as JSON.

It runs inside the sandbox, where the roles share a private loopback. MXNet's own `launch.py` is
not used because it exits 0 when workers fail, and hangs when one dies.
"""

from __future__ import annotations

import json
import resource
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

from . import family
from .gcov import native_lines
from .job import Job
from .launch import Launcher, Process
from .watch import Watch

_RECORD_BYTES = {"events": 8 * 2**20, "probe": 8 * 2**20, "stack": 32_768, "call": 128}


def _start(job: Job, launcher: Launcher, watch: Watch) -> list[Process]:
    if job.launch == "fork":
        forked = launcher.forked() if watch.until_end([launcher.loader()]) == "exited" else []
        if forked:
            return forked
        # Fresh processes will meet the same fault, if it is one, and can say what it is.
        family.end_all()
    return launcher.fresh()


def _ask_for_stacks(processes: list[Process]) -> None:
    # `mpirun` passes the signal on to its ranks.
    family.signal_each([p.pid for p in processes if p.poll() is None], signal.SIGUSR1)
    time.sleep(0.5)


def _describe(job: Job, role: str, process: Process) -> dict[str, object]:
    log = process.log.decode(errors="replace")
    described: dict[str, object] = {"name": role, "status": process.status, "log": log}
    described["report"] = process.report.decode(errors="replace")
    for kind, limit in _RECORD_BYTES.items():
        described[kind] = ""
        with suppress(OSError), job.record(role, kind).open("rb") as file:
            described[kind] = file.read(limit).decode(errors="replace")
    return described


def _insert_generated_tests(job: Job) -> None:
    for path, offset, text in sorted(job.insertions, reverse=True):
        file = job.root / path
        if job.root.resolve() not in file.resolve().parents:
            raise SystemExit(f"{path} leads out of the checkout")
        file.parent.mkdir(parents=True, exist_ok=True)
        content = file.read_bytes() if file.exists() else b""
        file.write_bytes(content[:offset] + text.encode() + content[offset:])


def main(job_text: str) -> None:
    job = Job.parse(job_text)
    # When memory runs out, the kernel should end the cell and not the bot.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    family.adopt_orphans()
    # Tests write beside their sources, so each cell gets a copy of its own.
    shutil.copytree(job.source, job.root, symlinks=True)
    _insert_generated_tests(job)
    job.records.mkdir()
    job_file = job.records / "job.json"
    job_file.write_text(job_text)
    # Tells the bot that whatever goes wrong from here on is the doing of the code under test.
    print("started", flush=True)
    watch = Watch(job)
    try:
        processes = _start(job, Launcher(job, job_file), watch)
        ending = watch.until_end(processes)
        if ending in ("hung", "timed_out"):
            _ask_for_stacks(processes)
    finally:
        family.end_all()
    watch.drain()
    usage = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    account = {
        "ending": ending,
        "cpu_seconds": sum(part.ru_utime + part.ru_stime for part in usage),
        "peak_bytes": watch.peak_bytes,
        "native_lines": native_lines(job),
        "roles": [_describe(job, role, process) for process in processes for role in process.roles],
    }
    print(json.dumps(account), flush=True)
