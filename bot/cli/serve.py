"""`kvbot serve`: wires the parts together."""

import argparse
import logging
import os
import signal
import socket
from typing import NoReturn

from filelock import FileLock, Timeout

from bot.cli.conventions import add_env_file_option
from bot.github.client import GitHub
from bot.github.pace import Pace
from bot.model.assignments import EMBEDDED, Queue, RunnerRecord
from bot.process.lifetime import Lifetime
from bot.process.logbook import start_logging
from bot.process.sandboxing import require_sandbox
from bot.process.timers import repeat
from bot.process.upkeep import DAY, keep_pruned
from bot.runner.bases import BaseKeeper
from bot.runner.runner import Runner
from bot.server.branches import BranchWatch
from bot.server.deliveries import Deliveries
from bot.server.progress import LOOK_SECONDS, ProgressWatch
from bot.server.retests import Retests
from bot.server.scheduler import Scheduler
from bot.server.sweep import Sweep
from bot.server.tasks import ServerTasks
from bot.settings.envfile import read_chosen
from bot.settings.service import ServerSettings, server_settings
from bot.store.damage import require_sound
from bot.store.database import ServerLock
from bot.store.history import History
from bot.store.records import Records
from bot.web.app import create_app
from bot.web.metrics import Metrics
from bot.web.server import listen, run_server
from bot.web.site import Site
from bot.workflows.server import Jobs
from checks.model.errors import InputError, RunnerError
from checks.sandbox.gpus import visible_cards

log = logging.getLogger(__name__)

_PUBLISH_BEFORE_STOPPING_SECONDS = 5
# Until PostgreSQL notices that a connection was cut.
_OWN_LOCK_LINGERS_SECONDS = 60
_EXAMINE_SECONDS = 3600


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=int, default=8000, help="(default: 8000; 0 picks a free one)")
    add("--dry-run", action="store_true", help="review as usual, and write nothing to GitHub")
    add("--with-runner", action="store_true", help="on PostgreSQL, run CPU cells here too")
    add_env_file_option(parser)


def run(options: argparse.Namespace) -> NoReturn:
    settings = server_settings(read_chosen(os.environ, options.env_file))
    host, is_dry = options.host, options.dry_run
    start_logging(settings.logs_json, settings.secret_texts)
    metrics, lifetime = Metrics(), Lifetime()
    pace = Pace(settings.timing.writes_per_minute, settings.timing.writes_per_hour)
    github = GitHub(
        settings.api_url, settings.credentials, is_dry, metrics.count_github_error, pace
    )
    with _claim_data_dir(settings), listen(host, options.port, "--host or --port") as listener:
        records = Records(History(settings.database_url, is_dry=is_dry, on_end=metrics.count_run))
        require_sound(records.history.engine, is_thorough=True)
        _claim_database(records)
        metrics.watch(records, settings.timing.runner_timeout_seconds)
        tasks = ServerTasks(settings, github, records)
        has_runner = options.with_runner or not settings.is_fleet
        runner = _own_runner(settings, records, tasks) if has_runner else None
        gpu_check = settings.local.config.gpu.check
        deliveries = Deliveries(github, records, gpu_check, settings.overriders)
        scheduler = Scheduler(settings, github, records)
        jobs = Jobs(settings, records, deliveries, tasks, scheduler, runner)
        site = Site(settings, records, metrics, lifetime.draining.is_set, jobs.stall)
        app = create_app(site, jobs.accept)

        def work() -> None:
            _start(settings, github, records, jobs, has_runner)
            BranchWatch(settings, github, records).start()
            if runner:
                BaseKeeper(runner, settings, records).start()
            address = f"[{host}]" if ":" in host else host
            print(f"Listening on http://{address}:{listener.getsockname()[1]}", flush=True)
            run_server(listener, app)

        def drain() -> None:
            # Deliveries are still accepted meanwhile, because GitHub would not resend them.
            if runner:
                runner.drain(settings.timing.drain_seconds)
            jobs.wait_for_publishing(_PUBLISH_BEFORE_STOPPING_SECONDS)

        lifetime.run(work, drain, runner.leave if runner else lambda: None)


def _own_runner(settings: ServerSettings, records: Records, tasks: ServerTasks) -> Runner:
    _warn_about_sandbox(settings)
    gpus = 0 if settings.is_fleet else len(visible_cards().usable)
    identity = RunnerRecord(EMBEDDED, f"{socket.gethostname()}-server", Queue.CPU, gpus)
    runner = Runner(identity, settings, records, tasks.access_to)
    runner.start()
    return runner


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
    repeat("show progress", ProgressWatch(records, github.pace).look, LOOK_SECONDS)
    damage_watch = records.damage_watch
    repeat("examine the database", damage_watch.examine, _EXAMINE_SECONDS, damage_watch.watch())
    if seconds := settings.timing.sweep_seconds:
        sweep = Sweep(settings.repositories, github, records, jobs.accept)
        repeat("look for missed work", sweep.sweep, seconds)
    Retests(settings, github, records.history, jobs.accept).start()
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
        if not require_sandbox(settings.local).confines:
            log.warning("There is no sandbox: pull requests' code will run with the bot's rights.")
    except RunnerError as error:
        log.warning("%s Until then there are static reviews only.", error)
