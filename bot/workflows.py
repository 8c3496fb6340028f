"""Durable jobs, on DBOS.

A delivery is a job from the moment it is accepted. All other work follows from the run history:
a dispatcher enqueues what each run needs next, under an id that makes doing so twice harmless.
"""

import logging
import threading
from collections.abc import Callable
from typing import Any

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID, WorkflowSerializationFormat

from bot.deliveries import Deliveries
from bot.github.client import GitHubError
from bot.github.events import Event
from bot.runs import Run, Stage
from bot.stages import MAX_ATTEMPTS, Stages, wait_before_retry
from bot.store.history import History

log = logging.getLogger(__name__)

# Jobs in flight resume only under the version that made them. Keep each job's name, arguments
# and steps compatible instead of changing this.
APPLICATION_VERSION = "1"
_POLL_SECONDS = 0.2
_DISPATCH_SECONDS = 1.0
_MAX_RESTARTS_OF_A_STAGE = 5
_LIVE = ("ENQUEUED", "PENDING", "DELAYED")
# Deliveries and publishing go one at a time for each pull request.
_QUEUES: dict[str, dict[str, Any]] = {
    "deliveries": {"worker_concurrency": 4, "partition_concurrency": 1},
    "publish": {"worker_concurrency": 2, "partition_concurrency": 1},
    "review": {"worker_concurrency": 2},
    "cpu": {"worker_concurrency": 1},
}


class Jobs:
    def __init__(
        self, database_url: str, history: History, deliveries: Deliveries, stages: Stages
    ) -> None:
        self._history = history
        self._deliveries = deliveries
        self._wake = threading.Event()
        # SQLite has one writer, and waiting on a lock is far quicker than its own back-off.
        self._enqueueing = threading.Lock()
        DBOS(
            config={
                "name": "kvbot",
                "system_database_url": database_url,
                "application_version": APPLICATION_VERSION,
                "executor_id": "server",
                "log_level": "ERROR",
            }
        )
        self._delivery = _workflow("delivery", self._run_delivery)
        self._publish = _workflow("publish", self._single_step(stages.publish))
        self._stage_jobs = {
            Stage.REVIEWING: (
                "review",
                _workflow("review", self._single_step(stages.review), _MAX_RESTARTS_OF_A_STAGE),
            ),
            Stage.TESTING: (
                "cpu",
                _workflow("test", self._single_step(stages.test), _MAX_RESTARTS_OF_A_STAGE),
            ),
        }

    def start(self) -> None:
        DBOS.launch()
        for name, limits in _QUEUES.items():
            DBOS.register_queue(
                name, polling_interval_sec=_POLL_SECONDS, on_conflict="always_update", **limits
            )
        threading.Thread(target=self._dispatch_forever, name="dispatcher", daemon=True).start()

    def accept(self, delivery: str, event: Event) -> None:
        """Returns once the event is stored. A delivery that is stored already changes nothing."""
        if located := self._deliveries.with_number(event):
            with self._enqueueing:
                self._enqueue_delivery(delivery, located.to_json(), 0, None)

    def _enqueue_delivery(
        self, delivery: str, event: dict[str, Any], attempt: int, wait: float | None
    ) -> None:
        pull = f"{event['repository']}#{event['number']}"
        options = SetEnqueueOptions(queue_partition_key=pull, delay_seconds=wait)
        with SetWorkflowID(f"delivery-{attempt}-{delivery}"), options:
            DBOS.enqueue_workflow("deliveries", self._delivery, delivery, event, attempt)

    def _run_delivery(self, delivery: str, event: dict[str, Any], attempt: int) -> None:
        wait = DBOS.run_step({"name": "handle"}, self._try_delivery, delivery, event, attempt)
        if wait is not None:
            self._enqueue_delivery(delivery, event, attempt + 1, wait)

    def _try_delivery(self, delivery: str, event: dict[str, Any], attempt: int) -> float | None:
        """Gives the seconds to wait before trying again, if that is needed."""
        try:
            self._deliveries.handle(delivery, Event.from_json(event))
        except Exception as error:
            expected = isinstance(error, GitHubError)
            # Even a 404 may pass: it is GitHub's answer until the operator grants access.
            again = attempt < MAX_ATTEMPTS
            outcome = "will be tried again" if again else "is given up"
            log.warning("Delivery %s %s: %s", delivery, outcome, error, exc_info=not expected)
            return wait_before_retry(attempt, error) if again else None
        finally:
            self._wake.set()
        return None

    def _single_step(self, work: Callable[[str], None]) -> Callable[[str], None]:
        def job(run_id: str) -> None:
            try:
                DBOS.run_step({"name": "work"}, work, run_id)
            finally:
                self._wake.set()

        return job

    def _dispatch_forever(self) -> None:
        while True:
            self._wake.clear()
            try:
                for run in self._history.due_for_publishing():
                    self._dispatch_publishing(run)
                for run in self._history.active():
                    self._dispatch_stage(run)
            except Exception:
                log.exception("Could not dispatch jobs")
            self._wake.wait(_DISPATCH_SECONDS)

    def _dispatch_publishing(self, run: Run) -> None:
        job_id = f"publish-{run.id}-{run.version}-{run.publish_attempts}"
        status = DBOS.get_workflow_status(job_id)
        if status is None:
            pull = SetEnqueueOptions(queue_partition_key=f"{run.pull.repository}#{run.pull.number}")
            with self._enqueueing, SetWorkflowID(job_id), pull:
                DBOS.enqueue_workflow("publish", self._publish, run.id)
        elif status.status not in (*_LIVE, "SUCCESS"):
            self._history.postpone_publishing(run, _DISPATCH_SECONDS)

    def _dispatch_stage(self, run: Run) -> None:
        queue, job = self._stage_jobs[run.stage]
        job_id = f"{run.stage}-{run.id}"
        status = DBOS.get_workflow_status(job_id)
        if status is None:
            with self._enqueueing, SetWorkflowID(job_id):
                DBOS.enqueue_workflow(queue, job, run.id)
        elif status.status not in _LIVE:
            # Does nothing if the job has just moved the run on.
            problem = "The bot stopped or failed each time it tried this run. Its log says why."
            self._history.advance(run, Stage.BROKEN, problem=problem)


def _workflow(name: str, function: Callable[..., None], restarts: int = 100) -> Callable[..., None]:
    def job(*arguments: object) -> None:
        function(*arguments)

    portable = WorkflowSerializationFormat.PORTABLE
    return DBOS.workflow(name=name, max_recovery_attempts=restarts, serialization_type=portable)(
        job
    )
