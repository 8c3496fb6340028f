"""Finds the changed line that a failure comes from, by undoing parts of the change."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from checks.analysis.python.syntax import compiles
from checks.analysis.spots import changed_spots
from checks.change.commit import Commit
from checks.change.diff import Hunk
from checks.config.library import Supplier
from checks.coverage.trials import Trials, with_splice
from checks.failures.anchors import Anchor, Anchors, ChangedLines
from checks.failures.causes import Group
from checks.failures.findings import Offer
from checks.model.cells import Cell, Driver
from checks.model.judgements import Failed
from checks.model.lines import Splice
from checks.model.results import CellResult, Outcome
from checks.run.rig import TestRig

_MOST_HUNKS, _MOST_LINES, _SECONDS = 16, 8, 90


@dataclass(frozen=True)
class _Undo:
    """The splice that takes back a hunk or a part of it, and the `line` to blame if that cures."""

    edit: ChangedLines
    line: int
    splice: Splice
    hunk: Hunk


class Undoing:
    """The search for the lines that one review's failures come from."""

    def __init__(self, rig: TestRig, cells: Sequence[Cell]) -> None:
        self._rig = rig
        self._cells = {cell.id: cell for cell in cells}
        self._file_lines = cache(_file_lines)
        self._trials = Trials(rig)
        # Undoing C++ takes a build each time, which would use that up at once.
        if rig.scope.library.supplier is not Supplier.COMMAND:
            self._trials.budget_seconds = min(self._trials.budget_seconds, _SECONDS)

    def culprit(self, group: Group, offer: Offer | None) -> Anchor | None:
        """The offered test is the shrunk failure, so it is the one to run if there is one."""
        is_plain = any(anchor.is_exact for anchor in group.cases[0].anchors)
        cell = None if is_plain else (offer and offer.cell) or self._narrowed(group)
        if not cell or not self._rig.scope.config.coverage.enabled:
            return None
        hunks = sorted(self._hunks(), key=lambda undo: not group.cases[0].anchor_in(undo.edit))
        if not hunks[1:] and not any(undo for hunk in hunks for undo in self._lines(hunk)):
            return None
        # Alone, a test may pass that fails after others.
        if not self._trials.run(self._rig.scope.change.head, cell).outcome.is_failure:
            return None
        hunk = self._first_cure(cell, hunks[:_MOST_HUNKS])
        if not hunk:
            return None
        lines = list(itertools.islice(self._lines(hunk), _MOST_LINES))
        found = self._first_cure(cell, lines) or hunk
        return Anchor(found.edit, found.line, undone=found.hunk.new)

    def _narrowed(self, group: Group) -> Cell | None:
        """The cheapest way to see the failure again. One that comes and goes would mislead."""
        steady = [
            (result.cpu_seconds, self._cells[result.id], case.failure.test)
            for case in group.cases
            if isinstance(result := case.source, CellResult) and result.judgement is Failed.NEW
            if result.outcome in (Outcome.FAILED, Outcome.CRASHED)
        ]
        if not steady:
            return None
        _, cell, test = min(steady, key=lambda each: (each[1].driver is Driver.SCRIPT, each[0]))
        only = () if cell.driver is Driver.SCRIPT else (test,)
        return replace(cell, trial=replace(cell.trial, tests=only))

    def _first_cure(self, cell: Cell, undos: Sequence[_Undo]) -> _Undo | None:
        def cures(undo: _Undo) -> bool:
            attempt = self._trials.run(self._rig.scope.change.head, with_splice(cell, undo.splice))
            return attempt.outcome is Outcome.PASSED

        for start in range(0, len(undos), self._rig.cores):
            batch = undos[start : start + self._rig.cores]
            if cured := list(itertools.compress(batch, self._rig.side_by_side(cures, batch))):
                return cured[0]
        return None

    def _hunks(self) -> Iterator[_Undo]:
        scope, seen = self._rig.scope, set[tuple[str, Hunk]]()
        for edit in Anchors(scope).edits:
            file = scope.change.file_at(edit.path)
            can_run = edit.path.endswith(".py") or scope.library.supplier is Supplier.COMMAND
            if not (file and can_run) or scope.is_test(edit.path):
                continue
            for hunk in scope.change.hunks(file):
                # A deletion is known by the line before it.
                own = [n for n in edit.lines if n in (hunk.new or [max(1, hunk.new.start - 1)])]
                if own and (edit.path, hunk) not in seen:
                    seen.add((edit.path, hunk))
                    yield from self._undo(edit, own[0], hunk)

    def _lines(self, whole: _Undo) -> Iterator[_Undo]:
        """Its edited lines one by one, or else each new statement that holds no other."""
        hunk, path = whole.hunk, whole.edit.path
        spots = [s for s in changed_spots(self._rig.scope) if s.path == path and not s.is_arm]
        if len(hunk.new) == len(hunk.old) > 1:
            for old, new in zip(hunk.old, hunk.new, strict=True):
                yield from self._undo(
                    whole.edit, new, Hunk(range(old, old + 1), range(new, new + 1))
                )
        elif len(hunk.new) > 1:
            enclosing = {mark for spot in spots for mark in spot.within}
            for spot in spots:
                if spot.mark not in enclosing and not spot.excuse and spot.lines[0] in hunk.new:
                    lines = range(spot.lines[0], spot.lines[-1] + 1)
                    yield from self._undo(whole.edit, lines.start, Hunk(range(0), lines))

    def _undo(self, edit: ChangedLines, line: int, hunk: Hunk) -> Iterator[_Undo]:
        """Nothing, if Python could not compile the result."""
        change, path = self._rig.scope.change, edit.path
        new = self._file_lines(change.head, path)
        old = self._file_lines(change.base, change.base_path(path) or "")
        start = sum(map(len, new[: hunk.new.start - 1]))
        stop = start + sum(map(len, new[hunk.new.start - 1 : hunk.new.stop - 1]))
        restored = b"".join(old[hunk.old.start - 1 : hunk.old.stop - 1]) if hunk.old else b""
        content, first = b"".join(new), b"".join(new[line - 1 : line])
        # A block may not be left empty.
        filler = first[: len(first) - len(first.lstrip())] + b"pass\n"
        for text in (restored, restored + filler):
            if not path.endswith(".py") or compiles(content[:start] + text + content[stop:]):
                yield _Undo(
                    edit, line, Splice(path, start, stop, text.decode(errors="replace")), hunk
                )
                return


def _file_lines(commit: Commit, path: str) -> list[bytes]:
    """Split as git does, with their ends."""
    return re.findall(rb"[^\n]*\n|[^\n]+", commit.read(path) or b"")
