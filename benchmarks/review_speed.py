"""What a review costs and how soon it speaks, against release 5eab455 on the same commits.

usage: ./dev bench review_speed PATH/TO/CLONE/OF/apache/mxnet

It installs that release from this repository's history. Both have their runtime and bytecode
already, and no cached result. Exits 1 if a target is missed.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from faults import FAULTS, HARMLESS, KVSTORE
from matrix import Fork, compare, fork_from_arguments
from serving import judge, service
from sharing import cells_spread, quick_one_takes_its_turn

from tests.support.bot import MAINTAINER, wait_for
from tests.support.command import KVBOT
from tests.support.project import EXAMPLE, misusing
from tests.support.sample import CACHE

RELEASE = "5eab455"
MAX_COLD, MAX_READY, MAX_FIRST_FAILURE, MAX_GIGABYTES = 0.5, 0.25, 0.1, 8
BROKEN = ("push repeats the first device", "push of rank 1 is lost")


def install_release(folder: Path) -> Path:
    source, environment = folder / "source", folder / "environment"
    uv = [KVBOT.with_name("uv"), "--quiet"]
    wanted = ["--compile-bytecode", "-r", source / "requirements.lock", source]
    for command in (
        ["git", "clone", "--quiet", "--no-checkout", Path(__file__).parents[1], source],
        ["git", "-C", source, "checkout", "--quiet", RELEASE],
        [*uv, "venv", "--python", sys.executable, environment],
        [*uv, "pip", "install", "--python", environment, *wanted],
    ):
        subprocess.run(command, check=True)
    return environment / "bin/kvbot"


def timed(program: Path, cache: Path, *arguments: object) -> float:
    """Without GPUs, a harmless change is incomplete."""
    environment = {name: value for name, value in os.environ.items() if "KVBOT_" not in name}
    started = time.monotonic()
    done = subprocess.run(
        [program, *map(str, arguments)],
        env=environment | {"KVBOT_CACHE_DIR": str(cache)},
        capture_output=True,
        text=True,
    )
    if done.returncode not in (0, 3) or not re.search(r"^unit/\S+ +passed", done.stdout, re.M):
        sys.exit(done.stdout + done.stderr)
    return time.monotonic() - started


def forget_results(cache: Path) -> None:
    shutil.rmtree(cache / "results", ignore_errors=True)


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


def until_the_check_shows_a_failure(fork: Fork, fault: str) -> float:
    with service(False, fork.remote) as running:
        bot, github = running.bot, running.github
        # So that the server has its mirror, as the command has its clone.
        first = fork.remote.commit("first", {EXAMPLE: misusing()}, "main")
        bot.settle(github.open(1, first, MAINTAINER))
        forget_results(CACHE)
        head = edited(fork, fault)
        started = time.monotonic()
        bot.send(github.open(2, head, MAINTAINER))
        wait_for(lambda: "Failing: " in str(github.checks(head).get("kvstore/tests")), 3600)
        return time.monotonic() - started


def main() -> int:
    with fork_from_arguments(__doc__) as fork, tempfile.TemporaryDirectory() as folder:
        fork.remote.git("branch", "--force", "main", fork.revision)
        clone = ("--repo", fork.remote.path)
        review = (
            "review",
            *clone,
            "--base",
            "main",
            "--head",
            edited(fork, "priority is converted"),
        )
        sides = ((install_release(Path(folder)), CACHE / RELEASE), (KVBOT, CACHE))
        for program, cache in sides:
            timed(program, cache, *review, "--only", "unit/test_kvstore")
            forget_results(cache)
        release = timed(*sides[0], *review)
        with memory_watch() as free:
            cold = timed(KVBOT, CACHE, *review)
        met = compare("Harmless edit, no cached result", cold, release, MAX_COLD)
        peak = free[0] - min(free)
        met &= judge("Peak memory", f"{peak:.1f} GB", f"{MAX_GIGABYTES} GB", peak < MAX_GIGABYTES)
        forget_results(CACHE)
        print(
            f"Making the base ready: {timed(KVBOT, CACHE, 'base', *clone, '--head', 'main'):.0f} s"
        )
        met &= compare("The same, base ready", timed(KVBOT, CACHE, *review), release, MAX_READY)
        for fault in BROKEN:
            seconds = until_the_check_shows_a_failure(fork, fault)
            met &= compare(f"First failure when {fault}", seconds, release, MAX_FIRST_FAILURE)
    return int(not all([met, quick_one_takes_its_turn(), cells_spread()]))


if __name__ == "__main__":
    sys.exit(main())
