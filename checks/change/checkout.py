"""Writes part of a commit to a folder.

Files are copied straight from the object store, not by `git checkout`, so no hook, filter,
attribute or submodule of the commit has any effect.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from checks.change.commit import EXECUTABLE, SUBMODULE, SYMLINK, Commit
from checks.model.errors import RunnerError
from checks.model.phrases import code

MAX_BYTES = 512 * 2**20
_FILES_PER_READ = 500


def require_safe(paths: Iterable[str]) -> None:
    for path in paths:
        if {"", ".", "..", ".git"}.intersection(path.lower().split("/")):
            raise RunnerError(f"Refusing to check out the path {code(path)}. Rename it.")


def write_checkout(commit: Commit, paths: Sequence[str], folder: Path) -> None:
    paths = [path for path in paths if commit.entries[path].mode != SUBMODULE]
    require_safe(paths)
    commit.fetch(paths)
    ids = [commit.entries[path].id for path in paths]
    sizes = commit.blobs.sizes(set(ids))
    if sum(sizes.get(blob, 0) for blob in ids) > MAX_BYTES:
        raise RunnerError(
            f"The checkout would exceed {MAX_BYTES >> 20} MB. Narrow `paths.checkout`."
        )

    # All folders exist before any link does, and nothing is opened twice, so no write can
    # pass through a link.
    for parent in {(folder / path).parent for path in paths} | {folder}:
        parent.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(paths), _FILES_PER_READ):
        for path, content in commit.read_many(paths[start : start + _FILES_PER_READ]).items():
            try:
                _write(folder / path, commit.entries[path].mode, content)
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", error)
                raise RunnerError(f"Could not check out {code(path)}: {cause}.") from None


def _write(target: Path, mode: str, content: bytes) -> None:
    if mode == SYMLINK:
        target.symlink_to(os.fsdecode(content))
        return
    with target.open("xb") as file:
        file.write(content)
    target.chmod(0o755 if mode == EXECUTABLE else 0o644)
