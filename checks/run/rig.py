"""Holds what a review's cells share: a workspace, the prepared change, and a pool of cores."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Self, TypeVar

from checks.analysis.scope import Scope
from checks.host.machine import Host
from checks.launch.launcher import CellLauncher
from checks.model.cells import Cell
from checks.model.errors import Cancelled, CutShort, RunnerError, describe
from checks.model.lines import Splice
from checks.model.phrases import duration
from checks.prepare.native.marks import spliced
from checks.prepare.preparation import PreparedChange, prepare_change
from checks.runtimes.builds import Build
from checks.sandbox.gpus import Card, find_cards
from checks.sandbox.pool import Pool, Tenant, usable_cores, usable_megabytes
from checks.sandbox.workspace import workspace

Item = TypeVar("Item")
Result = TypeVar("Result")
_BUILD_POLL_SECONDS = 0.5
# The suite, the repository's tests, the base and each repeat all import MXNet in their own way.
_SPARE_IMPORTS = 4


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
        self._tenant = Tenant(self._is_cancelled)
        self._cut_short = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()
        self._held.close()

    def stop(self) -> None:
        self._stopping.set()

    def cut_short(self, reason: str) -> None:
        """Ends what runs, and makes each lease from now on raise `CutShort`."""
        self._cut_short = self._cut_short or reason

    def resume(self) -> None:
        """Lets the runs that explain a failure go ahead, unless the time is used up."""
        self._cut_short = ""

    @property
    def why_cut_short(self) -> str:
        if self._tenant.seconds > (limit := self.scope.config.run_seconds):
            self.cut_short(f"the run used up `tests.run_seconds`, which is {duration(limit)}")
        return self._cut_short

    @property
    def cores(self) -> int:
        return self._pool.cores

    def prepared(self) -> PreparedChange:
        """Call it first from the thread that owns the rig, since it reads git."""
        if self._prepared is None:
            try:
                work = self._held.enter_context(workspace(self.host.cache / "work"))
                with self._turn_to_build():
                    prepared = prepare_change(self.scope, self.host, work, self._is_cancelled)
                self._prepared, self.scope = prepared, prepared.launcher.scope
                prepared.launcher.imports.limit = self.cores + _SPARE_IMPORTS
                self._held.callback(prepared.launcher.imports.close)
                self._held.enter_context(self._pool.tenancy(self._tenant))
            except (RunnerError, OSError) as error:
                self._prepared = RunnerError(describe(error))
        if isinstance(self._prepared, RunnerError):
            raise RunnerError(str(self._prepared))
        return self._prepared

    @property
    def is_usable(self) -> bool:
        """Whether the change is prepared, or can be, so that cells can run."""
        try:
            return not self.prepared().obstacle
        except RunnerError:
            return False

    @property
    def already_prepared(self) -> PreparedChange | None:
        return self._prepared if isinstance(self._prepared, PreparedChange) else None

    def library_with(self, splices: Sequence[Splice]) -> Build:
        """The head's, built from its own tree with those edits to its C++."""
        if (builder := self.prepared().builder) is None:
            return Build(None, "only `build.command` can build edited C++")
        with self._turn_to_build():
            texts = spliced(self.scope.change.head, splices)
            return builder.build_edited(texts, max(1, self.scope.config.coverage.budget_seconds))

    def side_by_side(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Starts the items in order. `work` may lease, but must not call this again."""
        return list(self._threads.map(work, items))

    @contextmanager
    def lease(self, cell: Cell, place: int | None = None) -> Iterator[CellLauncher]:
        try:
            with self._pool.lease_to(self._tenant, cell, self._cards, place) as lease:
                if self._is_cancelled():
                    raise Cancelled
                launcher = self.prepared().runner_for(cell, lease.cards)
                yield replace(launcher, take_turn=partial(self._pool.take_turn, lease))
        except Cancelled:
            if self._stopping.is_set() or self.host.is_cancelled() or not self._cut_short:
                raise
            raise CutShort(self._cut_short) from None

    @contextmanager
    def _turn_to_build(self) -> Iterator[None]:
        with ExitStack() as held:
            if self.scope.config.build.command or self.scope.config.build.check:
                while not self._pool.building.acquire(timeout=_BUILD_POLL_SECONDS):
                    if self._is_cancelled():
                        raise Cancelled
                held.callback(self._pool.building.release)
            yield

    @cached_property
    def _pool(self) -> Pool:
        settings = self.scope.config.runner
        return self.host.pool or Pool(usable_cores(settings), usable_megabytes(settings), ())

    @cached_property
    def _cards(self) -> Sequence[Card]:
        return find_cards(self.scope.config, self.scope.library).usable

    @cached_property
    def _threads(self) -> ThreadPoolExecutor:
        # One spare thread, so that a cell that waits for memory or a GPU leaves no core idle.
        return self._held.enter_context(ThreadPoolExecutor(self.cores + 1))

    def _is_cancelled(self) -> bool:
        return self._stopping.is_set() or self.host.is_cancelled() or bool(self.why_cut_short)
