"""`kvbot serve`: wires the parts together."""

import logging
import os
from typing import NoReturn

from filelock import FileLock, Timeout

from bot.deliveries import Deliveries
from bot.github.client import GitHub
from bot.settings import ServerSettings
from bot.stages import Stages, server_sandbox
from bot.store.history import History
from bot.web.server import listen, run_server
from bot.workflows import Jobs
from checks.config.loading import load_config
from checks.errors import InputError, RunnerError
from checks.rules.registry import RULE_IDS

log = logging.getLogger(__name__)


def serve(settings: ServerSettings, host: str, port: int) -> NoReturn:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    logging.getLogger("bot").setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    github = GitHub(settings.api_url, settings.credentials)
    with _claim_data_dir(settings), listen(host, port) as listener:
        history = History(settings.database_url)
        operator = load_config(filter(None, [settings.local.operator_config]), RULE_IDS)
        deliveries = Deliveries(github, history, operator.gpu.check)
        jobs = Jobs(settings.database_url, history, deliveries, Stages(settings, github, history))
        _warn_about_sandbox(settings)
        jobs.start()
        address = f"[{host}]" if ":" in host else host
        print(f"Listening on http://{address}:{listener.getsockname()[1]}", flush=True)
        try:
            run_server(listener, settings.webhook_secret, settings.repositories, jobs.accept)
        except KeyboardInterrupt:
            log.info("Interrupted")
        # Stopping is the same as crashing: cells die with this process, and the next start
        # resumes their runs. A normal exit would wait for the job threads.
        os._exit(0)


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
