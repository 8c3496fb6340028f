"""Everything that one database holds."""

import logging
from collections.abc import Callable
from functools import partial

import sqlalchemy as sa
from tenacity import Retrying, retry_if_exception, wait_fixed

from bot.model.assignments import cells_begun
from bot.store.branches import Branches
from bot.store.damage import DamageWatch
from bot.store.fleet import Fleet
from bot.store.history import History
from bot.store.inbox import Inbox
from bot.store.logs import Logs
from bot.store.offers import Offers
from bot.store.pulls import Pulls
from bot.store.tallies import Tallies
from checks.model.results import CellResult

log = logging.getLogger(__name__)

RETRY_SECONDS = 2


class Records:
    """Everything in one database: the history, the inbox, the fleet, branches, logs and counts."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.pulls = Pulls(history.engine, history.is_dry)
        self.inbox = Inbox(history.engine)
        self.fleet = Fleet(history.engine)
        self.offers = Offers(history.engine)
        self.branches = Branches(history.engine)
        self.logs = Logs(history.engine)
        self.tallies = Tallies(history.engine)
        self.damage_watch = DamageWatch(history.engine)

    def finished_cells(self, run_id: str) -> dict[str, CellResult]:
        """Of a run that ended without a verdict. Its work has them until the history does."""
        # A runner that took over may not yet have shown what the last one finished.
        done = sorted(self.offers.results(run_id), key=lambda cell: not cell.emulated)
        work = [(item, self.fleet.progress(item)) for item in self.fleet.assignments(run_id)]
        shown = filter(None, cells_begun(work).values())
        return {cell.id: cell for cell in (*done, *shown, *self.history.settled(run_id))}

    def is_reachable(self) -> bool:
        """It also notes any damage that a quick look shows."""
        try:
            self.damage_watch.examine(is_thorough=False)
        except sa.exc.SQLAlchemyError:
            return False
        return True


def is_database_away(error: BaseException) -> bool:
    """True of a lost connection, a held lock or a full disk, and not of data that is refused."""
    if isinstance(error, sa.exc.DBAPIError) and error.connection_invalidated:
        return True
    return isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError | sa.exc.TimeoutError)


def is_worth_waiting_for(name: str, error: BaseException) -> bool:
    """Whether work failed only for want of the database, which is then logged."""
    if is_away := is_database_away(error):
        log.warning("Cannot %s, and will try again: %s", name, error)
    return is_away


def patiently(name: str, work: Callable[[], object]) -> None:
    """Repeats the work for as long as it fails for want of the database."""
    retry = retry_if_exception(partial(is_worth_waiting_for, name))
    Retrying(retry=retry, wait=wait_fixed(RETRY_SECONDS))(work)
