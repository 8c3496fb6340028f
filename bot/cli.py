"""The `kvbot` command."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import NoReturn

from bot.bench_cli import add_bench_commands, whole_number
from bot.operator_cli import add_operator_commands
from bot.settings import LocalSettings, local_settings, read_values
from checks import review
from checks.behaviours import GeneratedTest, State
from checks.change.diff import open_change
from checks.config import MAX_SEED
from checks.coverage.worktree import working_tree, write_tests
from checks.errors import BenchmarkFailed, InputError, KvbotError, RunnerError
from checks.execution.host import Host
from checks.execution.sandbox import find_sandbox
from checks.model import Verdict
from checks.phrases import printable
from checks.render.formats import FORMATS, MAP_FORMATS
from checks.render.text import render_plan

EXIT_BAD_INPUT, EXIT_INCOMPLETE, EXIT_INTERRUPTED = 2, 3, 130
EXIT_STATUS = {
    Verdict.PASSED: 0,
    Verdict.NOT_APPLICABLE: 0,
    Verdict.FAILED: 1,
    Verdict.INCOMPLETE: EXIT_INCOMPLETE,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _add_running_options(parser: argparse.ArgumentParser, formats: Collection[str]) -> None:
    add = parser.add_argument
    add("--only", action="append", default=[], metavar="GLOB", help="run only these cells")
    add("--require-sandbox", action="store_true", help="refuse to run tests without bubblewrap")
    add("--no-cache", action="store_true", help="run cells again even if their result is cached")
    add("--apply", action="store_true", help="write the generated tests to the working tree")
    add("--format", choices=formats, default="text", help="(default: text)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="kvbot", description="Reviews changes to MXNet's kvstore.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    local = commands.add_parser(
        "review",
        help="review a change in a local clone",
        description="Compare a commit with its merge base. Uncommitted edits are not reviewed.",
        epilog="Exit status: 0 passed or not applicable, 1 failed, 2 bad input, 3 incomplete.",
    )
    local.set_defaults(run=_review)
    add = local.add_argument
    add("--repo", type=Path, default=Path(), metavar="PATH", help="the clone (default: here)")
    add("--base", metavar="REV", help="what it merges into (default: the default branch)")
    add("--head", default="HEAD", metavar="REV", help="the commit to review (default: HEAD)")
    mode = local.add_mutually_exclusive_group().add_argument
    mode("--static", action="store_true", help="read the change, and run no test")
    mode("--plan", action="store_true", help="say which cells would run and why, and run none")
    add(
        "--seed",
        type=whole_number(0, MAX_SEED),
        metavar="N",
        help="for the tests' random values (default: 1)",
    )
    add("--summary", type=Path, metavar="FILE", help="also append the report there, as Markdown")
    _add_running_options(local, FORMATS)

    coverage = commands.add_parser(
        "coverage",
        help="map what one commit's tests check",
        description="Corrupt kvstore's results, and show which of them the tests notice.",
        epilog="Exit status: 0 mapped, 2 bad input, 3 nothing could be measured.",
    )
    coverage.set_defaults(run=_coverage)
    add = coverage.add_argument
    add("--repo", type=Path, default=Path(), metavar="PATH", help="the clone (default: here)")
    add("--head", default="HEAD", metavar="REV", help="the commit to map (default: HEAD)")
    _add_running_options(coverage, MAP_FORMATS)

    add_bench_commands(commands.add_parser("bench", help="time kvstore's operations"), _say)

    add_operator_commands(commands, _say)
    return parser


def _say(message: str) -> None:
    # One write, so that lines from cells running side by side stay apart.
    print(f"{printable(message)}\n", end="", file=sys.stderr, flush=True)


def _review(options: argparse.Namespace) -> int:
    # Syntax trees are many small objects that all live to the end, so collecting is wasted work.
    gc.disable()
    settings = local_settings(read_values(os.environ))
    host = _host(settings, options)
    change = open_change(options.repo, options.base, options.head)
    if options.apply and options.plan:
        raise InputError("--plan writes no test. Leave out --plan or --apply.")
    tree = working_tree(options.repo, change.head.sha) if options.apply else None
    # Tried first, so that a bad path does not cost a whole review.
    _append(options.summary, "")
    scope = review.configure(change, settings.operator_config, options.seed)
    report = review.review_statically(scope, host)
    if options.plan:
        plan = review.plan(scope, report, options.only)
        report = review.with_cells_waiting(scope, report, plan, "`--plan` runs nothing")
    elif options.static:
        report = review.with_unrun_tests(scope, report, host, "`--static` runs nothing")
    else:
        # Running cells makes garbage for as long as it lasts.
        gc.freeze()
        gc.enable()
        report = review.run_cells(scope, report, review.plan(scope, report, options.only), host, {})
    if change.base.sha == change.head.sha:
        _say("The head has no commit that the base lacks. Commit your edits, or name --base.")
    render = render_plan if options.plan and options.format == "text" else FORMATS[options.format]
    sys.stdout.buffer.write(render(report).encode())
    if options.summary:
        _append(options.summary, FORMATS["markdown"](report))
    if tree:
        _apply(tree, [finding.test for finding in report.findings if finding.test])
    return 0 if options.plan else EXIT_STATUS[report.verdict]


def _append(path: Path | None, text: str) -> None:
    try:
        if path:
            with path.open("a", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise InputError(f"--summary: cannot write {path}: {error.strerror}.") from None


def _coverage(options: argparse.Namespace) -> int:
    settings = local_settings(read_values(os.environ))
    change = open_change(options.repo, options.head, options.head)
    tree = working_tree(options.repo, change.head.sha) if options.apply else None
    scope = review.configure(change, settings.operator_config)
    coverage, tests = review.map_commit(scope, _host(settings, options), options.only, bool(tree))
    sys.stdout.buffer.write(MAP_FORMATS[options.format](change.head.sha, coverage).encode())
    if tree:
        _apply(tree, tests)
    states = {entry.state for entry in coverage.behaviours}
    return EXIT_INCOMPLETE if states == {State.UNMEASURED} else 0


def _host(settings: LocalSettings, options: argparse.Namespace) -> Host:
    sandbox = partial(find_sandbox, settings.secrets, required=options.require_sandbox)
    return Host(settings.cache_dir, sandbox, _say, use_cached_results=not options.no_cache)


def _apply(tree: Path, tests: Sequence[GeneratedTest]) -> None:
    sys.stdout.flush()
    for line in write_tests(tree, tests) if tests else ["There is no test to write."]:
        _say(line)


def main(arguments: Sequence[str] | None = None) -> int:
    # Unwinding ends child processes and removes checkouts, which dying at once would not.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        options = _parser().parse_args(arguments)
        return int(options.run(options))
    except KvbotError as error:
        _say(f"kvbot: {' '.join(str(error).splitlines())}")
        if isinstance(error, BenchmarkFailed):
            return EXIT_STATUS[Verdict.FAILED]
        return EXIT_INCOMPLETE if isinstance(error, RunnerError) else EXIT_BAD_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
