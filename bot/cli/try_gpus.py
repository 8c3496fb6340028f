"""`kvbot try-gpus`: runs the GPU cells on an untouched release, and prints a report to paste."""

import argparse
import platform
import tempfile
from dataclasses import replace
from pathlib import Path

from bot.cli.clone import add_python_option, add_sandbox_option, local_host
from bot.cli.conventions import EXIT_STATUS, say
from bot.cli.terminal import print_report, with_live_progress
from bot.demo.remote import Remote
from bot.demo.repository import package_files
from bot.model.release import release
from bot.settings.local import LocalSettings, read_local_settings
from checks.change.diff import Change, open_change
from checks.config.library import configured_library
from checks.model.cells import Driver, needs_gpu
from checks.model.errors import InputError, RunnerError
from checks.plan.cells import all_cells, is_enabled
from checks.plan.conformance import why_absent
from checks.render.cards import render_trial, verdict_of
from checks.review.base import ready_base
from checks.review.request import ReviewRequest
from checks.runtimes.wheel import ensure_wheel_sources
from checks.sandbox.gpus import describe_cards, find_cards


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Run the GPU cells on an untouched release, and print a report to paste."
    parser.epilog = "Exit status: 0 all passed on cards, 1 one failed, 2 bad input, 3 incomplete."
    add = parser.add_argument
    add("--repo", type=Path, metavar="PATH", help="a clone of MXNet, to run its GPU tests too")
    add("--head", metavar="REV", help="the release in that clone (default: the wheel's version)")
    add_sandbox_option(parser)
    add_python_option(parser)
    parser.set_defaults(no_cache=True)


def run(options: argparse.Namespace) -> int:
    settings = read_local_settings()
    if options.head and not options.repo:
        raise InputError("--head names a commit of --repo. Add that, or leave it out.")
    request = ReviewRequest(operator=settings.operator_config, python=options.python)
    cards = find_cards(request.applied_to(settings.config))
    if not (cards.usable or settings.config.gpu.simulate):
        why = cards.cause or "`nvidia-smi` is not installed"
        raise RunnerError(f"This machine has no GPU to try: {why}. See `kvbot doctor`.")
    with tempfile.TemporaryDirectory() as folder:
        change = _untouched(options, settings, Path(folder))
        scope = request.scope_of(change)
        wanted = [
            cell.id
            for cell in all_cells(scope, change.head)
            if needs_gpu(cell.id) and cell.driver is not Driver.BENCH
            if is_enabled(scope, cell) and not why_absent(scope, cell)
        ]
        if not wanted:
            raise InputError("That commit has no GPU cell, or the configuration switches them off.")
        library = scope.configured_library
        with with_live_progress(local_host(settings, options)) as host:
            cells = ready_base(change, host, replace(request, only=wanted))
    facts = {
        "kvbot": release(),
        "MXNet": f"{library.declared}, on the {library.supplier.name.lower()}'s library",
        "Tree": change.head.sha[:10] if options.repo else "the wheel's own Python",
        "System": platform.platform(),
    }
    print_report(render_trial(facts, describe_cards(), cells), is_for_people=False)
    return EXIT_STATUS[verdict_of(cells)]


def _untouched(options: argparse.Namespace, settings: LocalSettings, folder: Path) -> Change:
    version = configured_library(settings.config).wheel.number
    if options.repo:
        return open_change(options.repo, options.head or version, options.head or version)
    remote = Remote(folder / "release.git")
    remote.commit("main", package_files(ensure_wheel_sources(settings.cache_dir, version, say)))
    return open_change(remote.path, "main", "main")
