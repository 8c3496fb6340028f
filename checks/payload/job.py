"""What the bot asks of the supervisor and its roles."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .stores import Stores


@dataclass(frozen=True)
class CellJob:
    """The instructions for one attempt at a cell, as the supervisor and its roles get them.

    `driver` is one of the bot's `Driver`, and `start` is fresh, fork or mpi. `processes` are its
    `PlannedProcess`. The fields from `probed` to `debugged` are those of its `Trial`. `program` is
    a path in a build. `found_tests` are the only ones of a large file that the cell runs.
    `late_variables` are read only by a store or a test, so they can be set after an import.
    """

    driver: str
    start: str
    file: str
    args: list[str]
    processes: list[dict[str, Any]]
    stores: Stores
    seed: int
    emulated_gpus: int
    environment: dict[str, str]
    source: str
    scratch: str
    timeout_seconds: int
    stall_seconds: int
    output_bytes: int
    memory_bytes: int
    probed: bool
    tests: list[str]
    corrupted: list[list[str]]
    splices: list[tuple[str, int, int, str]]
    bounds: list[tuple[str, str, int]]
    debugged: bool
    simulated: bool
    found_tests: list[str]
    late_variables: dict[str, str]
    program: str

    @classmethod
    def parse(cls, text: str) -> CellJob:
        data = json.loads(text)
        data["stores"] = Stores.parse(data["stores"], data.pop("store_words"))
        return cls(**data)

    @property
    def root(self) -> Path:
        return Path(self.scratch, "checkout")

    @property
    def records(self) -> Path:
        return Path(self.scratch, "records")

    @property
    def marks(self) -> Path:
        return Path(self.scratch, ".marks")

    @property
    def roles(self) -> list[str]:
        return [process["name"] for process in self.processes]

    @property
    def workers(self) -> int:
        return sum(role.startswith("worker ") for role in self.roles)

    def process(self, role: str) -> dict[str, Any]:
        return self.processes[self.roles.index(role)]

    def record(self, role: str, kind: str) -> Path:
        return self.records / f"{role}.{kind}"


def runs_tests(role: str) -> bool:
    return role.split()[0] in ("worker", "pytest", "script", "program", "command")
