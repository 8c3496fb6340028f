"""Temporary folders that are cleared away even when their owner was killed."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def workspace(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    with FileLock(parent / "lock"):
        for other in parent.glob("run-*"):
            with suppress(Timeout, OSError), FileLock(other / "lock", timeout=0):
                shutil.rmtree(other, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(prefix="run-", dir=parent)).resolve()
        held = FileLock(folder / "lock")
        held.acquire()
    try:
        yield folder
    finally:
        with FileLock(parent / "lock"):
            held.release()
            shutil.rmtree(folder, ignore_errors=True)
