"""Runs single tests again, in cells whose other results are kept."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from checks.model.cells import Cell
from checks.model.phrases import code, listing
from checks.model.results import CellResult, Outcome
from checks.plan.cells import narrowed, tests_named
from checks.run.batch import Batch
from checks.run.rig import TestRig
from checks.verdict.quarantine import is_among


def with_tests_retried(
    rig: TestRig, cells: Sequence[Cell], kept: Mapping[str, CellResult], names: Sequence[str]
) -> dict[str, CellResult]:
    """A cell whose verdict the tests would change is no longer kept, and so runs whole."""
    named = [cell for cell in cells if cell.id in kept and tests_named(cell.id, names)]
    parts = {cell.id: part for cell in named if (part := narrowed(cell, names)) != cell}
    still = {name: result for name, result in kept.items() if not tests_named(name, names)}
    for again in Batch(rig, list(parts.values())).run():
        if merged := _merged(kept[again.id], again, parts[again.id].tests):
            still[again.id] = merged
    return still


def _merged(earlier: CellResult, again: CellResult, tests: Sequence[str]) -> CellResult | None:
    others = tuple(failure for failure in earlier.failures if not is_among(failure.test, tests))
    names = listing([code(test) for test in tests])
    if again.is_blamed and earlier.is_blamed:
        failures, said = (*again.failures, *others), f"{names} failed again"
    elif again.outcome is Outcome.PASSED and others and earlier.is_blamed:
        failures, said = others, f"{names} passed this time, but other tests had failed"
    elif again.outcome is Outcome.PASSED and earlier.outcome is Outcome.PASSED:
        failures, said = (), f"{names} passed again"
    else:
        return None
    return replace(earlier, failures=failures, reason=f"{said}; the rest is from an earlier run")
