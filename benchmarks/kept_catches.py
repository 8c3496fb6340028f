"""Whether a review that leaves out what traces allow still blames every fault, and nothing else.

usage: ./dev bench kept_catches PATH/TO/CLONE/OF/apache/mxnet

The base is made ready first. Each review has the default plan, and stops at its first confirmed
failure. A fault that it misses is tried on every cell. Exits 1 if that catches one, or if a
harmless change fails.
"""

import statistics
import sys
import time
from dataclasses import replace

from faults import FAULTS, HARMLESS, Edit
from matrix import Fork, fork_from_arguments, host
from real_bugs import BUGS
from serving import judge

from checks.change.diff import open_change
from checks.model.cells import needs_gpu
from checks.review.base import ready_base
from checks.review.request import ReviewRequest
from checks.review.steps import review_change
from checks.verdict.report import Report


def reviewed(fork: Fork, edit: Edit, cached: bool = True) -> Report:
    machine = replace(host(cached), fails_fast=True, pull_request=f"benchmark#{hash(edit)}")
    return review_change(fork.scope(edit).change, machine, ReviewRequest()).report


def catcher(report: Report) -> str:
    return next((cell.id for cell in report.cells if cell.is_blamed), "")


def main() -> int:
    faults, seconds, lost, passed = FAULTS | BUGS, [], 0, 0
    with fork_from_arguments(__doc__) as fork:
        base = open_change(fork.remote.path, fork.revision, fork.revision)
        ready_base(base, replace(host(), pull_request="benchmark"), ReviewRequest())
        for name, fault in faults.items():
            started = time.monotonic()
            if found := catcher(reviewed(fork, fault)):
                seconds.append(time.monotonic() - started)
            elif only_whole := catcher(reviewed(fork, fault, cached=False)):
                found, lost = f"LOST: {only_whole}", lost + 1
            print(f"{name:<70} {time.monotonic() - started:4.0f} s {found or 'missed'}", flush=True)
        for name, edit in HARMLESS.items():
            report = reviewed(fork, edit)
            is_open = any(cell.is_missing and not needs_gpu(cell.id) for cell in report.cells)
            passed += (is_clear := not (catcher(report) or is_open or report.gaps))
            ran = sum(bool(cell.seconds) for cell in report.cells)
            print(
                f"{name:<70} {ran} cells ran: {'passed' if is_clear else 'NOT PASSED'}", flush=True
            )
    median = statistics.median(seconds)
    print(f"Blamed {len(seconds)} of {len(faults)}, after a median of {median:.0f} s.")
    met = judge("Catches lost", str(lost), "0", not lost)
    return int(
        not (judge("Harmless ones passed", str(passed), "all", passed == len(HARMLESS)) and met)
    )


if __name__ == "__main__":
    sys.exit(main())
