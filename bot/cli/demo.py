"""`kvbot demo`: reviews a sample pull request."""

import argparse

from bot.cli.conventions import say
from bot.demo.show import run_demo
from bot.settings.local import read_local_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Take a sample pull request from red to green on a stand-in for GitHub."
    parser.add_argument("--keep", action="store_true", help="leave its pages up until Ctrl-C")
    parser.add_argument("--full", action="store_true", help="print whole comments and the log")


def run(options: argparse.Namespace) -> int:
    run_demo(read_local_settings().cache_dir, say, options.keep, options.full)
    return 0
