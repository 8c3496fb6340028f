"""What a one-file edit costs to build, beside a cold build of the same small C++ project.

usage: ./dev bench incremental_build

The bot's overhead is all of the second review's time for building and proof, less the command's
own. Exits 1 if a target is missed.
"""

import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from serving import judge

from tests.support.native import build, with_project
from tests.support.sample import Sample

UNITS, EDITS, MAX_RATIO = 24, 5, 0.1
TIMED = "echo clock $(date +%s.%N); make -j$KVBOT_CORES FLAGS='-O2 -g'; echo clock $(date +%s.%N)"
UNIT = """\
#include <algorithm>
#include <map>
#include <string>
#include <vector>
#include "./comm.h"

int Median{0}(const std::map<std::string, std::vector<int>> &values, const std::string &key) {{
  std::vector<int> own = values.at(key);
  std::sort(own.begin(), own.end());
  return Twice(own[own.size() / 2]) + {1};
}}
"""


def command_seconds(log: str) -> float:
    start, end = map(float, re.findall(r"^clock (\S+)", log, re.MULTILINE))
    return end - start


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        sample = Sample(Path(folder, "project.git"))
        units = {f"src/kvstore/unit{n}.cc": UNIT.format(n, 0) for n in range(UNITS)}
        sample.extend_main({"python/mxnet/__init__.py": "", **units})
        cold = command_seconds(build(with_project(sample, TIMED), "main")[0].log)
        overheads, is_minimal = [], True
        for n in range(EDITS):
            path = f"src/kvstore/unit{n}.cc"
            head, started = sample.propose({path: UNIT.format(n, 1)}), time.perf_counter()
            _, built, proof = build(sample, head)
            overheads.append(time.perf_counter() - started - command_seconds(built.log))
            again = re.findall(r"^c\+\+ -c .* (\S+)$", built.log, re.MULTILINE)
            is_minimal &= again == [path] and not proof.unbuilt
    overhead = statistics.median(overheads)
    met = judge("Compiled again", f"{len(again)} of {UNITS + 2} files", "1", is_minimal)
    measured = f"{overhead:.2f} s / {cold:.1f} s = {overhead / cold:.3f}"
    met &= judge("Overhead / cold build", measured, f"{MAX_RATIO}", overhead / cold <= MAX_RATIO)
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
