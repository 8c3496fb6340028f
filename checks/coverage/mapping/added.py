"""The dense tests that a change adds, and whether they can fail."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from checks.analysis.python.comparison import fingerprints
from checks.analysis.python.suite import line_span
from checks.analysis.subject import ResolvedCommit, Subject
from checks.coverage.mapping.survey import CoverageSurvey
from checks.coverage.mapping.witnesses import WitnessCell
from checks.coverage.trials import ChallengeResult, Trials
from checks.model.behaviours import DENSE, Behaviour, Observation
from checks.model.cells import Driver
from checks.model.results import Outcome
from checks.mxnet.facts import READS


@dataclass(frozen=True)
class AddedTest:
    """A test that the change adds.

    `runs` holds its calls in each cell. A new script with no test function counts as one test.
    """

    path: str
    name: str
    span: range
    runs: Sequence[tuple[WitnessCell, Sequence[Observation]]]

    @property
    def dense_reads(self) -> list[Behaviour]:
        calls = (call for _, calls in self.runs for call in calls)
        return list(
            dict.fromkeys(c.behaviour for c in calls if c.operation in READS and c.data in DENSE)
        )


def added_dense_tests(subject: Subject, survey: CoverageSurvey) -> Iterator[AddedTest]:
    """Only those that pass, read dense results, and do not set out to provoke an error."""
    old_paths = filter(None, (file.old_path for file in subject.scope.python))
    moved = {
        fingerprints(node) for path in old_paths for node in _tests(subject.base, path).values()
    }
    for path in subject.changed_paths:
        witnesses = [witness for witness in survey.affected if witness.cell.file == path]
        old_path = subject.change.base_path(path)
        if not witnesses or (old_path and not subject.base.file(old_path)):
            continue
        tests, before = _tests(subject.head, path), _tests(subject.base, old_path)
        spans = {
            name: range(
                min([node.lineno, *(d.lineno for d in node.decorator_list)]), line_span(node).stop
            )
            for name, node in tests.items()
            if name not in before and fingerprints(node) not in moved
        }
        if not tests and not old_path:
            spans[""] = range(1, max(subject.change.added_lines(path), default=1) + 1)
        for name, span in spans.items():
            runs = [(w, calls) for w in witnesses if (calls := _calls(survey, w, name))]
            test = AddedTest(path, name, span, runs)
            if test.dense_reads and all(_is_plain_pass(survey, w, calls) for w, calls in runs):
                yield test


def challenge_test(trials: Trials, survey: CoverageSurvey, test: AddedTest) -> ChallengeResult:
    """What it reads and what it writes are corrupted apart, or the two might cancel out."""
    doubt = ""
    for witness, calls in test.runs:
        names = list(dict.fromkeys(call.test for call in calls))
        for is_read in (True, False):
            behaviours = {c.behaviour for c in calls if (c.operation in READS) == is_read}
            concerned = [
                n for n in names if any(c.test == n and c.behaviour in behaviours for c in calls)
            ]
            if behaviours:
                plain = survey.attempt(witness)
                answer = trials.challenge(
                    witness.commit, witness.cell, plain, list(behaviours), concerned
                )
                if answer.noticed:
                    return answer
                doubt = doubt or answer.doubt
    return ChallengeResult(doubt=doubt)


def _calls(survey: CoverageSurvey, witness: WitnessCell, name: str) -> list[Observation]:
    return [o for o in survey.observations(witness) if name in ("", o.test.partition("[")[0])]


def _is_plain_pass(
    survey: CoverageSurvey, witness: WitnessCell, calls: Sequence[Observation]
) -> bool:
    attempt, tests = survey.attempt(witness), {call.test for call in calls}
    if attempt.seen is None or not tests.isdisjoint(attempt.seen.raised):
        return False
    if witness.cell.driver is Driver.SCRIPT:
        return attempt.outcome is Outcome.PASSED
    return tests <= set(attempt.passed)


def _tests(side: ResolvedCommit, path: str | None) -> dict[str, ast.FunctionDef]:
    """By the names that pytest gives them."""
    file, found = side.file(path), {}
    for node in file.suite.tests if file else ():
        assert file
        owner = file.module.owner(node)
        if isinstance(node, ast.FunctionDef):
            found[
                f"{owner.name}::{node.name}" if isinstance(owner, ast.ClassDef) else node.name
            ] = node
    return found
