"""Opens the database and brings its schema up to date."""

import operator
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from alembic.util import CommandError
from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from bot.store.damage import Damaged, is_damage, require_sound
from checks.model.errors import InputError

# Numbers of PostgreSQL's advisory locks.
_MIGRATING, _SERVING = 0x6B76_0001, 0x6B76_0002
_NEWER = "The database was written by a newer kvbot. Upgrade kvbot."
# Without these, a connection to a machine that has vanished is believed in for hours.
_CONNECTING = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
_KEEPALIVE = ("tcp_keepalives_idle = 10", "tcp_keepalives_interval = 5", "tcp_keepalives_count = 3")
# A process that freezes inside a transaction would hold its locks for as long as it lives.
IDLE_TRANSACTION_SECONDS, _LOCK_SECONDS = 15, 20


def open_database(url: str) -> sa.Engine:
    with _explained():
        engine = _engine(url)
        with engine.begin() as connection:
            if engine.dialect.name == "sqlite":
                # Python's driver would commit each CREATE alone, and a crash leave half a schema.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                # Another process may be migrating, which can take any time.
                connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATING)))
            command.upgrade(_alembic(connection), "head")
    return engine


def describe_database(url: str) -> str:
    """Says whether the bot can use it, and changes nothing in it."""
    with _explained(), _engine(url).connect() as connection:
        options = {"version_table": "kvbot_schema"}
        found = MigrationContext.configure(connection, opts=options).get_current_revision()
        scripts = ScriptDirectory.from_config(_alembic(connection))
        if found:
            scripts.get_revision(found)
        is_current = found == scripts.get_current_head()
        if is_current:
            require_sound(connection.engine, is_thorough=True)
        if not is_current and connection.dialect.name == "postgresql":
            may_create = sa.func.has_schema_privilege(sa.func.current_schema(), "CREATE")
            may_add = sa.func.has_database_privilege(sa.func.current_database(), "CREATE")
            if not connection.scalar(sa.select(sa.and_(may_create, may_add))):
                raise InputError("Its user cannot create tables. Make it the database's owner.")
        return (
            f"schema {found}" if is_current else "the next start will bring its schema up to date"
        )


class ServerLock:
    """The PostgreSQL lock that keeps a database to one server.

    Two servers on one database would each take the other's jobs for their own.
    """

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._holder: sa.Connection | None = None

    def hold(self, seconds: float) -> None:
        """Takes the lock, or takes it again if its connection was lost."""
        if self._engine.dialect.name != "postgresql" or self._is_held():
            return
        with ExitStack() as closing:
            connection = closing.enter_context(self._engine.connect())
            connection.execution_options(isolation_level="AUTOCOMMIT")
            for setting in _KEEPALIVE:
                connection.exec_driver_sql(f"SET {setting}")
            trying = Retrying(
                retry=retry_if_result(operator.not_),
                stop=stop_after_delay(seconds),
                wait=wait_fixed(0.1),
                retry_error_callback=lambda tries: False,
            )
            if not trying(connection.scalar, sa.select(sa.func.pg_try_advisory_lock(_SERVING))):
                raise InputError(
                    "Another server is using this database. Stop it, or change KVBOT_DATABASE_URL."
                )
            self._holder = connection
            closing.pop_all()

    def _is_held(self) -> bool:
        try:
            return bool(self._holder and self._holder.scalar(sa.select(1)))
        except sa.exc.DBAPIError:
            self._holder = None
            return False


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except CommandError:
        raise InputError(_NEWER) from None
    except (sa.exc.SQLAlchemyError, ImportError, ValueError) as error:
        if is_damage(original := getattr(error, "orig", None)):
            raise Damaged(original) from None
        cause = str(original or type(error).__name__).partition("\n")[0]
        raise InputError(
            f"Cannot open the database: {cause}. Check KVBOT_DATABASE_URL and KVBOT_DATA_DIR."
        ) from None


def _engine(text: str) -> sa.Engine:
    url = sa.make_url(text)
    # Statements hold tokens, so errors must not quote their values.
    if url.drivername.startswith("postgres"):
        url = url.set(drivername="postgresql+psycopg")
        defaults = {name: value for name, value in _CONNECTING.items() if name not in url.query}
        engine = sa.create_engine(
            url, pool_pre_ping=True, hide_parameters=True, connect_args=defaults
        )
        sa.event.listen(engine, "connect", _prepare_postgresql)
        return engine
    engine = sa.create_engine(url, hide_parameters=True)
    sa.event.listen(engine, "connect", _prepare_sqlite)
    return engine


def _alembic(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    folder = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    return config


def _prepare_postgresql(connection: Any, _record: object) -> None:
    connection.execute(f"SET idle_in_transaction_session_timeout = '{IDLE_TRANSACTION_SECONDS}s'")
    connection.execute(f"SET lock_timeout = '{_LOCK_SECONDS}s'")
    connection.commit()


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA busy_timeout=30000")
    connection.execute("PRAGMA journal_mode=WAL")
