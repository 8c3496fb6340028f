"""The files of one commit, read from git's object store."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from functools import cached_property
from typing import Final, NamedTuple

from checks.change.gitdir import GitDir, GitError

SYMLINK, SUBMODULE, EXECUTABLE = "120000", "160000", "100755"
_HISTORY, _DEEPEST = 2000, 20
# The most that a file of a change may hold to be parsed, and to be searched for a word.
MAX_SOURCE_BYTES, MAX_SEARCHED_BYTES = 2**20, 32 * 2**20


class Unread(Enum):
    """What stands in for a file that was not read. It is not bytes, so it cannot pass for empty."""

    TOO_LARGE = auto()


TOO_LARGE: Final = Unread.TOO_LARGE


class TreeEntry(NamedTuple):
    """The mode and the object id that git records for one path of a commit."""

    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode not in (SYMLINK, SUBMODULE)


class Blobs:
    """The blobs of a repository, which in a partial clone are fetched in batches on demand."""

    def __init__(self, git: GitDir) -> None:
        self._git = git
        self._listed: set[str] = set()
        self._absent: set[str] = set()
        self._sizes: dict[str, int] = {}
        # Those that analysis has read, which the base and the head share.
        self.sources: dict[str, bytes] = {}

    @cached_property
    def _promisor(self) -> str | None:
        try:
            key = self._git.text("config", "--name-only", "--get-regexp", r"^remote\..*\.promisor$")
        except GitError:
            return None
        return key.splitlines()[0].removeprefix("remote.").removesuffix(".promisor")

    def fetch(self, commit: str, ids: Iterable[str]) -> None:
        if self._promisor is None:
            return
        if commit not in self._listed:
            listed = self._git.run("rev-list", "--objects", "--missing=print", "--no-walk", commit)
            self._absent.update(row[1:].decode() for row in listed.split(b"\n") if row[:1] == b"?")
            self._listed.add(commit)
        if wanted := self._absent.intersection(ids):
            self._git.fetch_blobs(self._promisor, wanted)
            self._absent -= wanted

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        unknown = (wanted := set(ids)) - self._sizes.keys()
        for row in self._batch("--batch-check", unknown).decode().splitlines():
            blob, kind, *size = row.split()
            _require_blob(blob, kind)
            self._sizes[blob] = int(size[0])
        return {blob: self._sizes[blob] for blob in wanted}

    def contents(self, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        output, position = self._batch("--batch", ids), 0
        while position < len(output):
            start = output.index(b"\n", position) + 1
            blob, kind, *size = output[position:start].decode().split()
            _require_blob(blob, kind)
            end = start + int(size[0])
            yield blob, output[start:end]
            position = end + 1

    def _batch(self, option: str, ids: Iterable[str]) -> bytes:
        request = "".join(f"{blob}\n" for blob in ids).encode()
        return self._git.run("cat-file", option, stdin=request) if request else b""


def _require_blob(blob: str, kind: str) -> None:
    """A file that a damaged repository lacks must not pass for one that is absent or too large."""
    if kind != "blob":
        raise GitError("cat-file", 1, f"object {blob} is missing; fetch it or clone again")


class Commit:
    """One commit, whose files are read from git's object store.

    The head of a change has a `base`. Anybody may have written the files in which it differs from
    that, so the limits on size hold for those. What is merged already is read whole.
    """

    def __init__(self, git: GitDir, sha: str, blobs: Blobs, base: "Commit | None" = None) -> None:
        self._base = base
        self.sha = sha
        self.blobs = blobs
        self.git = git

    @cached_property
    def history(self) -> frozenset[str]:
        """The ids of this commit and of its latest ancestors."""
        return frozenset(self.git.text("rev-list", f"--max-count={_HISTORY}", self.sha).split())

    @cached_property
    def entries(self) -> Mapping[str, TreeEntry]:
        listing = os.fsdecode(self.git.run("ls-tree", "-r", "-z", "--full-tree", self.sha))
        entries = {}
        for row in listing.split("\0")[:-1]:
            description, path = row.split("\t", 1)
            mode, _, object_id = description.split()
            entries[path] = TreeEntry(mode, object_id)
        return entries

    @cached_property
    def python_files(self) -> list[str]:
        return [path for path in self.entries if path.endswith(".py") and self.has_file(path)]

    def has_file(self, path: str) -> bool:
        entry = self.entries.get(path)
        return entry is not None and entry.is_file

    def folder_id(self, folder: str) -> str:
        """Git's id of all that the folder holds. Empty if there is no such folder."""
        row = self.git.text("ls-tree", "-d", "--full-tree", self.sha, folder).split()
        return row[2] if row else ""

    def is_submodule(self, path: str) -> bool:
        return path in self.entries and self.entries[path].mode == SUBMODULE

    def path_meant_by(self, name: str) -> str | None:
        """The file, or the submodule, that a compiler knew by this name in some checkout."""
        parts = [part for part in posixpath.normpath(name).split("/") if part not in ("", "..")]
        for start in range(len(parts))[-_DEEPEST:]:
            for stop in range(start + 1, len(parts) + 1):
                path = "/".join(parts[start:stop])
                if self.has_file(path) if stop == len(parts) else self.is_submodule(path):
                    return path
        return None

    def fetch(self, paths: Iterable[str]) -> None:
        self.blobs.fetch(self.sha, (self.entries[path].id for path in paths))

    def read_many(self, paths: Iterable[str]) -> dict[str, bytes]:
        """The whole contents of those paths that the commit has."""
        ids = self._fetched(paths)
        contents = dict(self.blobs.contents(set(ids.values())))
        return {path: contents[blob] for path, blob in ids.items()}

    def read(self, path: str) -> bytes | None:
        return self.read_many([path]).get(path)

    def load(self, paths: Iterable[str], limit: int = MAX_SOURCE_BYTES) -> None:
        """Reads sources ahead. One by one, each would cost a process or a fetch."""
        kept = self.blobs.sources
        ids = {path: blob for path, blob in self._fetched(paths).items() if blob not in kept}
        large = self.too_large(ids, limit)
        kept.update(self.blobs.contents({blob for path, blob in ids.items() if path not in large}))

    def source(self, path: str, limit: int = MAX_SOURCE_BYTES) -> bytes | Unread:
        """A file's text, for analysis. Only a file that is absent counts as empty."""
        if (entry := self.entries.get(path)) is None or entry.mode == SUBMODULE:
            return b""
        if entry.id not in self.blobs.sources:
            self.load([path], limit)
        text = self.blobs.sources.get(entry.id)
        if text is None or (len(text) > limit and self.too_large([path], limit)):
            return TOO_LARGE
        return text

    def sources(self, paths: Iterable[str]) -> dict[str, bytes | Unread]:
        self.load(paths := list(paths))
        return {path: self.source(path) for path in paths}

    def too_large(self, paths: Iterable[str], limit: int = MAX_SOURCE_BYTES) -> set[str]:
        if self._base is None:
            return set()
        merged = self._base.entries
        ids = self._fetched(path for path in paths if merged.get(path) != self.entries.get(path))
        sizes = self.blobs.sizes(ids.values())
        return {path for path, blob in ids.items() if sizes[blob] > limit}

    def _fetched(self, paths: Iterable[str]) -> dict[str, str]:
        ids = {
            path: entry.id
            for path in paths
            if (entry := self.entries.get(path)) and entry.mode != SUBMODULE
        }
        self.fetch(ids)
        return ids
