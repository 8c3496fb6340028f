"""Whether the timings can be trusted: false alarms, misses, cost, and agreement with a bare loop.

usage: ./dev bench timing_accuracy PATH/TO/CLONE/OF/apache/mxnet

Exits 1 if a target is missed.
"""

import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from faults import Edit
from matrix import Fork, compare, fork_from_arguments, host

from checks.bench.push import PushBenchmark, PushOptions
from checks.bench.session import Session, elements_in
from checks.model.cells import Cell, Driver, Trial
from checks.model.lines import Splice
from checks.model.results import Speed
from checks.run.rig import TestRig
from checks.verdict.report import Report

COMPARISONS, MIN_REPORTED, MAX_DISAGREEMENT = 20, 18, 0.1
IDENTICAL = Edit("push", "pass")
# Every fourth push is done twice. Without an optimizer, that changes no result.
SLOWER = Edit(
    "push",
    "self._pushes = getattr(self, '_pushes', 0) + 1\n"
    "if self._pushes % 5 == 0:\n"
    "    self.push(key, value, priority)",
)
LOAD = "data = bytearray(2**26)\nwhile True:\n    copy = bytes(data)\n    sum(range(10**6))"
SIZE, ROUNDS, REPEATS = 16, 100, 7
BARE_LOOP = f"""
import statistics, time
import mxnet as mx
kv = mx.kv.create("local")
values = [mx.nd.ones({elements_in(SIZE)}, mx.cpu(i)) for i in range(2)]
kv.init(0, mx.nd.ones({elements_in(SIZE)}))
times = []
for _ in range({ROUNDS}):
    start = time.perf_counter()
    kv.push(0, values)
    mx.nd.waitall()
    times.append(time.perf_counter() - start)
raise Exception(1000 * statistics.median(times))
"""


@contextmanager
def busy_machine() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", LOAD]) as load:
        try:
            yield
        finally:
            load.kill()


def compared(fork: Fork, edit: Edit) -> list[Report]:
    reports = [fork.review(edit, "bench/local", cached=False) for _ in range(COMPARISONS)]
    if unrun := [report.cells[0] for report in reports if not report.cells[0].comparisons]:
        sys.exit(unrun[0].reason)
    return reports


def comparisons_are_right(fork: Fork) -> bool:
    with busy_machine():
        same = compared(fork, IDENTICAL)
        alarms = sum(bool(report.findings) for report in same)
        unsure = sum(report.cells[0].reason.startswith(Speed.INCONCLUSIVE) for report in same)
        print(
            f"Identical code: {alarms} warnings, {unsure} inconclusive, of {COMPARISONS}",
            flush=True,
        )
        slower = compared(fork, SLOWER)
        reported = sum(bool(report.findings) for report in slower)
        pushes = (
            c for r in slower for c in r.cells[0].comparisons if c.workload.startswith("push,")
        )
        ratio = statistics.median(comparison.ratio for comparison in pushes)
        print(f"Slower push: {reported} of {COMPARISONS} reported, at a median of {ratio:.2f}")
        dist = sum(c.cpu_seconds for c in fork.review(IDENTICAL, "dist/*", cached=False).cells)
    cost = statistics.median(report.cells[0].cpu_seconds for report in same)
    is_cheap = compare("Comparison / dist cells", cost, dist, 1)
    return is_cheap and not alarms and reported >= MIN_REPORTED


def agrees_with_a_bare_loop(fork: Fork) -> bool:
    """The loop runs as a cell without the probe, and gives its figure as its error."""
    scope, ratios = fork.scope(IDENTICAL), []
    trial = Trial(probed=False, splices=(Splice("bare.py", 0, 0, BARE_LOOP),))
    cell = Cell("bare", "bare.py", driver=Driver.SCRIPT, trial=trial)
    with TestRig(scope, host()) as rig:
        benchmark = PushBenchmark(Session(rig), PushOptions(sizes=(SIZE,), rounds=ROUNDS))
        for _ in range(REPEATS):
            push, *_ = benchmark.run()
            with rig.lease(cell) as runner:
                [failure] = runner.run(scope.change.head, cell).failures
            ratios.append(push.median_ms / float(failure.error.removeprefix("Exception: ")))
    ratio = statistics.median(ratios)
    print(
        f"bench push / bare loop: {ratio:.2f} (target within {MAX_DISAGREEMENT} of 1)", flush=True
    )
    return abs(ratio - 1) <= MAX_DISAGREEMENT


def main() -> int:
    with fork_from_arguments(__doc__) as fork:
        return int(not all([agrees_with_a_bare_loop(fork), comparisons_are_right(fork)]))


if __name__ == "__main__":
    sys.exit(main())
