"""Runs a launch command of the repository's own, and watches each Python process that it starts.

Such a command seldom passes on how its processes ended, so each gets a parent that does.
"""

from __future__ import annotations

import ctypes
import faulthandler
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NoReturn

from . import family
from .job import CellJob
from .launch import exit_code
from .loading import when_mxnet_is_loaded
from .probe import Probe
from .recorder import Recorder
from .stray import on_stray_errors

TEST = "the command"
_POLL_SECONDS = 0.1
_PR_SET_PDEATHSIG = 1
_HOOK = """\
start = {{"__file__": {start!r}, "__name__": "start"}}
exec(open({start!r}).read(), start)
start["load"]("command").watch({job!r})
"""


def run_command(job: CellJob, recorder: Recorder) -> int:
    folder = _folder(job)
    folder.mkdir()
    start = str(Path(__file__).with_name("start.py"))
    hook = _HOOK.format(start=start, job=str(job.records / "job.json"))
    (folder / "sitecustomize.py").write_text(hook)
    variables = {
        "PYTHONPATH": f"{folder}:{os.environ['PYTHONPATH']}",
        "PATH": f"{Path(sys.executable).parent}:{os.environ.get('PATH', os.defpath)}",
    }
    recorder.start(TEST)
    family.adopt_orphans()
    faulthandler.unregister(signal.SIGUSR1)
    signal.signal(signal.SIGUSR1, lambda *_: family.signal_each(_running(folder), signal.SIGUSR1))
    shell = subprocess.Popen(["sh", "-c", job.args[0]], env={**os.environ, **variables})
    # A server in the background may outlast the command. The supervisor notices one that hangs.
    while shell.poll() is None or (not shell.returncode and _running(folder)):
        if (folder / "failed").exists():
            break
        time.sleep(_POLL_SECONDS)
    if (folder / "failed").exists():
        os._exit(1)
    if shell.returncode:
        recorder.record_native_failure(f"the command exited with status {shell.returncode}")
    elif any(folder.glob("*.running")):
        recorder.record_native_failure("a Python process of the command was killed")
    else:
        recorder.record("passed", test=TEST)
    return 0


def _folder(job: CellJob) -> Path:
    return Path(job.scratch, "command")


def _running(folder: Path) -> list[int]:
    """A process's file stays until its parent has seen how it ended, and names that parent."""
    living = set(family.survey().pids)
    pairs = (map(int, file.stem.split()) for file in folder.glob("*.running"))
    return [pid for pid, parent in pairs if parent in living]


def watch(job_file: str) -> None:
    """Runs at the start of each Python process, and returns in a child of it."""
    job, parent = CellJob.parse(Path(job_file).read_text()), os.getpid()
    recorder, child = Recorder(job, "command"), os.fork()
    running = _folder(job) / f"{child or os.getpid()} {parent}.running"
    if child:
        _await(job, recorder, child, running)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)

    def fail(error: BaseException) -> None:
        recorder.record_origin()
        recorder.record_failure(TEST, error)
        (_folder(job) / "failed").touch()
        sys.stderr.flush()
        os._exit(1)

    def begin() -> None:
        """One that never imports MXNet is the command's own business."""
        stacks = os.open(job.record("command", "stack"), os.O_WRONLY | os.O_APPEND)
        faulthandler.register(signal.SIGUSR1, stacks)
        on_stray_errors(fail)
        running.touch()

    def attach(mx: Any) -> None:
        recorder.record_origin()
        Probe(job, "command", recorder, None).attach(mx)

    when_mxnet_is_loaded(attach, before=begin)


def _await(job: CellJob, recorder: Recorder, child: int, running: Path) -> NoReturn:
    status = exit_code(os.waitpid(child, 0)[1])
    if running.exists():
        if status and not (_folder(job) / "failed").exists():
            how = f"exited with status {status}" if status > 0 else f"crashed with signal {-status}"
            recorder.test = TEST
            recorder.record_native_failure(f"a Python process of the command {how}")
            (_folder(job) / "failed").touch()
        running.unlink()
    os._exit(status if status >= 0 else 128 - status)
