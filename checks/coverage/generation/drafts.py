"""Fits a recipe to a repository: the file that it goes in, its style, and its cell."""

import ast
import itertools
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from checks.analysis.subject import Subject
from checks.change.commit import TOO_LARGE
from checks.change.patches import unified_patch
from checks.coverage.catalogue import is_distributed
from checks.coverage.generation.placement import defines, lists_its_tests, with_test
from checks.coverage.generation.recipes import LOWERED_BOUND, Recipe, Topic
from checks.coverage.generation.script import main_block
from checks.coverage.generation.style import ALL_IMPORTS, Style, imports_of
from checks.model.behaviours import GeneratedTest
from checks.model.cells import Cell, Driver
from checks.mxnet.facts import GPU_COUNT_BY_FILE, USE_TREE
from checks.plan.cells import all_cells, cells_of_file

_USUAL_FOLDERS = {
    "dist": "tests/nightly",
    "gpu": "tests/python/gpu",
    "unit": "tests/python/unittest",
}
_MOST_ELEMENTS = 2_000_000
_LEADING_COMMENT = re.compile(r"(?:#!.*\n\s*)?((?:#.*\n)+)")


@dataclass(frozen=True)
class Draft:
    """A generated test that has its place in a file, and has not been run yet.

    `content` is that file at the head, or None if it is new. `cell` is the cell that would run the
    test, if there is one. It is the first of its file's `cells`.
    """

    test: GeneratedTest
    patch: str
    content: bytes | None
    cell: Cell | None
    cells: tuple[Cell, ...] = ()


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
        neighbours = self._neighbours(group, recipe, near)
        home = next((cell.file for cell in neighbours if self._can_hold(cell)), None)
        content = self._head.read(home) if home else None
        model = home or next((cell.file for cell in neighbours), "")
        text = self._text(model)
        style = self._style(recipe.stores, text, home)
        style = replace(style, gpu_count=self._gpu_count() if is_on_gpu else "")
        names = (f"{recipe.name}{f'_{n}' if n > 1 else ''}" for n in itertools.count(1))
        name = next(name for name in names if not defines(content, name))
        if recipe.is_distributed:
            store = recipe.store.removeprefix("dist_").replace("+", "_")
            what = recipe.name.removeprefix("test_").removesuffix(recipe.store.replace("+", "_"))
            path = self._new_path(model, group, f"dist_{store}_{what}kvstore")
            style = replace(style, imported=ALL_IMPORTS)
            main = f"\n\nif __name__ == {style.quote}__main__{style.quote}:\n    {name}()\n"
        else:
            path, main = home or self._new_path(model, group, "test_kvstore_values"), ""
        source = recipe.write(style).replace(recipe.name, name, 1)
        # Other tests may join a new file, and count on the imports that its style names.
        usual = ["import mxnet as mx", "import numpy as np", *["import pytest"] * style.uses_pytest]
        test = GeneratedTest(
            path, name, source, _header(text, imports_of(source) if main else usual), main
        )
        return self._placed(test, content)

    def draft_script(self, recipes: Sequence[Recipe]) -> Draft | None:
        """One new script with all these distributed tests, and a cell for each type of store."""
        model = next((cell.file for cell in self._neighbours("dist", recipes[0], "")), "")
        text = self._text(model)
        style = self._style([store for recipe in recipes for store in recipe.stores], text, None)
        style = replace(style, imported=ALL_IMPORTS, shares_store=True)
        ordered = sorted(recipes, key=lambda recipe: list(Topic).index(recipe.topic))
        source = "\n\n".join(recipe.write(style) for recipe in ordered)
        main = f"\n\n{main_block(ordered, style)}"
        path = self._new_path(model, "dist", "dist_values_kvstore")
        header = _header(text, imports_of(source + main))
        return self._placed(GeneratedTest(path, ordered[0].name, source, header, main), None)

    def _neighbours(self, group: str, recipe: Recipe, near: str) -> list[Cell]:
        """The cells of that kind, those whose file suits the test best first."""
        return sorted(
            (cell for cell in self._cells if cell.id.startswith(f"{group}/")),
            key=lambda cell: (
                cell.file != near,
                ("nccl" in cell.file) != (recipe.store == "nccl"),
                cell.driver is not Driver.PYTEST,
                "kvstore" not in cell.file,
                len(cell.file),
            ),
        )

    def _can_hold(self, cell: Cell) -> bool:
        file = self._subject.head.file(cell.file)
        content = self._head.source(cell.file)
        is_patchable = (
            content is not TOO_LARGE and unified_patch(cell.file, None, content) is not None
        )
        return cell.driver is Driver.PYTEST and file is not None and is_patchable

    def _usual_folder(self, group: str) -> str:
        own = "tests/gpu" if group == "gpu" else "tests"
        return _USUAL_FOLDERS[group] if self._scope.contains_mxnet else own

    def _new_path(self, model: str, group: str, stem: str) -> str:
        """Beside the `model`, and named so that the matrix finds it."""
        folder = str(PurePosixPath(model).parent) if model else self._usual_folder(group)
        end = "_gpu" * (group == "gpu")
        names = (f"{stem}{n if n > 1 else ''}{end}.py" for n in itertools.count(1))
        paths = (str(PurePosixPath(folder, name)) for name in names)
        return next(path for path in paths if path not in self._head.entries)

    def _text(self, path: str) -> str:
        """A file to imitate. One that is too large sets no style."""
        source = self._head.source(path)
        return "" if source is TOO_LARGE else source.decode(errors="replace")

    def _placed(self, test: GeneratedTest, content: bytes | None) -> Draft | None:
        patched = with_test(content, test)
        if (patch := unified_patch(test.path, content, patched)) is None:
            return None
        own = [cell for cell in self._cells if cell.file == test.path]
        cells = own or cells_of_file(self._scope, test.path, patched.decode(errors="replace"))
        return Draft(test, patch, content, next(iter(cells), None), tuple(cells))

    def _style(self, stores: Sequence[str], text: str, home: str | None) -> Style:
        """`text` is the file to imitate. Only a `home` has anything imported already."""
        file = self._subject.head.file(home)
        top = file.module.tree.body if file else ()
        aliases = (alias for node in top if isinstance(node, ast.Import) for alias in node.names)
        uses_pytest = "import pytest" in text
        new = {"mxnet as mx", "numpy as np", *["pytest"] * uses_pytest}
        imported = {ast.unparse(alias) for alias in aliases} if file else new
        has_own_runner = is_distributed(stores[0]) or (file and lists_its_tests(text.encode()))
        helpers = {
            alias.name
            for node in top
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
            if not alias.asname and (node.module == "mxnet.test_utils" or alias.name == "with_seed")
        }
        test_utils = self._head.read(f"{self._scope.config.paths.package}/test_utils.py")
        code = text.replace('"""', "")
        settings, large = self._sizes(stores)
        return Style(
            settings,
            frozenset(imported),
            uses_pytest=uses_pytest,
            quote='"' if code.count('"') > code.count("'") else "'",
            large=large,
            helpers=frozenset(helpers),
            has_environment="environment" in helpers or defines(test_utils, "environment"),
            parametrises="pytest" in imported and not has_own_runner,
        )

    def _sizes(self, stores: Sequence[str]) -> tuple[dict[str, str], tuple[int, int]]:
        """The variables to set, as this commit names them, and a shape past the bounds.

        The commit's own bound is what users meet, so it stays unless an array past it is costly.
        """
        kinds = {
            "tree" if "+tree" in store else "p3" if store == "p3" else "plain" for store in stores
        }
        bounds = [self._subject.head.resolver.native.size_bound(kind) for kind in sorted(kinds)]
        settings = {USE_TREE: "1"} if "tree" in kinds else {}
        if all(int(LOWERED_BOUND) <= bound.default <= _MOST_ELEMENTS for bound in bounds):
            # Odd, so that it does not split evenly over threads or servers.
            side = (math.isqrt(max(bound.default for bound in bounds)) + 1) | 1
            return settings, (side, side + 2)
        return settings | {bound.variable: LOWERED_BOUND for bound in bounds}, Style.large

    def _gpu_count(self) -> str:
        if not self._scope.contains_mxnet:
            return GPU_COUNT_BY_FILE["context.py"]
        for name, call in GPU_COUNT_BY_FILE.items():
            if defines(self._head.read(f"{self._scope.config.paths.package}/{name}"), "num_gpus"):
                return call
        return "len(mx.test_utils.list_gpus())"


def _header(model: str, imports: Iterable[str]) -> str:
    """The start of a new file, with the licence of the file beside it."""
    comment = _LEADING_COMMENT.match(model)
    licence = f"{comment[1]}\n" if comment and "Licen" in comment[1] else ""
    groups = itertools.groupby(imports, lambda line: line.endswith(("mx", "np", "pytest")))
    return licence + "\n\n".join("\n".join(lines) for _, lines in groups) + "\n\n\n"
