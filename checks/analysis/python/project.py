"""The Python files of one commit, and where its imports lead."""

import ast
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from checks.analysis.cpp.syntax import CppFile
from checks.analysis.python.module import Module, last_name
from checks.analysis.python.source import Source, parse_source
from checks.analysis.scope import uses_kvstore
from checks.analysis.users import StoreUsers, may_use_a_store
from checks.change.commit import MAX_SEARCHED_BYTES, MAX_SOURCE_BYTES, TOO_LARGE, Commit, Unread
from checks.config import PathsSection

# Files of MXNet's wheel, in a repository that only uses it. No path in git starts with a slash.
WHEEL_PACKAGE = "/wheel/mxnet"
_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t][^\n(]*(?:\([^)]*)?", re.MULTILINE)


class ParsedFiles:
    """A cache of file contents and syntax trees.

    It is keyed by blob id, so that the base and the head share what did not change.
    """

    def __init__(self) -> None:
        self.contents: dict[str, bytes | Unread] = {}
        self.sources: dict[str, Source] = {}
        self.modules: dict[tuple[str, str], Module] = {}
        self.cpp: dict[tuple[str, str], CppFile] = {}


class Project:
    """The Python files of one commit, with those of MXNet's wheel if it does not hold MXNet.

    `wheel` gives the folder of MXNet's unpacked wheel, and is called only when it is needed.
    """

    def __init__(
        self, commit: Commit, paths: PathsSection, wheel: Callable[[], Path], parsed: ParsedFiles
    ) -> None:
        self.commit = commit
        self.paths = paths
        self.wheel = wheel
        self._parsed = parsed
        self._users = StoreUsers(commit)
        self._mentioned: dict[tuple[str, str], bool] = {}
        self._with_word: dict[str, list[str]] = {}
        self._roots: dict[str, list[str]] = {}
        self.holds_mxnet = commit.has_file(f"{paths.package}/__init__.py")
        self.package = paths.package if self.holds_mxnet else WHEEL_PACKAGE

    def load(self, paths: Iterable[str]) -> None:
        """Read many files in one go; one by one, each would cost a process or a fetch."""
        entries, contents = self.commit.entries, self._parsed.contents
        wanted = [p for p in paths if self.commit.has_file(p) and entries[p].id not in contents]
        found = self.commit.sources(wanted, MAX_SEARCHED_BYTES)
        contents.update((entries[path].id, found[path]) for path in wanted)

    def content(self, path: str) -> bytes | None:
        """A file's text, to search. None if it is absent or a link, or too large even for that.

        No rule runs on a change that has such a file: see `Subject.is_opaque`.
        """
        if not self._is_file(path):
            return None
        key = self._key(path)
        if key not in self._parsed.contents:
            if path.startswith(WHEEL_PACKAGE):
                self._parsed.contents[key] = self._in_wheel(path).read_bytes()
            else:
                self.load(self.package_files if self.in_package(path) else [])
                self.load([path])
        content = self._parsed.contents[key]
        return None if content is TOO_LARGE else content

    def parsable(self, path: str) -> bytes | None:
        """A file's text, unless it is too large to parse."""
        content = self.content(path)
        if content and len(content) > MAX_SOURCE_BYTES and self.commit.too_large([path]):
            return None
        return content

    def source(self, path: str) -> Source | None:
        content = self.parsable(path)
        if content is None:
            return None
        key = self._key(path)
        if key not in self._parsed.sources:
            self._parsed.sources[key] = parse_source(content)
        return self._parsed.sources[key]

    def module(self, path: str) -> Module | None:
        source = self.source(path)
        if source is None or source.tree is None:
            return None
        key = (path, self._key(path))
        if key not in self._parsed.modules:
            self._parsed.modules[key] = Module(path, source)
        return self._parsed.modules[key]

    def cpp(self, path: str) -> CppFile | None:
        content = self.parsable(path)
        if content is None:
            return None
        return self._parsed.cpp.setdefault((path, self._key(path)), CppFile(content, path))

    def in_package(self, path: str) -> bool:
        return path.startswith(f"{self.package}/")

    @cached_property
    def package_files(self) -> list[str]:
        if self.holds_mxnet:
            return [path for path in self.commit.python_files if self.in_package(path)]
        files = sorted(self._wheel_folder.rglob("*.py"))
        return [f"{WHEEL_PACKAGE}/{file.relative_to(self._wheel_folder)}" for file in files]

    @cached_property
    def own_files(self) -> dict[str, bytes]:
        """Every Python file of the commit."""
        paths = [path for path in self.commit.python_files if path not in self.paths.ignore]
        self.load(paths)
        return {path: self.content(path) or b"" for path in paths}

    @cached_property
    def kvstore_users(self) -> dict[str, bytes]:
        return {path: text for path, text in self.possible_users.items() if self.is_user(path)}

    @cached_property
    def possible_users(self) -> dict[str, bytes]:
        """Those, and others that only parsing would rule out."""
        return {
            path: text
            for path, text in self.own_files.items()
            if (uses_kvstore(path, text) if self.holds_mxnet else may_use_a_store(text))
        }

    def is_user(self, path: str) -> bool:
        content = self.content(path) or b""
        if self.holds_mxnet:
            return uses_kvstore(path, content)
        return self._users.includes(path, content)

    @cached_property
    def imported_by_users(self) -> set[str]:
        """Every word in the import statements of those files."""
        statements = (
            found for text in self.possible_users.values() for found in _IMPORT.findall(text)
        )
        return set(re.findall(r"\w+", b" ".join(statements).decode(errors="replace")))

    def files_with(self, word: str) -> list[str]:
        """The Python files, MXNet's included, that contain some text."""
        if word not in self._with_word:
            needle = word.encode()
            self._with_word[word] = [path for path, text in self._searched if needle in text]
        return list(self._with_word[word])

    @cached_property
    def _searched(self) -> list[tuple[str, bytes]]:
        wheel = () if self.holds_mxnet else self.package_files
        return [*self.own_files.items(), *((path, self.content(path) or b"") for path in wheel)]

    def mentions(self, word: str, pattern: str) -> bool:
        """Whether any of those files matches a pattern."""
        if (word, pattern) not in self._mentioned:
            texts = (self.content(path) or b"" for path in self.files_with(word))
            search = re.compile(pattern.encode(), re.MULTILINE).search
            self._mentioned[word, pattern] = any(map(search, texts))
        return self._mentioned[word, pattern]

    def has_module_named(self, name: str) -> bool:
        endings = (f"/{name}.py", f"/{name}/__init__.py")
        return any(f"/{path}".endswith(endings) for path in self.commit.python_files)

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

    def find_top_level(self, name: str, importer: Module) -> list[str]:
        """The stems that `import name` may mean in a file; none for another project's module."""
        if name == "mxnet":
            return [self.package]
        stems = (posixpath.normpath(f"{root}/{name}") for root in self._search_path(importer))
        return [
            stem
            for stem in dict.fromkeys(stems)
            if self._is_file(f"{stem}.py") or self._is_file(f"{stem}/__init__.py")
            if f"{stem}.py" != importer.path
        ]

    def _search_path(self, importer: Module) -> list[str]:
        if importer.path not in self._roots:
            folder = posixpath.dirname(importer.path) or "."
            roots = [] if self.holds_mxnet else [".", "src", "python"]
            if not self._is_file(posixpath.normpath(f"{folder}/__init__.py")):
                roots.append(folder)
            roots += (f"{folder}/{added}" for added in _added_to_path(importer))
            self._roots[importer.path] = [] if self.in_package(importer.path) else roots
        return self._roots[importer.path]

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

    def _key(self, path: str) -> str:
        if path.startswith(WHEEL_PACKAGE):
            return f"{self._wheel_folder}{path}"
        return self.commit.entries[path].id

    @cached_property
    def _wheel_folder(self) -> Path:
        return self.wheel()

    def _in_wheel(self, path: str) -> Path:
        return self._wheel_folder / path.removeprefix(WHEEL_PACKAGE).lstrip("/")


def _added_to_path(module: Module) -> Iterator[str]:
    """Relative folders that a script puts on `sys.path`, judged by the strings in the call."""
    for node in module.top.nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            adds = node.func.attr in ("insert", "append") and last_name(node.func.value) == "path"
            constants = (n for n in ast.walk(node) if isinstance(n, ast.Constant)) if adds else ()
            if parts := [n.value for n in constants if isinstance(n.value, str)]:
                yield "/".join(parts)


def display_path(path: str) -> str:
    return path.replace(WHEEL_PACKAGE, "mxnet", 1) if path.startswith(WHEEL_PACKAGE) else path
