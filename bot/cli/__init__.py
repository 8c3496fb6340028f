"""The `kvbot` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from bot.cli.conventions import EXIT_BAD_INPUT, EXIT_INCOMPLETE, EXIT_INTERRUPTED, EXIT_STATUS, say
from checks.model.errors import BenchmarkFailed, InputError, KvbotError, RunnerError
from checks.verdict.conclude import Verdict

COMMANDS = {
    "review": "review a change in a local clone",
    "init": "say what a repository has, and which checks it can require",
    "coverage": "map what one commit's tests check",
    "base": "run a base commit ahead, so that reviews against it are quicker",
    "build": "build one commit's library as a runner would, and show the log",
    "bench": "time kvstore's operations",
    "serve": "receive GitHub's webhooks and review pull requests",
    "runner": "run cells for a server that uses PostgreSQL",
    "setup": "create the GitHub App and write the settings",
    "doctor": "check the settings and the machine, and say how to fix each fault",
    "try-gpus": "run the GPU cells on an untouched release, and print a report to paste",
    "demo": "review a sample pull request; needs no account",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="kvbot", description="Reviews changes to MXNet's kvstore.")
    # Looked up only when it is asked for, since that would slow every start.
    is_asked = "--version" in arguments
    version = import_module("importlib.metadata").version("kvbot") if is_asked else ""
    parser.add_argument("--version", action="version", version=f"kvbot {version}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        # Only the chosen one is imported: `review` should not pay for the server's libraries.
        if name in arguments[:1]:
            module = module_of(name)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(arguments)


def module_of(command: str) -> ModuleType:
    """What importing makes lives to the end, so the collector need not look at it."""
    gc.disable()
    try:
        return import_module(f"bot.cli.{command.replace('-', '_')}")
    finally:
        gc.freeze()
        gc.enable()
        # Nor at the exit, when it would walk everything once more.
        atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> int:
    # Unwinding ends child processes and removes checkouts, which dying at once would not.
    # A script's background job starts with SIGINT ignored.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)
    try:
        options = _parse(sys.argv[1:] if arguments is None else arguments)
        return int(options.run(options))
    except KvbotError as error:
        say(f"kvbot: {' '.join(str(error).splitlines())}")
        if isinstance(error, BenchmarkFailed):
            return EXIT_STATUS[Verdict.FAILED]
        return EXIT_INCOMPLETE if isinstance(error, RunnerError) else EXIT_BAD_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
