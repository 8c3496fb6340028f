"""What a review is asked to do, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from checks.analysis.scope import Scope
from checks.change.diff import Change
from checks.config import Config, RunnerSection
from checks.config.loading import ConfigFile
from checks.model.judgements import Waiting
from checks.model.results import CellResult
from checks.plan.planner import Hardware
from checks.review.configuring import config_for
from checks.verdict.report import Report


class Depth(Enum):
    """How far a review goes."""

    STATIC = auto()
    PLAN = auto()
    CELLS = auto()


class CellSet(Enum):
    """Which of a change's cells a runner takes."""

    ALL = auto()
    GPU = auto()
    # Those that another runner has offered on the host's board.
    OFFERED = auto()


@dataclass(frozen=True)
class ReviewRequest:
    """What a review is asked to do.

    A server stops at the plan, and says in `waiting` what the cells wait for. A runner goes on from
    the server's `static` report, with the `machine` settings of its own operator. It leaves the
    cells `judged_elsewhere` to a GPU runner, and does not run again those whose results are `kept`.
    Of those it runs only the tests that are `retried`. `hardware` describes the runners, or gives
    None to mean this machine. `python` and the two libraries are paths on this machine, which take
    the place of the configuration's. `new_settings` are the user's own, for a base that has none.
    """

    depth: Depth = Depth.CELLS
    operator: ConfigFile | None = None
    seed: int | None = None
    only: Sequence[str] = ()
    cell_set: CellSet = CellSet.ALL
    waiting: Waiting | None = None
    static: Report | None = None
    machine: RunnerSection | None = None
    judged_elsewhere: frozenset[str] = frozenset()
    kept: Mapping[str, CellResult] = field(default_factory=dict)
    hardware: Callable[[Config], Hardware | None] = lambda config: None
    python: str = ""
    library: str = ""
    base_library: str = ""
    retried: Sequence[str] = ()
    measures_coverage: bool = True
    new_settings: ConfigFile | None = None

    def scope_of(self, change: Change) -> Scope:
        config = configure(change, self.operator, self.seed, new=self.new_settings).config
        return Scope(change, self.applied_to(config))

    def applied_to(self, config: Config) -> Config:
        runtime = replace(config.runtime, python=self.python or config.runtime.python)
        build = config.build
        if self.library:
            build = replace(
                build, prebuilt=self.library, prebuilt_base=self.base_library, wait_seconds=0
            )
        # A part of a file says nothing of what the whole file checks.
        if not self.measures_coverage or any("::" in name for name in self.only):
            config = replace(config, coverage=replace(config.coverage, enabled=False))
        return replace(config, runner=self.machine or config.runner, runtime=runtime, build=build)


@dataclass(frozen=True)
class Review:
    """A review as far as it went: its report, and the configuration that it used.

    `has_work` is true when it stopped at the plan and left something for a runner to do.
    """

    report: Report
    config: Config
    has_work: bool = False


def configure(
    change: Change,
    operator: ConfigFile | None,
    seed: int | None = None,
    wheel: str | None = None,
    new: ConfigFile | None = None,
) -> Scope:
    config = config_for(change, operator, new)
    if seed is not None:
        config = replace(config, tests=replace(config.tests, seed=seed))
    if wheel:
        config = replace(config, runtime=replace(config.runtime, mxnet=wheel))
    return Scope(change, config)
