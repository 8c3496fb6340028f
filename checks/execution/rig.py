"""Holds what a review's cells share: a workspace, the prepared change, and a pool of cores."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Self, TypeVar

from checks.change.scope import Scope
from checks.errors import Cancelled, RunnerError, describe
from checks.execution.host import Host
from checks.execution.launcher import CellLauncher
from checks.execution.preparation import PreparedChange, prepare_change
from checks.model import Cell
from checks.sandbox.gpus import find_cards
from checks.sandbox.pool import Pool, usable_cores, usable_megabytes
from checks.sandbox.workspace import workspace

Item = TypeVar("Item")
Result = TypeVar("Result")


class TestRig:
    """What one review's cells share: a workspace, the prepared change, and a pool of cores.

    Nothing is set up until it is asked for, so a review that runs no cell pays nothing. From
    then on, `scope` has the library that preparing settled on.
    """

    # pytest would take it for a class of tests.
    __test__ = False

    def __init__(self, scope: Scope, host: Host) -> None:
        self.scope = scope
        self.host = host
        self._held = ExitStack()
        self._stopping = threading.Event()
        self._prepared: PreparedChange | RunnerError | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        self._held.close()

    def prepared(self) -> PreparedChange:
        """Call it first from the thread that owns the rig, since it reads git."""
        if self._prepared is None:
            try:
                work = self._held.enter_context(workspace(self.host.cache / "work"))
                self._prepared = prepare_change(self.scope, self.host, work, self._is_cancelled)
                self.scope = self._prepared.launcher.scope
            except (RunnerError, OSError) as error:
                self._prepared = RunnerError(describe(error))
        if isinstance(self._prepared, RunnerError):
            raise RunnerError(str(self._prepared))
        return self._prepared

    @property
    def already_prepared(self) -> PreparedChange | None:
        return self._prepared if isinstance(self._prepared, PreparedChange) else None

    def side_by_side(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Starts the items in order. `work` may lease, but must not call this again."""
        threads, _ = self._shared
        return list(threads.map(work, items))

    @contextmanager
    def lease(self, cell: Cell) -> Iterator[CellLauncher]:
        _, pool = self._shared
        with pool.lease(cell) as cards:
            if self._is_cancelled():
                raise Cancelled
            yield self.prepared().runner_for(cell, cards)

    # Their released names.
    stage, used_stage = prepared, already_prepared

    @cached_property
    def _shared(self) -> tuple[ThreadPoolExecutor, Pool]:
        config = self.scope.config
        cores = usable_cores(config.runner)
        pool = Pool(
            cores, usable_megabytes(config.runner), find_cards(config, self.scope.library).usable
        )
        # One spare thread, so that a cell that waits for memory or a GPU leaves no core idle.
        return self._held.enter_context(ThreadPoolExecutor(cores + 1)), pool

    def _is_cancelled(self) -> bool:
        return self._stopping.is_set() or self.host.is_cancelled()
