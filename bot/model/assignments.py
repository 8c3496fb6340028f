"""The work that a run gives to runners, and the runners that take it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from checks.model import CellResult
from checks.stored import Stored

# The runner inside `kvbot serve`.
EMBEDDED = "server"


class Queue(StrEnum):
    CPU = "cpu"
    GPU = "gpu"


class AssignmentState(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    ENDED = "ended"


@dataclass(frozen=True)
class WorkBrief(Stored):
    """What a runner needs of the server's settings. `config` is the operator's file.

    With `is_whole` no GPU runner takes part, and the runner uses whatever cards it has.
    """

    git_url: str
    config: str = ""
    kept: tuple[CellResult, ...] = ()
    is_whole: bool = False


@dataclass(frozen=True)
class Assignment:
    """The part of a run's cells that one runner is to run.

    `holder` is the id of the runner that has its job, where the dispatcher has looked that up.
    `attempt` rises when the work is taken from a runner, whose writes then count for nothing.

    `seconds` is the time in its present state. An ended one has a report, or else a `problem`.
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


@dataclass(frozen=True)
class WorkProgress(Stored):
    """A cell that is running has no result yet."""

    lines: tuple[str, ...] = ()
    cells: Mapping[str, CellResult | None] = field(default_factory=dict)


@dataclass(frozen=True)
class RunnerRecord:
    """One process. `id` is never used again, and `silent_seconds` is since its last heartbeat."""

    id: str
    name: str
    queue: Queue
    gpus: int = 0
    is_draining: bool = False
    silent_seconds: float = 0
