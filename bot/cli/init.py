"""`kvbot init`: says what a repository has, and which checks it can require."""

import argparse
import os
from pathlib import Path

from bot.model.commands import GPU, REVIEW, TESTS
from bot.settings import read_local_settings
from checks.analysis.scope import Scope
from checks.change.clone import commit_of_worktree
from checks.change.diff import open_change
from checks.config import FILE_NAME
from checks.coverage.generation.worktree import working_tree
from checks.model.errors import InputError
from checks.model.phrases import for_terminal
from checks.review.init import needed_settings, readiness
from checks.review.steps import configure
from checks.sandbox.gpus import visible_cards


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = f"Say which checks a clone can require. Write a {FILE_NAME} if needed."
    explained = "the clone (default: here)"
    parser.add_argument("--repo", type=Path, default=Path(), metavar="PATH", help=explained)


def run(options: argparse.Namespace) -> int:
    operator = read_local_settings().operator_config

    def look() -> Scope:
        commit = commit_of_worktree(options.repo, "kvbot init")
        return configure(open_change(options.repo, commit, commit), operator)

    scope = look()
    file = working_tree(options.repo, None) / FILE_NAME
    if os.path.lexists(file):
        settings = f"{FILE_NAME} is valid, and was left as it is"
    elif text := needed_settings(scope):
        try:
            file.write_text(text, encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {file}: {error.strerror}.") from None
        scope, settings = look(), f"wrote {FILE_NAME}, which says where MXNet is. Commit it"
    else:
        settings = f"the defaults fit, so no {FILE_NAME} is needed"
    ready = readiness(scope, len(visible_cards().usable))
    lines = [f"{name:<16}{said}" for name, said in (ready.found | {"Settings": settings}).items()]
    lines.append("")
    for name, lack in ((REVIEW, ""), (TESTS, ready.tests), (GPU, ready.gpu)):
        lines.append(f"{name:<16}{f'not yet: {lack}' if lack else 'can be required now'}")
    print(for_terminal("\n".join(lines)))
    return 0
