"""One line of the doctor's report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum

from checks.model.errors import KvbotError


class Health(StrEnum):
    """The result of one of the doctor's checks."""

    OK = "ok"
    WARNING = "warning"
    FAULT = "FAULT"


@dataclass(frozen=True)
class Diagnosis:
    """One line of the doctor's report: what was checked, and what was found."""

    health: Health
    subject: str
    text: str


def diagnose(subject: str, check: Callable[[], str], fix: str = "") -> Iterator[Diagnosis]:
    """`check` says what it found, or raises. `fix` is for errors that do not name their own."""
    try:
        yield Diagnosis(Health.OK, subject, check())
    except (KvbotError, OSError) as error:
        yield Diagnosis(Health.FAULT, subject, f"{str(error).rstrip('.')}. {fix}".strip())
