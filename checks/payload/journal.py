"""The probe's record of one process. Its last line counts the others, so that damage shows."""

import json
from contextlib import suppress
from typing import Any

from .job import Job


class Journal:
    def __init__(self, job: Job, role: str, tracer: "Tracer") -> None:
        self._file = job.record(role, "probe").open("a", encoding="utf-8", buffering=1)
        self._tracer = tracer
        self._entries = 0
        self.is_whole = True

    def add(self, event: str, **details: object) -> None:
        self._entries += 1
        self._file.write(json.dumps({"event": event, **details}) + "\n")

    def seal(self) -> None:
        # A record without its seal reads as unmeasured, which is all that a failure here may do.
        with suppress(Exception):
            if self.is_whole:
                self.add("sealed", entries=self._entries, unrun=self._tracer.unrun_lines())


class Tracer:
    """Line coverage of the job's `traced` files. It starts before MXNet is imported."""

    def __init__(self, job: Job) -> None:
        self._files = {path: str((job.root / path).resolve()) for path in job.traced}
        self._coverage: Any = None
        if self._files:
            import coverage

            names = [f"*/{path.rpartition('/')[2]}" for path in self._files]
            self._coverage = coverage.Coverage(data_file=None, config_file=False, include=names)
            self._coverage.set_option("run:disable_warnings", ["no-data-collected"])
            self._coverage.start()

    def unrun_lines(self) -> dict[str, list[int]] | None:
        try:
            return {path: self._coverage.analysis2(file)[3] for path, file in self._files.items()}
        except Exception:
            return None
