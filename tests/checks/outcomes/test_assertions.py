"""The payload's marks, made in this process on scripts that need no MXNet."""

import builtins
import runpy
from contextlib import suppress
from types import SimpleNamespace

import pytest

from checks.model.cells import Cell, Driver
from checks.model.results import Outcome
from checks.outcomes.attempt import Assertion, Attempt
from checks.payload.assertions import watch_assertions
from checks.verdict.losses import find_losses, gains, tally

CELL = Cell("dist/a", "a.py", driver=Driver.SCRIPT)
SCRIPT = """\
import sys
from operator import eq as same

def check_diff(value):
    assert value

def round_trip(value):
    check_diff(value)

def test_a():
    round_trip(1)

def test_b():
    round_trip(2)

def test_c():
    same(1, 1)

def main():
    test_a()
    test_b()
    test_c()

main()
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(builtins, "compile", compile)

    def attempt(text):
        (path := tmp_path / "a.py").write_text(text)
        events = []
        recorder = SimpleNamespace(record=lambda event, **details: events.append(details))
        watch_assertions(str(path), True, recorder)
        with suppress(SystemExit):
            runpy.run_path(str(path))
        found = enumerate(events[0]["found"])
        assertions = tuple(Assertion(*row, {"index": n} in events) for n, row in found)
        return Attempt(Outcome.PASSED, assertions=assertions)

    return attempt


@pytest.mark.parametrize(
    ("old", "new", "is_lost"),
    [
        ("    test_b()\n", "", True),
        ("    test_b()\n", "    sys.exit(0)\n    test_b()\n", True),
        ("    round_trip(2)", "    return\n    round_trip(2)", True),
        ("    round_trip(2)", "    try: round_trip(0)\n    except AssertionError: pass", True),
        ("    same(1, 1)", "    sys.exit(0)\n    same(1, 1)", True),
        ("    assert value", "    return\n    assert value", True),
        ("    check_diff(value)", "    assert value > 0", False),
        ("    test_c()\n", "    test_c()\n    sys.exit(0)\n", False),
        ("    round_trip(2)", "    def inner(): round_trip(2)\n    inner()", False),
        ("    test_a()\n    test_b()\n", "    test_b()\n    test_a()\n", False),
    ],
)
def test_which_edits_of_a_script_lose_an_assertion(run, old, new, is_lost):
    base, head = run(SCRIPT), run(SCRIPT.replace(old, new))
    gained = gains([(tally(CELL, base), tally(CELL, head))])
    assert bool(find_losses(CELL, base, head, gained, {}, {})) is is_lost
