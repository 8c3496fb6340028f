"""The change as the rules see it: both commits resolved, and the files worth reading."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from checks.analysis.cpp.edits import native_edits
from checks.analysis.cpp.native import NativeFacts
from checks.analysis.edits import Edit
from checks.analysis.file import PythonFile
from checks.analysis.interface import dependants
from checks.analysis.python.edits import python_edits
from checks.analysis.python.project import ParsedFiles, Project
from checks.analysis.python.source import MAX_DEPTH, is_too_deep
from checks.analysis.resolver import Resolver
from checks.change.diff import ChangedFile
from checks.change.scope import MAX_SOURCE_BYTES, NATIVE_SUFFIXES, Scope, is_test_path, uses_kvstore

_TOO_LARGE = f"it is larger than {MAX_SOURCE_BYTES >> 20} MB"


class Side:
    """The base or the head of a change, with the resolver for its files."""

    def __init__(self, scope: Scope, project: Project) -> None:
        self.project = project
        self.resolver = Resolver(NativeFacts(project))
        self._scope = scope
        self._files: dict[str, PythonFile | None] = {}

    def file(self, path: str | None) -> PythonFile | None:
        """None for a file that is absent, does not parse, or is past a limit."""
        if path is None or not path.endswith(".py"):
            return None
        if path not in self._files:
            module = self.project.module(path)
            readable = module and not is_too_deep(module.tree)
            roles = (self._scope.is_test(path), self._scope.is_cell_file(path))
            self._files[path] = (
                PythonFile(self.resolver, module, *roles) if module and readable else None
            )
        return self._files[path]

    def why_skipped(self, path: str) -> str | None:
        if not self.project.commit.has_file(path):
            return None
        source = self.project.source(path)
        if source is None:
            return _TOO_LARGE
        if source.too_deep or (source.tree and self.file(path) is None):
            return f"it nests deeper than {MAX_DEPTH} levels"
        return None


class Subject:
    """A change as the rules see it: both of its sides, and the files worth reading."""

    def __init__(self, scope: Scope, wheel: Callable[[], Path]) -> None:
        self.scope = scope
        self.change = scope.change
        self.config = scope.config
        self._edits: dict[ChangedFile, list[Edit]] = {}
        parsed = ParsedFiles()
        self.base, self.head = (
            Side(scope, Project(commit, scope.config.paths, wheel, parsed))
            for commit in (scope.change.base, scope.change.head)
        )
        for side in (self.base, self.head):
            side.project.load(p for file in scope.files for p in file.paths if p.endswith(".py"))

    @cached_property
    def changed_paths(self) -> list[str]:
        """The changed Python files in scope that the head still has."""
        paths = filter(None, (file.new_path for file in self.scope.python))
        return [path for path in paths if path.endswith(".py")]

    @cached_property
    def paths(self) -> list[str]:
        """Those, and the untouched kvstore users that the change may have broken."""
        untouched = dependants(self.scope, self.base.project, self.head.project)
        return list(dict.fromkeys([*self.changed_paths, *untouched]))

    def past_limits(self) -> Iterator[tuple[str, str]]:
        """The changed kvstore files that are too large or too deep to read, each with the limit."""
        yield from ((p, why) for p in self.changed_paths if (why := self.head.why_skipped(p)))
        head, paths = self.change.head, (file.path for file in self.scope.implementation)
        native = [path for path in paths if path.endswith(NATIVE_SUFFIXES) and head.has_file(path)]
        readable = head.read_many(native, MAX_SOURCE_BYTES)
        yield from ((path, _TOO_LARGE) for path in native if path not in readable)

    def before(self, path: str) -> PythonFile | None:
        """The base's version of a file of the head."""
        return self.base.file(self.change.base_path(path))

    @cached_property
    def changed_tests(self) -> list[PythonFile]:
        files = (self.head.file(path) for path in self.changed_paths if self.scope.is_test(path))
        return [file for file in files if file]

    @cached_property
    def kvstore_tests(self) -> dict[str, bytes]:
        """Every test file of the head that uses kvstore, changed or not."""
        project = self.head.project
        paths = [path for path in project.commit.python_files if self.scope.is_test(path)]
        project.load(paths)
        contents = {path: project.content(path) or b"" for path in paths}
        return {path: text for path, text in contents.items() if uses_kvstore(path, text)}

    @cached_property
    def behaviour(self) -> dict[ChangedFile, list[Edit]]:
        """The implementation files whose behaviour changed, with the edits that changed it."""
        files = [file for file in self.scope.implementation if not is_test_path(file.path)]
        return {file: edits for file in files if (edits := self.edits(file))}

    def edits(self, file: ChangedFile) -> list[Edit]:
        if file not in self._edits:
            self._edits[file] = list(self._find_edits(file))
        return self._edits[file]

    def _find_edits(self, file: ChangedFile) -> Iterator[Edit]:
        if file.path.endswith(".py"):
            new = self.head.project.source(file.new_path) if file.new_path else None
            old = self.base.project.source(file.old_path) if file.old_path else None
            pairs = ((self.head, file.new_path), (self.base, file.old_path))
            if all(path is None or side.file(path) for side, path in pairs):
                yield from python_edits(old, new)
        elif file.path.endswith(NATIVE_SUFFIXES):
            commits = ((self.change.base, file.old_path), (self.change.head, file.new_path))
            texts = [commit.read(path or "", MAX_SOURCE_BYTES) or b"" for commit, path in commits]
            edits = native_edits(*(text.decode(errors="replace") for text in texts))
            is_shared = "c_api" in file.path
            yield from (
                e for e in edits if not is_shared or "kvstore" in (e.where + e.text).lower()
            )
