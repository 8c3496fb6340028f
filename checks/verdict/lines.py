"""Gives each changed spot its state, from the marks that passing tests left."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from checks.model.cells import Cell, Driver
from checks.model.lines import LineState, Spot
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt


@dataclass(frozen=True)
class Runners:
    """The passing `tests` of one cell that left a mark. An empty name stands for the whole cell."""

    cell: Cell
    attempt: Attempt
    tests: tuple[str, ...]


class Reach:
    """Which passing tests left which marks."""

    def __init__(self) -> None:
        self._runners = defaultdict[int, list[Runners]](list)
        self._failing: set[int] = set()
        self._passing: list[Cell] = []
        self.is_whole = True

    def add(self, cell: Cell, attempt: Attempt, distrusted: Collection[str] = ()) -> None:
        """`distrusted` tests, such as those in quarantine, count as failing."""
        counted = set(_counted(cell, attempt)).difference(distrusted)
        self.is_whole &= attempt.trace is not None or not counted
        self._passing += [cell] if counted else []
        by_mark = defaultdict[int, list[str]](list)
        for test, marks in (attempt.trace or {}).items():
            if test not in counted:
                self._failing.update(marks)
                continue
            for mark in marks:
                by_mark[mark].append(test)
        for mark, tests in by_mark.items():
            self._runners[mark].append(Runners(cell, attempt, tuple(tests)))

    def runners(self, spot: Spot) -> Sequence[Runners]:
        return self._runners.get(spot.mark, ())

    def was_left(self, mark: int) -> bool:
        """By any test, passing or not."""
        return mark in self._runners or mark in self._failing

    def state(self, spot: Spot) -> LineState:
        runners = self.runners(spot)
        if spot.excuse in (LineState.UNCOMPILED, LineState.UNMEASURED):
            return spot.excuse
        if any(not each.cell.emulated for each in runners):
            return LineState.RAN
        if spot.excuse in (LineState.EXEMPT, LineState.NO_COVER):
            return spot.excuse
        if runners or (spot.excuse and not self._could_reach(spot)):
            return LineState.ELSEWHERE
        return LineState.UNRUN if self.is_whole else LineState.UNMEASURED

    def _could_reach(self, spot: Spot) -> bool:
        """Whether a cell passed on the backend, or the cards, that the spot needs."""
        real = (cell for cell in self._passing if not cell.emulated)
        return any(cell.backend == spot.backend if spot.backend else cell.gpus for cell in real)


def _counted(cell: Cell, attempt: Attempt) -> Iterator[str]:
    """What runs outside any test, such as an import, counts if the cell came to its end."""
    if cell.driver in (Driver.PYTEST, Driver.CONFORMANCE):
        yield from attempt.passed
        yield from [""] if attempt.passed and not attempt.stopped_early else []
    elif attempt.outcome is Outcome.PASSED:
        yield from ("", *attempt.passed)


def unrun_blocks(spots: Iterable[Spot], states: Mapping[int, LineState]) -> list[list[Spot]]:
    """Spots that did not run for one reason: neighbours in a block, and all that they enclose."""
    blocks: dict[tuple[str, int], list[Spot]] = {}
    homes: dict[int, tuple[str, int]] = {}
    for spot in spots:
        if states[spot.mark] is LineState.UNRUN:
            enclosing = (homes[mark] for mark in spot.within if mark in homes)
            homes[spot.mark] = next(enclosing, (spot.path, spot.block))
            blocks.setdefault(homes[spot.mark], []).append(spot)
    return list(blocks.values())


def line_states(
    spots: Iterable[Spot], states: Mapping[int, LineState]
) -> dict[tuple[str, int], LineState]:
    """A line is as bad as its worst spot, but a mutant's result is about the whole line."""
    found = defaultdict[tuple[str, int], set[LineState]](set)
    for spot in spots:
        for line in spot.lines:
            found[spot.path, line].add(states[spot.mark])
    order = list(LineState).index
    return {
        place: min(own - {LineState.RAN} if LineState.CHECKED in own else own, key=order)
        for place, own in sorted(found.items())
    }
