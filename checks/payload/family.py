"""The processes below the supervisor, as /proc shows them."""

from __future__ import annotations

import ctypes
import os
import signal
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Descendants:
    """The processes below the supervisor at one moment, and what they use.

    `cpu_seconds` counts the living processes, and the children that they have waited for.
    """

    pids: list[int]
    cpu_seconds: float
    resident_bytes: int


def adopt_orphans() -> None:
    """Forked roles and daemons then stay in the family when their parent ends."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def survey() -> Descendants:
    stats, children = {}, defaultdict(list)
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            fields = stat.read_bytes().rpartition(b")")[2].split()
            children[int(fields[1])].append(int(stat.parent.name))
            stats[int(stat.parent.name)] = fields
    pids = list(children[os.getpid()])
    for pid in pids:
        pids += children.pop(pid, [])
    return Descendants(
        [pid for pid in pids if stats[pid][0] != b"Z" or int(stats[pid][17]) > 1],
        sum(int(ticks) for pid in pids for ticks in stats[pid][11:15]) / os.sysconf("SC_CLK_TCK"),
        sum(int(stats[pid][21]) for pid in pids) * os.sysconf("SC_PAGE_SIZE"),
    )


def signal_each(pids: list[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def end_all() -> None:
    while survey().pids:
        signal_each(survey().pids, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.wait()
    # Waiting for the rest adds their CPU time to this process's account.
    with suppress(ChildProcessError):
        while True:
            os.wait()
