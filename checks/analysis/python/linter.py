"""What ruff says about Python files. The only user of ruff.

It is given their texts alone. It sees no path, setting or suppression of the change's, and runs
none of its code.
"""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from ruff import find_ruff_bin

from checks.analysis.python.module import Module
from checks.model.errors import RunnerError
from checks.model.phrases import cause_in

# The second is for a name that only a star import could supply.
_UNDEFINED = ("F821", "F405")
# Statements that no Python allows where they stand.
_MISPLACED = ("F404", "F701", "F702", "F704", "F706", "F707")
_OPTIONS = (
    *("--isolated", "--no-cache", "--ignore-noqa", "--exit-zero", "--target-version=py311"),
    *("--output-format=json", f"--select={','.join((*_UNDEFINED, *_MISPLACED))}"),
)
_ENVIRONMENT = {"RAYON_NUM_THREADS": "1"}
_program = cache(find_ruff_bin)


@dataclass(frozen=True)
class Suspicions:
    """What ruff suspects of a file: undefined names with their lines, and that it cannot compile.

    What `is_invalid` in Python 3 may be sound in Python 2.
    """

    undefined: set[tuple[int, str]]
    has_misplaced: bool
    is_invalid: bool


def lint(modules: Sequence[Module]) -> dict[Module, Suspicions]:
    """All at once, since starting ruff costs more than a file does."""
    reports: dict[str, list[Any]] = {str(number): [] for number in range(len(modules))}
    for report in json.loads(_run(modules)) if modules else ():
        reports[Path(report["filename"]).parent.name].append(report)
    return dict(zip(modules, map(_suspicions, reports.values()), strict=True))


def _run(modules: Sequence[Module]) -> bytes:
    try:
        with tempfile.TemporaryDirectory() as folder:
            files = []
            for number, module in enumerate(modules):
                # A package's own file has `__path__`.
                name = "__init__.py" if module.path.endswith("__init__.py") else "module.py"
                files.append(file := Path(folder, str(number), name))
                file.parent.mkdir()
                file.write_bytes((module.source.as_python3 or module.source.text).encode())
            command = [_program(), "check", *_OPTIONS, *map(str, files)]
            done = subprocess.run(command, capture_output=True, cwd=folder, env=_ENVIRONMENT)
    except OSError as error:
        raise RunnerError(f"ruff cannot be run: {error}") from None
    if done.returncode:
        raise RunnerError(f"ruff failed: {cause_in(done.stderr.decode(errors='replace'))}")
    return done.stdout


def _suspicions(reports: list[Any]) -> Suspicions:
    codes = {report["code"] for report in reports}
    undefined = {
        (report["location"]["row"], report["message"].split("`")[1])
        for report in reports
        if report["code"] in _UNDEFINED
    }
    return Suspicions(undefined, not codes.isdisjoint(_MISPLACED), "invalid-syntax" in codes)
