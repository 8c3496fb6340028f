"""What following the changed lines adds to the CPU time of a whole review.

usage: ./dev bench changed_lines PATH/TO/CLONE/OF/apache/mxnet

The change adds 20 sound lines to `push`, which every cell runs, with branches that only a search
reaches. It is reviewed once, with default settings and no cached result. The searches, the mutants,
the tests that are tried on them and the bot's own time in that step count as added.

Exits 1 if the target is missed.
"""

import sys
import time
from collections import Counter
from unittest import mock

from faults import Edit
from matrix import compare, fork_from_arguments

from checks.launch.launcher import CellLauncher
from checks.model.lines import LineState
from checks.review import running

MAX_RATIO = 0.25
EDIT = Edit(
    "push",
    """\
if priority is None:
    raise ValueError('priority must be a number')
parts = value if isinstance(value, (list, tuple)) else [value]
arrays = [part for part in parts if isinstance(part, NDArray)]
stats = self.__dict__.setdefault('_stats', {'calls': 0, 'rows': 0})
stats['calls'] += 1
for array in arrays:
    stats['rows'] += array.shape[0]
if len(arrays) > 1 and arrays[0].dtype.__name__ == 'int64':
    value = [array.copy() for array in arrays]
if isinstance(value, NDArray) and value.stype == 'default':
    if value.size == 12345:
        value = value.reshape((-1,)).reshape(value.shape)
    elif value.ndim > 4:
        value = value * 1
if priority > 1000:
    priority = 1000
if isinstance(key, tuple):
    key = list(key)
stats['mean'] = stats['rows'] / stats['calls']""",
)


def main() -> int:
    seconds, step = Counter[str](), ["rest"]
    run, review_lines = CellLauncher.run, running.review_lines

    def counted_run(*arguments):
        attempt = run(*arguments)
        seconds[step[0]] += attempt.cpu_seconds
        return attempt

    def counted_step(*arguments):
        step[0], started = "lines", time.process_time()
        found = review_lines(*arguments)
        step[0], own = "rest", time.process_time() - started
        seconds.update(lines=own, rest=-own)
        return found

    with (
        fork_from_arguments(__doc__) as fork,
        mock.patch.object(CellLauncher, "run", counted_run),
        mock.patch.object(running, "review_lines", counted_step),
    ):
        report = fork.review(EDIT, cached=False, measure=True)
    if any(line.state is LineState.UNMEASURED for line in report.lines):
        sys.exit(f"A cell did not pass, so the lines were not followed: {report.failures}")
    seconds["rest"] += time.process_time()
    print(dict(Counter(line.state.value for line in report.lines)), *report.notes, sep="\n")
    return int(not compare("Lines / the rest", seconds["lines"], seconds["rest"], MAX_RATIO))


if __name__ == "__main__":
    sys.exit(main())
