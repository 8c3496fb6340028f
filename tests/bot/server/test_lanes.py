"""Real child processes, which do the standard library's work."""

import os
import threading
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from bot.process.bounded import Allowance, OverAllowance, within
from bot.server.lanes import Lanes, _Lane
from checks.change.gitdir import GitDir, GitError
from checks.model.errors import Cancelled, RunnerError
from tests.support.bot import processes_with, wait_for

AMPLE = Allowance(60, 1000)
SPIN = partial(timeit.timeit, "while True: pass")


def never():
    return False


def test_result_and_errors_come_back_as_they_are(tmp_path):
    assert within(AMPLE, partial(divmod, 7, 2), never) == (3, 1)
    with pytest.raises(GitError, match="git status failed") as raised:
        within(AMPLE, partial(GitDir(tmp_path, is_bare=True).run, "status"), never)
    assert raised.value.is_outage is False
    with pytest.raises(RunnerError, match="status -6"):
        within(AMPLE, os.abort, never)


@pytest.mark.parametrize(
    ("allowance", "work", "limit"),
    [
        (Allowance(0.5, 1000), SPIN, "CPU time"),
        (Allowance(60, 100), partial(timeit.timeit, "x = b'a' * 2**28\nwhile x: pass"), "100 MB"),
    ],
)
def test_work_past_a_limit_is_ended_and_the_limit_named(allowance, work, limit):
    with pytest.raises(OverAllowance, match=limit):
        within(allowance, work, never)


def test_cancelling_ends_what_the_work_started_too():
    word = f"600.{time.time_ns()}"
    with pytest.raises(Cancelled):
        within(AMPLE, partial(os.system, f"sleep {word}"), lambda: bool(processes_with(word)))
    wait_for(lambda: not processes_with(word), 30)


def test_work_is_paused_while_others_have_run_less():
    def state():
        [child] = processes_with(f"bot.process.bounded\0{os.getpid()}\0")
        return Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()[0]

    with pytest.raises(Cancelled):
        within(Allowance(5, 1000), SPIN, lambda: state() == "T", lambda seconds: seconds < 0.3)

    lane, tickets = _Lane(3, AMPLE), "abc"
    assert all(map(lane._may_begin, tickets)) and not lane._may_begin("d")
    for _ in range(2):
        running = [lane._may_run(*pair) for pair in zip(tickets, (2, 9, 1), strict=True)]
    assert running == [True, False, True]
    for _ in range(2):
        running = [lane._may_run(*pair) for pair in zip(tickets, (0, 0.2, 0.4), strict=True)]
    assert running == [False, True, True]


def test_cheap_work_passes_costly_work_and_waiting_work_can_be_cancelled(monkeypatch):
    allowed, in_last_lane, stop = [], threading.Event(), threading.Event()

    def hold(allowance, work, is_cancelled, may_run):
        allowed.append(allowance.seconds)
        if work() and allowance.seconds < 100:
            raise OverAllowance
        if work():
            in_last_lane.set()
            stop.wait()
        return "done"

    monkeypatch.setattr("bot.server.lanes.within", hold)
    lanes = Lanes(100)
    with ThreadPoolExecutor() as threads:
        try:
            first = threads.submit(lanes.run, lambda: True, never)
            in_last_lane.wait()
            with pytest.raises(Cancelled):
                lanes.run(lambda: True, lambda: True)
            assert lanes.run(lambda: False, never) == "done"
        finally:
            stop.set()
    assert (first.result(), allowed) == ("done", [5, 20, 100, 5, 20, 5])
