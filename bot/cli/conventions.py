"""The exit statuses, messages, options and argument types that the commands share."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from checks.model.errors import InputError
from checks.model.phrases import for_terminal
from checks.verdict.conclude import Verdict

EXIT_BAD_INPUT, EXIT_INCOMPLETE, EXIT_INTERRUPTED = 2, 3, 130
EXIT_STATUS = {
    Verdict.PASSED: 0,
    Verdict.NOT_APPLICABLE: 0,
    Verdict.FAILED: 1,
    Verdict.INCOMPLETE: EXIT_INCOMPLETE,
}


def say(message: str) -> None:
    # One write, so that lines from cells running side by side stay apart.
    print(f"{for_terminal(message)}\n", end="", file=sys.stderr, flush=True)


def add_env_file_option(parser: argparse.ArgumentParser) -> None:
    explained = "the file of settings (default: .env)"
    parser.add_argument("--env-file", type=_existing, metavar="PATH", help=explained)


def _existing(text: str) -> Path:
    if not Path(text).is_file():
        raise InputError(f"--env-file: {text} is not a file.")
    return Path(text)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (
            text.isascii() and text.isdigit() and len(text) < 12 and least <= int(text) <= most
        ):
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a whole number from {least} to {most}"
            )
        return int(text)

    return parse
