"""Runs a generated test before it is offered: it must pass, and fail under corruption."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from checks.analysis.scope import Scope
from checks.analysis.subject import Subject
from checks.coverage.generation.destinations import Draft
from checks.coverage.generation.drafts import draft_test
from checks.coverage.generation.placement import insertions
from checks.coverage.generation.suite import OwedTest
from checks.coverage.trials import Trials
from checks.model.behaviours import Proof, Target, Variation
from checks.model.cells import Cell, Driver, Trial
from checks.model.failures import Failure
from checks.model.judgements import Failed
from checks.model.lines import Splice
from checks.model.phrases import code
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.plan.forking import for_repeat, with_forking
from checks.plan.planner import Hardware, fitted, lack
from checks.verdict.evidence import Need, Side
from checks.verdict.facts import Facts
from checks.verdict.judge import judge

_UNBUILT = "the change's C++ was not built"


@dataclass(frozen=True)
class ProofResult:
    """What running a generated test showed.

    A test whose `proof` is None is withheld. `reason` says why it is withheld, why it was not
    run, or what its run lacked.
    """

    proof: Proof | None
    reason: str = ""
    failure: Failure | None = None


@dataclass(frozen=True)
class ProofPlan:
    """The cells that run a generated test at the head and at the base, or why there are none.

    The test must notice when each of `targets` is corrupted. A plan with a `name` is announced.
    """

    name: str = ""
    head: Cell | None = None
    base: Cell | None = None
    targets: Sequence[Target] = ()
    obstacle: str = ""


def plan_in(scope: Scope, cell: Cell, draft: Draft) -> ProofPlan:
    """Runs the draft in that cell, and no other test if the cell can leave them out."""
    test = draft.test

    def holding(content: bytes | None) -> Cell:
        added = tuple(Splice(test.path, at, at, text) for at, text in insertions(content, test))
        only = (test.name,) if cell.driver is Driver.PYTEST else ()
        return replace(cell, trial=Trial(tests=only, splices=added))

    return ProofPlan(test.name, holding(draft.content), holding(scope.change.base.read(test.path)))


def plan_on(scope: Scope, hardware: Hardware, owed: OwedTest, draft: Draft) -> ProofPlan:
    """Runs the draft in the first of its cells, as far as the hardware allows."""
    if not draft.cells:
        path = code(draft.test.path)
        return ProofPlan(obstacle=f"`[tests]` in the configuration does not match {path}")
    cell = draft.cells[0]
    if cell.gpus:
        # The test needs two cards, whatever the rest of its file does.
        cell = replace(cell, gpus=max(2, cell.gpus))
    cell, obstacle = fitted(None, cell, hardware)
    if obstacle or (cell.emulated and not cell.topology and owed.recipe.needs_cards):
        return ProofPlan(obstacle=obstacle or lack(cell, hardware))
    # Nearly every change to the tree is C++, and the wheel's tree can still try the test itself.
    if scope.library.unbuilt and not cell.topology:
        return ProofPlan(obstacle=_UNBUILT)
    [cell] = with_forking(scope, [cell])
    return replace(plan_in(scope, cell, draft), targets=owed.targets)


def drafted_and_proven(
    subject: Subject, hardware: Hardware, trials: Trials, owed: Sequence[OwedTest | None]
) -> list[tuple[Draft, ProofResult] | None]:
    """Each in its place, with None where no test is owed or none can be written."""
    drafts, plans = {}, []
    for index, test in enumerate(owed):
        if test and (draft := draft_test(subject, test.recipe, test.near)):
            drafts[index] = draft
            plans.append(plan_on(subject.scope, hardware, test, draft))
    results = dict(zip(drafts, prove_all(trials, plans), strict=True))
    return [(drafts[i], results[i]) if i in drafts else None for i in range(len(owed))]


def prove_all(trials: Trials, plans: Sequence[ProofPlan]) -> list[ProofResult]:
    """Plans are made first, because that reads git, which the threads must not."""
    return trials.rig.side_by_side(partial(prove, trials), plans)


def prove(trials: Trials, plan: ProofPlan) -> ProofResult:
    """A warning owes its reader a test, so these runs are outside the budget."""
    if plan.head is None or plan.base is None:
        return ProofResult(Proof.NOT_RUN, plan.obstacle)
    if plan.name:
        trials.rig.host.progress(f"Trying the generated {plan.name}")
    scope = trials.rig.scope
    head = scope.change.head
    plain = trials.run(head, plan.head, budgeted=False)
    if plain.outcome.is_failure and scope.library.unbuilt:
        return ProofResult(Proof.NOT_RUN, _UNBUILT)
    if plain.outcome.is_failure and plain.loaded:
        return _blame(scope, trials, plan.head, plan.base, plain)
    if plain.outcome is not Outcome.PASSED:
        return ProofResult(Proof.NOT_RUN, plain.reason)
    shown: set[Variation] = set()
    for target in (target for target in plan.targets if target not in shown):
        calls = plain.seen.observations if plain.seen else ()
        # Of a parametrised test, the cases that make such a call.
        cases = list(dict.fromkeys(call.test for call in calls if call.is_of(target)))
        only = plan.head.trial.tests and (cases or plan.head.trial.tests)
        answer = trials.challenge(head, plan.head, plain, [target], only, budgeted=False)
        shown |= answer.shared
        if not answer.noticed:
            return ProofResult(None, answer.doubt or "it did not notice a corrupted result")
    proof = Proof.EMULATED if plan.head.emulated else Proof.VERIFIED
    return ProofResult(proof, _UNBUILT if scope.library.unbuilt else "")


def _blame(scope: Scope, trials: Trials, head: Cell, base: Cell, plain: Attempt) -> ProofResult:
    change, failure = scope.change, plain.failures[0]
    if change.base.sha == change.head.sha:
        return ProofResult(None, f"it fails with {code(failure.error)}", failure)
    uncleared = f"it fails with {code(failure.error)}, and the base does not clear it"
    attempts = {Need(head.id, Side.HEAD): plain}
    while isinstance(result := judge(head, attempts, Facts()), Need):
        commit, cell = change.base, base
        if result.side is Side.HEAD:
            commit, cell = change.head, for_repeat(head, result.repeat)
        attempts[result] = attempt = trials.run(commit, cell, result.repeat, budgeted=False)
        # The test is offered as one that passes at the base.
        if result.side is Side.BASE and attempt.outcome is not Outcome.PASSED:
            return ProofResult(None, uncleared)
    if result.judgement is Failed.NEW:
        return ProofResult(Proof.FINDS_A_BUG, failure=failure)
    return ProofResult(None, uncleared)
