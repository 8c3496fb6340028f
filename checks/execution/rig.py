"""The machine as one review holds it: a workspace, a stage, and threads that share a pool."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Self, TypeVar

from checks.analysis.scope import Scope
from checks.errors import Cancelled, RunnerError, describe
from checks.execution.gpus import find_cards
from checks.execution.host import Host
from checks.execution.pool import Pool, usable_cores, usable_megabytes
from checks.execution.runner import CellRunner
from checks.execution.stage import Stage
from checks.execution.workspace import workspace
from checks.model import Cell

Item = TypeVar("Item")
Result = TypeVar("Result")


class Rig:
    """Nothing is set up until it is asked for, so a review that runs no cell pays nothing."""

    def __init__(self, scope: Scope, host: Host) -> None:
        self.scope = scope
        self.host = host
        self._held = ExitStack()
        self._stopping = threading.Event()
        self._stage: Stage | RunnerError | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        self._held.close()

    def stage(self) -> Stage:
        """Call it first from the thread that owns the rig, since it reads git."""
        if self._stage is None:
            try:
                work = self._held.enter_context(workspace(self.host.cache / "work"))
                self._stage = Stage(self.scope, self.host, work, self._is_cancelled)
            except (RunnerError, OSError) as error:
                self._stage = RunnerError(describe(error))
        if isinstance(self._stage, RunnerError):
            raise RunnerError(str(self._stage))
        return self._stage

    @property
    def used_stage(self) -> Stage | None:
        return self._stage if isinstance(self._stage, Stage) else None

    def side_by_side(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Starts the items in order. `work` may lease, but must not call this again."""
        threads, _ = self._shared
        return list(threads.map(work, items))

    @contextmanager
    def lease(self, cell: Cell) -> Iterator[CellRunner]:
        _, pool = self._shared
        with pool.lease(cell) as cards:
            if self._is_cancelled():
                raise Cancelled
            yield self.stage().runner_for(cell, cards)

    @cached_property
    def _shared(self) -> tuple[ThreadPoolExecutor, Pool]:
        config = self.scope.config
        cores = usable_cores(config.runner)
        pool = Pool(cores, usable_megabytes(config.runner), find_cards(config).usable)
        # One spare thread, so that a cell that waits for memory or a GPU leaves no core idle.
        return self._held.enter_context(ThreadPoolExecutor(cores + 1)), pool

    def _is_cancelled(self) -> bool:
        return self._stopping.is_set() or self.host.is_cancelled()
