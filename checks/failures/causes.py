"""Sorts failures by their cause: the changed function, and within it each error of its own."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from checks.failures.anchors import Anchor, ChangedLines
from checks.model.failures import Failure
from checks.model.findings import Finding
from checks.model.results import CellResult, Outcome

_WRONG_RESULT = "AssertionError"


@dataclass(frozen=True)
class Case:
    """One failure, with the changed places that fit it equally well.

    Its `source` is a cell, or the finding about a test that the bot wrote.
    """

    source: CellResult | Finding
    failure: Failure
    anchors: Sequence[Anchor]

    def anchor_in(self, edit: ChangedLines | None) -> Anchor | None:
        return next((anchor for anchor in self.anchors if anchor.edit == edit), None)


@dataclass(frozen=True)
class Group:
    """The failures that have one cause, and its changed line if one is known.

    `rivals` are other lines of the same function that fit as well.
    """

    cases: Sequence[Case]
    anchor: Anchor | None = None
    rivals: Sequence[Anchor] = ()


def root_cause(failure: Failure) -> str:
    """The error's type and words, without the statements that led to it."""
    return f"{failure.error_type}|{failure.error_pattern or failure.path}"


def by_cause(cases: Sequence[Case]) -> Iterator[Group]:
    """Each group keeps the order of its cases, and takes its line from the first."""
    # The edit that fits most failures is their likeliest cause.
    while fitting := Counter(e for c in cases for e in dict.fromkeys(a.edit for a in c.anchors)):
        [(edit, _)] = fitting.most_common(1)
        explained = [case for case in cases if case.anchor_in(edit)]
        cases = [case for case in cases if not case.anchor_in(edit)]
        yield from _by_error(edit, explained)
    unplaced = defaultdict(list)
    for case in cases:
        unplaced[root_cause(case.failure)].append(case)
    yield from map(Group, unplaced.values())


def _by_error(edit: ChangedLines, cases: Sequence[Case]) -> list[Group]:
    """Two errors have two causes only if they differ both in their words and in their line."""
    lines = _lines_of_errors(edit, cases)
    if not lines:
        return [Group(cases, cases[0].anchor_in(edit))]
    first = min(lines.values())
    # What raises gives no result, so a wrong one comes from another part of the edit if it has one.
    taken = {edit.part_of(line) for line in lines.values()}
    free = [start for start in edit.starts if start not in taken]
    groups = defaultdict(list)
    for index, case in enumerate(cases):
        is_wrong = case.failure.error_type == _WRONG_RESULT
        groups[lines.get(index, free[0] if free and is_wrong else first)].append(case)
    rivals = [Anchor(edit, start) for start in (*free[1:], first)]
    return [
        Group(own, Anchor(edit, line), rivals if line in free[:1] and free[1:] else ())
        for line, own in sorted(groups.items())
    ]


def _lines_of_errors(edit: ChangedLines, cases: Sequence[Case]) -> dict[int, int]:
    """The line to blame for each case that was raised within the edit, by the case's index."""
    raised = []
    for index, case in enumerate(cases):
        anchor = case.anchor_in(edit)
        # A rank may wait anywhere for one that has failed.
        is_stuck = getattr(case.source, "outcome", None) in (Outcome.HUNG, Outcome.TIMED_OUT)
        if anchor and anchor.on_stack and not is_stuck:
            raised.append((not anchor.is_exact, index, anchor.line))
    lines, by_words, by_part = dict[int, int](), dict[object, int](), dict[int, int]()
    for is_near, index, line in sorted(raised):
        failure = cases[index].failure
        # An error on a line that did not change may follow from any line of the part before it.
        line = by_part.get(edit.part_of(line), line) if is_near else line
        words = (failure.error_type, failure.error_pattern or line)
        lines[index] = by_words.setdefault(words, line)
        by_part.setdefault(edit.part_of(line), lines[index])
    return lines
