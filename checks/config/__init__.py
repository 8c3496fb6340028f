"""The settings of `.kvbot.toml`, with defaults that fit apache/mxnet."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pathspec import GitIgnoreSpec

from checks.model.cells import MAX_GPUS, Limits
from checks.model.findings import Level
from checks.mxnet.versions import AUTO, VERSIONS

FILE_NAME = ".kvbot.toml"
OFF = "off"
MAX_SEED = 2**30
# Stands for the id of a commit in the path of a library that is already built.
SHA = "{sha}"
_CORE_FOLDERS = ("c_api", "common", "engine", "imperative", "ndarray", "profiler", "storage")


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
    """The `[paths]` section: where the repository keeps MXNet's package, kvstore and C++.

    `foundation` is the C++ that kvstore stands on.
    """

    package: str = _path("python/mxnet")
    implementation: Globs = _globs(
        "/python/mxnet/kvstore/",
        "/python/mxnet/kvstore*.py",
        "/src/kvstore/",
        "/include/mxnet/kvstore.h",
        "/3rdparty/ps-lite",
        "/ps-lite",
    )
    native: Globs = _globs(
        "/src/",
        "/include/",
        "/3rdparty/",
        "/ps-lite",
        "/cmake/",
        "/CMakeLists.txt",
        "/Makefile",
        "/tests/cpp/",
    )
    checkout: Globs = _globs("/python/", "/tests/", "/*.py", "/*.ini", "/*.cfg", "/*.toml")
    ignore: Globs = _globs("/3rdparty/**/*.py")
    foundation: Globs = _globs(
        *(f"/src/{folder}/" for folder in _CORE_FOLDERS),
        "/src/*.cc",
        "/src/operator/*.h",
        "/src/operator/optimizer_op*",
        "/src/operator/tensor/",
        "/include/",
        "/3rdparty/dmlc-core",
        "/3rdparty/mshadow",
        "/cmake/",
        "/CMakeLists.txt",
        "/Makefile",
    )


@dataclass(frozen=True)
class TestsSection:
    """The `[tests]` section: which files are cells, and the defaults for running them."""

    unit: Globs = _globs("test_*kvstore*.py")
    distributed: Globs = _globs("dist_*kvstore*.py", "/tests/nightly/test_server_profiling.py")
    gpu: Globs = _globs(
        "**/gpu/test_*kvstore*.py",
        "/tests/python/gpu/test_device.py",
        "/tests/python/gpu/test_nccl.py",
        "/tests/nightly/test_kvstore.py",
        "dist_device_*kvstore*.py",
    )
    workers: int = _number(2, 1, 64)
    servers: int = _number(2, 1, 64)
    repeats: int = _number(3, 1, 1000)
    seed: int = _number(1, 0, MAX_SEED)
    timeout_seconds: int = _number(Limits.timeout_seconds, 1, 86_400)
    stall_seconds: int = _number(Limits.stall_seconds, 1, 86_400)
    output_megabytes: int = _number(Limits.output_megabytes, 1, 1024)
    memory_megabytes: int = _number(Limits.memory_megabytes, 64, 2**22)
    quick: tuple[str, ...] = ("unit/*", "conformance/local", "conformance/dist_sync")
    merge: bool = True
    quarantine: tuple[str, ...] = ()
    # Those of upstream that are left out download data or models.
    search: Globs = _globs(
        *("test_*.py", "*_test.py", "**/test*/**/dist_*.py"),
        *("!/tests/python/train/*", "!/tests/nightly/**/test_*.py", "!test_contrib_amp.py"),
    )
    run_seconds: int = _number(0, 0, 30 * 86_400)

    @property
    def limits(self) -> Limits:
        return Limits(
            self.timeout_seconds, self.stall_seconds, self.output_megabytes, self.memory_megabytes
        )


@dataclass(frozen=True)
class CellKeys:
    """The keys of a `[cells."..."]` table.

    Only those that a file sets take effect.
    """

    enabled: bool = True
    file: str = _path("")
    args: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    workers: int = _number(0, 0, 64)
    servers: int = _number(1, 1, 64)
    gpus: int = _number(0, 0, MAX_GPUS)
    timeout_seconds: int = _number(1, 1, 86_400)
    stall_seconds: int = _number(1, 1, 86_400)
    output_megabytes: int = _number(1, 1, 1024)
    memory_megabytes: int = _number(64, 64, 2**22)
    mpi: bool = False


@dataclass(frozen=True)
class RuntimeSection:
    """The `[runtime]` section: which MXNet the cells run on, and how their roles start.

    `python` is the interpreter of an environment to use in place of one that the bot installs.
    """

    mxnet: str = _choice(AUTO, *VERSIONS)
    cpu_cells: str = _choice("cpu", "cuda")
    start: str = _choice("auto", "fresh")
    python: str = _operators_file()


@dataclass(frozen=True)
class BuildSection:
    """The `[build]` section: the command that builds MXNet's library, or where to find it built.

    `covers` is what the operator knows to be compiled. `tests` is the program of the C++ tests.
    `submodules` gives the address of each by its path, or an empty one to leave it out. In a
    project that only uses MXNet, the command builds the project's extension: it is given the
    `inputs`, and the cells are given the `outputs` among the files that it adds.
    """

    command: str = ""
    library: str = _path("build/libmxnet.so")
    sources: Globs = _globs(
        "/make/", "/config/", "/plugin/", "/tools/", "/example/extensions/", "/tests/CMakeLists.txt"
    )
    timeout_seconds: int = _number(14_400, 1, 86_400)
    covers: Globs = _globs()
    tests: str = field(default="", metadata={"path": True, "optional": True})
    submodules: Mapping[str, str] = field(default_factory=dict, metadata={"by_path": True})
    prebuilt: str = _operators_file(SHA)
    prebuilt_base: str = _operators_file(SHA)
    wait_seconds: int = _number(1800, 0, 86_400)
    inputs: Globs = _globs("*")
    outputs: Globs = _globs("*", "!*.o", "!*.a", "!*.d", "!*.pyc", "!**/CMakeFiles/**")


@dataclass(frozen=True)
class RunnerSection:
    """The `[runner]` section: the cores, memory, packages and folders that a machine lends.

    Only the machine's operator may set it. Zero cores or memory means to use what the machine has.
    """

    cores: int = _number(0, 0, 4096)
    memory_megabytes: int = _number(0, 0, 2**24)
    packages: tuple[str, ...] = ()
    mounts: tuple[str, ...] = field(default=(), metadata={"absolute": True})
    libraries: tuple[str, ...] = field(default=(), metadata={"absolute": True})


@dataclass(frozen=True)
class GpuSection:
    """The `[gpu]` section: whether the GPU cells are required, with a check of their own.

    With `simulate`, those that lack cards run on the CUDA wheel, over links shaped as `topology`.
    """

    check: bool = True
    simulate: bool = False
    topology: str = _choice("cube-mesh", "pcie", "pairs", "switch")


@dataclass(frozen=True)
class CoverageSection:
    """The `[coverage]` section: whether coverage is measured, and the budget for challenges."""

    enabled: bool = True
    budget_seconds: int = _number(600, 0, 86_400)


@dataclass(frozen=True)
class BenchSection:
    """The `[bench]` section: how a change is timed against its base."""

    threshold_percent: int = _number(10, 1, 1000)
    # Fewer pairs give no 95% interval.
    pairs: int = _number(6, 6, 200)
    max_pairs: int = _number(24, 6, 200)


@dataclass(frozen=True)
class CommentsSection:
    """The `[comments]` section: how many findings get an inline comment."""

    max_inline: int = _number(20, 0, 100)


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
