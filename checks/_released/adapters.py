"""Released functions and classes that nothing in `checks` uses any more."""

from collections.abc import Callable
from pathlib import Path

from checks.change.library import declared_version
from checks.change.scope import Scope
from checks.config.versions import AUTO, DEFAULT_VERSION, VERSIONS, choose_version
from checks.execution.host import Host
from checks.execution.preparation import PreparedChange, prepare_change
from checks.model import Outcome
from checks.outcomes.attempt import Attempt

PYTHON = VERSIONS[DEFAULT_VERSION].python


class Stage(PreparedChange):
    """The released form of `PreparedChange`, which is made by calling the class."""

    def __init__(
        self, scope: Scope, host: Host, work: Path, is_cancelled: Callable[[], bool]
    ) -> None:
        vars(self).update(vars(prepare_change(scope, host, work, is_cancelled)))


def is_repeatable(outcome: Outcome, reason: str) -> bool:
    return Attempt(outcome, reason).is_cacheable


def unbuilt(scope: Scope) -> list[str]:
    return list(scope.library.unbuilt)


def choose_wheel(scope: Scope) -> tuple[str, str | None]:
    return scope.library.wheel.number, scope.library.declared


def wheel_for(libinfo: bytes | None) -> tuple[str, str | None]:
    declared = declared_version(libinfo)
    return choose_version(AUTO, declared).number, declared
