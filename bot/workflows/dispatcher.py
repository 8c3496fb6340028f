"""Keeps a live job for each thing that the history says is due, and none for anything else."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID, WorkflowStatus

from bot.assignments import EMBEDDED, Assignment, Queue, State
from bot.logbook import about_run
from bot.runs import Run, Stage
from bot.scheduler import Scheduler
from bot.store.records import Records

log = logging.getLogger(__name__)

LIVE = ["ENQUEUED", "PENDING", "DELAYED"]
_PUBLISH_RETRY_SECONDS = 1


@dataclass(frozen=True)
class Kinds:
    publish: Callable[..., None]
    review: Callable[..., None]
    test: Callable[..., None]


class Dispatcher:
    def __init__(
        self,
        records: Records,
        scheduler: Scheduler,
        kinds: Kinds,
        listened: Collection[str],
        runner_timeout: float,
    ) -> None:
        self._history = records.history
        self._fleet = records.fleet
        self._scheduler = scheduler
        self._kinds = kinds
        self._listened = listened
        self._runner_timeout = runner_timeout
        self._in_touch_since = self._last_pass = time.monotonic()
        self._live: dict[str, WorkflowStatus] = {}

    def dispatch(self) -> None:
        alive = self._living_runners()
        self._live = {
            job.workflow_id: job
            for job in DBOS.list_workflows(
                queue_name=["publish", "review", *Queue],
                status=LIVE,
                load_input=False,
                load_output=False,
            )
        }
        active = self._history.active()
        work = self._assignments(active)
        if Queue.CPU in alive.values():
            self._scheduler.note_cpu_runner()
        on_duty_seconds = time.monotonic() - self._in_touch_since
        moved = [
            self._scheduler.advance(run, work[run.id], on_duty_seconds)
            for run in active
            if run.stage is not Stage.REVIEWING
        ]
        if any(moved):
            work = self._assignments(active := self._history.active())
        for run in self._history.due_for_publishing():
            self._dispatch_publishing(run)
        wanted = {self._dispatch_review(run) for run in active if run.stage is Stage.REVIEWING}
        wanted |= {
            self._dispatch_test(run, item)
            for run in active
            for item in work[run.id]
            if item.state is not State.ENDED and not item.lacks_token
        }
        self._cancel_others(wanted, alive)
        self._last_pass = time.monotonic()

    def _living_runners(self) -> dict[str, Queue]:
        runners, now = self._fleet.runners(), time.monotonic()
        # While the database was away no heartbeat could arrive, so that silence proves nothing.
        if now - self._last_pass > self._runner_timeout / 2:
            self._in_touch_since = now
        listened_for = now - self._in_touch_since
        alive = {
            runner.id: runner.queue
            for runner in runners
            if min(runner.silent_seconds, listened_for) < self._runner_timeout
        }
        return alive | ({EMBEDDED: Queue.CPU} if Queue.CPU in self._listened else {})

    def _assignments(self, active: Collection[Run]) -> dict[str, list[Assignment]]:
        work = defaultdict(list)
        for item in self._fleet.assignments():
            work[item.run_id].append(item)
        if work.keys() - {run.id for run in active}:
            self._fleet.drop_those_of_ended_runs()
        return work

    def _dispatch_publishing(self, run: Run) -> None:
        job_id = f"publish-{run.id}-{run.version}-{run.publish_attempts}"
        if not self._keep_alive(job_id, "publish", self._kinds.publish, run):
            self._history.retry_publishing(run, _PUBLISH_RETRY_SECONDS)

    def _dispatch_review(self, run: Run) -> str:
        job_id = f"review-{run.id}"
        if not self._keep_alive(job_id, "review", self._kinds.review, run):
            # Does nothing if the job has just moved the run on.
            problem = "The bot stopped or failed each time it tried this run. Its log says why."
            self._history.advance(run, Stage.BROKEN, problem=problem)
        return job_id

    def _dispatch_test(self, run: Run, work: Assignment) -> str:
        job_id, queue = f"test-{run.id}-{work.queue}-{work.attempt}", work.queue.value
        if not self._keep_alive(job_id, queue, self._kinds.test, run, queue, work.attempt):
            if self._fleet.reassign(work):
                with about_run(run):
                    log.warning("Run %s: its %s work goes to another runner", run.id, queue)
        return job_id

    def _keep_alive(
        self, job_id: str, queue: str, kind: Callable[..., None], run: Run, *more: object
    ) -> bool:
        """Enqueues the job if it never was. False if it has ended."""
        if job_id in self._live:
            return True
        if status := DBOS.get_workflow_status(job_id):
            return status.status in LIVE
        pull = None if queue in tuple(Queue) else f"{run.pull.repository}#{run.pull.number}"
        with SetWorkflowID(job_id), SetEnqueueOptions(queue_partition_key=pull):
            DBOS.enqueue_workflow(queue, kind, run.id, *more)
        if queue in self._listened:
            DBOS.wake_queue(queue)
        return True

    def _cancel_others(self, wanted: Collection[str], alive: Collection[str]) -> None:
        """Ending a dead runner's job is what hands its work on. Publishing is never cut short."""
        for job_id, job in self._live.items():
            is_unwanted = job.status == "ENQUEUED" and job_id not in wanted
            is_held = job.status == "PENDING" and job.queue_name in tuple(Queue)
            # The runner may have joined after the list of the living was read.
            if is_held and job.executor_id not in alive:
                is_unwanted = job.executor_id not in self._living_runners()
            if is_unwanted and job.queue_name != "publish":
                DBOS.cancel_workflow(job_id)
