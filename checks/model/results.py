"""What a review says about one cell."""

from dataclasses import dataclass
from enum import StrEnum

from checks.model import upgrades
from checks.model.failures import Failure
from checks.model.judgements import Failed, Judgement, Missing, Passed, Waiting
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

    `judgement` is what it counts as. The rest is evidence to show, which `checks.verdict.document`
    describes field by field.
    """

    id: str
    judgement: Judgement
    outcome: Outcome
    reason: str = ""
    cause: Cause | None = None
    emulated: bool = False
    required: bool = True
    file: str = ""
    gpus: int = 0
    failures: tuple[Failure, ...] = ()
    doubt: str = ""
    flaky_at_base: bool = False
    same_cause_as: str = ""
    tests_passed: int = 0
    fixed: tuple[str, ...] = ()
    gone: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    is_quarantined: bool = False
    quarantined: tuple[QuarantinedTest, ...] = ()
    comparisons: tuple[Comparison, ...] = ()
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    cached: bool = False
    cacheable: bool = True

    upgraded = staticmethod(upgrades.cell_result)

    @property
    def has_passed(self) -> bool:
        return isinstance(self.judgement, Passed)

    @property
    def is_blamed(self) -> bool:
        return isinstance(self.judgement, Failed)

    @property
    def is_waiting(self) -> bool:
        return isinstance(self.judgement, Waiting)

    @property
    def is_missing(self) -> bool:
        """It holds up the verdict, for now or for good."""
        return isinstance(self.judgement, Missing) or (self.is_waiting and self.required)

    @property
    def proves_nothing(self) -> bool:
        return self.judgement in (Missing.RED_SUITE, Missing.NO_EVIDENCE)

    @property
    def has_run(self) -> bool:
        return self.outcome not in (Outcome.NOT_RUN, Outcome.ERROR)

    @property
    def is_intermittent(self) -> bool:
        """Its failures come and go, at the head or at the base."""
        return self.judgement is Failed.INTERMITTENT or self.flaky_at_base

    @property
    def is_slower(self) -> bool:
        return any(comparison.speed is Speed.SLOWER for comparison in self.comparisons)
