"""The state of each behaviour at one commit, measured when it is first asked for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from checks.coverage.mapping.witnesses import WitnessCell
from checks.coverage.trials import ChallengeResult, Trials
from checks.model.behaviours import (
    Behaviour,
    CoverageState,
    MapEntry,
    Observation,
    Target,
    TraitEntry,
    Variation,
)
from checks.model.cells import Driver
from checks.model.phrases import code
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending

_NOT_CHALLENGED = "tests run it, but a trait is challenged only by `kvbot coverage`, on CPU cells"
_UNALTERED = "tests run it, and this change leaves them alone. `kvbot coverage` challenges them"


@dataclass(frozen=True)
class _Evidence:
    """What the cells showed about one behaviour or variation, in the fields of a `MapEntry`."""

    state: CoverageState
    cell: str = ""
    test: str = ""
    emulated: bool = False
    challenged: bool = False
    reason: str = ""


class CoverageSurvey:
    """The coverage of one side of a change, measured one behaviour at a time."""

    def __init__(self, trials: Trials, witnesses: Sequence[WitnessCell]) -> None:
        self._trials = trials
        self._witnesses = witnesses
        self.affected = [w for w in witnesses if w.affected and not w.absence]
        self._answers: dict[str, dict[Behaviour, ChallengeResult]] = {}

    def attempt(self, witness: WitnessCell) -> Attempt:
        """The cells that the change affects are run by the plan, and cost the budget nothing."""
        return self._trials.run(witness.commit, witness.cell, budgeted=not witness.affected)

    def observations(self, witness: WitnessCell) -> Sequence[Observation]:
        seen = self.attempt(witness).seen
        return seen.observations if seen else ()

    def observed(self, witnesses: Iterable[WitnessCell]) -> list[Behaviour]:
        return sorted({o.behaviour for w in witnesses for o in self.observations(w)})

    def observed_variations(self) -> list[Variation]:
        return sorted(
            {v for w in self.affected for o in self.observations(w) for v in o.variations}
        )

    def least_cost(self, behaviour: Behaviour) -> tuple[bool, float]:
        """For spending the budget on real cells before emulated ones, and on cheap ones first."""
        able = (witness for witness in self.affected if self._tests_of(witness, behaviour))
        return min(
            ((w.cell.emulated, self.attempt(w).cpu_seconds) for w in able), default=(False, 0)
        )

    def entry(
        self, behaviour: Behaviour, thorough: bool = False, repeat: int = 0, challenges: bool = True
    ) -> MapEntry:
        """With `thorough`, cells that the change does not affect are run if they might matter."""
        calls = [o for w in self.affected for o in self.observations(w) if o.behaviour == behaviour]

        def ask(witness: WitnessCell, tests: Sequence[str]) -> ChallengeResult:
            if not challenges:
                return ChallengeResult(doubt=_UNALTERED)
            answer = self._challenge(witness, behaviour, tests, repeat)
            self._answers.setdefault(witness.cell.id, {})[behaviour] = answer
            return answer

        found = self._measure(behaviour, ask, thorough)
        return MapEntry(
            behaviour.operation,
            behaviour.store,
            behaviour.data,
            dtypes=tuple(sorted({call.dtype for call in calls})),
            devices=tuple(sorted({call.devices for call in calls})),
            **asdict(found),
        )

    def bears_out(self, target: Target, known: MapEntry | TraitEntry) -> bool:
        """Whether the cells still make the calls on which an entry of the base's map rests."""
        if known.state is CoverageState.CHECKED:
            own = (witness for witness in self.affected if witness.cell.id == known.cell)
            return all(self._tests_of(witness, target) for witness in own)
        is_run = any(self._tests_of(witness, target) for witness in self.affected)
        return known.state is CoverageState.EXERCISED or not is_run

    def trait_entry(self, variation: Variation, challenges: bool) -> TraitEntry:
        """Without `challenges` it costs nothing, and rests on those of the behaviours so far."""

        def recall(witness: WitnessCell, tests: Sequence[str]) -> ChallengeResult:
            answers = self._answers.get(witness.cell.id, {})
            shown = (answers[b] for b in sorted(answers) if variation in answers[b].shared)
            return next(shown, ChallengeResult(doubt=_NOT_CHALLENGED))

        def ask(witness: WitnessCell, tests: Sequence[str]) -> ChallengeResult:
            known = recall(witness, tests)
            is_enough = known.noticed or witness.cell.emulated
            return known if is_enough else self._challenge(witness, variation, tests)

        found = self._measure(variation, recall)
        is_settled = found.state is CoverageState.CHECKED and not found.emulated
        if challenges and not is_settled:
            found = self._measure(variation, ask)
        evidence = (found.state, found.cell, found.test, found.emulated, found.reason)
        return TraitEntry(variation.trait, variation.family, *evidence)

    def _challenge(
        self, witness: WitnessCell, target: Target, tests: Sequence[str], repeat: int = 0
    ) -> ChallengeResult:
        only = tests if witness.cell.driver is Driver.PYTEST else ()
        return self._trials.challenge(
            witness.commit, witness.cell, self.attempt(witness), [target], only, repeat=repeat
        )

    def _measure(
        self,
        target: Target,
        ask: Callable[[WitnessCell, Sequence[str]], ChallengeResult],
        thorough: bool = False,
    ) -> _Evidence:
        entry, doubts = _Evidence(CoverageState.MISSING), []
        for witness in self._cheapest_first():
            is_watched = witness.affected or (thorough and witness.reach.includes(target))
            if witness.absence or not is_watched:
                idle = f"the review had no need of {code(witness.cell.id)}, so it did not run"
                doubts += [witness.absence or idle] if witness.reach.includes(target) else []
                continue
            doubts += self._blind_spots(witness, target)
            if not (tests := self._tests_of(witness, target)):
                continue
            cell, answer = witness.cell, ask(witness, tests)
            found = replace(
                entry, cell=cell.id, test=answer.test or tests[0], emulated=cell.emulated
            )
            if answer.noticed:
                return replace(found, state=CoverageState.CHECKED, challenged=True)
            if answer.doubt:
                doubts.insert(0, answer.doubt)
                entry = entry if entry.cell else found
            elif entry.state is CoverageState.MISSING:
                entry = replace(found, state=CoverageState.EXERCISED, challenged=True)
        return replace(entry, state=CoverageState.UNMEASURED, reason=doubts[0]) if doubts else entry

    def _cheapest_first(self) -> list[WitnessCell]:
        def cost(witness: WitnessCell) -> tuple[bool, bool, bool, float]:
            cell, has_run = witness.cell, witness in self.affected
            seconds = self.attempt(witness).cpu_seconds if has_run else 0
            return not has_run, cell.emulated, cell.workers > 0, seconds

        return sorted(self._witnesses, key=cost)

    def _tests_of(self, witness: WitnessCell, target: Target) -> list[str]:
        """A test that fails anyway can notice nothing. A script can, by failing sooner."""
        is_script = witness.cell.driver is Driver.SCRIPT
        able = {"", *self.attempt(witness).passed}
        tests = (o.test for o in self.observations(witness) if o.is_of(target))
        return [test for test in dict.fromkeys(tests) if is_script or test in able]

    def _blind_spots(self, witness: WitnessCell, target: Target) -> Iterator[str]:
        """Why this run may have missed calls that the cell makes elsewhere."""
        attempt, name = self.attempt(witness), code(witness.cell.id)
        might = witness.reach.includes(target)
        kind = witness.reach.table[target.store] if isinstance(target, Behaviour) else None
        is_for_cards = kind is not None and kind.needs_cards
        is_on_cpu_wheel = witness.cell.emulated and not witness.cell.topology
        if attempt.ending is Ending.OVER_BUDGET:
            yield attempt.reason
        elif attempt.seen is None and attempt.outcome is Outcome.PASSED:
            yield f"the probe's record of {name} is damaged or missing"
        elif not might and not any(o.is_of(target) for o in self.observations(witness)):
            return
        elif attempt.outcome.is_failure:
            yield f"{name} fails, so part of it does not run"
        elif attempt.seen is None or attempt.is_unfinished:
            yield f"{name} did not run: {attempt.reason}"
        elif attempt.wants_gpu or (is_on_cpu_wheel and is_for_cards):
            yield f"{name} needs GPUs to run in full"
        elif kind and attempt.seen and kind.name in attempt.seen.stood_in:
            yield f"{name} asks for {code(kind.name)}, and the library gives it another store"
        elif witness.reach.starts_processes:
            yield f"{name} starts processes of its own, which the probe cannot follow"
