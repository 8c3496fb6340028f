"""The file that a generated test goes in, whether it exists or not, and that file's style."""

import ast
import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from checks.analysis.python.source import is_too_deep, parse_source
from checks.analysis.scope import Scope
from checks.analysis.store_table import store_table
from checks.change.commit import TOO_LARGE
from checks.change.patches import unified_patch
from checks.coverage.generation.placement import defines, lists_its_tests, with_test
from checks.coverage.generation.style import IMPORTS, Style, imports_of
from checks.model.behaviours import GeneratedTest
from checks.model.cells import Cell, Driver
from checks.plan.cells import cells_of_file
from checks.plan.homes import homes

_LEADING_COMMENT = re.compile(r"(?:#!.*\n\s*)?((?:#.*\n)+)")


@dataclass(frozen=True)
class Draft:
    """A generated test that has its place in a file, and has not been run yet.

    `content` is that file at the head, or None if it is new. `cells` would run the test.
    """

    test: GeneratedTest
    patch: str
    content: bytes | None
    cells: tuple[Cell, ...]


class Destination:
    """The file for a new test of a store: the best that can take it, or else a new one beside that.

    A distributed test is always a new script. A new file is called `stem`, with a number if the
    head or the `taken` have that name, and then `ending`.
    """

    def __init__(
        self,
        scope: Scope,
        store: str,
        stem: str,
        *,
        on_gpu: bool = False,
        near: str = "",
        ending: str = "",
        taken: Collection[str] = (),
    ) -> None:
        self._scope = scope
        self._is_script = store_table(scope)[store].is_distributed
        self._taken = taken
        cells = homes(scope, store, on_gpu, near)
        self._home = next(filter(self._can_hold, cells), None)
        model = self._home or next(iter(cells), None)
        self._model = self._read(model.file) if model else b""
        self._content = self._model if self._home else None
        if self._home:
            self._path = self._home.file
        else:
            folder = str(PurePosixPath(model.file).parent) if model else self._usual_folder(on_gpu)
            ending += "_gpu.py" if on_gpu and not self._is_script else ".py"
            paths = (str(PurePosixPath(folder, name + ending)) for name in _numbered(stem, ""))
            self._path = next(
                p for p in paths if p not in scope.change.head.entries and p not in taken
            )
        self.style = self._style()

    def free_name(self, name: str) -> str:
        names = (name for name in _numbered(name, "_") if name not in self._taken)
        return next(name for name in names if not defines(self._content, name))

    def draft(self, name: str, source: str, main: str = "") -> Draft | None:
        """A script ends with `main`, or else with a call of the test."""
        quote, footer = self.style.quote, ""
        if self._is_script:
            main = main or f"if __name__ == {quote}__main__{quote}:\n    {name}()\n"
            footer = f"\n\n{main}"
        # Other tests may join a new file, and count on the imports that its style names.
        imports = imports_of(source + main) if main else _usual_imports(self.style.uses_pytest)
        test = GeneratedTest(self._path, name, source, self._header(imports), footer)
        patched = with_test(self._content, test)
        if (patch := unified_patch(test.path, self._content, patched)) is None:
            return None
        text = patched.decode(errors="replace")
        cells = [self._home] if self._home else cells_of_file(self._scope, test.path, text)
        return Draft(test, patch, self._content, tuple(cells))

    def _read(self, path: str) -> bytes:
        """A file that is too large sets no style."""
        source = self._scope.change.head.source(path)
        return b"" if source is TOO_LARGE else source

    def _can_hold(self, cell: Cell) -> bool:
        content = self._scope.change.head.source(cell.file)
        if cell.driver is not Driver.PYTEST or content is TOO_LARGE:
            return False
        tree = parse_source(content).tree
        is_patchable = unified_patch(cell.file, None, content) is not None
        return tree is not None and not is_too_deep(tree) and is_patchable

    def _usual_folder(self, on_gpu: bool) -> str:
        if not self._scope.contains_mxnet:
            return "tests/gpu" if on_gpu and not self._is_script else "tests"
        if self._is_script:
            return "tests/nightly"
        return "tests/python/gpu" if on_gpu else "tests/python/unittest"

    def _style(self) -> Style:
        """Only a file that exists has helpers, and a script imports whatever its tests use."""
        uses_pytest, tree = b"import pytest" in self._model, parse_source(self._content or b"").tree
        top = tree.body if tree else []
        if self._home:
            aliases = (alias for n in top if isinstance(n, ast.Import) for alias in n.names)
            imported = {f"import {ast.unparse(alias)}" for alias in aliases}
        else:
            imported = set(IMPORTS.values() if self._is_script else _usual_imports(uses_pytest))
        helpers = {
            alias.name
            for node in top
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
            if not alias.asname and (node.module == "mxnet.test_utils" or alias.name == "with_seed")
        }
        test_utils = self._read(f"{self._scope.config.paths.package}/test_utils.py")
        has_own_runner = self._is_script or lists_its_tests(self._content or b"")
        code = self._model.replace(b'"""', b"")
        return Style(
            frozenset(imported),
            uses_pytest=uses_pytest,
            quote='"' if code.count(b'"') > code.count(b"'") else "'",
            helpers=frozenset(helpers),
            has_environment="environment" in helpers or defines(test_utils, "environment"),
            parametrises=IMPORTS["pytest"] in imported and not has_own_runner,
        )

    def _header(self, imports: list[str]) -> str:
        """The start of a new file, with the licence of the file beside it."""
        comment = _LEADING_COMMENT.match(self._model.decode(errors="replace"))
        licence = f"{comment[1]}\n" if comment and "Licen" in comment[1] else ""
        groups = itertools.groupby(imports, lambda line: line.endswith(("mx", "np", "pytest")))
        return licence + "\n\n".join("\n".join(lines) for _, lines in groups) + "\n\n\n"


def _usual_imports(uses_pytest: bool) -> list[str]:
    return [IMPORTS[name] for name in (("mx", "np", "pytest") if uses_pytest else ("mx", "np"))]


def _numbered(name: str, separator: str) -> Iterator[str]:
    yield name
    yield from (f"{name}{separator}{number}" for number in itertools.count(2))
