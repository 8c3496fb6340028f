"""What a review costs and how soon it speaks, against running the repository's tests yourself.

usage: ./dev bench review_speed PATH/TO/CLONE/OF/apache/mxnet

The baseline runs the repository's cells that the change needs at its head, one after another, each
role in a fresh interpreter. All have their runtime and bytecode already, and no cached result.
Exits 1 if a target is missed.
"""

import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from faults import FAULTS, HARMLESS, KVSTORE
from matrix import Fork, compare, fork_from_arguments, host
from serving import judge, service

from checks.model.cells import Trial
from checks.review.testing import plan
from checks.run.rig import TestRig
from checks.verdict.report import Report
from tests.support.bot import MAINTAINER, wait_for
from tests.support.command import KVBOT
from tests.support.project import EXAMPLE, misusing
from tests.support.sample import CACHE

MAX_COLD, MAX_READY, MAX_FIRST_FAILURE, MAX_GIGABYTES = 0.6, 0.35, 0.1, 8
HARMLESS_EDIT = "priority is converted"
BROKEN = ("push repeats the first device", "push of rank 1 is lost")


def baseline(fork: Fork) -> float:
    scope = fork.scope(HARMLESS[HARMLESS_EDIT])
    planned, seconds = plan(scope, Report("", "", applicable=True)), 0.0
    with TestRig(scope, replace(host(), cache=CACHE)) as rig:
        rig.prepared()
        for cell in (cell for cell in planned.runnable if cell.file):
            with rig.lease(cell) as launcher:
                plain = replace(cell, forked=False, trial=Trial(probed=False))
                seconds += launcher.run(scope.change.head, plain).seconds
    return seconds


def timed(*arguments: object) -> float:
    """Without GPUs, a harmless change is incomplete."""
    environment = {name: value for name, value in os.environ.items() if "KVBOT_" not in name}
    started = time.monotonic()
    done = subprocess.run(
        [KVBOT, *map(str, arguments)],
        env=environment | {"KVBOT_CACHE_DIR": str(CACHE)},
        capture_output=True,
        text=True,
    )
    if done.returncode not in (0, 3) or not re.search(r"^unit/\S+ +passed", done.stdout, re.M):
        sys.exit(done.stdout + done.stderr)
    return time.monotonic() - started


def forget_results() -> None:
    shutil.rmtree(CACHE / "results", ignore_errors=True)


@contextmanager
def memory_watch() -> Iterator[list[float]]:
    """Samples of the gigabytes that the machine has free."""
    samples, ended = [], threading.Event()

    def watch() -> None:
        while not ended.wait(0.1 * bool(samples)):
            free = re.findall(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())
            samples.append(int(free[0]) * 1024 / 1e9)

    threading.Thread(target=watch, daemon=True).start()
    yield samples
    ended.set()


def edited(fork: Fork, name: str) -> str:
    text = (FAULTS | HARMLESS)[name].applied_to(fork.remote.read("main", KVSTORE))
    return fork.remote.commit(name.replace(" ", "-"), {KVSTORE: text}, "main")


def until_the_check_shows_a_failure(fork: Fork, fault: str) -> list[float]:
    """The seconds until it names the failing test, and until it has confirmed the failure."""
    with service(False, fork.remote) as running:
        bot, github = running.bot, running.github
        # So that the server has its mirror, as the command has its clone.
        first = fork.remote.commit("first", {EXAMPLE: misusing()}, "main")
        bot.settle(github.open(1, first, MAINTAINER))
        forget_results()
        head = edited(fork, fault)
        started = time.monotonic()
        bot.send(github.open(2, head, MAINTAINER))

        def until(words: str) -> float:
            wait_for(lambda: re.search(words, str(github.checks(head).get("kvstore/tests"))), 3600)
            return time.monotonic() - started

        return [until("Confirming a failure: |Failing: "), until("Failing: ")]


def main() -> int:
    with fork_from_arguments(__doc__) as fork:
        fork.remote.git("branch", "--force", "main", fork.revision)
        clone = ("--repo", fork.remote.path)
        review = ("review", *clone, "--base", "main", "--head", edited(fork, HARMLESS_EDIT))
        yourself = baseline(fork)

        forget_results()
        with memory_watch() as free:
            met = compare("Harmless edit, no cached result", timed(*review), yourself, MAX_COLD)
        peak = free[0] - min(free)
        met &= judge("Peak memory", f"{peak:.1f} GB", f"{MAX_GIGABYTES} GB", peak < MAX_GIGABYTES)

        forget_results()
        print(f"Making the base ready: {timed('base', *clone, '--head', 'main'):.0f} s")
        met &= compare("The same, base ready", timed(*review), yourself, MAX_READY)

        for fault in BROKEN:
            named, confirmed = until_the_check_shows_a_failure(fork, fault)
            met &= compare(f"Test named when {fault}", named, yourself, MAX_FIRST_FAILURE)
            print(f"  Confirmed after {confirmed:.1f} s, or {confirmed / yourself:.2f}", flush=True)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
