"""Runs a launch command of the repository's own, and watches each Python process that it starts.

Such a command seldom passes on how its processes ended, so each of them reports for itself.
"""

from __future__ import annotations

import atexit
import os
import subprocess
import sys
import time
import traceback
from pathlib import Path
from typing import Any

from . import family
from .job import CellJob
from .loading import when_mxnet_is_loaded
from .probe import Probe
from .recorder import Recorder
from .stray import on_stray_errors

TEST = "the command"
_POLL_SECONDS = 0.1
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
    shell = subprocess.Popen(["sh", "-c", job.args[0]], env={**os.environ, **variables})
    # A server in the background may outlast the command. The supervisor notices one that hangs.
    while shell.poll() is None or (not shell.returncode and _has_python_running(folder)):
        if (folder / "failed").exists():
            break
        time.sleep(_POLL_SECONDS)
    if (folder / "failed").exists():
        os._exit(1)
    if shell.returncode:
        recorder.record_native_failure(f"the command exited with status {shell.returncode}")
    elif any(folder.glob("*.running")):
        recorder.record_native_failure("a Python process of the command crashed or was killed")
    else:
        recorder.record("passed", test=TEST)
    return 0


def _folder(job: CellJob) -> Path:
    return Path(job.scratch, "command")


def _has_python_running(folder: Path) -> bool:
    return any(file.stem in map(str, family.survey().pids) for file in folder.glob("*.running"))


def watch(job_file: str) -> None:
    """Runs at the start of each Python process. One that never imports MXNet is left alone."""
    job, pid = CellJob.parse(Path(job_file).read_text()), os.getpid()
    recorder, running = Recorder(job, "command"), _folder(job) / f"{pid}.running"
    leave = sys.exit

    def fail(error: BaseException) -> None:
        recorder.record_origin()
        recorder.record_failure(TEST, error)
        (_folder(job) / "failed").touch()
        sys.stderr.flush()
        os._exit(1)

    def exit_with(status: Any = None) -> None:
        if status and os.getpid() == pid:
            stop = SystemExit(f"a Python process of the command exited with {status!r}")
            traceback.print_stack()
            fail(stop)
        leave(status)

    def end() -> None:
        if os.getpid() == pid:
            running.unlink()

    def begin() -> None:
        running.touch()
        atexit.register(end)
        on_stray_errors(fail)
        sys.exit = exit_with  # type: ignore[assignment]

    def attach(mx: Any) -> None:
        recorder.record_origin()
        Probe(job, f"command {pid}", recorder, None).attach(mx)

    when_mxnet_is_loaded(attach, before=begin)
