"""`kvbot doctor`: checks what a server or a runner needs, and says how to fix each fault."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

from bot.cli.conventions import add_env_file_option
from bot.cli.doctor import access, machine
from bot.cli.doctor.diagnosis import Diagnosis, Health, diagnose
from bot.model.assignments import Queue
from bot.settings.envfile import read_chosen
from bot.settings.service import RunnerSettings, common_settings, runner_settings, server_settings
from checks.model.errors import InputError
from checks.model.phrases import count, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 0 no fault, 1 a fault."
    add_env_file_option(parser)
    queues = list(map(str, Queue))
    parser.add_argument("--queue", choices=queues, help="check a runner instead of the server")


def run(options: argparse.Namespace) -> int:
    faults = 0
    for diagnosis in _diagnoses(options.queue and Queue(options.queue), options.env_file):
        faults += diagnosis.health is Health.FAULT
        print(printable(f"{diagnosis.health:<8}{diagnosis.subject}: {diagnosis.text}"), flush=True)
    print(f"\n{count(faults, 'fault')} to fix." if faults else "\nNo fault was found.")
    return 1 if faults else 0


def _diagnoses(queue: Queue | None, env_file: Path | None) -> Iterator[Diagnosis]:
    try:
        values = read_chosen(os.environ, env_file)
        common = common_settings(values)
    except InputError as error:
        yield Diagnosis(Health.FAULT, "settings", str(error))
        return
    try:
        if queue:
            yield from _of_runner(runner_settings(values))
        else:
            yield from access.examine(server_settings(values))
    except InputError as error:
        advice = "" if queue else " `kvbot setup` writes the settings."
        yield Diagnosis(Health.FAULT, "settings", f"{error}{advice}")
    yield from machine.files(common, values)
    yield from diagnose("database", lambda: machine.database(common))
    if queue or not common.is_fleet:
        yield from machine.rig(common, queue)
    else:
        yield Diagnosis(Health.OK, "cells", "runners run them. On each, run `kvbot doctor --queue`")


def _of_runner(settings: RunnerSettings) -> Iterator[Diagnosis]:
    if settings.needless:
        names = ", ".join(settings.needless)
        yield Diagnosis(Health.WARNING, "settings", f"a runner should not hold {names}. Remove it")
    else:
        yield Diagnosis(Health.OK, "settings", "none of the server's secrets is here")
