"""Starts the processes of one cell, watches them, and prints what happened as JSON.

It runs inside the sandbox, where the roles share a private loopback. MXNet's own launcher is
not used because it exits 0 when workers fail, and hangs when one dies.

usage: supervisor.py JOB-AS-JSON
"""

import json
import os
import selectors
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

LOG_TAIL_BYTES = 32_768
EVENTS_BYTES = 8 * 2**20
POLL_SECONDS = 0.1
SHUTDOWN_SECONDS = 15
# Idle roles still wake now and then. Less CPU than this, a second, is not progress.
IDLE_CPU_SHARE = 0.01


class Role:
    def __init__(self, name: str, job: dict[str, Any], environment: dict[str, str]) -> None:
        self.name = name
        self.kind = name.split()[0]
        self.events = Path(job["scratch"], f"{name}.jsonl")
        self.log = b""
        root = Path(job["scratch"], "checkout")
        script = root / job["file"]
        runner = Path(__file__).with_name("role.py")
        if self.kind != "pytest":
            environment = {**environment, "DMLC_ROLE": self.kind}
        self.process = subprocess.Popen(
            [sys.executable, "-u", runner, self.events, root, self.kind, script, *job["args"]],
            cwd=root if self.kind == "pytest" else script.parent,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def describe(self) -> dict[str, object]:
        events = b""
        with suppress(OSError), self.events.open("rb") as file:
            events = file.read(EVENTS_BYTES)
        return {
            "name": self.name,
            "status": self.process.poll(),
            "log": self.log.decode(errors="replace"),
            "events": events.decode(errors="replace"),
        }


def cpu_seconds_of_descendants() -> float:
    """Counts living descendants of this process, and those that they have waited for."""
    ticks, children = {}, defaultdict(list)
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            fields = stat.read_bytes().rpartition(b")")[2].split()
            children[int(fields[1])].append(int(stat.parent.name))
            ticks[int(stat.parent.name)] = sum(map(int, fields[11:15]))
    family = list(children[os.getpid()])
    for pid in family:
        family += children.pop(pid, [])
    return sum(ticks[pid] for pid in family) / os.sysconf("SC_CLK_TCK")


class Watch:
    def __init__(self, roles: list[Role], job: dict[str, Any]) -> None:
        self._roles = roles
        self._job = job
        self._output_bytes = 0
        self._selector = selectors.DefaultSelector()
        self._selector.register(sys.stdin, selectors.EVENT_READ)
        for role in roles:
            assert role.process.stdout
            self._selector.register(role.process.stdout, selectors.EVENT_READ, role)

    def until_end(self) -> str:
        started = progress_at = time.monotonic()
        progress_cpu, workers_done_at = 0.0, None
        testers = [role for role in self._roles if role.kind in ("worker", "pytest")]
        while True:
            self.read_output()
            now, statuses = time.monotonic(), [role.process.poll() for role in self._roles]
            if any(statuses) or None not in statuses:
                return "exited"
            if self._output_bytes > self._job["output_bytes"]:
                return "flooded"
            if now - started > self._job["timeout_seconds"]:
                return "timed_out"
            if all(role.process.returncode == 0 for role in testers):
                workers_done_at = workers_done_at or now
                if now - workers_done_at > SHUTDOWN_SECONDS:
                    return "abandoned"
                continue
            if now - progress_at < min(1, self._job["stall_seconds"] / 2):
                continue
            cpu = cpu_seconds_of_descendants()
            if abs(cpu - progress_cpu) > IDLE_CPU_SHARE * self._job["stall_seconds"]:
                progress_cpu, progress_at = cpu, now
            if now - progress_at > self._job["stall_seconds"]:
                return "hung"

    def read_output(self) -> bool:
        ready = self._selector.select(POLL_SECONDS)
        for key, _ in ready:
            chunk = os.read(key.fd, 65_536)
            if key.data is None:
                # Standard input closes when the bot dies, however it dies.
                os.killpg(0, signal.SIGKILL)
            if not chunk:
                self._selector.unregister(key.fd)
            key.data.log = (key.data.log + chunk)[-LOG_TAIL_BYTES:]
            self._output_bytes += len(chunk)
        return bool(ready)

    def drain(self) -> None:
        deadline = time.monotonic() + 1
        while self.read_output() and time.monotonic() < deadline:
            pass


def role_environment(job: dict[str, Any]) -> dict[str, str]:
    environment = {**os.environ, **job["environment"]}
    if job["workers"]:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        environment |= {
            "DMLC_NUM_WORKER": str(job["workers"]),
            "DMLC_NUM_SERVER": str(job["servers"]),
            "DMLC_PS_ROOT_URI": "127.0.0.1",
            "DMLC_NODE_HOST": "127.0.0.1",
            "DMLC_PS_ROOT_PORT": str(port),
        }
    return environment


def role_names(job: dict[str, Any]) -> list[str]:
    if not job["workers"]:
        return ["pytest"]
    servers = [f"server {index}" for index in range(job["servers"])]
    return ["scheduler", *servers, *(f"worker {index}" for index in range(job["workers"]))]


def main() -> None:
    job = json.loads(sys.argv[1])
    # When memory runs out, the kernel should end the cell and not the bot.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    # Tests write beside their sources, so each cell gets a copy of its own.
    shutil.copytree(job["source"], Path(job["scratch"], "checkout"), symlinks=True)
    # Tells the bot that whatever goes wrong from here on is the doing of the code under test.
    print("started", flush=True)
    environment = role_environment(job)
    roles = [Role(name, job, environment) for name in role_names(job)]
    watch = Watch(roles, job)
    ending = watch.until_end()
    if ending in ("hung", "timed_out"):
        for role in roles:
            role.process.send_signal(signal.SIGUSR1)
    watch.drain()
    print(json.dumps({"ending": ending, "roles": [role.describe() for role in roles]}), flush=True)
    for role in roles:
        role.process.kill()


if __name__ == "__main__":
    main()
