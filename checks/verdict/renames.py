"""Follows a test that a change renames or moves, so that its runs at the base still count. Pure."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from checks.model.failures import Failure
from checks.outcomes.attempt import Attempt
from checks.verdict.losses import Bodies, function_of


@dataclass(frozen=True)
class Forebear:
    """What a test function was at the base. `file` is empty unless it was in another one."""

    function: str
    file: str = ""


def find_forebears(
    old: Mapping[str, Bodies], new: Mapping[str, Bodies]
) -> dict[str, dict[str, Forebear]]:
    """By file and function. A test that is gone has one heir: of its name, or its statements."""
    added = list(_only_in(new, old))
    found: dict[str, dict[str, Forebear]] = {}
    for file, name in _only_in(old, new):
        body = old[file][name]
        heirs = [(f, n) for f, n in added if n == name or (body and body <= new[f][n])]
        if heirs:
            home, heir = min(heirs, key=lambda h: (h[1] != name, len(new[h[0]][h[1]])))
            added.remove((home, heir))
            found.setdefault(home, {})[heir] = Forebear(name, "" if home == file else file)
    return found


def as_heir(base: Attempt, forebear: Forebear, failure: Failure, kept: Collection[str]) -> Attempt:
    """The run as if the test had had its new name. Tests that the head has `kept` are others."""

    def name(test: str) -> str:
        has_same_case = test.partition("[")[2] == failure.test.partition("[")[2]
        is_it = function_of(test) == forebear.function and has_same_case and test not in kept
        return failure.test if is_it else test

    def renamed(old: Failure) -> Failure:
        if name(old.test) == old.test and not forebear.file:
            return old
        # A signature may depend on where the test is.
        signature = failure.signature if _gist(old) == _gist(failure) else old.signature
        return replace(old, test=name(old.test), signature=signature)

    return replace(
        base, passed=tuple(map(name, base.passed)), failures=tuple(map(renamed, base.failures))
    )


def _gist(failure: Failure) -> tuple[str, ...]:
    return failure.error_type, failure.error_pattern or failure.error, failure.statement


def _only_in(one: Mapping[str, Bodies], other: Mapping[str, Bodies]) -> Iterator[tuple[str, str]]:
    for file, bodies in one.items():
        tests = (name for name in bodies if name.startswith("test"))
        yield from ((file, name) for name in tests if name not in other.get(file, {}))
