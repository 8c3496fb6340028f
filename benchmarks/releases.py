"""The conformance suite's CPU cells on the untouched tag of each release in the versions table.

usage: ./dev bench releases CLONE [VERSION...]

Exits 1 if any of them does not pass.
"""

import argparse
import sys
from pathlib import Path

from serving import judge

from checks import review
from checks.change.diff import open_change
from checks.config.versions import VERSIONS
from checks.execution.batch import Batch
from checks.execution.host import Host
from checks.execution.rig import TestRig
from checks.matrix.plan import Hardware, plan_cells
from checks.model import Outcome
from checks.sandbox.bubblewrap import find_sandbox
from tests.support.sample import CACHE

TAGS = {"2.0.0a0": "2.0.0.alpha", "2.0.0b1": "2.0.0.beta1"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("versions", nargs="*", default=list(VERSIONS))
    options, met = parser.parse_args(), True
    host = Host(CACHE, lambda: find_sandbox([], required=False))
    for version in options.versions:
        tag = TAGS.get(version, version)
        scope = review.configure(open_change(options.clone, tag, tag), None, wheel=version)
        cells = [
            c for c in plan_cells(scope, Hardware(), ["conformance/*"]).runnable if not c.backend
        ]
        with TestRig(scope, host) as rig:
            results = Batch(rig, cells).run()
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
