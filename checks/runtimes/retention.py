"""Removes what has not been used for a while. Whatever uses an entry sets its time."""

import os
import shutil
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from pathlib import Path

_CACHED = (
    *("runtimes/*", "wheels/*", "uv", "results/*", "blobs/*", "bytecode/*", "loaded/*"),
    *("builds/*", "trees/*", "compiler/*", "submodules/*", "contents/*", "simulators/*"),
)
_DISCARDED = ".discarded"


def mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def prune_cache(cache: Path, before: float) -> int:
    """The last used runtime of each wheel stays, since an image may have no way to replace it."""
    runtimes = sorted(cache.glob("runtimes/*-*-*[0-9a-f]/"), key=lambda path: path.stat().st_mtime)
    latest = {path.name.rpartition("-")[0]: path for path in runtimes if path.suffix != _DISCARDED}
    entries = {path for pattern in _CACHED for path in cache.glob(pattern)}
    return prune(entries - set(latest.values()), before)


def prune(entries: Iterable[Path], before: float) -> int:
    """Removes the entries that were last used before that time, and counts them."""
    # Imported here, as a static review only marks what it uses, and starts sooner without it.
    from filelock import FileLock, Timeout

    removed = 0
    for entry in [entry for entry in entries if entry.suffix != ".lock"]:
        lock = entry.with_name(f"{entry.name}.lock")
        with (
            suppress(OSError, Timeout),
            FileLock(lock, timeout=0) if lock.exists() else nullcontext(),
        ):
            if entry.suffix == _DISCARDED or entry.lstat().st_mtime < before:
                _remove(entry)
                removed += 1
    return removed


def _remove(entry: Path) -> None:
    if entry.is_symlink() or not entry.is_dir():
        entry.unlink()
    elif entry.suffix == _DISCARDED:
        shutil.rmtree(entry)
    else:
        # Renamed first, so that a kill cannot leave half of it to be taken for the whole.
        shutil.rmtree(entry.rename(entry.with_name(entry.name + _DISCARDED)))
