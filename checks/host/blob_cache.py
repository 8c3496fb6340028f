"""Keeps what static analysis learns of each blob on disk, for the reviews that follow."""

import json
import sqlite3
import sys
import threading
import time
import weakref
import zlib
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from checks.analysis import python
from checks.host.cache import code_digest, digest
from checks.runtimes.retention import mark_used

_WAIT_SECONDS = 2
_SET_UP = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS facts (kind, blob, fact, checksum, PRIMARY KEY (kind, blob));
"""
_INSERT = "REPLACE INTO facts VALUES (?, ?, ?, ?)"
_SELECT = """
    SELECT blob, fact, checksum FROM facts
    WHERE kind = ? AND blob IN (SELECT value FROM json_each(?))
"""


class BlobCache:
    """One SQLite file, found again only by the code and the Python that wrote it.

    A review asks about hundreds of blobs at once, which a file for each would make slow. Each
    month has a new file, so that pruning the last one drops the blobs that are no longer asked for.
    """

    def __init__(self, cache: Path) -> None:
        author = digest((code_digest(Path(python.__file__).parent), sys.version))
        self._path = cache / "blobs" / f"{time.strftime('%Y-%m')}-{author[:32]}.sqlite"
        self._is_usable = True
        self._lock = threading.Lock()
        mark_used(self._path)

    def get(self, kind: str, blobs: Collection[str]) -> dict[str, bytes]:
        wanted = (kind, json.dumps(list(blobs)))
        rows = self._ask(lambda database: database.execute(_SELECT, wanted)) if blobs else []
        return {
            blob: fact
            for blob, fact, checksum in rows
            if isinstance(fact, bytes) and checksum == _checksum(blob, fact)
        }

    def put(self, kind: str, facts: Mapping[str, bytes]) -> None:
        if rows := [(kind, blob, fact, _checksum(blob, fact)) for blob, fact in facts.items()]:
            self._ask(lambda database: database.executemany(_INSERT, rows))

    @cached_property
    def _database(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._path, _WAIT_SECONDS, check_same_thread=False)
        weakref.finalize(self, database.close)
        database.executescript(_SET_UP)
        return database

    def _ask(self, query: Callable[[sqlite3.Connection], sqlite3.Cursor]) -> list[Any]:
        """A cache that is busy, unwritable or damaged costs some parsing, and never a review."""
        if not self._is_usable:
            return []
        try:
            with self._lock, self._database as database:
                return query(database).fetchall()
        except (OSError, sqlite3.Error, UnicodeError) as error:
            self._is_usable = False
            if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                # The next review starts a sound one, if it can.
                with suppress(OSError):
                    self._path.unlink()
            return []


def _checksum(blob: str, fact: bytes) -> int:
    return zlib.crc32(fact, zlib.crc32(str(blob).encode()))
