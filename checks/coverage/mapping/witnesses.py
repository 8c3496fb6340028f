"""The repository's own cells, as sources of evidence about the head and about the base."""

from collections.abc import Sequence
from dataclasses import dataclass

from checks.analysis.scope import Scope
from checks.analysis.store_table import store_table
from checks.change.commit import Commit
from checks.coverage.mapping.reach import PossibleUse
from checks.model.cells import Cell
from checks.model.phrases import code
from checks.plan.cells import all_cells, base_twin, is_enabled
from checks.plan.forking import with_forking
from checks.plan.planner import Plan, fitted


@dataclass(frozen=True)
class WitnessCell:
    """One of the repository's own cells, as a source of evidence about coverage.

    It runs at `commit`, unless `absence` says why it cannot. A cell that is not `affected` by the
    change is run only when a warning depends on it, and then at the base, where all pull requests
    share the result.
    """

    commit: Commit
    cell: Cell
    reach: PossibleUse
    affected: bool
    absence: str = ""


def find_witnesses(scope: Scope, plan: Plan) -> tuple[list[WitnessCell], list[WitnessCell]]:
    """Those of the head, and those of the base."""
    base, head = scope.change.base, scope.change.head
    runnable = {cell.id: cell for cell in plan.runnable}
    needed = {*runnable, *(each.cell.id for each in plan.blocked)} - plan.unreached
    base_cells, head_cells = _own_cells(scope, base), _own_cells(scope, head)

    def witness(commit: Commit, cell: Cell, affected: bool) -> WitnessCell:
        placed, obstacle = fitted(commit, cell, plan.hardware)
        if plan.is_narrowed and not affected:
            obstacle = "`--only` leaves it out"
        elif not is_enabled(scope, cell) and cell.id not in runnable:
            obstacle = "the configuration switches it off"
        absence = f"{code(cell.id)} did not run: {obstacle}" if obstacle else ""
        reach = PossibleUse.of(placed, commit.source(cell.file), store_table(scope, commit))
        return WitnessCell(commit, placed, reach, affected, absence)

    at_head, twins = [], {}
    idle = with_forking(scope, [cell for cell in head_cells if cell.id not in runnable])
    for cell in (*(runnable[c.id] for c in head_cells if c.id in runnable), *idle):
        affected = cell.id in needed
        if twin := base_twin(scope, cell, base_cells):
            twins[twin.id] = witness(base, twin, affected)
        at_head.append(twins[twin.id] if twin and not affected else witness(head, cell, affected))
    gone = [
        witness(base, c, c.id in needed or not plan.is_narrowed)
        for c in base_cells
        if c.id not in twins
    ]
    return at_head, [*twins.values(), *gone]


def _own_cells(scope: Scope, commit: Commit) -> Sequence[Cell]:
    """The bot's suite never counts as the repository's coverage."""
    cells = all_cells(scope, commit)
    return [c for c in cells if c.file and commit.has_file(c.file)]
