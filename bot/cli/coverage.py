"""`kvbot coverage`: maps what one commit's tests check."""

import argparse
import sys

from bot.cli.clone import add_clone_options, apply_tests, local_host
from bot.cli.conventions import EXIT_INCOMPLETE
from bot.cli.terminal import with_live_progress
from bot.settings.local import read_local_settings
from checks.analysis.scope import Scope
from checks.change.diff import open_change
from checks.coverage.generation.worktree import working_tree
from checks.model.behaviours import CoverageState
from checks.model.errors import InputError
from checks.render.formats import MAP_FORMATS
from checks.review.request import ReviewRequest, configure
from checks.review.testing import map_commit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Corrupt kvstore's results, and show which of them the tests notice."
    parser.epilog = "Exit status: 0 mapped, 2 bad input, 3 nothing could be measured."
    add_clone_options(parser, MAP_FORMATS)


def run(options: argparse.Namespace) -> int:
    settings = read_local_settings()
    change = open_change(options.repo, options.head, options.head)
    tree = working_tree(options.repo, change.head.sha) if options.apply else None
    scope, host = configure(change, settings.operator_config), local_host(settings, options)
    scope = Scope(change, ReviewRequest(python=options.python).applied_to(scope.config))
    if any("::" in name for name in options.only):
        raise InputError("--only: coverage is measured for whole cells. Leave out the test.")
    with with_live_progress(host) as shown:
        coverage, tests = map_commit(scope, shown, options.only, bool(tree))
    sys.stdout.buffer.write(MAP_FORMATS[options.format](change.head.sha, coverage).encode())
    if tree:
        apply_tests(tree, tests)
    states = {entry.state for entry in coverage.behaviours}
    return EXIT_INCOMPLETE if states == {CoverageState.UNMEASURED} else 0
