"""Runs single tests again, in cells whose other results are kept."""

from collections.abc import Mapping, Sequence

from checks.model.cells import Cell
from checks.model.results import CellResult
from checks.plan.cells import narrowed, tests_named
from checks.run.batch import Batch
from checks.run.rig import TestRig
from checks.verdict.retried import with_retry


def with_tests_retried(
    rig: TestRig, cells: Sequence[Cell], kept: Mapping[str, CellResult], names: Sequence[str]
) -> dict[str, CellResult]:
    """A cell whose verdict the tests would change is no longer kept, and so runs whole."""
    named = [cell for cell in cells if cell.id in kept and tests_named(cell.id, names)]
    parts = {cell.id: part for cell in named if (part := narrowed(cell, names)) != cell}
    still = {name: result for name, result in kept.items() if not tests_named(name, names)}
    for again in Batch(rig, list(parts.values())).run():
        if merged := with_retry(kept[again.id], again, parts[again.id].tests):
            still[again.id] = merged
    return still
