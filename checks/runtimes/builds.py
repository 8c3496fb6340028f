"""A finished library, with the files that go with it and the record of how it was made."""

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from checks.model.stored import Stored

# Beside the library: the program of the C++ tests.
TEST_PROGRAM = "tests-program"
# The folder of a kept build that holds its files, by their paths in the checkout.
EXTENSION_FILES = "outputs"
_RECORD = "record.json"


@dataclass(frozen=True)
class BuildRecord(Stored):
    """How one library was made.

    `library` is its digest. `copy_of` names the file that it merely copies. `compiled` holds the
    sources whose stamps are in it, and `left_out` those of which it holds another version. `arms`
    holds the path and the name of each arm of an `#if` whose stamp is in it. `root` is where the
    build saw the sources, and `seconds` how long it took, if the bot ran it.
    """

    library: str
    commit: str = ""
    is_base: bool = False
    pull_request: str = ""
    root: str = ""
    copy_of: str = ""
    compiled: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    arms: tuple[tuple[str, str], ...] = ()
    seconds: float = 0

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        try:
            return cls.from_json(json.loads((folder / _RECORD).read_text()))
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def keep(self, files: Mapping[str, Path], folder: Path) -> None:
        """The folder appears whole or not at all."""
        partial = folder.with_suffix(".new")
        for stale in (partial, folder):
            shutil.rmtree(stale, ignore_errors=True)
        for name, file in files.items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, partial / name)
            (partial / name).chmod(0o755)
        (partial / _RECORD).write_text(json.dumps(asdict(self)))
        partial.rename(folder)


@dataclass(frozen=True)
class Build:
    """The result of getting MXNet's library for one commit.

    `folder` holds the library. When there is none, `problem` says why. `absent` says why each
    submodule that the build lacked could not be had. `seconds` is what it cost, now or before.
    """

    folder: Path | None
    problem: str = ""
    log: str = ""
    timed_out: bool = False
    record: BuildRecord | None = None
    absent: tuple[tuple[str, str], ...] = ()
    seconds: float = 0


def outputs_of(build: Build) -> dict[str, Path]:
    """By their paths in the checkout."""
    if not build.folder:
        return {}
    folder = build.folder / EXTENSION_FILES
    return {str(f.relative_to(folder)): f for f in sorted(folder.rglob("*")) if f.is_file()}


def add_outputs(build: Build, checkout: Path) -> None:
    """The commit's own files stay as they are, and no link of the commit is written through."""
    root = checkout.resolve()
    for path, file in outputs_of(build).items():
        target = root / path
        is_blocked = any(p.is_symlink() or p.is_file() for p in target.parents if root in p.parents)
        if not (is_blocked or os.path.lexists(target)):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target)
