"""Sends the conformance suite after the changed lines, with the values that they mention."""

import posixpath
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from checks.coverage.trials import Trials
from checks.model.cells import Cell, Driver
from checks.model.lines import Spot
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending
from checks.verdict.lines import Reach

_FAILURES_PER_CELL = 3


@dataclass
class Searched:
    """The cells that a search leaves `to_judge`, and those that the budget left `untried`."""

    to_judge: list[Cell] = field(default_factory=list)
    untried: list[Cell] = field(default_factory=list)


def search(
    trials: Trials,
    cells: Sequence[Cell],
    spots: Sequence[Spot],
    reach: Reach,
    named: Collection[str],
) -> Searched:
    """Adds what passed to `reach`.

    A cell is to be judged if it was `named`, or has programs that fail on the changed code. No mark
    could lead a search of the base, so the cell then holds only those programs.
    """
    head, found = trials.rig.scope.change.head, Searched()
    for cell in cells:
        # In one process it is cheap, and tries the edges of conditions that the suite only passes.
        if (
            cell.workers
            and cell.id not in named
            and all(_is_settled(spot, reach) for spot in spots)
        ):
            continue
        trials.rig.host.progress(f"Searching for the changed lines in {cell.id}")
        attempt = trials.run(head, cell, budgeted=cell.id not in named)
        reach.add(cell, attempt)
        if failing := failing_programs(attempt, spots):
            found.to_judge.append(replace(cell, tests=failing))
        elif cell.id in named:
            found.to_judge.append(replace(cell, tests=attempt.passed[:1]))
        elif attempt.ending is Ending.OVER_BUDGET:
            found.untried.append(cell)
    return found


def _is_settled(spot: Spot, reach: Reach) -> bool:
    """The repository's own tests have no model, so they do not settle it."""
    by_the_suite = (each.cell.driver is Driver.CONFORMANCE for each in reach.runners(spot))
    return spot.excuse is not None or any(by_the_suite)


def failing_programs(attempt: Attempt, spots: Sequence[Spot]) -> tuple[str, ...]:
    """The simplest that failed on changed code, unless that code set out to refuse them."""
    changed = {spot.mark for spot in spots if not spot.excuse and spot.function}
    refusals = {(spot.path, line) for spot in spots if spot.raises for line in spot.lines}
    trace, found = attempt.trace or {}, []
    for failure in attempt.failures:
        # A program that ended its process could not file its marks.
        marks = trace.get(failure.test, trace.get("", ()) if attempt.stopped_early else ())
        places = (*failure.frames, *((frame.path, frame.line) for frame in failure.native))
        is_refused = any(
            posixpath.normpath(path).endswith(own)
            for path, line in places
            for own, n in refusals
            if n == line
        )
        if not changed.isdisjoint(marks) and not is_refused:
            found.append(failure.test)
    return tuple(sorted(dict.fromkeys(found), key=len)[:_FAILURES_PER_CELL])
