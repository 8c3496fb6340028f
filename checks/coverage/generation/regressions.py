"""Hands over the sequence that a conformance cell failed on, as a test of the repository's own."""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from checks.analysis.python.source import parse_source
from checks.analysis.scope import Scope
from checks.analysis.store_table import store_table
from checks.coverage.generation.destinations import Destination, Draft
from checks.coverage.generation.proving import plan_in, prove
from checks.coverage.generation.style import IMPORTS, Sketch, laid_out
from checks.coverage.trials import Trials, mutated, with_splice
from checks.failures.causes import Group
from checks.failures.findings import Offer
from checks.model.behaviours import Proof
from checks.model.cells import Cell, Driver
from checks.model.failures import Failure
from checks.model.lines import Mutant
from checks.model.results import Cause, CellResult, Outcome
from checks.plan.conformance import trains
from checks.plan.discovery import uses_p3
from checks.run.rig import TestRig
from checks.verdict.lines import Runners

# Each costs up to four short runs.
_TRIES_PER_CAUSE, _TRIES_PER_REVIEW = 4, 10
_PROGRAMS_PER_MUTANT = 20
# All that the suite writes. The code under test could have forged the text.
_NODES = (
    *(ast.Module, ast.Assign, ast.Expr, ast.Assert, ast.If, ast.With, ast.withitem, ast.Call),
    *(ast.keyword, ast.Attribute, ast.Name, ast.Constant, ast.List, ast.Tuple, ast.Dict),
    *(ast.Compare, ast.Eq, ast.UnaryOp, ast.USub, ast.Load, ast.Store),
)
_CALLED = re.compile(
    r"(kv|optimizer)\.\w+|mx\.(kv\.create|optimizer\.create|nd\.(full|array|waitall)|[cg]pu)"
    r"|np\.(array|full|resize)|.+\.(asnumpy|tostype)|mock\.patch\.dict|tempfile\.NamedTemporaryFile"
    r"|assert_allclose"
)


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
            if not (draft := _drafted(scope, cell, failure, body, self._offered)):
                continue
            plan = plan_in(scope, _running(scope, cell, draft.test.path), draft)
            result = prove(trials, plan)
            # With other values, it could have met another of the change's faults.
            if result.proof is Proof.FINDS_A_BUG and result.failure:
                if result.failure.error_type == failure.error_type:
                    test = replace(draft.test, proof=Proof.FINDS_A_BUG)
                    self._offered |= {test.name, test.path}
                    return Offer(test, draft.patch, plan.head)
        return None

    def killing(self, mutant: Mutant, runners: Sequence[Runners]) -> Offer | None:
        """The sequence on which the suite notices a mutant, if it passes without that edit."""
        scope, trials = self._rig.scope, Trials(self._rig)
        own = [r for r in runners if r.cell.driver is Driver.CONFORMANCE and not trains(r.cell)]
        if not (usable := [r for r in own if not (r.cell.gpus or r.cell.backend)]):
            return None
        head, by = (
            scope.change.head,
            min(usable, key=lambda r: (r.cell.workers, r.attempt.cpu_seconds)),
        )
        tests = [test for test in by.tests if test][:_PROGRAMS_PER_MUTANT] or [""]
        wrong = trials.run(head, mutated(by.cell, by.attempt, mutant.splice, tests))
        bodies = ((f, body) for f in wrong.failures for body in f.regressions if is_plain(body))
        for failure, body in itertools.islice(bodies, _TRIES_PER_CAUSE):
            draft = _drafted(scope, by.cell, failure, body, self._offered)
            cell = draft and plan_in(scope, _running(scope, by.cell, draft.test.path), draft).head
            if draft and cell and trials.run(head, cell).outcome is Outcome.PASSED:
                if trials.run(head, with_splice(cell, mutant.splice)).outcome.is_failure:
                    self._offered |= {draft.test.name, draft.test.path}
                    return Offer(replace(draft.test, proof=Proof.VERIFIED), draft.patch)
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
        and all(isinstance(node, ast.Name) and node.id not in IMPORTS for node in stored)
        and all(isinstance(value, ast.Call) for value in values)
    )


def _drafted(
    scope: Scope, cell: Cell, failure: Failure, body: str, taken: set[str]
) -> Draft | None:
    operations = [name for name in failure.operations if name.isidentifier() and name.isascii()]
    what = "_".join([name for name in operations if name != "init"][-3:] or ["init"])
    # A new file is named so that it is found as a cell, and is run on the right store.
    stem = f"test_kvstore_{what}"
    if cell.workers:
        stem = f"dist_device_{what}_kvstore" if cell.gpus else f"dist_{what}_kvstore"
    ending = "_custom" if uses_p3(cell) else ""
    destination = Destination(
        scope, cell.args[0], stem, on_gpu=bool(cell.gpus), ending=ending, taken=taken
    )
    style = replace(destination.style, parametrises=False)
    compare = "np.testing.assert_allclose"
    if "assert_almost_equal" in style.helpers:
        compare = "assert_almost_equal"
    lines = body.replace("assert_allclose(", f"{compare}(").splitlines()
    name = destination.free_name(f"test_{what}_regression")
    return destination.draft(name, laid_out(name, Sketch("", {}, lines), style))


def _running(scope: Scope, failed: Cell, path: str) -> Cell:
    """A cell like the one that failed, which runs that file."""
    return replace(
        failed,
        id=f"{failed.id}/regression",
        file=path,
        args=(),
        tests=(),
        driver=Driver.SCRIPT if failed.workers else Driver.PYTEST,
        environment=store_table(scope)[failed.args[0]].environment if failed.workers else (),
    )
