"""One side of a comparison. It takes turns with the other, so both meet the same machine."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import mxnet as mx

from .workload import TimedStore, Workload, devices_for

GO = b"g"


class TurnNeverCame(Exception):
    """The error that one side of a comparison raises when the other has ended early.

    The bot knows this error by its name.
    """


def measure(spec: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    mine, theirs = (os.open(spec[side], os.O_RDWR) for side in ("my_turn", "their_turn"))
    store = TimedStore(spec["stores"], spec["store"])
    workloads = [
        Workload(
            store,
            load["elements"],
            1,
            devices_for(spec["gpus"] and load["devices"], load["devices"]),
        )
        for load in spec["loads"]
    ]
    roles = _roles() if store.is_distributed else [os.getpid()]
    clock = time.perf_counter if spec["gpus"] else _cpu_clock(roles)
    if not spec["gpus"]:
        _pin(roles)
    for load, workload in zip(spec["loads"], workloads):
        for operation in ("push", "pull", "pushpull"):
            is_offered, seconds = operation in store.operations, []
            for turn in range(1 + spec["turns"]):
                if os.read(mine, 1) != GO:
                    raise TurnNeverCame("the other side ended early")
                if is_offered:
                    is_last = turn == spec["turns"]
                    seconds.append(_turn(workload, operation, load["calls"], clock, is_last))
                os.write(theirs, GO)
            # The first turn is the warm-up.
            yield {"name": f"{operation}, {load['name']}", "seconds": seconds[1:]}


def _turn(
    workload: Workload, operation: str, calls: int, clock: Callable[[], float], is_last: bool
) -> float:
    call = workload.call(operation)
    workload.renew(operation)
    start = clock()
    for _ in range(calls):
        call()
    mx.nd.waitall()
    seconds = (clock() - start) / calls
    workload.count(operation, calls)
    if is_last:
        workload.check(operation)
    return seconds


def _roles() -> list[int]:
    """The supervisor's children, among which are the server and the scheduler."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = stat.read_bytes().rpartition(b")")[2].split()[:2]
            found += (
                [int(stat.parent.name)] if int(parent) == os.getppid() and state != b"Z" else []
            )
    return found


def _cpu_clock(pids: list[int]) -> Callable[[], float]:
    # This is how Linux numbers the CPU clock of a process.
    clocks = [(~pid << 3) | 2 for pid in pids]
    return lambda: sum(map(time.clock_gettime, clocks))


def _pin(pids: list[int]) -> None:
    """Waking a thread on another core costs far more, and chance would decide how often."""
    core = {max(os.sched_getaffinity(0))}
    for task in (task for pid in pids for task in Path(f"/proc/{pid}/task").iterdir()):
        with suppress(OSError):
            os.sched_setaffinity(int(task.name), core)
