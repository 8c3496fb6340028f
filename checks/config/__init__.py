"""The settings of `.kvbot.toml`, with defaults that fit apache/mxnet.

The comment beside or above a key is its description in the reference, which `./dev docs` writes.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pathspec import GitIgnoreSpec

from checks.model.cells import MAX_GPUS, Limits
from checks.model.findings import Level
from checks.mxnet.launches import SERVERS
from checks.mxnet.stores import CompressionKind, Offer
from checks.mxnet.versions import AUTO, VERSIONS

FILE_NAME = ".kvbot.toml"
OFF = "off"
MAX_SEED = 2**30
# Stands for the id of a commit in the path of a library that is already built.
SHA = "{sha}"


@dataclass(frozen=True)
class Globs:
    """Path patterns, written as in `.gitignore`."""

    patterns: tuple[str, ...]

    @cached_property
    def spec(self) -> GitIgnoreSpec:
        return GitIgnoreSpec.from_lines(self.patterns)

    def __contains__(self, path: str) -> bool:
        return self.spec.match_file(path)


def _globs(*patterns: str) -> Globs:
    return Globs(patterns)


def _number(default: int, least: int, most: int) -> Any:
    return field(default=default, metadata={"range": range(least, most + 1)})


def _choice(default: str, *others: str) -> Any:
    return field(default=default, metadata={"choices": (default, *others)})


def _path(default: str) -> Any:
    return field(default=default, metadata={"path": True})


def _operators_file(*containing: str) -> Any:
    """A full path on the machine that runs the cells, which a repository may not name."""
    return field(default="", metadata={"operators": True, "containing": containing})


@dataclass(frozen=True)
class PathsSection:
    """The `[paths]` section: where the repository keeps MXNet's package, kvstore and C++."""

    package: str = _path("python/mxnet")  # without it, the repository only uses MXNet
    implementation: Globs = _globs(  # the files that make up kvstore
        "/python/mxnet/kvstore/",
        "/python/mxnet/kvstore*.py",
        "/src/kvstore/",
        "/include/mxnet/kvstore.h",
        "/3rdparty/ps-lite",
        "/ps-lite",
    )
    native: Globs = _globs(  # the files that take effect only through a build
        "/src/",
        "/include/",
        "/3rdparty/",
        "/ps-lite",
        "/cmake/",
        "/CMakeLists.txt",
        "/Makefile",
        "/tests/cpp/",
    )
    # What a cell gets besides the package and tests.
    checkout: Globs = _globs("/python/", "/tests/", "/*.py", "/*.ini", "/*.cfg", "/*.toml")
    ignore: Globs = _globs("/3rdparty/**/*.py")  # files that are not reviewed
    foundation: Globs = _globs(  # the C++ that kvstore calls
        "/src/engine/",
        "/src/ndarray/",
        "/src/storage/",
        "/src/resource.cc",
        "/src/common/utils.*",
        "/src/common/cuda_utils.*",
        "/src/common/cuda/utils.*",
        "/src/profiler/profiler.*",
        "/src/operator/mxnet_op.h",
        "/src/operator/optimizer_op*",
        "/src/operator/tensor/cast_storage-inl.*",
        "/src/operator/tensor/elemwise_binary_op*.h",
        "/src/operator/tensor/sparse_retain-inl.h",
        *(f"/include/mxnet/{name}.h" for name in ("engine", "ndarray", "resource", "storage")),
        "/3rdparty/dmlc-core",
    )

    @property
    def mxnet_folder(self) -> str:
        """The folder of MXNet's sources, with its slash. Most repositories have them at the top."""
        usual = PathsSection.package
        return self.package.removesuffix(usual) if self.package.endswith(usual) else ""


@dataclass(frozen=True)
class TestsSection:
    """The `[tests]` section: which files are cells, and the defaults for running them."""

    unit: Globs = _globs("test_*kvstore*.py")  # files that run in one process
    # Scripts that run with servers.
    distributed: Globs = _globs("dist_*kvstore*.py", "/tests/nightly/test_server_profiling.py")
    gpu: Globs = _globs(  # files that need GPUs
        "**/gpu/test_*kvstore*.py",
        "/tests/python/gpu/test_device.py",
        "/tests/python/gpu/test_nccl.py",
        "/tests/nightly/test_kvstore.py",
        "dist_device_*kvstore*.py",
    )
    workers: int = _number(2, 1, 64)  # for each distributed cell
    servers: int = _number(2, 1, 64)
    repeats: int = _number(3, 1, 1000)  # for scripts that take --nrepeat
    seed: int = _number(1, 0, MAX_SEED)
    timeout_seconds: int = _number(Limits.timeout_seconds, 1, 86_400)  # for one attempt
    stall_seconds: int = _number(Limits.stall_seconds, 1, 86_400)  # this long idle is a hang
    output_megabytes: int = _number(Limits.output_megabytes, 1, 1024)
    memory_megabytes: int = _number(Limits.memory_megabytes, 64, 2**22)
    # The cells for a change to what kvstore stands on.
    quick: tuple[str, ...] = ("unit/*", "conformance/local", "conformance/dist_sync")
    merge: bool = True  # false tests the head instead of its merge
    quarantine: tuple[str, ...] = ()  # flaky cells, or CELL::TEST
    search: Globs = _globs(  # other files that are cells if they reach a store
        *("test_*.py", "*_test.py", "**/test*/**/dist_*.py"),
        # These tests of upstream download data or models.
        *("!/tests/python/train/*", "!/tests/nightly/**/test_*.py", "!test_contrib_amp.py"),
    )
    # For all of a run's cells; 0 is an hour, or four of the longest timeouts if that is more.
    run_seconds: int = _number(0, 0, 30 * 86_400)

    @property
    def limits(self) -> Limits:
        return Limits(
            self.timeout_seconds, self.stall_seconds, self.output_megabytes, self.memory_megabytes
        )


@dataclass(frozen=True)
class CellKeys:
    """The keys of a `[cells."..."]` table. Only those that a file sets take effect."""

    enabled: bool = True  # false leaves the cell out, unless --only names it
    file: str = _path("")  # the test file of a new cell
    args: tuple[str, ...] = ()  # arguments for the file
    environment: Mapping[str, str] = field(default_factory=dict)  # variables to set
    workers: int = _number(0, 0, 64)
    servers: int = _number(1, 1, 64)
    gpus: int = _number(0, 0, MAX_GPUS)  # the cards that a GPU cell needs
    timeout_seconds: int = _number(1, 1, 86_400)
    stall_seconds: int = _number(1, 1, 86_400)
    output_megabytes: int = _number(1, 1, 1024)
    memory_megabytes: int = _number(64, 64, 2**22)
    mpi: bool = False  # true makes the workers ranks of mpirun, with no server
    launch: str = ""  # one of your `[launches]`, in place of a scheduler, servers and workers
    command: str = ""  # a shell command that starts all the roles of a new cell, in place of a file


@dataclass(frozen=True)
class StoreKeys:
    """The keys of a `[stores.NAME]` table, which describes a store of the fork's own."""

    create: str = ""  # what `mx.kv.create` is given, if it is not the name
    environment: Mapping[str, str] = field(default_factory=dict)  # variables that switch it on
    # How its ranks start: `"servers"`, `"mpi"` or one of your `[launches]`. Empty is one process.
    launch: str = ""
    synchronous: bool = True  # false if a push does not wait for the other ranks
    needs_gpus: bool = False  # true makes its cells GPU cells
    # Any of `"push"` (with `init` and `pull`), `"optimizer"`, `"sparse"` and `"compression"`.
    offers: tuple[str, ...] = field(default=(Offer.PUSH,), metadata={"items": tuple(Offer)})


@dataclass(frozen=True)
class CompressionKeys:
    """The keys of a `[compressions.TYPE]` table, which describes a type of the fork's own."""

    stores: tuple[str, ...] = CompressionKind.stores  # the stores to try it on
    settings: Mapping[str, str] = field(default_factory=dict)  # its parameters besides `type`
    residual: bool = False  # true if what it leaves out is sent later


@dataclass(frozen=True)
class RoleKeys:
    """The keys of one role in a `[launches.NAME.roles]` table."""

    count: int = _number(1, 1, 64)  # how many processes it has
    environment: Mapping[str, str] = field(default_factory=dict)  # the role's own variables
    tests: bool = False  # true if it runs the cell's tests, as a worker does
    module: str = "mxnet"  # what it imports otherwise, which serves and then exits


@dataclass(frozen=True)
class LaunchKeys:
    """The keys of a `[launches.NAME]` table, which lists the roles of a distributed cell."""

    extends: str = _choice("", SERVERS.name)  # `"servers"` starts from the usual roles
    environment: Mapping[str, str] = field(default_factory=dict)  # variables for every role
    # A table for each role, by its name.
    roles: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, metadata={"of": RoleKeys})


@dataclass(frozen=True)
class RuntimeSection:
    """The `[runtime]` section: which MXNet the cells run on, and how their roles start."""

    mxnet: str = _choice(AUTO, *VERSIONS)  # the wheel; auto follows the repository
    cpu_cells: str = _choice("cpu", "cuda")  # "cuda" runs them on the CUDA wheel too
    start: str = _choice("auto", "fresh")  # "fresh" never forks from a shared import
    python: str = _operators_file()  # the interpreter of your own environment


@dataclass(frozen=True)
class BuildSection:
    """The `[build]` section: the command that builds MXNet's library, or where to find it built."""

    command: str = ""  # builds MXNet's library, or a project's extension
    check: str = ""  # only has to compile, such as the CUDA code that the command leaves out
    library: str = _path("build/libmxnet.so")  # what the command makes
    sources: Globs = _globs(  # what the build needs besides paths.native
        "/make/", "/config/", "/plugin/", "/tools/", "/example/extensions/", "/tests/CMakeLists.txt"
    )
    timeout_seconds: int = _number(14_400, 1, 86_400)
    covers: Globs = _globs()  # files that you know the build to compile
    # The program of the C++ tests.
    tests: str = field(default="", metadata={"path": True, "optional": True})
    # An address for each path or glob; an empty one leaves the submodule out.
    submodules: Mapping[str, str] = field(default_factory=dict, metadata={"by_path": True})
    prebuilt: str = _operators_file(SHA)  # the path of a built library, with {sha} in it
    prebuilt_base: str = _operators_file(SHA)  # the same for the base, if it differs
    wait_seconds: int = _number(1800, 0, 86_400)  # for a prebuilt library
    inputs: Globs = _globs("*")  # what an extension's build reads
    # Which of the files that it adds the cells get.
    outputs: Globs = _globs("*", "!*.o", "!*.a", "!*.d", "!*.pyc", "!**/CMakeFiles/**")


@dataclass(frozen=True)
class RunnerSection:
    """The `[runner]` section: the cores, memory, packages and folders that a machine lends."""

    cores: int = _number(0, 0, 4096)  # 0 is all
    memory_megabytes: int = _number(0, 0, 2**24)  # 0 is what is free, up to 3.5 GB a core
    packages: tuple[str, ...] = ()  # wheels or requirements to add to the runtime
    # Folders that the sandbox may read; their bin/ is on PATH.
    mounts: tuple[str, ...] = field(default=(), metadata={"absolute": True})
    # The same, on LD_LIBRARY_PATH.
    libraries: tuple[str, ...] = field(default=(), metadata={"absolute": True})


@dataclass(frozen=True)
class GpuSection:
    """The `[gpu]` section: whether the GPU cells are required, with a check of their own."""

    check: bool = True  # false removes kvstore/gpu, so GPU cells that did not run do not block
    simulate: bool = False  # without cards, run GPU cells on the CUDA wheel in host memory
    topology: str = _choice("cube-mesh", "pcie", "pairs", "switch")  # the simulated links


@dataclass(frozen=True)
class CoverageSection:
    """The `[coverage]` section: whether coverage is measured, and the budget for challenges."""

    enabled: bool = True
    budget_seconds: int = _number(600, 0, 86_400)  # of CPU, for all of a review's challenges


@dataclass(frozen=True)
class BenchSection:
    """The `[bench]` section: how a change is timed against its base."""

    threshold_percent: int = _number(10, 1, 1000)  # the slowdown that is reported
    pairs: int = _number(6, 6, 200)  # of processes; fewer than six give no 95% interval
    max_pairs: int = _number(24, 6, 200)  # pairs are added while the answer is open


@dataclass(frozen=True)
class CommentsSection:
    """The `[comments]` section: how many findings get an inline comment."""

    max_inline: int = _number(20, 0, 100)  # further findings go in the summary


@dataclass(frozen=True)
class Config:
    """The whole configuration of a review, with one field for each section of `.kvbot.toml`."""

    paths: PathsSection = field(default_factory=PathsSection)
    tests: TestsSection = field(default_factory=TestsSection)
    runtime: RuntimeSection = field(default_factory=RuntimeSection)
    build: BuildSection = field(default_factory=BuildSection)
    runner: RunnerSection = field(default_factory=RunnerSection)
    gpu: GpuSection = field(default_factory=GpuSection)
    coverage: CoverageSection = field(default_factory=CoverageSection)
    bench: BenchSection = field(default_factory=BenchSection)
    comments: CommentsSection = field(default_factory=CommentsSection)
    rules: Mapping[str, str] = field(default_factory=dict)
    cells: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    stores: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    compressions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    launches: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @cached_property
    def commanded(self) -> frozenset[str]:
        """The words of the cells' commands. Some are the paths of files that they run."""
        commands = " ".join(keys.get("command", "") for keys in self.cells.values())
        return frozenset(word.removeprefix("./") for word in re.findall(r"[\w./+-]+", commands))

    @property
    def run_seconds(self) -> int:
        """Unless it is set, there is time to confirm that the slowest cell runs past its limit."""
        limits = (keys.get("timeout_seconds", 0) for keys in self.cells.values())
        return self.tests.run_seconds or max(
            3600, 4 * self.tests.timeout_seconds, *(4 * n for n in limits)
        )

    def level(self, rule: str, default: Level) -> Level | None:
        """The level at which a rule reports, or None when it is off."""
        chosen = self.rules.get(rule, default)
        return None if chosen == OFF else Level(chosen)
