"""Runs the base and the head of a `bench/` cell as a pair of processes that take turns."""

import json
import os
import tempfile
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from checks.launch.launcher import CellLauncher
from checks.model.cells import Cell
from checks.outcomes.attempt import Attempt
from checks.sandbox.bubblewrap import Mount
from checks.sandbox.interpreter import INSIDE

_TURNS = 9
# A turn takes a few milliseconds. The large key is past the default size bound.
_LOADS: Mapping[bool, list[dict[str, Any]]] = {
    False: [
        {"name": "small key", "elements": 64, "devices": 1, "calls": 480},
        {"name": "small key on 4 devices", "elements": 64, "devices": 4, "calls": 96},
        {"name": "large key on 2 devices", "elements": 2**20, "devices": 2, "calls": 4},
    ],
    True: [
        {"name": "small key", "elements": 64, "devices": 1, "calls": 48},
        {"name": "large key", "elements": 2**20, "devices": 1, "calls": 4},
    ],
}


def run_pair(
    runner: CellLauncher, cell: Cell, number: int, only: Collection[str] = ()
) -> tuple[Attempt, Attempt]:
    """The base's attempt and the head's. Each has a sandbox of its own, and two pipes in it.

    If `only` names some timings, the loads of the others are left out.
    """
    change, wanted = runner.scope.change, {name.partition(", ")[2] for name in only}
    loads = [load for load in _LOADS[cell.workers > 0] if not only or load["name"] in wanted]
    if cell.gpus:
        loads = [load for load in loads if load["devices"] <= len(runner.cards)]
    # The same for every pair, so that a sandbox can serve the next one too.
    mount = Mount(runner.work / "turns", INSIDE / "turns")
    mount.host.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=mount.host) as folder:
        inside = runner.interpreter.sandbox.path(mount) / Path(folder).name
        pipes = []
        for side in (0, 1):
            os.mkfifo(Path(folder, str(side)))
            pipes.append(os.open(Path(folder, str(side)), os.O_RDWR | os.O_NONBLOCK))

        def run(side: int) -> Attempt:
            spec = {
                "benchmark": "turns",
                "store": cell.args[0],
                "gpus": cell.gpus,
                "loads": loads,
                "turns": _TURNS,
                "my_turn": str(inside / str(side)),
                "their_turn": str(inside / str(1 - side)),
            }
            commit = change.head if side else change.base
            try:
                return replace(runner, lent=[mount]).run(
                    commit, replace(cell, args=(json.dumps(spec),))
                )
            finally:
                # Otherwise the other side would wait for a turn that never comes.
                _send(pipes[1 - side], b"q")

        try:
            _send(pipes[number % 2], b"g")
            with ThreadPoolExecutor(2) as threads:
                base, head = threads.map(run, (0, 1))
        finally:
            for pipe in pipes:
                os.close(pipe)
    return base, head


def _send(pipe: int, signal: bytes) -> None:
    try:
        os.write(pipe, signal)
    except BlockingIOError:
        # The code under test has filled the pipe, so nobody is waiting on it.
        return
