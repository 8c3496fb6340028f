"""Hands over the sequence that a conformance cell failed on, as a test of the repository's own."""

import ast
import itertools
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from checks.analysis.python.source import parse_source
from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE
from checks.change.patches import unified_patch
from checks.coverage.generation.placement import defines, insertions, with_test
from checks.coverage.generation.proving import ProofCells, prove
from checks.coverage.trials import Trials
from checks.failures.causes import Group
from checks.failures.findings import Offer
from checks.model.behaviours import GeneratedTest, Proof
from checks.model.cells import Cell, Driver, Trial
from checks.model.failures import Failure
from checks.model.results import Cause, CellResult
from checks.mxnet.facts import P3
from checks.plan.cells import all_cells
from checks.plan.discovery import uses_p3
from checks.run.rig import TestRig

# Each costs up to four short runs.
_TRIES_PER_CAUSE, _TRIES_PER_REVIEW = 4, 10
_IMPORTS = {
    "os": "import os",
    "tempfile": "import tempfile",
    "mock": "from unittest import mock",
    "mx": "import mxnet as mx",
    "np": "import numpy as np",
}
# All that the suite writes. The code under test could have forged the text.
_NODES = (
    *(ast.Module, ast.Assign, ast.Expr, ast.Assert, ast.If, ast.With, ast.withitem, ast.Call),
    *(ast.keyword, ast.Attribute, ast.Name, ast.Constant, ast.List, ast.Tuple, ast.Dict),
    *(ast.Compare, ast.Eq, ast.UnaryOp, ast.USub, ast.Load, ast.Store),
)
_CALLED = re.compile(
    r"(kv|optimizer)\.\w+|mx\.(kv\.create|optimizer\.create|nd\.(full|array|waitall)|[cg]pu)"
    r"|np\.(full|resize)|.+\.(asnumpy|tostype)|mock\.patch\.dict|tempfile\.NamedTemporaryFile"
    r"|assert_allclose"
)
_LICENCE = re.compile(r"(?:#!.*\n\s*)?((?:#.*\n)+)")


class RegressionTests:
    """The writer of regression tests for one review. It offers only those that it has run."""

    def __init__(self, rig: TestRig, cells: Sequence[Cell]) -> None:
        self._rig = rig
        self._cells = {cell.id: cell for cell in cells if cell.driver is Driver.CONFORMANCE}
        self._tries = iter(range(_TRIES_PER_REVIEW))
        self._offered: set[str] = set()

    def offer(self, group: Group) -> Offer | None:
        scope, trials = self._rig.scope, Trials(self._rig)
        candidates = itertools.islice(self._candidates(group), _TRIES_PER_CAUSE)
        for (cell, failure, body), _ in zip(candidates, self._tries, strict=False):
            test = written(scope, cell, failure, body, self._offered)
            content = scope.change.head.read(test.path)
            if (patch := unified_patch(test.path, content, with_test(content, test))) is None:
                continue
            self._rig.host.progress(f"Trying the regression test {test.name}")
            before = scope.change.base.read(test.path)
            runs = ProofCells(_holding(cell, test, content), _holding(cell, test, before))
            result = prove(scope, trials, runs, ())
            # With other values, it could have met another of the change's faults.
            if result.proof is Proof.FINDS_A_BUG and result.failure:
                if result.failure.error_type == failure.error_type:
                    self._offered |= {test.name} if content else {test.name, test.path}
                    return Offer(replace(test, proof=Proof.FINDS_A_BUG), patch)
        return None

    def _candidates(self, group: Group) -> Iterator[tuple[Cell, Failure, str]]:
        """A test that needs neither servers nor GPUs is worth most."""
        failed = [
            (cell, case.failure)
            for case in group.cases
            if isinstance(result := case.source, CellResult) and result.cause is Cause.NEW
            if (cell := self._cells.get(result.id)) and not cell.backend
            if case.failure.regressions
        ]
        failed.sort(key=lambda f: (f[0].gpus, f[0].workers, len(f[1].regressions[0])))
        bodies = ((*f, body) for f in failed for body in f[1].regressions if is_plain(body))
        return iter({body: (cell, failure, body) for cell, failure, body in bodies}.values())


def is_plain(body: str) -> bool:
    """Whether it only makes arrays, calls a store and compares the results."""
    source = parse_source(body.encode(errors="replace"))
    nodes = list(itertools.islice(ast.walk(source.tree), 5000)) if source.tree else []
    if source.error or not 1 < len(nodes) < 5000 or "__" in body or "#" in body:
        return False
    try:
        called = [ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)]
    except RecursionError:
        return False
    stored = [n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store)]
    values = [node.value for node in nodes if isinstance(node, ast.Assign)]
    return (
        all(isinstance(node, _NODES) for node in nodes)
        and all(map(_CALLED.fullmatch, called))
        and all(isinstance(node, ast.Name) and node.id not in _IMPORTS for node in stored)
        and all(isinstance(value, ast.Call) for value in values)
    )


def written(
    scope: Scope, cell: Cell, failure: Failure, body: str, taken: set[str]
) -> GeneratedTest:
    """In the repository's file for that kind of store, or in a new one if it needs servers."""
    head = scope.change.head
    operations = [name for name in failure.operations if name.isidentifier() and name.isascii()]
    what = "_".join([name for name in operations if name != "init"][-3:] or ["init"])
    model = _neighbour(scope, cell)
    text = head.source(model.file) if model else b""
    if text is TOO_LARGE:
        # It can be neither imitated nor added to.
        text = b""
    is_home = model and model.driver is Driver.PYTEST and not cell.workers and text
    path = model.file if model and is_home else _new_path(scope, cell, model, what, taken)
    names = (f"test_{what}_regression{f'_{n}' * (n > 1)}" for n in itertools.count(1))
    name = next(name for name in names if name not in taken and not defines(text, name))
    style = text.decode(errors="replace")
    known = _top_level_imports(text) if is_home else set()
    compare = "np.testing.assert_allclose"
    if "from mxnet.test_utils import assert_almost_equal" in known:
        compare = "assert_almost_equal"
    body = body.replace("assert_allclose(", f"{compare}(")
    needed = [line for n, line in _IMPORTS.items() if re.search(rf"(?<![\w.]){n}\.", body)]
    local = [line for line in needed if line not in known] if is_home else []
    is_seeded = "from common import with_seed" in known and "@with_seed()" in style
    source = "@with_seed()\n" * is_seeded + f"def {name}():\n"
    source += textwrap.indent("\n".join((*local, body)), "    ") + "\n"
    comment = _LICENCE.match(style)
    licence = f"{comment[1]}\n" if comment and "Licen" in comment[1] else ""
    footer = f"\n\nif __name__ == '__main__':\n    {name}()\n" if cell.workers else ""
    bare = style.replace('"""', "")
    if bare.count('"') > bare.count("'"):
        source, footer = source.replace("'", '"'), footer.replace("'", '"')
    header = "\n".join(needed if not is_home else _IMPORTS.values())
    return GeneratedTest(path, name, source, f"{licence}{header}\n\n\n", footer)


def _neighbour(scope: Scope, cell: Cell) -> Cell | None:
    group = "gpu/" if cell.gpus else "dist/" if cell.workers else "unit/"
    own = [
        other
        for other in all_cells(scope, scope.change.head)
        if other.id.startswith(group) and bool(other.workers) == bool(cell.workers)
        if scope.change.head.has_file(other.file) and not (other.is_found or other.backend)
    ]
    return min(
        own,
        key=lambda c: (c.driver is not Driver.PYTEST, "kvstore" not in c.file, len(c.file)),
        default=None,
    )


def _new_path(scope: Scope, cell: Cell, model: Cell | None, what: str, taken: set[str]) -> str:
    """Named so that the matrix finds it, and runs it on the right store."""
    if cell.workers:
        usual, stem = "tests/nightly", f"dist_{'device_' * bool(cell.gpus)}{what}_kvstore"
    else:
        usual, stem = f"tests/python/{'gpu' if cell.gpus else 'unittest'}", f"test_kvstore_{what}"
    folder = PurePosixPath(model.file).parent if model else PurePosixPath(usual)
    end = "_custom" * uses_p3(cell)
    paths = (str(folder / f"{stem}{str(n) * (n > 1)}{end}.py") for n in itertools.count(1))
    return next(p for p in paths if p not in scope.change.head.entries and p not in taken)


def _top_level_imports(content: bytes) -> set[str]:
    """Each name as a statement of its own."""
    tree, found = parse_source(content).tree, set[str]()
    for node in tree.body if tree else ():
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            found |= {f"{start}import {ast.unparse(alias)}" for alias in node.names}
    return found


def _holding(failed: Cell, test: GeneratedTest, content: bytes | None) -> Cell:
    """A cell like the one that failed, which runs the test and nothing else."""
    added = tuple((test.path, *insertion) for insertion in insertions(content, test))
    return replace(
        failed,
        id=f"{failed.id}/regression",
        file=test.path,
        args=(),
        driver=Driver.SCRIPT if failed.workers else Driver.PYTEST,
        environment=P3 if uses_p3(failed) else (),
        trial=Trial(tests=() if failed.workers else (test.name,), insertions=added),
    )
