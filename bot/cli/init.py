"""`kvbot init`: says what a repository has, and which checks it can require."""

import argparse
import os
from functools import partial
from pathlib import Path

from bot.cli.clone import add_python_option
from bot.cli.conventions import say
from bot.model.commands import GPU, REVIEW, TESTS
from bot.process.sandboxing import require_sandbox
from bot.settings.local import read_local_settings
from checks.analysis.scope import Scope
from checks.change.clone import commit_of_worktree
from checks.change.diff import open_change
from checks.config import FILE_NAME
from checks.coverage.generation.worktree import working_tree
from checks.host.machine import Host
from checks.model.errors import InputError
from checks.model.phrases import for_terminal
from checks.review.init import needed_settings, readiness
from checks.review.request import ReviewRequest
from checks.review.trying import Tryout, try_out
from checks.sandbox.gpus import visible_cards


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        f"Try a clone, say which checks it can require, and write any {FILE_NAME} it needs."
    )
    explained = "the clone (default: here)"
    parser.add_argument("--repo", type=Path, default=Path(), metavar="PATH", help=explained)
    explained = "only read the clone; do not load MXNet or run a cell"
    parser.add_argument("--static", action="store_true", help=explained)
    add_python_option(parser)


def run(options: argparse.Namespace) -> int:
    local = read_local_settings()
    request = ReviewRequest(operator=local.operator_config, python=options.python)

    def look() -> Scope:
        commit = commit_of_worktree(options.repo, "kvbot init")
        return request.scope_of(open_change(options.repo, commit, commit))

    scope = look()
    file = working_tree(options.repo, None) / FILE_NAME
    if os.path.lexists(file):
        settings = f"{FILE_NAME} is valid, and was left as it is"
    elif text := needed_settings(scope):
        try:
            file.write_text(text, encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {file}: {error.strerror}.") from None
        scope, settings = (
            look(),
            f"wrote {FILE_NAME}, which says where MXNet is. Commit it to the base branch",
        )
    else:
        settings = f"the defaults fit, so no {FILE_NAME} is needed"
    host = Host(local.cache_dir, partial(require_sandbox, local), say)
    tryout = Tryout("nothing, as `--static` asks", None) if options.static else try_out(scope, host)
    ready = readiness(scope, len(visible_cards().usable), tryout)
    lines = [f"{name:<16}{said}" for name, said in (ready.found | {"Settings": settings}).items()]
    lines.append("")
    for name, lack in ((REVIEW, ""), (TESTS, ready.tests), (GPU, ready.gpu)):
        lines.append(f"{name:<16}{f'not yet: {lack}' if lack else 'can be required now'}")
    if ready.build_steps:
        lines += ["", "The repository builds MXNet with these. One may do as `build.command`:"]
        lines += (f"  {step}" for step in ready.build_steps)
    print(for_terminal("\n".join(lines)))
    return 0
