"""A pull request, and one review of one of its commits."""

from dataclasses import dataclass, field
from enum import StrEnum

from bot.commands import Rerun
from checks.model import Report


@dataclass(frozen=True)
class PullRequest:
    """`updated_at` is GitHub's timestamp, which sorts as text."""

    repository: str
    number: int
    head: str
    base_branch: str
    author: str
    is_open: bool = True
    is_draft: bool = False
    updated_at: str = ""
    url: str = ""


class Stage(StrEnum):
    REVIEWING = "reviewing"
    TESTING = "testing"
    AWAITING_APPROVAL = "awaiting_approval"
    DONE = "done"
    BROKEN = "broken"
    CANCELLED = "cancelled"

    @property
    def is_active(self) -> bool:
        return self in (Stage.REVIEWING, Stage.TESTING)


# What a cell that has yet to run gives as its reason.
WAITING_REASONS = {Stage.TESTING: "testing", Stage.AWAITING_APPROVAL: "awaiting approval"}


@dataclass(frozen=True)
class Run:
    """`version` counts the changes that GitHub needs to hear of.

    `problem` says why a run is broken or cancelled. `target` is the base branch's tip when the
    run fetched it, and `sent` is the publisher's record of what GitHub cannot be asked about.
    """

    id: str
    pull: PullRequest
    installation: int | None
    may_run_code: bool
    rerun: Rerun | None = None
    stage: Stage = Stage.REVIEWING
    problem: str = ""
    target: str = ""
    report: Report | None = None
    gpu_check: bool = True
    max_inline: int = 0
    version: int = 1
    publish_attempts: int = 0
    sent: dict[str, str] = field(default_factory=dict)
