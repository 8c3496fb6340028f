"""`kvbot review`: reviews a change in a local clone."""

import argparse
import gc
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from bot.cli.clone import add_clone_options, apply_tests, local_host
from bot.cli.conventions import EXIT_STATUS, say, whole_number
from bot.cli.terminal import print_report, with_live_progress
from bot.settings.local import read_local_settings
from checks.change.clone import commit_of_worktree, fetch_pull_request, root_of, uncommitted
from checks.change.diff import Change, open_change
from checks.config import FILE_NAME, MAX_SEED
from checks.coverage.generation.worktree import working_tree
from checks.host.machine import Host
from checks.model.errors import InputError
from checks.model.phrases import Progress, code, listing
from checks.mxnet.facts import LIBRARY_NAME
from checks.render.formats import FORMATS
from checks.render.text import render_plan
from checks.review.local import built_library, new_settings
from checks.review.request import Depth, ReviewRequest
from checks.review.steps import review_change


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Review a commit, a pull request or uncommitted work against its base."
    parser.epilog = "Exit status: 0 passed or not applicable, 1 failed, 2 bad input, 3 incomplete."
    add = parser.add_argument
    add("--base", metavar="REV", help="what it merges into (default: the branch it forks from)")
    add_clone_options(parser, FORMATS)
    source = parser.add_mutually_exclusive_group().add_argument
    source("--worktree", action="store_true", help="review uncommitted and untracked work too")
    source(
        "--pr", type=whole_number(1, 10**10), metavar="N", help="fetch and review pull request N"
    )
    add("--remote", metavar="NAME", help="where --pr fetches from (default: upstream, or origin)")
    add("--no-coverage", action="store_true", help="do not measure what the tests check")
    add("--fail-fast", action="store_true", help="stop at the first confirmed failure")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--static", action="store_true", help="read the change, and run no test")
    mode("--plan", action="store_true", help="say which cells would run and why, and exit 0")
    seed = whole_number(0, MAX_SEED)
    add("--seed", type=seed, metavar="N", help="for the tests' random values (default: tests.seed)")
    add("--library", type=Path, metavar="PATH", help="the libmxnet.so that was built at the head")
    add("--base-library", type=Path, metavar="PATH", help="the one built at the merge base")
    add("--summary", type=Path, metavar="FILE", help="also append the report there, as Markdown")


def run(options: argparse.Namespace) -> int:
    # Syntax trees are many small objects that all live to the end, so collect seldom.
    gc.set_threshold(1_000_000)
    settings = read_local_settings()
    # Said beside the report, where it is not lost above minutes of progress or before an error.
    notices: list[str] = []
    change = _open(options, notices.append)
    # Someone else's code runs only in the sandbox.
    options.require_sandbox |= bool(options.pr)
    if options.apply and options.plan:
        raise InputError("--plan writes no test. Leave out --plan or --apply.")
    checked_out = None if options.worktree else change.head.sha
    tree = working_tree(options.repo, checked_out) if options.apply else None
    # Tried first, so that a bad path does not cost a whole review.
    _append(options.summary, "")
    depth = Depth.PLAN if options.plan else Depth.STATIC if options.static else Depth.CELLS
    if options.base_library and not options.library:
        raise InputError("--base-library needs --library, the one that was built at the head.")
    request = ReviewRequest(
        depth,
        settings.operator_config,
        options.seed,
        options.only,
        python=options.python,
        library=_library("--library", options.library),
        base_library=_library("--base-library", options.base_library),
        measures_coverage=not options.no_coverage,
    )
    host = replace(local_host(settings, options), fails_fast=options.fail_fast)
    request, local_notes = _with_working_tree(options, change, host, request)
    with with_live_progress(host) if depth is Depth.CELLS else nullcontext(host) as shown:
        report = review_change(change, shown, request).report
    report = replace(report, notes=(*local_notes, *report.notes))
    for notice in notices:
        say(notice)
    is_checked_out = options.head == "HEAD" and not (options.worktree or options.pr)
    if edited := uncommitted(options.repo) if is_checked_out else []:
        files = listing([code(path) for path in edited], limit=3)
        note = f"Uncommitted work in {files} was not reviewed. `--worktree` includes it."
        report = replace(report, notes=(*report.notes, note), leaves_out_edits=True)
    elif change.base.sha == change.head.sha:
        say("The head has no commit that the base lacks. Name another --head or --base.")
    render = render_plan if options.plan and options.format == "text" else FORMATS[options.format]
    print_report(render(report), is_for_people=options.format == "text")
    if options.summary:
        _append(options.summary, FORMATS["markdown"](report))
    if tree:
        apply_tests(tree, [finding.test for finding in report.findings if finding.test])
    return 0 if options.plan else EXIT_STATUS[report.verdict]


def _open(options: argparse.Namespace, notice: Progress) -> Change:
    base, head = options.base, options.head
    if (options.worktree or options.pr) and head != "HEAD":
        raise InputError("--worktree and --pr each name the head. Leave out --head.")
    if options.remote and not options.pr:
        raise InputError("--remote says where --pr fetches from. Add --pr, or leave it out.")
    if options.worktree:
        head = commit_of_worktree(options.repo)
    elif options.pr:
        head, target = fetch_pull_request(options.repo, options.pr, options.remote)
        base = base or target
    return open_change(options.repo, base, head, notice)


def _with_working_tree(
    options: argparse.Namespace, change: Change, host: Host, request: ReviewRequest
) -> tuple[ReviewRequest, list[str]]:
    """With what the user has beside the commits, and a note of each thing that is used."""
    if not (root := root_of(options.repo)):
        return request, []
    notes = []
    if new := new_settings(root, change, options.worktree):
        request = replace(request, new_settings=new)
        notes.append(
            f"The base has no `{FILE_NAME}`, so the one in the working tree was used. Commit it to "
            "the base branch, where a server reads it."
        )
    elif FILE_NAME in change.head.entries and FILE_NAME not in change.target.entries:
        notes.append(
            f"This change adds `{FILE_NAME}`, which takes effect once the base branch has it. "
            "Until then, leave it uncommitted to have it used here."
        )
    if request.depth is Depth.STATIC or not (
        library := built_library(root, request.scope_of(change))
    ):
        return request, notes
    from checks.review.trying import why_unloadable

    with_library, name = replace(request, library=str(library)), code(library.relative_to(root))
    if request.depth is Depth.CELLS and (
        why := why_unloadable(with_library.scope_of(change), host)
    ):
        return request, [*notes, f"{name} was built from this tree, but was not used. {why}"]
    said = (
        f"{name} was built from this tree, so it was used. `runtime.mxnet` names a wheel instead."
    )
    return with_library, [*notes, said]


def _library(option: str, path: Path | None) -> str:
    if path is None:
        return ""
    from checks.runtimes.elf import why_unusable

    path = path / LIBRARY_NAME if path.is_dir() else path
    try:
        why = why_unusable(path) if path.is_file() else "is not a file"
    except OSError as error:
        why = f"cannot be read: {error.strerror}"
    if why:
        raise InputError(f"{option}: {path} {why}.")
    return str(path.absolute())


def _append(path: Path | None, text: str) -> None:
    try:
        if path:
            with path.open("a", encoding="utf-8") as file:
                file.write(text)
    except OSError as error:
        raise InputError(f"--summary: cannot write {path}: {error.strerror}.") from None
