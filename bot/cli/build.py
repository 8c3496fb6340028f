"""`kvbot build`: tries the operator's build command on one commit."""

import argparse
import codecs
import sys
from dataclasses import replace
from pathlib import Path

from bot.cli.clone import add_python_option, add_sandbox_option, local_host
from bot.cli.conventions import EXIT_STATUS
from bot.settings.local import read_local_settings
from checks.analysis.scope import Scope
from checks.change.diff import open_change
from checks.model.errors import InputError
from checks.model.phrases import printable
from checks.prepare.build_check import check_build
from checks.review.request import ReviewRequest, configure
from checks.verdict.conclude import Verdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Run `build.command` on one commit in the sandbox, and load the result."
    parser.epilog = "Exit status: 0 it builds and loads, 1 it does not, 2 bad input, 3 not tried."
    add = parser.add_argument
    add("--repo", type=Path, default=Path(), metavar="PATH", help="the clone (default: here)")
    add("--head", default="HEAD", metavar="REV", help="the commit (default: HEAD)")
    add("--base", metavar="REV", help="the branch with the settings (default: the default branch)")
    add_sandbox_option(parser)
    add("--no-cache", action="store_true", help="build from nothing, even if it was built before")
    add_python_option(parser)


def run(options: argparse.Namespace) -> int:
    settings = read_local_settings()
    change = open_change(options.repo, options.base, options.head)
    config = configure(change, settings.operator_config).config
    config = ReviewRequest(python=options.python).applied_to(config)
    scope = Scope(change, replace(config, build=replace(config.build, prebuilt="")))
    if not config.build.command:
        raise InputError(
            f"There is no `build.command` in `.kvbot.toml` at {change.target.sha[:10]}, nor in the "
            "file that KVBOT_CONFIG names."
        )
    if not (scope.builds_extension or scope.has_package(change.head)):
        raise InputError(f"The commit has no {config.paths.package}, so it has no MXNet to build.")
    decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def show(chunk: bytes) -> None:
        sys.stdout.buffer.write(printable(decoder.decode(chunk)).encode())
        sys.stdout.flush()

    checked = check_build(scope, local_host(settings, options), show)
    show("".join(f"{sentence}\n" for sentence in checked.sentences).encode())
    return EXIT_STATUS[Verdict.PASSED if checked.works else Verdict.FAILED]
