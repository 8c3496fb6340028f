"""Accounts for all that the base ran, once every cell has been judged.

A test may have moved to any cell, so no cell can be accounted for alone.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from checks.model.cells import Cell, Driver
from checks.model.judgements import Gap, Missing
from checks.model.phrases import code, listing
from checks.model.results import Cause, CellResult, Outcome
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending
from checks.verdict.evidence import Attempts, Evidence, Lacking, Need, Side
from checks.verdict.facts import Facts
from checks.verdict.judge import with_stake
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


@dataclass(frozen=True)
class Ledger:
    """What reading a change tells about its cells and their tests.

    `facts` are by cell. `defined` gives the functions that a file had at the base, and `shadowed`
    the tests that a later definition hides only at the head. `old` and `new` are the functions of
    the changed test files. `removed` are the base's cells that the head lacks, and that can run.
    """

    cells: Sequence[Cell]
    facts: Mapping[str, Facts]
    defined: Callable[[str], Collection[str]] = lambda path: ()
    shadowed: Callable[[str], Collection[str]] = lambda path: ()
    old: Bodies = field(default_factory=dict)
    new: Bodies = field(default_factory=dict)
    removed: Sequence[Cell] = ()
    place_at_head: Callable[[str, int], tuple[str, int | None]] = lambda path, line: (path, line)


@dataclass(frozen=True)
class Accounts:
    """The cells' results with their losses, and the removed cells whose tests all run in others."""

    results: Sequence[CellResult]
    moved: Sequence[str] = ()


def account(
    results: Sequence[CellResult], kept: Sequence[CellResult], attempts: Attempts, ledger: Ledger
) -> Accounts | set[Need]:
    """`kept` are the results of an earlier run, which may hold moved tests but are not changed."""
    accountant = _Accountant([*kept, *results], attempts, ledger)
    accounted, moved, needs = [], [], set()
    for result in results:
        try:
            accounted.append(accountant.with_losses(result))
        except Lacking as lacking:
            needs.add(lacking.need)
    for cell in ledger.removed:
        try:
            if accountant.has_moved(cell):
                moved.append(cell.id)
        except Lacking as lacking:
            needs.add(lacking.need)
    return needs or Accounts(accounted, moved)


def may_have_losses(result: CellResult) -> bool:
    return not (result.is_blamed or result.is_missing or result.is_quarantined)


def unreached_edits(
    cells: Sequence[Cell], results: Sequence[CellResult], edited: Collection[str]
) -> Iterator[Gap]:
    """An old failure excuses itself, but not the edits that it keeps from running."""
    scripts = {cell.id for cell in cells if cell.driver is Driver.SCRIPT}
    for path in dict.fromkeys(cell.file for cell in results if cell.file in edited):
        own = [cell for cell in results if cell.file == path and not cell.is_missing]
        # pytest carries on after a failed test. A script does not, and nothing does after a crash.
        stopped = (cell.id in scripts or cell.outcome is not Outcome.FAILED for cell in own)
        if own and all(cell.cause is Cause.PREEXISTING for cell in own) and all(stopped):
            yield Gap(
                Missing.UNRUN_CODE,
                f"{code(path)} stops at a failure that the base has too, so this change's edits "
                "to it may not have run. Fix that failure first.",
                (path,),
            )


class _Unstarted(Exception):
    """The signal that an attempt which the accounts need could not even be started."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt


class _Accountant:
    """The comparison of what the cells ran at the two commits, from the attempts so far."""

    def __init__(self, results: Sequence[CellResult], attempts: Attempts, ledger: Ledger) -> None:
        self._attempts = attempts
        self._ledger = ledger
        counted = {result.id for result in results if result.has_run or not result.is_missing}
        self._ran = {
            cell.id: cell
            for cell in ledger.cells
            if cell.id in counted and cell.driver is not Driver.BENCH and not cell.emulated
        }

    def with_losses(self, result: CellResult) -> CellResult:
        if not (cell := self._ran.get(result.id)) or not may_have_losses(result):
            return result
        is_required = self._ledger.facts[cell.id].stakes.is_required
        try:
            losses = self._confirmed_losses(cell)
        except _Unstarted as unstarted:
            attempt = unstarted.attempt
            why = Missing.RUNNER_ERROR if attempt.outcome is Outcome.ERROR else Missing.STOPPED
            result = replace(result, outcome=attempt.outcome, cause=None, reason=attempt.reason)
            return with_stake(replace(result, judgement=why), is_required)
        shadowed = sorted(_run_by(cell, self._ledger.shadowed(cell.file)))
        if not (losses or shadowed):
            return result
        lost = replace(
            result,
            judgement=Missing.LOST,
            outcome=Outcome.NOT_RUN,
            cause=None,
            reason=self._explained(cell, losses, shadowed),
            failures=(),
            gone=tuple(sorted({*losses.tests, *shadowed})),
        )
        return with_stake(lost, is_required)

    def has_moved(self, cell: Cell) -> bool:
        try:
            base = self._attempt(cell, Side.BASE) if self._gains != Gains() else None
        except _Unstarted:
            return False
        return bool(base and runs_elsewhere(cell, base, self._gains, *self._bodies))

    def _confirmed_losses(self, cell: Cell) -> Losses:
        """What a test runs may depend on chance, so a loss must show with a second seed too."""
        if not self._is_compared(cell):
            return Losses()
        base, head = self._pair(cell)
        if head and (not base or base.outcome in (Outcome.ERROR, Outcome.TIMED_OUT)):
            if unseen := self._unseen_tests(cell, head):
                return unseen
            base = base if base and base.outcome is Outcome.TIMED_OUT else None
        # Gains take the base of every compared cell, so they are asked for only if they may matter.
        if head is None or not find_losses(cell, base, head, Gains(), {}, {}):
            return Losses()
        if not (losses := find_losses(cell, base, head, self._gains, *self._bodies)):
            return losses
        base_again, head_again = self._pair(cell, 1)
        if not head_again or head_again.outcome is not head.outcome:
            return losses
        if base and base_again and base_again.outcome is base.outcome:
            base = base_again
        return losses & find_losses(cell, base, head_again, self._gains, *self._bodies)

    def _is_compared(self, cell: Cell) -> bool:
        """The base is run only where the head's own run leaves room for a loss."""
        if Need(cell.id, Side.BASE) in self._attempts:
            return True
        if (head := self._attempt(cell, Side.HEAD)) is None:
            return False
        # An emulated cell proves nothing of a GPU, but does show that an assertion still runs.
        siblings = (Need(c.id, Side.HEAD) for c in self._ledger.cells if c.file == cell.file)
        of_file = list(filter(None, map(self._attempts.get, siblings)))
        impact = self._ledger.facts[cell.id].impact
        return may_run_less(cell, impact, head) or passes_over_assertions(cell, head, of_file)

    def _unseen_tests(self, cell: Cell, head: Attempt) -> Losses:
        if cell.driver is not Driver.PYTEST or head.stopped_early:
            return Losses()
        defined, ran = _run_by(cell, self._ledger.defined(cell.file)), tally(cell, head)
        if not unseen_tests(defined, ran, Gains(), {}, {}):
            return Losses()
        return unseen_tests(defined, ran, self._gains, *self._bodies)

    def _pair(self, cell: Cell, repeat: int = 0) -> tuple[Attempt | None, Attempt | None]:
        return self._attempt(cell, Side.BASE, repeat), self._attempt(cell, Side.HEAD, repeat)

    def _attempt(self, cell: Cell, side: Side, repeat: int = 0) -> Attempt | None:
        attempt = Evidence(cell.id, self._attempts).at(side, repeat)
        if attempt and attempt.ending is Ending.UNSTARTED:
            raise _Unstarted(attempt)
        return attempt

    @cached_property
    def _gains(self) -> Gains:
        pairs = ((c, *self._pair(c)) for c in self._ran.values() if self._is_compared(c))
        return gains((tally(cell, base), tally(cell, head)) for cell, base, head in pairs)

    @property
    def _bodies(self) -> tuple[Bodies, Bodies]:
        return self._ledger.old, self._ledger.new

    def _explained(self, cell: Cell, losses: Losses, shadowed: Sequence[str]) -> str:
        def names(tests: Iterable[str]) -> str:
            return listing([code(test, 100) for test in sorted(tests)], limit=3)

        if shadowed:
            return f"a later definition hides {names(shadowed)}. Give each test a name of its own"
        if losses.tests and cell.driver is not Driver.SCRIPT:
            return f"it no longer runs {names(losses.tests)}, which the base runs"
        if losses.lines:
            first, *others = sorted(losses.lines)
            path, line = self._ledger.place_at_head(cell.file, first)
            place = code(f"{path}:{line}" if line else path)
            more = f" and {len(others)} more" if others else ""
            return f"it no longer gets past the assertion at {place}{more}, as the base does"
        if losses.tests:
            return f"it runs no assertion of {names(losses.tests)}, and the base does"
        return "it ends without running any assertion"


def _run_by(cell: Cell, names: Iterable[str]) -> list[str]:
    """Of the functions and classes in its file, those that the cell does not leave out."""
    own = {part for test in cell.tests for part in test.split("::")}
    return [name for name in names if not own or name in own]
