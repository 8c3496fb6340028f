"""The work that a run gives to runners, and the runners that take it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from checks.model import CellResult

# The runner inside `kvbot serve`.
EMBEDDED = "server"


class Queue(StrEnum):
    CPU = "cpu"
    GPU = "gpu"


class State(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    ENDED = "ended"


@dataclass(frozen=True)
class Brief:
    """What a runner needs of the server's settings. `config` is the operator's file.

    With `is_whole` no GPU runner takes part, and the runner uses whatever cards it has.
    """

    git_url: str
    config: str = ""
    kept: tuple[CellResult, ...] = ()
    is_whole: bool = False

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "kept": tuple(map(CellResult.from_json, data["kept"]))})


@dataclass(frozen=True)
class Assignment:
    """`attempt` rises when the work is taken from a runner, whose writes then count for nothing.

    `seconds` is the time in its present state. An ended one has a report, or else a `problem`.
    """

    run_id: str
    queue: Queue
    attempt: int = 0
    state: State = State.WAITING
    runner: str = ""
    seconds: float = 0
    problem: str = ""
    lacks_token: bool = False


@dataclass(frozen=True)
class Progress:
    """A cell that is running has no result yet."""

    lines: tuple[str, ...] = ()
    cells: Mapping[str, CellResult | None] = field(default_factory=dict)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        cells = {name: cell and CellResult.from_json(cell) for name, cell in data["cells"].items()}
        return cls(tuple(data["lines"]), cells)


@dataclass(frozen=True)
class Runner:
    """One process. `id` is never used again, and `silent_seconds` is since its last heartbeat."""

    id: str
    name: str
    queue: Queue
    gpus: int = 0
    is_draining: bool = False
    silent_seconds: float = 0
