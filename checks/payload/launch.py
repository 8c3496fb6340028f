"""Starts the roles of a cell: each in a fresh interpreter, forked from one import, or by MPI."""

from __future__ import annotations

import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from .job import CellJob
from .marks import VARIABLE

DEBUGGER = (
    *("gdb", "-batch", "-nx", "-return-child-result", "-iex", "set auto-load off"),
    *("-iex", "set print frame-arguments none", "-iex", "set print thread-events off"),
    *("-iex", "set disable-randomization off", "-ex", "handle SIGPIPE nostop noprint"),
    *("-ex", "run", "-ex", "backtrace 40", "--args"),
)
_VAN = "DMLC_PS_VAN_TYPE"
_PORT = re.compile(r"\{port:(\w+)\}")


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
            self.status = exit_code(status) if pid else None
        return self.status


class Launcher:
    """The part of the supervisor that starts the roles of one cell."""

    def __init__(self, job: CellJob) -> None:
        self._job = job
        self._ports = _free_ports(job)
        self._folder = (job.root / job.file).parent if job.driver == "script" else job.root
        # A `Popen` that is dropped reaps its process, and the exit status would be lost.
        self._handles: list[subprocess.Popen[bytes]] = []

    def fresh(self) -> list[Process]:
        job = self._job
        command = command_for("role", str(job.records / "job.json"))
        if job.debugged and job.driver not in ("program", "command"):
            command[:0] = DEBUGGER
        if job.start == "mpi":
            return [self._start(job.roles, ["mpirun", "-np", str(job.workers), *command, "mpi"])]
        return [self._start([name], [*command, name]) for name in job.roles]

    def fork(self) -> tuple[str, list[Process]]:
        """Returns in each role with its name, and in the supervisor with the roles."""
        processes: list[Process] = []
        for name in self._job.roles:
            read, write = os.pipe()
            pid = os.fork()
            if not pid:
                nothing = os.open(os.devnull, os.O_RDONLY)
                for source, target in ((nothing, 0), (write, 1), (write, 2)):
                    os.dup2(source, target)
                for descriptor in (nothing, read, write, *(other.output for other in processes)):
                    os.close(descriptor)
                os.environ.update(self._variables(name))
                os.chdir(self._folder)
                return name, []
            os.close(write)
            processes.append(Process([name], pid, read))
        return "", processes

    def _variables(self, role: str) -> dict[str, str]:
        job = self._job
        given = job.process(role)["environment"]
        of_role = {k: _PORT.sub(lambda name: self._ports[name[1]], v) for k, v in given.items()}
        own = {**job.environment, **job.late_variables, **of_role}
        # p3's van sends messages of one priority in any order. The scheduler's own release from
        # the last barrier can overtake the others', and it then exits with theirs unsent.
        if role == "scheduler" and own.get(_VAN) == "p3":
            own[_VAN] = "zmq"
        return own

    def _start(self, roles: list[str], command: list[str]) -> Process:
        read, write = os.pipe()
        handle = subprocess.Popen(
            command,
            cwd=self._folder,
            env={**environment(self._job), **self._variables(roles[0])},
            stdin=subprocess.DEVNULL,
            stdout=write,
            stderr=write,
        )
        os.close(write)
        self._handles.append(handle)
        return Process(roles, handle.pid, read)


def command_for(module: str, argument: str) -> list[str]:
    return [sys.executable, "-u", str(Path(__file__).with_name("start.py")), module, argument]


def environment(job: CellJob) -> dict[str, str]:
    """What an interpreter of the cell starts with."""
    return {**os.environ, **job.environment, VARIABLE: str(job.marks)}


def exit_code(status: int) -> int:
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _free_ports(job: CellJob) -> dict[str, str]:
    """One for each name that the roles' variables hold. All are bound at once, so they differ."""
    values = (value for process in job.processes for value in process["environment"].values())
    ports = {}
    with ExitStack() as held:
        for name in {name for value in values for name in _PORT.findall(value)}:
            probe = held.enter_context(socket.socket())
            probe.bind(("127.0.0.1", 0))
            ports[name] = str(probe.getsockname()[1])
    return ports
