"""A commit's own Python modules, apart from MXNet's package, and which import which."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from checks.analysis.scope import Scope, is_test_path
from checks.change.commit import TOO_LARGE, Commit, Unread

_IMPORT = re.compile(
    rb"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]*(\([^)]{0,4000}|(?:.*\\\r?\n){0,50}.*)", re.M
)


def absolute(importer: str, module: str) -> str:
    """A relative import becomes a dotted path from the root, marked by a leading slash."""
    name = module.lstrip(".")
    if not (level := len(module) - len(name)):
        return module
    return "/" + ".".join(filter(None, (*importer.split("/")[:-level], name)))


class Modules:
    """The modules of one commit. Tests edit `sys.path`, so any folder may be a root."""

    def __init__(self, scope: Scope, commit: Commit) -> None:
        self._commit = commit
        self._paths = [
            path
            for path in commit.python_files
            if not scope.in_package(path) and scope.is_checked_out(path)
        ]
        self._contents: dict[str, bytes | Unread] = {}
        self._imports: dict[str, set[str]] = {}

    def find(self, importer: str, module: str) -> str | None:
        """Of the files with that name, the nearest to the importer."""
        if module.partition(".")[0] == "mxnet":
            return None
        folder = importer.rpartition("/")[0]
        candidates = [
            path
            for root, path in self._by_name.get(module.removeprefix("/"), ())
            if (not root if module.startswith("/") else self._may_be_root(root, folder))
        ]
        return min(candidates, key=lambda path: _distance(importer, path), default=None)

    def conftests(self, path: str) -> list[str]:
        above = (str(folder / "conftest.py") for folder in PurePosixPath(path).parents)
        return [other for other in above if self._commit.has_file(other)]

    def content(self, path: str) -> bytes | Unread:
        if path not in self._contents:
            self._read([path])
        return self._contents[path]

    def closures(self, paths: Iterable[str]) -> dict[str, set[str]]:
        """Each test file, with all that running it may import. No file is parsed for this."""
        found = {path: {path, *self.conftests(path)} for path in paths}
        newest = found
        while any(newest.values()):
            self._read(path for new in newest.values() for path in new)
            newest = {
                start: {other for path in new for other in self.imported_by(path)} - found[start]
                for start, new in newest.items()
            }
            found = {start: found[start] | new for start, new in newest.items()}
        return found

    def imported_by(self, path: str) -> set[str]:
        if path not in self._imports:
            files = (self.find(path, name) for name in set(self._names_in(path)))
            self._imports[path] = set(filter(None, files))
        return self._imports[path]

    def _read(self, paths: Iterable[str]) -> None:
        if unread := set(paths) - self._contents.keys():
            self._contents |= self._commit.sources(unread)

    def _names_in(self, path: str) -> Iterator[str]:
        if (content := self.content(path)) is TOO_LARGE:
            return
        for source, names in _IMPORT.findall(content):
            prefix = [absolute(path, source.decode())] if source else []
            for name in (b"", *re.findall(rb"[\w.]+", names)):
                parts = ".".join((*prefix, name.decode())).replace("/.", "/").split(".")
                yield from (".".join(parts[:end]) for end in range(1, min(len(parts), 20) + 1))

    def _may_be_root(self, root: str, importers_folder: str) -> bool:
        """`import torch` does not mean a project's own `torch` subpackage."""
        is_package = self._commit.has_file(f"{root}/__init__.py")
        return not is_package or root == importers_folder or is_test_path(f"{root}/")

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, str]]]:
        """For each name, the files that have it from some root, with that root."""
        names = defaultdict(list)
        for path in self._paths:
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(parts))[-20:]:
                names[".".join(parts[start:])].append(("/".join(parts[:start]), path))
        return names


def _distance(importer: str, path: str) -> tuple[int, int, str]:
    return -len(posixpath.commonpath((importer, path))), path.count("/"), path
