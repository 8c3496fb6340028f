"""What the processes of one run of a cell wrote."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from checks.model.results import Outcome
from checks.model.stored import Stored


@dataclass(frozen=True)
class RoleLog:
    """What one role printed.

    `stack` is the dump that was taken if the process had to be stopped. `has_failed` marks the
    roles that the attempt's failures name.
    """

    name: str
    text: str
    stack: str = ""
    has_failed: bool = False


class Purpose(StrEnum):
    """Why an attempt was made. Only a `TEST` says how the cell does at its commit."""

    TEST = "test"
    # With a generated test, an edit to the code, wrong values, or only some of the cell's tests.
    EXPERIMENT = "experiment"
    DEBUGGER = "debugger"


@dataclass(frozen=True)
class CellLog(Stored):
    """What all the roles printed in one attempt at a cell."""

    cell: str
    commit: str
    outcome: Outcome
    roles: tuple[RoleLog, ...]
    purpose: Purpose = Purpose.TEST


def as_text(roles: Iterable[RoleLog]) -> str:
    return "".join(f"==== {role.name} ====\n{role.text}{role.stack}\n" for role in roles)
