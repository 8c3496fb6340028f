"""How many real commits of forks get a conclusion on `kvstore/tests`, with no configuration.

usage: ./dev bench forks FOLDER [--reports FOLDER] [--only TEXT]

FOLDER holds a clone of each repository in forks.tsv, as OWNER/NAME. The commits that count change
only Python, in a tree of MXNet 1.3 or later. Each is reviewed in full. Exits 1 if the share that
passes or fails is below its target, or if a clone is missing.
"""

import argparse
import csv
import sys
from collections.abc import Iterator
from pathlib import Path

from matrix import host
from serving import judge

from checks.change.diff import open_change
from checks.mxnet.versions import OLDEST_LINE, release_of
from checks.render.formats import FORMATS
from checks.review.request import ReviewRequest, configure
from checks.review.steps import review_change
from checks.verdict.conclude import Share, Verdict

LEAST_SHARE = 0.85
# These use MXNet, and hold none.
PROJECTS = ("horovod/horovod", "bytedance/byteps")


def causes(share: Share) -> Iterator[str]:
    yield from (gap.text for gap in share.gaps)
    yield from (f"{c.id}: {c.reason}" for c in share.cells if c.is_missing or c.is_blamed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--reports", type=Path, help="where to keep each review's JSON")
    parser.add_argument("--only", default="", help="a part of a repository's name, or of a commit")
    options = parser.parse_args()
    listed = Path(__file__).with_suffix(".tsv").read_text().splitlines()
    verdicts = []
    for row in csv.DictReader(listed, delimiter="\t"):
        name = f"{row['repo']} {row['head'][:10]}"
        if row["kind"] != "python" or row["repo"] in PROJECTS or options.only not in name:
            continue
        change = open_change(options.clones / row["repo"], row["base"], row["head"])
        if release_of(configure(change, None).library.declared or "") < OLDEST_LINE:
            continue
        report = review_change(change, host(), ReviewRequest()).report
        if options.reports:
            (options.reports / f"{row['head'][:10]}.json").write_text(FORMATS["json"](report))
        share = report.tests_share(True)
        verdicts.append(share.verdict)
        print(f"{name}: {share.verdict}", *causes(share), sep="\n    ", flush=True)
    reached = sum(verdict in (Verdict.PASSED, Verdict.FAILED) for verdict in verdicts)
    is_met = bool(verdicts) and reached >= LEAST_SHARE * len(verdicts)
    return not judge("Conclusions", f"{reached} of {len(verdicts)}", f"{LEAST_SHARE:.0%}", is_met)


if __name__ == "__main__":
    sys.exit(main())
