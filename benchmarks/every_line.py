"""How many real pull requests get `unit/test_kvstore` run to a verdict, with no configuration.

usage: ./dev bench every_line CLONE LIST

LIST is a tab-separated file with the columns `pr`, `merge_base` and `head`. Those on MXNet 1.3 or
later that change no native file are reviewed. Exits 1 if the share is below its target.
"""

import argparse
import csv
import sys
from collections import Counter
from pathlib import Path

from serving import judge

from checks.analysis.scope import Scope
from checks.change.diff import open_change
from checks.host.machine import Host
from checks.model.errors import KvbotError
from checks.mxnet.versions import OLDEST_LINE, release_of
from checks.plan.planner import Hardware, plan_cells
from checks.render import words
from checks.review.request import configure
from checks.run.batch import Batch
from checks.run.rig import TestRig
from checks.sandbox.bubblewrap import find_sandbox
from tests.support.sample import CACHE

CELL, LEAST_SHARE = "unit/test_kvstore", 0.85


def run(scope: Scope) -> tuple[bool, str]:
    """An overlay is no verdict. Nor is an old failure, unless some other test passed."""
    [cell] = plan_cells(scope, Hardware(), [CELL]).runnable
    with TestRig(scope, Host(CACHE, lambda: find_sandbox([], required=False))) as rig:
        [result], prepared = Batch(rig, [cell]).run(), rig.prepared()
        is_judged = not result.is_missing and not prepared.gaps
        if is_judged and not result.is_blamed:
            is_judged = bool(prepared.launcher.run_once_for_all(scope.change.head, cell).passed)
    said = (
        f"{words.result(result)}: {result.reason}.",
        *words.gaps(prepared.gaps),
        *prepared.notes,
    )
    return is_judged, " ".join(said)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("list", type=Path)
    options = parser.parse_args()
    tried, judged = Counter[str](), Counter[str]()
    for row in csv.DictReader(options.list.read_text().splitlines(), delimiter="\t"):
        scope = configure(open_change(options.clone, row["merge_base"], row["head"]), None)
        release = release_of(scope.library.declared or "")
        if release < OLDEST_LINE or scope.native:
            continue
        try:
            is_judged, said = run(scope)
        except KvbotError as error:
            is_judged, said = False, str(error)
        line = "{}.{}".format(*release)
        tried[line] += 1
        judged[line] += is_judged
        print(f"{row['pr']} on {line}: {'' if is_judged else 'MISS '}{said}", flush=True)
    for line in sorted(tried):
        print(f"{line}: {judged[line]} of {tried[line]}")
    share = judged.total() / tried.total()
    measured = f"{judged.total()} of {tried.total()} = {share:.0%}"
    return int(not judge("Run to a verdict", measured, f"{LEAST_SHARE:.0%}", share >= LEAST_SHARE))


if __name__ == "__main__":
    sys.exit(main())
