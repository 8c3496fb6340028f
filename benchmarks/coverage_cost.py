"""What the probe and the challenges cost, and how much of the map the challenges reach.

usage: ./dev bench coverage_cost PATH/TO/CLONE/OF/apache/mxnet

Exits 1 if a target is missed.
"""

import sys
from dataclasses import replace

from faults import HARMLESS
from matrix import Fork, compare, fork_from_arguments, host

from checks import review
from checks.execution.rig import TestRig
from checks.model import Report, Trial, needs_gpu

MAX_PROBE_RATIO, MAX_CHALLENGE_RATIO, MIN_CHALLENGED = 1.05, 1, 0.9
PROBED = ("unit/*", "dist/*/default_cpu", "dist/*/gluon_step_cpu", "dist/dist_async_kvstore")
ROUNDS = 5
EDIT = HARMLESS["priority is converted"]


def probe_is_cheap(fork: Fork) -> bool:
    """Runs with and without it alternate, and each cell counts with its cheapest of each."""
    scope = fork.scope(EDIT)
    head = scope.change.head
    totals = {True: 0.0, False: 0.0}
    with TestRig(scope, host()) as rig:
        for cell in review.plan(scope, Report("", "", applicable=True), PROBED).runnable:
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
    exercised = [
        entry for entry in report.coverage.behaviours if entry.dtypes and not needs_gpu(entry.cell)
    ]
    challenged = sum(entry.challenged for entry in exercised)
    share = challenged / len(exercised)
    print(f"Challenged: {challenged} of {len(exercised)} = {share:.2f} (target {MIN_CHALLENGED})")
    plan = sum(cell.cpu_seconds for cell in report.cells)
    is_cheap = compare("Challenges / plan", report.coverage.cpu_seconds, plan, MAX_CHALLENGE_RATIO)
    return is_cheap and share >= MIN_CHALLENGED


def main() -> int:
    with fork_from_arguments(__doc__) as fork:
        return int(not all([probe_is_cheap(fork), challenges_are_cheap(fork)]))


if __name__ == "__main__":
    sys.exit(main())
