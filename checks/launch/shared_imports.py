"""Keeps sandboxes in which MXNet is imported, so that later cells are forked from them."""

import json
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from checks.sandbox.bubblewrap import Mount
from checks.sandbox.card_proof import PAYLOAD
from checks.sandbox.interpreter import Interpreter
from checks.sandbox.process import Finished, RunningCommand

_READY = b"ready\n"


class Supervisor:
    """One sandbox, which runs a first job. If that one was forked, it can then run others."""

    def __init__(
        self,
        interpreter: Interpreter,
        work: Path,
        mounts: Sequence[Mount],
        libraries: Sequence[str],
    ) -> None:
        self._interpreter, self._mounts, self._libraries = interpreter, mounts, libraries
        self._held = ExitStack()
        self._command: RunningCommand | None = None
        spare = tempfile.TemporaryDirectory(dir=work, ignore_cleanup_errors=True)
        self.scratch = interpreter.sandbox.scratch(Path(self._held.enter_context(spare)))
        self.is_ready = False

    def run(self, job: Mapping[str, object], seconds: float) -> Finished:
        interpreter, self.is_ready = self._interpreter, False
        if self._command:
            self._command.send(json.dumps(job))
        else:
            start = str(interpreter.sandbox.path(PAYLOAD) / "start.py")
            arguments = [start, "supervisor", json.dumps(job)]
            started = interpreter.start_python(arguments, self._mounts, self._libraries)
            self._command = self._held.enter_context(closing(started))
        finished = self._command.read(seconds, interpreter.is_cancelled, until=b"\n" + _READY)
        self.is_ready = finished.output.endswith(_READY)
        return replace(finished, output=finished.output.removesuffix(_READY))

    def close(self) -> None:
        self._held.close()


class SharedImports:
    """The supervisors of one review that wait for another job, each under what it has imported.

    Each holds a few hundred megabytes, so beyond `limit` the least recently used is closed.
    """

    def __init__(self, limit: int = 0) -> None:
        self.limit = limit
        self.failed: set[str] = set()
        self._idle: list[tuple[str, Supervisor]] = []
        self._lock = threading.Lock()

    def take(self, key: str) -> Supervisor | None:
        with self._lock:
            index = next((n for n, (own, _) in enumerate(self._idle) if own == key), None)
            return None if index is None else self._idle.pop(index)[1]

    def keep(self, key: str, supervisor: Supervisor) -> None:
        with self._lock:
            self._idle.append((key, supervisor))
        self._trim()

    def close(self) -> None:
        self.limit = 0
        self._trim()

    def _trim(self) -> None:
        with self._lock:
            while len(self._idle) > self.limit:
                self._idle.pop(0)[1].close()
