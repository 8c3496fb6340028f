"""Drafts and proves the tests for a whole commit, with the distributed ones in one script."""

from collections.abc import Sequence
from dataclasses import replace

from checks.analysis.subject import Subject
from checks.coverage.generation.drafts import Draft, Drafter
from checks.coverage.generation.proving import ProofCells, ProofResult, plan_trip, prove
from checks.coverage.generation.script import types_of
from checks.coverage.generation.suite import OwedTest
from checks.coverage.trials import Trials
from checks.model.behaviours import GeneratedTest, Proof, Target
from checks.plan.planner import Hardware
from checks.run.rig import TestRig

_WEAKEST_FIRST = (None, Proof.NOT_RUN, Proof.EMULATED, Proof.VERIFIED)
_Run = tuple[str, ProofCells, Sequence[Target]]


def proven_tests(
    rig: TestRig, subject: Subject, hardware: Hardware, trials: Trials, owed: Sequence[OwedTest]
) -> list[GeneratedTest]:
    prover = _SuiteProver(rig, subject, hardware, trials)
    alone = prover.functions([test for test in owed if not test.recipe.is_distributed])
    return [*alone, *prover.script([test for test in owed if test.recipe.is_distributed])]


class _SuiteProver:
    """The drafter and prover of one commit's tests. Drafting reads git, which no thread may."""

    def __init__(self, rig: TestRig, subject: Subject, hardware: Hardware, trials: Trials) -> None:
        self._rig = rig
        self._scope = subject.scope
        self._hardware = hardware
        self._trials = trials
        self._drafter = Drafter(subject)

    def functions(self, owed: Sequence[OwedTest]) -> list[GeneratedTest]:
        drafts = [(test, draft) for test in owed if (draft := self._drafter.draft(test.recipe))]
        runs = [(d.test.name, self._trip(test, d), test.targets) for test, d in drafts]
        results = zip(drafts, self._results(runs), strict=True)
        return [test for (_, draft), result in results for test in self._offered(draft, result)]

    def script(self, owed: Sequence[OwedTest]) -> list[GeneratedTest]:
        """A test that fails is left out, so that it does not take the others with it."""
        recipes = [test.recipe for test in owed]
        if not any(test.targets for test in owed) or not (
            draft := self._drafter.draft_script(recipes)
        ):
            return []
        runs: list[_Run] = []
        for kind in types_of(recipes):
            cell = next((cell for cell in draft.cells if f"--type={kind}" in cell.args), None)
            targets = [target for test in owed for target in test.on(kind)]
            trip = self._trip(owed[0], replace(draft, cell=cell))
            runs.append((f"{draft.test.path} on {kind}", trip, targets))
        # Challenges are wasted on a script that must be written again.
        plain = self._results([(name, trip, ()) for name, trip, _ in runs])
        failed = {result.failure.test: result.reason for result in plain if result.failure}
        rest = [test for test in owed if test.recipe.name not in failed]
        if len(rest) < len(owed):
            for name, reason in failed.items():
                self._rig.host.progress(f"{name} is withheld: {reason}")
            return self.script(rest)
        results = self._results(runs) if all(result.proof for result in plain) else plain
        return self._offered(draft, min(results, key=lambda r: _WEAKEST_FIRST.index(r.proof)))

    def _trip(self, test: OwedTest, draft: Draft) -> ProofCells:
        return plan_trip(self._scope, self._hardware, test.recipe, draft)

    def _results(self, runs: Sequence[_Run]) -> list[ProofResult]:
        def result(run: _Run) -> ProofResult:
            name, trip, targets = run
            if targets:
                self._rig.host.progress(f"Trying the generated {name}")
            return prove(self._scope, self._trials, trip, targets)

        return self._rig.side_by_side(result, runs)

    def _offered(self, draft: Draft, result: ProofResult) -> list[GeneratedTest]:
        if result.proof:
            return [replace(draft.test, proof=result.proof)]
        self._rig.host.progress(f"{draft.test.name} is withheld: {result.reason}")
        return []
