"""Opens the database and brings its schema up to date."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from checks.errors import InputError


def open_database(url: str) -> sa.Engine:
    try:
        engine = sa.create_engine(_with_driver(sa.make_url(url)))
        if engine.dialect.name == "sqlite":
            sa.event.listen(engine, "connect", _prepare_sqlite)
        with engine.begin() as connection:
            if engine.dialect.name == "sqlite":
                # Python's driver would commit each CREATE alone, and a crash leave half a schema.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            config = Config(attributes={"connection": connection})
            folder = str(Path(__file__).with_name("migrations"))
            config.set_main_option("script_location", folder.replace("%", "%%"))
            command.upgrade(config, "head")
    except CommandError:
        raise InputError("The database was written by a newer kvbot. Upgrade kvbot.") from None
    except (sa.exc.SQLAlchemyError, ImportError, ValueError) as error:
        cause = str(getattr(error, "orig", None) or type(error).__name__).partition("\n")[0]
        raise InputError(
            f"Cannot open the database: {cause}. Check KVBOT_DATABASE_URL and KVBOT_DATA_DIR."
        ) from None
    return engine


def _with_driver(url: sa.URL) -> sa.URL:
    return (
        url.set(drivername="postgresql+psycopg") if url.drivername.startswith("postgres") else url
    )


def _prepare_sqlite(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA busy_timeout=30000")
    connection.execute("PRAGMA journal_mode=WAL")
