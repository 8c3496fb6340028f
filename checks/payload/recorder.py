"""Writes down what happens in one role, as lines of JSON."""

from __future__ import annotations

import json
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

from .job import CellJob

TEXT_LIMIT = 2000


class Recorder:
    """The writer of one role's events, such as a test that starts, passes or fails.

    `test` is the test in progress, and `operations` the kvstore methods that it has called.
    """

    def __init__(self, job: CellJob, role: str) -> None:
        self._events = job.record(role, "events").open("a", encoding="utf-8", buffering=1)
        self._root = job.root.resolve()
        self.test = ""
        self.operations: list[str] = []

    def record(self, event: str, **details: object) -> None:
        self._events.write(json.dumps({"event": event, **details}) + "\n")

    def start(self, test: str) -> None:
        self.test, self.operations = test, []
        self.record("started", test=test)

    def record_origin(self) -> None:
        """Say where MXNet was loaded from, so that the bot can check that it is the right one."""
        package, base = sys.modules.get("mxnet"), sys.modules.get("mxnet.base")
        library = getattr(getattr(base, "_LIB", None), "_name", None)
        if package and package.__file__ and library:
            folder = Path(package.__file__).resolve().parent
            self.record("origin", package=str(folder), library=str(Path(library).resolve()))

    def record_failure(
        self,
        test: str,
        error: BaseException,
        stage: str = "run",
        steps: str = "",
        regressions: Sequence[str] = (),
    ) -> None:
        frames = []
        for frame in traceback.extract_tb(error.__traceback__):
            path = Path(frame.filename).resolve()
            if self._root in path.parents and not frame.filename.startswith("<"):
                relative = str(path.relative_to(self._root))
                frames.append([relative, frame.lineno, frame.name, (frame.line or "")[:200]])
        self.record(
            "failed",
            test=test,
            stage=stage,
            type=type(error).__name__,
            message=_fitted(str(error).replace(f"{self._root}/", "")),
            frames=frames[-20:],
            operations=self.operations,
            steps=steps[:TEXT_LIMIT],
            regressions=regressions,
        )

    def record_native_failure(self, said: str) -> None:
        """For a program or a command, which leaves no traceback."""
        details = {"stage": "run", "type": "", "frames": [], "operations": [], "steps": ""}
        self.record("failed", test=self.test, message=_fitted(said), **details)


def _fitted(message: str) -> str:
    """MXNet puts its native stack before the words of an error, and each frame can be long."""
    lines = [line[:300] if "[bt]" in line else line for line in message.splitlines()]
    return "\n".join(lines)[: 4 * TEXT_LIMIT]
