"""Decides what an event leads to. Pure: the caller gathers the facts."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from bot.model.commands import COMMAND, Rerun
from bot.model.runs import PullRequest, Run, RunStatus
from checks.model.errors import InputError
from checks.model.judgements import Missing
from checks.model.results import Cause, CellResult
from checks.plan.cells import cell_globs, matches_any
from checks.plan.planner import require_matches

_RETEST_RETRY_SECONDS = 3600


@dataclass(frozen=True)
class Start:
    """The decision to begin a run, which cancels the one in progress.

    With `approves`, the request also approves the head commit to run.
    """

    approves: bool = False


@dataclass(frozen=True)
class Cancel:
    """The decision to cancel the run in progress."""

    reason: str


@dataclass(frozen=True)
class Refuse:
    """The decision to refuse a rerun, and reply with the reason.

    Refusals of one `topic` are explained once. With `to_paste`, the reply shows that line.
    """

    topic: str
    reason: str
    to_paste: str = ""
    shows_usage: bool = False


@dataclass(frozen=True)
class RerunRequest:
    """One person's request for a rerun, with what they are allowed to do.

    `id` tells one comment or click from another.
    """

    id: str
    user: str
    is_maintainer: bool
    rerun: Rerun
    can_approve: bool = True


def can_write(permission: str) -> bool:
    return permission in ("admin", "maintain", "write")


def newest(announced: PullRequest, fetched: PullRequest) -> PullRequest:
    """Events arrive in any order, so the API is believed, unless it is behind the event."""
    return (
        announced if fetched.updated_at and announced.updated_at > fetched.updated_at else fetched
    )


def on_pull_request(action: str, pull: PullRequest, latest: Run | None) -> Start | Cancel | None:
    if not pull.is_open:
        return Cancel("The pull request was closed.")
    if pull.is_draft:
        return Cancel("The pull request is a draft.")
    if latest is None or latest.stage is RunStatus.CANCELLED:
        return Start()
    if (latest.pull.head, latest.pull.base_branch) != (pull.head, pull.base_branch):
        return Start()
    asks_again = action in ("reopened", "ready_for_review")
    return Start() if asks_again and not latest.stage.is_active else None


def run_to_retest(pull: PullRequest, runs: Sequence[Run], now: float) -> Run | None:
    """The finished run that the pull request shows, if a move of its base could outdate it."""
    shown = next((run for run in reversed(runs) if run.is_shown), None)
    if not shown or shown.stage is not RunStatus.DONE or not shown.may_run_code:
        return None
    last = runs[-1]
    is_recent = now - last.created_at < _RETEST_RETRY_SECONDS
    if last.stage.is_active or (last.stage is RunStatus.BROKEN and is_recent):
        return None
    return shown if on_pull_request("", pull, shown) is None else None


def on_rerun(
    request: RerunRequest,
    pull: PullRequest,
    is_trusted: bool,
    heads_seen: Collection[str],
    cell_ids: Sequence[str] | None,
) -> Start | Refuse:
    """`is_trusted` says whether the head may run already; `cell_ids` is None before its plan."""
    rerun, head = request.rerun, pull.head
    approval = f"{COMMAND} {head}"
    if not request.is_maintainer and request.user.lower() != pull.author.lower():
        reason = "Only maintainers, and the author of an approved commit, can rerun the tests."
        return Refuse(f"stranger {request.user}", reason)
    if rerun.problem:
        return Refuse(f"usage {request.id}", rerun.problem, shows_usage=True)
    if not pull.is_open:
        return Refuse(f"closed {head}", "Nothing was run, because this pull request is closed.")
    if rerun.sha and not head.startswith(rerun.sha):
        reason = f"`{rerun.sha[:10]}` is not the head of this pull request, so nothing was run. "
        return Refuse(f"stale {rerun.sha} {head}", f"{reason}To run the head, write:", approval)
    approves = not is_trusted and request.is_maintainer and request.can_approve and bool(rerun.sha)
    # A commit that shares a short prefix with one that was reviewed is cheap to make.
    if approves and any(seen != head and seen.startswith(rerun.sha or "") for seen in heads_seen):
        reason = f"`{rerun.sha}` matches more than one commit pushed here. Name it in full:"
        return Refuse(f"ambiguous {head}", reason, approval)
    if not is_trusted and not approves:
        reason = (
            "This commit is not approved to run. An approval names its commit, so that it cannot "
            "cover a later push. A maintainer who has read the change can write:"
        )
        return Refuse(f"unapproved {request.user} {head}", reason, approval)
    try:
        require_matches(rerun.globs if cell_ids is not None else (), cell_ids or ())
    except InputError as error:
        return Refuse(f"usage {request.id}", str(error), shows_usage=True)
    return Start(approves)


def is_unheard(comment_id: int, written_at: float | None, runs: Sequence[Run]) -> bool:
    """Whether a command has started no run. One that the sweep found must also be the latest."""
    asked = [(run.rerun.comment_id, run.created_at) for run in runs if run.rerun]
    if written_at is None:
        return all(comment_id != known for known, _ in asked)
    # A click names no comment, and nor does a run that an earlier release stored.
    return all(comment_id > known if known else written_at > at for known, at in asked)


def deserves_reply(written_at: float | None, runs: Sequence[Run]) -> bool:
    """A command from before the database's first run may have succeeded in its day."""
    return written_at is None or any(run.created_at < written_at for run in runs)


def names_a_known_commit(rerun: Rerun, written_at: float, head: str, runs: Sequence[Run]) -> bool:
    """While a command lay unheard, a commit could be pushed that shares its short prefix."""
    return rerun.sha == head or any(r.pull.head == head and r.created_at < written_at for r in runs)


def results_to_keep(
    rerun: Rerun | None, earlier: Sequence[CellResult], unfinished: Iterable[Run] = ()
) -> Mapping[str, CellResult]:
    """A partial rerun keeps the other cells' results, red ones included.

    It keeps none that a run since then, which is `unfinished`, may have found to be wrong.
    """
    for run in unfinished:
        begun = cell_globs(run.rerun.globs) if run.rerun else ()
        untouched = results_to_keep(run.rerun, earlier).values()
        earlier = [cell for cell in untouched if not matches_any(cell.id, begun)]
    if rerun and rerun.failed_only:
        sound = (c for c in earlier if c.has_passed or c.cause is Cause.PREEXISTING)
        return {cell.id: cell for cell in sound if not cell.proves_nothing}
    if rerun and rerun.globs:
        # The runner decides about a cell of which only single tests are named.
        whole = [glob for glob in rerun.globs if "::" not in glob]
        # Why a cell could not run, or was not needed, may no longer hold.
        ran = (cell for cell in earlier if cell.judgement is not Missing.CANNOT_RUN)
        return {cell.id: cell for cell in ran if not matches_any(cell.id, whole)}
    return {}
