"""The errors that a cell's roles raised or logged, as failures."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from checks.model.cells import Cell, Driver
from checks.model.failures import Failure
from checks.model.phrases import printable
from checks.outcomes.account import RoleAccount, SupervisorAccount, label, tail
from checks.outcomes.native import native_frames

# Temporary names, addresses and numbers differ from run to run.
_VARYING = re.compile(r"\S*/tmp\S*|\btmp\w{6,}|0x[0-9a-f]+|-?\d[\d.]*(?:e[-+]?\d+)?")
_MAX_REGRESSION_CHARACTERS = 2200
_NATIVE_NOISE = re.compile(r'Traceback \(most recent|File "|\[bt\]|Stack trace')
_LOGGED_ERROR = re.compile(
    r"^(?:[\w.]*(?:Error|Exception): |ERROR:|.{0,200}Check failed: ).*", re.M
)


def cell_name(cell: Cell) -> str:
    """Stands in for the name of a test where none is known."""
    return cell.file.rpartition("/")[2] or cell.id


def steady(error: str) -> str:
    return _VARYING.sub("#", error)


def raised_failures(cell: Cell, account: SupervisorAccount) -> list[Failure]:
    found: dict[str, Failure] = {}
    for role in (*account.testers, *(role for role in account.roles if not role.runs_tests)):
        own = [_raised(cell, role, event) for event in role.recorded("failed")]
        if own and cell.driver is Driver.SCRIPT:
            # What the other roles raise after that is only its consequence.
            return own[:1]
        # The conformance suite records a failure again once it has shrunk it.
        for failure in reversed(own) if cell.driver is Driver.CONFORMANCE else own:
            found.setdefault(failure.test, failure)
        # A failure with no exception, such as a strict xfail that passed.
        for event in role.recorded("red"):
            test, error = label(event["test"]), _first_line(event["message"])
            pattern = steady(error)
            found.setdefault(test, Failure(test, error, pattern, cell.file, error_type=pattern))
    order = {test: index for index, test in enumerate(account.testers[0].tests("started"))}
    return sorted(found.values(), key=lambda failure: order.get(failure.test, len(order)))


def logged_failures(cell: Cell, account: SupervisorAccount) -> Iterator[Failure]:
    """A server can log an error and carry on, and no worker is told."""
    for role in reversed(account.roles):
        if not role.runs_tests and (found := _LOGGED_ERROR.search(role.log)):
            error = label(f"{role.who} logged {found[0].strip()}")
            pattern = steady(error)
            detail = tail(role.log[: found.end()], 12)
            yield Failure(
                cell_name(cell),
                error,
                f"logged|{pattern}",
                cell.file or None,
                detail=detail,
                error_type="logged",
                error_pattern=pattern,
                native=native_frames(found[0]),
                role=role.name,
            )
            return


def _raised(cell: Cell, role: RoleAccount, event: Mapping[str, Any]) -> Failure:
    frames = [(label(p), int(n), label(name), label(text)) for p, n, name, text in event["frames"]]
    own = [frame for frame in frames if frame[0] == cell.file]
    # MXNet starts the message with the error's type.
    message = str(event["message"]).strip().removeprefix(f"{event['type']}: ")
    first = _first_line(message).removeprefix(f"{event['type']}: ")
    error = ": ".join(filter(None, (label(event["type"]), first)))
    test = label(event["test"])
    if cell.driver is Driver.SCRIPT or not role.runs_tests:
        test = next((name for _, _, name, _ in own if name != "<module>"), cell_name(cell))
    # Values vary with the seed and the rank, and line numbers with any edit above; statements
    # do not. The words of a plain assertion are its values, so only its statement counts.
    words = "" if event["type"] == "AssertionError" else steady(error)
    statements = [" ".join(text.split()) for *_, text in own or frames[-1:]]
    trace = [f"{path}:{line} in {name}\n    {text}" for path, line, name, text in frames[-6:]]
    raised = ": ".join(filter(None, (str(event["type"]), message)))
    steps = str(event["steps"]).splitlines()[:24]
    place = (own or frames)[-1] if frames else (cell.file or None, None)
    return Failure(
        test=test,
        error=error if role.runs_tests else f"{role.who} raised {error}",
        signature=printable("|".join((str(event["type"]), words, *statements))),
        path=place[0],
        line=place[1],
        detail=printable("\n".join([*steps, *trace, *raised.splitlines()[:8]])),
        statement=own[-1][3] if own else "",
        role=role.name,
        rank=role.rank,
        frames=tuple((path, line) for path, line, _, _ in frames),
        operations=tuple(map(label, event["operations"][:20])),
        error_type=label(event["type"]),
        error_pattern=words,
        native=native_frames(str(event["message"])),
        regressions=tuple(
            printable(str(body))
            for body in event.get("regressions", ())[:3]
            if len(body) <= _MAX_REGRESSION_CHARACTERS
        ),
    )


def _first_line(message: object) -> str:
    lines = (line.strip() for line in str(message).splitlines())
    return label(next((line for line in lines if line and not _NATIVE_NOISE.match(line)), ""))
