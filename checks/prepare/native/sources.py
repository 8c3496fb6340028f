"""The files of one build, as they are written to its folder."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from checks.change.checkout import write_checkout
from checks.change.commit import Commit, TreeEntry
from checks.prepare.native import stamps


@dataclass(frozen=True)
class BuildSources:
    """The files of one build, by their paths in the tree.

    `parts` holds the commit of each submodule by its folder, and the tree's own under the empty
    one. `absent` says why each submodule that is missing could not be had. `texts` take the place
    of what the commit has. Each C++ file gets a stamp, unless it is `bare`. The id in a file's
    entry changes with all that is written for it.
    """

    entries: dict[str, TreeEntry] = field(default_factory=dict)
    parts: dict[str, Commit] = field(default_factory=dict)
    absent: dict[str, str] = field(default_factory=dict)
    texts: Mapping[str, bytes] = field(default_factory=dict)
    bare: frozenset[str] = frozenset()

    def with_texts(self, texts: Mapping[str, bytes]) -> Self:
        """Only plain files, since nothing may be written through a link."""
        own = {
            p: text for p, text in texts.items() if p in self.entries and self.entries[p].is_file
        }
        return replace(self, entries=self._with_new_ids(own), texts={**self.texts, **own})

    def without_stamps(self, paths: Collection[str]) -> Self:
        own = [path for path in paths if self.is_stamped(path)]
        entries = self._with_new_ids(dict.fromkeys(own, b"bare"))
        return replace(self, entries=entries, bare=self.bare.union(own))

    def is_stamped(self, path: str) -> bool:
        is_file = path in self.entries and self.entries[path].is_file
        return is_file and path.endswith(stamps.SUFFIXES) and path not in self.bare

    def write(self, paths: Collection[str], folder: Path) -> None:
        # Inner parts go first, so that no link of an outer one can be in their way.
        for prefix, own in self._by_part(paths).items():
            write_checkout(self.parts[prefix], own, folder / prefix)
        for path in paths:
            if path in self.texts or self.is_stamped(path):
                (folder / path).write_bytes(self._as_written(path, (folder / path).read_bytes()))

    def read(self, paths: Collection[str]) -> dict[str, bytes]:
        return {
            prefix + path: self._as_written(prefix + path, content)
            for prefix, own in self._by_part(paths).items()
            for path, content in self.parts[prefix].read_many(own).items()
        }

    def _as_written(self, path: str, committed: bytes) -> bytes:
        content = self.texts.get(path, committed)
        if self.is_stamped(path):
            return stamps.stamped(path, content, self.entries[path].id)
        return content

    def _with_new_ids(self, additions: Mapping[str, bytes]) -> dict[str, TreeEntry]:
        entries = dict(self.entries)
        for path, added in additions.items():
            mode, before = entries[path]
            entries[path] = TreeEntry(mode, hashlib.sha256(before.encode() + added).hexdigest())
        return entries

    def _by_part(self, paths: Collection[str]) -> dict[str, list[str]]:
        parts: dict[str, list[str]] = {p: [] for p in sorted(self.parts, key=len, reverse=True)}
        for path in paths:
            prefix = next(prefix for prefix in parts if path.startswith(prefix))
            parts[prefix].append(path.removeprefix(prefix))
        return parts
