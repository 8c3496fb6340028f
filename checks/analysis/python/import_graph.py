"""Which of a commit's own Python files an import leads to.

Tests edit `sys.path`, so an import may mean several files. Choosing cells follows all of them,
following a name takes the likeliest, and a rule accuses only on those that are certain.
"""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import PurePosixPath

from checks.analysis.python.module import Module, last_name
from checks.analysis.python.source import parse_source
from checks.change.commit import MAX_SEARCHED_BYTES, TOO_LARGE, Commit

TEST_FOLDERS = frozenset({"tests", "test"})
# Found by text, since parsing every test would take seconds.
IMPORT = re.compile(
    rb"(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[\s\\]{0,99})?import\b[ \t]*"
    rb"(\([^)]{0,4000}|(?:[^\n;]*\\\r?\n){0,50}[^\n;]*)",
    re.MULTILINE,
)
_BY_STRING = (
    re.compile(rb"import(?:orskip|_module)\((\s*['\"][\w.]*)"),
    re.compile(rb"pytest_plugins\b([^\n(\[]{0,99}[(\[][^)\]]{0,2000}|.*)"),
)
_COMMENT, _DOTTED, _WORD = re.compile(rb"#.*"), re.compile(rb"\w[\w.]*"), re.compile(r"\w+")
# Two modules that import each other's names could lengthen one without end.
MAX_PARTS = 20


def absolute(importer: str, module: str, name: str = "") -> str:
    """The full name of what is imported. A relative one is spelt from the root, after a slash."""
    rest = module.lstrip(".")
    level = len(module) - len(rest)
    folders = importer.split("/")[:-level] if level else []
    dotted = ".".join(filter(None, (*folders, rest, name)))
    return f"/{dotted}" if level else dotted


class ImportGraph:
    """The imports between the files of one commit.

    `is_given` tells the files that cells can import, apart from MXNet's package. `read` is
    `imported_names`, with a cache that commits may share.
    """

    def __init__(
        self,
        commit: Commit,
        is_given: Callable[[str], bool],
        read: Callable[[str, bytes], set[str]],
    ) -> None:
        self.commit = commit
        self._is_given = cache(is_given)
        self._read = read
        self.imported_by = cache(self._imported_by)
        self.named_in = cache(self._named_in)
        self.likely_imported_by = cache(self._likely_imported_by)
        self._nearest = cache(self._find_nearest)
        self.loaded_by = cache(self._loaded_by)

    def names(self, path: str) -> set[str]:
        """The full names of what a file imports, the repository's or not."""
        text = self.commit.source(path, MAX_SEARCHED_BYTES)
        return {"mxnet", *self._by_name} if text is TOO_LARGE else self._read(path, text)

    def imports_mxnet(self, path: str) -> bool:
        return any("mxnet" in name.split(".") for name in self.names(path))

    def possible(self, name: str) -> list[str]:
        """The files that have this name from any folder."""
        return [path for _, path in self._candidates(name)]

    def likeliest(self, importer: str, parts: Sequence[str]) -> tuple[str, Sequence[str]] | None:
        """The module that a full name lies in, and the rest of the name."""
        for end in range(min(len(parts), MAX_PARTS), 0, -1):
            if path := self._nearest(importer, ".".join(parts[:end])):
                return path, parts[end:]
        return None

    def certain(self, importer: Module, name: str, roots: Iterable[str]) -> list[str]:
        """The files of that name in `roots`, beside a script, or where it points `sys.path`."""
        if not (candidates := self._by_name.get(name)):
            return []
        folder = posixpath.dirname(importer.path)
        added = [*_added_to_path(importer), *([] if self._is_package(folder) else ["."])]
        searched = {*roots, *(posixpath.normpath(f"{folder or '.'}/{part}") for part in added)}
        return [p for root, p in candidates if (root or ".") in searched and p != importer.path]

    def conftests(self, test: str) -> list[str]:
        return self._above(test, "conftest.py")

    def loaded_first(self, test: str) -> set[str]:
        """A test file, and what Python or pytest import for it without being asked."""
        unasked = (*self._above(test, "__init__.py"), *self.possible("sitecustomize"))
        return {test, *self.conftests(test), *unasked}

    def _loaded_by(self, test: str) -> set[str]:
        """A test file, with all that running it may import."""
        return self.closure(self.loaded_first(test), self.imported_by)

    def closure(self, paths: Iterable[str], edges: Callable[[str], set[str]]) -> set[str]:
        """The paths and all that they lead to, read a round at a time."""
        found, new = set[str](), set(paths)
        while new:
            found |= new
            self.commit.load(new, MAX_SEARCHED_BYTES)
            new = {other for path in new for other in edges(path)} - found
        return found

    def named_by(self, text: str) -> set[str]:
        """The modules whose names are words of a text, as a program's is in its command."""
        words = self._by_name.keys() & _WORD.findall(text)
        return {path for word in words for path in self.possible(word)}

    def _imported_by(self, path: str) -> set[str]:
        return {other for module in self._modules_in(path) for other in self.possible(module)}

    def _likely_imported_by(self, path: str) -> set[str]:
        return set(filter(None, (self._nearest(path, name) for name in self._modules_in(path))))

    def _modules_in(self, path: str) -> set[str]:
        """Importing a module runs the packages around it too."""
        names = (name.split(".")[:MAX_PARTS] for name in self.names(path))
        return {".".join(parts[: end + 1]) for parts in names for end in range(len(parts))}

    def _named_in(self, path: str) -> set[str]:
        if (text := self.commit.source(path, MAX_SEARCHED_BYTES)) is TOO_LARGE:
            return self.imported_by(path)
        return self.named_by(_without_prose(text))

    def _find_nearest(self, importer: str, name: str) -> str | None:
        if name.removeprefix("/") not in self._by_name or name.partition(".")[0] == "mxnet":
            return None
        paths = [path for root, path in self._candidates(name) if self._may_be_root(root, importer)]
        return min(paths, key=lambda path: _distance(importer, path), default=None)

    def _candidates(self, name: str) -> list[tuple[str, str]]:
        found = self._by_name.get(name.removeprefix("/"), ())
        is_from_root = name.startswith("/")
        return [(r, path) for r, path in found if not (r and is_from_root) and self._is_given(path)]

    def _may_be_root(self, folder: str, importer: str) -> bool:
        """`import torch` does not mean a project's own `torch` subpackage."""
        holds_tests = not TEST_FOLDERS.isdisjoint(folder.split("/"))
        is_own = folder in ("", posixpath.dirname(importer))
        return holds_tests or is_own or not self._is_package(folder)

    def _is_package(self, folder: str) -> bool:
        return self.commit.has_file(posixpath.join(folder, "__init__.py"))

    def _above(self, path: str, name: str) -> list[str]:
        paths = (str(folder / name) for folder in PurePosixPath(path).parents)
        return list(filter(self.commit.has_file, paths))

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[str, str]]]:
        """For each name, the files that have it from some root, with that root."""
        names = defaultdict(list)
        for path in self.commit.python_files:
            parts = stem_of(path).split("/")
            for start in range(len(parts))[-MAX_PARTS:]:
                names[".".join(parts[start:])].append(("/".join(parts[:start]), path))
        return names


def stem_of(path: str) -> str:
    """A module's path without its suffix, or a package's folder."""
    return path.removesuffix(".py").removesuffix("/__init__")


def module_name(path: str) -> str:
    return posixpath.basename(stem_of(path))


def imported_names(path: str, text: bytes) -> set[str]:
    names = {
        absolute(path, source.decode(), name.decode())
        for source, listed in _imports(text)
        for name in _DOTTED.findall(_COMMENT.sub(b"", listed)) or [b""]
    }
    strings = b" ".join(found for pattern in _BY_STRING for found in pattern.findall(text))
    return names | {name.decode() for name in _DOTTED.findall(strings)}


@lru_cache(maxsize=256)
def _without_prose(text: bytes) -> str:
    """The names and strings of some code. Its comments and docstrings can load nothing."""
    if (tree := (source := parse_source(text)).tree) is None:
        return source.text
    nodes = list(ast.walk(tree))
    bare = (node.value for node in nodes if isinstance(node, ast.Expr))
    prose = {value for value in bare if isinstance(value, ast.Constant)}
    values = (value for node in nodes if node not in prose for value in vars(node).values())
    return " ".join({str(value) for value in values if isinstance(value, str | bytes)})


def _imports(text: bytes) -> Iterator[tuple[bytes, ...]]:
    """As `IMPORT.findall`, but far quicker, since it looks only where the keyword is."""
    done = 0
    for word in re.finditer(rb"import\b", text):
        near = IMPORT.search(text, max(done, word.start() - 300), word.end())
        if near and (found := IMPORT.match(text, near.start())):
            done = found.end()
            yield found.groups(b"")


def _added_to_path(module: Module) -> Iterator[str]:
    """Relative folders that a script puts on `sys.path`, judged by the strings in the call."""
    for node in module.top.nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            adds = node.func.attr in ("insert", "append") and last_name(node.func.value) == "path"
            constants = (n for n in ast.walk(node) if isinstance(n, ast.Constant)) if adds else ()
            if parts := [n.value for n in constants if isinstance(n.value, str)]:
                yield "/".join(parts)


def _distance(importer: str, path: str) -> tuple[int, int, str]:
    return -len(posixpath.commonpath((importer, path))), path.count("/"), path
