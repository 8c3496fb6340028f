"""Accounts for all that the base ran, and withholds a pass from a check in which nothing passed."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from checks.analysis.definitions import function_bodies, shadowed_tests
from checks.analysis.scope import NATIVE_SUFFIXES, Scope
from checks.change.commit import Commit
from checks.change.diff import Change
from checks.model.cells import Cell, Driver, needs_gpu
from checks.model.errors import CutShort, RunnerError, describe
from checks.model.phrases import code, listing
from checks.model.results import CellResult, Outcome
from checks.outcomes.attempt import Attempt
from checks.plan.cells import all_cells, base_twin
from checks.plan.planner import Plan, fitted, is_required
from checks.run.rig import TestRig
from checks.verdict.losses import (
    Bodies,
    Gains,
    Losses,
    find_losses,
    gains,
    may_run_less,
    passes_over_assertions,
    runs_elsewhere,
    tally,
    unseen_tests,
)


class Accounting:
    """The comparison of what a change's cells ran at its two commits, once all have run.

    A test may have moved to any cell, so no cell can be judged alone.
    """

    def __init__(self, rig: TestRig, plan: Plan, results: Mapping[str, CellResult]) -> None:
        self._rig = rig
        self._scope = rig.scope
        self._plan = plan
        self._results = results
        self._ran = [
            cell
            for cell in plan.runnable
            if cell.id in results and cell.driver is not Driver.BENCH and not cell.emulated
            if results[cell.id].outcome not in (Outcome.NOT_RUN, Outcome.ERROR)
            or not results[cell.id].required
        ]

    def all_with_losses(self, results: Sequence[CellResult]) -> list[CellResult]:
        def run_base(pair: tuple[Cell, Cell | None]) -> None:
            with suppress(RunnerError, OSError):
                if pair[1] and self._is_compared(*pair):
                    self._attempt(self._scope.change.base, pair[1])

        due = {result.id for result in results if _may_have_losses(result)}
        cells = [cell for cell in self._ran if cell.id in due]
        self._rig.side_by_side(run_base, [(cell, self._twin(cell)) for cell in cells])
        return list(map(self.with_losses, results))

    def with_losses(self, result: CellResult) -> CellResult:
        cell = next((cell for cell in self._ran if cell.id == result.id), None)
        if cell is None or not _may_have_losses(result):
            return result
        try:
            losses, shadowed = self._confirmed_losses(cell), self._newly_shadowed(cell)
        except (RunnerError, OSError) as error:
            outcome = Outcome.NOT_RUN if isinstance(error, CutShort) else Outcome.ERROR
            return replace(result, outcome=outcome, cause=None, reason=describe(error))
        if not (losses or shadowed):
            return result
        return replace(
            result,
            outcome=Outcome.NOT_RUN,
            cause=None,
            reason=_explained(self._scope.change, cell, losses, shadowed),
            required=is_required(self._scope, cell),
            failures=(),
            gone=tuple(sorted({*losses.tests, *shadowed})),
        )

    def moved_cells(self) -> Iterator[str]:
        """The ids of the cells that the head lacks, but whose tests all run in others."""
        base = self._scope.change.base
        for cell in self._plan.removed if self._ran else ():
            placed, obstacle = fitted(base, cell, self._plan.hardware)
            try:
                can_run = self._gains != Gains() and not (obstacle or placed.emulated)
                attempt = self._attempt(base, placed) if can_run else None
            except (RunnerError, OSError):
                continue
            if attempt and runs_elsewhere(cell, attempt, self._gains, *self._bodies):
                yield cell.id

    def _confirmed_losses(self, cell: Cell) -> Losses:
        """What a test runs may depend on chance, so a loss must show with a second seed too."""
        if not self._is_compared(cell, self._twin(cell)):
            return Losses()
        base, head = self._attempts(cell)
        if head and (not base or base.outcome in (Outcome.ERROR, Outcome.TIMED_OUT)):
            if unseen := self._unseen_tests(cell, head):
                return unseen
            base = base if base and base.outcome is Outcome.TIMED_OUT else None
        if head is None or not find_losses(cell, base, head, Gains(), {}, {}):
            return Losses()
        old, new = self._bodies
        find: Callable[..., Losses] = partial(find_losses, gained=self._gains, old=old, new=new)
        if not (losses := find(cell, base, head)):
            return losses
        base_again, head_again = self._attempts(cell, 1)
        if not head_again or head_again.outcome is not head.outcome:
            return losses
        is_alike = base and base_again and base_again.outcome is base.outcome
        return losses & find(cell, base_again if is_alike else base, head_again)

    def _is_compared(self, cell: Cell, twin: Cell | None) -> bool:
        """The base is run only where the head's own run leaves room for a loss."""
        change = self._scope.change
        if not twin or self._known(change.base, twin):
            return True
        if (head := self._attempt(change.head, cell)) is None:
            return False
        impact = self._rig.prepared().launcher.checkouts.impacts.of(cell)
        # An emulated cell proves nothing of a GPU, but does show that an assertion still runs.
        siblings = (c for c in self._plan.runnable if c.file == cell.file)
        of_file = [head, *filter(None, (self._known(change.head, c) for c in siblings))]
        return may_run_less(cell, impact, head) or passes_over_assertions(cell, head, of_file)

    def _known(self, commit: Commit, cell: Cell) -> Attempt | None:
        """Without a lease, which a cell on cards needs even to be looked up."""
        if cell.gpus and not cell.emulated:
            return None
        return self._rig.prepared().runner_for(cell, ()).known(commit, cell)

    def _twin(self, cell: Cell) -> Cell | None:
        return base_twin(self._scope, cell, self._base_cells)

    def _unseen_tests(self, cell: Cell, head: Attempt) -> Losses:
        change = self._scope.change
        path = change.base_path(cell.file) if cell.driver is Driver.PYTEST else None
        if not path or head.stopped_early:
            return Losses()
        defined = _run_by(cell, function_bodies(change.base, [path]))
        ran = tally(cell, head)
        if not unseen_tests(defined, ran, Gains(), {}, {}):
            return Losses()
        return unseen_tests(defined, ran, self._gains, *self._bodies)

    def _newly_shadowed(self, cell: Cell) -> list[str]:
        change = self._scope.change
        if not (file := change.file_at(cell.file)):
            return []
        before, after = (
            Counter(shadowed_tests(commit.source(path)))
            for commit, path in ((change.base, file.old_path or ""), (change.head, cell.file))
        )
        return sorted(_run_by(cell, after - before))

    def _attempts(self, cell: Cell, repeat: int = 0) -> tuple[Attempt | None, Attempt | None]:
        change, twin = self._scope.change, self._twin(cell)
        base = self._attempt(change.base, twin, repeat) if twin else None
        return base, self._attempt(change.head, cell, repeat)

    def _attempt(self, commit: Commit, cell: Cell, repeat: int = 0) -> Attempt | None:
        prepared = self._rig.prepared()
        if prepared.obstacle or (commit is self._scope.change.base and prepared.base_problem):
            return None
        if not repeat and (known := self._known(commit, cell)):
            return known
        with self._rig.lease(cell) as launcher:
            if launcher.lacking_backend(cell) or launcher.lacks_program(commit, cell):
                return None
            return launcher.run_once_for_all(commit, cell, repeat)

    @cached_property
    def _base_cells(self) -> list[Cell]:
        return all_cells(self._scope, self._scope.change.base)

    @cached_property
    def _gains(self) -> Gains:
        compared = (cell for cell in self._ran if self._is_compared(cell, self._twin(cell)))
        pairs = ((cell, *self._attempts(cell)) for cell in compared)
        return gains((tally(cell, base), tally(cell, head)) for cell, base, head in pairs)

    @cached_property
    def _bodies(self) -> tuple[Bodies, Bodies]:
        scope = self._scope
        paths = [
            path
            for file in scope.files
            for path in file.paths
            if scope.is_test(path) and path.endswith((".py", *NATIVE_SUFFIXES))
        ]
        return function_bodies(scope.change.base, paths), function_bodies(scope.change.head, paths)


def _may_have_losses(result: CellResult) -> bool:
    return not (result.is_blamed or result.is_missing or result.is_quarantined)


def _run_by(cell: Cell, names: Iterable[str]) -> list[str]:
    """Of the functions and classes in its file, those that the cell does not leave out."""
    own = {part for test in cell.tests for part in test.split("::")}
    return [name for name in names if not own or name in own]


def _explained(change: Change, cell: Cell, losses: Losses, shadowed: Sequence[str]) -> str:
    def names(tests: Sequence[str]) -> str:
        return listing([code(test, 100) for test in tests], limit=3)

    if shadowed:
        return f"a later definition hides {names(shadowed)}. Give each test a name of its own"
    if losses.tests and cell.driver is not Driver.SCRIPT:
        return f"it no longer runs {names(sorted(losses.tests))}, which the base runs"
    if losses.lines:
        first, *others = sorted(losses.lines)
        path, line = change.place_at_head(cell.file, first)
        place, more = (
            code(f"{path}:{line}" if line else path),
            f" and {len(others)} more" * bool(others),
        )
        return f"it no longer gets past the assertion at {place}{more}, as the base does"
    if losses.tests:
        return f"it runs no assertion of {names(sorted(losses.tests))}, and the base does"
    return "it ends without running any assertion"


def with_evidence_required(scope: Scope, cells: Sequence[CellResult]) -> tuple[CellResult, ...]:
    """A failure or a skip that the base has too is excused only where something passed."""

    def is_counted(cell: CellResult, on_gpu: bool) -> bool:
        is_test = not cell.id.startswith("bench/") and cell.id not in optional
        return is_test and needs_gpu(cell.id) == on_gpu

    unrun = {cell.id for cell in cells if cell.outcome is Outcome.NOT_RUN and not cell.required}
    known = all_cells(scope, scope.change.head) if unrun else ()
    optional, empty = {cell.id for cell in known if cell.backend} & unrun, set()
    for on_gpu in (False, True) if scope.config.gpu.check else (False,):
        own = [cell for cell in cells if is_counted(cell, on_gpu)]
        if not any(
            cell.outcome is Outcome.PASSED or cell.tests_passed or cell.is_blamed or cell.is_missing
            for cell in own
        ):
            empty |= {cell.id for cell in own}
    because = "; nothing passed in this check, so it proves nothing"
    return tuple(
        replace(cell, reason=cell.reason + because, required=True, proves_nothing=True)
        if cell.id in empty
        else cell
        for cell in cells
    )
