"""Turns the record of a change's lines into marks, findings, gaps and notes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from checks.analysis.spots import MAX_SPOTS, changed_python
from checks.analysis.subject import Subject
from checks.coverage.generation.regressions import RegressionTests
from checks.coverage.lines.comments import survivor_message, unrun_message
from checks.coverage.lines.mutation import MAX_SURVIVORS, own_runners
from checks.coverage.lines.record import LineRecord
from checks.model.findings import Finding, Level
from checks.model.judgements import Gap, Missing
from checks.model.lines import ChangedLine, LineState, Mutant, Spot
from checks.model.phrases import code, count, listing, printable, shorten
from checks.plan.homes import home_for_source
from checks.plan.impact import mark_of
from checks.rules.apply import measured_finding
from checks.rules.registry import UNCHECKED_LINE, UNRUN_LINE
from checks.run.rig import TestRig
from checks.verdict.lines import line_states, unrun_blocks

_MOST_COMMENTS, _LONGEST_TEXT = 50, 200


@dataclass(frozen=True)
class LineReport:
    """What a review says about the changed lines. `blocks` are those that a finding calls unrun."""

    lines: tuple[ChangedLine, ...] = ()
    findings: tuple[Finding, ...] = ()
    gaps: tuple[Gap, ...] = ()
    notes: tuple[str, ...] = ()
    blocks: Sequence[Sequence[Spot]] = ()

    @property
    def has_all_run(self) -> bool:
        excused = (LineState.EXEMPT, LineState.NO_COVER)
        return all(line.state.has_run or line.state in excused for line in self.lines)


class LineReporter:
    """The writer of what a review says about its changed lines."""

    def __init__(self, rig: TestRig, subject: Subject, record: LineRecord) -> None:
        self._rig, self._scope, self._subject = rig, rig.scope, subject
        self._record = record
        self._finding = partial(measured_finding, subject)
        self._spots, self._reach, self._mutation = record.spots, record.reach, record.mutation

    def report(self, is_for_cards: bool, owes_cards: bool) -> LineReport:
        """A GPU runner answers only for what it ran, and for what only it could.

        With `owes_cards`, no such runner comes after this one.
        """
        spots = [
            spot
            for spot in self._spots
            if not is_for_cards or _needs_cards(spot) or self._reach.runners(spot)
        ]
        regressions = RegressionTests(self._rig, ())
        states = {spot.mark: self._reach.state(spot) for spot in spots}
        states |= {mutant.spot.mark: LineState.CHECKED for mutant in self._mutation.killed}
        states |= {mutant.spot.mark: LineState.UNCHECKED for mutant in self._mutation.survived}
        blocks = unrun_blocks(spots, states)
        unrun = list(self._unrun_findings(blocks))
        survivors = (
            self._survivor(m, regressions)
            for m in self._mutation.distinct_survivors[:MAX_SURVIVORS]
        )
        return LineReport(
            tuple(
                ChangedLine(path, line, state, self._text(path, line))
                for (path, line), state in line_states(spots, states).items()
            ),
            (*(f for _, f in unrun[:_MOST_COMMENTS]), *filter(None, survivors)),
            tuple(self._gaps(unrun, spots, states, owes_cards)),
            tuple(self._notes()),
            [block for block, _ in unrun],
        )

    def _unrun_findings(
        self, blocks: Iterable[Sequence[Spot]]
    ) -> Iterator[tuple[Sequence[Spot], Finding]]:
        seen, homes = Counter[tuple[str, str]](), dict[str, str | None]()
        for block in blocks:
            first = block[0]
            if first.path not in homes:
                homes[first.path] = self._home(first.path)
            # A function within another has no mark of its own, and nor has one in C++.
            is_unknown = not first.path.endswith(".py") or first.function.count(".") > 1
            is_called = is_unknown or self._was_called(first)
            failing = self._reach.was_left(first.mark)
            message = unrun_message(block, is_called, failing, homes[first.path])
            identity = "|".join((first.function, *first.conditions, first.catches))
            seen[first.path, identity] += 1
            identity += f"|{seen[first.path, identity]}"
            # GitHub shows three lines above a comment, so the condition and the block both show.
            line = sorted({line for spot in block for line in spot.lines})[:3][-1]
            if finding := self._finding(UNRUN_LINE, first.path, line, message, identity):
                yield block, finding

    def _was_called(self, spot: Spot) -> bool:
        names = (spot.function, spot.function.partition(".")[0])
        return any(self._reach.was_left(mark_of(spot.path, name)) for name in names)

    def _home(self, path: str) -> str | None:
        """The file of the cheapest tests that run the changed code there, or else the usual one."""
        own = (spot for spot in self._spots if spot.path == path and spot.function)
        runners = (each for spot in own for each in self._reach.runners(spot) if each.cell.file)
        cheapest = min(
            runners, key=lambda r: (r.cell.emulated, r.cell.workers, -len(r.tests)), default=None
        )
        is_client = all(file.path != path for file in self._scope.implementation)
        if is_client:
            return cheapest.cell.file if cheapest else None
        return home_for_source(self._scope, path)

    def _survivor(self, mutant: Mutant, regressions: RegressionTests) -> Finding | None:
        spot = mutant.spot
        message = survivor_message(mutant, own_runners(self._reach, mutant))
        identity = f"{spot.function}|{self._text(spot.path, mutant.line).strip()}"
        finding = self._finding(UNCHECKED_LINE, spot.path, mutant.line, message, identity)
        if finding and (offer := regressions.killing(mutant, self._reach.runners(spot))):
            said = (
                f"The patch adds {code(offer.test.name)} to {code(offer.test.path)}, which passes "
                "here and fails with that edit."
            )
            message = f"{finding.message} {said}"
            return replace(finding, message=message, test=offer.test, patch=offer.patch)
        return finding

    def _gaps(
        self,
        unrun: Sequence[tuple[Sequence[Spot], Finding]],
        spots: Sequence[Spot],
        states: dict[int, LineState],
        owes_cards: bool,
    ) -> Iterator[Gap]:
        if self._scope.config.level(UNRUN_LINE, Level.WARNING) in (None, Level.NOTE):
            return
        open_spots = [spot for block, f in unrun if f.level is not Level.NOTE for spot in block]
        away = [
            s for s in spots if states[s.mark] is LineState.ELSEWHERE and not self._reach.runners(s)
        ]
        for_cards = [s for s in (*open_spots, *away) if _needs_cards(s)]
        if plain := [spot for spot in open_spots if not _needs_cards(spot)]:
            yield Gap(Missing.UNRUN_LINES, f"No passing test ran {_named(plain)}.")
        for backend in dict.fromkeys(spot.backend for spot in away if spot.backend):
            own = _named([spot for spot in away if spot.backend == backend])
            yield Gap(
                Missing.UNRUN_LINES, f"Only {backend} reaches {own}, and none of its tests passed."
            )
        if for_cards and owes_cards and self._scope.config.gpu.check:
            yield Gap(Missing.UNRUN_ON_CARDS, f"No test ran {_named(for_cards)} on a GPU.")
        unknown = [
            s
            for s in spots
            if states[s.mark] is LineState.UNMEASURED and s.excuse is not LineState.UNMEASURED
        ]
        if unknown and not self._record.is_doubted:
            yield Gap(Missing.UNRUN_LINES, f"The tests left no record of {_named(unknown)}.")
        if left_out := changed_python(self._scope).left_out:
            files = listing([code(path) for path in left_out], limit=3)
            said = f"{files} went unmeasured, since a review follows {MAX_SPOTS:,} statements."
            yield Gap(Missing.UNRUN_LINES, f"{said} Split the change.")

    def _notes(self) -> Iterator[str]:
        if untried := self._mutation.untried:
            places = listing([code(f"{m.spot.path}:{m.line}") for m in untried], limit=4)
            yield (
                f"The budget did not allow testing whether {count(len(untried), 'changed line')} "
                f"could be wrong unnoticed, or the wrong code could not be run: {places}."
            )
        if cells := [code(cell.id) for cell in self._record.searched.untried]:
            yield f"The budget did not allow a search for unrun lines in {listing(cells)}."

    def _text(self, path: str, line: int) -> str:
        text = self._subject.head.lines(path)[line - 1].decode(errors="replace").rstrip()
        return printable(shorten(text, _LONGEST_TEXT))


def _needs_cards(spot: Spot) -> bool:
    return spot.excuse is LineState.ELSEWHERE and not spot.backend


def _named(spots: Sequence[Spot]) -> str:
    """Such as: 4 changed lines of `a.py`."""
    lines = {(spot.path, line) for spot in spots for line in spot.lines}
    files = listing([code(path) for path in dict.fromkeys(spot.path for spot in spots)], limit=3)
    return f"{count(len(lines), 'changed line')} of {files}"
