from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.model.cells import Cell, Driver
from checks.model.judgements import Excused, Failed, Missing, Passed, Waiting
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending
from checks.plan.impact import Breadth, Impact
from checks.verdict.conclude import Share, Verdict
from checks.verdict.evidence import Need, Side
from checks.verdict.facts import Facts, Shortfall, Stakes
from checks.verdict.health import is_settled, judge_alone
from checks.verdict.judge import newly_failing, still_unrun, unrun
from tests.support.judging import PASS, failing, judged

UNIT = Cell("unit/a", "a.py")
FOUND, EMULATED = replace(UNIT, is_found=True), Cell("gpu/a", "a.py", emulated=True)
SCRIPT = replace(UNIT, driver=Driver.SCRIPT)
SUITE = Cell("conformance/local", "", driver=Driver.CONFORMANCE)
EMPTY, ERROR = Attempt(Outcome.NOT_RUN), Attempt(Outcome.ERROR)
ALL_SKIPPED = replace(EMPTY, skipped=("a", "b"))
STORELESS = replace(EMPTY, passed=("a",), ending=Ending.STORELESS)
UNLOADED = replace(failing("a"), loaded=False)
BARE_PASS = Attempt(Outcome.PASSED)
OPTIONAL, BACKEND = Stakes(is_required=False), Stakes(may_be_absent=True)
QUARANTINED = Stakes(quarantine={"unit/*": ""})
HALF_RED, A_LITTLE_RED = (replace(failing("a"), passed=tuple(rest)) for rest in ("b", "bcde"))


@pytest.mark.parametrize(
    ("cell", "head", "base", "judgement", "outcome", "required"),
    [
        (UNIT, PASS, PASS, Passed.TESTS, "passed", True),
        (SCRIPT, BARE_PASS, BARE_PASS, Passed.TESTS, "passed", True),
        (UNIT, BARE_PASS, PASS, Missing.EMPTY, "not_run", True),
        (UNIT, EMPTY, EMPTY, Missing.EMPTY, "not_run", True),
        (UNIT, ERROR, PASS, Missing.RUNNER_ERROR, "error", True),
        (UNIT, ALL_SKIPPED, PASS, Missing.SKIPPED, "not_run", True),
        (SUITE, replace(PASS, skipped=("b",)), UNLOADED, Passed.TESTS, "passed", True),
        (UNIT, ALL_SKIPPED, None, Missing.SKIPPED, "not_run", True),
        (UNIT, ALL_SKIPPED, ALL_SKIPPED, Excused.OLD_SKIP, "not_run", False),
        (UNIT, ALL_SKIPPED, replace(ALL_SKIPPED, passed=("c",)), Missing.EMPTY, "not_run", True),
        (UNIT, replace(failing("a"), skipped=("b",)), failing("a"), Missing.SKIPPED, "not_run", 1),
        (UNIT, STORELESS, STORELESS, Missing.EMPTY, "not_run", True),
        (FOUND, STORELESS, STORELESS, Excused.NO_STORE, "not_run", False),
        (FOUND, STORELESS, None, Excused.NO_STORE, "not_run", False),
        (FOUND, STORELESS, PASS, Missing.EMPTY, "not_run", True),
        (FOUND, replace(STORELESS, skipped=("b",)), STORELESS, Missing.SKIPPED, "not_run", True),
        (UNIT, UNLOADED, UNLOADED, Missing.UNLOADABLE, "not_run", True),
        (UNIT, UNLOADED, PASS, Failed.NEW, "failed", True),
        (UNIT, failing("a"), failing("a"), Excused.OLD_FAILURE, "failed", True),
        (SUITE, failing("a"), failing("a"), Missing.RED_SUITE, "failed", True),
        (SUITE, HALF_RED, HALF_RED, Missing.RED_SUITE, "failed", True),
        (SUITE, A_LITTLE_RED, A_LITTLE_RED, Excused.OLD_FAILURE, "failed", True),
        (EMULATED, PASS, PASS, Missing.EMULATED, "not_run", True),
        (EMULATED, failing("a"), failing("a"), Missing.EMULATED, "failed", True),
        (EMULATED, failing("a"), PASS, Failed.NEW, "failed", True),
        (EMULATED, ALL_SKIPPED, ALL_SKIPPED, Excused.OLD_SKIP, "not_run", False),
    ],
)
def test_what_attempts_come_to(cell, head, base, judgement, outcome, required):
    result = judged(cell, [head, head], [base])
    assert (result.judgement, result.outcome, result.required) == (judgement, outcome, required)


@pytest.mark.parametrize(
    ("stakes", "head", "judgement"),
    [
        (OPTIONAL, PASS, Passed.TESTS),
        (OPTIONAL, failing("a"), Failed.NEW),
        (OPTIONAL, ERROR, Excused.OPTIONAL),
        (BACKEND, EMPTY, Excused.OPTIONAL),
        (BACKEND, ERROR, Missing.RUNNER_ERROR),
        (BACKEND, ALL_SKIPPED, Missing.SKIPPED),
        (QUARANTINED, failing("a"), Excused.QUARANTINED),
    ],
)
def test_cell_that_is_not_required_can_still_fail(stakes, head, judgement):
    assert judged(UNIT, [head, head], [PASS], stakes=stakes).judgement is judgement


@pytest.mark.parametrize(
    ("stakes", "judgement", "verdict"),
    [
        (Stakes(), Missing.RUNNER_ERROR, Verdict.INCOMPLETE),
        (QUARANTINED, Excused.QUARANTINED, Verdict.INCOMPLETE),
        (OPTIONAL, Excused.OPTIONAL, Verdict.NOT_APPLICABLE),
        (BACKEND, Excused.OPTIONAL, Verdict.NOT_APPLICABLE),
    ],
)
def test_cell_with_no_attempt_is_never_a_pass(stakes, judgement, verdict):
    result = unrun(UNIT, stakes, Missing.RUNNER_ERROR, "")
    assert (result.judgement, Share([result]).verdict) == (judgement, verdict)
    waiting = unrun(UNIT, stakes, Waiting.GPU, "")
    assert Share([waiting]).verdict is Verdict.PENDING
    assert Share([still_unrun(waiting, Missing.CANNOT_RUN, "")]).verdict is verdict


def test_pass_asks_for_the_base_only_where_that_may_tell_something():
    def asked(**facts):
        judged(UNIT, [replace(PASS, trace={"a": (1,)})], [PASS], needs := {}, **facts)
        return list(needs)

    head, base = Need(UNIT.id, Side.HEAD), Need(UNIT.id, Side.BASE)
    bodies = Impact((), frozenset(), Breadth.BODIES, edits_tests=False)
    assert asked(impact=bodies) == [head]
    assert asked(impact=bodies, was_red=True) == [head, base]
    assert asked(impact=replace(bodies, edits_tests=True)) == [head, base]


@pytest.mark.parametrize(
    ("attempts", "judgement", "is_flaky", "is_done"),
    [
        ([PASS], Passed.TESTS, False, False),
        ([PASS, PASS], Passed.TESTS, False, True),
        ([failing("a")] * 5, Excused.OLD_FAILURE, False, False),
        ([failing("a")] * 6, Excused.OLD_FAILURE, False, True),
        ([failing("a"), PASS], Excused.OLD_FAILURE, True, True),
        ([ERROR], Missing.RUNNER_ERROR, False, True),
        ([UNLOADED], Missing.UNLOADABLE, False, False),
    ],
)
def test_health_of_a_base(attempts, judgement, is_flaky, is_done):
    result = judge_alone(UNIT, attempts, QUARANTINED).result
    assert (result.judgement, result.flaky_at_base) == (judgement, is_flaky)
    assert result.outcome.is_failure == any(a.outcome.is_failure for a in attempts)
    assert is_settled(attempts) is is_done


@pytest.mark.parametrize("order", [1, -1])
def test_flaky_test_of_a_base_hides_no_broken_one(order):
    attempts = [failing("flaky", "broken"), replace(failing("broken"), passed=("flaky",))][::order]
    health = judge_alone(UNIT, attempts, Stakes())
    assert [failure.test for failure in health.result.failures] == ["broken", "flaky"]
    assert (health.unsteady, health.is_red, health.result.flaky_at_base) == (
        ("flaky",),
        True,
        False,
    )
    assert not is_settled(attempts)


TESTS = st.lists(st.sampled_from("abc"), unique=True).map(tuple)
ATTEMPTS = st.builds(
    lambda failed, **fields: replace(
        failing(*(failed or "a") * fields["outcome"].is_failure), **fields
    ),
    st.text("abc", max_size=2),
    outcome=st.sampled_from(Outcome),
    passed=TESTS,
    skipped=TESTS,
    loaded=st.booleans(),
    stopped_early=st.booleans(),
    ending=st.sampled_from(Ending),
)
ENTRIES = st.dictionaries(st.just("entry"), st.sampled_from(["", "a"]))


@given(
    st.sampled_from([UNIT, FOUND, EMULATED, SCRIPT, SUITE, replace(SCRIPT, workers=2)]),
    st.lists(ATTEMPTS, min_size=3, max_size=3),
    st.lists(ATTEMPTS, min_size=1, max_size=3) | st.just([None]),
    st.builds(Stakes, st.booleans(), st.booleans(), ENTRIES),
    st.sampled_from([Shortfall(), Shortfall(("a.cc",))]),
)
def test_a_pass_implies_a_test_that_passed(cell, heads, bases, stakes, shortfall):
    result = judged(cell, heads, bases, stakes=stakes, shortfall=shortfall)
    if Share([result]).verdict is Verdict.PASSED:
        head = heads[heads[0].ending is Ending.KILLED]
        counted = set(head.passed) - set(stakes.quarantine.values())
        assert counted or (cell.driver is Driver.SCRIPT and head.outcome is Outcome.PASSED)
        assert not (cell.emulated or stakes.is_all_quarantined)


@pytest.mark.parametrize(
    ("cell", "head", "base", "test"),
    [
        (UNIT, failing("a"), PASS, "a"),
        (UNIT, failing("a"), None, ""),
        (UNIT, failing("a"), failing("a"), ""),
        (UNIT, PASS, PASS, ""),
        (SUITE, failing("a"), None, "a"),
        (SUITE, failing("a"), failing("a"), ""),
    ],
)
def test_only_a_failure_that_seems_new_is_told_before_it_is_confirmed(cell, head, base, test):
    attempts = {Need(cell.id, Side.HEAD): head, Need(cell.id, Side.BASE): base}
    assert newly_failing(cell, attempts, Facts()) == test
