"""Starts the processes of one cell, watches them, and prints what happened as JSON.

It runs inside the sandbox, where the roles share a private loopback. MXNet's own `launch.py` is
not used because it exits 0 when workers fail, and hangs when one dies.
"""

from __future__ import annotations

import json
import os
import resource
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

from . import family
from .job import CellJob
from .launch import Launcher, Process, command_for, environment
from .marks import Marks
from .watch import Watch

_RECORD_BYTES = {"events": 8 * 2**20, "probe": 8 * 2**20, "stack": 32_768, "call": 128}
_TRACE_BYTES = 2 * 2**20


def _ask_for_stacks(processes: list[Process]) -> None:
    # `mpirun` passes the signal on to its ranks.
    family.signal_each([p.pid for p in processes if p.poll() is None], signal.SIGUSR1)
    time.sleep(0.5)


def _describe(job: CellJob, role: str, process: Process) -> dict[str, object]:
    log = process.log.decode(errors="replace")
    described: dict[str, object] = {"name": role, "status": process.status, "log": log}
    described["report"] = process.report.decode(errors="replace")
    for kind, limit in _RECORD_BYTES.items():
        described[kind] = ""
        with suppress(OSError), job.record(role, kind).open("rb") as file:
            described[kind] = file.read(limit).decode(errors="replace")
    return described


def _splice(job: CellJob) -> None:
    for path, start, stop, text in sorted(job.splices, reverse=True):
        file = job.root / path
        if job.root.resolve() not in file.resolve().parents:
            raise SystemExit(f"{path} leads out of the checkout")
        file.parent.mkdir(parents=True, exist_ok=True)
        content = file.read_bytes() if file.exists() else b""
        file.write_bytes(content[:start] + text.encode() + content[stop:])


def _trace(job: CellJob) -> list[object] | None:
    """Each test with its marks. Those of no test have an empty name."""
    try:
        files = list(job.records.glob("*.trace"))
        if sum(file.stat().st_size for file in files) > _TRACE_BYTES:
            return None
        lines = (line for file in files for line in file.read_text().splitlines())
        return [*map(json.loads, lines), ["", Marks(job.marks).take()]]
    except (OSError, ValueError):
        return None


def lay_out(job: CellJob, job_text: str) -> None:
    # Tests write beside their sources, so each cell gets a copy of its own.
    job.root.mkdir(exist_ok=True)
    for source in Path(job.source).iterdir():
        name = source.name
        if os.path.lexists(job.root / name):
            continue
        if source.is_dir() and not source.is_symlink():
            shutil.copytree(source, job.root / name, symlinks=True, copy_function=shutil.copy)
        else:
            shutil.copy(source, job.root / name, follow_symlinks=False)
    _splice(job)
    job.records.mkdir()
    (job.records / "job.json").write_text(job_text)
    Marks(job.marks)


def announce() -> None:
    """Tells the bot that whatever goes wrong from here on is the doing of the code under test."""
    print("started", flush=True)


def supervise(job: CellJob, processes: list[Process], earlier_seconds: float = 0) -> None:
    watch = Watch(job)
    try:
        ending = watch.until_end(processes)
        if ending in ("hung", "timed_out"):
            _ask_for_stacks(processes)
    finally:
        family.end_all()
    watch.drain()
    account = {
        "ending": ending,
        "cpu_seconds": earlier_seconds + sum(os.times()[:4]),
        "peak_bytes": watch.peak_bytes,
        "trace": _trace(job),
        "roles": [_describe(job, role, process) for process in processes for role in process.roles],
    }
    print(json.dumps(account), flush=True)


def main(job_text: str) -> None:
    job = CellJob.parse(job_text)
    # When memory runs out, the kernel should end the cell and not the bot.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    family.adopt_orphans()
    lay_out(job, job_text)
    if job.start == "fork":
        command = command_for("importer", job_text)
        os.execve(command[0], command, environment(job))
    announce()
    launcher = Launcher(job)
    supervise(job, launcher.fresh())
