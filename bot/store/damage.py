"""Tells a damaged database from one that is only away, and says how to recover."""

import logging
import sqlite3
import threading

import sqlalchemy as sa

from bot.store.schema import ACTIVE, inbox, metadata, runs
from checks.model.errors import InputError

log = logging.getLogger(__name__)

_SQLITE_DAMAGE = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# PostgreSQL's codes for a missing table, column, schema or file, and for corruption.
_POSTGRESQL_DAMAGE = ("42P01", "42703", "3F000", "58P01", "XX001", "XX002")
_JOB_TABLES = ("workflow_status", "operation_outputs")


class Damaged(InputError):
    """The error for a database that answers, but cannot be worked with."""

    def __init__(self, cause: object) -> None:
        first_line = str(cause).removeprefix("*** in database main ***\n").partition("\n")[0]
        super().__init__(
            f"The database is damaged: {first_line}. Stop the server and restore a backup, or "
            "start it on an empty database, which the sweep refills. See docs/service.md."
        )


def is_damage(error: BaseException | None) -> bool:
    """Of an error that the database's own driver raised."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in _SQLITE_DAMAGE or getattr(error, "sqlstate", None) in _POSTGRESQL_DAMAGE


def require_sound(engine: sa.Engine, is_thorough: bool, has_jobs: bool = False) -> None:
    """For a database at the current schema. To be thorough, SQLite reads its whole file."""
    try:
        with engine.connect() as connection:
            is_sqlite = engine.dialect.name == "sqlite"
            if is_sqlite:
                # Pages in the connection's own cache would hide what has become of the file.
                connection.exec_driver_sql("PRAGMA shrink_memory")
            if is_sqlite and is_thorough:
                said = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()
                if said != "ok":
                    raise Damaged(said)
            _read_tables(connection, None if is_sqlite else "dbos", has_jobs)
            if is_thorough:
                connection.execute(sa.select(runs).where(ACTIVE)).all()
                connection.execute(sa.select(inbox)).all()
    except sa.exc.DBAPIError as error:
        raise Damaged(error.orig) if is_damage(error.orig) else error from None
    except ValueError as error:
        raise Damaged(f"a row cannot be read ({error})") from None


def _read_tables(connection: sa.Connection, schema: str | None, has_jobs: bool) -> None:
    """A first start that was cut short may not have made the jobs' tables yet."""
    for table in metadata.tables.values():
        connection.execute(sa.select(table).limit(1)).all()
    versions = sa.table("dbos_migrations", sa.column("version"), schema=schema)
    if not has_jobs and sa.inspect(connection).has_table(versions.name, schema):
        has_jobs = bool(connection.scalar(sa.select(versions)))
    for name in _JOB_TABLES if has_jobs else ():
        jobs = sa.table(name, sa.column("workflow_uuid"), schema=schema)
        connection.execute(sa.select(jobs).limit(1)).all()


class DamageWatch:
    """What a server knows of damage to its database. With any, it accepts no delivery."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._suspected = threading.Event()
        self._has_jobs = False
        self.damage = ""

    def require(self) -> None:
        if self.damage:
            raise InputError(self.damage)

    def watch(self) -> threading.Event:
        """Gives an event that is set when any query, the jobs' own included, meets damage."""

        def on_error(context: sa.engine.ExceptionContext) -> None:
            if is_damage(context.original_exception) and not self.damage:
                self._suspected.set()

        self._has_jobs = True
        sa.event.listen(sa.Engine, "handle_error", on_error)
        return self._suspected

    def examine(self, is_thorough: bool = True) -> bool:
        """Whether it is sound. Only a thorough look clears damage that was found before."""
        try:
            require_sound(self._engine, is_thorough, self._has_jobs)
        except Damaged as error:
            if not self.damage:
                log.error("%s", error)
            self.damage = str(error)
            if not is_thorough:
                self._suspected.set()
        else:
            self.damage = "" if is_thorough else self.damage
        return not self.damage
