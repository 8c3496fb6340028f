"""The folder that a build runs in, which is kept so that a later build can start from a copy."""

import json
import os
import shutil
import stat
import subprocess
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from checks.change.commit import SYMLINK
from checks.prepare.native.proof import is_instruction
from checks.prepare.native.sources import BuildSources
from checks.runtimes.retention import mark_used, prune

# A tree of MXNet takes gigabytes.
MAX_KEPT = 6
_ENTRIES = "entries.json"
# These tools notice for themselves that a flag has changed. make does not.
_SELF_CHECKING = ("CMakeLists.txt", ".cmake", ".ninja")


def entries_of(kept: Path) -> dict[str, tuple[str, ...]]:
    """What each source of a kept tree held, as in git. Empty if the tree is damaged."""
    try:
        return {path: tuple(entry) for path, entry in json.loads((kept / _ENTRIES).read_text())}
    except (OSError, ValueError, TypeError):
        return {}


def differences(kept: Path, sources: BuildSources) -> set[str]:
    before, now = entries_of(kept), sources.entries
    return {path for path in before.keys() | now.keys() if before.get(path) != now.get(path)}


class BuildTree:
    """One build's own folder, with the sources in `source` and its home in `tmp`.

    `touched` are the sources that were written for this build.
    """

    def __init__(self, parent: Path, sources: BuildSources) -> None:
        self.folder = parent / "tree"
        self.source = self.folder / "source"
        self.touched: Collection[str] = ()
        self._sources = sources
        self._written: dict[str, int] = {}

    def start_afresh(self) -> None:
        (self.folder / "tmp").mkdir(parents=True)
        self._write(self._sources.entries)

    def start_from(self, kept: Path) -> bool:
        """False when the build tool could not be relied on to notice what differs."""
        with FileLock(kept.with_suffix(".lock")):
            touched = differences(kept, self._sources)
            edited = touched.intersection(entries_of(kept))
            if not entries_of(kept) or any(map(self._needs_clean_build, edited)):
                return False
            mark_used(kept)
            # It keeps times to the nanosecond, follows no link, and shares blocks where it can.
            command = ["cp", "--archive", "--reflink=auto", str(kept / "tree"), str(self.folder)]
            if subprocess.run(command, capture_output=True).returncode:
                return False
        try:
            for file in (self.source / path for path in touched):
                # The earlier build may have left a link that leads out of the tree.
                if file.parent.resolve() != file.parent:
                    return False
                file.unlink(missing_ok=True)
        except (OSError, RuntimeError):
            return False
        self._write(touched)
        return True

    def intact_sources(self) -> dict[str, int]:
        """The time of each source that the build has left as the commit has it."""
        now = self._times()
        moved = [path for path, time in now.items() if time != self._written.get(path)]
        for path, content in self._sources.read(moved).items():
            file = self.source / path
            is_plain = self.own_file(path) == file and file.stat().st_size == len(content)
            if not (is_plain and file.read_bytes() == content):
                del now[path]
        return now

    def is_source(self, path: str) -> bool:
        return path in self._sources.entries

    def own_file(self, path: str | Path) -> Path | None:
        """A link must not lead to the runner's files."""
        real = Path(os.path.realpath(self.source / path))
        return real if real.is_relative_to(self.folder) and real.is_file() else None

    def keep(self, kept: Path, intact: Collection[str]) -> None:
        """A tree that cannot be kept costs the next build its time, and nothing else."""
        entries = [(path, self._sources.entries[path]) for path in intact]
        with suppress(OSError), FileLock(kept.with_suffix(".lock")):
            shutil.rmtree(kept, ignore_errors=True)
            kept.mkdir()
            self.folder.rename(kept / "tree")
            (kept / _ENTRIES).write_text(json.dumps(entries))
        with suppress(OSError):
            trees = sorted(kept.parent.glob("*/"), key=lambda tree: tree.stat().st_mtime)
            prune(trees[:-MAX_KEPT], float("inf"))

    def _needs_clean_build(self, path: str) -> bool:
        """The object of a deleted source would stay in the library."""
        is_deleted = path not in self._sources.entries
        return is_deleted or (is_instruction(path) and not path.endswith(_SELF_CHECKING))

    def _write(self, paths: Collection[str]) -> None:
        self._sources.write(paths, self.source)
        self.touched, self._written = paths, self._times()

    def _times(self) -> dict[str, int]:
        times = {}
        for path, entry in self._sources.entries.items():
            with suppress(OSError):
                status = os.lstat(f"{self.source}/{path}")
                if (stat.S_ISLNK if entry.mode == SYMLINK else stat.S_ISREG)(status.st_mode):
                    times[path] = status.st_mtime_ns
        return times
