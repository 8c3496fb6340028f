"""`kvbot serve`: wires the parts together."""

import logging
import os
import signal
import socket
from typing import NoReturn

from filelock import FileLock, Timeout

from bot.assignments import EMBEDDED, Queue, Runner
from bot.deliveries import Deliveries
from bot.github.client import GitHub
from bot.lifetime import Lifetime
from bot.logbook import start_logging
from bot.metrics import Metrics
from bot.scheduler import Scheduler
from bot.settings import ServerSettings
from bot.stages import Stages, server_sandbox
from bot.store.database import ServerLock
from bot.store.history import History
from bot.store.records import Records
from bot.sweep import Sweep
from bot.timers import repeat
from bot.upkeep import DAY, keep_pruned
from bot.web.app import create_app
from bot.web.server import listen, run_server
from bot.web.site import Site
from bot.worker import HEARTBEAT_SECONDS, Worker
from bot.workflows import Jobs
from checks.errors import InputError, RunnerError
from checks.execution.gpus import visible_cards

log = logging.getLogger(__name__)

_PUBLISH_BEFORE_STOPPING_SECONDS = 5
# Until PostgreSQL notices that a connection was cut.
_OWN_LOCK_LINGERS_SECONDS = 60


def serve(
    settings: ServerSettings, host: str, port: int, is_dry: bool = False, with_runner: bool = False
) -> NoReturn:
    start_logging(settings.logs_json, settings.secret_texts)
    metrics, lifetime = Metrics(), Lifetime()
    github = GitHub(settings.api_url, settings.credentials, is_dry, metrics.count_github_error)
    with _claim_data_dir(settings), listen(host, port) as listener:
        records = Records(History(settings.database_url, is_dry=is_dry, on_end=metrics.count_run))
        _claim_database(records)
        metrics.watch(records, settings.timing.runner_timeout_seconds)
        stages = Stages(settings, github, records)
        has_runner = with_runner or not settings.is_fleet
        worker = _own_worker(settings, records, stages) if has_runner else None
        deliveries = Deliveries(github, records.history, settings.local.config.gpu.check)
        scheduler = Scheduler(settings, github, records)
        jobs = Jobs(settings, records, deliveries, stages, scheduler, worker)
        site = Site(settings, records, metrics, lifetime.draining.is_set)
        app = create_app(settings.webhook_secret, settings.repositories, jobs.accept, site)

        def work() -> None:
            _start(settings, github, records, jobs, has_runner)
            address = f"[{host}]" if ":" in host else host
            print(f"Listening on http://{address}:{listener.getsockname()[1]}", flush=True)
            run_server(listener, app)

        def drain() -> None:
            # Deliveries are still accepted meanwhile, because GitHub would not resend them.
            if worker:
                worker.drain(settings.timing.drain_seconds)
            jobs.wait_for_publishing(_PUBLISH_BEFORE_STOPPING_SECONDS)

        lifetime.run(work, drain, worker.leave if worker else lambda: None)


def _own_worker(settings: ServerSettings, records: Records, stages: Stages) -> Worker:
    _warn_about_sandbox(settings)
    gpus = 0 if settings.is_fleet else len(visible_cards().usable)
    identity = Runner(EMBEDDED, f"{socket.gethostname()}-server", Queue.CPU, gpus)
    worker = Worker(identity, settings, records, stages.access)
    repeat("send a heartbeat", worker.beat, HEARTBEAT_SECONDS)
    return worker


def _start(
    settings: ServerSettings, github: GitHub, records: Records, jobs: Jobs, has_runner: bool
) -> None:
    if github.is_dry:
        log.warning("This is a dry run: nothing will be written to GitHub.")
    else:
        records.history.cancel_dry_runs()
    if not has_runner and not records.fleet.runners():
        log.warning("No runner has joined yet. Start `kvbot runner`, or use --with-runner.")
    jobs.start()
    if seconds := settings.timing.sweep_seconds:
        sweep = Sweep(settings.repositories, github, records.history, jobs.accept)
        repeat("look for missed work", sweep.sweep, seconds)
    keep_pruned(settings.local, settings.timing.retention_days, [records.logs.prune, jobs.prune])
    repeat("forget old runners", lambda: records.fleet.forget_runners_silent_for(DAY), 3600)


def _claim_database(records: Records) -> None:
    lock = ServerLock(records.history.engine)
    lock.hold(3)
    if records.history.is_dry and records.history.has_real_run_in_progress():
        raise InputError(
            "This database has real runs in progress. Let a server finish them, or give the dry "
            "run a KVBOT_DATA_DIR or KVBOT_DATABASE_URL of its own."
        )

    def keep() -> None:
        try:
            lock.hold(_OWN_LOCK_LINGERS_SECONDS)
        except InputError as error:
            log.error("%s", error)
            os.kill(os.getpid(), signal.SIGINT)

    repeat("keep the database to this server", keep, 2)


def _claim_data_dir(settings: ServerSettings) -> FileLock:
    folder = settings.local.data_dir
    lock = FileLock(folder / "serve.lock", timeout=0)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another server is using {folder}. Stop it, or change KVBOT_DATA_DIR."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot use {folder}: {error.strerror}. Change KVBOT_DATA_DIR.") from None
    return lock


def _warn_about_sandbox(settings: ServerSettings) -> None:
    try:
        if not server_sandbox(settings).confines:
            log.warning("There is no sandbox: pull requests' code will run with the bot's rights.")
    except RunnerError as error:
        log.warning("%s Until then there are static reviews only.", error)
