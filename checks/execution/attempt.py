"""One run of one cell, as read from the supervisor's account of it."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from checks.execution.account import MALFORMED, Account, label
from checks.execution.logs import RoleLog
from checks.execution.observations import Seen, read_seen
from checks.execution.process import Finished
from checks.execution.raised import logged_failures, raised_failures
from checks.execution.stops import Stop, find_stop, plain_stop
from checks.model import Cell, Driver, Failure, Outcome
from checks.phrases import code, count

_FAILURES_WITH_DETAIL = 50
_STOPPED_EARLY = "pytest stopped before"
_ABOUT_GPUS = re.compile(r"gpu|cuda|nccl", re.IGNORECASE)


@dataclass(frozen=True)
class Measurement:
    """What a benchmark found: the time of each round, or a compressor's ratio and error."""

    name: str
    seconds: tuple[float, ...] = ()
    ratio: float | None = None
    error: float | None = None

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        seconds = tuple(map(_amount, data.get("seconds", ())))
        others = (
            None if data.get(key) is None else _amount(data[key]) for key in ("ratio", "error")
        )
        return cls(label(data["name"]), seconds, *others)


def _amount(value: Any) -> float:
    if not (value == 0 or 1e-100 < value < 1e100):
        raise ValueError(f"{value} is no amount")
    return float(value)


@dataclass(frozen=True)
class Attempt:
    """`loaded` is false when MXNet or the test file could not even be imported.

    `seen` is None when the probe's record is damaged or missing. `corrupted` names the tests that
    were given wrong values, and is None if that was tried in vain. `wants_gpu` says that a test
    skipped itself for lack of one.
    """

    outcome: Outcome
    reason: str = ""
    failures: tuple[Failure, ...] = ()
    passed: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    loaded: bool = True
    seconds: float = 0.0
    cached: bool = False
    cpu_seconds: float = 0.0
    peak_megabytes: int = 0
    seen: Seen | None = None
    corrupted: tuple[str, ...] | None = ()
    wants_gpu: bool = False
    measurements: tuple[Measurement, ...] = ()

    @property
    def is_unfinished(self) -> bool:
        return self.reason.startswith(_STOPPED_EARLY)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        typed = {
            "outcome": Outcome(data["outcome"]),
            "failures": tuple(Failure.from_json(failure) for failure in data["failures"]),
            "passed": tuple(data["passed"]),
            "skipped": tuple(data["skipped"]),
            "seen": data["seen"] and Seen.from_json(data["seen"]),
            "measurements": tuple(map(Measurement.from_json, data["measurements"])),
            "corrupted": None if data["corrupted"] is None else tuple(data["corrupted"]),
        }
        return cls(**{**data, **typed})


@dataclass(frozen=True)
class Origin:
    """Where a cell must have loaded MXNet from."""

    package: str
    library: str


def read_attempt(
    cell: Cell, finished: Finished, origin: Origin, root: str
) -> tuple[Attempt, tuple[RoleLog, ...]]:
    """The attempt and its logs. `root` is where the roles found the checkout."""
    text = finished.output.decode(errors="replace")
    raw = (RoleLog("supervisor", text),)
    before, started, rest = text.partition("started\n")
    if not started:
        cause = (before.strip().splitlines() or ["no output"])[-1]
        return Attempt(Outcome.ERROR, f"the supervisor did not start: {code(cause)}"), raw
    try:
        account = Account.parse(rest)
        attempt = _refusal(account, origin) or _with_probe(_judge(cell, account, root), account)
        used = replace(attempt, cpu_seconds=account.cpu_seconds)
        return replace(used, peak_megabytes=account.peak_megabytes), account.logs
    except MALFORMED:
        if finished.timed_out:
            stop = plain_stop(cell, Outcome.TIMED_OUT, "ran past the time limit", rest)
        else:
            stop = plain_stop(cell, Outcome.CRASHED, "ended its supervisor", rest)
        return _stopped(Attempt(stop.outcome), stop), raw


def _refusal(account: Account, origin: Origin) -> Attempt | None:
    for role in account.roles:
        for found in role.recorded("origin"):
            for part, expected in asdict(origin).items():
                if found[part] != expected:
                    where = f"{code(found[part])} instead of {code(expected)}"
                    return Attempt(Outcome.ERROR, f"the test loaded MXNet's {part} from {where}")
        for declined in role.recorded("declined"):
            return Attempt(Outcome.NOT_RUN, label(declined["reason"]))
    return None


def _with_probe(attempt: Attempt, account: Account) -> Attempt:
    testers = account.testers
    corrupted = tuple(dict.fromkeys(test for role in testers for test in role.tests("corrupted")))
    skips = (str(skip.get("reason")) for role in testers for skip in role.recorded("skipped"))
    return replace(
        attempt,
        seen=read_seen(account, attempt.outcome.is_failure),
        corrupted=None if any(role.recorded("not_corrupted") for role in testers) else corrupted,
        wants_gpu=any(map(_ABOUT_GPUS.search, skips)),
    )


def _judge(cell: Cell, account: Account, root: str) -> Attempt:
    first, roles = account.testers[0], account.roles
    failures = raised_failures(cell, account)
    # When one role raises and exits, the others' endings are only its consequence.
    gave_up = (cell.driver is Driver.SCRIPT and failures) or any(
        role.status == 1 and role.recorded("failed") and not role.recorded("finished")
        for role in roles
    )
    stop = None if gave_up else find_stop(cell, account, root, bool(failures))
    if not failures and not stop:
        failures = list(logged_failures(cell, account))
    failed = {failure.test for failure in failures}
    attempt = Attempt(
        Outcome.FAILED,
        failures=(
            *failures[:_FAILURES_WITH_DETAIL],
            *(replace(f, detail="") for f in failures[_FAILURES_WITH_DETAIL:]),
        ),
        passed=tuple(test for test in first.tests("passed") if test not in failed),
        skipped=first.tests("skipped"),
        loaded=all(e["stage"] != "load" for role in roles for e in role.recorded("failed")),
    )
    if stop:
        return _stopped(attempt, stop)
    if failures:
        many = f"{count(len(failures), 'test')} failed, {len(attempt.passed)} passed"
        first_only = cell.driver in (Driver.SCRIPT, Driver.BENCH) or not attempt.loaded
        return replace(attempt, reason=code(failures[0].error, 100) if first_only else many)
    if cell.driver is Driver.BENCH and first.recorded("finished"):
        measurements = tuple(map(Measurement.from_json, first.recorded("measured")))
        return replace(attempt, outcome=Outcome.PASSED, measurements=measurements)
    if reason := _why_empty(cell, account):
        return replace(attempt, outcome=Outcome.NOT_RUN, reason=reason)
    if cell.driver is Driver.SCRIPT:
        ran = count(cell.workers, "worker") if cell.workers else "the script"
    else:
        ran = count(len(attempt.passed), "test")
    return replace(attempt, outcome=Outcome.PASSED, reason=f"{ran} passed")


def _stopped(attempt: Attempt, stop: Stop) -> Attempt:
    return replace(
        attempt,
        outcome=stop.outcome,
        reason=stop.failure.error,
        failures=(*attempt.failures, stop.failure),
        loaded=attempt.loaded and stop.loaded,
    )


def _why_empty(cell: Cell, account: Account) -> str | None:
    if account.ending == "abandoned":
        return "the workers ended without using a distributed store"
    testers = account.testers
    first = testers[0]
    if cell.driver is not Driver.SCRIPT:
        collected = {
            label(test) for entry in first.recorded("collected") for test in entry["tests"]
        }
        if left := collected.difference(first.tests("passed"), first.tests("skipped")):
            return f"{_STOPPED_EARLY} {count(len(left), 'test')}"
        if not first.tests("passed"):
            return "every test was skipped" if first.tests("skipped") else "no test was collected"
    if not all(role.recorded("origin") for role in testers):
        return "the test never loaded MXNet"
    called = {entry["operation"] for role in testers for entry in role.recorded("called")}
    if not called:
        return "it made no kvstore call"
    # A distributed script creates its store before it chooses what to test.
    if cell.workers and called == {"create"}:
        return "it created a store and made no kvstore call on it"
    return None
