"""A digest of what some files and folders hold, which reads only the files that have changed."""

import hashlib
import json
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from checks.runtimes.retention import mark_used


def file_digest(path: Path | str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def contents_of(path: Path, cache: Path) -> dict[str, str]:
    """The digest of each file at or below a path, and the target of each link."""
    memory = cache / "contents" / hashlib.sha256(os.fsencode(path)).hexdigest()[:32]
    try:
        before = dict(json.loads(memory.read_text()))
    except (OSError, ValueError, TypeError):
        before = {}
    now = {}
    for name in _names(str(path.resolve())):
        # What the bot cannot read, the sandbox cannot either.
        with suppress(OSError):
            status = os.lstat(name)
            # No program can set the last of these back.
            seen = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            if before.get(name, [None])[0] == seen:
                now[name] = before[name]
            elif stat.S_ISLNK(status.st_mode):
                now[name] = [seen, str(Path(name).readlink())]
            elif stat.S_ISREG(status.st_mode):
                now[name] = [seen, file_digest(name)]
    if now != before:
        with suppress(OSError):
            memory.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=memory.parent, delete=False) as file:
                json.dump(now, file)
            Path(file.name).replace(memory)
    mark_used(memory)
    return {name: now[name][1] for name in sorted(now)}


def _names(path: str) -> Iterator[str]:
    yield path
    for folder, inner, files in os.walk(path):
        # Python and git rewrite these whenever they are used.
        inner[:] = [name for name in inner if name not in ("__pycache__", ".git")]
        yield from (f"{folder}/{name}" for name in (*inner, *files))
