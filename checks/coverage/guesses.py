"""What becomes of the static rules' guesses about coverage once it is measured."""

from collections.abc import Sequence
from dataclasses import replace

from checks.analysis.spots import changed_spots
from checks.analysis.subject import Subject
from checks.coverage.catalogue import Catalogue
from checks.coverage.lines.report import LineReport
from checks.coverage.mapping.gaps import CoverageGap
from checks.coverage.mapping.touches import EditMapper
from checks.model.behaviours import DENSE, Behaviour, MapEntry
from checks.model.findings import Basis, Finding, Level
from checks.model.phrases import code, listing
from checks.rules import dense_tests, hollow_tests, untested
from checks.rules.missing_cases import missing_case
from checks.rules.registry import CANNOT_FAIL, UNCHECKED

_ABOUT_DENSE_TESTS = (dense_tests.SPARSE_ONLY_TESTS.id, dense_tests.DENSE_SIZES.id)
_ABOUT_THE_CHANGE = (*_ABOUT_DENSE_TESTS, untested.UNTESTED_CHANGE.id)
_ABOUT_ONE_TEST = (hollow_tests.NO_ASSERTION.id, hollow_tests.SWALLOWED.id)


def is_guess(finding: Finding) -> bool:
    """An unused list of sizes is a fact. An error has failed its check before any test runs."""
    is_fact = finding.is_fact or finding.level is Level.ERROR
    return finding.rule in _ABOUT_THE_CHANGE and finding.evidence is Basis.STATIC and not is_fact


def guess_for(gap: CoverageGap, findings: Sequence[Finding], is_unbuilt: bool) -> Finding | None:
    """The static finding that says, less surely, what the gap does."""
    rules = {CANNOT_FAIL: _ABOUT_ONE_TEST, UNCHECKED: (untested.UNTESTED_FEATURE.id,)}
    for finding in findings:
        is_there = finding.path == gap.path and finding.line in gap.span
        if (
            is_there
            and finding.rule in rules.get(gap.rule, ())
            and finding.level is not Level.ERROR
        ):
            return finding
    # A guess about unbuilt C++ outlives whatever is measured of the Python.
    return (
        next(filter(is_guess, findings), None) if gap.rule == UNCHECKED and not is_unbuilt else None
    )


def withdrawn(guess: Finding, checking: Sequence[MapEntry]) -> Finding:
    tests = listing(list(dict.fromkeys(code(e.test or e.cell) for e in checking)), limit=3)
    message = (
        "Withdrawn: existing dense tests check this code. With small and with large keys, "
        f"corrupting the results made {tests} fail."
    )
    return replace(guess, level=Level.NOTE, message=message, evidence=Basis.MEASURED)


def settled_by_lines(subject: Subject, finding: Finding, measured: LineReport) -> Finding:
    """The record of lines says exactly what a general request for a test only guessed."""
    if finding.evidence is not Basis.STATIC or finding.level is not Level.WARNING:
        return finding
    blocks = [block for block in measured.blocks if block[0].path == finding.path]
    if finding.rule == untested.UNTESTED_FEATURE.id:
        # The feature is on the line that defines its function, or its class.
        spots = (s for s in changed_spots(subject.scope) if s.path == finding.path)
        marks = {spot.mark for spot in spots if finding.line in spot.lines}
        blocks = [block for block in blocks if not marks.isdisjoint(block[0].within)]
    elif finding.rule != untested.UNTESTED_CHANGE.id or subject.scope.library.unbuilt:
        return finding
    elif measured.has_all_run and any(line.path == finding.path for line in measured.lines):
        said = "Withdrawn: each changed line that needs a test is run by one that passes."
        return replace(finding, level=Level.NOTE, message=said, evidence=Basis.MEASURED)
    if not blocks:
        return finding
    said = f"Replaced by the measured finding on {code(blocks[0][0].function or finding.path)}."
    return replace(finding, level=Level.NOTE, message=said, evidence=Basis.MEASURED)


def behaviours_to_test(subject: Subject, guess: Finding) -> tuple[Behaviour, ...]:
    """What a test for a guess about dense tests should check: the store that was edited most."""
    if guess.rule not in _ABOUT_THE_CHANGE or guess.level is Level.NOTE or guess.test:
        return ()
    if guess.rule == untested.UNTESTED_CHANGE.id:
        return wanted.behaviours if (wanted := missing_case(subject)) else ()
    weights: dict[Behaviour, int] = {}
    catalogue = Catalogue(subject, subject.head)
    for touch in EditMapper(subject, catalogue).found:
        weights[touch.behaviours[0]] = weights.get(touch.behaviours[0], 0) + len(touch.edit.text)
    is_on_gpu = guess.path in subject.config.tests.gpu
    best = max(
        weights,
        key=lambda b: (catalogue.stores[b.store].needs_cards and is_on_gpu, weights[b]),
        default=None,
    )
    return tuple(replace(best, data=data) for data in DENSE) if best else ()
