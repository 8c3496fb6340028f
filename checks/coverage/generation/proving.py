"""Runs a generated test before it is offered: it must pass, and fail under corruption."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from checks.analysis.scope import Scope
from checks.coverage.generation.drafts import Draft
from checks.coverage.generation.placement import insertions
from checks.coverage.generation.recipes import Recipe
from checks.coverage.trials import Trials
from checks.model.behaviours import Proof, Target, Variation
from checks.model.cells import Cell, Driver, Trial
from checks.model.failures import Failure
from checks.model.phrases import code
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.plan.forking import with_forking
from checks.plan.planner import Hardware, fitted, lack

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
class ProofCells:
    """The cells that run a generated test at the head and at the base, or why there are none."""

    head: Cell | None = None
    base: Cell | None = None
    obstacle: str = ""


def plan_trip(scope: Scope, hardware: Hardware, recipe: Recipe, draft: Draft) -> ProofCells:
    test, change = draft.test, scope.change
    if draft.cell is None:
        return ProofCells(
            obstacle=f"`[tests]` in the configuration does not match {code(test.path)}"
        )
    cell = draft.cell
    if cell.gpus:
        # The test needs two cards, whatever the rest of its file does.
        cell = replace(cell, gpus=max(2, cell.gpus))
    cell, obstacle = fitted(None, cell, hardware)
    if obstacle or (cell.emulated and not cell.topology and recipe.needs_cards):
        return ProofCells(obstacle=obstacle or lack(cell, hardware))
    # Nearly every change to the tree is C++, and the wheel's tree can still try the test itself.
    if scope.library.unbuilt and not cell.topology:
        return ProofCells(obstacle=_UNBUILT)
    [cell] = with_forking(scope, [cell])

    def holding(content: bytes | None) -> Cell:
        added = tuple((test.path, *insertion) for insertion in insertions(content, test))
        only = (test.name,) if cell.driver is Driver.PYTEST else ()
        return replace(cell, trial=Trial(tests=only, insertions=added))

    return ProofCells(holding(draft.content), holding(change.base.read(test.path)))


def prove(
    scope: Scope, trials: Trials, trip: ProofCells, behaviours: Sequence[Target]
) -> ProofResult:
    """A warning owes its reader a test, so these runs are outside the budget."""
    if trip.head is None or trip.base is None:
        return ProofResult(Proof.NOT_RUN, trip.obstacle)
    head = scope.change.head
    plain = trials.run(head, trip.head, budgeted=False)
    if plain.outcome.is_failure and scope.library.unbuilt:
        return ProofResult(Proof.NOT_RUN, _UNBUILT)
    if plain.outcome.is_failure and plain.loaded:
        return _blame(scope, trials, trip.head, trip.base, plain)
    if plain.outcome is not Outcome.PASSED:
        return ProofResult(Proof.NOT_RUN, plain.reason)
    shown: set[Variation] = set()
    for target in (target for target in behaviours if target not in shown):
        calls = plain.seen.observations if plain.seen else ()
        # Of a parametrised test, the cases that make such a call.
        cases = list(dict.fromkeys(call.test for call in calls if call.is_of(target)))
        only = trip.head.trial.tests and (cases or trip.head.trial.tests)
        answer = trials.challenge(head, trip.head, plain, [target], only, budgeted=False)
        shown |= answer.shared
        if not answer.noticed:
            return ProofResult(None, answer.doubt or "it did not notice a corrupted result")
    proof = Proof.EMULATED if trip.head.emulated else Proof.VERIFIED
    return ProofResult(proof, _UNBUILT if scope.library.unbuilt else "")


def _blame(scope: Scope, trials: Trials, head: Cell, base: Cell, plain: Attempt) -> ProofResult:
    change, failure = scope.change, plain.failures[0]
    if change.base.sha != change.head.sha:
        again = trials.run(change.head, replace(head, forked=False), 1, budgeted=False)
        at_base = (trials.run(change.base, base, repeat, budgeted=False) for repeat in (0, 1))
        if again.outcome.is_failure and all(run.outcome is Outcome.PASSED for run in at_base):
            return ProofResult(Proof.FINDS_A_BUG, failure=failure)
        return ProofResult(
            None, f"it fails with {code(failure.error)}, and the base does not clear it"
        )
    return ProofResult(None, f"it fails with {code(failure.error)}", failure)
