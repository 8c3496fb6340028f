"""Imports MXNet once, and forks from that import the supervisor and the roles of each cell.

The first job is its argument, and each later one a line of standard input. It prints `ready` when
it has cleared away all that a job left.
"""

from __future__ import annotations

import gc
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

from . import family, supervisor
from .job import CellJob
from .launch import Launcher
from .marks import Marks
from .role import RoleProcess, server_start_up

_IMPORT_SECONDS = 60


def _import_mxnet(job: CellJob) -> None:
    """Nothing watches this yet. If it passes a limit, the bot starts the roles afresh."""
    usual = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (job.memory_bytes, usual[1]))
    signal.alarm(min(job.timeout_seconds, _IMPORT_SECONDS))
    gc.disable()
    import mxnet  # noqa: F401

    signal.alarm(0)
    resource.setrlimit(resource.RLIMIT_DATA, usual)
    server_start_up()
    # Otherwise each child's collector would touch, and so copy, the whole heap.
    gc.freeze()
    gc.enable()


def _run(job: CellJob, output: int, import_seconds: float) -> int:
    """Returns only in a role, which must end as an interpreter does."""
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    family.adopt_orphans()
    supervisor.announce()
    role, processes = Launcher(job).fork()
    if role:
        return RoleProcess(job, role).run()
    supervisor.supervise(job, processes, import_seconds)
    os._exit(0)


def _state(entry: Path) -> list[tuple[int, int]]:
    """Any write below it changes one of these times, which no process can set."""
    files = (entry, *entry.rglob("*")) if not entry.is_symlink() else (entry,)
    return [(found.st_ino, found.st_ctime_ns) for found in map(os.lstat, files)]


def _shared_memory() -> set[Path]:
    return set(Path("/dev/shm").glob("*"))


def _clear(job: CellJob, states: dict[Path, list[tuple[int, int]]]) -> None:
    """Parts of the checkout that the job left alone need not be copied again."""
    if job.root.is_symlink():
        job.root.unlink()
    kept = {job.marks, job.root, *(e for e in job.root.iterdir() if states.get(e) == _state(e))}
    for entry in {*Path(job.scratch).iterdir(), *job.root.iterdir()} - kept:
        if entry.is_dir() and not entry.is_symlink():
            shutil.rmtree(entry)
        else:
            entry.unlink()


def main(job_text: str) -> int:
    job, output, nowhere = CellJob.parse(job_text), os.dup(1), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    os.close(nowhere)
    marks = Marks(job.marks)
    _import_mxnet(job)
    at_import, import_seconds = marks.take(), sum(os.times()[:2])
    while True:
        marks.put(at_import)
        # A splice belongs to one job, so the folder that it was made in is not kept.
        extended = {job.root / Path(path).parts[0] for path, *_ in job.splices}
        states = {entry: _state(entry) for entry in set(job.root.iterdir()) - extended}
        shared_memory = _shared_memory()
        child = os.fork()
        if not child:
            return _run(job, output, import_seconds)
        os.waitpid(child, 0)
        family.end_all()
        marks.take()
        try:
            _clear(job, states)
        except OSError:
            os._exit(0)
        # Without a sandbox it is the machine's, so it is left alone and the import is given up.
        if _shared_memory() - shared_memory:
            os._exit(0)
        os.write(output, b"ready\n")
        job_text, import_seconds = sys.stdin.readline(), 0
        if not job_text:
            os._exit(0)
        job = CellJob.parse(job_text)
        supervisor.lay_out(job, job_text)
