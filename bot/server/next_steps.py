"""Decides what a run needs next. Pure: the dispatcher gathers the facts, and acts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from bot.model.assignments import RUNS_PER_RUNNER, Assignment, AssignmentState, Queue, RunnerRecord
from bot.model.runs import Run, RunStatus
from bot.settings.service import Timing

# A runner that has missed a few heartbeats may be dead, and is chosen last.
_QUIET_SECONDS = 3


class StepKind(Enum):
    """One part of a review that the server can carry out next for a run."""

    # Read the change, and plan its cells.
    REVIEW = auto()
    # Divide the cells into work for the runners.
    ASSIGN = auto()
    # Keep a job for this work on its queue.
    OFFER = auto()
    # Take this work from a runner that has died.
    TAKE_BACK = auto()
    # End this work, which no runner took.
    GIVE_UP = auto()
    # Make the run's report from the work that has ended.
    COLLECT = auto()


@dataclass(frozen=True)
class NextStep:
    """A step, and the work that it concerns if it concerns only part of the run."""

    kind: StepKind
    work: Assignment | None = None


@dataclass(frozen=True)
class Moment:
    """The elapsed times that scheduling depends on, and the limits for them.

    `on_duty_seconds` is how long the server has been offering work without a break. The server's
    own absence is no fault of the runners, so no silence or wait counts for longer than that.
    """

    on_duty_seconds: float
    seconds_without_cpu_runner: float
    timing: Timing


def living(runners: Iterable[RunnerRecord], now: Moment) -> dict[str, Queue]:
    limit = now.timing.runner_timeout_seconds
    return {r.id: r.queue for r in runners if min(r.silent_seconds, now.on_duty_seconds) < limit}


def next_steps(
    run: Run, work: Sequence[Assignment], runners: Sequence[RunnerRecord], now: Moment
) -> list[NextStep]:
    if not run.stage.is_active:
        return []
    if run.stage is RunStatus.REVIEWING:
        return [NextStep(StepKind.REVIEW)]
    if not work:
        return [NextStep(StepKind.ASSIGN)]
    ended = {item.queue for item in work if item.state is AssignmentState.ENDED}
    # The CPU cells' verdict waits neither for their timing nor for the GPU cells.
    has_verdict = any(item.has_report for item in work if item.queue is Queue.CPU)
    is_due = len(ended) == len(work) or (has_verdict and run.stage is RunStatus.TESTING)
    is_due = is_due or (Queue.CPU in ended and run.stage is not RunStatus.AWAITING_GPU)
    steps, alive = [NextStep(StepKind.COLLECT)] if is_due else [], living(runners, now)
    for item in (item for item in work if item.queue not in ended):
        if item.holder and item.holder not in alive:
            steps.append(NextStep(StepKind.TAKE_BACK, item))
        elif _is_overdue(item, now, has_cpu_runner=Queue.CPU in alive.values()):
            steps.append(NextStep(StepKind.GIVE_UP, item))
        elif not item.lacks_token:
            steps.append(NextStep(StepKind.OFFER, item))
    return steps


def runner_for(
    work: Assignment,
    runners: Sequence[RunnerRecord],
    jobs: Mapping[str, int],
    now: Moment,
    most_jobs: int = RUNS_PER_RUNNER,
    familiar: str = "",
) -> str | None:
    """The one with fewest `jobs`, and then with the fewest cards that suffice.

    Among equals it is the `familiar` one, whose cache has the pull request's earlier pushes.
    """
    alive, is_for_gpus = living(runners, now), work.queue is Queue.GPU
    able = (
        runner
        for runner in runners
        if alive.get(runner.id) is work.queue and not runner.is_draining
        if jobs.get(runner.id, 0) < most_jobs
        if not is_for_gpus or runner.usable_gpus(work.on_wheel) >= max(1, work.gpus)
    )

    def rank(runner: RunnerRecord) -> tuple[int, ...]:
        is_quiet, cards = runner.silent_seconds > _QUIET_SECONDS, runner.usable_gpus(work.on_wheel)
        return is_quiet, jobs.get(runner.id, 0), cards, runner.id != familiar

    return chosen.id if (chosen := min(able, key=rank, default=None)) else None


def _is_overdue(work: Assignment, now: Moment, has_cpu_runner: bool) -> bool:
    """Work for CPUs waits its turn for as long as there is a runner to reach it."""
    waited = min(work.seconds, now.on_duty_seconds)
    if work.queue is Queue.CPU and not work.lacks_token:
        waited = 0 if has_cpu_runner else min(waited, now.seconds_without_cpu_runner)
    return work.state is AssignmentState.WAITING and waited > now.timing.runner_wait_seconds
