"""Runs a test in every worker of a cell at once, so that all go on or all stop."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..job import CellJob
from ..loading import Declined
from ..marks import FIRST_SPOT, Trace
from ..recorder import Recorder
from ..stores import Kind
from .peers import Peers

# A worker that raised gives the others this long to do the same, before it ends the cell.
_PATIENCE_SECONDS = 3


class Stopped(Exception):
    """A test failed at `step`, with `error` in this worker or with None in another.

    With `is_wrong`, the error is this worker's finding of a wrong value.
    """

    is_wrong = False

    def __init__(self, step: int, error: Exception | None) -> None:
        self.step, self.error = step, error


class Lockstep:
    """One worker's part in tests that all of a cell's workers take together."""

    def __init__(self, job: CellJob, index: int, recorder: Recorder) -> None:
        self.workers = max(1, job.workers)
        self._recorder = recorder
        self._peers = Peers(Path(job.scratch, "peers"), index, self.workers)
        self._only = job.tests or job.found_tests
        self._trace = None if index else Trace(job, f"worker {index}")
        self._reached: set[int] = set()

    def is_wanted(self, test: str) -> bool:
        return not self._only or test in self._only

    def start(self, test: str) -> None:
        self._file_marks("")
        self._recorder.start(test)

    def finish(self, test: str | None) -> bool:
        """Says whether the test ran a spot that none had before. With None, no test gets credit."""
        return self._file_marks(test)

    def _file_marks(self, test: str | None) -> bool:
        """All the workers mark one file, so none may be in another test while it is read."""
        self.meet()
        is_new = True
        if self._trace:
            marks = self._trace.marks.take(FIRST_SPOT)
            is_new = not self._reached.issuperset(marks)
            self._reached.update(marks)
            if test is not None:
                self._trace.note(test, marks)
        return self._peers.all_agree(is_new)

    def meet(self) -> None:
        self._peers.all_agree(True)

    def all_agree(self, mine: bool) -> bool:
        return self._peers.all_agree(mine)

    def together(self, action: Callable[[], None], step: int) -> None:
        """Every worker acts, and all learn whether any failed."""
        try:
            action()
        except Exception as error:
            try:
                self._peers.all_agree(False, _PATIENCE_SECONDS)
            except socket.timeout:
                raise error from None
            raise Stopped(step, error) from None
        if not self._peers.all_agree(True):
            raise Stopped(step, None)

    def check(self, name: str, check: Callable[[], None]) -> None:
        if not self.is_wanted(name):
            return
        self.start(name)
        try:
            self.together(check, 0)
        except Stopped as stop:
            if stop.error:
                self._recorder.record_failure(name, stop.error)
        else:
            self._recorder.record("passed", test=name)
        self.finish(name)


def joined(mx: Any, job: CellJob, row: Kind) -> Any:
    """This worker's part of a distributed store."""
    store = job.stores.create(mx, row)
    if row.source == "found" and store.num_workers != job.workers:
        raise Declined(
            f"`{row.name}` did not join its ranks when started with {row.launch}. Give it a "
            "`launch` under `[stores]`"
        )
    return store


@contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
