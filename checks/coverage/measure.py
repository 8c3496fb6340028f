"""Turns what was measured into findings, each with the test that would settle it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from checks.analysis.subject import Subject
from checks.coverage import guesses
from checks.coverage.catalogue import Catalogue
from checks.coverage.generation.drafts import Draft, Drafter
from checks.coverage.generation.offers import bug_finding, with_offer
from checks.coverage.generation.proving import ProofResult, plan_trip, prove
from checks.coverage.generation.recipes import Recipe
from checks.coverage.generation.suite import owed_tests
from checks.coverage.generation.suite_proving import proven_tests
from checks.coverage.mapping.gaps import Gap
from checks.coverage.mapping.mapper import CoverageMapper
from checks.coverage.trials import Trials
from checks.model.behaviours import Behaviour, CoverageMap, GeneratedTest, Proof
from checks.model.findings import Basis, Category, Finding, Level
from checks.model.phrases import printable
from checks.plan.planner import Plan
from checks.rules.apply import weigh_ignore
from checks.rules.registry import UNCHECKED
from checks.run.rig import TestRig


@dataclass(frozen=True)
class _Need:
    """A test that checks `behaviours`, preferably in the file `near`."""

    behaviours: Sequence[Behaviour]
    near: str = ""


def measure_change(
    rig: TestRig,
    subject: Subject,
    plan: Plan,
    findings: Sequence[Finding],
    kept: Collection[str],
    plan_seconds: float,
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
    if mapper.checking and not coverage.unrun_lines:
        rest = [guesses.withdrawn(f, mapper.checking) if guesses.is_guess(f) else f for f in rest]
    owed += [(f, f, guesses.behaviours_to_test(subject, f)) for f in rest]
    needs = [_Need(() if f.level is Level.NOTE else wanted, f.path) for _, f, wanted in owed]
    found = []
    for (origin, finding, _), offer in zip(
        owed, _prove_all(rig, subject, plan, mapper.trials, needs), strict=True
    ):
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
    return coverage, proven_tests(rig, subject, plan.hardware, mapper.trials, owed)


def with_unrun_tests(
    subject: Subject, findings: Sequence[Finding], reason: str
) -> Iterator[Finding]:
    for finding in findings:
        wanted = guesses.behaviours_to_test(subject, finding)
        recipe = Recipe.for_behaviour(wanted[0]) if wanted else None
        draft = Drafter(subject).draft(recipe, finding.path) if recipe else None
        yield with_offer(finding, draft, ProofResult(Proof.NOT_RUN, reason)) if draft else finding


def _prove_all(
    rig: TestRig, subject: Subject, plan: Plan, trials: Trials, needs: Sequence[_Need]
) -> list[tuple[Draft, ProofResult] | None]:
    # Drafting reads git, which the threads must not.
    drafter, jobs = Drafter(subject), {}
    for index, need in enumerate(needs):
        recipe = Recipe.for_behaviour(need.behaviours[0]) if need.behaviours else None
        if recipe and (draft := drafter.draft(recipe, need.near)):
            jobs[index] = (draft, plan_trip(subject.scope, plan.hardware, recipe, draft))

    def run(index: int) -> tuple[Draft, ProofResult] | None:
        if index not in jobs:
            return None
        draft, trip = jobs[index]
        rig.host.progress(f"Trying the generated {draft.test.name}")
        return draft, prove(subject.scope, trials, trip, needs[index].behaviours)

    return rig.side_by_side(run, range(len(needs)))


def _finding(subject: Subject, gap: Gap) -> Finding | None:
    if (level := subject.config.level(gap.rule, Level.WARNING)) is None:
        return None
    finding = Finding(
        gap.rule,
        Category.COVERAGE,
        level,
        gap.path,
        gap.line,
        printable(gap.message),
        identity=printable(gap.identity),
        in_diff=gap.line is not None and subject.change.shows_line(gap.path, gap.line),
        evidence=Basis.MEASURED,
    )
    return weigh_ignore(subject, finding)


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
