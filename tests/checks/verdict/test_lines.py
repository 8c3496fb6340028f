"""The state of a changed line, from the marks that tests left."""

from dataclasses import replace

import pytest

from checks.coverage.lines.comments import unrun_message
from checks.coverage.lines.search import failing_programs
from checks.model.cells import Cell, Driver
from checks.model.lines import LineState, Spot
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.verdict.lines import Reach, line_states, unrun_blocks
from tests.support.judging import failing

SPOT = Spot("kv.py", (5,), 1, "push")
ON_CARDS = replace(SPOT, excuse=LineState.ELSEWHERE)
OF_HOROVOD = replace(ON_CARDS, backend="horovod")
UNIT, SCRIPT = Cell("unit/a", "a.py"), Cell("dist/a", "a.py", driver=Driver.SCRIPT)
GPU = replace(UNIT, gpus=1)
RAN, UNRUN, ELSEWHERE = LineState.RAN, LineState.UNRUN, LineState.ELSEWHERE


def passing(**trace):
    return Attempt(Outcome.PASSED, passed=("a",), trace={t.strip("_"): m for t, m in trace.items()})


def partly(**trace):
    return replace(passing(**trace), outcome=Outcome.FAILED, failures=failing("b").failures)


@pytest.mark.parametrize(
    ("spot", "cell", "attempt", "state"),
    [
        (SPOT, UNIT, passing(a=(1,)), RAN),
        (SPOT, UNIT, passing(a=(2,)), UNRUN),
        (SPOT, UNIT, partly(a=(1,)), RAN),
        (SPOT, UNIT, partly(b=(1,)), UNRUN),
        (SPOT, UNIT, partly(_=(1,)), RAN),
        (SPOT, UNIT, replace(partly(_=(1,)), stopped_early=True), UNRUN),
        (SPOT, UNIT, replace(partly(_=(1,)), passed=()), UNRUN),
        (SPOT, SCRIPT, passing(_=(1,)), RAN),
        (SPOT, SCRIPT, partly(_=(1,)), UNRUN),
        (SPOT, UNIT, replace(passing(), trace=None), LineState.UNMEASURED),
        (SPOT, replace(GPU, emulated=True), passing(a=(1,)), ELSEWHERE),
        (replace(SPOT, excuse=LineState.EXEMPT), UNIT, passing(), LineState.EXEMPT),
        (replace(SPOT, excuse=LineState.NO_COVER), UNIT, passing(a=(1,)), RAN),
        (ON_CARDS, UNIT, passing(), ELSEWHERE),
        (ON_CARDS, replace(GPU, emulated=True), passing(), ELSEWHERE),
        (ON_CARDS, GPU, passing(), UNRUN),
        (ON_CARDS, GPU, passing(a=(1,)), RAN),
        (OF_HOROVOD, GPU, passing(), ELSEWHERE),
        (OF_HOROVOD, replace(UNIT, backend="horovod"), passing(), UNRUN),
    ],
)
def test_only_a_passing_test_on_real_parts_runs_a_line(spot, cell, attempt, state):
    reach = Reach()
    reach.add(cell, attempt)
    assert reach.state(spot) is state


def test_a_test_in_quarantine_runs_no_line():
    reach = Reach()
    reach.add(UNIT, passing(a=(1,)), distrusted=["a"])
    assert reach.state(SPOT) is UNRUN


def test_one_reason_gives_one_block():
    spots = [
        Spot("kv.py", (1,), 1, block=0),
        Spot("kv.py", (2,), 2, block=1, within=(1,)),
        Spot("kv.py", (3,), 3, block=2, within=(1, 2)),
        Spot("kv.py", (4,), 4, block=1, within=(1,)),
        Spot("kv.py", (6,), 5, block=3, within=(1,)),
        Spot("other.py", (2,), 6, block=1),
    ]
    blocks = unrun_blocks(spots, {spot.mark: UNRUN for spot in spots} | {1: RAN})
    assert [[spot.mark for spot in block] for block in blocks] == [[2, 3, 4], [5], [6]]


@pytest.mark.parametrize(
    ("states", "state"),
    [
        ((RAN, UNRUN), UNRUN),
        ((LineState.CHECKED, RAN), LineState.CHECKED),
        ((LineState.CHECKED, UNRUN), UNRUN),
        ((RAN, LineState.EXEMPT), RAN),
    ],
)
def test_a_line_with_two_spots(states, state):
    spots = [SPOT, replace(SPOT, mark=2)]
    assert line_states(spots, dict(enumerate(states, 1))) == {("kv.py", 5): state}


@pytest.mark.parametrize(
    ("trace", "stopped_early", "line", "found"),
    [
        ({"b": (1,)}, False, 5, ("b",)),
        ({"b": (3,)}, False, 5, ()),
        ({"b": (1, 2)}, False, 4, ()),
        # An assertion that held is no refusal.
        ({"b": (1, 2)}, False, 5, ("b",)),
        ({"": (1,)}, True, 5, ("b",)),
        ({"": (1,)}, False, 5, ()),
    ],
)
def test_a_search_reports_what_changed_code_did_not_refuse(trace, stopped_early, line, found):
    refusal = replace(SPOT, lines=(4,), mark=2, excuse=LineState.EXEMPT, raises=True)
    failure = replace(failing("b").failures[0], frames=(("kv.py", line),))
    attempt = Attempt(Outcome.FAILED, failures=(failure,), trace=trace, stopped_early=stopped_early)
    assert failing_programs(attempt, [SPOT, refusal]) == found


@pytest.mark.parametrize(
    ("fields", "is_called", "ran_failing", "start"),
    [
        ({"conditions": ("add=True",)}, True, False, "No test runs `push` with `add=True`. So"),
        ({"conditions": ("add=True",)}, False, False, "No test calls `push`."),
        ({"catches": "KeyError"}, True, False, "No test makes `push` catch `KeyError`."),
        ({}, True, True, "No test that passes runs this part of `push`."),
    ],
)
def test_the_comment_says_what_would_reach_the_block(fields, is_called, ran_failing, start):
    assert unrun_message([replace(SPOT, **fields)], is_called, ran_failing, None).startswith(start)
