"""From a webhook to the last check, against `kvbot review` of the same commit.

usage: ./dev bench verdict_time PATH/TO/CLONE/OF/apache/mxnet

Neither side has a cached result. The server has served one pull request, so its mirror exists, as
the command's clone does. Exits 1 if a target is missed.
"""

import shutil
import statistics
import subprocess
import sys
import time

from faults import HARMLESS, KVSTORE
from matrix import compare, fork_from_arguments
from serving import Service, judge, service

from bot.demo.repository import UNIT_TESTS
from tests.support.bot import MAINTAINER, wait_for
from tests.support.command import KVBOT
from tests.support.project import EXAMPLE, TESTS, checking, misusing
from tests.support.sample import CACHE

MAX_RATIO, MAX_REQUESTS, FINDINGS = 1.15, 25, 20


def by_command(running: Service, head: str) -> float:
    shutil.rmtree(CACHE / "results", ignore_errors=True)
    command = [KVBOT, "review", "--repo", running.remote.path, "--base", "main", "--head", head]
    started = time.monotonic()
    done = subprocess.run(command, env=running.bot.server.environment, capture_output=True)
    assert done.returncode in (0, 1, 3), done.stderr
    return time.monotonic() - started


def by_webhook(running: Service, head: str) -> float:
    shutil.rmtree(CACHE / "results", ignore_errors=True)
    bot, github = running.bot, running.github
    opened = github.open(len(github.api.pulls) + 1, head, MAINTAINER)
    started = time.monotonic()
    bot.send(opened)
    wait_for(lambda: sum(map(bool, bot.conclusions(head).values())) == 3, 3600)
    seconds = time.monotonic() - started
    assert "Could not finish" not in str(github.checks(head))
    bot.settle()
    return seconds


def main() -> int:
    with fork_from_arguments(__doc__) as fork, service(False, fork.remote) as running:
        remote = fork.remote
        remote.git("branch", "--force", "main", fork.revision)
        files = {EXAMPLE: misusing(FINDINGS), TESTS: checking()}
        by_webhook(running, remote.commit("first", files, "main"))
        made, posted = len(running.github.server.requests), len(running.github.api.review_comments)
        is_met = made <= MAX_REQUESTS and posted == FINDINGS
        met = judge(f"Requests for {posted} findings", f"{made}", f"{MAX_REQUESTS}", is_met)
        edited = HARMLESS["priority is converted"].applied_to(remote.read("main", KVSTORE))
        changes = {
            "No cell": (EXAMPLE, misusing(), 5),
            "A test file": (UNIT_TESTS, remote.read("main", UNIT_TESTS) + "MORE = 1\n", 3),
            "kvstore.py": (KVSTORE, edited, 1),
        }
        for name, (path, text, repeats) in changes.items():
            heads = [remote.commit(f"change-{n}", {path: text}, "main") for n in range(repeats)]
            pairs = [(by_webhook(running, head), by_command(running, head)) for head in heads]
            served, local = map(statistics.median, zip(*pairs, strict=True))
            met &= compare(f"{name}, webhook / command", served, local, MAX_RATIO)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
