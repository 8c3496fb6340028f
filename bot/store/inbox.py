"""Holds deliveries from their answer until they are jobs. Making a job is too slow for a burst."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

import sqlalchemy as sa

from bot.store.schema import inbox
from bot.store.tables import Tables

Json = dict[str, Any]


class Inbox(Tables):
    """The database's queue of deliveries that have been accepted, and are not yet jobs."""

    def __init__(self, engine: sa.Engine) -> None:
        super().__init__(engine)
        self._unsaved: SimpleQueue[tuple[Json, Future[None]]] = SimpleQueue()
        self._saving = threading.Lock()

    @property
    def is_saving(self) -> bool:
        return self._saving.locked()

    def add(self, delivery: str, event: Json, seconds: float) -> None:
        """Returns once it is stored. Those that arrive together share one commit."""
        saved: Future[None] = Future()
        self._unsaved.put(({"delivery": delivery, "event": event}, saved))
        if not self._saving.acquire(timeout=seconds):
            raise TimeoutError("the database does not answer")
        try:
            if not saved.done():
                self._save([self._unsaved.get() for _ in range(self._unsaved.qsize())])
        finally:
            self._saving.release()
        saved.result()

    def hand_over(self, take: Callable[[str, Json], None], limit: int) -> int:
        """Gives the oldest to `take`, and counts them. After a crash it may get some again."""
        rows = self._rows(inbox.select().order_by(inbox.c.sequence).limit(limit))
        for row in rows:
            take(row["delivery"], row["event"])
        if rows:
            taken = inbox.c.sequence.in_([row["sequence"] for row in rows])
            self._write(inbox.delete().where(taken))
        return len(rows)

    def _save(self, batch: list[tuple[Json, Future[None]]]) -> None:
        try:
            with self.engine.begin() as connection:
                connection.execute(inbox.insert(), [row for row, _ in batch])
        except Exception as error:
            for _, saved in batch:
                saved.set_exception(error)
        else:
            for _, saved in batch:
                saved.set_result(None)
