"""Drafts and proves the tests for a whole commit, with the distributed ones in one script."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from checks.analysis.subject import Subject
from checks.coverage.generation.destinations import Draft
from checks.coverage.generation.drafts import draft_script
from checks.coverage.generation.proving import ProofResult, drafted_and_proven, plan_on, prove_all
from checks.coverage.generation.script import types_of
from checks.coverage.generation.suite import OwedTest
from checks.coverage.trials import Trials
from checks.model.behaviours import GeneratedTest, Proof
from checks.plan.planner import Hardware

_WEAKEST_FIRST = (None, Proof.NOT_RUN, Proof.EMULATED, Proof.VERIFIED)


def proven_tests(
    subject: Subject, hardware: Hardware, trials: Trials, owed: Sequence[OwedTest]
) -> Iterator[GeneratedTest]:
    alone = [test for test in owed if not test.shares_a_script]
    distributed = [test for test in owed if test.shares_a_script]
    functions = drafted_and_proven(subject, hardware, trials, alone)
    script = _proven_script(subject, hardware, trials, distributed)
    for draft, result in filter(None, (*functions, script)):
        if result.proof:
            yield replace(draft.test, proof=result.proof)
        else:
            trials.rig.host.progress(f"{draft.test.name} is withheld: {result.reason}")


def _proven_script(
    subject: Subject, hardware: Hardware, trials: Trials, owed: Sequence[OwedTest]
) -> tuple[Draft, ProofResult] | None:
    """A test that fails is left out, so that it does not take the others with it."""
    recipes = [test.recipe for test in owed]
    if not any(test.targets for test in owed) or not (draft := draft_script(subject, recipes)):
        return None
    plans = []
    for kind in types_of(recipes):
        cells = tuple(cell for cell in draft.cells if f"--type={kind}" in cell.args)
        whole = OwedTest(recipes[0], [target for test in owed for target in test.on(kind)])
        plan = plan_on(subject.scope, hardware, whole, replace(draft, cells=cells))
        plans.append(replace(plan, name=f"{draft.test.path} on {kind}"))
    # Challenges are wasted on a script that must be written again.
    plain = prove_all(trials, [replace(plan, name="", targets=()) for plan in plans])
    failed = {result.failure.test: result.reason for result in plain if result.failure}
    rest = [test for test in owed if test.recipe.name not in failed]
    if len(rest) < len(owed):
        for name, reason in failed.items():
            trials.rig.host.progress(f"{name} is withheld: {reason}")
        return _proven_script(subject, hardware, trials, rest)
    results = prove_all(trials, plans) if all(result.proof for result in plain) else plain
    return draft, min(results, key=lambda result: _WEAKEST_FIRST.index(result.proof))
