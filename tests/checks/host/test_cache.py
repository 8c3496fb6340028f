import shutil
import subprocess
import sys
from importlib.resources import files

import pytest

REMEMBERS = """
from pathlib import Path
from checks.host.cache import ResultCache
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt

cache = ResultCache(Path("results"))
print(cache.get("inputs", Attempt) is not None)
cache.put("inputs", Attempt(Outcome.PASSED))
"""


def is_remembered():
    """By the copy of `checks` in the working folder."""
    return subprocess.check_output([sys.executable, "-c", REMEMBERS], text=True) == "True\n"


@pytest.mark.parametrize(
    "change",
    [
        lambda file: file.write_text(file.read_text() + "# A remark.\n"),
        lambda file: file.rename(file.with_name("moved.py")),
    ],
    ids=["edit", "move"],
)
def test_result_is_forgotten_when_any_code_changes(tmp_path, change):
    shutil.copytree(str(files("checks")), tmp_path / "checks")
    assert [is_remembered(), is_remembered()] == [False, True]
    change(tmp_path / "checks/bench/samples.py")
    assert not is_remembered()
