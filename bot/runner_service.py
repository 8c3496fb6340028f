"""`kvbot runner`: wires a worker to a queue."""

import itertools
import logging
import secrets
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from filelock import FileLock, Timeout

from bot.assignments import Queue, Runner
from bot.lifetime import Lifetime
from bot.logbook import start_logging
from bot.settings import RunnerSettings
from bot.stages import server_sandbox
from bot.store.history import History
from bot.store.records import Records
from bot.timers import repeat
from bot.upkeep import keep_pruned
from bot.worker import HEARTBEAT_SECONDS, Worker
from bot.workflows.engine import start_runner
from checks.config import Config
from checks.errors import InputError, RunnerError
from checks.execution.gpus import supported_cards, visible_cards
from checks.phrases import printable

log = logging.getLogger(__name__)


def run_runner(settings: RunnerSettings, queue: Queue, name: str | None) -> NoReturn:
    start_logging(settings.logs_json, settings.secret_texts)
    # A runner that cannot do the work would take it from those that can.
    if not server_sandbox(settings).confines:
        log.warning("There is no sandbox: pull requests' code will run with the runner's rights.")
    gpus = _count_gpus(settings.local.config) if queue is Queue.GPU else 0
    if settings.needless:
        log.warning("A runner has no use for %s. Remove it here.", ", ".join(settings.needless))
    records = Records(History(settings.database_url))
    with _slot(settings.local.data_dir, queue) as (number, note):
        name = printable(name or f"{socket.gethostname()}-{queue}-{number}")
        identity = Runner(f"runner-{secrets.token_hex(8)}", name, queue, gpus)
        # Holding the slot proves that its last holder is dead, so its work need not wait.
        with suppress(OSError, ValueError):
            records.fleet.forget_runner(printable(note.read_text()))
        with suppress(OSError):
            note.write_text(identity.id)
        worker = Worker(identity, settings, records)

        def work() -> None:
            worker.beat()
            repeat("send a heartbeat", worker.beat, HEARTBEAT_SECONDS)
            keep_pruned(settings.local, settings.timing.retention_days)
            start_runner(settings.database_url, identity.id, queue, worker.take)
            print(f"{name} takes {queue} jobs", flush=True)
            while True:
                signal.pause()

        Lifetime().run(work, lambda: worker.drain(settings.timing.drain_seconds), worker.leave)


def _count_gpus(config: Config) -> int:
    cards = visible_cards()
    if not cards.usable:
        raise RunnerError(
            f"This machine has no GPU: {cards.cause or '`nvidia-smi` is not installed'}. "
            "Mend NVIDIA's driver, or use --queue cpu."
        )
    # No refusal, because the server's configuration or a repository's may build its own library.
    if not (on_wheel := supported_cards(cards, config)).usable:
        log.warning("%s. Until then, the GPU work that it takes will not run.", on_wheel.cause)
    return len(cards.usable)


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
