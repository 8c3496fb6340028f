"""Fits a recipe to a repository: the file that it goes in, its style, and its cell."""

import ast
import itertools
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from checks.analysis.subject import Subject
from checks.behaviours import GeneratedTest
from checks.change.patches import unified_patch
from checks.change.scope import MAX_SOURCE_BYTES
from checks.coverage.generation.placement import defines, with_test
from checks.coverage.generation.recipes import LOWERED_BOUND, Recipe, Style
from checks.matrix.cells import all_cells, cells_of_file
from checks.matrix.discovery import uses_p3
from checks.model import Cell, Driver
from checks.mxnet_facts import GPU_COUNT_BY_FILE, USE_TREE

_USUAL_FOLDERS = {
    "dist": "tests/nightly",
    "gpu": "tests/python/gpu",
    "unit": "tests/python/unittest",
}
_LEADING_COMMENT = re.compile(r"(?:#!.*\n\s*)?((?:#.*\n)+)")


@dataclass(frozen=True)
class Draft:
    """A generated test that has its place in a file, and has not been run yet.

    `content` is that file at the head, or None if it is new. `cell` is the cell that would run the
    test, if there is one.
    """

    test: GeneratedTest
    patch: str
    content: bytes | None
    cell: Cell | None


class Drafter:
    """The writer of drafts, which fits each recipe to the repository's files and style."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._scope = subject.scope
        self._head = subject.change.head
        cells = all_cells(self._scope, self._head)
        self._cells = [c for c in cells if self._head.has_file(c.file) and not c.backend]

    def draft(self, recipe: Recipe, near: str = "") -> Draft | None:
        """The test goes in the file `near` if that is of the right kind."""
        in_gpu_file = any(c.file == near and c.gpus and not c.workers for c in self._cells)
        is_on_gpu = recipe.needs_cards or (in_gpu_file and recipe.store.startswith("device"))
        group = "dist" if recipe.is_distributed else "gpu" if is_on_gpu else "unit"
        neighbours = sorted(
            (cell for cell in self._cells if cell.id.startswith(f"{group}/")),
            key=lambda cell: (
                cell.file != near,
                ("nccl" in cell.file) != (recipe.store == "nccl"),
                cell.driver is not Driver.PYTEST,
                "kvstore" not in cell.file,
                len(cell.file),
            ),
        )
        home = next((cell.file for cell in neighbours if self._can_hold(cell)), None)
        content = self._head.read(home) if home else None
        model = home or next((cell.file for cell in neighbours), "")
        text = (self._head.read(model, MAX_SOURCE_BYTES) or b"").decode(errors="replace")
        folder = str(PurePosixPath(model).parent) if model else self._usual_folder(group)
        path = home or self._new_path(folder, group, recipe)
        style = self._style(recipe, text, home, is_on_gpu)
        test = self._written(recipe, style, path, content, text)
        patched = with_test(content, test)
        if (patch := unified_patch(path, content, patched)) is None:
            return None
        cells = cells_of_file(self._scope, path, patched.decode(errors="replace"))
        is_p3 = recipe.store == "p3"
        cell = next((c for c in cells if uses_p3(c) == is_p3), None)
        cell = next((own for own in neighbours if own.file == home), cell)
        return Draft(test, patch, content, cell)

    def _can_hold(self, cell: Cell) -> bool:
        file = self._subject.head.file(cell.file)
        content = self._head.read(cell.file, MAX_SOURCE_BYTES) or b""
        is_patchable = unified_patch(cell.file, None, content) is not None
        return cell.driver is Driver.PYTEST and file is not None and is_patchable

    def _usual_folder(self, group: str) -> str:
        own = "tests/gpu" if group == "gpu" else "tests"
        return _USUAL_FOLDERS[group] if self._scope.contains_mxnet else own

    def _new_path(self, folder: str, group: str, recipe: Recipe) -> str:
        """Named so that the matrix finds it, and runs it on the right store."""
        if group == "dist":
            what = recipe.name.removeprefix("test_").removesuffix(recipe.store.replace("+", "_"))
            store = recipe.store.removeprefix("dist_").replace("+", "_")
            stem, end = f"dist_{store}_{what}kvstore", "_custom" * (recipe.store == "p3")
        else:
            stem, end = "test_kvstore_values", "_gpu" * (group == "gpu")
        names = (f"{stem}{n if n > 1 else ''}{end}.py" for n in itertools.count(1))
        paths = (str(PurePosixPath(folder, name)) for name in names)
        return next(path for path in paths if path not in self._head.entries)

    def _written(
        self, recipe: Recipe, style: Style, path: str, content: bytes | None, neighbour: str
    ) -> GeneratedTest:
        names = (f"{recipe.name}{f'_{n}' if n > 1 else ''}" for n in itertools.count(1))
        name = next(name for name in names if not defines(content, name))
        source = recipe.write(style).replace(recipe.name, name, 1)
        comment = _LEADING_COMMENT.match(neighbour)
        licence = f"{comment[1]}\n" if comment and "Licen" in comment[1] else ""
        main = f"\n\nif __name__ == {style.quote}__main__{style.quote}:\n    {name}()\n"
        header = f"{licence}import os\n\nimport mxnet as mx\n\n\n"
        return GeneratedTest(path, name, source, header, main if recipe.is_distributed else "")

    def _style(self, recipe: Recipe, text: str, home: str | None, is_on_gpu: bool) -> Style:
        file = self._subject.head.file(home)
        top = file.module.tree.body if file else ()
        aliases = (alias for node in top if isinstance(node, ast.Import) for alias in node.names)
        imported = {ast.unparse(alias) for alias in aliases} if file else {"os", "mxnet as mx"}
        code = text.replace('"""', "")
        return Style(
            self._settings(recipe.store),
            frozenset(imported),
            self._gpu_count() if is_on_gpu else "",
            uses_pytest="import pytest" in text,
            quote='"' if code.count('"') > code.count("'") else "'",
        )

    def _settings(self, store: str) -> dict[str, str]:
        """The variables as this commit names them."""
        kind = "tree" if "+tree" in store else "p3" if store == "p3" else "plain"
        bound = self._subject.head.resolver.native.size_bound(kind)
        return ({USE_TREE: "1"} if kind == "tree" else {}) | {bound.variable: LOWERED_BOUND}

    def _gpu_count(self) -> str:
        if not self._scope.contains_mxnet:
            return GPU_COUNT_BY_FILE["context.py"]
        for name, call in GPU_COUNT_BY_FILE.items():
            if defines(self._head.read(f"{self._scope.config.paths.package}/{name}"), "num_gpus"):
                return call
        return "len(mx.test_utils.list_gpus())"
