"""How far a review has got, for those who wait for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from checks.model.phrases import code, count, duration, listing
from checks.model.results import CellResult
from checks.model.stored import Stored


class Phase(StrEnum):
    """What a review that runs cells is busy with."""

    PREPARING = "preparing"
    CELLS = "cells"
    COVERAGE = "coverage"
    TIMING = "timing"

    @property
    def activity(self) -> str:
        return {
            Phase.PREPARING: "Preparing the change",
            Phase.CELLS: "Running cells",
            Phase.COVERAGE: "Measuring coverage",
            Phase.TIMING: "Timing the head against the base",
        }[self]


@dataclass(frozen=True)
class ReviewProgress(Stored):
    """A review in progress: its `place` among those that wait for a runner, or its cells done.

    `failing` holds each cell whose failure is confirmed, with the first test that fails in it.
    `doubted` are tests that have failed once, and are being run again.
    """

    place: int = 0
    phase: Phase = Phase.PREPARING
    done: int = 0
    total: int = 0
    seconds_left: float = 0
    failing: tuple[tuple[str, str], ...] = ()
    doubted: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, phase: Phase, shares: Mapping[str, float], cells: Mapping[str, CellResult | None]
    ) -> "ReviewProgress":
        """`shares` holds the time that each cell of the review is expected to add."""
        left = [seconds for name, seconds in shares.items() if not cells.get(name)]
        blamed = (cell for cell in cells.values() if cell and cell.is_blamed)
        failing = tuple((c.id, c.failures[0].test if c.failures else c.id) for c in blamed)
        return cls(0, phase, len(shares) - len(left), len(shares), sum(left), failing)

    @property
    def progress(self) -> str:
        if self.place:
            return f"Waiting for a runner, number {self.place} in the queue"
        if self.phase is Phase.PREPARING or not self.total:
            return self.phase.activity
        said = f"{self.done} of {count(self.total, 'cell')} done"
        if self.phase is not Phase.CELLS:
            said += f", {self.phase.activity.lower()}"
        return f"{said}, {about(self.seconds_left)} left" if self.seconds_left else said

    @property
    def title(self) -> str:
        confirmed = [test for _, test in self.failing]
        tests = [code(test, 40) for test in dict.fromkeys(confirmed or self.doubted)]
        news = "Failing" if confirmed else "Confirming a failure"
        return f"{news}: {listing(tests, 3)}. {self.progress}" if tests else self.progress


def about(seconds: float) -> str:
    return f"about {duration(max(10, round(seconds, -1)))}"
