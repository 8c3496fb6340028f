"""One run of one cell, as read from the supervisor's account of it."""

import json
import re
import signal
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from checks.execution.process import Finished
from checks.model import Cell, Failure, Outcome
from checks.phrases import code, count, printable, shorten

_FAILURES_WITH_DETAIL = 50
_DETAIL_LINES = 25
# Temporary names, addresses and numbers differ from run to run.
_VARYING = re.compile(r"\S*/tmp\S*|\btmp\w{6,}|0x[0-9a-f]+|-?\d[\d.]*(?:e[-+]?\d+)?")
# The parts of a stack dump that belong to pytest, the interpreter or the bot.
_HARNESS_LINE = re.compile(
    r'Extension modules:|  File "(.*/(_pytest|pluggy|payload)/|<frozen ).*", line \d+ in '
)
_NATIVE_NOISE = re.compile(r'Traceback \(most recent|File "|\[bt\]|Stack trace')


@dataclass(frozen=True)
class Attempt:
    """`loaded` is false when MXNet or the test file could not even be imported."""

    outcome: Outcome
    reason: str = ""
    failures: tuple[Failure, ...] = ()
    passed: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    loaded: bool = True
    seconds: float = 0.0
    cached: bool = False

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        typed = {
            "outcome": Outcome(data["outcome"]),
            "failures": tuple(Failure(**failure) for failure in data["failures"]),
            "passed": tuple(data["passed"]),
            "skipped": tuple(data["skipped"]),
        }
        return cls(**{**data, **typed})


@dataclass(frozen=True)
class Origin:
    """Where a cell must have loaded MXNet from."""

    package: str
    library: str


@dataclass(frozen=True)
class _Role:
    name: str
    status: int | None
    log: str
    events: list[dict[str, Any]]

    def recorded(self, event: str) -> list[dict[str, Any]]:
        return [entry for entry in self.events if entry["event"] == event]

    def tests(self, event: str) -> tuple[str, ...]:
        return tuple(_name(entry["test"]) for entry in self.recorded(event))

    @property
    def runs_tests(self) -> bool:
        return self.name.startswith(("worker", "pytest"))


def read_attempt(cell: Cell, finished: Finished, origin: Origin) -> tuple[Attempt, str]:
    """The attempt and its log. The account is untrusted: the code under test could write it."""
    text = finished.output.decode(errors="replace")
    before, started, account = text.partition("started\n")
    if not started:
        cause = (before.strip().splitlines() or ["no output"])[-1]
        return Attempt(Outcome.ERROR, f"the supervisor did not start: {code(cause)}"), text
    try:
        data = json.loads(account)
        roles = [
            _Role(str(role["name"]), role["status"], str(role["log"]), _events(role["events"]))
            for role in data["roles"]
        ]
        log = "".join(f"==== {role.name} ====\n{role.log}\n" for role in roles)
        return _judge(cell, data["ending"], roles, origin), log
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        if finished.timed_out:
            return _abnormal(cell, Outcome.TIMED_OUT, "ran past the time limit", account), text
        return _abnormal(cell, Outcome.CRASHED, "ended its supervisor", account), text


def _events(lines: str) -> list[dict[str, Any]]:
    # A process that was killed may have left half a line.
    return [json.loads(line) for line in lines.split("\n")[:-1]]


def _judge(cell: Cell, ending: str, roles: Sequence[_Role], origin: Origin) -> Attempt:
    for role in roles:
        for found in role.recorded("origin"):
            for part, expected in asdict(origin).items():
                if found[part] != expected:
                    where = f"{code(found[part])} instead of {code(expected)}"
                    return Attempt(Outcome.ERROR, f"the test loaded MXNet's {part} from {where}")

    testers = [role for role in roles if role.runs_tests]
    failures = list(_failures(cell, roles))
    failed = {failure.test for failure in failures}
    attempt = Attempt(
        Outcome.FAILED,
        failures=(
            *failures[:_FAILURES_WITH_DETAIL],
            *(replace(f, detail="") for f in failures[_FAILURES_WITH_DETAIL:]),
        ),
        passed=tuple(test for test in testers[0].tests("passed") if test not in failed),
        skipped=testers[0].tests("skipped"),
        loaded=all(e["stage"] != "load" for role in roles for e in role.recorded("failed")),
    )
    # When one role raises, the others' endings are only its consequence.
    if not (cell.workers and failures) and (stop := _stop(cell, ending, roles, bool(failures))):
        return replace(
            attempt,
            outcome=stop.outcome,
            reason=stop.reason,
            failures=(*attempt.failures, *stop.failures),
            loaded=attempt.loaded and stop.loaded,
        )
    if failures:
        many = f"{count(len(failures), 'test')} failed, {len(attempt.passed)} passed"
        first_only = cell.workers or not attempt.loaded
        return replace(attempt, reason=code(failures[0].error, 100) if first_only else many)
    if reason := _why_empty(cell, ending, testers):
        return replace(attempt, outcome=Outcome.NOT_RUN, reason=reason)
    ran = count(cell.workers, "worker") if cell.workers else count(len(attempt.passed), "test")
    return replace(attempt, outcome=Outcome.PASSED, reason=f"{ran} passed")


def _failures(cell: Cell, roles: Sequence[_Role]) -> Iterator[Failure]:
    seen = set()
    for role in sorted(roles, key=lambda role: not role.runs_tests):
        for event in role.recorded("failed"):
            failure = _raised(cell, event)
            if failure.test not in seen:
                seen.add(failure.test)
                yield failure
            if cell.workers:
                return
        # A failure with no exception, such as a strict xfail that passed.
        for event in role.recorded("red"):
            if (test := _name(event["test"])) not in seen:
                seen.add(test)
                error = _first_line(event["message"])
                yield Failure(test, error, _VARYING.sub("#", error), cell.file)


def _raised(cell: Cell, event: Mapping[str, Any]) -> Failure:
    frames = [(str(p), int(n), str(name), str(text)) for p, n, name, text in event["frames"]]
    own = [frame for frame in frames if frame[0] == cell.file]
    error = ": ".join(filter(None, (_name(event["type"]), _first_line(event["message"]))))
    test = _name(event["test"])
    if cell.workers:
        called = [name for _, _, name, _ in own if name != "<module>"]
        test = _name(called[0]) if called else cell.file.rpartition("/")[2]
    # Values vary with the seed and the rank, and line numbers with any edit above; statements
    # do not. The words of a plain assertion are its values, so only its statement counts.
    words = "" if event["type"] == "AssertionError" else _VARYING.sub("#", error)
    statements = [" ".join(text.split()) for *_, text in own or frames[-1:]]
    trace = [f"{path}:{line} in {name}\n    {text}" for path, line, name, text in frames[-6:]]
    raised = ": ".join(filter(None, (str(event["type"]), str(event["message"]).strip())))
    place = (own or frames)[-1] if frames else (cell.file, None)
    return Failure(
        test=test,
        error=error,
        signature=printable("|".join((str(event["type"]), words, *statements))),
        path=place[0],
        line=place[1],
        detail=printable("\n".join([*trace, *raised.splitlines()[:8]])),
    )


def _stop(cell: Cell, ending: str, roles: Sequence[_Role], has_failures: bool) -> Attempt | None:
    """How the cell ended, when that was not by running to its end."""
    started = roles[0].tests("started")
    test = started[-1] if started else None
    if ending in ("hung", "timed_out", "flooded"):
        outcome, reason = {
            "hung": (Outcome.HUNG, "stopped making progress"),
            "timed_out": (Outcome.TIMED_OUT, "ran past the time limit"),
            "flooded": (Outcome.FAILED, "wrote more than the output limit"),
        }[ending]
        waiting = [role for role in roles if role.runs_tests and role.status is None]
        log = "\n".join(f"{role.name}:\n{_tail(role.log, 8)}" for role in waiting[:4])
        return _abnormal(cell, outcome, reason, log, test)
    for role in roles:
        who = role.name.split()[0]
        if role.status is not None and role.status < 0:
            reason = f"{who} died of {signal.Signals(-role.status).name}"
            return _abnormal(cell, Outcome.CRASHED, reason, role.log, test)
        if role.status == 0 and role.runs_tests and not role.recorded("finished"):
            return _abnormal(cell, Outcome.CRASHED, f"{who} exited before its end", role.log, test)
        no_tests = who == "pytest" and role.status == 5
        if role.status and not no_tests and not (has_failures and role.recorded("finished")):
            reason = f"{who} exited with status {int(role.status)}"
            stop = _abnormal(cell, Outcome.FAILED, reason, role.log, test)
            return replace(stop, loaded=who != "pytest" or bool(role.recorded("collected")))
    return None


def _why_empty(cell: Cell, ending: str, testers: Sequence[_Role]) -> str | None:
    if ending == "abandoned":
        return "the workers ended without using a distributed store"
    first = testers[0]
    if not cell.workers:
        collected = {
            _name(test) for entry in first.recorded("collected") for test in entry["tests"]
        }
        if left := collected.difference(first.tests("passed"), first.tests("skipped")):
            return f"pytest stopped before {count(len(left), 'test')}"
        if not first.tests("passed"):
            return "every test was skipped" if first.tests("skipped") else "no test was collected"
    if not all(role.recorded("origin") for role in testers):
        return "the test never loaded MXNet"
    return None


def _abnormal(cell: Cell, outcome: Outcome, why: str, log: str, test: str | None = None) -> Attempt:
    name = test or cell.file.rpartition("/")[2]
    failure = Failure(name, why, why, cell.file, detail=_tail(log, _DETAIL_LINES))
    return Attempt(outcome, why, (failure,))


def _tail(log: str, lines: int) -> str:
    own = [line for line in log.splitlines() if not _HARNESS_LINE.match(line)]
    return printable("\n".join(shorten(line, 200) for line in own[-lines:]))


def _name(text: object) -> str:
    return shorten(printable(str(text)), 200)


def _first_line(message: object) -> str:
    lines = (line.strip() for line in str(message).splitlines())
    return _name(next((line for line in lines if line and not _NATIVE_NOISE.match(line)), ""))
