"""Everything that one database holds."""

from contextlib import AbstractContextManager

import sqlalchemy as sa

from bot.store.database import sole_server
from bot.store.fleet import Fleet
from bot.store.history import History
from bot.store.inbox import Inbox
from bot.store.logs import Logs


class Records:
    def __init__(self, history: History) -> None:
        self.history = history
        self.inbox = Inbox(history.engine)
        self.fleet = Fleet(history.engine)
        self.logs = Logs(history.engine)

    def sole_server(self) -> AbstractContextManager[None]:
        return sole_server(self.history.engine)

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
