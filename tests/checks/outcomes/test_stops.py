"""Which process a failure is put on, and what it is called."""

import json

import pytest

from checks.model.cells import Cell, Driver
from checks.model.results import Outcome
from checks.outcomes.attempt import Origin, read_attempt
from checks.sandbox.process import Finished

SCRIPT = Cell("dist/a", "tests/a.py", workers=2, servers=1, driver=Driver.SCRIPT)
STORE = "python/mxnet/kvstore.py"


def role(name, status=None, log="", line=0, events=()):
    ranks = [{"event": "rank", "rank": int(name[-1])}] if name.startswith("worker") else []
    stack = f'(most recent call first):\n  File "/c/{STORE}", line {line} in push\n' if line else ""
    lines = "".join(f"{json.dumps(event)}\n" for event in (*ranks, *events))
    return {"name": name, "status": status, "log": log, "stack": stack, "events": lines}


def read(ending, *roles):
    named = {each["name"]: each for each in (*map(role, ("worker 0", "worker 1")), *roles)}
    account = {"ending": ending, "cpu_seconds": 1, "peak_bytes": 1, "roles": [*named.values()]}
    finished = Finished(b"started\n" + json.dumps(account).encode())
    attempt, logs = read_attempt(
        SCRIPT, finished, Origin("a", "b"), "/c", lambda *place: place == (STORE, 7)
    )
    return attempt, [log.name for log in logs if log.has_failed]


@pytest.mark.parametrize(("lines", "rank"), [((20, 7), 1), ((7, 20), 0), ((20, 30), 0)])
def test_hang_is_put_on_the_rank_that_is_on_a_changed_line(lines, rank):
    started = [[{"event": "started", "test": f"test_{n}"}] for n in (0, 1)]
    workers = (role(f"worker {n}", line=lines[n], events=started[n]) for n in (0, 1))
    attempt, marked = read("hung", *workers)
    assert (attempt.failures[0].rank, marked) == (rank, [f"rank {rank} (worker {rank})"])
    assert attempt.failures[0].test == "test_0"


@pytest.mark.parametrize(
    ("server", "outcome", "error"),
    [
        (role("server 0", 255, "\nSegmentation fault: 11\n"), Outcome.CRASHED, "died of SIGSEGV"),
        (role("server 0", 255, "Fatal Error: Bus error\n"), Outcome.CRASHED, "died of SIGBUS"),
        (role("server 0", 255, "No Segmentation fault\n"), Outcome.FAILED, "with status 255"),
        (role("server 0", -6), Outcome.CRASHED, "died of SIGABRT"),
        (role("server 0", 0, "KeyError: 3\n"), Outcome.FAILED, "logged KeyError: 3"),
    ],
)
def test_failing_server_is_marked_and_a_caught_signal_named(server, outcome, error):
    attempt, marked = read("exited", server)
    assert (attempt.outcome, marked) == (outcome, ["server 0"])
    assert attempt.failures[0].error.endswith(error)


@pytest.mark.parametrize(
    "above", ["", 'Traceback (most recent call last):\n  File "a.cc", line 1\n']
)
def test_type_of_an_error_is_said_once(above):
    raised = {"event": "failed", "test": "a", "type": "MXNetError", "stage": "run", "steps": ""}
    raised |= {"message": f"{above}MXNetError: Check failed", "frames": [], "operations": []}
    attempt, _ = read("exited", role("worker 0", 1, events=[raised]))
    assert attempt.failures[0].error == "MXNetError: Check failed"
    assert "MXNetError: MXNetError" not in attempt.failures[0].detail
