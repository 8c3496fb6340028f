"""What a review says about one cell."""

from dataclasses import dataclass
from enum import StrEnum

from checks._released import state as released
from checks.model.failures import Failure
from checks.model.stored import Stored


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
