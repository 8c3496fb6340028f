"""What the processes of one run of a cell wrote."""

from collections.abc import Iterable
from dataclasses import dataclass

from checks.model.results import Outcome


@dataclass(frozen=True)
class RoleLog:
    """What one role printed.

    `stack` is the dump that was taken if the process had to be stopped. `has_failed` marks the
    roles that the attempt's failures name.
    """

    name: str
    text: str
    stack: str = ""
    rank: int | None = None
    has_failed: bool = False


@dataclass(frozen=True)
class CellLog:
    """What all the roles printed in one attempt at a cell."""

    cell: str
    commit: str
    outcome: Outcome
    roles: tuple[RoleLog, ...]


def as_text(roles: Iterable[RoleLog]) -> str:
    return "".join(f"==== {role.name} ====\n{role.text}{role.stack}\n" for role in roles)
