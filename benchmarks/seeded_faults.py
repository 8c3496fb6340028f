"""Whether the conformance suite catches faults written into `kvstore.py`, and nothing else.

usage: ./dev bench seeded_faults PATH/TO/CLONE/OF/apache/mxnet

Exits 1 if a fault is missed or a harmless change does not pass.
"""

import sys

from faults import FAULTS, HARMLESS, Edit
from matrix import Fork, fork_from_arguments

from checks.verdict.conclude import Verdict

# Cheapest first, since one cell that blames a fault is enough.
STAGES = (
    ("conformance/local", "conformance/device"),
    ("conformance/dist_sync/lowered", "conformance/p3/lowered"),
    ("conformance/dist_async", "conformance/dist_device_sync"),
    ("conformance/dist_sync", "conformance/p3", "conformance/backends"),
)


def catcher(fork: Fork, fault: Edit) -> str | None:
    for cells in STAGES:
        for cell in fork.review(fault, *cells).cells:
            if cell.is_blamed:
                return f"{cell.id}: {cell.failures[0].test}: {cell.failures[0].error[:60]}"
    return None


def main() -> int:
    caught = cleared = 0
    with fork_from_arguments(__doc__) as fork:
        for name, fault in FAULTS.items():
            found = catcher(fork, fault)
            caught += bool(found)
            print(f"{name:<42} {found or 'MISSED'}", flush=True)
        for name, edit in HARMLESS.items():
            verdict = fork.review(edit, *(cell for cells in STAGES for cell in cells)).verdict
            cleared += verdict is Verdict.PASSED
            print(f"{name:<42} {verdict}", flush=True)
    print(f"Caught {caught} of {len(FAULTS)} faults.")
    print(f"Passed {cleared} of {len(HARMLESS)} harmless changes.")
    return int((caught, cleared) != (len(FAULTS), len(HARMLESS)))


if __name__ == "__main__":
    sys.exit(main())
