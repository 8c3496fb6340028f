"""`kvbot base`: runs a base commit ahead of the reviews that will be compared with it."""

import argparse

from bot.cli.clone import add_commit_options, local_host
from bot.cli.terminal import print_report, with_live_progress
from bot.settings.local import read_local_settings
from checks.change.diff import open_change
from checks.render.health import render_health
from checks.review.base import ready_base
from checks.review.request import ReviewRequest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Run every cell on a commit, so that reviews against it are quicker."
    parser.epilog = "Exit status: 0 ready, 2 bad input, 3 the cells could not be run."
    add_commit_options(parser)
    explained = "run only the matching cells, and map no coverage (repeatable)"
    parser.add_argument("--only", action="append", default=[], metavar="GLOB", help=explained)


def run(options: argparse.Namespace) -> int:
    settings = read_local_settings()
    change = open_change(options.repo, options.head, options.head)
    request = ReviewRequest(
        operator=settings.operator_config, only=options.only, python=options.python
    )
    with with_live_progress(local_host(settings, options)) as host:
        cells = ready_base(change, host, request)
    print_report(render_health(change.head.sha, cells), is_for_people=True)
    return 0
