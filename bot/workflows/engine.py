"""DBOS itself: its queues, and the job that a runner takes."""

import logging
import re
import sys
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from dbos import DBOS, StepOptions, WorkflowSerializationFormat
from dbos import error as dbos_errors

from bot.model.assignments import EMBEDDED, RUNS_PER_RUNNER, Assignment, Queue
from bot.runner.runner import Runner
from bot.store.database import IDLE_TRANSACTION_SECONDS
from bot.store.records import RETRY_SECONDS, is_worth_waiting_for

# Jobs in flight resume only under the version that made them. Keep each job's name, arguments
# and steps compatible instead of changing this.
APPLICATION_VERSION = "1"
_POLL_SECONDS = 0.2
# One at a time for each pull request, or for each author's reviews, and those in random order, so
# that none can crowd out the others. Most reviews only wait in a lane, so many may begin.
SERVER_QUEUES: dict[str, dict[str, Any]] = {
    "deliveries": {"worker_concurrency": 4, "partition_concurrency": 1},
    "publish": {"worker_concurrency": 2, "partition_concurrency": 1},
    "review": {"worker_concurrency": 64, "partition_concurrency": 1},
}
# The server keeps to the limit. The margin is for jobs that it has given up, and are still ending.
_OWN_QUEUE_LIMITS: dict[str, Any] = {"worker_concurrency": 2 * RUNS_PER_RUNNER}
_OWN_QUEUE = re.compile(r"[cg]pu-of-(.+)")


def configure(database_url: str, executor: str) -> None:
    logging.getLogger("dbos").addFilter(_is_news)
    DBOS(
        config={
            "name": "kvbot",
            "system_database_url": database_url.replace("postgres://", "postgresql://", 1),
            "application_version": APPLICATION_VERSION,
            "executor_id": executor,
            "log_level": "ERROR",
            "sys_db_idle_transaction_timeout_sec": IDLE_TRANSACTION_SECONDS,
            "sys_db_pool_size": 20 if executor == EMBEDDED else 4,
        }
    )


def _is_news(record: logging.LogRecord) -> bool:
    """Cancelling a job is how its work passes to another runner, and no error."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, dbos_errors.DBOSAwaitedWorkflowCancelledError)


def own_queue(runner_id: str, queue: Queue) -> str:
    """Each runner has a queue to itself, so that the server can choose between them."""
    return f"{queue}-of-{runner_id}"


def owner_of(queue_name: str) -> str:
    return found[1] if (found := _OWN_QUEUE.fullmatch(queue_name)) else ""


def launch(listened: Sequence[str]) -> None:
    DBOS.listen_queues(listened)
    DBOS.launch()
    for name, limits in (dict.fromkeys(listened, _OWN_QUEUE_LIMITS) | SERVER_QUEUES).items():
        DBOS.register_queue(
            name, polling_interval_sec=_POLL_SECONDS, on_conflict="always_update", **limits
        )


def workflow(name: str, function: Callable[..., None]) -> Callable[..., None]:
    def job(*arguments: object) -> None:
        function(*arguments)

    portable = WorkflowSerializationFormat.PORTABLE
    return DBOS.workflow(name=name, serialization_type=portable)(job)


def single_step(
    work: Callable[..., None], done: threading.Event, patient: str = ""
) -> Callable[..., None]:
    """With `patient`, which names the work, DBOS repeats it for as long as the database is away."""
    options: StepOptions = {
        "name": "work",
        "retries_allowed": bool(patient),
        "should_retry": partial(is_worth_waiting_for, patient),
        "interval_seconds": RETRY_SECONDS,
        "backoff_rate": 1,
        "max_attempts": sys.maxsize,
    }

    def job(*arguments: object) -> None:
        try:
            DBOS.run_step(options, work, *arguments)
        finally:
            done.set()

    return job


def testing_job(runner: Runner | None, done: threading.Event) -> Callable[..., None]:
    """`runner` is None in a server that only enqueues these jobs."""

    # A job stored under schema 0001 names only its run. It matches no attempt, and ends at once.
    def work(run_id: str, queue: str = Queue.CPU, attempt: int = -1) -> None:
        if runner:
            runner.take(Assignment(run_id, Queue(queue), attempt))

    return workflow("test", single_step(work, done))


def helping_job(runner: Runner | None, done: threading.Event) -> Callable[..., None]:
    def work(run_id: str, attempt: int) -> None:
        if runner:
            runner.assist(Assignment(run_id, Queue.CPU, attempt))

    return workflow("help", single_step(work, done))


def start_runner(database_url: str, runner: Runner) -> None:
    configure(database_url, runner.identity.id)
    testing_job(runner, threading.Event())
    helping_job(runner, threading.Event())
    launch([own_queue(runner.identity.id, runner.identity.queue)])
