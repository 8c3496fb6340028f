import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.execution.attempt import Attempt, Origin, read_attempt
from checks.execution.failures import failure_findings
from checks.execution.process import Finished
from checks.execution.triage import triage
from checks.model import Cause, Cell, Failure, Level, Outcome

UNIT, DIST = Cell("unit/a", "a.py"), Cell("dist/a", "a.py", workers=2, servers=1)
PASS = Attempt(Outcome.PASSED, passed=("a", "b"))


def failing(*tests, error="AssertionError"):
    return Attempt(Outcome.FAILED, failures=tuple(Failure(test, error, error) for test in tests))


def judge(cell, head, bases, retries=(), native=False):
    """The last of `bases` repeats; a retry that is not listed is an error of the test."""
    return triage(
        cell, head, lambda n: bases[min(n, len(bases) - 1)], iter(retries).__next__, native
    )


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
    assert (result.cause, result.is_blamed) == (cause, cause is not Cause.PREEXISTING)


def test_failure_on_a_library_without_the_changes_cpp_is_not_blamed():
    result = judge(UNIT, failing("a"), [PASS], native=True)
    [finding] = failure_findings([result])
    assert (result.is_blamed, finding.level) == (False, Level.WARNING)


def test_skip_blocks_unless_the_base_skips_it_too():
    skipping = Attempt(Outcome.PASSED, passed=("a",), skipped=("b",))
    assert judge(UNIT, skipping, [PASS]).is_missing
    assert judge(UNIT, skipping, [skipping]).outcome is Outcome.PASSED


def test_failures_with_one_cause_are_one_finding():
    cells = [
        judge(cell, failing("a", "b", error="TypeError"), [PASS], [failing("a")])
        for cell in (UNIT, DIST)
    ]
    [finding] = failure_findings(cells)
    assert finding.message.startswith("`a` and `b` fail. `TypeError` in `unit/a` and `dist/a`.")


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
    optional=dict.fromkeys(["test", "tests", "stage", "type", "message", "frames"], ANY_JSON),
)


@given(st.lists(EVENT, max_size=4), ANY_JSON, st.sampled_from(["exited", "hung", "abandoned"]))
def test_account_with_no_proof_of_origin_never_passes_or_raises(events, status, ending):
    lines = "".join(json.dumps(event) + "\n" for event in events)
    account = {
        "ending": ending,
        "roles": [{"name": "pytest", "status": status, "log": "", "events": lines}],
    }
    attempt, _ = read_attempt(
        UNIT, Finished(b"started\n" + json.dumps(account).encode()), Origin("a", "b")
    )
    assert attempt.outcome is not Outcome.PASSED
