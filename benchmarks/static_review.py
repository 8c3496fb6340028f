"""The cost of `kvbot review --static`: against `pylint -E`, and as its input grows.

usage: ./dev bench PATH/TO/CLONE/OF/apache/mxnet [--only pylint|growth] [--revision master]

A cache is warm when it has seen the review of another change: the last one to kvstore's Python
before the base. The clone needs `refs/pull/*`. Exits 1 if a target is missed.
"""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import bot
import checks
from bot.demo.remote import Remote
from checks.change.checkout import write_checkout
from checks.change.diff import open_change

MAX_CPU_RATIO, MAX_MEGABYTES, MAX_GROWTH = 0.3, 300, 12
# Ordinary merged pull requests, each with its merge base and its head.
PULL_REQUESTS = {
    6109: ("c33649eb78dc", "2cbfcba5e4d5"),
    7585: ("ec7cd6eeb5f9", "97c512e42c6f"),
    10845: ("7395be8b54c8", "c8ae4f346137"),
    11519: ("ced119b4ff15", "147d35f3a3ae"),
    11633: ("b786ead56259", "4649dcc801e2"),
    12350: ("5b37cf64d629", "8c487ce50f1b"),
    12726: ("5c861432798d", "b071df5a9839"),
    13721: ("e8e18c91dcf1", "b77c89416514"),
    16550: ("a75ec06b2799", "05b4a61f6e2d"),
    17199: ("c020f378bde8", "a3bee5aac0fe"),
    17531: ("a04474488427", "6c52a771616d"),
    17952: ("d4052fde4a94", "9512cd3fe28b"),
}
KVSTORE_PYTHON = ("python/mxnet/kvstore*", "tests/*kvstore*.py")
TESTS, COMM = "tests/python/unittest/test_kvstore.py", "src/kvstore/comm.h"
TEST = """
def test_{n}():
    kv, out = mx.kv.create(), mx.nd.zeros(shape)
    kv.init(0, out)
    kv.push(0, mx.nd.ones(shape))
    kv.pull(0, out=out)
    check_diff_to_scalar(out, 1)
"""
FAULT = "kv = mx.kv.create()\nkv.pull({n}, out=mx.nd.ones(2), priorty=0)\n"
UNDEFINED = "value_{n} = missing_{n}\n"
FUNCTION = "inline int Added{n}(int size) {{\n  return size > {n} ? Added0(size - 1) : 0;\n}}\n"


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


def review(clone: Path, base: str, head: str, cache: Path) -> Cost:
    """Exit status 3, for a file that was too large to read, would make the figure meaningless."""
    command = ["bot", "review", "--static", "--repo", str(clone), "--base", base, "--head", head]
    return measure(command, clone.parent, range(2), KVBOT_CACHE_DIR=str(cache))


def earlier_change(clone: Path, base: str) -> tuple[str, str]:
    listing = ("rev-list", "--first-parent", "--max-count=1", base, "--")
    head = subprocess.check_output(
        ["git", "-C", clone, *listing, *KVSTORE_PYTHON], text=True
    ).strip()
    return f"{head}^", head


def pylint(clone: Path, base: str, head: str, scratch: Path) -> Cost | None:
    """None for a change with no Python."""
    change, folder = open_change(clone, base, head), scratch / head
    files = [file.path for file in change.files if file.path in change.head.python_files]
    if not files:
        return None
    write_checkout(change.head, change.head.python_files, folder)
    command = ["pylint", "-E", "--persistent=n", f"--rcfile={os.devnull}", *files]
    return measure(command, folder, range(32), PYTHONPATH=str(folder / "python"))


def against_pylint(clone: Path, scratch: Path) -> Iterator[tuple[str, float, float]]:
    rows = []
    print("        cold     warm   pylint")
    for number, (base, head) in PULL_REQUESTS.items():
        if theirs := pylint(clone, base, head, scratch):
            cold = review(clone, base, head, scratch / f"cold-{number}")
            review(clone, *earlier_change(clone, base), cache := scratch / f"warm-{number}")
            rows.append((cold, review(clone, base, head, cache), theirs))
            print(f"{number:5}", *(f"{cost.cpu_seconds:6.2f} s" for cost in rows[-1]), flush=True)
    columns = zip(*rows, strict=True)
    cold, warm, others = (statistics.median(c.cpu_seconds for c in column) for column in columns)
    print(f"median CPU, cold, {cold:.2f} s over pylint's {others:.2f} s: {cold / others:.2f}")
    yield (
        f"median CPU, warm, {warm:.2f} s over pylint's {others:.2f} s",
        warm / others,
        MAX_CPU_RATIO,
    )
    yield "peak memory in MB", max(row[0].megabytes for row in rows), MAX_MEGABYTES


def growth(remote: Remote, revision: str, scratch: Path) -> Iterator[tuple[str, float, float]]:
    tests, comm = remote.read(revision, TESTS), remote.read(revision, COMM)

    def repeated(text: str, size: int) -> str:
        return "".join(text.format(n=n) for n in range(size))

    def copies(size: int) -> dict[str, str]:
        """They differ, so that nothing parsed is shared."""
        return {TESTS.replace(".py", f"_{n}.py"): f"{tests}# {n}\n" for n in range(size)}

    def script(text: str) -> Callable[[int], dict[str, str]]:
        return lambda size: {"kvstore_script.py": f"import mxnet as mx\n{repeated(text, size)}"}

    inputs: dict[str, tuple[int, Callable[[int], dict[str, str]]]] = {
        "files": (5, copies),
        "tests in one file": (500, lambda size: {TESTS: tests + repeated(TEST, size)}),
        "findings": (500, script(FAULT)),
        "undefined names": (500, script(UNDEFINED)),
        "C++ functions": (500, lambda size: {COMM: comm + repeated(FUNCTION, size)}),
    }
    for what, (size, files) in inputs.items():
        heads = [remote.commit("benchmark", files(n), revision) for n in (size, 10 * size)]
        costs = (review(remote.path, revision, head, scratch / f"cold-{head}") for head in heads)
        few, many = (cost.cpu_seconds for cost in costs)
        name = f"CPU for {10 * size:,} {what} over {size}, {many:.1f} s over {few:.1f} s"
        yield name, many / few, MAX_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--revision", default="master")
    parser.add_argument("--only", choices=("pylint", "growth"))
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        # Both tools get their bytecode, as they would have after an install.
        for folder in (*bot.__path__, *checks.__path__, sysconfig.get_path("purelib")):
            compileall.compile_dir(folder, quiet=2)
        copy = scratch / "clone.git"
        subprocess.run(
            ["git", "clone", "--quiet", "--bare", "--shared", options.clone, copy], check=True
        )
        parts = {
            "pylint": against_pylint(copy, scratch),
            "growth": growth(Remote(copy), options.revision, scratch),
        }
        for part in [options.only] if options.only else parts:
            for name, value, limit in parts[part]:
                missed = missed or value > limit
                verdict = f"at most {limit}{'; MISSED' * (value > limit)}"
                print(f"{name}: {value:.2f} ({verdict})", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
