"""What forking saves, and what the conformance suite costs beside the repository's dist cells.

usage: ./dev bench cell_cost PATH/TO/CLONE/OF/apache/mxnet

CPU time is that of each cell's first run at the head, over all its processes. Exits 1 if a target
is missed.
"""

import sys

from faults import HARMLESS
from matrix import Fork, compare, fork_from_arguments

from checks.model.results import Outcome

MAX_FORK_RATIO, MAX_CONFORMANCE_RATIO, MAX_TRAINING_RATIO = 0.35, 1, 0.5
SMALL = ("dist/*/gluon_*", "dist/*/invalid_cpu", "dist/dist_async_kvstore")


def cpu_seconds(fork: Fork, *only: str, settings: str = "") -> float:
    return sum(cpu_by_cell(fork, *only, settings=settings).values())


def cpu_by_cell(fork: Fork, *only: str, settings: str = "") -> dict[str, float]:
    edit = HARMLESS["priority is converted"]
    cells = fork.review(edit, *only, settings=settings, cached=False).cells
    if broken := [cell for cell in cells if cell.outcome is Outcome.ERROR]:
        sys.exit(f"{broken[0].id}: {broken[0].reason}")
    return {cell.id: cell.cpu_seconds for cell in cells}


def main() -> int:
    with fork_from_arguments(__doc__) as fork:
        forked = cpu_seconds(fork, *SMALL)
        fresh = cpu_seconds(fork, *SMALL, settings='[runtime]\nstart = "fresh"')
        met = compare("Small dist cells, forked / fresh", forked, fresh, MAX_FORK_RATIO)
        suite, theirs = cpu_by_cell(fork, "conformance/*"), cpu_seconds(fork, "dist/*")
        training = sum(seconds for cell_id, seconds in suite.items() if "training" in cell_id)
        direct = sum(suite.values()) - training
        met &= compare("Direct conformance / dist cells", direct, theirs, MAX_CONFORMANCE_RATIO)
        met &= compare("Training / direct conformance", training, direct, MAX_TRAINING_RATIO)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
