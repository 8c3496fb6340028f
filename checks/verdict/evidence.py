"""The attempts that a judgement rests on, and the way to ask for one more."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from checks.outcomes.attempt import Attempt


class Side(Enum):
    """One of the two commits that a review compares."""

    HEAD = auto()
    BASE = auto()


@dataclass(frozen=True)
class Need:
    """One attempt at a cell, without which a judgement cannot go on. Repeats count from 0.

    For a test that has moved, `cell` is the file that it came from.
    """

    cell: str
    side: Side
    repeat: int = 0


# None stands for an attempt that cannot be, because that commit has no such cell.
Attempts = Mapping[Need, Attempt | None]


class Lacking(Exception):
    """The signal that a judgement has asked for an attempt which is not made yet.

    It never leaves this package: the caller is given the `need` instead.
    """

    def __init__(self, need: Need) -> None:
        self.need = need


@dataclass(frozen=True)
class Evidence:
    """One cell's attempts, each as `view` shows it."""

    cell: str
    attempts: Attempts
    view: Callable[[Attempt], Attempt] = lambda attempt: attempt

    def at(self, side: Side, repeat: int = 0) -> Attempt | None:
        if (need := Need(self.cell, side, repeat)) not in self.attempts:
            raise Lacking(need)
        attempt = self.attempts[need]
        return attempt and self.view(attempt)

    def base(self, repeat: int = 0) -> Attempt | None:
        return self.at(Side.BASE, repeat)

    def head(self, repeat: int = 0) -> Attempt:
        attempt = self.at(Side.HEAD, repeat)
        assert attempt, "a cell that cannot run at the head is not judged by its attempts"
        return attempt

    def made(self, side: Side) -> list[Attempt]:
        """All the attempts that are there without asking, in order."""
        repeats = (self.attempts.get(Need(self.cell, side, n)) for n in itertools.count())
        return [self.view(attempt) for attempt in itertools.takewhile(bool, repeats) if attempt]

    def known(self, side: Side) -> Attempt | None:
        """The first attempt, if it is there without asking."""
        return self.attempts.get(Need(self.cell, side))
