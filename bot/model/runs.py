"""A pull request, and one review of one of its commits."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from bot.model.assignments import Queue
from bot.model.commands import Rerun
from bot.model.rulings import Ruling, with_dismissals
from checks.model.cells import needs_gpu
from checks.model.progress import ReviewProgress
from checks.model.results import CellResult
from checks.model.stored import Stored
from checks.verdict.report import Report

# What the id of a delivery starts with when a dry run took it, and when the sweep made it.
DRY_DELIVERY, SWEPT_DELIVERY = "dry-", "sweep-"


@dataclass(frozen=True)
class PullRequest(Stored):
    """A pull request at one head commit, or an entry of a merge queue.

    Such an entry has no number of its own, so it is filed under a negative one made from its head.
    `queued` is the number of the pull request that it was made for. `updated_at` is GitHub's
    timestamp, which sorts as text.
    """

    repository: str
    number: int
    head: str
    base_branch: str
    author: str
    is_open: bool = True
    is_draft: bool = False
    updated_at: str = ""
    url: str = ""
    title: str = ""
    queued: int = field(default=0, compare=False)

    @property
    def is_merge_group(self) -> bool:
        return self.number < 0

    @property
    def label(self) -> str:
        return f"{self.repository}{' merge queue' if self.is_merge_group else f'#{self.number}'}"


class RunStatus(StrEnum):
    """How far a run has got, or how it ended."""

    REVIEWING = "reviewing"
    TESTING = "testing"
    AWAITING_APPROVAL = "awaiting_approval"
    AWAITING_GPU = "awaiting_gpu"
    # The CPU cells' verdict is in, and their runner is timing the change.
    TIMING = "timing"
    DONE = "done"
    BROKEN = "broken"
    CANCELLED = "cancelled"

    @property
    def is_active(self) -> bool:
        later = (RunStatus.TIMING, RunStatus.AWAITING_GPU)
        return self in (RunStatus.REVIEWING, RunStatus.TESTING, *later)


@dataclass(frozen=True)
class Run(Stored):
    """One review of one commit of a pull request, as the server keeps it.

    `stage` is its status. `version` counts the changes that GitHub needs to hear of. `problem` says
    why a run is broken or cancelled. `target` is the base branch's tip when the run fetched it, and
    `sent` is the publisher's record of its own writes to GitHub. A dry run is one that
    `serve --dry-run` made, and is never published. `rulings` are those that hold for this run.
    `progress` is the progress that its checks show, which may lag behind its runners'. One that
    `is_retest` was started by a move of the base branch.
    """

    id: str
    pull: PullRequest
    installation: int | None
    may_run_code: bool
    rerun: Rerun | None = None
    stage: RunStatus = RunStatus.REVIEWING
    problem: str = ""
    target: str = ""
    report: Report | None = None
    gpu_check: bool = True
    max_inline: int = 0
    version: int = 1
    publish_attempts: int = 0
    sent: dict[str, str] = field(default_factory=dict)
    is_dry: bool = False
    delivery: str = field(default="", compare=False)
    created_at: float = field(default=0, compare=False)
    rulings: tuple[Ruling, ...] = ()
    progress: Mapping[Queue, ReviewProgress] = field(default_factory=dict)
    is_retest: bool = False

    @property
    def is_shown(self) -> bool:
        """A retest takes the place of the run before it only once it has a verdict."""
        return not self.is_retest or self.stage is RunStatus.DONE

    @property
    def as_ruled(self) -> "Run":
        """As people are shown it. The stored report is never changed by a dismissal."""
        return replace(self, report=self.report and with_dismissals(self.report, self.rulings))

    @property
    def is_swept(self) -> bool:
        """Whether the sweep began it, so that nobody is known to be waiting."""
        return self.delivery.removeprefix(DRY_DELIVERY).startswith(SWEPT_DELIVERY)

    @property
    def meant_for_gpus(self) -> list[CellResult]:
        """The cells that have yet to run, on real cards."""
        return [
            cell
            for cell in (self.report.cells if self.report else ())
            if needs_gpu(cell.id) and not cell.emulated and cell.is_waiting
        ]
