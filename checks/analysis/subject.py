"""The change as the rules see it: both commits resolved, and the files worth reading."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path

from checks.analysis.cpp.edits import cpp_edits
from checks.analysis.cpp.native import NativeFacts
from checks.analysis.cpp.syntax import CppFile
from checks.analysis.edits import Edit
from checks.analysis.file import PythonFile
from checks.analysis.interface import dependants
from checks.analysis.python.comparison import python_edits
from checks.analysis.python.parsed import ParsedFiles
from checks.analysis.python.project import Project
from checks.analysis.python.source import MAX_DEPTH
from checks.analysis.resolver import Resolver
from checks.analysis.scope import NATIVE_SUFFIXES, Scope, is_test_path
from checks.change.commit import MAX_SEARCHED_BYTES, MAX_SOURCE_BYTES
from checks.change.diff import ChangedFile

# Of the changed kvstore files, and again of the untouched ones that depend on them.
MAX_FILES, MAX_TOTAL_BYTES = 300, 4 * 2**20
_TOO_LARGE = f"it is larger than {MAX_SOURCE_BYTES >> 20} MB"


class ResolvedCommit:
    """The base or the head of a change, with the resolver for its files."""

    def __init__(self, scope: Scope, project: Project) -> None:
        self.project = project
        self.resolver = Resolver(NativeFacts(project))
        self._scope = scope
        self._files: dict[str, PythonFile | None] = {}
        self._lines: dict[str, list[bytes]] = {}

    def file(self, path: str | None) -> PythonFile | None:
        """None for a file that is absent, does not parse, or is past a limit."""
        if path is None or not path.endswith(".py"):
            return None
        if path not in self._files:
            module = self.project.module(path)
            readable = module and module.depth < MAX_DEPTH
            roles = (self._scope.is_test(path), self._scope.is_cell_file(path))
            self._files[path] = (
                PythonFile(self.resolver, module, *roles) if module and readable else None
            )
        return self._files[path]

    def cpp(self, path: str | None) -> CppFile | None:
        """None for a file that is absent, is not C++, or is too large."""
        return self.project.cpp(path) if path and path.endswith(NATIVE_SUFFIXES) else None

    def lines(self, path: str) -> list[bytes]:
        """A file's lines as git numbers them."""
        if path not in self._lines:
            self._lines[path] = (self.project.content(path) or b"").split(b"\n")
        return self._lines[path]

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
    """A change as the rules see it: both of its sides, and the files worth reading.

    `wheel` gives the unpacked wheel of the scope's MXNet, and `wheels` that of any release.
    """

    def __init__(
        self,
        scope: Scope,
        wheel: Callable[[], Path],
        wheels: Callable[[str], Path] | None = None,
        parsed: ParsedFiles | None = None,
    ) -> None:
        self.scope = scope
        self.change = scope.change
        self.config = scope.config
        self._edits: dict[ChangedFile, list[Edit]] = {}
        self._wheels = wheels
        self._twins: dict[str, Subject] = {}
        self._parsed = parsed = parsed or ParsedFiles()
        self.base, self.head = (
            ResolvedCommit(scope, Project(scope, commit, wheel, parsed))
            for commit in (scope.change.base, scope.change.head)
        )
        read = [*scope.implementation, *scope.python]
        for side in (self.base, self.head):
            side.project.load(p for file in read for p in file.paths)
        self.files = self._within_limits(read)

    def _within_limits(self, files: list[ChangedFile]) -> dict[ChangedFile, None]:
        """The first so many, in order."""
        kept, total = dict[ChangedFile, None](), 0
        for file in dict.fromkeys(files):
            total += len(
                (self.head if file.new_path else self.base).project.parsable(file.path) or b""
            )
            if len(kept) == MAX_FILES or total > MAX_TOTAL_BYTES:
                break
            kept[file] = None
        return kept

    @cached_property
    def left_out(self) -> list[ChangedFile]:
        """The kvstore files that are past the limits on a whole review."""
        wanted = dict.fromkeys((*self.scope.implementation, *self.scope.python))
        left = [file for file in wanted if file not in self.files]
        read = set(self.paths)
        return left + [file for file in self._dependants if file.path not in read]

    @property
    def unread(self) -> tuple[str, ...]:
        """The Python files of the head about which the rules could say nothing."""
        broken = (p for p in self.changed_paths if self.is_opaque or self.head.file(p) is None)
        return (*broken, *(file.new_path for file in self.left_out if file.new_path))

    @cached_property
    def is_opaque(self) -> bool:
        """Whether a file that the rules would look things up in is too large to read.

        Whatever they found missing might be in it, so none runs.
        """
        head = self.change.head
        own = [file.path for file in self.scope.implementation]
        return bool(
            head.too_large(path for path in own if path.endswith((".py", *NATIVE_SUFFIXES)))
            or head.too_large((file.path for file in self.scope.python), MAX_SEARCHED_BYTES)
            or self._unread_requirements
        )

    @property
    def _unread_requirements(self) -> list[str]:
        if self.scope.contains_mxnet or not self.scope.touches_kvstore:
            return []
        unread = self.scope.requirements.unread
        return [path for path in sorted(unread) if path not in self.config.paths.ignore]

    def on_release(self, number: str) -> "Subject | None":
        """The same change, read against another release of MXNet."""
        if self._wheels and number not in self._twins:
            wheel = cache(partial(self._wheels, number))
            self._twins[number] = Subject(self.scope, wheel, parsed=self._parsed)
        return self._twins.get(number)

    @cached_property
    def changed_paths(self) -> list[str]:
        """The changed Python files in scope that the head still has."""
        paths = filter(None, (file.new_path for file in self.scope.python if file in self.files))
        return [path for path in paths if path.endswith(".py")]

    @cached_property
    def changed_native(self) -> list[str]:
        """The changed C++ files of kvstore that the head still has."""
        paths = filter(
            None, (file.new_path for file in self.scope.implementation if file in self.files)
        )
        return [path for path in paths if path.endswith(NATIVE_SUFFIXES)]

    @cached_property
    def paths(self) -> list[str]:
        """Those, and the untouched kvstore users that the change may have broken."""
        untouched = self._within_limits(self._dependants)
        return [*self.changed_paths, *(file.path for file in untouched)]

    @cached_property
    def _dependants(self) -> list[ChangedFile]:
        """None are sought for a change that is past the limits already."""
        if len(self.files) < len({*self.scope.implementation, *self.scope.python}):
            return []
        paths, changed = (
            dependants(self.scope, self.base.project, self.head.project),
            set(self.changed_paths),
        )
        return [ChangedFile(path, path) for path in paths if path not in changed]

    def past_limits(self) -> Iterator[tuple[str, str]]:
        """The changed kvstore files that are too large or too deep to read, each with the limit."""
        yield from ((p, why) for p in self.changed_paths if (why := self.head.why_skipped(p)))
        for file in filter(None, map(self.head.file, self.changed_paths)):
            if not file.program.walk().is_complete:
                yield file.module.path, f"following it takes over {file.program.limit:,} steps"
        native = filter(self.change.head.has_file, self.changed_native)
        yield from ((path, _TOO_LARGE) for path in native if self.head.cpp(path) is None)
        yield from (
            (path, _TOO_LARGE)
            for path in self._unread_requirements
            if path not in self.changed_paths
        )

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
        return {path: text for path, text in contents.items() if project.is_user(path)}

    @cached_property
    def behaviour(self) -> dict[ChangedFile, list[Edit]]:
        """The implementation files whose behaviour changed, with the edits that changed it."""
        files = [file for file in self.scope.implementation if not is_test_path(file.path)]
        return {file: edits for file in files if file in self.files and (edits := self.edits(file))}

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
        elif file.path.endswith(NATIVE_SUFFIXES) and not self.change.head.too_large([file.path]):
            sides = (self.base.cpp(file.old_path), self.head.cpp(file.new_path))
            edits = cpp_edits(*(side or CppFile(b"") for side in sides))
            is_shared = "c_api" in file.path
            yield from (
                e for e in edits if not is_shared or "kvstore" in (e.where + e.text).lower()
            )
