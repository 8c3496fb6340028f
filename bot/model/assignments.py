"""The work that a run gives to runners, and the runners that take it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from checks.model.cells import needs_gpu
from checks.model.progress import Phase, ReviewProgress
from checks.model.results import CellResult
from checks.model.stored import Stored

# The runner inside `kvbot serve`.
EMBEDDED = "server"
# They take turns at its cores. Each more costs a checkout, and the memory of its idle imports.
RUNS_PER_RUNNER = 4


class Queue(StrEnum):
    """The kind of runner that an assignment is for: a CPU runner or a GPU runner."""

    CPU = "cpu"
    GPU = "gpu"


class AssignmentState(StrEnum):
    """How far an assignment has got."""

    WAITING = "waiting"
    RUNNING = "running"
    ENDED = "ended"


@dataclass(frozen=True)
class WorkBrief(Stored):
    """What the server tells a runner along with an assignment.

    `config` is the text of the operator's file, and `kept` holds the results that need not be run
    again. With `is_whole`, no GPU runner takes part, and the runner uses whatever cards it has.
    `suspects` are the cells that failed in the pull request's previous run.
    """

    git_url: str
    config: str = ""
    kept: tuple[CellResult, ...] = ()
    is_whole: bool = False
    suspects: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assignment(Stored):
    """The part of a run's cells that one runner is to run.

    `holder` is the id of the runner that has its job, if the dispatcher has looked that up.
    `attempt` rises when the work is taken from a runner, whose writes are then ignored. `seconds`
    is the time spent in its present state. An assignment that has ended has a report, or else a
    `problem`. GPU work needs `gpus` cards, which with `on_wheel` MXNet's wheel must have code for.
    One that `has_report` before its end has its verdict, and only timing left to do.
    """

    run_id: str
    queue: Queue
    attempt: int = 0
    state: AssignmentState = AssignmentState.WAITING
    runner: str = ""
    seconds: float = 0
    problem: str = ""
    lacks_token: bool = False
    holder: str = ""
    gpus: int = 0
    on_wheel: bool = False
    has_report: bool = False


@dataclass(frozen=True)
class WorkProgress(Stored):
    """A runner's progress on an assignment: its latest messages, and the cells it has begun.

    A cell that is still running has None for its result. `shares` holds the time that each cell is
    expected to add. `doubted` holds the test of each cell that is being run again for a failure.
    """

    lines: tuple[str, ...] = ()
    cells: Mapping[str, CellResult | None] = field(default_factory=dict)
    phase: Phase = Phase.PREPARING
    shares: Mapping[str, float] = field(default_factory=dict)
    doubted: Mapping[str, str] = field(default_factory=dict)

    @property
    def so_far(self) -> ReviewProgress:
        doubted = tuple(test for cell, test in self.doubted.items() if not self.cells.get(cell))
        return replace(ReviewProgress.of(self.phase, self.shares, self.cells), doubted=doubted)


def cells_begun(work: Sequence[tuple[Assignment, WorkProgress]]) -> dict[str, CellResult | None]:
    """Those of one run, each as the runner that judges it has it."""
    has_gpu_job = any(item.queue is Queue.GPU for item, _ in work)
    return {
        cell_id: result
        for item, progress in work
        for cell_id, result in progress.cells.items()
        if not has_gpu_job or needs_gpu(cell_id) == (item.queue is Queue.GPU)
        if result or item.state is AssignmentState.RUNNING
    }


@dataclass(frozen=True)
class RunnerRecord(Stored):
    """One runner process, as the database knows it.

    `id` is new for each process, except that the server's own runner is always `EMBEDDED`.
    `silent_seconds` is the time since its last heartbeat. MXNet's wheel has code for `wheel_gpus`
    of its cards, and `shortage` says why if that is none. With a `fault`, its cards do not work.
    `release` names its kvbot, unless that is too old to say. `activity` is empty while it is idle.
    """

    id: str
    name: str
    queue: Queue
    gpus: int = 0
    is_draining: bool = False
    silent_seconds: float = 0
    wheel_gpus: int | None = None
    shortage: str = ""
    fault: str = ""
    release: str = ""
    activity: str = ""

    def usable_gpus(self, on_wheel: bool) -> int:
        if self.fault or self.queue is not Queue.GPU:
            return 0
        return self.wheel_gpus if on_wheel and self.wheel_gpus is not None else self.gpus
