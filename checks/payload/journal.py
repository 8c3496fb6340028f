"""The probe's record of one process. Its last line counts the others, so that damage shows."""

from __future__ import annotations

import json
from contextlib import suppress

from .job import CellJob


class Journal:
    """The file in which the probe records what one role's kvstore calls moved."""

    def __init__(self, job: CellJob, role: str) -> None:
        self._file = job.record(role, "probe").open("a", encoding="utf-8", buffering=1)
        self._entries = 0
        self.is_whole = True

    def add(self, event: str, **details: object) -> None:
        self._entries += 1
        self._file.write(json.dumps({"event": event, **details}) + "\n")

    def seal(self) -> None:
        # A record without its seal reads as unmeasured, which is all that a failure here may do.
        with suppress(Exception):
            if self.is_whole:
                self.add("sealed", entries=self._entries)
