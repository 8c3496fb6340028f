"""Keeps a live job for each thing that the history says is due, and none for anything else."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID, WorkflowStatus

from bot.model.assignments import (
    EMBEDDED,
    RUNS_PER_RUNNER,
    Assignment,
    AssignmentState,
    Queue,
    RunnerRecord,
)
from bot.model.release import release
from bot.model.runs import Run, RunStatus
from bot.process.logbook import about_run, problem_of
from bot.server.next_steps import Moment, NextStep, StepKind, living, next_steps, runner_for
from bot.server.scheduler import Scheduler
from bot.settings.service import Timing
from bot.store.records import Records, is_database_away
from bot.workflows.engine import SERVER_QUEUES, own_queue, owner_of

log = logging.getLogger(__name__)

LIVE = ["ENQUEUED", "PENDING", "DELAYED"]
_PUBLISH_RETRY_SECONDS = 1
# A helper must first fetch and prepare the change, which a cell that is next in line is not worth.
_UNCLAIMED_SECONDS = 1
_REMEMBERED_PULL_REQUESTS = 1000
# No sound job of the server's takes longer.
_JOB_SECONDS = 1800


@dataclass(frozen=True)
class JobKinds:
    """The DBOS workflow for each kind of job that the dispatcher enqueues."""

    publish: Callable[..., None]
    review: Callable[..., None]
    test: Callable[..., None]
    help: Callable[..., None] | None = None


class Dispatcher:
    """The part of the server that keeps DBOS's jobs in line with what each run needs next.

    `stalls_at` holds each queue in which work waits, and when that will count as a stall.
    """

    def __init__(
        self,
        records: Records,
        scheduler: Scheduler,
        kinds: JobKinds,
        listened: Collection[str],
        timing: Timing,
    ) -> None:
        self._history = records.history
        self._fleet = records.fleet
        self._scheduler = scheduler
        self._kinds = kinds
        self._listened = listened
        self._timing = timing
        self._in_touch_since = self._last_pass = self._cpu_runner_seen_at = time.monotonic()
        self._live: dict[str, WorkflowStatus] = {}
        self._offers = records.offers
        self._jobs = Counter[str]()
        self._familiar = dict[tuple[str, Queue], str]()
        self._in_hand = dict[str, frozenset[str]]()
        self.stalls_at = dict[str, float]()

    def dispatch(self) -> None:
        # A second pass gives new work its job at once.
        if self._pass():
            self._pass()

    def _pass(self) -> bool:
        """Says whether any run has moved on."""
        # Jobs come first, so that a runner which holds one is sure to be among the runners.
        jobs = DBOS.list_workflows(
            name=["publish", "review", "test", "help"],
            status=LIVE,
            load_input=False,
            load_output=False,
        )
        self._live = {job.workflow_id: job for job in jobs}
        self._jobs = Counter(map(_holder, jobs))
        runners, now = self._runners()
        active = self._history.active()
        work, wanted, has_moved = self._assignments(active), set(), False
        # Swept work takes one of a queue's two places at most, so live work never waits for it.
        reading = (run for run in active if run.is_swept and run.stage is RunStatus.REVIEWING)
        in_turn, offered = next(reading, None), []
        for run in active:
            for step in next_steps(run, work[run.id], runners, now):
                match step:
                    case NextStep(StepKind.REVIEW) if run.is_swept and run is not in_turn:
                        wanted.add(_review_id(run))
                    case NextStep(StepKind.REVIEW):
                        wanted.add(self._dispatch_review(run))
                    case NextStep(StepKind.OFFER, Assignment() as item):
                        offered.append((run, item))
                    case NextStep(StepKind.TAKE_BACK, Assignment() as item):
                        self._reassign(run, item)
                    case _:
                        has_moved |= self._carry_out(step, run, work[run.id])
        for run, item in sorted(offered, key=lambda offer: offer[0].is_swept):
            wanted.add(self._dispatch_test(run, item, runners, now))
        if self._kinds.help:
            wanted.update(self._dispatch_help(self._kinds.help, offered, runners, now))
        for run in self._to_publish():
            self._dispatch_publishing(run)
        self._cancel_others(wanted, living(runners, now))
        self._last_pass = time.monotonic()
        self._note_standstills([item for run in active for item in work[run.id]])
        return has_moved

    def _carry_out(self, step: NextStep, run: Run, work: Sequence[Assignment]) -> bool:
        """What goes wrong for one run must not keep the later ones from their turn."""
        try:
            self._scheduler.carry_out(step, run, work)
        except Exception as error:
            if not is_database_away(error):
                self._history.advance(run, RunStatus.BROKEN, problem=problem_of(run, error))
            return False
        return True

    def _note_standstills(self, work: Sequence[Assignment]) -> None:
        """A queue moves when the jobs in hand change. GPU work gives up waiting by itself."""
        in_hand, known = dict[str, frozenset[str]](), self.stalls_at
        for queue in SERVER_QUEUES:
            jobs = [job for job in self._live.values() if job.queue_name == queue]
            if any(job.status == "ENQUEUED" for job in jobs):
                in_hand[queue] = frozenset(j.workflow_id for j in jobs if j.status == "PENDING")
        states = {item.state for item in work if item.queue is Queue.CPU}
        if AssignmentState.WAITING in states and AssignmentState.RUNNING not in states:
            in_hand[Queue.CPU] = frozenset()
        self.stalls_at = {
            queue: known[queue]
            if self._in_hand.get(queue) == jobs_in_hand
            else self._last_pass + self._timing.stall_seconds + _JOB_SECONDS * bool(jobs_in_hand)
            for queue, jobs_in_hand in in_hand.items()
        }
        self._in_hand = in_hand

    def _to_publish(self) -> list[Run]:
        """A swept run says nothing until it is read, which halves the writes for most of them."""
        due, jobs = self._history.due_for_publishing(), " ".join(self._live)
        swept = [run for run in due if run.is_swept and run.stage is not RunStatus.REVIEWING]
        in_turn = [run for run in swept if f"publish-{run.id}-" in jobs] or swept[:1]
        return [*(run for run in due if not run.is_swept), *in_turn]

    def _runners(self) -> tuple[list[RunnerRecord], Moment]:
        runners = self._fleet.runners(release())
        if own_queue(EMBEDDED, Queue.CPU) in self._listened:
            # It lives as long as this process does, whatever its heartbeat says.
            is_draining = any(runner.id == EMBEDDED and runner.is_draining for runner in runners)
            runners = [runner for runner in runners if runner.id != EMBEDDED]
            runners.append(RunnerRecord(EMBEDDED, EMBEDDED, Queue.CPU, is_draining=is_draining))
        # While the database was away no heartbeat could arrive, so that silence proves nothing.
        clock = time.monotonic()
        if clock - self._last_pass > self._timing.runner_timeout_seconds / 2:
            self._in_touch_since = clock
        now = Moment(clock - self._in_touch_since, clock - self._cpu_runner_seen_at, self._timing)
        if Queue.CPU in living(runners, now).values():
            self._cpu_runner_seen_at = clock
        return runners, now

    def _assignments(self, active: Collection[Run]) -> dict[str, list[Assignment]]:
        work = defaultdict(list)
        for item in self._fleet.assignments():
            work[item.run_id].append(replace(item, holder=_holder(self._live.get(_job_id(item)))))
        if ended := work.keys() - {run.id for run in active}:
            for run_id in ended:
                self._scheduler.keep_settled(run_id)
            self._fleet.drop_those_of_ended_runs()
            self._offers.drop_those_of_ended_runs()
        return work

    def _dispatch_publishing(self, run: Run) -> None:
        job_id = f"publish-{run.id}-{run.version}-{run.publish_attempts}"
        if not self._keep_alive(job_id, "publish", self._kinds.publish, run):
            self._history.retry_publishing(run, _PUBLISH_RETRY_SECONDS)

    def _dispatch_review(self, run: Run) -> str:
        job_id = _review_id(run)
        if not self._keep_alive(job_id, "review", self._kinds.review, run):
            # Does nothing if the job has just moved the run on.
            problem = "The bot stopped or failed each time it tried this run. Its log says why."
            self._history.advance(run, RunStatus.BROKEN, problem=problem)
        return job_id

    def _dispatch_test(
        self, run: Run, work: Assignment, runners: Sequence[RunnerRecord], now: Moment
    ) -> str:
        if (job_id := _job_id(work)) in self._live:
            return job_id
        if work.state is not AssignmentState.WAITING or DBOS.get_workflow_status(job_id):
            self._reassign(run, work)
            return job_id
        # Swept work takes only an idle runner, so live work always finds a place beside it.
        most, key = 1 if run.is_swept else RUNS_PER_RUNNER, (run.pull.label, work.queue)
        if runner := runner_for(work, runners, self._jobs, now, most, self._familiar.get(key, "")):
            self._jobs[runner] += 1
            self._familiar = dict(
                [*self._familiar.items(), (key, runner)][-_REMEMBERED_PULL_REQUESTS:]
            )
            arguments = (run, work.queue.value, work.attempt)
            self._keep_alive(job_id, own_queue(runner, work.queue), self._kinds.test, *arguments)
        return job_id

    def _dispatch_help(
        self,
        kind: Callable[..., None],
        offered: Sequence[tuple[Run, Assignment]],
        runners: Sequence[RunnerRecord],
        now: Moment,
    ) -> set[str]:
        """Gives each idle runner to the run with unclaimed cells that has fewest helpers."""
        self._offers.free_those_not_of(living(runners, now))
        unclaimed = self._offers.unclaimed_for(_UNCLAIMED_SECONDS)
        running = [
            (f"help-{run.id}-{work.attempt}-", run, work)
            for run, work in offered
            if work.queue is Queue.CPU and work.state is AssignmentState.RUNNING
        ]
        # One that is resumed after a restart must run, if only to give back what it holds.
        helping = {job for job in self._live for prefix, _, _ in running if job.startswith(prefix)}
        needy = [(prefix, run, work) for prefix, run, work in running if run.id in unclaimed]
        for runner in runners:
            needy.sort(key=lambda need: sum(job.startswith(need[0]) for job in helping))
            for prefix, run, work in needy:
                if runner_for(work, [runner], self._jobs, now, most_jobs=1):
                    queue = own_queue(runner.id, Queue.CPU)
                    if self._keep_alive(prefix + runner.id, queue, kind, run, work.attempt):
                        self._jobs[runner.id] += 1
                        helping.add(prefix + runner.id)
        return helping

    def _reassign(self, run: Run, work: Assignment) -> None:
        if self._fleet.reassign(work):
            with about_run(run):
                log.warning("Run %s: its %s work goes to another runner", run.id, work.queue)

    def _keep_alive(
        self, job_id: str, queue: str, kind: Callable[..., None], run: Run, *more: object
    ) -> bool:
        """Enqueues the job if it never was. False if it has ended."""
        if job_id in self._live:
            return True
        if status := DBOS.get_workflow_status(job_id):
            return status.status in LIVE
        pull = f"{run.pull.repository}#{run.pull.number}"
        turns = {"review": f"by {run.pull.author}", "publish": pull}.get(queue)
        # A job with no priority goes before any that has one.
        options = SetEnqueueOptions(queue_partition_key=turns, priority=1 if run.is_swept else None)
        with SetWorkflowID(job_id), options:
            DBOS.enqueue_workflow(queue, kind, run.id, *more)
        if queue in self._listened:
            DBOS.wake_queue(queue)
        return True

    def _cancel_others(self, wanted: Collection[str], alive: Collection[str]) -> None:
        """Publishing is never cut short, and a living runner ends its own job."""
        for job_id, job in self._live.items():
            is_idle = job.status == "ENQUEUED" or _holder(job) not in ("", *alive)
            if is_idle and job_id not in wanted and job.queue_name != "publish":
                DBOS.cancel_workflow(job_id)


def _review_id(run: Run) -> str:
    return f"review-{run.id}"


def _job_id(work: Assignment) -> str:
    return f"test-{work.run_id}-{work.queue}-{work.attempt}"


def _holder(job: WorkflowStatus | None) -> str:
    """The runner that has taken a job or been given it, if one has."""
    queue = (job and job.queue_name) or ""
    if owner := owner_of(queue):
        return owner
    if job and job.status == "PENDING" and queue in tuple(Queue):
        return job.executor_id or ""
    # An earlier release put work where no runner listens now, so it must be taken back.
    return "nobody" if queue in tuple(Queue) else ""
