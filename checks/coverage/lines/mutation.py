"""Makes changed lines wrong, one at a time, and sees whether the repository's tests notice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from checks.coverage.trials import ChallengeResult, Trials
from checks.model.lines import Mutant
from checks.verdict.lines import Reach, Runners

MAX_SURVIVORS = 3


@dataclass
class Mutation:
    """What became of the mutants. Those that are `untried` met the budget, or could not be run."""

    killed: list[Mutant] = field(default_factory=list)
    survived: list[Mutant] = field(default_factory=list)
    untried: list[Mutant] = field(default_factory=list)

    @property
    def distinct_survivors(self) -> list[Mutant]:
        """Where no test checks a branch, it is no news that none minds the way into it."""
        around = {mark for mutant in self.survived for mark in mutant.spot.within}
        return [mutant for mutant in self.survived if mutant.spot.mark not in around]


def own_runners(reach: Reach, mutant: Mutant) -> list[Runners]:
    """The repository's tests that run its line, cheapest first."""
    own = (each for each in reach.runners(mutant.spot) if each.cell.is_the_repositorys)
    return sorted(own, key=_cost)


def mutate(trials: Trials, reach: Reach, mutants: Iterable[Mutant]) -> Mutation:
    """Most die in their cheapest cell, so each gets that before any gets the rest."""
    found, head = Mutation(), trials.rig.scope.change.head

    def challenge(mutant: Mutant, runners: Sequence[Runners]) -> ChallengeResult:
        for each in runners:
            answer = trials.mutation(head, each.cell, each.attempt, mutant.splice, each.tests)
            if answer.noticed or answer.doubt:
                return answer
        return ChallengeResult()

    due = [(mutant, runners) for mutant in mutants if (runners := own_runners(reach, mutant))]
    # A line that few tests run is the likeliest to be unchecked, and the cheapest to settle.
    # C++ comes last, as each of its mutants costs a build.
    due.sort(key=lambda pair: (not pair[0].spot.path.endswith(".py"), sum(map(_cost, pair[1]))))
    first = trials.rig.side_by_side(lambda pair: challenge(pair[0], pair[1][:1]), due)
    for (mutant, runners), answer in zip(due, first, strict=True):
        is_open = runners[1:] and not (answer.noticed or answer.doubt)
        is_affordable = sum(map(_cost, runners[1:])) <= trials.budget_seconds - trials.cpu_seconds
        if is_open and is_affordable and len(found.distinct_survivors) < MAX_SURVIVORS:
            answer = challenge(mutant, runners[1:])
        elif is_open:
            found.untried.append(mutant)
            continue
        if answer.noticed:
            found.killed.append(mutant)
        else:
            (found.untried if answer.doubt else found.survived).append(mutant)
    return found


def _cost(runners: Runners) -> float:
    return runners.attempt.cpu_seconds
