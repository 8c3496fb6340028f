"""How many seeded faults the repository's own tests catch, before and after the generated ones.

usage: ./dev bench generated_tests PATH/TO/CLONE/OF/apache/mxnet

Each CPU cell runs once on each fault, cheapest first, until one shows a failure that it does not
have without the fault. `compressed_cpu`, which fails now and then anyway, is left out.
"""

import sys
from collections.abc import Iterable
from dataclasses import replace

from faults import FAULTS, HARMLESS, Edit
from matrix import Fork, fork_from_arguments, host

from checks import review
from checks.behaviours import Proof
from checks.change.diff import open_change
from checks.coverage.generation.placement import with_test
from checks.execution.rig import TestRig
from checks.model import Cell, Report
from checks.outcomes.attempt import Attempt

SETTINGS = """
[coverage]
enabled = false

[cells."conformance/*"]
enabled = false

[cells."bench/*"]
enabled = false

[cells."gpu/*"]
enabled = false

[cells."dist/*/compressed_cpu*"]
enabled = false
"""


def with_generated_tests(fork: Fork) -> tuple[Fork, set[str]]:
    change = open_change(fork.remote.path, fork.revision, fork.revision)
    _, tests = review.map_commit(review.configure(change, None), host(), (), write_tests=True)
    files = {}
    for test in tests:
        files[test.path] = with_test(files.get(test.path) or change.head.read(test.path), test)
    verified = sum(test.proof is Proof.VERIFIED for test in tests)
    print(f"Generated {len(tests)} tests, of which {verified} could be run here.", flush=True)
    return replace(fork, revision=fork.remote.commit("generated", files, fork.revision)), set(files)


def cells_of(fork: Fork) -> list[Cell]:
    scope = fork.scope(next(iter(HARMLESS.values())), SETTINGS)
    return list(review.plan(scope, Report("", "", applicable=True)).runnable)


def catches(fork: Fork, fault: Edit, cells: Iterable[Cell]) -> bool:
    scope, caught = fork.scope(fault, SETTINGS), []
    with TestRig(scope, host()) as rig:
        rig.prepared()

        def run(cell: Cell, on_fault: bool) -> Attempt:
            with rig.lease(cell) as runner:
                commit = scope.change.head if on_fault else scope.change.base
                return runner.run_once_for_all(commit, cell)

        def try_cell(sound: tuple[Cell, Attempt]) -> None:
            old = {failure.signature for failure in sound[1].failures}
            if not caught:
                caught.extend(f for f in run(sound[0], True).failures if f.signature not in old)

        sound = rig.side_by_side(lambda cell: (cell, run(cell, False)), cells)
        rig.side_by_side(try_cell, sorted(sound, key=lambda pair: pair[1].cpu_seconds))
    return bool(caught)


def main() -> int:
    before = after = 0
    with fork_from_arguments(__doc__) as fork:
        extended, files = with_generated_tests(fork)
        old, new = cells_of(fork), [cell for cell in cells_of(extended) if cell.file in files]
        for name, fault in FAULTS.items():
            was_caught = catches(fork, fault, old)
            is_caught = was_caught or catches(extended, fault, new)
            before, after = before + was_caught, after + is_caught
            result = "caught" if was_caught else "newly caught" if is_caught else "missed"
            print(f"{name:<42} {result}", flush=True)
    print(f"Of {len(FAULTS)} faults, caught {before} before and {after} after.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
