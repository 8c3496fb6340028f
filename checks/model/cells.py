"""A cell, and how it is to be run."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from checks.model.behaviours import Target
from checks.model.lines import Splice
from checks.model.stored import Stored


class Driver(StrEnum):
    """The way a cell's tests are run. A `PROGRAM` is C++, and a `COMMAND` is for the shell."""

    PYTEST = "pytest"
    SCRIPT = "script"
    CONFORMANCE = "conformance"
    BENCH = "bench"
    PROGRAM = "program"
    COMMAND = "command"


@dataclass(frozen=True)
class Limits:
    """The time, output and memory that one attempt at a cell may use."""

    timeout_seconds: int = 900
    stall_seconds: int = 30
    output_megabytes: int = 16
    memory_megabytes: int = 6144


MAX_GPUS = 8
# The first part of an id, in the order in which cells are listed.
CELL_GROUPS = ("unit", "cpp", "conformance", "dist", "gpu", "bench")
Variables = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Role:
    """Some alike processes of a launch. A `count` of 0 stands for the cell's workers or servers.

    Unless they run the tests, they import `module`, which then serves.
    """

    name: str
    count: int
    environment: Variables = ()
    runs_tests: bool = False
    module: str = "mxnet"


@dataclass(frozen=True)
class Launch:
    """The roles that a distributed cell starts, and the variables that they all get."""

    name: str
    roles: tuple[Role, ...]
    environment: Variables = ()


@dataclass(frozen=True)
class Trial:
    """The settings with which a cell is run to measure coverage.

    If `tests` are given, pytest and the conformance suite run
    only those; a script runs whole, and only those have their results corrupted. `splices` edit the
    checkout first. Each of `bounds` tells the probe a kind of size bound, its variable and its
    default. A `debugged` cell runs under gdb.
    """

    probed: bool = True
    tests: tuple[str, ...] = ()
    corrupted: tuple[Target, ...] = ()
    splices: tuple[Splice, ...] = ()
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
    are ranks that `mpirun` starts, and a `launch` is a fork's own. One that `is_guessed` tests a
    store or a compression that was found in the tree, and that no configuration describes.
    """

    id: str
    file: str
    args: tuple[str, ...] = ()
    workers: int = 0
    servers: int = 0
    backend: str | None = None
    driver: Driver = Driver.PYTEST
    environment: Variables = ()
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
    launch: Launch | None = None
    is_guessed: bool = False

    @property
    def is_aimed(self) -> bool:
        """Whether it is a search of the conformance suite for a change's lines."""
        return self.driver is Driver.CONFORMANCE and "--aims" in self.args

    @property
    def is_the_repositorys(self) -> bool:
        return self.driver not in (Driver.CONFORMANCE, Driver.BENCH)

    @property
    def uses_mpi(self) -> bool:
        return bool(self.workers and (self.mpi or self.backend))


LOAD = Cell("load", "", ("load",), driver=Driver.CONFORMANCE)
# It also makes one push and one pull.
FIRST_USE = replace(LOAD, args=("load", "--used"))


def needs_gpu(cell_id: str) -> bool:
    return cell_id.startswith(("gpu/", "conformance/gpu/", "bench/gpu/"))


@dataclass(frozen=True)
class Choice:
    """The decision to select a cell for a change or to leave it out, with the reason."""

    id: str
    selected: bool
    reason: str
