"""What tests make kvstore do, and whether they would notice it going wrong."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

WRITES = ("init", "push")
READS = ("pull", "pushpull", "broadcast", "row_sparse_pull")
OPERATIONS = (*WRITES, *READS)


class Data(StrEnum):
    """Large is by the size bound that was in force for the store."""

    SMALL = "dense_small"
    LARGE = "dense_large"
    SPARSE = "sparse"


DENSE = (Data.SMALL, Data.LARGE)


class State(StrEnum):
    CHECKED = "checked"
    EXERCISED = "exercised"
    MISSING = "missing"
    UNMEASURED = "unmeasured"

    @property
    def is_gap(self) -> bool:
        return self in (State.EXERCISED, State.MISSING)


@dataclass(frozen=True, order=True)
class Behaviour:
    """`store` is a type or a backend, followed by `+tree` or `+compression` where they act."""

    operation: str
    store: str
    data: Data


@dataclass(frozen=True)
class Observation:
    """A kind of call that one test made. `size` and `bound`, in elements, are of the first."""

    test: str
    operation: str
    store: str
    data: Data
    dtype: str
    devices: int
    size: int
    bound: int

    @property
    def behaviour(self) -> Behaviour:
        return Behaviour(self.operation, self.store, self.data)


@dataclass(frozen=True)
class Entry:
    """One behaviour in the map.

    `cell` and `test` name what checks it, or else what exercises it. `base` is its state at the
    merge base, where that was measured. `reason` says why it is unmeasured.
    """

    operation: str
    store: str
    data: Data
    state: State
    base: State | None = None
    cell: str = ""
    test: str = ""
    emulated: bool = False
    dtypes: tuple[str, ...] = ()
    devices: tuple[int, ...] = ()
    challenged: bool = False
    reason: str = ""

    @property
    def behaviour(self) -> Behaviour:
        return Behaviour(self.operation, self.store, self.data)

    @property
    def is_gained(self) -> bool:
        return self.state is State.CHECKED and self.base is not None and self.base.is_gap

    @property
    def is_lost(self) -> bool:
        return self.state.is_gap and self.base is State.CHECKED

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        typed = {
            "data": Data(data["data"]),
            "state": State(data["state"]),
            "base": State(data["base"]) if data["base"] else None,
            "dtypes": tuple(data["dtypes"]),
            "devices": tuple(data["devices"]),
        }
        return cls(**{**data, **typed})


@dataclass(frozen=True)
class UnrunLines:
    path: str
    lines: tuple[int, ...]


@dataclass(frozen=True)
class CoverageMap:
    """`unrun_lines` is None where lines were not measured.

    `conclusive` is false when something that could have led to a warning is unmeasured.
    """

    behaviours: tuple[Entry, ...] = ()
    unrun_lines: tuple[UnrunLines, ...] | None = None
    conclusive: bool = True
    cpu_seconds: float = 0.0

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        unrun = data["unrun_lines"]
        typed = {
            "behaviours": tuple(map(Entry.from_json, data["behaviours"])),
            "unrun_lines": None
            if unrun is None
            else tuple(UnrunLines(file["path"], tuple(file["lines"])) for file in unrun),
        }
        return cls(**{**data, **typed})


class Proof(StrEnum):
    """How far a generated test was shown to pass, and to fail under corruption."""

    VERIFIED = "verified"
    EMULATED = "emulated"
    NOT_RUN = "not_run"
    FINDS_A_BUG = "finds_a_bug"


@dataclass(frozen=True)
class GeneratedTest:
    """`source` is one function. `header` and `footer` surround it if the file must be made."""

    path: str
    name: str
    source: str
    header: str = ""
    footer: str = ""
    proof: Proof = Proof.NOT_RUN

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "proof": Proof(data["proof"])})
