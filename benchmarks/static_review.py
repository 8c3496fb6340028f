"""The cost of a cold `kvbot review --static`, against `pylint -E` on the changed files.

usage: ./dev bench PATH/TO/CLONE/OF/apache/mxnet [--revision master] [--changes 20]

The changes are the newest commits that touch kvstore's Python or its tests. Exits 1 if a target
is missed.
"""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

import bot
import checks
from bot.demo.remote import Remote
from checks.change.checkout import write_checkout
from checks.change.diff import open_change

MAX_CPU_RATIO, MAX_MEGABYTES, MAX_GROWTH = 0.5, 300, 10
KVSTORE_PATHS = ("python/mxnet/kvstore*", "tests/*kvstore*.py")
TEMPLATE = "tests/python/unittest/test_kvstore.py"


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    megabytes: float


def measure(command: list[str], folder: Path, good: range, **environment: str) -> Cost:
    """The CPU time includes child processes, such as git."""
    process = subprocess.Popen(
        [sys.executable, "-m", *command],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in good:
        sys.exit(f"{' '.join(command)} exited with {process.returncode}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def review(clone: Path, base: str, head: str, scratch: Path) -> Cost:
    command = ["bot", "review", "--static", "--repo", str(clone), "--base", base, "--head", head]
    return measure(command, scratch, range(2), KVBOT_CACHE_DIR=str(scratch / "empty-cache"))


def pylint(clone: Path, base: str, head: str, scratch: Path) -> Cost:
    change, folder = open_change(clone, base, head), scratch / head
    write_checkout(change.head, change.head.python_files, folder)
    files = [f.new_path for f in change.files if f.new_path in change.head.python_files]
    command = ["pylint", "-E", "--persistent=n", f"--rcfile={os.devnull}", *filter(None, files)]
    return measure(command, folder, range(32), PYTHONPATH=str(folder / "python"))


def growth(remote: Remote, revision: str, scratch: Path) -> tuple[Cost, Cost]:
    """Reviews of 5 and of 50 new test files. They differ, so that nothing parsed is shared."""
    template, costs = remote.read(revision, TEMPLATE), []
    for size in (5, 50):
        files = {TEMPLATE.replace(".py", f"_{n}.py"): f"{template}# {n}\n" for n in range(size)}
        head = remote.commit(f"benchmark-{size}", files, revision)
        costs.append(review(remote.path, revision, head, scratch))
    return costs[0], costs[1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--revision", default="master")
    parser.add_argument("--changes", type=int, default=20)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        # Both tools get their bytecode, as they would have after an install.
        for folder in (*bot.__path__, *checks.__path__, sysconfig.get_path("purelib")):
            compileall.compile_dir(folder, quiet=2)
        copy = scratch / "clone.git"
        subprocess.run(
            ["git", "clone", "--quiet", "--bare", "--shared", options.clone, copy], check=True
        )
        remote = Remote(copy)
        log = ("log", f"-{options.changes}", "--no-merges", "--format=%H", options.revision)
        pairs = []
        for head in remote.git(*log, "--", *KVSTORE_PATHS).split():
            pairs.append(
                (review(copy, f"{head}^", head, scratch), pylint(copy, f"{head}^", head, scratch))
            )
            print(head[:10], *(f"{cost.cpu_seconds:6.2f} s" for cost in pairs[-1]), flush=True)
        few, many = growth(remote, options.revision, scratch)

    ours, theirs = (statistics.median(pair[side].cpu_seconds for pair in pairs) for side in (0, 1))
    peak = max(cost.megabytes for cost in (many, *(pair[0] for pair in pairs)))
    results = (
        (f"median CPU, {ours:.2f} s over pylint's {theirs:.2f} s", ours / theirs, MAX_CPU_RATIO),
        ("peak memory in MB", peak, MAX_MEGABYTES),
        ("CPU for 50 files over 5", many.cpu_seconds / few.cpu_seconds, MAX_GROWTH),
    )
    for name, value, limit in results:
        print(f"{name}: {value:.2f} (at most {limit}{'' if value <= limit else '; MISSED'})")
    return int(any(value > limit for _, value, limit in results))


if __name__ == "__main__":
    sys.exit(main())
