"""The conformance suite's CPU cells on the untouched tag of each release in the versions table.

usage: ./dev bench releases CLONE [VERSION...] [--only GLOB] [--seeds N]

A branch may stand in place of a version. Exits 1 if any cell does not pass.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from serving import judge

from checks.change.diff import open_change
from checks.host.machine import Host
from checks.model.results import CellResult, Outcome
from checks.mxnet.versions import VERSIONS
from checks.plan.planner import Hardware, plan_cells
from checks.review.request import configure
from checks.run.batch import Batch
from checks.run.rig import TestRig
from checks.sandbox.bubblewrap import find_sandbox
from tests.support.sample import CACHE

TAGS = {"2.0.0a0": "2.0.0.alpha", "2.0.0b1": "2.0.0.beta1"}


def run(clone: Path, version: str, only: str, seed: int) -> Sequence[CellResult]:
    tag, wheel = TAGS.get(version, version), version if version in VERSIONS else None
    scope = configure(open_change(clone, tag, tag), None, seed, wheel)
    cells = [cell for cell in plan_cells(scope, Hardware(), [only]).runnable if not cell.backend]
    host = Host(CACHE, lambda: find_sandbox([], required=False), use_cached_results=False)
    with TestRig(scope, host) as rig:
        return Batch(rig, cells).run()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("versions", nargs="*", default=list(VERSIONS))
    parser.add_argument("--only", default="conformance/*")
    parser.add_argument("--seeds", type=int, default=1)
    options, met = parser.parse_args(), True
    for version in options.versions:
        seeds = range(1, options.seeds + 1)
        results = [r for seed in seeds for r in run(options.clone, version, options.only, seed)]
        others = [result for result in results if result.outcome is not Outcome.PASSED]
        for result in others:
            print(f"  {result.id} {result.outcome}: {result.reason}")
            for failure in result.failures:
                print(f"    {failure.test}: {failure.error}")
        passed = f"{len(results) - len(others)} of {len(results)} cells pass"
        met &= judge(version, passed, "all", not others)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
