from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.cli.conventions import EXIT_STATUS
from bot.github.checkplan import plan_checks
from bot.model.runs import PullRequest, Run, RunStatus
from checks.model.findings import SLOWDOWN, TEST_FAILURE, Basis, Category, Finding, Level
from checks.model.judgements import JUDGEMENTS, Excused, Failed, Gap, Missing, Passed, Waiting
from checks.render.junit import render_junit
from checks.verdict.conclude import Share, Verdict, conclude, with_empty_checks_named, worst
from checks.verdict.judge import with_stake
from checks.verdict.report import Report
from tests.support.results import CAUSES, failed, passed, unrun


@pytest.mark.parametrize(
    ("judgements", "verdict"),
    [
        ([], "not_applicable"),
        ([Passed.TIMING, Excused.OPTIONAL], "not_applicable"),
        ([Passed.TESTS], "passed"),
        ([Passed.TESTS, Excused.OLD_FAILURE, Waiting.TIMING], "passed"),
        ([Excused.OLD_FAILURE], "incomplete"),
        ([Excused.QUARANTINED, Passed.TIMING], "incomplete"),
        ([Passed.TESTS, Missing.EMULATED], "incomplete"),
        ([Passed.TESTS, Missing.EMULATED, Waiting.GPU], "pending"),
        ([Passed.TESTS, Missing.EMULATED, Waiting.GPU, Failed.NEW], "failed"),
    ],
)
def test_verdict(judgements, verdict):
    assert conclude(judgements) == verdict


def test_old_failures_are_excused_only_where_something_passes():
    red = failed("unit/red", Excused.OLD_FAILURE)

    def named(*cells):
        return [cell.id for cell in with_empty_checks_named(cells) if cell.proves_nothing]

    assert named(red, passed()) == named(replace(red, tests_passed=1)) == named(red, unrun()) == []
    assert named(red, passed("gpu/a"), passed("bench/local")) == ["unit/red"]
    assert named(red, unrun("dist/backend", Excused.OPTIONAL)) == ["unit/red"]
    assert Share([replace(red, tests_passed=1)]).verdict is Verdict.PASSED


def cell(name, judgement, is_required, is_emulated, tests_passed):
    """As `judge` could leave it."""
    is_emulated = is_emulated and name == "gpu/a" and judgement is not Passed.TESTS
    if judgement is Passed.TESTS:
        result = passed(name, tests_passed=1)
    elif judgement in CAUSES:
        result = failed(name, judgement, tests_passed=tests_passed)
    else:
        result = unrun(name, judgement)
    return with_stake(replace(result, emulated=is_emulated), is_required)


OF_CELLS = [j for j in JUDGEMENTS.values() if type(j) is not Waiting and j is not Failed.ERROR]
CELLS = st.builds(
    cell,
    st.sampled_from(["unit/a", "dist/a", "gpu/a"]),
    st.sampled_from([j for j in OF_CELLS if j not in (Passed.READING, Passed.TIMING)])
    | st.sampled_from([Passed.TESTS, Excused.OLD_FAILURE]),
    *(st.booleans(), st.booleans(), st.integers(0, 1)),
) | st.just(passed("bench/local"))
GAPS = st.builds(Gap, st.sampled_from(Missing), st.just("A gap."))
FINDINGS = st.builds(
    Finding,
    st.sampled_from([SLOWDOWN, TEST_FAILURE, "rule"]),
    st.just(Category.API),
    st.sampled_from(Level),
    *(st.just("a.py"), st.just(1), st.just("Wrong.")),
    evidence=st.sampled_from(Basis),
)
REPORTS = st.builds(
    lambda *parts: Report("a", "b", True, *map(tuple, parts)),
    st.lists(FINDINGS, max_size=1),
    st.lists(CELLS, max_size=4, unique_by=lambda cell: cell.id).map(with_empty_checks_named),
    st.lists(GAPS, max_size=1),
)


def conclusions(report):
    pull = PullRequest("a/b", 1, "b" * 40, "main", "author")
    run = Run("run", pull, None, True, stage=RunStatus.DONE, report=report)
    return [check.conclusion for check in plan_checks(run)]


@given(REPORTS, GAPS, st.sampled_from(["unit/z", "gpu/z"]))
def test_adding_a_gap_never_improves_a_verdict(report, gap, name):
    with_gap = replace(report, gaps=(*report.gaps, gap))
    with_cell = replace(report, cells=(*report.cells, unrun(name, gap.judgement)))
    for worse in (with_gap, with_cell):
        assert worse.verdict is worst([report.verdict, Verdict.INCOMPLETE])
        for share in (Report.review_share, Report.tests_share, Report.gpu_share):
            before, after = share(report).verdict, share(worse).verdict
            assert worst([before, after]) is after


@given(REPORTS)
def test_a_green_check_of_tests_implies_a_test_that_passed(report):
    for conclusion, prefixes in zip(
        conclusions(report)[1:], [("unit", "dist"), "gpu"], strict=True
    ):
        own = [cell for cell in report.cells if cell.id.startswith(prefixes) and not cell.emulated]
        assert conclusion != "success" or any(cell.tests_passed for cell in own)


@given(REPORTS)
def test_the_checks_the_exit_status_and_junit_agree(report):
    shown = set(conclusions(report))
    status = 1 if "failure" in shown else 3 if "action_required" in shown else 0
    assert EXIT_STATUS[report.verdict] == status
    suites = ElementTree.fromstring(render_junit(report).encode())
    assert status == (1 if int(suites.get("failures")) else 3 if int(suites.get("errors")) else 0)
