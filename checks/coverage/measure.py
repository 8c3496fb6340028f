"""Turns what was measured into findings, each with the test that would settle it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from checks.analysis.store_table import store_table
from checks.analysis.subject import Subject
from checks.coverage import guesses
from checks.coverage.catalogue import Catalogue
from checks.coverage.generation.drafts import draft_test
from checks.coverage.generation.offers import bug_finding, with_offer
from checks.coverage.generation.proving import ProofResult, drafted_and_proven
from checks.coverage.generation.recipes import Recipe
from checks.coverage.generation.suite import OwedTest, owed_tests
from checks.coverage.generation.suite_proving import proven_tests
from checks.coverage.lines.report import LineReport
from checks.coverage.mapping.gaps import CoverageGap
from checks.coverage.mapping.mapper import CoverageMapper
from checks.model.behaviours import Behaviour, CoverageMap, GeneratedTest, Proof
from checks.model.findings import Finding, Level
from checks.plan.planner import Plan
from checks.rules.apply import measured_finding
from checks.rules.registry import UNCHECKED
from checks.run.rig import TestRig


def measure_change(
    rig: TestRig,
    subject: Subject,
    plan: Plan,
    findings: Sequence[Finding],
    kept: Collection[str],
    plan_seconds: float,
    lines: LineReport,
) -> tuple[list[Finding], CoverageMap]:
    """Gives all the findings, of which measured ones have replaced the guesses that they settle."""
    mapper = CoverageMapper(rig, subject, plan, kept)
    gaps = mapper.find_gaps()
    coverage = mapper.draw_map(plan_seconds, is_whole=False)
    rest, owed = list(findings), []
    for gap in gaps:
        if finding := _finding(subject, gap):
            guess = guesses.guess_for(gap, rest, bool(subject.scope.library.unbuilt))
            rest = [other for other in rest if other is not guess]
            owed.append((finding, _taking_over(finding, guess), gap.behaviours))
    if mapper.checking and lines.has_all_run:
        rest = [guesses.withdrawn(f, mapper.checking) if guesses.is_guess(f) else f for f in rest]
    owed += [(f, f, guesses.behaviours_to_test(subject, f)) for f in rest]
    tests = [_owed(subject, finding, behaviours) for _, finding, behaviours in owed]
    offers = drafted_and_proven(subject, plan.hardware, mapper.trials, tests)
    found = []
    for (origin, finding, _), offer in zip(owed, offers, strict=True):
        found.append(with_offer(finding, *offer) if offer else finding)
        if offer and offer[1].proof is Proof.FINDS_A_BUG:
            found.append(bug_finding(_blamed_place(subject, origin), *offer))
    return list({finding.fingerprint: finding for finding in found}.values()), coverage


def measure_commit(
    rig: TestRig, subject: Subject, plan: Plan, write_tests: bool
) -> tuple[CoverageMap, list[GeneratedTest]]:
    mapper = CoverageMapper(rig, subject, plan, ())
    mapper.find_gaps()
    coverage = mapper.draw_map(challenges_traits=True)
    owed = owed_tests(coverage, Catalogue(subject, subject.head)) if write_tests else []
    return coverage, list(proven_tests(subject, plan.hardware, mapper.trials, owed))


def with_unrun_tests(
    subject: Subject, findings: Sequence[Finding], reason: str
) -> Iterator[Finding]:
    for finding in findings:
        test = _owed(subject, finding, guesses.behaviours_to_test(subject, finding))
        draft = draft_test(subject, test.recipe, test.near) if test else None
        yield with_offer(finding, draft, ProofResult(Proof.NOT_RUN, reason)) if draft else finding


def _owed(subject: Subject, finding: Finding, behaviours: Sequence[Behaviour]) -> OwedTest | None:
    if finding.level is Level.NOTE or not behaviours:
        return None
    recipe = Recipe.for_behaviour(behaviours[0], store_table(subject.scope))
    return OwedTest(recipe, behaviours, finding.path) if recipe else None


def _finding(subject: Subject, gap: CoverageGap) -> Finding | None:
    return measured_finding(subject, gap.rule, gap.path, gap.line, gap.message, gap.identity)


def _taking_over(finding: Finding, guess: Finding | None) -> Finding:
    """A guess that the author has waived stays waived."""
    if guess is None:
        return finding
    level = Level.NOTE if guess.level is Level.NOTE else finding.level
    moved = replace(finding, path=guess.path, line=guess.line, in_diff=guess.in_diff)
    return replace(moved, level=level, replaces=guess.fingerprint)


def _blamed_place(subject: Subject, origin: Finding) -> Finding:
    """A bug is in the implementation, even when a change to a test led to its discovery."""
    edits = [
        (f.path, e.lines.start) for f, own in subject.behaviour.items() for e in own if f.new_path
    ]
    if origin.rule == UNCHECKED or not edits:
        return origin
    path, line = edits[0]
    return replace(origin, path=path, line=line, in_diff=subject.change.shows_line(path, line))
