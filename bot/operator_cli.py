"""The commands of whoever runs the bot. Each imports late: `review` should not pay for them."""

import argparse
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from bot.assignments import Queue
from bot.envfile import ENV_FILE, read_values
from bot.settings import local_settings, runner_settings, server_settings
from checks.execution.runtime import Flavour, install_runtime

Say = Callable[[str], None]


def add_operator_commands(commands: Any, say: Say) -> None:
    serve = commands.add_parser("serve", help="receive GitHub's webhooks and review pull requests")
    serve.set_defaults(run=_serve)
    add = serve.add_argument
    add("--host", default="127.0.0.1", help="(default: 127.0.0.1)")
    add("--port", type=int, default=8000, help="(default: 8000; 0 picks a free one)")
    add("--dry-run", action="store_true", help="review as usual, and write nothing to GitHub")
    add("--with-runner", action="store_true", help="on PostgreSQL, run CPU cells here too")

    queues = [queue.value for queue in Queue]
    runner = commands.add_parser("runner", help="run cells for a server that uses PostgreSQL")
    runner.set_defaults(run=partial(_runner, say))
    add = runner.add_argument
    add("--queue", choices=queues, required=True, help="the kind of cells to run")
    add("--name", help="what the pages call it (default: from the host's name)")
    add("--prepare", action="store_true", help="install the queue's MXNet runtime, and exit")

    setup = commands.add_parser("setup", help="create the GitHub App and write the settings")
    setup.set_defaults(run=partial(_setup, say))
    add = setup.add_argument
    add("--public-url", metavar="URL", help="where GitHub will reach the server")
    add("--repositories", metavar="OWNER/NAME,...", help="the repositories to review")
    add("--organization", metavar="NAME", help="who will own the App (default: your account)")
    add("--name", help="the App's name (default: kvbot-OWNER)")
    add("--github-url", metavar="URL", help="of a GitHub Enterprise Server")
    add("--env-file", type=Path, default=ENV_FILE, metavar="PATH", help="(default: .env)")
    add("--port", type=int, default=0, help="for the local page (default: a free one)")
    add("--code", help="finish with the `code` of the address that GitHub sent the browser to")

    doctor = commands.add_parser(
        "doctor",
        help="check the settings and the machine, and say how to fix each fault",
        epilog="Exit status: 0 no fault, 1 a fault.",
    )
    doctor.set_defaults(run=partial(_doctor, say))
    doctor.add_argument("--queue", choices=queues, help="check a runner instead of the server")

    demo = commands.add_parser("demo", help="review a sample pull request; needs no account")
    demo.set_defaults(run=partial(_demo, say))
    demo.add_argument("--keep", action="store_true", help="leave its pages up until Ctrl-C")


def _serve(options: argparse.Namespace) -> int:
    settings = server_settings(read_values(os.environ))
    from bot.service import serve

    serve(settings, options.host, options.port, options.dry_run, options.with_runner)


def _runner(say: Say, options: argparse.Namespace) -> int:
    values = read_values(os.environ)
    if not options.prepare:
        settings = runner_settings(values)
        from bot.runner_service import run_runner

        run_runner(settings, Queue(options.queue), options.name)
    local = local_settings(values)
    # A GPU runner checks on the CPU wheel that a change loads.
    for flavour in sorted({Flavour.CPU, Flavour(options.queue)}):
        install_runtime(local.cache_dir, say, flavour, local.config.runner)
    return 0


def _setup(say: Say, options: argparse.Namespace) -> int:
    from bot.setup import run_setup

    run_setup(options, read_values(os.environ, options.env_file), say)
    return 0


def _doctor(say: Say, options: argparse.Namespace) -> int:
    from bot.doctor import run_doctor

    return 0 if run_doctor(options.queue and Queue(options.queue), say) else 1


def _demo(say: Say, options: argparse.Namespace) -> int:
    from bot.demo.show import run_demo

    run_demo(local_settings(read_values(os.environ)).cache_dir, say, options.keep)
    return 0
