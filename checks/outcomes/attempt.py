"""One run of one cell, as read from the supervisor's account of it."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from checks.model.cells import Cell, Driver
from checks.model.failures import Failure
from checks.model.phrases import code, count
from checks.model.results import Outcome
from checks.model.stored import Stored
from checks.outcomes.account import MALFORMED, SupervisorAccount, label
from checks.outcomes.logs import RoleLog
from checks.outcomes.observations import ProbeRecord, read_seen
from checks.outcomes.raised import logged_failures, raised_failures
from checks.outcomes.stops import Ending, IsChanged, Stop, find_stop, plain_stop
from checks.sandbox.process import Finished

_FAILURES_WITH_DETAIL = 50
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
class Assertion:
    """One assertion in a cell's file, and whether it `held`: some role ran it to its end.

    `digest` stands for its code. One that is not direct is a call of something that may assert.
    """

    function: str
    digest: str
    line: int
    is_direct: bool
    held: bool


@dataclass(frozen=True)
class Attempt(Stored):
    """One run of a cell at one commit.

    `loaded` is false when MXNet or the test file could not even be imported. `seen` is None when
    the probe's record is damaged or missing. `corrupted` names the tests that were given wrong
    values, and is None if corrupting them failed. `wants_gpu` says that a test skipped itself for
    lack of a GPU.
    `stopped_early` says that a role which runs tests did not reach its end. Of the `skipped`,
    pytest's settings left out those that are `deselected`. `trace` holds the marks of the functions
    that each test ran, and under no name those that ran outside any. A script that `was_exited`
    ended by `sys.exit`.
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
    seen: ProbeRecord | None = None
    corrupted: tuple[str, ...] | None = ()
    wants_gpu: bool = False
    measurements: tuple[Measurement, ...] = ()
    ending: Ending = Ending.ORDINARY
    assertions: tuple[Assertion, ...] = ()
    stopped_early: bool = False
    deselected: tuple[str, ...] = ()
    trace: Mapping[str, tuple[int, ...]] | None = None
    was_exited: bool = False

    @property
    def is_cacheable(self) -> bool:
        """False for endings that a busy or a faulty machine can cause."""
        is_cut_off = self.outcome in (Outcome.ERROR, Outcome.TIMED_OUT)
        return not is_cut_off and self.ending not in (Ending.KILLED, Ending.UNSTARTED)

    @property
    def marks(self) -> set[int]:
        return {mark for marks in (self.trace or {}).values() for mark in marks}

    @property
    def is_unfinished(self) -> bool:
        return self.ending is Ending.UNFINISHED


@dataclass(frozen=True)
class Origin:
    """Where a cell must have loaded MXNet from."""

    package: str
    library: str


def read_attempt(
    cell: Cell,
    finished: Finished,
    origin: Origin,
    root: str,
    is_changed: IsChanged = lambda path, line: False,
) -> tuple[Attempt, tuple[RoleLog, ...]]:
    """The attempt and its logs. `root` is where the roles found the checkout."""
    text = finished.output.decode(errors="replace")
    raw = (RoleLog("supervisor", text),)
    before, started, rest = text.partition("started\n")
    if not started:
        cause = (before.strip().splitlines() or ["no output"])[-1]
        return Attempt(Outcome.ERROR, f"the supervisor did not start: {code(cause)}"), raw
    try:
        account = SupervisorAccount.parse(rest)
        attempt = _refusal(account, origin) or _with_probe(
            _read(cell, account, root, is_changed), account
        )
        logs = account.logs({failure.role for failure in attempt.failures if account.roles[1:]})
        used = replace(attempt, cpu_seconds=account.cpu_seconds)
        return replace(used, peak_megabytes=account.peak_megabytes), logs
    except MALFORMED:
        if finished.timed_out:
            stop = plain_stop(cell, Outcome.TIMED_OUT, "ran past the time limit", rest)
        else:
            stop = plain_stop(cell, Outcome.CRASHED, "ended its supervisor", rest)
        return _stopped(Attempt(stop.outcome), stop), raw


def _refusal(account: SupervisorAccount, origin: Origin) -> Attempt | None:
    for role in account.roles:
        for found in role.recorded("origin"):
            for part, expected in asdict(origin).items():
                if found[part] != expected:
                    where = f"{code(found[part])} instead of {code(expected)}"
                    return Attempt(Outcome.ERROR, f"the test loaded MXNet's {part} from {where}")
        for declined in role.recorded("declined"):
            return Attempt(Outcome.NOT_RUN, label(declined["reason"]))
    return None


def _with_probe(attempt: Attempt, account: SupervisorAccount) -> Attempt:
    testers = account.testers
    corrupted = tuple(dict.fromkeys(test for role in testers for test in role.tests("corrupted")))
    skips = (str(skip.get("reason")) for role in testers for skip in role.recorded("skipped"))
    return replace(
        attempt,
        seen=read_seen(account, attempt.outcome.is_failure),
        corrupted=None if any(role.recorded("not_corrupted") for role in testers) else corrupted,
        trace=account.trace,
        wants_gpu=any(map(_ABOUT_GPUS.search, skips)),
    )


def _read(cell: Cell, account: SupervisorAccount, root: str, is_changed: IsChanged) -> Attempt:
    first, roles = account.testers[0], account.roles
    failures = raised_failures(cell, account)
    # When one role raises and exits, the others' endings are only its consequence.
    gave_up = (cell.driver is Driver.SCRIPT and failures) or any(
        role.status == 1 and role.recorded("failed") and not role.recorded("finished")
        for role in roles
    )
    stop = None if gave_up else find_stop(cell, account, root, bool(failures), is_changed)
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
        deselected=first.tests("deselected"),
        loaded=all(e["stage"] != "load" for role in roles for e in role.recorded("failed")),
        assertions=_assertions(account),
        was_exited=any(role.recorded("exited") for role in account.testers),
        stopped_early=not all(role.recorded("finished") for role in account.testers),
    )
    if stop:
        return _stopped(attempt, stop)
    if failures:
        many = f"{count(len(failures), 'test')} failed, {len(attempt.passed)} passed"
        first_only = (
            cell.driver in (Driver.SCRIPT, Driver.BENCH, Driver.COMMAND) or not attempt.loaded
        )
        return replace(attempt, reason=code(failures[0].error, 100) if first_only else many)
    if cell.driver is Driver.BENCH and first.recorded("finished"):
        measurements = tuple(map(Measurement.from_json, first.recorded("measured")))
        return replace(attempt, outcome=Outcome.PASSED, measurements=measurements)
    if left := _unreached_tests(cell, account):
        reason = f"pytest stopped before {count(len(left), 'test')}"
        return replace(attempt, outcome=Outcome.NOT_RUN, reason=reason, ending=Ending.UNFINISHED)
    if why := _why_empty(cell, account):
        return replace(attempt, outcome=Outcome.NOT_RUN, reason=why)
    if cell.needs_store and (why := _why_storeless(cell, account)):
        return replace(attempt, outcome=Outcome.NOT_RUN, reason=why, ending=Ending.STORELESS)
    if cell.driver is Driver.SCRIPT:
        ran = count(len(account.testers), "worker") if cell.workers else "the script"
    elif cell.driver is Driver.COMMAND:
        ran = "the command"
    else:
        ran = count(len(attempt.passed), "test")
    return replace(attempt, outcome=Outcome.PASSED, reason=f"{ran} passed")


def _assertions(account: SupervisorAccount) -> tuple[Assertion, ...]:
    lists = (entry["found"] for role in account.testers for entry in role.recorded("assertions"))
    held = {entry["index"] for role in account.testers for entry in role.recorded("held")}
    return tuple(
        Assertion(label(function), label(digest), int(line), bool(is_direct), index in held)
        for index, (function, digest, line, is_direct) in enumerate(next(lists, ()))
    )


def _stopped(attempt: Attempt, stop: Stop) -> Attempt:
    return replace(
        attempt,
        outcome=stop.outcome,
        reason=stop.failure.error,
        failures=(*attempt.failures, stop.failure),
        loaded=attempt.loaded and stop.loaded,
        ending=stop.ending,
    )


def _unreached_tests(cell: Cell, account: SupervisorAccount) -> set[str]:
    if cell.driver is Driver.SCRIPT or account.ending == "abandoned":
        return set()
    first = account.testers[0]
    collected = {label(test) for entry in first.recorded("collected") for test in entry["tests"]}
    return collected.difference(first.tests("passed"), first.tests("skipped"))


def _why_empty(cell: Cell, account: SupervisorAccount) -> str | None:
    if account.ending == "abandoned":
        return "the workers ended without using a distributed store"
    testers = account.testers
    first = testers[0]
    if cell.driver is not Driver.SCRIPT and not first.tests("passed"):
        return "every test was skipped" if first.tests("skipped") else "no test was collected"
    if cell.driver is Driver.PROGRAM:
        return None
    if not all(role.recorded("origin") for role in testers):
        return "the test never loaded MXNet"
    return None


def _why_storeless(cell: Cell, account: SupervisorAccount) -> str | None:
    if cell.driver is Driver.PROGRAM:
        return None
    called = {entry["operation"] for role in account.testers for entry in role.recorded("called")}
    if not called:
        return "it made no kvstore call"
    # A distributed script creates its store before it chooses what to test.
    if cell.workers and called == {"create"}:
        return "it created a store and made no kvstore call on it"
    return None
