"""What a review produces: findings, cell results and the report that holds them."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Self

from checks._released import state as released
from checks.behaviours import CoverageMap, GeneratedTest, Target
from checks.stored import Stored

SCHEMA = 1
SLOWDOWN = "slowdown"
FINDING_ID_LENGTH = 8


class Category(StrEnum):
    """The kind of problem that a finding is about."""

    API = "api"
    COVERAGE = "coverage"
    HYGIENE = "hygiene"
    FAILURE = "failure"
    PERFORMANCE = "performance"


class Level(StrEnum):
    """How serious a finding is.

    The members are in order, most serious first.
    """

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Basis(StrEnum):
    """What a finding rests on: reading the code, or running it."""

    STATIC = "static"
    MEASURED = "measured"


class Outcome(StrEnum):
    """How a cell, or one attempt at it, ended."""

    PASSED = "passed"
    FAILED = "failed"
    CRASHED = "crashed"
    HUNG = "hung"
    TIMED_OUT = "timed_out"
    NOT_RUN = "not_run"
    ERROR = "error"

    @property
    def is_failure(self) -> bool:
        return self in (Outcome.FAILED, Outcome.CRASHED, Outcome.HUNG, Outcome.TIMED_OUT)


class Cause(StrEnum):
    """Where a cell's failure comes from, judged by retrying it and by running the base."""

    NEW = "new"
    PREEXISTING = "preexisting"
    INTERMITTENT = "intermittent"
    UNKNOWN = "unknown"


class Waiting(StrEnum):
    """What a cell that has yet to run is waiting for.

    `NO` is the empty string, so it counts as false.
    """

    NO = ""
    RUNNER = "runner"
    APPROVAL = "approval"
    GPU = "gpu"

    @property
    def reason(self) -> str:
        return {
            Waiting.RUNNER: "testing",
            Waiting.APPROVAL: "awaiting approval",
            Waiting.GPU: "waiting for a GPU runner",
        }.get(self, "")


class Phase(StrEnum):
    """What a review that runs cells is busy with."""

    PREPARING = "preparing"
    CELLS = "cells"
    COVERAGE = "coverage"
    TIMING = "timing"

    @property
    def activity(self) -> str:
        return {
            Phase.PREPARING: "Preparing the change",
            Phase.CELLS: "Running cells",
            Phase.COVERAGE: "Measuring coverage",
            Phase.TIMING: "Timing the head against the base",
        }[self]


class Verdict(StrEnum):
    """The overall result of a review."""

    PASSED = "passed"
    FAILED = "failed"
    INCOMPLETE = "incomplete"
    NOT_APPLICABLE = "not_applicable"


@dataclass(frozen=True)
class Finding(Stored):
    """One thing to tell the author.

    `message` is plain text in which backticks mark code, and its first sentence is the headline.
    `identity` tells this finding from others of its rule and path, and holds no line number.
    `replaces` is the fingerprint of a static guess whose comment this finding takes over.
    With `is_fact`, a static finding about coverage is no guess, so no measurement withdraws it.
    `aliases` are other fingerprints under which it may have been posted. `failure` is how its
    generated test failed. One that `is_dismissed` has been turned into a note on its pull request.
    """

    rule: str
    category: Category
    level: Level
    path: str
    line: int | None
    message: str
    patch: str | None = None
    identity: str = ""
    detail: str = ""
    in_diff: bool = False
    replacement: str | None = None
    evidence: Basis = Basis.STATIC
    replaces: str = ""
    test: GeneratedTest | None = None
    is_fact: bool | None = None
    aliases: tuple[str, ...] = ()
    failure: "Failure | None" = None
    is_dismissed: bool = False

    def __post_init__(self) -> None:
        released.fill(self, is_fact=released.FACT in self.identity)

    @property
    def id(self) -> str:
        """By which people name it."""
        return self.fingerprint[:FINDING_ID_LENGTH]

    @property
    def fingerprint(self) -> str:
        if self.replaces:
            return self.replaces
        key = "\0".join((self.rule, self.path, self.identity))
        return hashlib.sha256(key.encode(errors="backslashreplace")).hexdigest()[:20]


def most_serious_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    levels, categories = list(Level), list(Category)
    return tuple(
        sorted(
            findings,
            key=lambda f: (
                levels.index(f.level),
                categories.index(f.category),
                f.path,
                f.line or 0,
            ),
        )
    )


class Driver(StrEnum):
    """The way a cell's tests are run: by pytest, as a script, by the bot, or as a C++ program."""

    PYTEST = "pytest"
    SCRIPT = "script"
    CONFORMANCE = "conformance"
    BENCH = "bench"
    PROGRAM = "program"


@dataclass(frozen=True)
class Limits:
    """The time, output and memory that one attempt at a cell may use."""

    timeout_seconds: int = 900
    stall_seconds: int = 30
    output_megabytes: int = 16
    memory_megabytes: int = 6144


MAX_GPUS = 8


@dataclass(frozen=True)
class Trial:
    """The settings with which a cell is run to measure coverage.

    `traced` files get line coverage. If `tests` are given, pytest runs only those; a script runs
    whole, and only those have their results corrupted. Each of `insertions` is a path, a byte
    offset and text to put there. Each of `bounds` tells the probe a kind of size bound, its
    variable and its default. A `debugged` cell runs under gdb.
    """

    probed: bool = True
    traced: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    corrupted: tuple[Target, ...] = ()
    insertions: tuple[tuple[str, int, str], ...] = ()
    bounds: tuple[tuple[str, str, int], ...] = ()
    debugged: bool = False


@dataclass(frozen=True)
class Cell(Stored):
    """One test file, or one part of the conformance suite, run one way.

    It needs `gpus` cards, and with `takes_spare_gpus` uses all that the runner has. `emulated`
    and `forked` are the plan's choices: GPUs mapped to CPUs, and roles forked from one import.
    An emulated cell with a `topology` is simulated: it runs on the CUDA wheel, over such links.
    One that `is_found` was chosen by what its file runs, and runs only the `tests` that it names,
    if any. Unless it `needs_store`, it can pass with no call of a store. With `mpi`, its workers
    are ranks that `mpirun` starts.
    """

    id: str
    file: str
    args: tuple[str, ...] = ()
    workers: int = 0
    servers: int = 0
    backend: str | None = None
    driver: Driver = Driver.PYTEST
    environment: tuple[tuple[str, str], ...] = ()
    limits: Limits = field(default_factory=Limits)
    gpus: int = 0
    takes_spare_gpus: bool = False
    emulated: bool = False
    forked: bool = False
    trial: Trial = field(default_factory=Trial)
    topology: str = ""
    is_found: bool = False
    tests: tuple[str, ...] = ()
    needs_store: bool = True
    mpi: bool = False

    @property
    def uses_mpi(self) -> bool:
        return bool(self.workers and (self.mpi or self.backend))


def needs_gpu(cell_id: str) -> bool:
    return cell_id.startswith(("gpu/", "conformance/gpu/", "bench/gpu/"))


@dataclass(frozen=True)
class Choice:
    """The decision to select a cell for a change or to leave it out, with the reason."""

    id: str
    selected: bool
    reason: str


@dataclass(frozen=True)
class NativeFrame:
    """A place in C++ that an error or a stack names, as far as it does.

    `path` is as the compiler knew it. `symbol` is the function, mangled or not.
    """

    path: str = ""
    line: int = 0
    symbol: str = ""


@dataclass(frozen=True)
class Failure(Stored):
    """One failed test.

    Two failures with equal signatures are the same failure. `frames` are the places in the checkout
    that led to it, outermost first, and `operations` the kvstore methods that the test had called.
    `error_pattern` is the error without the parts that vary from run to run. `native` are the
    places in C++, innermost first, and `signal` is the one that a faulty process died of.
    `regressions` are bodies of tests that may fail in the same way, the plainest first.
    """

    test: str
    error: str
    signature: str
    path: str | None = None
    line: int | None = None
    detail: str = ""
    statement: str = ""
    rank: int | None = None
    seed: int | None = None
    frames: tuple[tuple[str, int], ...] = ()
    operations: tuple[str, ...] = ()
    error_type: str | None = None
    error_pattern: str | None = None
    native: tuple[NativeFrame, ...] = ()
    signal: int = 0
    regressions: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        error_type, pattern, *_ = (*self.signature.split("|"), "")
        released.fill(self, error_type=error_type, error_pattern=pattern)


class Speed(StrEnum):
    """The verdict on how fast the head is, compared with the base."""

    SLOWER = "slower"
    INCONCLUSIVE = "inconclusive"
    NOT_SLOWER = "not_slower"
    FASTER = "faster"


@dataclass(frozen=True)
class Comparison:
    """The timing of one workload at the head, compared with the base.

    `ratio` is the head's time divided by the base's. `low` and `high` are the ends of its 95%
    interval.
    """

    workload: str
    speed: Speed
    ratio: float
    low: float
    high: float
    base_microseconds: float


@dataclass(frozen=True)
class QuarantinedTest:
    """How a test, or a whole cell, that an `entry` of the quarantine names did."""

    entry: str
    passed: bool


@dataclass(frozen=True)
class CellResult(Stored):
    """What a review says about one cell, from all its attempts at the head and at the base.

    `reason` is for people, and no decision reads it. `required` is false for a cell that is listed
    but cannot hold up the verdict, and `cacheable` for a result that the machine may have caused.
    `doubt` says why a new failure is no evidence against the change. `fixed` names the tests that
    fail at the base and pass here, and `gone` those that the base runs and the head does not. A
    cell that `proves_nothing` is not the change's failure, but leaves the verdict incomplete.
    `gpus` is how many cards a cell that has not run needs. One that `is_quarantined` neither
    blocks nor counts as a pass. `quarantined` also lists single tests, which the rest leaves out.
    A failure was not retried if it leads to the same edit as that of the cell `same_cause_as`.
    """

    id: str
    outcome: Outcome
    cause: Cause | None = None
    emulated: bool = False
    reason: str = ""
    required: bool = True
    file: str = ""
    failures: tuple[Failure, ...] = ()
    seconds: float = 0.0
    cached: bool = False
    cpu_seconds: float = 0.0
    doubt: str = ""
    fixed: tuple[str, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    waiting: Waiting | None = None
    flaky_at_base: bool | None = None
    cacheable: bool = True
    tests_passed: int = 0
    gone: tuple[str, ...] = ()
    proves_nothing: bool = False
    gpus: int = 0
    is_quarantined: bool = False
    quarantined: tuple[QuarantinedTest, ...] = ()
    same_cause_as: str = ""

    def __post_init__(self) -> None:
        waiting = Waiting(released.WAITING.get(self.reason, ""))
        is_flaky = self.reason.endswith(released.FLAKY_AT_BASE)
        released.fill(self, waiting=waiting, flaky_at_base=is_flaky)

    @property
    def is_blamed(self) -> bool:
        is_excused = self.cause is Cause.PREEXISTING or self.doubt or self.is_quarantined
        return self.outcome.is_failure and not is_excused

    @property
    def is_intermittent(self) -> bool:
        """Its failures come and go, at the head or at the base."""
        return self.cause is Cause.INTERMITTENT or bool(self.flaky_at_base)

    @property
    def is_slower(self) -> bool:
        return any(comparison.speed is Speed.SLOWER for comparison in self.comparisons)

    @property
    def is_missing(self) -> bool:
        unproven = self.emulated or self.doubt or self.outcome in (Outcome.NOT_RUN, Outcome.ERROR)
        return self.required and bool(unproven or self.proves_nothing) and not self.is_blamed


@dataclass(frozen=True)
class Report(Stored):
    """The result of a review: its findings, cell results and coverage.

    `gaps` say what the change needs that no cell covered. `notes` never affect the verdict.
    `unread` are the Python files that rules could not look into, and `static_gaps` those of the
    gaps that reading left. A change that `is_indirect` touches only what kvstore stands on, and
    `untested` is the C++ of that kind which no build covered. `merge` is the commit that the cells
    ran on, if that was not the head. `on_wheel` is false when the library is not a wheel's.
    `quarantine` is the list under which the cells ran, and `unbuilt` the C++ that they lacked.
    A review of a clone's checked-out commit `leaves_out_edits` if the working tree has any.
    A plan gives the `expected_seconds` that its cells will take.
    """

    base: str
    head: str
    applicable: bool
    findings: tuple[Finding, ...] = ()
    cells: tuple[CellResult, ...] = ()
    gaps: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    plan: tuple[Choice, ...] = ()
    coverage: CoverageMap | None = None
    static_gaps: tuple[str, ...] = ()
    is_indirect: bool = False
    untested: tuple[str, ...] = ()
    merge: str = ""
    on_wheel: bool = True
    quarantine: tuple[str, ...] = ()
    unbuilt: tuple[str, ...] = ()
    leaves_out_edits: bool = False
    expected_seconds: int = 0

    @property
    def static_findings(self) -> tuple[Finding, ...]:
        return tuple(f for f in self.findings if f.evidence is Basis.STATIC)

    @property
    def failures(self) -> tuple[Finding, ...]:
        return tuple(f for f in self.findings if f.category is Category.FAILURE)

    @property
    def verdict(self) -> Verdict:
        if not self.applicable:
            return Verdict.NOT_APPLICABLE
        has_error = any(finding.level is Level.ERROR for finding in self.findings)
        if has_error or any(cell.is_blamed for cell in self.cells):
            return Verdict.FAILED
        if self.gaps or any(cell.is_missing for cell in self.cells):
            return Verdict.INCOMPLETE
        return Verdict.PASSED

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "base": self.base,
            "head": self.head,
            "verdict": self.verdict.value,
            "findings": [asdict(finding) for finding in self.findings],
            "cells": [asdict(cell) for cell in self.cells],
            "gaps": list(self.gaps),
            "notes": list(self.notes),
            "unread": list(self.unread),
            "plan": [asdict(choice) for choice in self.plan],
            "coverage": self.coverage and asdict(self.coverage),
            "static_gaps": list(self.static_gaps),
            "is_indirect": self.is_indirect,
            "untested": list(self.untested),
            "merge": self.merge,
            "on_wheel": self.on_wheel,
            "quarantine": list(self.quarantine),
            "unbuilt": list(self.unbuilt),
            "leaves_out_edits": self.leaves_out_edits,
            "expected_seconds": self.expected_seconds,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return super().from_json({**data, "applicable": data["verdict"] != Verdict.NOT_APPLICABLE})
