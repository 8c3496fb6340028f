"""The record of each changed line: whether it was compiled, ran, and is checked."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self


class LineState(StrEnum):
    """What a review has shown about one changed line. The members are in order, worst first.

    The values are stored with reports, so none may change. `meaning` is for readers.
    """

    meaning: str

    def __new__(cls, value: str, meaning: str = "") -> Self:
        member = str.__new__(cls, value)
        member._value_, member.meaning = value, meaning
        return member

    UNCOMPILED = "uncompiled", "no build compiled it"
    UNRUN = "unrun", "no passing test ran it"
    UNMEASURED = "unmeasured", "it is not known whether it ran"
    ELSEWHERE = "elsewhere", "only GPUs or an absent backend can reach it"
    UNCHECKED = "unchecked", "it ran, and every test still passed when it was made wrong"
    RAN = "ran", "a passing test ran it"
    CHECKED = "checked", "a test failed when it was made wrong"
    NO_COVER = "no_cover", "`pragma: no cover` exempts it"
    EXEMPT = "exempt", "it only raises, logs or falls back, so it needs no test"

    @property
    def has_run(self) -> bool:
        return self in (LineState.UNCHECKED, LineState.RAN, LineState.CHECKED)


@dataclass(frozen=True)
class ChangedLine:
    """One added or edited line of code, numbered as in the head, with its state."""

    path: str
    line: int
    state: LineState
    text: str = ""


@dataclass(frozen=True, order=True)
class Splice:
    """An edit that a trial makes to a file: `text` replaces the bytes from `start` to `stop`."""

    path: str
    start: int
    stop: int
    text: str


@dataclass(frozen=True)
class Spot:
    """A piece of changed code that runs as a whole or not at all, such as a statement.

    When it runs, it leaves `mark` in the cell's trace. `lines` are its changed lines. Spots with
    the same `block` run together, and `within` holds the marks of the spots that enclose it.
    `conditions` must all hold for `function` to reach it, outermost first. `excuse` is the state
    that it has if it does not run, where that is not `UNRUN`. `backend` names the one that
    alone can reach it, and `catches` the exception whose handler it is in. One that `is_arm` is a
    part of an expression.
    """

    path: str
    lines: tuple[int, ...]
    mark: int
    function: str = ""
    block: int = 0
    within: tuple[int, ...] = ()
    conditions: tuple[str, ...] = ()
    excuse: LineState | None = None
    backend: str = ""
    catches: str = ""
    is_arm: bool = False
    raises: bool = False


@dataclass(frozen=True)
class Mutant:
    """One spot made wrong. `what` ends the words "every test still passes with"."""

    spot: Spot
    line: int
    splice: Splice
    what: str
