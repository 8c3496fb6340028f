"""`kvbot runner`: wires a runner to a queue."""

import argparse
import itertools
import logging
import os
import secrets
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from filelock import FileLock, Timeout

from bot.cli.conventions import say
from bot.model.assignments import Queue, RunnerRecord
from bot.process.lifetime import Lifetime
from bot.process.logbook import start_logging
from bot.process.sandboxing import require_sandbox
from bot.process.upkeep import keep_pruned
from bot.runner.bases import BaseKeeper
from bot.runner.runner import Runner
from bot.settings.envfile import read_values
from bot.settings.local import local_settings
from bot.settings.service import RunnerSettings, runner_settings
from bot.store.history import History
from bot.store.records import Records
from bot.workflows.engine import start_runner
from checks.config import Config
from checks.config.library import configured_library
from checks.model.errors import InputError, RunnerError
from checks.model.phrases import printable
from checks.mxnet.versions import Flavour
from checks.runtimes.install import install_runtime
from checks.sandbox.gpus import Cards, supported_cards, visible_cards

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--queue", choices=list(map(str, Queue)), required=True, help="the kind of cells to run")
    add("--name", help="its name on the pages (default: from the host's name)")
    add("--prepare", action="store_true", help="install the queue's MXNet runtime, and exit")


def run(options: argparse.Namespace) -> int:
    values = read_values(os.environ)
    if not options.prepare:
        _take_jobs(runner_settings(values), Queue(options.queue), options.name)
    local = local_settings(values)
    version = configured_library(local.config).wheel.number
    # A GPU runner checks on the CPU wheel that a change loads.
    for flavour in sorted({Flavour.CPU, Flavour(options.queue)}):
        install_runtime(local.cache_dir, say, flavour, local.config.runner, version)
    return 0


def _take_jobs(settings: RunnerSettings, queue: Queue, name: str | None) -> NoReturn:
    start_logging(settings.logs_json, settings.secret_texts)
    # A runner that cannot do the work would take it from those that can.
    if not require_sandbox(settings.local).confines:
        log.warning("There is no sandbox: pull requests' code will run with the runner's rights.")
    cards, on_wheel = _cards(settings.local.config) if queue is Queue.GPU else (Cards(), Cards())
    if settings.needless:
        log.warning("A runner has no use for %s. Remove it here.", ", ".join(settings.needless))
    records = Records(History(settings.database_url))
    with _slot(settings.local.data_dir, queue) as (number, note):
        name = printable(name or f"{socket.gethostname()}-{queue}-{number}")
        identity = RunnerRecord(f"runner-{secrets.token_hex(8)}", name, queue, len(cards.usable))
        identity = replace(identity, wheel_gpus=len(on_wheel.usable), shortage=on_wheel.cause)
        # Holding the slot proves that its last holder is dead, so its work need not wait.
        with suppress(OSError, ValueError):
            records.fleet.forget_runner(printable(note.read_text()))
        with suppress(OSError):
            note.write_text(identity.id)
        runner = Runner(identity, settings, records)

        def work() -> None:
            runner.beat()
            runner.start()
            keep_pruned(settings.local, settings.timing.retention_days)
            start_runner(settings.database_url, runner)
            if queue is Queue.CPU:
                BaseKeeper(runner, settings, records).start()
            print(f"{name} takes {queue} jobs", flush=True)
            while True:
                signal.pause()

        Lifetime().run(work, lambda: runner.drain(settings.timing.drain_seconds), runner.leave)


def _cards(config: Config) -> tuple[Cards, Cards]:
    """All that are visible, and those that MXNet's wheel has code for."""
    cards = visible_cards()
    if not cards.usable:
        raise RunnerError(
            f"This machine has no GPU: {cards.cause or '`nvidia-smi` is not installed'}. "
            "Mend NVIDIA's driver, or use --queue cpu."
        )
    # No refusal, because the server's configuration or a repository's may build its own library.
    if not (on_wheel := supported_cards(cards, config)).usable:
        log.warning("%s. Until then, it takes no GPU work for that wheel.", on_wheel.cause)
    return cards, on_wheel


@contextmanager
def _slot(folder: Path, queue: Queue) -> Iterator[tuple[int, Path]]:
    """A number that no other runner in this folder has, and a file that goes with it."""
    for number in itertools.count(1):
        lock = FileLock(folder / "runners" / f"{queue}-{number}.lock", timeout=0)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            continue
        except OSError as error:
            raise InputError(
                f"Cannot use {folder}: {error.strerror}. Change KVBOT_DATA_DIR."
            ) from None
        with lock:
            yield number, Path(lock.lock_file).with_suffix(".id")
        return
