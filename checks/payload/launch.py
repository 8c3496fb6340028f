"""Starts the roles of a cell: each in a fresh interpreter, forked from one import, or by MPI."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .gcov import counts_folder
from .job import Job

DEBUGGER = (
    *("gdb", "-batch", "-nx", "-return-child-result", "-iex", "set auto-load off"),
    *("-iex", "set print frame-arguments none", "-iex", "set print thread-events off"),
    *("-iex", "set disable-randomization off", "-ex", "handle SIGPIPE nostop noprint"),
    *("-ex", "run", "-ex", "backtrace 40", "--args"),
)


@dataclass
class Process:
    """One child process of the supervisor, with its exit status and the end of its output.

    `roles` has several names when the process is `mpirun`. `report` is the head of the last report
    of a sanitizer.
    """

    roles: list[str]
    pid: int
    output: int
    status: int | None = None
    log: bytes = b""
    report: bytes = b""

    def poll(self) -> int | None:
        if self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self.status = _exit_code(status) if pid else None
        return self.status


class Launcher:
    """The part of the supervisor that starts the roles of one cell."""

    def __init__(self, job: Job, job_file: Path) -> None:
        self._job = job
        self._command = [sys.executable, "-u", str(Path(__file__).with_name("start.py"))]
        self._command += ["role", str(job_file)]
        if job.debugged and job.driver != "program":
            self._command[:0] = DEBUGGER
        self._environment = {**os.environ, **_cluster(job), **job.environment}
        self._environment["GCOV_PREFIX"] = str(counts_folder(job))
        self._forked_outputs: dict[str, int] = {}
        # A `Popen` that is dropped reaps its process, and the exit status would be lost.
        self._handles: list[subprocess.Popen[bytes]] = []

    def fresh(self) -> list[Process]:
        job = self._job
        if job.launch == "mpi":
            return [
                self._start(job.roles, ["mpirun", "-np", str(job.workers), *self._command, "mpi"])
            ]
        return [
            self._start([name], [*self._command, name], name.split()[0] if job.workers else None)
            for name in job.roles
        ]

    def loader(self) -> Process:
        """The process that imports MXNet, forks the roles and exits."""
        pipes = {name: os.pipe() for name in self._job.roles}
        self._forked_outputs = {name: read for name, (read, _) in pipes.items()}
        ends = {name: write for name, (_, write) in pipes.items()}
        command = [*self._command, "loader", json.dumps(ends)]
        loader = self._start(["loader"], command, inherited=list(ends.values()))
        for end in ends.values():
            os.close(end)
        return loader

    def forked(self) -> list[Process]:
        """Empty if the loader did not get as far as forking."""
        record = self._job.record("loader", "pids")
        pids = json.loads(record.read_text()) if record.exists() else {}
        return [Process([name], pid, self._forked_outputs[name]) for name, pid in pids.items()]

    def _start(
        self,
        roles: list[str],
        command: list[str],
        cluster_role: str | None = None,
        inherited: Sequence[int] = (),
    ) -> Process:
        job = self._job
        read, write = os.pipe()
        handle = subprocess.Popen(
            command,
            cwd=(job.root / job.file).parent if job.driver == "script" else job.root,
            env={**self._environment, **({"DMLC_ROLE": cluster_role} if cluster_role else {})},
            stdin=subprocess.DEVNULL,
            stdout=write,
            stderr=write,
            pass_fds=inherited,
        )
        os.close(write)
        self._handles.append(handle)
        return Process(roles, handle.pid, read)


def _exit_code(status: int) -> int:
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _cluster(job: Job) -> dict[str, str]:
    if not job.workers or job.launch == "mpi":
        return {}
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    return {
        "DMLC_NUM_WORKER": str(job.workers),
        "DMLC_NUM_SERVER": str(job.servers),
        "DMLC_PS_ROOT_URI": "127.0.0.1",
        "DMLC_NODE_HOST": "127.0.0.1",
        "DMLC_PS_ROOT_PORT": str(port),
        # Memory from this cache would escape a server's request for zeroed memory.
        **(
            {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"} if job.driver == "conformance" else {}
        ),
    }
