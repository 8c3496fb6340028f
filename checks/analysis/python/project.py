"""The Python files of one commit, and where its imports lead."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from checks.analysis.cpp.syntax import CppFile
from checks.analysis.python.import_graph import module_name, stem_of
from checks.analysis.python.module import Module
from checks.analysis.python.parsed import ParsedFiles
from checks.analysis.python.source import Source
from checks.analysis.scope import Scope
from checks.change.commit import MAX_SEARCHED_BYTES, MAX_SOURCE_BYTES, TOO_LARGE, Commit

# Files of MXNet's wheel, in a repository that only uses it. No path in git starts with a slash.
WHEEL_PACKAGE = "/wheel/mxnet"
# Where a project that only uses MXNet keeps its own packages.
_PROJECT_ROOTS = (".", "src", "python")
# For more words than this, splitting a text is quicker than searching it for each.
_MOST_SEARCHES = 50


class Project:
    """The Python files of one commit, with those of MXNet's wheel if it does not hold MXNet.

    `wheel` gives the folder of MXNet's unpacked wheel, and is called only when it is needed.
    """

    def __init__(
        self, scope: Scope, commit: Commit, wheel: Callable[[], Path], parsed: ParsedFiles
    ) -> None:
        self.commit = commit
        self.paths = paths = scope.config.paths
        self.wheel = wheel
        self.is_user = scope.users(commit).includes
        self._users = scope.users(commit)
        self._graph = scope.imports(commit)
        self._parse = scope.parse
        self._changed = {path for file in scope.change.files for path in file.paths}
        self._parsed = parsed
        self.files_with = cache(self._files_with)
        self.text = cache(self._text)
        self.has_line = cache(self._has_line)
        self.mentions = cache(self._mentions)
        self.find_top_level = cache(self._find_top_level)
        self.holds_mxnet = scope.has_package(commit)
        self.package = paths.package if self.holds_mxnet else WHEEL_PACKAGE

    def load(self, paths: Iterable[str]) -> None:
        self.commit.load(paths, MAX_SEARCHED_BYTES)

    def content(self, path: str, limit: int = MAX_SEARCHED_BYTES) -> bytes | None:
        """A file's text. None if it is absent, a link, or past the limit.

        No rule runs on a change with a file too large even to search: see `Subject.is_opaque`.
        """
        if not self._is_file(path):
            return None
        if path.startswith(WHEEL_PACKAGE):
            return self._parsed.wheel_file(self._in_wheel(path))
        if self.in_package(path) and self.commit.entries[path].id not in self.commit.blobs.sources:
            self._parsed.load(self.commit, self.package_files)
        content = self.commit.source(path, limit)
        return None if content is TOO_LARGE else content

    def parsable(self, path: str) -> bytes | None:
        return self.content(path, MAX_SOURCE_BYTES)

    def source(self, path: str) -> Source | None:
        content = self.parsable(path)
        if content is None:
            return None
        return self._parse(content) if path in self._changed else self._parsed.outlined(content)

    def module(self, path: str) -> Module | None:
        source = self.source(path)
        return self._parsed.module(path, source) if source and source.tree else None

    def cpp(self, path: str) -> CppFile | None:
        content = self.parsable(path)
        return None if content is None else self._parsed.cpp(content, path)

    def in_package(self, path: str) -> bool:
        return path.startswith(f"{self.package}/")

    @cached_property
    def package_files(self) -> list[str]:
        if self.holds_mxnet:
            return [path for path in self.commit.python_files if self.in_package(path)]
        files = sorted(self._wheel_folder.rglob("*.py"))
        return [f"{WHEEL_PACKAGE}/{file.relative_to(self._wheel_folder)}" for file in files]

    def users_naming(self, words: Collection[str]) -> list[str]:
        """The files that have any of the words, and that may use a store."""
        wanted = {word.encode() for word in words}
        spaced = [b" %s " % word for word in wanted]
        paths = [
            path
            for path, own in self._words.items()
            if (
                not wanted.isdisjoint(own.split())
                if len(wanted) > _MOST_SEARCHES
                else any(word in own for word in spaced)
            )
        ]
        return self._possible_users(paths)

    def imported_by_users(self, names: set[str]) -> set[str]:
        """Those of the names that are words in what such files import."""
        # A relative import does not spell the name of its own package.
        within = (path for path in self._words if not names.isdisjoint(path.split("/")[:-1]))
        users = {*self.users_naming(names), *self._possible_users(list(within))}
        imported = {name.removeprefix("/") for path in users for name in self._graph.names(path)}
        return names.intersection(word for name in imported for word in name.split("."))

    def _possible_users(self, paths: list[str]) -> list[str]:
        self.load(paths)
        return [path for path in paths if self._users.may_include(path, self.content(path) or b"")]

    @cached_property
    def _words(self) -> dict[str, bytes]:
        """Of every Python file of the commit."""
        paths = self.commit.python_files
        if self.paths.ignore.patterns:
            paths = [path for path in paths if path not in self.paths.ignore]
        return self._parsed.words(self.commit, paths)

    def _files_with(self, word: str) -> tuple[str, ...]:
        """The Python files, MXNet's included, that contain a name or a part of one."""
        needle = word.encode()
        paths = tuple(path for path, words in self._searched if needle in words)
        self.load(path for path in paths if not path.startswith(WHEEL_PACKAGE))
        return paths

    @cached_property
    def _searched(self) -> list[tuple[str, bytes]]:
        wheel = () if self.holds_mxnet else self.package_files
        return [*self._words.items(), *((path, self.content(path) or b"") for path in wheel)]

    def _text(self, path: str) -> str:
        return (self.content(path) or b"").decode(errors="replace")

    def _has_line(self, word: str, pattern: str) -> bool:
        """Whether a line of those files has the word and matches a pattern."""
        texts = map(self.text, self.files_with(word))
        return any(re.search(pattern, line) for text in texts for line in lines_with(text, word))

    def _mentions(self, word: str, pattern: str) -> bool:
        """Whether any of those files matches a pattern."""
        texts = (self.content(path) or b"" for path in self.files_with(word))
        return any(map(re.compile(pattern.encode(), re.MULTILINE).search, texts))

    def has_module_named(self, name: str) -> bool:
        return any(module_name(path) == name for path in self.commit.python_files)

    @cached_property
    def supports_python2(self) -> bool:
        """MXNet dropped Python 2 after 1.6."""
        if not self.holds_mxnet:
            return (2, 7) in self.pythons
        libinfo = self.content(f"{self.package}/libinfo.py")
        if libinfo is None:
            return True
        return bool(re.search(rb"""__version__\s*=\s*["'](0\.|1\.[0-6]\.)""", libinfo))

    @cached_property
    def pythons(self) -> list[tuple[int, ...]]:
        """The versions of Python that the requirements allow."""
        from checks.analysis.requirements import read_requirements

        return read_requirements(self.commit).pythons

    def locate(self, stem: str) -> str | None:
        """The file of the module at a path that lacks its suffix, or a namespace's folder."""
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if self._is_file(path):
                return path
        return stem if self._has_other_form(stem) else None

    def _find_top_level(self, name: str, importer: Module) -> list[str]:
        """The stems that `import name` may mean in a file; none for another project's module."""
        if name == "mxnet":
            return [self.package]
        if self.in_package(importer.path):
            return []
        roots = () if self.holds_mxnet else _PROJECT_ROOTS
        return list(dict.fromkeys(map(stem_of, self._graph.certain(importer, name, roots))))

    def _is_file(self, path: str) -> bool:
        if path.startswith(WHEEL_PACKAGE):
            return self._in_wheel(path).is_file()
        return self.commit.has_file(path)

    def _has_other_form(self, stem: str) -> bool:
        """A folder, a link, a submodule, or a source from which the module is built."""
        if stem.startswith(WHEEL_PACKAGE):
            place = self._in_wheel(stem)
            return place.is_dir() or any(place.parent.glob(f"{place.name}.*"))
        return stem in self._stems

    @cached_property
    def _stems(self) -> set[str]:
        stems = set()
        for path in self.commit.entries:
            folder, slash, name = path.rpartition("/")
            stem, _, suffix = name.partition(".")
            if suffix in ("", "py", "pyx", "py.in") or suffix.endswith("so"):
                stems.add(f"{folder}{slash}{stem}")
            while folder and folder not in stems:
                stems.add(folder)
                folder = folder.rpartition("/")[0]
        return stems

    @cached_property
    def _wheel_folder(self) -> Path:
        return self.wheel()

    def _in_wheel(self, path: str) -> Path:
        return self._wheel_folder / path.removeprefix(WHEEL_PACKAGE).lstrip("/")


def lines_with(text: str, word: str) -> Iterator[str]:
    """Far quicker than a pattern, so that asking once for each finding stays cheap."""
    stop = 0
    while (found := text.find(word, stop)) >= 0:
        stop = text.find("\n", found) % (len(text) + 1)
        yield text[text.rfind("\n", 0, found) + 1 : stop]


def display_path(path: str) -> str:
    return path.replace(WHEEL_PACKAGE, "mxnet", 1) if path.startswith(WHEEL_PACKAGE) else path
