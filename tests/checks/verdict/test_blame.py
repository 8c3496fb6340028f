import json
import re
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.model.cells import Cell, Driver
from checks.model.failures import Failure, NativeFrame
from checks.model.results import Cause, Outcome
from checks.outcomes.attempt import Assertion, Attempt, Origin, read_attempt
from checks.outcomes.stops import Ending
from checks.plan.impact import Breadth, Impact, mark_of
from checks.sandbox.process import Finished
from checks.verdict.blame import MOST_RUNS
from checks.verdict.evidence import Side
from checks.verdict.facts import Facts, Shortfall, Stakes
from tests.support.judging import PASS, failing, judged

UNIT = Cell("unit/a", "a.py")
DIST = Cell("dist/a", "a.py", workers=2, servers=1, driver=Driver.SCRIPT)
KILLED = replace(failing("a"), outcome=Outcome.CRASHED, ending=Ending.KILLED)


def judge(cell, head, bases, retries=(), doubt=""):
    shortfall = Shortfall(unbuilt=["a.cc"] if doubt else [])
    return judged(cell, [head, *retries], bases, shortfall=shortfall)


@pytest.mark.parametrize(
    ("cell", "bases", "retries", "cause"),
    [
        (UNIT, [failing("a")], [], Cause.PREEXISTING),
        (UNIT, [failing("a", "b")], [], Cause.PREEXISTING),
        (UNIT, [PASS], [failing("a")], Cause.NEW),
        (UNIT, [None], [failing("a")], Cause.NEW),
        (UNIT, [failing("b")], [failing("a")], Cause.NEW),
        (UNIT, [failing("a", error="KeyError")], [failing("a")], Cause.NEW),
        (UNIT, [PASS], [PASS], Cause.UNKNOWN),
        (UNIT, [PASS], [PASS, failing("a")], Cause.INTERMITTENT),
        (UNIT, [None], [PASS], Cause.UNKNOWN),
        (UNIT, [None], [PASS, PASS, failing("a"), PASS], Cause.INTERMITTENT),
        (UNIT, [PASS] * 9 + [failing("a")], [PASS], Cause.PREEXISTING),
        (UNIT, [failing("a", error="X"), PASS], [PASS, failing("a")] * 20, Cause.INTERMITTENT),
        (UNIT, [failing("a", error="X"), PASS], [PASS], Cause.UNKNOWN),
        (UNIT, [Attempt(Outcome.ERROR)], [], Cause.UNKNOWN),
        (UNIT, [PASS, Attempt(Outcome.ERROR)], [], Cause.UNKNOWN),
        (UNIT, [failing("a"), Attempt(Outcome.ERROR)], [], Cause.PREEXISTING),
        (UNIT, [PASS], [Attempt(Outcome.ERROR)], Cause.UNKNOWN),
        (DIST, [PASS], [failing("a"), PASS, failing("a")], Cause.INTERMITTENT),
        (DIST, [PASS], [failing("a")] * 2, Cause.NEW),
        (DIST, [PASS, PASS, failing("a")], [failing("a"), PASS], Cause.PREEXISTING),
        # MXNet 1.9.1's own `compressed_cpu` did this under a harmless edit.
        (DIST, [PASS], [PASS], Cause.UNKNOWN),
        (DIST, [PASS] * 12 + [failing("a"), PASS], [PASS], Cause.PREEXISTING),
        (DIST, [failing("a"), PASS] * 20, [], Cause.NEW),
        # It always fails now, though never twice in one place.
        (DIST, [failing("a"), PASS] * 20, [failing("a", error=n) for n in "XY" * 20], Cause.NEW),
    ],
)
def test_cause(cell, bases, retries, cause):
    result = judge(cell, failing("a"), bases, retries)
    assert (result.cause, result.is_blamed) == (cause, cause in (Cause.NEW, Cause.INTERMITTENT))


def runs(cell, heads, bases, **facts):
    result = judged(cell, heads, bases, asked := {}, **facts)
    sides = Counter(need.side for need, attempt in asked.items() if attempt)
    return result.cause, sides[Side.HEAD], sides[Side.BASE]


QUICK = replace(PASS, seconds=4)
HUNG = replace(failing("a"), outcome=Outcome.HUNG, seconds=35, stopped_early=True)
TIMED_OUT = replace(HUNG, outcome=Outcome.TIMED_OUT, seconds=900)
SLOW_FAILURE, SLOW_PASS = replace(failing("a"), seconds=460), replace(PASS, seconds=460)


@pytest.mark.parametrize(
    ("heads", "bases", "expected"),
    [
        ([HUNG], [QUICK], (Cause.NEW, 2, 9)),
        ([TIMED_OUT], [QUICK], (Cause.NEW, 2, MOST_RUNS)),
        ([TIMED_OUT], [TIMED_OUT], (Cause.PREEXISTING, 1, 2)),
        ([TIMED_OUT], [replace(PASS, seconds=800)], (Cause.NEW, 4, 4)),
        ([TIMED_OUT], [replace(PASS, seconds=180)], (Cause.NEW, 2, 9)),
        ([SLOW_FAILURE], [SLOW_PASS], (Cause.NEW, 4, 4)),
        ([SLOW_FAILURE], [replace(failing("a", error="X"), seconds=460)], (Cause.NEW, 4, 4)),
        ([SLOW_FAILURE, SLOW_PASS], [SLOW_PASS], (Cause.UNKNOWN, 3, 3)),
        ([HUNG], [None], (Cause.NEW, 2, 0)),
    ],
)
def test_what_is_slow_is_repeated_least(heads, bases, expected):
    assert runs(UNIT, heads, bases) == expected


@pytest.mark.parametrize(
    ("ran", "bases", "expected"),
    [
        (["", "pull"], [failing("a")], (Cause.PREEXISTING, 1, 1)),
        (["", "pull"], [PASS], (Cause.NEW, 4, 4)),
        (["", "push"], [failing("a")], (Cause.PREEXISTING, 1, 6)),
        (["pull"], [failing("a")], (Cause.PREEXISTING, 1, 6)),
    ],
)
def test_old_failure_is_repeated_only_if_changed_code_may_have_run(ran, bases, expected):
    impact = Impact(("kv.py",), frozenset({("kv.py", "push")}), Breadth.BODIES, edits_tests=False)
    head = replace(failing("a"), trace={"": tuple(mark_of("kv.py", name) for name in ran)})
    assert runs(UNIT, [head], bases, impact=impact) == expected


def test_new_test_in_an_old_file_needs_no_repeat_of_the_base():
    written = frozenset({"c", "a"})
    assert runs(UNIT, [failing("c")], [PASS], written=written) == (Cause.NEW, 2, 1)
    assert runs(UNIT, [failing("a")], [PASS], written=written) == (Cause.NEW, 4, 4)


def test_a_wrong_new_test_hides_no_old_one_that_breaks():
    result = judged(UNIT, [failing("a", "c")] * 4, [PASS], written=frozenset({"c"}))
    assert [failure.test for failure in result.failures] == ["a", "c"]


def test_each_test_has_its_own_rate():
    bases = [failing("a"), PASS] * 20
    result = judged(UNIT, [failing("a", "b"), failing("b")] * 20, bases)
    assert (result.cause, [failure.test for failure in result.failures]) == (Cause.NEW, ["b"])


def test_unknown_cause_gives_the_counts():
    assert re.fullmatch(
        r"it failed so in 1 of \d+ runs, and the base in 0 of \d+, which may be chance",
        judge(DIST, failing("a"), [PASS], [PASS]).doubt,
    )


def test_red_script_says_how_many_checks_it_gets_past():
    checks = [("a", True), ("a", False), ("a", False), ("of_another_cell", False)]
    assertions = tuple(Assertion(f, "", n, True, held) for n, (f, held) in enumerate(checks))
    red = replace(failing("a"), assertions=assertions)
    assert judge(DIST, red, [red]).reason.endswith("1 of its 3 checks, so 2 never ran to the end")
    assert "checks" not in judge(UNIT, red, [red]).reason


FORK, GPU = Shortfall(other_wheel="1.9.1"), Cell("gpu/a", "a.py", emulated=True)
ONLY_TESTS = Impact((), frozenset(), Breadth.BODIES, edits_tests=True)
NO_OPERATOR = "AttributeError: module 'mxnet.ndarray.contrib' has no attribute 'ours'"


def raising(error, test="a", **details):
    failure = Failure(test, error, error, error_type=error.partition(":")[0], **details)
    return Attempt(Outcome.FAILED, failures=(failure,))


@pytest.mark.parametrize(
    ("cell", "head", "base", "facts", "doubt"),
    [
        (UNIT, raising("MXNetError"), None, {"shortfall": FORK}, "1.9.1 wheel"),
        (UNIT, raising(NO_OPERATOR), None, {"shortfall": FORK}, "1.9.1 wheel"),
        (UNIT, failing("a"), PASS, {"shortfall": FORK, "written": {"a"}}, "1.9.1 wheel"),
        (UNIT, failing("a[ours]"), PASS, {"shortfall": FORK}, "1.9.1 wheel"),
        (UNIT, failing("a"), PASS, {"shortfall": FORK, "impact": ONLY_TESTS}, "1.9.1 wheel"),
        (UNIT, failing("a"), PASS, {"shortfall": FORK, "written": {"b"}}, ""),
        (UNIT, raising("NameError"), None, {"shortfall": FORK}, ""),
        (UNIT, raising("MXNetError"), None, {}, ""),
        (GPU, failing("a"), None, {}, "real cards"),
        (GPU, raising("AssertionError", detail="assert a.device_type"), PASS, {}, "emulated"),
        (GPU, raising("NameError"), None, {}, ""),
        (GPU, failing("a"), PASS, {}, ""),
    ],
)
def test_new_test_is_not_blamed_for_a_stand_in(cell, head, base, facts, doubt):
    result = judged(cell, [head], [base], **facts)
    assert result.cause is (Cause.UNKNOWN if doubt else Cause.NEW)
    assert doubt in result.doubt


def checking(held, digest="old", **fields):
    assertions = (Assertion("a", digest, 5, True, held),)
    attempt = PASS if held else raising("AssertionError", frames=((UNIT.file, 5),), **fields)
    return replace(attempt, assertions=assertions)


IN_EDIT = (("a.py", 5), ("kv.py", 3))


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        (raising("ValueError", frames=IN_EDIT), Cause.NEW),
        (raising("ValueError", frames=(*IN_EDIT, ("base.py", 1))), Cause.UNKNOWN),
        (raising("ValueError", frames=IN_EDIT, native=(NativeFrame("a.cc"),)), Cause.UNKNOWN),
        (raising("MXNetError", frames=IN_EDIT), Cause.UNKNOWN),
        (raising(NO_OPERATOR, frames=IN_EDIT), Cause.UNKNOWN),
        (checking(False), Cause.NEW),
        (checking(False, "edited"), Cause.UNKNOWN),
        (checking(False, test="a[ours]"), Cause.UNKNOWN),
    ],
)
def test_edit_of_a_test_puts_no_fault_of_python_in_doubt(head, cause):
    facts = {"shortfall": FORK, "written": {"a"}, "edited_code": {"kv.py"}}
    assert judged(UNIT, [head], [checking(True)], **facts).cause is cause


@pytest.mark.parametrize(
    ("heads", "base", "cause", "is_missing"),
    [
        ([failing("a")], failing("a", error="MXNetError"), Cause.PREEXISTING, False),
        ([failing("a")], failing("b"), Cause.NEW, False),
        ([failing("a")], Attempt(Outcome.PASSED, passed=("b",), skipped=("a",)), Cause.NEW, False),
        ([failing("a"), PASS], PASS, Cause.UNKNOWN, True),
        ([failing("a")], Attempt(Outcome.ERROR), Cause.UNKNOWN, True),
    ],
)
def test_program_of_the_search(heads, base, cause, is_missing):
    cell = Cell("conformance/aimed/local", "", ("--aims",), driver=Driver.CONFORMANCE)
    result = judged(cell, heads, [base], stakes=Stakes(is_required=False))
    assert (result.cause, result.is_missing) == (cause, is_missing)


def tripping(error, held=True, outcome=Outcome.FAILED, **details):
    failure = replace(
        Failure("a", error, error, frames=((DIST.file, 9),), error_type=error), **details
    )
    return Attempt(outcome, failures=(failure,), assertions=(Assertion("a", "", 5, True, held),))


MISSING, HALF_WRITTEN = tripping("FileNotFoundError"), tripping("JSONDecodeError")


@pytest.mark.parametrize(
    ("cell", "head", "bases", "edits_tests", "is_blamed"),
    [
        (DIST, HALF_WRITTEN, [MISSING], False, False),
        (DIST, MISSING, [HALF_WRITTEN], False, False),
        (
            DIST,
            tripping("EOFError", held=False),
            [MISSING, tripping("OSError", False)],
            False,
            False,
        ),
        (DIST, HALF_WRITTEN, [MISSING], True, True),
        (DIST, HALF_WRITTEN, [MISSING, PASS] * 20, False, True),
        (DIST, HALF_WRITTEN, [tripping("OSError", test="b")], False, True),
        (DIST, HALF_WRITTEN, [None], False, True),
        (UNIT, HALF_WRITTEN, [MISSING], False, True),
        (DIST, tripping("EOFError", held=False), [MISSING], False, True),
        (DIST, tripping("AssertionError"), [MISSING], False, True),
        (DIST, tripping("MXNetError"), [MISSING], False, True),
        (DIST, tripping("TypeError"), [MISSING], False, True),
        (
            DIST,
            tripping("ValueError", statement="if bad: raise ValueError"),
            [MISSING],
            False,
            True,
        ),
        (DIST, tripping("KeyError", frames=(("a.py", 9), ("kv.py", 3))), [MISSING], False, True),
        (DIST, tripping("logged", frames=()), [MISSING], False, True),
        (DIST, tripping("hung", outcome=Outcome.HUNG), [MISSING], False, True),
    ],
)
def test_script_that_never_passes_may_trip_elsewhere(cell, head, bases, edits_tests, is_blamed):
    result = judged(cell, [head] * 3, bases, impact=replace(Facts.impact, edits_tests=edits_tests))
    assert result.is_blamed is is_blamed
    assert result.cause is (Cause.NEW if is_blamed else Cause.PREEXISTING)


def test_doubted_failure_is_neither_blamed_nor_green():
    result = judge(UNIT, failing("a"), [PASS], doubt="its C++ was not built")
    assert (result.is_blamed, result.is_missing) == (False, True)


def test_kill_by_the_kernel_that_does_not_repeat_is_the_runners_fault():
    assert judge(UNIT, KILLED, [PASS], [PASS]).outcome is Outcome.PASSED
    assert judge(UNIT, KILLED, [PASS], [KILLED] * 2).cause is Cause.NEW


@pytest.mark.parametrize(
    ("head", "bases", "retries", "doubt", "cacheable"),
    [
        (PASS, [PASS], [], "", True),
        (failing("a"), [PASS], [failing("a")], "", True),
        (failing("a"), [PASS], [], "its C++ was not built", True),
        (failing("a"), [Attempt(Outcome.ERROR)], [], "", False),
        (failing("a"), [PASS], [Attempt(Outcome.ERROR)], "", False),
        (Attempt(Outcome.ERROR), [PASS], [], "", False),
        (replace(failing("a"), outcome=Outcome.TIMED_OUT), [failing("a")], [], "", False),
        (KILLED, [PASS], [KILLED], "", False),
    ],
)
def test_what_the_machine_may_have_caused_is_not_cached(head, bases, retries, doubt, cacheable):
    assert judge(UNIT, head, bases, retries, doubt).cacheable is cacheable


def test_failure_that_the_base_has_now_and_then_counts_as_intermittent():
    assert judge(UNIT, failing("a"), [PASS, PASS, failing("a")], [PASS]).is_intermittent
    assert not judge(UNIT, failing("a"), [failing("a")]).is_intermittent


def test_words_of_a_test_cannot_pass_for_the_state_of_its_cell():
    for words in ("testing", "the base fails this way now and then", "died of SIGKILL"):
        result = judge(UNIT, replace(failing("a"), reason=words), [failing("a")])
        assert (result.is_waiting, result.flaky_at_base, result.cacheable) == (False, False, True)


def test_only_a_test_that_always_fails_at_the_base_is_fixed():
    assert judge(UNIT, PASS, [failing("a", "b"), failing("a")]).fixed == ("a",)
    assert judge(DIST, PASS, [failing("a")] * 5 + [PASS]).fixed == ()


def test_skip_blocks_unless_the_base_skips_it_too():
    skipping = Attempt(Outcome.PASSED, passed=("a",), skipped=("b",))
    assert judge(UNIT, skipping, [PASS]).is_missing
    assert judge(UNIT, skipping, [PASS]).skipped == ("b",)
    assert judge(UNIT, skipping, [skipping]).outcome is Outcome.PASSED


@pytest.mark.parametrize(
    ("passed", "stopped_early", "is_missing"),
    [(tuple("bcde"), False, False), ((), False, True), (tuple("bcde"), True, True)],
)
def test_suite_that_fails_at_both_commits_must_still_run(passed, stopped_early, is_missing):
    both = replace(failing("a"), passed=passed, stopped_early=stopped_early)
    suite = Cell("conformance/local", "", driver=Driver.CONFORMANCE)
    assert judge(suite, both, [both]).is_missing is is_missing
    assert not judge(DIST, both, [both]).is_missing


ANY_JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4),
)
EVENT = st.fixed_dictionaries(
    {
        "event": st.sampled_from(
            ["failed", "red", "passed", "skipped", "started", "collected", "finished", "held"]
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


@pytest.mark.parametrize(("cell", "cause"), [(UNIT, Cause.NEW), (DIST, Cause.UNKNOWN)])
def test_confirmed_cause_is_not_retried_and_blames_no_cell_that_may_race(cell, cause):
    result = judged(cell, [failing("a")], [PASS], confirmed_in=lambda failures: "unit/b")
    assert (result.cause, result.same_cause_as) == (cause, "unit/b")
