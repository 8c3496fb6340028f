"""Released names of `bot` that nothing in it uses any more."""

from importlib import import_module
from typing import Any

from bot.cli import COMMANDS
from bot.model.runs import RunStatus
from checks.model import Waiting
from checks.runtimes.install import Progress as Say

WAITING_REASONS = {
    RunStatus.TESTING: Waiting.RUNNER.reason,
    RunStatus.AWAITING_APPROVAL: Waiting.APPROVAL.reason,
    RunStatus.AWAITING_GPU: Waiting.GPU.reason,
}


def add_operator_commands(commands: Any, say: Say) -> None:
    for name in ("serve", "runner", "setup", "doctor", "demo"):
        parser = commands.add_parser(name, help=COMMANDS[name])
        import_module(f"bot.cli.{name}").add_arguments(parser, say)
