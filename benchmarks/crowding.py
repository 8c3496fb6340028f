"""Whether costly pull requests hold up a cheap one, and how publishing grows with the findings.

usage: ./dev bench crowding

Ten outsiders each open a change that is as large as a review reads, and a docs-only one follows
when the checks of all ten show. The time is also given for one that arrives with them.
Exits 1 if a target is missed.
"""

import os
import statistics
import sys
import time
from pathlib import Path

from matrix import compare
from serving import Service, service

from tests.support.bot import OUTSIDER, PASSED
from tests.support.project import EXAMPLE, TESTS, costly, misusing

MAX_DELAY, MAX_GROWTH, SIZES = 5, 12, (500, 5000)
SKIPPED = dict.fromkeys(PASSED, "skipped")
TEST = """
def test_{}():
    out = mx.nd.zeros(2)
    kv.pull(0, out=out)
    assert out.asnumpy()[0] == 1
"""
GROWING = {
    "findings": lambda size: {EXAMPLE: misusing(size)},
    "undefined names": lambda size: {
        EXAMPLE: misusing(0) + "".join(f"kv.push(0, value_{n})\n" for n in range(size))
    },
    "tests": lambda size: {TESTS: misusing(0) + "".join(map(TEST.format, range(size)))},
}


def opened(running: Service, files: dict[str, str], author: str = OUTSIDER) -> tuple[str, object]:
    number = len(running.github.api.pulls) + 1
    head = running.remote.commit(f"change-{number}", files, "main")
    return head, running.github.open(number, head, author)


def docs_only_seconds(running: Service, ahead: int, is_with_them: bool = False) -> float:
    others = dict(opened(running, costly(n), f"outsider-{n}") for n in range(ahead))
    head, delivery = opened(running, {"README.md": f"{time.time()}\n"})
    running.bot.send(*others.values())
    running.bot.wait_for(lambda: is_with_them or all(map(running.github.checks, others)))
    started = time.monotonic()
    running.bot.send(delivery)
    running.bot.wait_for(lambda: running.bot.conclusions(head) == SKIPPED)
    return time.monotonic() - started


def cpu_seconds(running: Service, files: dict[str, str]) -> float:
    """Of the server and all its children, from the delivery to the last write."""

    def so_far() -> float:
        stat = Path(f"/proc/{running.bot.server.process.pid}/stat").read_text()
        return sum(map(int, stat.rpartition(")")[2].split()[11:15])) / os.sysconf("SC_CLK_TCK")

    (head, delivery), before = opened(running, files), so_far()
    running.bot.settle(delivery)
    assert "Could not finish" not in str(running.github.checks(head))
    return so_far() - before


def main() -> int:
    with service(False) as running:
        alone = statistics.median(docs_only_seconds(running, 0) for _ in range(3))
        met = compare("Docs only, behind ten", docs_only_seconds(running, 10), alone, MAX_DELAY)
    with service(False) as running:
        together = docs_only_seconds(running, 10, is_with_them=True)
        print(f"  Arriving with them: {together:.1f} s, or {together / alone:.1f}", flush=True)
    with service(False) as running:
        for what, files in GROWING.items():
            few, many = (cpu_seconds(running, files(size)) for size in SIZES)
            met &= compare(f"CPU for {SIZES[1]:,} {what} over {SIZES[0]}", many, few, MAX_GROWTH)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
