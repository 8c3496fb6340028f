"""The conformance suite's GPU cells on simulated GPUs, on an untouched release.

usage: ./dev bench simulated_suite CLONE [--version V] [--seeds N] [--counts]

Each seed takes the next topology. With --counts, the tree and NCCL cells run for each number of
devices instead. Exits 1 if a cell does not pass. It installs the CUDA runtime, which is 3.5 GB.
"""

import argparse
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

from releases import TAGS
from serving import judge

from checks.change.diff import open_change
from checks.config.loading import ConfigFile
from checks.host.machine import Host
from checks.model.cells import MAX_GPUS, Cell
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.plan.planner import Hardware, plan_cells
from checks.review.request import configure
from checks.run.rig import TestRig
from checks.sandbox.bubblewrap import find_sandbox
from tests.support.sample import CACHE

TOPOLOGIES = ("cube-mesh", "pcie", "pairs", "switch")


def attempts(
    options: argparse.Namespace, seed: int, topology: str, gpus: int
) -> Iterator[tuple[Cell, Attempt]]:
    text = f'[gpu]\nsimulate = true\ntopology = "{topology}"\n'
    text += f'[cells."conformance/gpu/*"]\ngpus = {gpus}'
    tag = TAGS.get(options.version, options.version)
    change = open_change(options.clone, tag, tag)
    scope = configure(change, ConfigFile("settings", text), seed, options.version)
    names = ("tree", "nccl") if options.counts else ("*",)
    cells = plan_cells(scope, Hardware(), [f"conformance/gpu/{name}" for name in names]).runnable
    cells = [cell for cell in cells if scope.library.may_have_nccl or "nccl" not in cell.args]
    with TestRig(scope, Host(CACHE, lambda: find_sandbox([], required=False))) as rig:
        rig.prepared()

        def run(cell: Cell) -> tuple[Cell, Attempt]:
            with rig.lease(cell) as launcher:
                return cell, launcher.run(change.head, cell)

        yield from rig.side_by_side(run, cells)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--version", default="1.9.1")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--counts", action="store_true")
    options, outcomes = parser.parse_args(), []
    rounds = range(1, 1 + (MAX_GPUS if options.counts else options.seeds))
    for seed, topology in zip(rounds, itertools.cycle(TOPOLOGIES)):
        gpus = seed if options.counts else MAX_GPUS
        for cell, attempt in attempts(options, seed, topology, gpus):
            said = f"{attempt.outcome} in {attempt.seconds:.0f} s: {attempt.reason}"
            print(f"seed {seed}, {gpus} on {topology}, {cell.id} {said}", flush=True)
            for failure in attempt.failures:
                print(f"    {failure.test}: {failure.error}")
            outcomes.append(attempt.outcome)
    passed = outcomes.count(Outcome.PASSED)
    return int(
        not judge("Cells that pass", f"{passed} of {len(outcomes)}", "all", passed == len(outcomes))
    )


if __name__ == "__main__":
    sys.exit(main())
