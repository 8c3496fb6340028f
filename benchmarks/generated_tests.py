"""How many seeded faults the repository's own CPU tests catch once the generated ones are added.

usage: ./dev bench generated_tests PATH/TO/CLONE/OF/apache/mxnet [--without]

The cells run on each fault, those with generated tests first, and cheap ones first, until one
shows a failure that it does not have without the fault. A cell that never calls the edited method
is skipped. `compressed_cpu`, which fails now and then anyway, is left out. The generated tests must
also pass on the harmless edits. `--without` counts with no generated tests, which is much slower.

Exits 1 if a target is missed.
"""

import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from faults import FAULTS, HARMLESS, KVSTORE, Edit
from matrix import Fork, fork_from_arguments, host

from checks.change.diff import open_change
from checks.coverage.generation.placement import with_test
from checks.model.cells import Cell
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.plan.impact import mark_of
from checks.review.request import configure
from checks.review.testing import map_commit, plan
from checks.run.rig import TestRig
from checks.verdict.report import Report

MIN_CAUGHT, MAX_LINES = 26, 400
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
SoundRun = tuple[Cell, Attempt]


def with_generated_tests(fork: Fork) -> tuple[Fork, set[str], int]:
    """The fork with them, their files, and the number of lines that they add."""
    change = open_change(fork.remote.path, fork.revision, fork.revision)
    talkative = replace(host(), progress=lambda text: print(text, flush=True))
    _, tests = map_commit(configure(change, None), talkative, (), write_tests=True)
    files, lines = {}, 0
    for test in tests:
        before = files.get(test.path) or change.head.read(test.path)
        files[test.path] = with_test(before, test)
        added = files[test.path].count(b"\n") - (before or b"").count(b"\n")
        print(f"{test.path} {test.name}: {added} lines, {test.proof}", flush=True)
        lines += added
    revision = fork.remote.commit("generated", files, fork.revision)
    return replace(fork, revision=revision), set(files), lines


def sound_runs(fork: Fork, is_wanted: Callable[[Cell], bool]) -> list[SoundRun]:
    """Each wanted cell with its run on no fault. Those with servers come last."""
    scope = fork.scope(next(iter(HARMLESS.values())), SETTINGS)
    cells = plan(scope, Report("", "", applicable=True)).runnable
    with TestRig(scope, host()) as rig:
        rig.prepared()

        def run(cell: Cell) -> SoundRun:
            with rig.lease(cell) as runner:
                return cell, runner.run_once_for_all(scope.change.base, cell)

        runs = rig.side_by_side(run, filter(is_wanted, cells))
    return sorted(runs, key=lambda run: (run[0].workers, run[1].cpu_seconds))


def unnoticed(fork: Fork, edits: dict[str, Edit], runs: Sequence[SoundRun]) -> dict[str, Edit]:
    """The edits that make none of these cells fail."""
    left = {}
    scopes = {name: fork.scope(edit, SETTINGS) for name, edit in edits.items()}

    def first_to_fail(name: str) -> str:
        mark = mark_of(KVSTORE, f"KVStore.{edits[name].function}")
        is_method = any(mark in sound.marks for _, sound in runs)
        with TestRig(scopes[name], host()) as rig:
            for cell, sound in runs:
                if is_method and sound.trace and mark not in sound.marks:
                    continue
                with rig.lease(cell) as runner:
                    failures = runner.run_once_for_all(scopes[name].change.head, cell).failures
                old = {failure.signature for failure in sound.failures}
                if new := [failure for failure in failures if failure.signature not in old]:
                    return f"{cell.id} {new[0].test}"
        return ""

    with ThreadPoolExecutor(2) as threads:
        for name, found in zip(edits, threads.map(first_to_fail, edits), strict=True):
            print(f"{name:<42} {found or 'nothing fails'}", flush=True)
            if not found:
                left[name] = edits[name]
    return left


def main() -> int:
    is_baseline = "--without" in sys.argv
    sys.argv = [argument for argument in sys.argv if argument != "--without"]
    with fork_from_arguments(__doc__) as fork:
        if is_baseline:
            missed = unnoticed(fork, FAULTS, sound_runs(fork, lambda cell: True))
            print(f"Caught {len(FAULTS) - len(missed)} of {len(FAULTS)} faults.")
            return 0
        extended, files, lines = with_generated_tests(fork)
        generated = sound_runs(extended, lambda cell: cell.file in files)
        for cell, attempt in generated:
            print(f"{cell.id}: {attempt.outcome} in {attempt.cpu_seconds:.0f} s", flush=True)
            if attempt.outcome is not Outcome.PASSED:
                return 1
        missed = unnoticed(extended, FAULTS, generated)
        if missed:
            others = sound_runs(extended, lambda cell: cell.file not in files)
            missed = unnoticed(extended, missed, others)
        alarms = len(HARMLESS) - len(unnoticed(extended, HARMLESS, generated))
    caught = len(FAULTS) - len(missed)
    print(f"Caught {caught} of {len(FAULTS)} faults (target {MIN_CAUGHT}).")
    print(f"Added {lines} lines (target {MAX_LINES}).")
    print(f"Failed on {alarms} of {len(HARMLESS)} harmless edits.")
    return int(caught < MIN_CAUGHT or lines > MAX_LINES or alarms > 0)


if __name__ == "__main__":
    sys.exit(main())
