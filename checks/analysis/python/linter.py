"""What ruff says about one Python file. The only user of ruff.

It is given the text alone. It sees no path, setting or suppression of the change's, and runs none
of its code.
"""

import json
import subprocess
from dataclasses import dataclass
from functools import cache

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
_program = cache(find_ruff_bin)


@dataclass(frozen=True)
class Suspicions:
    """What ruff suspects of a file: undefined names with their lines, and that it cannot compile.

    What `is_invalid` in Python 3 may be sound in Python 2.
    """

    undefined: set[tuple[int, str]]
    has_misplaced: bool
    is_invalid: bool


def lint(module: Module) -> Suspicions:
    # A package's own file has `__path__`.
    name = "__init__.py" if module.path.endswith("__init__.py") else "module.py"
    text = module.source.as_python3 or module.source.text
    try:
        done = subprocess.run(
            [_program(), "check", *_OPTIONS, f"--stdin-filename={name}"],
            input=text.encode(),
            capture_output=True,
            cwd="/",
            env={},
        )
    except OSError as error:
        raise RunnerError(f"ruff cannot be run: {error}. Install kvbot again.") from None
    if done.returncode:
        raise RunnerError(f"ruff failed: {cause_in(done.stderr.decode(errors='replace'))}")
    reports = json.loads(done.stdout)
    codes = {report["code"] for report in reports}
    undefined = {
        (report["location"]["row"], report["message"].split("`")[1])
        for report in reports
        if report["code"] in _UNDEFINED
    }
    return Suspicions(undefined, not codes.isdisjoint(_MISPLACED), "invalid-syntax" in codes)
