"""Which of the changed files have anything to do with kvstore."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from checks.analysis.cpp.inert import is_same_cpp
from checks.analysis.cpp.syntax import CppFile
from checks.analysis.python.comparison import is_same_python
from checks.analysis.python.import_graph import TEST_FOLDERS, ImportGraph, imported_names
from checks.analysis.python.named_files import named_files
from checks.analysis.python.references import References
from checks.analysis.python.source import parse_source
from checks.analysis.usage.files import StoreUsers
from checks.analysis.usage.hints import Hints
from checks.analysis.usage.signs import with_line_feeds
from checks.change.commit import MAX_SEARCHED_BYTES, TOO_LARGE, Commit, Unread
from checks.change.diff import Change, ChangedFile
from checks.config import Config, PathsSection, TestsSection
from checks.config.library import Library, configured_library, declared_version
from checks.mxnet.facts import C_API_HEADER

if TYPE_CHECKING:
    from checks.analysis.requirements import Requirements

NATIVE_SUFFIXES = (".h", ".hpp", ".cc", ".cpp", ".c", ".cu", ".cuh")
_EXTENSION_SUFFIXES = (*NATIVE_SUFFIXES, ".cxx", ".pyx", ".pxd", ".cmake", ".mk")
_BUILD_FILES = ("setup.py", "CMakeLists.txt", "Makefile", "meson.build")
_PROSE_SUFFIXES = (".md", ".rst", ".png", ".jpg", ".svg", ".html")


def is_test_path(path: str) -> bool:
    *folders, name = path.split("/")
    named_so = name.startswith("test_") or name.endswith("_test.py") or name == "conftest.py"
    return named_so or not TEST_FOLDERS.isdisjoint(folders)


def _is_inert(path: str, old: bytes | Unread, new: bytes | Unread) -> bool:
    if old is TOO_LARGE or new is TOO_LARGE:
        return False
    return is_same_python(old, new) if path.endswith(".py") else is_same_cpp(old, new)


def _imported_names(path: str, text: bytes) -> set[str]:
    return imported_names(path, with_line_feeds(text))


class Scope:
    """A change and its configuration, with the changed files sorted by their part in kvstore."""

    def __init__(
        self, change: Change, config: Config, files: Iterable[ChangedFile] | None = None
    ) -> None:
        self.change = change
        self.config = config
        self.files = [
            file
            for file in (change.files if files is None else files)
            if file.path not in config.paths.ignore
            and not all(path.endswith(_PROSE_SUFFIXES) for path in file.paths)
        ]
        self._users: dict[str, StoreUsers] = {}
        # The commits share what they learn of a file.
        self.parse, self._imported = cache(parse_source), cache(_imported_names)

    def users(self, commit: Commit) -> StoreUsers:
        if commit.sha not in self._users:
            graph = ImportGraph(commit, self._is_importable, self._imported)
            references = References(graph, self.parse)
            package = self.config.paths.package if self.contains_mxnet else None
            self._users[commit.sha] = StoreUsers(references, package)
        return self._users[commit.sha]

    def imports(self, commit: Commit) -> ImportGraph:
        return self.users(commit).references.graph

    def _is_importable(self, path: str) -> bool:
        return not self.in_package(path) and self.is_checked_out(path)

    def has_package(self, commit: Commit) -> bool:
        return commit.has_file(f"{self.config.paths.package}/__init__.py")

    @cached_property
    def contains_mxnet(self) -> bool:
        """False in a repository that only uses MXNet."""
        return self.has_package(self.change.base) or self.has_package(self.change.head)

    def in_package(self, path: str) -> bool:
        return path.startswith(f"{self.config.paths.package}/")

    @property
    def c_api_header(self) -> str:
        return self.config.paths.mxnet_folder + C_API_HEADER

    def is_test(self, path: str) -> bool:
        return not self.in_package(path) and (is_test_path(path) or self.is_cell_file(path))

    def is_cell_file(self, path: str) -> bool:
        tests = self.config.tests
        if any(keys.get("file") == path for keys in self.config.cells.values()):
            return True
        if not path.endswith(".py") or path in self.config.paths.ignore:
            return False
        lists = (tests.unit, tests.distributed, tests.gpu)
        usual = (TestsSection.unit, TestsSection.distributed, TestsSection.gpu)
        matches = [own == default for own, default in zip(lists, usual, strict=True) if path in own]
        # The usual patterns go by the word "kvstore", which another project may use for its own.
        return bool(matches) and (self.contains_mxnet or not all(matches) or self._is_tied(path))

    def _is_tied(self, path: str) -> bool:
        """Whether a file uses a store of MXNet's at either commit, or is yet to be written."""
        sides = [commit for commit in self.change.sides if commit.has_file(path)]
        return not sides or any(self.users(commit).includes(path) for commit in sides)

    def is_checked_out(self, path: str) -> bool:
        """Whether cells are given the file."""
        return self._is_always_checked_out(path) or (path.endswith(".py") and path in self.borrowed)

    @cached_property
    def borrowed(self) -> frozenset[str]:
        """Python files outside `paths.checkout` that tests name, such as a tool that one tries."""
        changed = {path for file in self.change.files for path in file.paths if self.is_test(path)}
        found = set[str]()
        for commit in self.change.sides:
            files = commit.python_files
            tests = [path for path in files if path in changed or self.is_cell_file(path)]
            others = [path for path in files if not self._is_always_checked_out(path)]
            found |= named_files(commit, filter(self._is_always_checked_out, tests), others)
        return frozenset(found)

    def _is_always_checked_out(self, path: str) -> bool:
        is_code = self.in_package(path) or (not self.contains_mxnet and path.endswith(".py"))
        is_named = path in self.config.paths.checkout or path in self.config.commanded
        return is_code or is_named or self.is_cell_file(path)

    @cached_property
    def native(self) -> list[ChangedFile]:
        """Changed files that only take effect once MXNet's library is rebuilt."""
        if not self.contains_mxnet:
            return []
        return [
            file
            for file in self.files
            if any(p in self.config.paths.native and not p.endswith(".py") for p in file.paths)
        ]

    @cached_property
    def requirements(self) -> "Requirements":
        """Those of a project that only uses MXNet."""
        # Imported here, as a review of MXNet itself starts sooner without it.
        from checks.analysis.requirements import read_requirements

        return read_requirements(self.change.head)

    @cached_property
    def configured_library(self) -> Library:
        """As far as the versions and the configuration decide it, which takes no parsing."""
        base, head, path = self.change.base, self.change.head, self.config.paths.package
        libinfo = base.read(f"{path}/libinfo.py") or head.read(f"{path}/libinfo.py")
        declared = declared_version(libinfo)
        if not self.contains_mxnet and self.requirements.source:
            declared = self.requirements.release
        return configured_library(self.config, declared, self.contains_mxnet)

    @cached_property
    def library(self) -> Library:
        library = self.configured_library
        unbuilt = () if library.is_built else tuple(file.path for file in self.substantive.native)
        return replace(library, unbuilt=unbuilt)

    def on(self, library: Library) -> "Scope":
        """The same scope, with what preparing it has settled about the library."""
        settled = copy.copy(self)
        settled.library = settled.configured_library = library
        return settled

    @property
    def builds_extension(self) -> bool:
        """In a project that only uses MXNet, `build.command` builds the project's own code."""
        return bool(self.config.build.command) and not self.contains_mxnet

    def is_in_extension(self, path: str) -> bool:
        """Whether it takes effect only through that build."""
        name = PurePosixPath(path).name
        is_native = name.endswith(_EXTENSION_SUFFIXES) or name in _BUILD_FILES
        is_native = is_native or self.change.head.is_submodule(path)
        return self.builds_extension and is_native and self.is_built_from(path)

    def is_built_from(self, path: str) -> bool:
        if self.builds_extension:
            return path in self.config.build.inputs
        return path in self.config.paths.native or path in self.config.build.sources

    @property
    def changes_the_build(self) -> bool:
        return any(
            self.is_built_from(path) for file in self.substantive.files for path in file.paths
        )

    @cached_property
    def substantive(self) -> "Scope":
        """Without the files in which only comments, docstrings or formatting changed."""
        base, head, python = self.change.base, self.change.head, set(self.kvstore_python)
        edited = [
            path
            for file in self.files
            if (path := file.path).endswith((".py", *NATIVE_SUFFIXES))
            and (file in python or self.is_checked_out(path) or self.is_built_from(path))
            and base.has_file(path)
            and head.has_file(path)
            and file.old_path == path
            and base.entries[path].mode == head.entries[path].mode
        ]
        old, new = base.sources(edited), head.sources(edited)
        inert = {path for path in edited if _is_inert(path, old[path], new[path])}
        if not inert:
            return self
        rest = Scope(self.change, self.config, (f for f in self.files if f.path not in inert))
        rest.parse, rest._users = self.parse, self._users
        return rest

    @cached_property
    def implementation(self) -> list[ChangedFile]:
        """Changed files that make up kvstore, and C entry points that expose it."""
        patterns = self.config.paths.implementation
        if not self.contains_mxnet and patterns == PathsSection.implementation:
            return []
        return [
            file
            for file in self.files
            if any(path in patterns for path in file.paths)
            or ("c_api" in file.path and file in self.native and self._edits_kvstore_entry(file))
        ]

    @cached_property
    def python(self) -> list[ChangedFile]:
        """The changed Python files that the rules read: kvstore's, and other users of a store."""
        own = set(self.kvstore_python)
        others = (file for file in self._python_files if self.contains_mxnet and file not in own)
        return [*self.kvstore_python, *filter(self._edits_a_user, others)]

    @cached_property
    def _python_files(self) -> list[ChangedFile]:
        return [file for file in self.files if any(path.endswith(".py") for path in file.paths)]

    def _edits_a_user(self, file: ChangedFile) -> bool:
        base, head = self.users(self.change.base), self.users(self.change.head)
        if file.old_path and file.new_path and self.is_test(file.path):
            # Most changes to MXNet edit some long file of tests, few of which train anything.
            before, after = (
                Hints(users.references.graph, self.contains_mxnet).kept(path)
                for users, path in ((base, file.old_path), (head, file.new_path))
            )
            if before == after and after is not None:
                return False
        return head.uses_a_store(file.path) or base.uses_a_store(file.paths[-1])

    @cached_property
    def kvstore_python(self) -> list[ChangedFile]:
        """Changed Python files that implement, test or use kvstore, before or after the change.

        Only these make a review apply, or bear on its cells.
        """
        files, base, head = self._python_files, self.change.base, self.change.head
        paths = [path for file in files for path in file.paths]
        for commit in (base, head):
            commit.load(paths, MAX_SEARCHED_BYTES)
        # Only parsing could show that none of the tests in these reaches a store.
        unsure = {path for path in head.too_large(paths) if path in self.config.tests.search}
        implementation = set(self.implementation)
        return [
            file
            for file in files
            if file in implementation
            or any(self.is_cell_file(path) for path in file.paths)
            or file.path in unsure
            or self.users(head).includes(file.path)
            or self.users(base).includes(file.paths[-1])
        ]

    @cached_property
    def native_tests(self) -> list[ChangedFile]:
        return [f for f in self.native if is_test_path(f.path) and "kvstore" in f.path.lower()]

    @property
    def touches_kvstore(self) -> bool:
        return bool(self.implementation or self.kvstore_python or self.native_tests)

    def _edits_kvstore_entry(self, file: ChangedFile) -> bool:
        hunks = self.change.hunks(file)
        sides = (
            (self.change.base, file.old_path, [hunk.old for hunk in hunks]),
            (self.change.head, file.new_path, [hunk.new for hunk in hunks]),
        )
        for commit, path, ranges in sides:
            changed = {line for lines in ranges for line in lines}
            content = commit.read(path or "") or b""
            if not changed or b"KVStore" not in content:
                continue
            if commit.too_large([file.path]):
                return True
            source = CppFile(content)
            lines = source.without_comments.split("\n")
            entries = {n for f in source.functions if "KVStore" in f.name for n in f.lines}
            for number in changed:
                line = "".join(lines[number - 1 : number])
                if "KVStore" in line or (line.strip() and number in entries):
                    return True
        return False
