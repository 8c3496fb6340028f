"""Which of a plan's cells can be affected, in which order to run them, and how long that takes."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE, Unread
from checks.host.machine import Host
from checks.host.notes import ReviewNotes
from checks.model.cells import Cell, Choice, Driver, needs_gpu
from checks.plan.conformance import trains
from checks.plan.impact import Breadth, Impacts
from checks.plan.planner import Plan
from checks.sandbox.pool import expected_megabytes, usable_cores, usable_megabytes

# For a cell that has never run here. Upstream's scripts for GPUs move gigabytes.
_GUESSED_SECONDS = {
    Driver.PYTEST: 3,
    Driver.CONFORMANCE: 4,
    **dict.fromkeys((Driver.SCRIPT, Driver.PROGRAM, Driver.COMMAND), 8),
}
_GUESSED_GPU_SCRIPT_SECONDS, _GUESSED_PAIR_SECONDS = 25, 3
_QUICK_SECONDS = 10


class Forecast:
    """What is expected of a change's cells, from reading it and from earlier reviews."""

    def __init__(self, scope: Scope, host: Host) -> None:
        self._scope = scope
        self._notes = ReviewNotes(scope, host)
        self._impacts = Impacts(scope)
        self._cores = usable_cores(scope.config.runner)
        self._megabytes = usable_megabytes(scope.config.runner)

    def without_unreached(self, plan: Plan, named: Collection[str] = ()) -> Plan:
        """Leaves out the cells in which the base runs no changed function, but not `named` ones.

        It also chooses those that are held back.
        """
        others = [c for c in plan.runnable if not (c.id in named or self._notes.has_failed(c))]
        unreached = [cell for cell in others if self._reaches(cell) is False]
        reasons = {}
        for on_gpu in (False, True):
            own = [c for c in plan.runnable if needs_gpu(c.id) == on_gpu and not c.emulated]
            # Coverage is measured in the repository's cells, and a check needs one pass.
            for group in ([c for c in own if c.file], [*filter(self._notes.passes_at_base, own)]):
                if group and all(cell in unreached for cell in group):
                    unreached.remove(kept := min(group, key=self._quickest_pass))
                    reasons[kept.id] = (
                        "it runs no changed function, but is the quickest of its kind"
                    )
        choices = {choice.id: choice for choice in plan.choices}
        for cell in (cell for cell in unreached if not cell.emulated):
            choices[cell.id] = Choice(cell.id, False, "at the base it runs no changed function")
        choices |= {name: Choice(name, True, reason) for name, reason in reasons.items()}
        plan = replace(
            plan,
            runnable=tuple(c for c in plan.runnable if c.emulated or c not in unreached),
            choices=tuple(choices.values()),
            unreached=frozenset(cell.id for cell in unreached),
            held_back=frozenset(
                c.id for c in others if c not in unreached and self._may_wait(c, plan)
            ),
        )
        idle = [cell for cell in unreached if cell.emulated]
        return plan.without_emulating(idle, "emulated, it runs no changed function")

    def _may_wait(self, cell: Cell, plan: Plan) -> bool:
        """Whether it is slow, can give no pass, and can be judged needless by what others run."""
        scope, impact = self._scope, self._impacts.of(cell)
        is_slow = cell.emulated and not cell.topology and cell.driver is Driver.SCRIPT
        is_compiled = scope.native and (scope.library.is_built or scope.builds_extension)
        if not (is_slow and scope.config.coverage.enabled) or is_compiled or impact.edits_tests:
            return False
        # Its assertions would seem lost in its siblings, which would all have to run at the base.
        has_siblings = any(c.file == cell.file and not c.emulated for c in plan.runnable)
        if has_siblings and not self._notes.passes_at_base(cell):
            return False
        is_in_kvstore = set(impact.paths) <= {file.path for file in scope.implementation}
        return is_in_kvstore or impact.breadth is not Breadth.ANYTHING

    def in_order(self, cells: Sequence[Cell]) -> list[Cell]:
        """The likeliest failures first. The rest go longest first, so that cores end together."""
        seconds = {cell.id: self._seconds(cell) for cell in cells}
        by_cost = sorted(cells, key=lambda cell: seconds[cell.id])
        texts = self._scope.change.head.sources({cell.file for cell in cells})
        likely = [c for c in by_cost if self._is_likely(c, texts[c.file])]
        suspects = [cell for cell in by_cost if self._notes.has_failed(cell)]
        edited = [cell for cell in by_cost if self._scope.change.file_at(cell.file)]
        quick = [cell for cell in likely if seconds[cell.id] <= _QUICK_SECONDS]
        # Some faults show only in one process and others only across several, so both start.
        leading = {bool(cell.workers): cell for cell in reversed(quick)}.values()
        quick = sorted(quick, key=lambda cell: cell not in leading)
        # These can only run one after another, so one core starts on them early.
        large = [cell for cell in by_cost if self._is_large(cell) and self._cores > 1]
        large = large if large[1:] else []
        first = (*suspects, *edited, *quick[: self._cores], *large, *quick, *likely[::-1])
        return list(dict.fromkeys((*first, *by_cost[::-1])))

    def shares(self, cells: Sequence[Cell]) -> Mapping[str, float]:
        """What each cell adds to the time that the review takes here, in seconds."""
        seconds = {cell.id: self._seconds(cell) for cell in cells}
        tests = [cell for cell in cells if cell.driver is not Driver.BENCH]
        total = sum(seconds[cell.id] for cell in tests)
        in_a_row = sum(seconds[cell.id] for cell in tests if self._is_large(cell))
        wall = max(total / self._cores, in_a_row, *(seconds[cell.id] for cell in tests))
        return seconds | {cell.id: seconds[cell.id] * wall / total for cell in tests}

    def _seconds(self, cell: Cell) -> float:
        if history := self._notes.history(cell):
            return history.seconds
        if cell.driver is Driver.BENCH:
            return _GUESSED_PAIR_SECONDS * self._scope.config.bench.pairs
        is_large = cell.gpus and cell.driver is Driver.SCRIPT
        return _GUESSED_GPU_SCRIPT_SECONDS if is_large else _GUESSED_SECONDS[cell.driver]

    def _quickest_pass(self, cell: Cell) -> tuple[bool, float]:
        return not self._notes.passes_at_base(cell), self._seconds(cell)

    def _is_large(self, cell: Cell) -> bool:
        return 3 * expected_megabytes(cell) > self._megabytes

    def _reaches(self, cell: Cell) -> bool | None:
        """None when no trace can say."""
        marks = self._notes.base_marks(cell)
        return None if marks is None else self._impacts.of(cell).reaches(marks)

    def _is_likely(self, cell: Cell, text: bytes | Unread) -> bool:
        """Without a trace, a file is taken to reach the functions that it names."""
        if (reaches := self._reaches(cell)) is not None:
            return reaches
        impact = self._impacts.of(cell)
        if not cell.file:
            return trains(cell) != bool(self._scope.implementation)
        if text is TOO_LARGE:
            return True
        names = {name.rpartition(".")[2].encode() for _, name in impact.functions}
        return impact.edits_tests or not names or not names.isdisjoint(re.findall(rb"\w+", text))
