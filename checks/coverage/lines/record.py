"""Gathers the evidence about a change's lines: from its cells, a search and mutants."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from checks.analysis.cpp.mutants import native_mutant_of
from checks.analysis.python.mutants import mutant_of
from checks.analysis.spots import changed_python
from checks.analysis.subject import Subject
from checks.coverage.lines.mutation import Mutation, mutate
from checks.coverage.lines.search import Searched, search
from checks.coverage.trials import Trials
from checks.model.cells import Cell
from checks.model.findings import Level
from checks.model.lines import Mutant, Spot
from checks.model.results import CellResult
from checks.outcomes.attempt import Attempt
from checks.plan.impact import mark_of
from checks.rules.registry import UNCHECKED_LINE
from checks.run.rig import TestRig
from checks.verdict.facts import Stakes
from checks.verdict.lines import Reach

# Runs that have begun go on to their end, so the share leaves room for them.
_SHARE_OF_THE_PLAN, _LEAST_SECONDS = 0.18, 40
_REPEATS_IF_FLAKY = 5


class LineRecord:
    """The evidence about one change's lines, gathered step by step within one budget."""

    def __init__(
        self, rig: TestRig, subject: Subject, kept: Collection[str], plan_seconds: float
    ) -> None:
        self._subject, self._scope = subject, rig.scope
        self._python, self._native = changed_python(rig.scope).found, rig.prepared().native_spots
        self.spots = [each.spot for each in self._python] + [each.spot for each in self._native]
        self.reach, self.is_doubted = Reach(), False
        self.searched, self.mutation = Searched(), Mutation()
        self._trials = Trials(rig, kept)
        share = max(_LEAST_SECONDS, _SHARE_OF_THE_PLAN * plan_seconds)
        self._trials.budget_seconds = min(self._trials.budget_seconds, share)

    def read(self, ran: Sequence[tuple[Cell, CellResult | None]]) -> None:
        """Takes the cells' attempts. One with no result is emulated for coverage alone."""
        run = partial(self._trials.run, self._scope.change.head, budgeted=False)
        cells = [c for c, r in ran if r is None or r.has_run or r.tests_passed or r.emulated]
        for cell, attempt in zip(cells, self._trials.rig.side_by_side(run, cells), strict=True):
            self._add(cell, attempt)
        # A test that the base fails now and then too may only have been unlucky.
        for cell in (cell for cell, result in ran if result and result.flaky_at_base):
            for repeat in range(1, _REPEATS_IF_FLAKY):
                if any(
                    self.reach.was_left(s.mark) and not self.reach.runners(s) for s in self.spots
                ):
                    self._add(cell, run(cell, repeat))
        package = mark_of(f"{self._scope.config.paths.package}/__init__.py")
        if self._scope.contains_mxnet and not self.reach.was_left(package):
            # The bytecode that leaves the marks could not be made.
            self.reach.is_whole = False

    def _add(self, cell: Cell, attempt: Attempt) -> None:
        stakes = Stakes.of(self._scope, cell)
        if not stakes.is_all_quarantined:
            named = stakes.quarantine.values()
            aside = [test for test in attempt.passed if test.partition("[")[0] in named]
            self.reach.add(cell, attempt, (*aside, *named))

    def search(self, cells: Sequence[Cell], named: Collection[str]) -> list[Cell]:
        """Gives the cells that must be judged."""
        own = {file.path for file in self._scope.implementation}
        spots = [spot for spot in self.spots if spot.path in own]
        self.searched = search(self._trials, cells, spots, self.reach, named)
        return self.searched.to_judge

    def doubt(self) -> None:
        """A cell failed or is missing, and might have run more. No line is then called unrun."""
        self.reach.is_whole, self.is_doubted = False, True

    def mutate(self) -> None:
        if self._scope.config.level(UNCHECKED_LINE, Level.WARNING):
            self.mutation = mutate(self._trials, self.reach, self._mutants())

    def _mutants(self) -> Iterator[Mutant]:
        """None on a condition that guards unrun code, which has its own comment."""
        states = {spot.mark: self.reach.state(spot) for spot in self.spots}
        guards = {
            mark
            for spot in self.spots
            if not states[spot.mark].has_run and not spot.excuse
            for mark in spot.within[-1:]
        }

        def is_due(spot: Spot) -> bool:
            return not spot.excuse and spot.mark not in guards and states[spot.mark].has_run

        content, taken = self._subject.head.project.content, set[tuple[str, int]]()
        found = (
            *(mutant_of(p, content(p.spot.path) or b"") for p in self._python if is_due(p.spot)),
            *(native_mutant_of(each) for each in self._native if is_due(each.spot)),
        )
        for mutant in filter(None, found):
            if (mutant.spot.path, mutant.line) not in taken:
                taken.add((mutant.spot.path, mutant.line))
                yield mutant
