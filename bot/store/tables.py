"""What the classes that read and write the database have in common."""

from typing import Any

import sqlalchemy as sa

# In seconds since 1970, by the name of the dialect.
_CLOCKS = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400)",
    "postgresql": "date_part('epoch', clock_timestamp())",
}


class Tables:
    """Some of the database's tables. Each call here is a transaction of its own."""

    def __init__(self, engine: sa.Engine) -> None:
        self.engine = engine
        # The database's clock is the only one that every machine agrees on.
        self._now = sa.literal_column(_CLOCKS[engine.dialect.name], sa.Float)

    def _rows(self, query: sa.Executable) -> list[dict[str, Any]]:
        with self.engine.connect() as connection:
            return [dict(row) for row in connection.execute(query).mappings()]

    def _scalar(self, query: sa.Executable) -> Any:
        """None if there is no row."""
        with self.engine.connect() as connection:
            return connection.scalar(query)

    def _write(self, statement: sa.Executable) -> int:
        """Gives the number of rows that it changed."""
        with self.engine.begin() as connection:
            return connection.execute(statement).rowcount
