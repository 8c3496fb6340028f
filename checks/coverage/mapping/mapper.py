"""Measures what a change leaves unchecked, the most important first, and draws the map."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

from checks.analysis.subject import Subject
from checks.coverage.catalogue import Catalogue
from checks.coverage.mapping import gaps
from checks.coverage.mapping.added import added_dense_tests, challenge_test
from checks.coverage.mapping.gaps import CoverageGap
from checks.coverage.mapping.survey import CoverageSurvey
from checks.coverage.mapping.touches import EditMapper, MappedEdit
from checks.coverage.mapping.witnesses import find_witnesses
from checks.coverage.trials import Trials
from checks.host.notes import ReviewNotes
from checks.model.behaviours import (
    DENSE,
    Behaviour,
    CoverageMap,
    CoverageState,
    Data,
    MapEntry,
    Target,
    TraitEntry,
)
from checks.plan.planner import Plan
from checks.run.rig import TestRig

# Challenges that have begun run to their end, so the share leaves room for them.
_SHARE_OF_THE_PLAN, _LEAST_SECONDS = 0.7, 90
_CHEAP_SECONDS = 10
Entry = TypeVar("Entry", MapEntry, TraitEntry)


class CoverageMapper:
    """The measurement of one change's coverage, which finds its gaps and draws its map.

    `checking` holds an entry for each mapped edit and size, when all of them are checked. Otherwise
    it is empty.
    """

    def __init__(self, rig: TestRig, subject: Subject, plan: Plan, kept: Collection[str]) -> None:
        self._rig = rig
        self._subject = subject
        self._catalogue = Catalogue(subject, subject.head)
        self._touches = EditMapper(subject, self._catalogue)
        self.trials = Trials(rig, kept)
        at_head, at_base = find_witnesses(subject.scope, plan)
        self._head, self._base = (
            CoverageSurvey(self.trials, at_head),
            CoverageSurvey(self.trials, at_base),
        )
        self._head_files = {witness.cell.id: witness.cell.file for witness in at_head}
        self._base_files = {witness.cell.id: witness.cell.file for witness in at_base}
        self._entries: dict[Behaviour, MapEntry] = {}
        self._is_conclusive = True
        self.checking: list[MapEntry] = []

    def find_gaps(self) -> list[CoverageGap]:
        self._rig.side_by_side(self._head.attempt, self._head.affected)
        return [*self._cannot_fail(), *self._unchecked(), *self._lost()]

    def draw_map(
        self, plan_seconds: float = math.inf, challenges_traits: bool = False, is_whole: bool = True
    ) -> CoverageMap:
        """Spends what is left of the budget on the behaviours that no warning depends on.

        Emulated cells are costly and prove least, so they stop short of what the plan cost. No
        warning depends on a trait, so a review does without `challenges_traits`. Unless the map
        `is_whole`, what the change cannot alter is not challenged, and comes from the base's map.
        """
        observed = self._head.observed(self._head.affected)
        behaviours = list(dict.fromkeys((*self._catalogue.behaviours, *observed)))
        rest = [behaviour for behaviour in behaviours if behaviour not in self._entries]
        if not is_whole:
            self._entries |= {b: self._unchallenged(b) for b in rest if not self._is_altered(b)}
            rest = [behaviour for behaviour in rest if behaviour not in self._entries]
        rest.sort(key=self._head.least_cost)
        emulated = [behaviour for behaviour in rest if self._head.least_cost(behaviour)[0]]
        self._entries |= self._measured([b for b in rest if b not in emulated])
        # Before the emulated cells can use up the budget. Asking again below runs nothing.
        self._traits(challenges_traits)
        budget, share = self.trials.budget_seconds, _SHARE_OF_THE_PLAN * plan_seconds
        self.trials.budget_seconds = min(budget, max(_LEAST_SECONDS, share))
        self._entries |= self._measured(emulated)
        self.trials.budget_seconds = budget
        entries = self._rig.side_by_side(self._with_gain, list(self._entries.values()))
        order = {behaviour: index for index, behaviour in enumerate(behaviours)}
        entries.sort(key=lambda entry: order.get(entry.behaviour, len(order)))
        seconds = round(self.trials.cpu_seconds, 1)
        traits = self._traits(challenges_traits)
        if not is_whole:
            traits = tuple(self._or_the_bases(entry.variation, entry) for entry in traits)
        return CoverageMap(tuple(entries), None, self._is_conclusive, seconds, traits)

    def _is_altered(self, behaviour: Behaviour) -> bool:
        """Whether an edited test runs it, or it runs edited code and the base's map lacks it."""
        runs_it = [
            witness.cell
            for witness in self._head.affected
            if any(call.behaviour == behaviour for call in self._head.observations(witness))
        ]
        if any(cell.id in self._edited_cells for cell in runs_it):
            return True
        is_touched = any(behaviour in touch.behaviours for touch in self._touches.found)
        is_cheap = self._head.least_cost(behaviour) < (False, _CHEAP_SECONDS)
        return is_touched and is_cheap and behaviour not in self._known

    def _unchallenged(self, behaviour: Behaviour) -> MapEntry:
        return self._or_the_bases(behaviour, self._head.entry(behaviour, challenges=False))

    def _or_the_bases(self, target: Target, entry: Entry) -> Entry:
        known = self._known.get(target)
        if entry.state is not CoverageState.UNMEASURED or not isinstance(known, type(entry)):
            return entry
        # A test that the change has edited or removed may have checked it, or may check it now.
        is_open = known.cell in self._edited_cells or (
            known.cell and known.cell not in self._head_files
        )
        if is_open or (known.state.is_gap and self._edited_cells):
            return entry
        return known if self._head.bears_out(target, known) else entry

    @cached_property
    def _edited_cells(self) -> set[str]:
        impacts = self._rig.prepared().launcher.checkouts.impacts
        return {w.cell.id for w in self._head.affected if impacts.of(w.cell).edits_tests}

    @cached_property
    def _known(self) -> dict[Target, MapEntry | TraitEntry]:
        """What the base's map has measured, if there is one."""
        known = ReviewNotes(self._rig.scope, self._rig.host).base_map() or CoverageMap()
        entries: dict[Target, MapEntry | TraitEntry] = {e.behaviour: e for e in known.behaviours}
        entries |= {entry.variation: entry for entry in known.traits}
        return {key: e for key, e in entries.items() if e.state is not CoverageState.UNMEASURED}

    def _traits(self, challenges: bool) -> tuple[TraitEntry, ...]:
        variations = dict.fromkeys((*self._catalogue.variations, *self._head.observed_variations()))
        measure = partial(self._head.trait_entry, challenges=challenges)
        return tuple(self._rig.side_by_side(measure, list(variations)))

    def _measured(self, behaviours: list[Behaviour]) -> dict[Behaviour, MapEntry]:
        return {e.behaviour: e for e in self._rig.side_by_side(self._head.entry, behaviours)}

    def _thorough(self, behaviour: Behaviour) -> MapEntry:
        if behaviour not in self._entries:
            self._entries[behaviour] = self._head.entry(behaviour, thorough=True)
        return self._entries[behaviour]

    def _cannot_fail(self) -> Iterator[CoverageGap]:
        tests = list(added_dense_tests(self._subject, self._head))
        answers = self._rig.side_by_side(partial(challenge_test, self.trials, self._head), tests)
        changed = set(self._subject.changed_paths)
        watched = (self._head.attempt(w) for w in self._head.affected if w.cell.file in changed)
        self._is_conclusive &= all(attempt.seen for attempt in watched)
        for test, answer in zip(tests, answers, strict=True):
            self._is_conclusive &= not answer.doubt
            if not answer.noticed and not answer.doubt:
                yield gaps.cannot_fail_gap(test)

    def _unchecked(self) -> Iterator[CoverageGap]:
        # The wheel's library says nothing about C++ that it does not contain.
        is_unbuilt = bool(self._subject.scope.library.unbuilt)
        touches = [touch for touch in self._touches.found if not (touch.is_native and is_unbuilt)]
        questions = [(touch, data) for touch in touches for data in DENSE if touch.on(data)]
        # Edits often share their behaviours, and asking twice at once would run them twice.
        distinct = {tuple(touch.on(data)): (touch, data) for touch, data in questions}
        self._rig.side_by_side(lambda question: self._until_checked(*question), distinct.values())
        answers = [(touch, self._until_checked(touch, data)) for touch, data in questions]
        checking = [
            entries[-1] for _, entries in answers if entries[-1].state is CoverageState.CHECKED
        ]
        found = [answer for answer in answers if all(e.state.is_gap for e in answer[1])]
        self._is_conclusive &= len(checking) + len(found) == len(answers)
        if len(checking) == len(answers) and self._touches.is_complete and not is_unbuilt:
            self.checking = checking
        yield from gaps.unchecked_gaps(found)

    def _until_checked(self, touch: MappedEdit, data: Data) -> list[MapEntry]:
        # One check is enough, so the cells that have run already are asked first.
        for behaviour in sorted(touch.on(data), key=self._head.least_cost):
            entry = self._entries.get(behaviour) or self._head.entry(behaviour)
            if entry.state is CoverageState.CHECKED:
                return [self._entries.setdefault(behaviour, entry)]
        entries = []
        for behaviour in touch.on(data):
            entries.append(self._thorough(behaviour))
            if entries[-1].state is CoverageState.CHECKED:
                break
        return entries

    def _lost(self) -> Iterator[CoverageGap]:
        scope = self._subject.scope
        if not any(file.old_path and scope.is_test(file.old_path) for file in scope.files):
            return
        # A cell whose tests are as they were checks what it did.
        same = self._head_files.keys() - self._edited_cells
        edited = [witness for witness in self._base.affected if witness.cell.id not in same]
        self._rig.side_by_side(self._base.attempt, edited)
        before = [b for b in self._base.observed(edited) if self._catalogue.still_has(b)]
        lost = [loss for loss in self._rig.side_by_side(self._loss, before) if loss]
        yield from gaps.lost_gaps(self._subject, lost)

    def _loss(self, behaviour: Behaviour) -> tuple[MapEntry, MapEntry, str] | None:
        if (
            self._entries.get(behaviour) or self._head.entry(behaviour)
        ).state is CoverageState.CHECKED:
            return None
        before = self._base.entry(behaviour)
        if before.state is not CoverageState.CHECKED:
            return None
        now = self._thorough(behaviour)
        self._is_conclusive &= now.state is not CoverageState.UNMEASURED
        # A test that fails now and then may only have seemed to notice.
        if (
            not now.state.is_gap
            or self._base.entry(behaviour, repeat=1).state is not CoverageState.CHECKED
        ):
            return None
        self._entries[behaviour] = replace(now, base=CoverageState.CHECKED)
        return now, before, self._base_files[before.cell]

    def _with_gain(self, entry: MapEntry) -> MapEntry:
        file = self._head_files.get(entry.cell, "")
        if entry.state is not CoverageState.CHECKED or not self._subject.change.file_at(file):
            return entry
        return replace(entry, base=self._base.entry(entry.behaviour, thorough=True).state)
