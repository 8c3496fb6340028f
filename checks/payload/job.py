"""What the bot asks of the supervisor and its roles."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class CellJob:
    """The instructions for one attempt at a cell, as the supervisor and its roles get them.

    `driver` is pytest, script, conformance, bench or program. `launch` is fresh, fork or mpi. The
    fields from `probed` to `debugged` are those of the bot's `Trial`. `program` is a path in a
    build. `found_tests` are the only ones of a large file that the cell runs.
    `store_settings` are variables that only a store reads, so they can be set after an import.
    """

    driver: str
    launch: str
    file: str
    args: list[str]
    workers: int
    servers: int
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
    store_settings: dict[str, str]
    program: str

    @classmethod
    def parse(cls, text: str) -> CellJob:
        return cls(**json.loads(text))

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
        if not self.workers:
            return [self.driver if self.driver in ("pytest", "program") else "script"]
        workers = [f"worker {index}" for index in range(self.workers)]
        if self.launch == "mpi":
            return workers
        return ["scheduler", *(f"server {index}" for index in range(self.servers)), *workers]

    def record(self, role: str, kind: str) -> Path:
        return self.records / f"{role}.{kind}"


def runs_tests(role: str) -> bool:
    return role.startswith(("worker", "pytest", "script", "program"))
