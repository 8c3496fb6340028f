"""Makes the attempts that `account` asks for, until all that the base ran is accounted for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, partial

from checks.analysis.definitions import function_bodies, shadowed_tests
from checks.analysis.scope import NATIVE_SUFFIXES, Scope
from checks.change.diff import Change
from checks.model.cells import Cell, Driver
from checks.model.errors import CutShort, RunnerError, describe
from checks.model.results import CellResult, Outcome
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending
from checks.plan.planner import Plan, fitted
from checks.run.executor import CellExecutor
from checks.run.rig import TestRig
from checks.verdict.account import Accounts, Ledger, account, may_have_losses
from checks.verdict.evidence import Need


def accounts_of(
    rig: TestRig, plan: Plan, results: Sequence[CellResult], kept: Sequence[CellResult]
) -> Accounts:
    is_due = any(map(may_have_losses, results)) or (plan.removed and (results or kept))
    if not (is_due and rig.is_usable):
        return Accounts(results)
    cells = {cell.id: cell for cell in plan.runnable if cell.driver is not Driver.BENCH}
    placed = (fitted(rig.scope.change.base, cell, plan.hardware) for cell in plan.removed)
    removed = {cell.id: cell for cell, obstacle in placed if not (obstacle or cell.emulated)}
    executor, attempts = CellExecutor(rig, list(cells.values())), dict[Need, Attempt | None]()
    files = {cell.file for cell in cells.values() if not cell.emulated}
    for cell in cells.values():
        # A cell on cards needs a lease even to be looked up.
        if cell.file in files and (cell.emulated or not cell.gpus):
            with suppress(RunnerError, OSError):
                attempts |= executor.known(rig.prepared().runner_for(cell, ()), cell)

    def make(need: Need) -> Attempt | None:
        cell = cells.get(need.cell) or removed[need.cell]
        try:
            with rig.lease(cell) as launcher:
                if cell.id in removed:
                    is_absent = launcher.lacking_backend(cell)
                    return None if is_absent else executor.at_base(launcher, cell)
                is_absent = executor.obstacle(launcher, cell)
                return None if is_absent else executor.make(launcher, cell, need)
        except (RunnerError, OSError) as error:
            outcome = Outcome.NOT_RUN if isinstance(error, CutShort) else Outcome.ERROR
            return Attempt(outcome, describe(error), ending=Ending.UNSTARTED)

    ledger = _ledger(rig.scope, executor, cells, removed)
    while isinstance(found := account(results, kept, attempts, ledger), set):
        attempts |= dict(zip(found, rig.side_by_side(make, found), strict=True))
    return found


def _ledger(
    scope: Scope, executor: CellExecutor, cells: Mapping[str, Cell], removed: Mapping[str, Cell]
) -> Ledger:
    change = scope.change
    paths = [
        path
        for file in scope.files
        for path in file.paths
        if scope.is_test(path) and path.endswith((".py", *NATIVE_SUFFIXES))
    ]
    return Ledger(
        list(cells.values()),
        {name: executor.facts(cell) for name, cell in cells.items()},
        cache(lambda path: function_bodies(change.base, filter(None, [change.base_path(path)]))),
        cache(partial(_newly_shadowed, change)),
        function_bodies(change.base, paths),
        function_bodies(change.head, paths),
        list(removed.values()),
        change.place_at_head,
    )


def _newly_shadowed(change: Change, path: str) -> list[str]:
    if not (file := change.file_at(path)):
        return []
    before, after = (
        Counter(shadowed_tests(commit.source(own)))
        for commit, own in ((change.base, file.old_path or ""), (change.head, path))
    )
    return list(after - before)
