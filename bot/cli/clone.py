"""What `kvbot review`, `base`, `coverage` and `build` share: all work on a local clone."""

import argparse
import shutil
import sys
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from bot.cli.conventions import say
from bot.process.sandboxing import require_sandbox
from bot.settings.local import LocalSettings
from checks.coverage.generation.worktree import write_tests
from checks.host.machine import Host
from checks.model.behaviours import GeneratedTest
from checks.model.errors import InputError
from checks.sandbox.bubblewrap import find_sandbox


def add_python_option(parser: argparse.ArgumentParser) -> None:
    explained = "run the tests in this interpreter's environment, which has MXNet"
    parser.add_argument("--python", type=_interpreter, default="", metavar="PATH", help=explained)


def _interpreter(text: str) -> str:
    if not text:
        return text
    found = shutil.which(Path(text, "bin/python") if Path(text).is_dir() else text)
    if not found:
        raise InputError(f"--python: {text} is not a program. Name an environment's `python`.")
    return str(Path(found).absolute())


def add_sandbox_option(parser: argparse.ArgumentParser) -> None:
    explained = "refuse to run code without bubblewrap, even with KVBOT_ALLOW_UNSANDBOXED"
    parser.add_argument("--require-sandbox", action="store_true", help=explained)


def add_commit_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--repo", type=Path, default=Path(), metavar="PATH", help="the clone (default: here)")
    add("--head", default="HEAD", metavar="REV", help="the commit (default: HEAD)")
    add_sandbox_option(parser)
    add("--no-cache", action="store_true", help="run cells again even if they are cached")
    add_python_option(parser)


def add_clone_options(parser: argparse.ArgumentParser, formats: Collection[str]) -> None:
    add_commit_options(parser)
    add = parser.add_argument
    add(
        "--only",
        action="append",
        default=[],
        metavar="GLOB",
        help="run only the matching cells; a review also takes GLOB::TEST (repeatable)",
    )
    add("--apply", action="store_true", help="write the generated tests to the working tree")
    add("--format", choices=formats, default="text", help="(default: text)")


def local_host(settings: LocalSettings, options: argparse.Namespace) -> Host:
    sandbox = partial(require_sandbox, settings)
    if options.require_sandbox:
        sandbox = partial(find_sandbox, settings.secrets, required=True)
    return Host(settings.cache_dir, sandbox, say, use_cached_results=not options.no_cache)


def apply_tests(tree: Path, tests: Sequence[GeneratedTest]) -> None:
    sys.stdout.flush()
    for line in write_tests(tree, tests) if tests else ["There is no test to write."]:
        say(line)
