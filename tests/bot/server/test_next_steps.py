from dataclasses import replace

import pytest

from bot.model.assignments import RUNS_PER_RUNNER, Assignment, AssignmentState, Queue, RunnerRecord
from bot.model.runs import PullRequest, Run, RunStatus
from bot.server.next_steps import Moment, next_steps, runner_for
from bot.settings.service import Timing

RUN = Run("run", PullRequest("a/b", 1, "b" * 40, "main", "author"), None, True)
NOW = Moment(900, 900, Timing(runner_wait_seconds=100, runner_timeout_seconds=10))
CPU, GPU = Assignment("run", Queue.CPU), Assignment("run", Queue.GPU)
ALIVE = RunnerRecord("one", "one", Queue.CPU, silent_seconds=9)
SILENT = replace(ALIVE, silent_seconds=10)
ON_GPUS = RunnerRecord("two", "two", Queue.GPU)


def running(work):
    return replace(work, state=AssignmentState.RUNNING, holder="one", seconds=5000)


def ended(work):
    return replace(work, state=AssignmentState.ENDED)


def late(work, **more):
    return replace(work, seconds=101, **more)


def decided(status, work, runners, now=NOW):
    steps = next_steps(replace(RUN, stage=RunStatus(status)), work, runners, now)
    return ", ".join(f"{a.kind.name} {a.work.queue if a.work else ''}".strip() for a in steps)


@pytest.mark.parametrize(
    ("status", "work", "runners", "steps"),
    [
        ("reviewing", [], [], "REVIEW"),
        ("testing", [], [], "ASSIGN"),
        ("awaiting_approval", [], [ALIVE], ""),
        ("done", [ended(CPU)], [ALIVE], ""),
        ("broken", [], [ALIVE], ""),
        ("cancelled", [CPU], [ALIVE], ""),
        ("testing", [CPU, GPU], [], "OFFER cpu, OFFER gpu"),
        ("testing", [replace(CPU, lacks_token=True)], [ALIVE], ""),
        ("testing", [running(CPU)], [ALIVE], "OFFER cpu"),
        ("testing", [running(CPU)], [SILENT], "TAKE_BACK cpu"),
        ("testing", [running(CPU)], [ON_GPUS], "TAKE_BACK cpu"),
        # It died between taking the job and claiming the work.
        ("testing", [replace(CPU, holder="one")], [], "TAKE_BACK cpu"),
        ("testing", [ended(running(CPU))], [], "COLLECT"),
        ("testing", [ended(CPU), GPU], [], "COLLECT, OFFER gpu"),
        ("testing", [running(CPU), ended(GPU)], [ALIVE], "OFFER cpu"),
        ("testing", [replace(running(CPU), has_report=True)], [ALIVE], "COLLECT, OFFER cpu"),
        ("timing", [replace(running(CPU), has_report=True), ended(GPU)], [ALIVE], "OFFER cpu"),
        ("timing", [ended(CPU), GPU], [], "COLLECT, OFFER gpu"),
        ("awaiting_gpu", [ended(CPU), GPU], [], "OFFER gpu"),
        ("awaiting_gpu", [ended(CPU), ended(GPU)], [], "COLLECT"),
        ("awaiting_gpu", [ended(CPU), replace(GPU, seconds=100)], [], "OFFER gpu"),
        ("awaiting_gpu", [ended(CPU), late(GPU)], [ALIVE, ON_GPUS], "GIVE_UP gpu"),
        ("testing", [late(CPU)], [ALIVE], "OFFER cpu"),
        ("testing", [late(CPU)], [SILENT, ON_GPUS], "GIVE_UP cpu"),
        ("testing", [late(CPU, lacks_token=True)], [ALIVE], "GIVE_UP cpu"),
    ],
)
def test_next_steps(status, work, runners, steps):
    assert decided(status, work, runners) == steps


@pytest.mark.parametrize(
    ("work", "runners", "now"),
    [
        (running(CPU), [SILENT], replace(NOW, on_duty_seconds=9)),
        (late(CPU), [], replace(NOW, on_duty_seconds=100)),
        (late(GPU), [], replace(NOW, on_duty_seconds=100)),
        (late(CPU), [], replace(NOW, seconds_without_cpu_runner=100)),
    ],
)
def test_time_counts_only_while_the_server_was_there_and_no_runner_was(work, runners, now):
    assert decided("testing", [work], runners, now) == f"OFFER {work.queue}"
    assert "OFFER" not in decided("testing", [work], runners)


GPU_RUNNERS = [
    RunnerRecord("eight", "", Queue.GPU, 8),
    RunnerRecord("two", "", Queue.GPU, 2),
    RunnerRecord("too new", "", Queue.GPU, 1, wheel_gpus=0),
    RunnerRecord("faulty", "", Queue.GPU, 1, fault="Busy."),
    RunnerRecord("draining", "", Queue.GPU, 1, is_draining=True),
    RunnerRecord("dead", "", Queue.GPU, 1, silent_seconds=999),
    RunnerRecord("the server's", "", Queue.CPU, 1),
]


@pytest.mark.parametrize(
    ("gpus", "on_wheel", "busy", "chosen"),
    [
        (1, True, [], "two"),
        (1, False, [], "too new"),
        (4, True, [], "eight"),
        (2, True, ["two"], "eight"),
        (4, True, ["eight"], None),
        (0, True, ["two", "eight"], None),
    ],
)
def test_gpu_work_goes_to_the_smallest_runner_that_can_do_it(gpus, on_wheel, busy, chosen):
    work = Assignment("run", Queue.GPU, gpus=gpus, on_wheel=on_wheel)
    jobs = dict.fromkeys(busy, RUNS_PER_RUNNER)
    assert runner_for(work, GPU_RUNNERS, jobs, Moment(999, 0, Timing())) == chosen


@pytest.mark.parametrize(
    ("jobs", "familiar", "chosen"),
    [
        ({}, "", "a"),
        ({}, "b", "b"),
        ({"a": 1, "b": 2}, "b", "a"),
        ({"a": 3, "b": 3}, "quiet", "a"),
        ({"a": 4, "b": 4}, "", "quiet"),
        ({"a": 4, "b": 4, "quiet": 4}, "", None),
    ],
)
def test_cpu_work_goes_to_the_least_busy_runner_that_answers(jobs, familiar, chosen):
    runners = [RunnerRecord("quiet", "", Queue.CPU, silent_seconds=9), ON_GPUS]
    runners += [RunnerRecord(name, "", Queue.CPU) for name in "ab"]
    assert runner_for(CPU, runners, jobs, NOW, familiar=familiar) == chosen
