"""Runs one process of a cell, and records what happens in it as lines of JSON.

usage: role.py EVENTS-FILE ROOT (pytest | worker | server | scheduler) [FILE [ARG...]]
"""

import faulthandler
import json
import os
import runpy
import signal
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

TEXT_LIMIT = 2000
# An updater is called from C++. When it raises, Python prints this, and the update is dropped.
CALLBACK_ERROR = "Exception ignored on calling ctypes callback"


class Recorder:
    def __init__(self, events: str, root: str) -> None:
        self._events = Path(events).open("a", encoding="utf-8", buffering=1)  # noqa: SIM115
        self._root = Path(root).resolve()

    def record(self, event: str, **details: object) -> None:
        self._events.write(json.dumps({"event": event, **details}) + "\n")

    def record_origin(self) -> None:
        """Say where MXNet was loaded from, so that the bot can check that it is the right one."""
        package, base = sys.modules.get("mxnet"), sys.modules.get("mxnet.base")
        library = getattr(getattr(base, "_LIB", None), "_name", None)
        if package and package.__file__ and library:
            folder = Path(package.__file__).resolve().parent
            self.record("origin", package=str(folder), library=str(Path(library).resolve()))

    def record_failure(self, test: str, error: BaseException, stage: str = "run") -> None:
        frames = []
        for frame in traceback.extract_tb(error.__traceback__):
            path = Path(frame.filename).resolve()
            if path.is_relative_to(self._root) and not frame.filename.startswith("<"):
                relative = str(path.relative_to(self._root))
                frames.append([relative, frame.lineno, frame.name, (frame.line or "")[:200]])
        message = str(error).replace(f"{self._root}/", "")[:TEXT_LIMIT]
        kind = type(error).__name__
        self.record(
            "failed", test=test, stage=stage, type=kind, message=message, frames=frames[-20:]
        )


class PytestPlugin:
    """Reports each test, because a conftest.py can rewrite pytest's exit status."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._recorder.record("started", test=_test_name(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        test = _test_name(report.nodeid)
        if report.skipped:
            self._recorder.record("skipped", test=test)
        elif report.failed:
            self._recorder.record("red", test=test, message=str(report.longrepr)[-TEXT_LIMIT:])
        elif report.when == "call":
            self._recorder.record("passed", test=test)

    def pytest_collectreport(self, report: Any) -> None:
        if report.skipped:
            self._recorder.record("skipped", test=_test_name(report.nodeid))

    def pytest_deselected(self, items: list[Any]) -> None:
        for item in items:
            self._recorder.record("skipped", test=_test_name(item.nodeid))

    def pytest_collection_finish(self, session: Any) -> None:
        self._recorder.record("collected", tests=[_test_name(i.nodeid) for i in session.items])
        self._recorder.record_origin()

    def pytest_exception_interact(self, call: Any, report: Any) -> None:
        error, collecting = call.excinfo.value, call.when == "collect"
        if collecting and error.__cause__:
            error = error.__cause__
        stage = "load" if collecting else "run"
        self._recorder.record_failure(_test_name(report.nodeid), error, stage)


def _test_name(node_id: str) -> str:
    return node_id.partition("::")[2] or Path(node_id).name


def run_pytest(recorder: Recorder, arguments: list[str]) -> int:
    import pytest

    options = ["-p", "no:cacheprovider", "--capture=no", "--tb=short", "--color=no"]
    options += ["-W", f"error:{CALLBACK_ERROR}:pytest.PytestUnraisableExceptionWarning"]
    return int(pytest.main([*options, *arguments], plugins=[PytestPlugin(recorder)]))


def run_script(recorder: Recorder, arguments: list[str]) -> int:
    sys.argv = arguments
    sys.path.insert(0, str(Path(arguments[0]).parent))
    try:
        runpy.run_path(arguments[0], run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            raise
    # Operations are asynchronous: an error in one that nobody waited for surfaces here.
    if "mxnet" in sys.modules:
        sys.modules["mxnet"].nd.waitall()
    return 0


def run_service() -> int:
    """The scheduler and the servers do all their work while `mxnet` is being imported."""
    try:
        import mxnet  # noqa: F401
    except SystemExit as stop:
        if stop.code:
            raise
    return 0


def fail(recorder: Recorder, kind: str, error: BaseException, stage: str) -> NoReturn:
    recorder.record_origin()
    recorder.record_failure(kind, error, stage)
    sys.stdout.flush()
    sys.stderr.flush()
    # A normal exit would wait for the other workers at a barrier in the store's destructor.
    os._exit(1)


def main() -> int:
    events, root, kind, *arguments = sys.argv[1:]
    del sys.path[0]
    recorder = Recorder(events, root)
    faulthandler.enable()
    faulthandler.register(signal.SIGUSR1)

    def on_unraisable(unraisable: Any) -> None:
        sys.__unraisablehook__(unraisable)
        if (unraisable.err_msg or "").startswith(CALLBACK_ERROR):
            fail(recorder, kind, unraisable.exc_value, "run")

    sys.unraisablehook = on_unraisable
    try:
        if kind == "pytest":
            status = run_pytest(recorder, arguments)
        elif kind == "worker":
            status = run_script(recorder, arguments)
        else:
            status = run_service()
    except BaseException as error:
        traceback.print_exc()
        loaded = "mxnet" in sys.modules or _was_serving(error)
        is_load = isinstance(error, ImportError | SyntaxError) or not loaded
        fail(recorder, kind, error, "load" if is_load else "run")
    recorder.record_origin()
    recorder.record("finished")
    return status


def _was_serving(error: BaseException) -> bool:
    frames = traceback.extract_tb(error.__traceback__)
    return any(Path(f.filename).stem == "kvstore_server" and f.name == "run" for f in frames)


if __name__ == "__main__":
    sys.exit(main())
