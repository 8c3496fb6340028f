"""What a person's working tree adds to a review: new settings, and a library that they built."""

import re
from contextlib import suppress
from pathlib import Path

from checks.analysis.scope import Scope
from checks.change.commit import Commit
from checks.change.diff import Change
from checks.change.gitdir import GitDir, GitError
from checks.config import FILE_NAME
from checks.config.library import Supplier
from checks.config.loading import ConfigFile
from checks.config.textfiles import decode
from checks.model.errors import InputError
from checks.mxnet.facts import LIBRARY_NAME
from checks.mxnet.versions import AUTO

_SOURCE_FOLDER = re.compile(r"^CMAKE_HOME_DIRECTORY:INTERNAL=(.*)$", re.MULTILINE)


def root_of(repository: Path) -> Path | None:
    """None for a bare clone."""
    try:
        return Path(GitDir(repository).text("rev-parse", "--show-toplevel"))
    except GitError:
        return None


def new_settings(root: Path, change: Change, committed: Commit) -> ConfigFile | None:
    """A file that neither the base branch nor the `committed` head has is the user's own."""
    file = root / FILE_NAME
    if any(FILE_NAME in commit.entries for commit in (change.target, committed)):
        return None
    try:
        return (
            ConfigFile(FILE_NAME, decode(file.read_bytes(), FILE_NAME)) if file.exists() else None
        )
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None


def built_library(root: Path, scope: Scope) -> Path | None:
    """One that was built in this working tree, since its C++ became what the head has."""
    config, head = scope.config, scope.change.head
    is_free = scope.configured_library.supplier is Supplier.WHEEL and config.runtime.mxnet == AUTO
    if not (is_free and scope.contains_mxnet):
        return None
    top = root / scope.mxnet_folder
    found = (*top.glob(f"build*/{LIBRARY_NAME}"), *top.glob(f"lib/{LIBRARY_NAME}"))
    libraries = [path for path in found if not head.has_file(str(path.relative_to(root)))]
    if not libraries:
        return None
    differing = GitDir(root).text("diff", "--name-only", "--no-renames", "-z", head.sha, "--")
    if any(map(scope.is_built_from, filter(None, differing.split("\0")))):
        return None
    with suppress(OSError):
        sources = (root / p for p in head.entries if scope.is_built_from(p) and head.has_file(p))
        edited_at = max((source.stat().st_mtime for source in sources), default=0)
        for library in sorted(libraries, key=lambda path: -path.stat().st_mtime):
            is_current = library.stat().st_mtime >= edited_at
            if is_current and _was_built_here(top, library):
                return library
    return None


def _was_built_here(top: Path, library: Path) -> bool:
    """CMake names its source folder. MXNet's Makefile leaves its objects under `build`."""
    if (cache := library.with_name("CMakeCache.txt")).is_file():
        named = _SOURCE_FOLDER.search(cache.read_text(errors="replace"))
        return named is not None and Path(named[1]).resolve() == top.resolve()
    factory = top / "build/src/kvstore/kvstore.o"
    return factory.is_file() and factory.stat().st_mtime <= library.stat().st_mtime
