"""`kvbot demo`: reviews a sample pull request."""

import argparse
import os
from functools import partial

from bot.demo.show import run_demo
from bot.settings import local_settings
from bot.settings.envfile import read_values
from checks.model.phrases import Progress


def add_arguments(parser: argparse.ArgumentParser, say: Progress) -> None:
    parser.description = "Take a sample pull request from red to green on a stand-in for GitHub."
    parser.set_defaults(run=partial(_demo, say))
    parser.add_argument("--keep", action="store_true", help="leave its pages up until Ctrl-C")
    parser.add_argument("--full", action="store_true", help="print whole comments and the log")


def _demo(say: Progress, options: argparse.Namespace) -> int:
    run_demo(local_settings(read_values(os.environ)).cache_dir, say, options.keep, options.full)
    return 0
