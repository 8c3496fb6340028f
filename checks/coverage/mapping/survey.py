"""The state of each behaviour at one commit, measured when it is first asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from checks.behaviours import Behaviour, CoverageState, MapEntry, Observation
from checks.coverage.catalogue import needs_cards
from checks.coverage.mapping.witnesses import WitnessCell
from checks.coverage.trials import Trials
from checks.model import Driver, Outcome
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending
from checks.phrases import code


class CoverageSurvey:
    """The coverage of one side of a change, measured one behaviour at a time."""

    def __init__(self, trials: Trials, witnesses: Sequence[WitnessCell]) -> None:
        self._trials = trials
        self._witnesses = witnesses
        self.affected = [w for w in witnesses if w.affected and not w.absence]

    def attempt(self, witness: WitnessCell) -> Attempt:
        """The cells that the change affects are run by the plan, and cost the budget nothing."""
        return self._trials.run(witness.commit, witness.cell, budgeted=not witness.affected)

    def observations(self, witness: WitnessCell) -> Sequence[Observation]:
        seen = self.attempt(witness).seen
        return seen.observations if seen else ()

    def observed(self) -> list[Behaviour]:
        return sorted({o.behaviour for w in self.affected for o in self.observations(w)})

    def least_cost(self, behaviour: Behaviour) -> tuple[bool, float]:
        """For spending the budget on real cells before emulated ones, and on cheap ones first."""
        able = (witness for witness in self.affected if self._tests_of(witness, behaviour))
        return min(
            ((w.cell.emulated, self.attempt(w).cpu_seconds) for w in able), default=(False, 0)
        )

    def entry(self, behaviour: Behaviour, thorough: bool = False, repeat: int = 0) -> MapEntry:
        """With `thorough`, cells that the change does not affect are run if they might matter."""
        calls = [o for w in self.affected for o in self.observations(w) if o.behaviour == behaviour]
        entry = MapEntry(
            behaviour.operation,
            behaviour.store,
            behaviour.data,
            CoverageState.MISSING,
            dtypes=tuple(sorted({call.dtype for call in calls})),
            devices=tuple(sorted({call.devices for call in calls})),
        )
        doubts = []
        for witness in self._cheapest_first():
            is_watched = witness.affected or (thorough and witness.reach.includes(behaviour))
            if witness.absence or not is_watched:
                idle = f"the change does not affect {code(witness.cell.id)}, so it did not run"
                doubts += [witness.absence or idle] if witness.reach.includes(behaviour) else []
                continue
            doubts += self._blind_spots(witness, behaviour)
            if not (tests := self._tests_of(witness, behaviour)):
                continue
            cell = witness.cell
            only = tests if cell.driver is Driver.PYTEST else ()
            answer = self._trials.challenge(
                witness.commit, cell, self.attempt(witness), [behaviour], only, repeat=repeat
            )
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

    def _tests_of(self, witness: WitnessCell, behaviour: Behaviour) -> list[str]:
        """A test that fails anyway can notice nothing. A script can, by failing sooner."""
        is_script = witness.cell.driver is Driver.SCRIPT
        able = {"", *self.attempt(witness).passed}
        tests = (o.test for o in self.observations(witness) if o.behaviour == behaviour)
        return [test for test in dict.fromkeys(tests) if is_script or test in able]

    def _blind_spots(self, witness: WitnessCell, behaviour: Behaviour) -> Iterator[str]:
        """Why this run may have missed calls that the cell makes elsewhere."""
        attempt, name = self.attempt(witness), code(witness.cell.id)
        might = witness.reach.includes(behaviour)
        is_on_cpu_wheel = witness.cell.emulated and not witness.cell.topology
        if attempt.ending is Ending.OVER_BUDGET:
            yield attempt.reason
        elif attempt.seen is None and attempt.outcome is Outcome.PASSED:
            yield f"the probe's record of {name} is damaged or missing"
        elif not might and all(o.behaviour != behaviour for o in self.observations(witness)):
            return
        elif attempt.outcome.is_failure:
            yield f"{name} fails, so part of it does not run"
        elif attempt.seen is None or attempt.is_unfinished:
            yield f"{name} did not run: {attempt.reason}"
        elif attempt.wants_gpu or (is_on_cpu_wheel and needs_cards(behaviour.store)):
            yield f"{name} needs GPUs to run in full"
        elif witness.reach.starts_processes:
            yield f"{name} starts processes of its own, which the probe cannot follow"
