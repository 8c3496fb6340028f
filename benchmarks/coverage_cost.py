"""What the probe and a review's challenges cost, and how much of a whole map challenges reach.

usage: ./dev bench coverage_cost PATH/TO/CLONE/OF/apache/mxnet

Exits 1 if a target is missed.
"""

import sys
from dataclasses import replace

from faults import HARMLESS
from matrix import Fork, compare, fork_from_arguments, host
from serving import judge

from checks.model.cells import Trial, needs_gpu
from checks.review.testing import map_commit, plan
from checks.run.rig import TestRig
from checks.verdict.report import Report

MAX_PROBE_RATIO, MAX_CHALLENGE_RATIO, MIN_CHALLENGED = 1.05, 0.25, 0.9
PROBED = ("unit/*", "dist/*/default_cpu", "dist/*/gluon_step_cpu", "dist/dist_async_kvstore")
ROUNDS = 5
EDIT = HARMLESS["priority is converted"]


def probe_is_cheap(fork: Fork) -> bool:
    """Runs with and without it alternate, and each cell counts with its cheapest of each."""
    scope = fork.scope(EDIT)
    head = scope.change.head
    totals = {True: 0.0, False: 0.0}
    with TestRig(scope, host()) as rig:
        for cell in plan(scope, Report("", "", applicable=True), PROBED).runnable:
            seconds = {True: [], False: []}
            with rig.lease(cell) as runner:
                for probed in (True, False) * ROUNDS:
                    attempt = runner.run(head, replace(cell, trial=Trial(probed=probed)))
                    if bool(attempt.seen) != probed:
                        sys.exit(f"{cell.id}: {attempt.reason}")
                    seconds[probed].append(attempt.cpu_seconds)
            totals = {probed: total + min(seconds[probed]) for probed, total in totals.items()}
    return compare("Cells, probed / plain", totals[True], totals[False], MAX_PROBE_RATIO)


def challenges_are_cheap(fork: Fork) -> bool:
    report = fork.review(
        EDIT, settings='[cells."bench/*"]\nenabled = false', cached=False, measure=True
    )
    plan = sum(cell.cpu_seconds for cell in report.cells)
    return compare("Challenges / plan", report.coverage.cpu_seconds, plan, MAX_CHALLENGE_RATIO)


def whole_map_is_challenged(fork: Fork) -> bool:
    drawn, _ = map_commit(fork.scope(EDIT), host(), (), write_tests=False)
    exercised = [entry for entry in drawn.behaviours if entry.dtypes and not needs_gpu(entry.cell)]
    challenged = sum(entry.challenged for entry in exercised)
    is_met = challenged >= MIN_CHALLENGED * len(exercised)
    return judge("Challenged", f"{challenged} of {len(exercised)}", f"{MIN_CHALLENGED:.0%}", is_met)


def main() -> int:
    with fork_from_arguments(__doc__) as fork:
        figures = (probe_is_cheap, challenges_are_cheap, whole_map_is_challenged)
        met = [is_met(fork) for is_met in figures]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
