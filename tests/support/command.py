"""The installed `kvbot` command."""

import os
import subprocess
import sys
from pathlib import Path

KVBOT = Path(sys.executable).with_name("kvbot")


def kvbot(*arguments, program=KVBOT, **environment):
    return subprocess.run(
        [program, *map(str, arguments)],
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=500,
    )


def assert_one_line_error(done, *words):
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert all(word in line for word in words), line
