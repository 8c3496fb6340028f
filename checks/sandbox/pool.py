"""Shares a runner's cores, memory and GPUs among the cells that run side by side."""

import os
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from checks.config import RunnerSection
from checks.model import Cell, Driver
from checks.sandbox.gpus import Card

# A container may see all of its host's memory, so also assume no more than this for each core.
_MEGABYTES_PER_CORE = 3584
_MEGABYTES_PER_ROLE = 400
# About 2 GB is reported for one card, and this leaves room for several.
_MEGABYTES_PER_CONTEXT = 3072
# Upstream's multi-device scripts hold each of their large keys once for every device and worker.
_MEGABYTES_PER_DEVICE_WORKER = 2500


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
    return _MEGABYTES_PER_ROLE * max(3, 1 + cell.workers + cell.servers) + cuda_megabytes(cell)


class Pool:
    """The cores, memory and GPUs of a machine, which cells lease while they run."""

    def __init__(self, cores: int, megabytes: int, cards: Sequence[Card]) -> None:
        self._changed = threading.Condition()
        self._all_megabytes, self._all_cards = megabytes, len(cards)
        self._cores, self._megabytes, self._cards = cores, megabytes, list(cards)

    @contextmanager
    def lease(self, cell: Cell) -> Iterator[list[Card]]:
        """Waits for room. A cell that needs more memory than there is runs alone."""
        megabytes = min(expected_megabytes(cell), self._all_megabytes)
        wanted = self._all_cards if cell.takes_spare_gpus else min(cell.gpus, self._all_cards)
        gpus = 0 if cell.emulated else wanted
        with self._changed:
            self._changed.wait_for(
                lambda: self._cores and self._megabytes >= megabytes and len(self._cards) >= gpus
            )
            cards, self._cards = self._cards[:gpus], self._cards[gpus:]
            self._cores -= 1
            self._megabytes -= megabytes
        try:
            yield cards
        finally:
            with self._changed:
                self._cards = sorted([*self._cards, *cards], key=lambda card: card.index)
                self._cores += 1
                self._megabytes += megabytes
                self._changed.notify_all()
