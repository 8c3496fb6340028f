"""What has been learnt of files by their content, in this review or in an earlier one."""

import hashlib
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Protocol

from checks.analysis.cpp.syntax import CppFile
from checks.analysis.python.module import Module
from checks.analysis.python.outline import outline_of, parse_outlined
from checks.analysis.python.source import Source, parse_source
from checks.change.commit import MAX_SEARCHED_BYTES, TOO_LARGE, Commit

# Turns all that cannot be part of a name into spaces.
_ONLY_WORDS = bytes(c if c > 127 or chr(c).isalnum() or chr(c) == "_" else 32 for c in range(256))


class BlobStore(Protocol):
    """Keeps facts about blobs from one review to the next. It may forget any of them."""

    def get(self, kind: str, blobs: Collection[str]) -> dict[str, bytes]: ...

    def put(self, kind: str, facts: Mapping[str, bytes]) -> None: ...


class ParsedFiles:
    """Caches that go by a file's content, so the base and the head share what did not change."""

    def __init__(self, store: BlobStore | None = None) -> None:
        self._store = store
        self._words: dict[str, bytes] = {}
        self.wheel_file = cache(Path.read_bytes)
        self.module = cache(Module)
        self.cpp = cache(CppFile)
        self.outlined = cache(self._outlined)

    def load(self, commit: Commit, paths: Collection[str]) -> None:
        """As `Commit.load`, for files that every review reads. Git takes long to unpack them."""
        read = commit.blobs.sources
        blobs = {commit.entries[path].id for path in paths} - read.keys()
        kept = self._store.get("text", blobs) if self._store else {}
        read.update(kept)
        commit.load(paths, MAX_SEARCHED_BYTES)
        if self._store:
            self._store.put("text", {b: read[b] for b in blobs - kept.keys() if b in read})

    def words(self, commit: Commit, paths: Collection[str]) -> dict[str, bytes]:
        """Each file's words, once each and between spaces. They are far less to read than it is."""
        blobs = {path: commit.entries[path].id for path in paths}
        if self._store:
            self._words |= self._store.get("words", set(blobs.values()) - self._words.keys())
        unknown = [path for path, blob in blobs.items() if blob not in self._words]
        commit.load(unknown, MAX_SEARCHED_BYTES)
        learnt = {
            blobs[path]: b" ".join((b"", *set(text.translate(_ONLY_WORDS).split()), b""))
            for path in unknown
            if (text := commit.source(path, MAX_SEARCHED_BYTES)) is not TOO_LARGE
        }
        if self._store:
            self._store.put("words", learnt)
        self._words |= learnt
        return {path: self._words.get(blob, b"") for path, blob in blobs.items()}

    def _outlined(self, content: bytes) -> Source:
        """For a file of which little will be read."""
        if self._store is None:
            return parse_source(content)
        blob = hashlib.sha256(content).hexdigest()
        if outline := self._store.get("outline", [blob]).get(blob):
            return parse_outlined(content, outline)
        source = parse_source(content)
        if outline := outline_of(content, source):
            self._store.put("outline", {blob: outline})
        return source
