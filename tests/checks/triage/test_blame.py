import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.model import Cause, Cell, Driver, Failure, Outcome
from checks.outcomes.attempt import Attempt, Origin, read_attempt
from checks.sandbox.process import Finished
from checks.triage.blame import Evidence, triage

UNIT = Cell("unit/a", "a.py")
DIST = Cell("dist/a", "a.py", workers=2, servers=1, driver=Driver.SCRIPT)
PASS = Attempt(Outcome.PASSED, passed=("a", "b"))


def failing(*tests, error="AssertionError"):
    return Attempt(Outcome.FAILED, failures=tuple(Failure(test, error, error) for test in tests))


def judge(cell, head, bases, retries=(), doubt=""):
    """The last of `bases` repeats; a retry that is not listed is an error of the test."""
    heads = [head, *retries]
    evidence = Evidence(lambda n: bases[min(n, len(bases) - 1)], heads.__getitem__, lambda _: doubt)
    return triage(cell, evidence)


@pytest.mark.parametrize(
    ("cell", "bases", "retries", "cause"),
    [
        (UNIT, [failing("a")], [], Cause.PREEXISTING),
        (UNIT, [failing("a", "b")], [], Cause.PREEXISTING),
        (UNIT, [PASS], [failing("a")], Cause.NEW),
        (UNIT, [None], [failing("a")], Cause.NEW),
        (UNIT, [failing("b")], [failing("a")], Cause.NEW),
        (UNIT, [failing("a", error="KeyError")], [failing("a")], Cause.NEW),
        (UNIT, [PASS], [PASS], Cause.INTERMITTENT),
        (UNIT, [PASS] * 9 + [failing("a")], [PASS], Cause.PREEXISTING),
        (UNIT, [Attempt(Outcome.ERROR)], [], Cause.UNKNOWN),
        (UNIT, [PASS], [Attempt(Outcome.ERROR)], Cause.UNKNOWN),
        (DIST, [PASS], [failing("a"), PASS], Cause.INTERMITTENT),
        (DIST, [PASS], [failing("a")] * 2, Cause.NEW),
        (DIST, [PASS] * 4 + [failing("a")], [failing("a")] * 2, Cause.PREEXISTING),
    ],
)
def test_cause(cell, bases, retries, cause):
    result = judge(cell, failing("a"), bases, retries)
    assert (result.cause, result.is_blamed) == (cause, cause in (Cause.NEW, Cause.INTERMITTENT))


def test_doubted_failure_is_neither_blamed_nor_green():
    result = judge(UNIT, failing("a"), [PASS], doubt="its C++ was not built")
    assert (result.is_blamed, result.is_missing) == (False, True)


def test_kill_by_the_kernel_that_does_not_repeat_is_the_runners_fault():
    killed = Attempt(Outcome.CRASHED, "rank 0 died of SIGKILL", failing("a").failures)
    assert judge(UNIT, killed, [PASS], [PASS]).outcome is Outcome.PASSED
    assert judge(UNIT, killed, [PASS], [killed] * 2).cause is Cause.NEW


def test_only_a_test_that_always_fails_at_the_base_is_fixed():
    assert judge(UNIT, PASS, [failing("a", "b"), failing("a")]).fixed == ("a",)
    assert judge(DIST, PASS, [failing("a")] * 5 + [PASS]).fixed == ()


def test_skip_blocks_unless_the_base_skips_it_too():
    skipping = Attempt(Outcome.PASSED, passed=("a",), skipped=("b",))
    assert judge(UNIT, skipping, [PASS]).is_missing
    assert judge(UNIT, skipping, [skipping]).outcome is Outcome.PASSED


ANY_JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4),
)
EVENT = st.fixed_dictionaries(
    {
        "event": st.sampled_from(
            ["failed", "red", "passed", "skipped", "started", "collected", "finished"]
        )
    },
    optional=dict.fromkeys(
        ["test", "tests", "stage", "type", "message", "frames", "steps", "operations"], ANY_JSON
    ),
)


ENDING = st.sampled_from(["exited", "hung", "abandoned", "flooded"])


@given(st.lists(EVENT, max_size=4), ANY_JSON, ENDING, st.text())
def test_account_with_no_proof_of_origin_never_passes_or_raises(events, status, ending, text):
    lines = "".join(json.dumps(event) + "\n" for event in events)
    account = {
        "ending": ending,
        "cpu_seconds": 1,
        "peak_bytes": 1,
        "roles": [
            {"name": "pytest", "status": status, "events": lines}
            | dict.fromkeys(("log", "stack", "call"), text)
        ],
    }
    attempt, _ = read_attempt(
        UNIT, Finished(b"started\n" + json.dumps(account).encode()), Origin("a", "b"), "/checkout"
    )
    assert attempt.outcome is not Outcome.PASSED
