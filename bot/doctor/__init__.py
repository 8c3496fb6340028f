"""`kvbot doctor`: checks what a server or a runner needs, and says how to fix each fault."""

import os
from collections.abc import Callable, Iterator

from bot.assignments import Queue
from bot.doctor import access, machine
from bot.doctor.diagnosis import Diagnosis, Health, attempt
from bot.envfile import read_values
from bot.settings import RunnerSettings, common_settings, runner_settings, server_settings
from checks.errors import InputError
from checks.phrases import count, printable


def run_doctor(queue: Queue | None, progress: Callable[[str], None]) -> bool:
    faults = 0
    for diagnosis in _diagnoses(queue, progress):
        faults += diagnosis.health is Health.FAULT
        print(printable(f"{diagnosis.health:<8}{diagnosis.subject}: {diagnosis.text}"), flush=True)
    print(f"\n{count(faults, 'fault')} to fix." if faults else "\nNo fault was found.")
    return not faults


def _diagnoses(queue: Queue | None, progress: Callable[[str], None]) -> Iterator[Diagnosis]:
    try:
        values = read_values(os.environ)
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
    yield from attempt("database", lambda: machine.database(common))
    if queue or not common.is_fleet:
        yield from machine.rig(common, queue, progress)
    else:
        yield Diagnosis(Health.OK, "cells", "runners run them. On each, run `kvbot doctor --queue`")


def _of_runner(settings: RunnerSettings) -> Iterator[Diagnosis]:
    if settings.needless:
        names = ", ".join(settings.needless)
        yield Diagnosis(Health.WARNING, "settings", f"a runner should not hold {names}. Remove it")
    else:
        yield Diagnosis(Health.OK, "settings", "none of the server's secrets is here")
