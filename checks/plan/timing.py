"""The cells that time a change against its base, and when a change needs them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE, Commit
from checks.change.diff import ChangedFile
from checks.model.cells import Cell, Choice, Driver
from checks.model.phrases import code

# Threads that spin while they wait would be counted as work.
_ENVIRONMENT = (("OMP_WAIT_POLICY", "passive"),)
BENCH_IDS = ("bench/local", "bench/dist_sync", "bench/gpu/device")
_DISTRIBUTED = re.compile(r"(?<![a-z])dist|server|ps-lite")


def bench_cells(scope: Scope, commit: Commit) -> Iterator[Cell]:
    if not scope.has_package(commit):
        return
    limits = scope.config.tests.limits
    cell = Cell(
        "bench/local", "", ("local",), driver=Driver.BENCH, environment=_ENVIRONMENT, limits=limits
    )
    yield cell
    yield replace(cell, id="bench/dist_sync", args=("dist_sync",), workers=1, servers=1)
    yield replace(cell, id="bench/gpu/device", args=("device",), gpus=1, takes_spare_gpus=True)


def choose(scope: Scope, cell: Cell) -> Choice:
    if not scope.implementation:
        return Choice(cell.id, False, "kvstore's implementation did not change")
    files = [f for f in scope.implementation if not cell.workers or _is_distributed(scope, f)]
    if not files:
        return Choice(cell.id, False, "no changed line is about distributed stores")
    return Choice(cell.id, True, f"it times {code(files[0].path)}, which changed")


def _is_distributed(scope: Scope, file: ChangedFile) -> bool:
    if _DISTRIBUTED.search(file.path) or (text := scope.change.head.source(file.path)) is TOO_LARGE:
        return True
    lines = text.split(b"\n")
    added = (lines[n - 1] for n in scope.change.added_lines(file.path) if n <= len(lines))
    return any(_DISTRIBUTED.search(line.decode(errors="replace")) for line in added)
