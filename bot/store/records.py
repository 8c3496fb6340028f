"""Everything that one database holds."""

import logging
import time
from collections.abc import Callable

import sqlalchemy as sa

from bot.store.fleet import Fleet
from bot.store.history import History
from bot.store.inbox import Inbox
from bot.store.logs import Logs

log = logging.getLogger(__name__)

_RETRY_SECONDS = 2


class Records:
    def __init__(self, history: History) -> None:
        self.history = history
        self.inbox = Inbox(history.engine)
        self.fleet = Fleet(history.engine)
        self.logs = Logs(history.engine)

    def is_reachable(self) -> bool:
        try:
            with self.history.engine.connect() as connection:
                connection.execute(sa.select(1))
        except sa.exc.SQLAlchemyError:
            return False
        return True

    @staticmethod
    def is_passing(error: Exception) -> bool:
        """True of a lost connection or a full disk, and not of data that will never be stored."""
        return isinstance(
            error, sa.exc.OperationalError | sa.exc.InterfaceError | sa.exc.TimeoutError
        )


def patiently(name: str, work: Callable[[], object]) -> None:
    """Repeats the work for as long as it fails for want of the database."""
    while True:
        try:
            work()
            return
        except Exception as error:
            if not Records.is_passing(error):
                raise
            log.warning("Cannot %s, and will try again: %s", name, error)
            time.sleep(_RETRY_SECONDS)
