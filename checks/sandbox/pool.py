"""Shares a runner's cores, memory and GPUs among the cells that run side by side."""

import itertools
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from checks.config import RunnerSection
from checks.model.cells import Cell, Driver
from checks.model.errors import Cancelled
from checks.mxnet.launches import processes_of
from checks.sandbox.gpus import Card

# A container may see all of its host's memory, so also assume no more than this for each core.
_MEGABYTES_PER_CORE = 3584
_MEGABYTES_PER_ROLE = 400
# About 2 GB is reported for one card, and this leaves room for several.
_MEGABYTES_PER_CONTEXT = 3072
# Upstream's multi-device scripts hold each of their large keys once for every device and worker.
_MEGABYTES_PER_DEVICE_WORKER = 2500
# A review has short gaps between its cells. In one, it should not lose its turn to a long cell.
_GAP_SECONDS, _POLL_SECONDS = 2, 0.2


def usable_cores(settings: RunnerSection) -> int:
    cores = len(os.sched_getaffinity(0))
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, max(1, int(quota) // int(period)))
    return settings.cores or cores


def free_megabytes() -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20]
    with suppress(OSError):
        free = re.findall(r"MemAvailable:\s*(\d+)", Path("/proc/meminfo").read_text())
        limits += [int(kilobytes) >> 10 for kilobytes in free]
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()) >> 20)
    return min(limits)


def usable_megabytes(settings: RunnerSection) -> int:
    assumed = _MEGABYTES_PER_CORE * usable_cores(settings)
    return settings.memory_megabytes or min(assumed, free_megabytes())


def cuda_megabytes(cell: Cell) -> int:
    """What the roles that use real cards need for CUDA itself, beyond a cell's own limit."""
    return _MEGABYTES_PER_CONTEXT * max(1, cell.workers) if cell.gpus and not cell.emulated else 0


def expected_megabytes(cell: Cell) -> int:
    if cell.gpus and cell.driver is Driver.SCRIPT:
        return _MEGABYTES_PER_DEVICE_WORKER * max(1, cell.workers) + cuda_megabytes(cell)
    processes = max(len(processes_of(cell)), 1 + cell.workers + cell.servers)
    return _MEGABYTES_PER_ROLE * max(3, processes) + cuda_megabytes(cell)


@dataclass(eq=False)
class Tenant:
    """One review's use of a pool: the cores that it holds, and when that number last changed."""

    is_cancelled: Callable[[], bool] = lambda: False
    cores: int = 0
    changed_at: float = field(default_factory=time.monotonic)
    earlier_seconds: float = 0

    @property
    def seconds(self) -> float:
        """For how long it has held any core."""
        return self.earlier_seconds + bool(self.cores) * (time.monotonic() - self.changed_at)

    def add_cores(self, number: int) -> None:
        self.earlier_seconds, self.changed_at = self.seconds, time.monotonic()
        self.cores += number


@dataclass(eq=False)
class Lease:
    """One cell's wish for a core, memory and `gpus` of the `usable` cards, and what it holds."""

    tenant: Tenant
    number: int
    megabytes: int
    gpus: int
    usable: Sequence[Card]
    cards: list[Card] = field(default_factory=list)
    turns: int = 0


class Pool:
    """The cores, memory and GPUs of a machine, which cells lease while they run.

    The next turn goes to the review that holds fewest cores, then to the one that has had least.
    """

    def __init__(self, cores: int, megabytes: int, cards: Sequence[Card]) -> None:
        self.cores = cores
        # A build takes all the cores, and outside any lease.
        self.building = threading.Lock()
        self._megabytes, self._cards = megabytes, cards
        self._changed = threading.Condition()
        self._numbers = itertools.count()
        self._waiting: list[Lease] = []
        self._running: list[Lease] = []
        self._tenants: set[Tenant] = set()

    @contextmanager
    def lease(self, cell: Cell) -> Iterator[list[Card]]:
        """For a pool that one review has to itself."""
        with self.lease_to(Tenant(), cell, self._cards) as lease:
            yield lease.cards

    @contextmanager
    def tenancy(self, tenant: Tenant) -> Iterator[None]:
        with self._changed:
            self._tenants.add(tenant)
        try:
            yield
        finally:
            with self._changed:
                self._tenants.remove(tenant)
                self._changed.notify_all()

    @contextmanager
    def lease_to(
        self, tenant: Tenant, cell: Cell, usable: Sequence[Card], place: int | None = None
    ) -> Iterator[Lease]:
        """Waits for room. A cell that needs more memory than there is runs alone.

        A review's cells go by their `place`, or else in the order in which they ask.
        """
        number = next(self._numbers) if place is None else place
        megabytes = min(expected_megabytes(cell), self._megabytes)
        wanted = len(usable) if cell.takes_spare_gpus else min(cell.gpus, len(usable))
        lease = Lease(tenant, number, megabytes, wanted * (not cell.emulated), usable)
        try:
            with self._changed:
                self._wait_for_turn(lease)
            yield lease
        finally:
            with self._changed:
                self._give_back(lease)

    def take_turn(self, lease: Lease) -> None:
        """Call it before each attempt. After the first, other reviews may go in between."""
        with self._changed:
            lease.turns += 1
            if lease.turns > 1 and any(other.tenant is not lease.tenant for other in self._waiting):
                self._give_back(lease)
                self._wait_for_turn(lease)

    def _wait_for_turn(self, lease: Lease) -> None:
        self._waiting.append(lease)
        try:
            while self._next() is not lease:
                if lease.tenant.is_cancelled():
                    raise Cancelled
                self._changed.wait(_POLL_SECONDS)
            lease.cards = self._cards_for(lease)
            self._running.append(lease)
            lease.tenant.add_cores(1)
        finally:
            self._waiting.remove(lease)
            self._changed.notify_all()

    def _give_back(self, lease: Lease) -> None:
        if lease in self._running:
            self._running.remove(lease)
            lease.tenant.add_cores(-1)
        self._changed.notify_all()

    def _next(self) -> Lease | None:
        able = [lease for lease in self._waiting if len(self._cards_for(lease)) == lease.gpus]
        if not able:
            return None
        first = min((lease.tenant for lease in able), key=lambda one: (one.cores, one.seconds))
        owed = sum(
            time.monotonic() - other.changed_at < _GAP_SECONDS
            for other in self._tenants - {lease.tenant for lease in self._waiting}
            if not other.cores and (0, other.seconds) < (first.cores, first.seconds)
        )
        if len(self._running) + owed >= self.cores:
            return None
        # No other review goes first meanwhile, or a large cell might never find room.
        free = self._megabytes - sum(lease.megabytes for lease in self._running)
        fitting = (lease for lease in able if lease.tenant is first and lease.megabytes <= free)
        return min(fitting, key=lambda lease: lease.number, default=None)

    def _cards_for(self, lease: Lease) -> list[Card]:
        taken = {card.uuid for other in (*self._running, *self._waiting) for card in other.cards}
        return lease.cards or [c for c in lease.usable if c.uuid not in taken][: lease.gpus]
