"""Joins a cell's kept result with a new one of some of its tests."""

from collections.abc import Sequence
from dataclasses import replace

from checks.model.phrases import code, listing
from checks.model.results import CellResult
from checks.verdict.quarantine import is_among


def with_retry(earlier: CellResult, again: CellResult, tests: Sequence[str]) -> CellResult | None:
    """None if the tests would change the cell's judgement, for which all of it must run."""
    others = tuple(failure for failure in earlier.failures if not is_among(failure.test, tests))
    names = listing([code(test) for test in tests])
    if again.is_blamed and earlier.is_blamed:
        failures, said = (*again.failures, *others), f"{names} failed again"
    elif again.has_passed and others and earlier.is_blamed:
        failures, said = others, f"{names} passed this time, but other tests had failed"
    elif again.has_passed and earlier.has_passed:
        failures, said = (), f"{names} passed again"
    else:
        return None
    return replace(earlier, failures=failures, reason=f"{said}; the rest is from an earlier run")
