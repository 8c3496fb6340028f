"""The server's jobs, and the intake of deliveries."""

import logging
import threading
import time
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID

from bot.github.errors import GitHubError
from bot.github.events import Event
from bot.model.assignments import EMBEDDED, Queue
from bot.model.runs import DRY_DELIVERY
from bot.process.logbook import about
from bot.process.timers import Chore, repeat
from bot.runner.runner import Runner
from bot.server.deliveries import Deliveries
from bot.server.scheduler import Scheduler
from bot.server.tasks import MAX_ATTEMPTS, ServerTasks, wait_before_retry
from bot.settings.service import ServerSettings
from bot.store.records import Records, is_database_away
from bot.workflows import engine
from bot.workflows.dispatcher import LIVE, Dispatcher, JobKinds

log = logging.getLogger(__name__)

_DISPATCH_SECONDS = 0.5
# GitHub waits ten seconds for its answer.
_INTAKE_SECONDS = 8
_KEPT_FOR_A_REAL_SERVER_SECONDS = 300
_LULL_SECONDS, _LONGEST_YIELD_SECONDS, _ADMITTED_AT_ONCE = 0.04, 2, 50
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]


class Jobs:
    """The server's durable jobs, and the threads that admit deliveries and dispatch work.

    `runner` is the server's own, if it has one.
    """

    def __init__(
        self,
        settings: ServerSettings,
        records: Records,
        deliveries: Deliveries,
        tasks: ServerTasks,
        scheduler: Scheduler,
        runner: Runner | None,
    ) -> None:
        self._history = records.history
        self._inbox = records.inbox
        self._fleet = records.fleet
        self._damage_watch = records.damage_watch
        self._deliveries = deliveries
        self._scheduler = scheduler
        self._is_fleet = settings.is_fleet
        self._wake = wake = threading.Event()
        self._arrived = threading.Event()
        self._vital_chores: list[Chore] = []
        self._stall_seconds = settings.timing.stall_seconds
        self._listened = list(engine.SERVER_QUEUES)
        if runner:
            self._listened.append(engine.own_queue(EMBEDDED, Queue.CPU))
        engine.configure(settings.database_url, EMBEDDED)
        self._delivery = engine.workflow("delivery", self._run_delivery)
        review = engine.single_step(tasks.review, wake, patient="review")
        publish = engine.single_step(tasks.publish, wake, patient="publish")
        kinds = JobKinds(
            publish=engine.workflow("publish", publish),
            review=engine.workflow("review", review),
            test=engine.testing_job(runner, wake),
            help=engine.helping_job(runner, wake) if settings.is_fleet else None,
        )
        self._dispatcher = Dispatcher(records, scheduler, kinds, self._listened, settings.timing)

    def start(self) -> None:
        engine.launch(self._listened)
        self._vital_chores = [
            repeat("admit deliveries", self._admit, _LONGEST_YIELD_SECONDS, self._arrived),
            repeat("dispatch jobs", self._dispatcher.dispatch, _DISPATCH_SECONDS, self._wake),
        ]
        if self._is_fleet:
            repeat("lend tokens", self._lend_tokens, _DISPATCH_SECONDS)

    def accept(self, delivery: str, event: Event) -> None:
        """Returns once the event is stored. A delivery that is stored already changes nothing."""
        self._damage_watch.require()
        if (located := self._deliveries.with_number(event)) is None:
            return
        # A real server must not take a delivery for done because a dry run has seen it.
        name = DRY_DELIVERY + delivery if self._history.is_dry else delivery
        self._inbox.add(name, asdict(located), _INTAKE_SECONDS)
        self._arrived.set()

    def stall(self) -> str:
        """Says what has stood still for too long, if anything has."""
        due = {
            f"the server cannot {chore.name}": chore.done_at + self._stall_seconds
            for chore in self._vital_chores
        }
        for queue, moment in self._dispatcher.stalls_at.items():
            due[f"work waits in the {queue} queue, and nothing moves"] = moment
        return next((what for what, moment in due.items() if moment < time.monotonic()), "")

    def wait_for_publishing(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._wake.set()
            time.sleep(0.2)
            if not (self._history.due_for_publishing() or _has_live_job("publish")):
                return

    def prune(self, before: float) -> int:
        end = datetime.fromtimestamp(max(0, before), UTC).isoformat()
        removed = 0
        while old := DBOS.list_workflows(
            status=_ENDED, end_time=end, limit=500, load_input=False, load_output=False
        ):
            DBOS.delete_workflows([job.workflow_id for job in old])
            removed += len(old)
        known = {"", EMBEDDED, *(runner.id for runner in self._fleet.runners())}
        for queue in DBOS.list_queues():
            if engine.owner_of(queue.name) not in known and not _has_live_job(queue.name):
                DBOS.delete_queue(queue.name)
        return removed

    def _admit(self) -> None:
        """In a burst, storing comes first: a delivery that is answered late is lost."""
        deadline = time.monotonic() + _LONGEST_YIELD_SECONDS
        while time.monotonic() < deadline:
            if not (self._arrived.wait(_LULL_SECONDS) or self._inbox.is_saving):
                break
            self._arrived.clear()
            time.sleep(_LULL_SECONDS)
        if self._inbox.hand_over(self._enqueue_delivery, _ADMITTED_AT_ONCE):
            DBOS.wake_queue("deliveries")
            self._arrived.set()

    def _lend_tokens(self) -> None:
        if self._scheduler.lend_tokens():
            self._wake.set()

    def _enqueue_delivery(
        self, delivery: str, event: dict[str, Any], attempt: int = 0, wait: float | None = None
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
        if self._history.is_dry and not delivery.startswith(DRY_DELIVERY):
            return _KEPT_FOR_A_REAL_SERVER_SECONDS
        with about(delivery=delivery):
            try:
                self._deliveries.handle(delivery, Event.from_json(event))
            except Exception as error:
                expected = isinstance(error, GitHubError) or is_database_away(error)
                # Even a 404 may pass: it is GitHub's answer until the operator grants access.
                again = attempt < MAX_ATTEMPTS
                outcome = "will be tried again" if again else "is given up"
                log.warning("Delivery %s %s: %s", delivery, outcome, error, exc_info=not expected)
                return wait_before_retry(attempt, error) if again else None
            finally:
                self._wake.set()
        return None


def _has_live_job(queue: str) -> bool:
    return bool(DBOS.list_workflows(queue_name=queue, status=LIVE, limit=1, load_input=False))
