"""What a person's working tree adds to a review: new settings, and a library that they built."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from checks.analysis.scope import Scope
from checks.change.diff import Change
from checks.change.gitdir import GitDir
from checks.config import FILE_NAME
from checks.config.library import Supplier
from checks.config.loading import ConfigFile
from checks.config.textfiles import decode
from checks.model.errors import InputError
from checks.mxnet.facts import LIBRARY_NAME
from checks.mxnet.versions import AUTO

_SOURCE_FOLDER = re.compile(r"^CMAKE_HOME_DIRECTORY:INTERNAL=(/.*)$", re.MULTILINE)


def new_settings(root: Path, change: Change, is_of_worktree: bool) -> ConfigFile | None:
    """A file that no commit in sight has is the user's own, and not some branch's."""
    file, git = root / FILE_NAME, GitDir(root)
    commits = [change.target] if is_of_worktree else [change.target, change.head]
    if not file.is_file() or any(FILE_NAME in commit.entries for commit in commits):
        return None
    if git.commit_id("HEAD") and git.text("ls-tree", "HEAD", "--", FILE_NAME):
        return None
    try:
        return ConfigFile(FILE_NAME, decode(file.read_bytes(), FILE_NAME))
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None


def built_library(root: Path, scope: Scope) -> Path | None:
    """One that was built in this working tree, since its C++ became what the head has."""
    config, head = scope.config, scope.change.head
    is_free = scope.configured_library.supplier is Supplier.WHEEL and config.runtime.mxnet == AUTO
    if not (is_free and scope.contains_mxnet):
        return None
    top = root / scope.config.paths.mxnet_folder
    found = (*top.glob(f"build*/{LIBRARY_NAME}"), *top.glob(f"lib/{LIBRARY_NAME}"))
    # What a branch has put there, itself or through a link, is not the user's build.
    tracked = {*head.entries, *GitDir(root).text("ls-files", "-z").split("\0")} if found else set()
    libraries = [
        path
        for path in found
        if tracked.isdisjoint(str(part.relative_to(root)) for part in (path, path.parent))
    ]
    if not libraries:
        return None
    differing = GitDir(root).text("diff", "--name-only", "--no-renames", "-z", head.sha, "--")
    if any(map(scope.is_built_from, filter(None, differing.split("\0")))):
        return None
    with suppress(OSError):
        edited_at = max((path.stat().st_mtime for path in _sources(root, scope)), default=0)
        for library in sorted(libraries, key=lambda path: -path.stat().st_mtime):
            is_current = library.stat().st_mtime >= edited_at
            if is_current and _was_built_here(top, library):
                return library
    return None


def _sources(root: Path, scope: Scope) -> Iterator[Path]:
    """With their folders, whose times show a deletion, and with what submodules hold."""
    head = scope.change.head
    for path in filter(scope.is_built_from, head.entries):
        if head.is_submodule(path):
            inner = (file for file in (root / path).rglob("*") if ".git" not in file.parts)
            yield from filter(Path.is_file, inner)
        elif head.has_file(path):
            yield root / path
            yield from (
                [(root / path).parent]
                if "/" in path.removeprefix(scope.config.paths.mxnet_folder)
                else []
            )


def _was_built_here(top: Path, library: Path) -> bool:
    """CMake names its source folder. MXNet's Makefile leaves its objects under `build`."""
    if (cache := library.with_name("CMakeCache.txt")).is_file():
        named = _SOURCE_FOLDER.search(cache.read_text(errors="replace"))
        return named is not None and Path(named[1]).resolve() == top.resolve()
    factory = top / "build/src/kvstore/kvstore.o"
    return factory.is_file() and factory.stat().st_mtime <= library.stat().st_mtime
