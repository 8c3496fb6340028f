from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.github.checkplan import plan_checks
from bot.model.commands import GPU, TESTS
from bot.model.runs import PullRequest, Run, RunStatus
from checks.model.findings import SLOWDOWN, TEST_FAILURE, Basis, Category, Finding, Level
from checks.model.judgements import Excused, Failed, Gap, Missing, Waiting
from checks.model.lines import ChangedLine, LineState
from checks.model.results import CellResult, Comparison, Speed
from checks.verdict.document import to_json
from checks.verdict.report import Report
from tests.support.hostile import overflowing_report
from tests.support.results import failed, passed, unrun

TIMED = passed("bench/gpu/device")
SLOWER = replace(TIMED, comparisons=(Comparison("push", Speed.SLOWER, 2, 2, 2, 9),))
SLOWDOWN = Finding(
    SLOWDOWN, Category.PERFORMANCE, Level.ERROR, "a.py", 1, "Slower.", evidence=Basis.MEASURED
)


@pytest.mark.parametrize(
    ("cells", "findings", "gaps", "conclusion"),
    [
        ([TIMED], [], [], "skipped"),
        ([TIMED, passed("gpu/a")], [], [], "success"),
        ([TIMED], [], ["The C++ was not built."], "action_required"),
        ([], [], ["The C++ was not built."], "skipped"),
        ([SLOWER], [SLOWDOWN], [], "failure"),
        ([SLOWER, passed("gpu/a")], [replace(SLOWDOWN, level=Level.WARNING)], [], "success"),
        ([TIMED, passed("gpu/a"), replace(SLOWER, id="bench/local")], [SLOWDOWN], [], "success"),
    ],
)
def test_gpu_check_answers_for_what_its_cells_found_or_missed(cells, findings, gaps, conclusion):
    gaps = tuple(Gap(Missing.UNBUILT, text) for text in gaps)
    report = Report("a", "b", True, tuple(findings), tuple(cells), gaps)
    pull = PullRequest("a/b", 1, "b" * 40, "main", "author")
    run = Run("run", pull, None, True, stage=RunStatus.DONE, report=report)
    assert {check.name: check.conclusion for check in plan_checks(run)}[GPU] == conclusion


@pytest.mark.parametrize(
    ("cell", "state", "is_said"),
    [
        (passed("unit/a"), LineState.UNMEASURED, True),
        (passed("unit/a"), LineState.RAN, False),
        (failed("unit/a"), LineState.UNMEASURED, False),
    ],
)
def test_title_says_that_lines_were_not_measured(cell, state, is_said):
    report = Report("a", "b", True, cells=(cell,), lines=(ChangedLine("a.cc", 1, state),))
    pull = PullRequest("a/b", 1, "b" * 40, "main", "author")
    _, tests, _ = plan_checks(Run("run", pull, None, True, stage=RunStatus.DONE, report=report))
    assert tests.title.endswith("; 1 changed line not measured") == is_said


UNIT, ON_GPU = passed("unit/a"), passed("gpu/a")
ERROR = Finding("unknown-keyword", Category.API, Level.ERROR, "a.py", 1, "Wrong.")
UNBUILDABLE = replace(ERROR, rule="build-failure", evidence=Basis.MEASURED)


def both_waiting(waiting, **more):
    return [unrun("unit/a", waiting), unrun("gpu/a", waiting, **more)]


# The status, the cells and findings, and then the review's, the tests' and the GPUs' conclusion.
CONCLUSIONS = [
    ("done", [UNIT], "success success skipped"),
    ("done", [UNIT, ON_GPU], "success success success"),
    ("done", [], "success skipped skipped"),
    ("done", [UNIT, ERROR], "failure success skipped"),
    ("done", [UNIT, replace(ERROR, level=Level.WARNING)], "success success skipped"),
    ("done", [unrun(), UNBUILDABLE], "success failure skipped"),
    ("done", [failed()], "success failure skipped"),
    ("done", [failed(judgement=Failed.INTERMITTENT)], "success failure skipped"),
    ("done", [UNIT, failed(judgement=Excused.OLD_FAILURE)], "success success skipped"),
    ("done", [failed(judgement=Missing.UNKNOWN_CAUSE)], "success action_required skipped"),
    ("done", [UNIT, unrun()], "success action_required skipped"),
    ("done", [UNIT, unrun(judgement=Excused.OPTIONAL)], "success success skipped"),
    ("done", [unrun(judgement=Missing.RUNNER_ERROR)], "success action_required skipped"),
    (
        "done",
        [UNIT, unrun("gpu/a", Missing.EMULATED, emulated=True)],
        "success success action_required",
    ),
    ("done", [UNIT, failed("gpu/a")], "success success failure"),
    ("done", [UNIT, failed("gpu/a", emulated=True)], "success failure failure"),
    ("testing", both_waiting(Waiting.RUNNER), "success None None"),
    ("testing", both_waiting(Waiting.RUNNER, emulated=True), "success None action_required"),
    ("timing", [UNIT, unrun("bench/local", Waiting.TIMING)], "success success skipped"),
    ("done", [failed(judgement=Excused.OLD_FAILURE)], "success action_required skipped"),
    ("awaiting_gpu", [UNIT, unrun("gpu/a", Waiting.GPU)], "success success None"),
    (
        "awaiting_approval",
        both_waiting(Waiting.APPROVAL),
        "success action_required action_required",
    ),
    ("broken", both_waiting(Waiting.RUNNER), "success action_required action_required"),
    ("cancelled", both_waiting(Waiting.RUNNER), "success cancelled cancelled"),
]


def conclusions(status, report, **more):
    pull = PullRequest("a/b", 1, "b" * 40, "main", "author")
    run = Run("run", pull, None, True, stage=RunStatus(status), report=report, **more)
    return " ".join(str(check.conclusion) for check in plan_checks(run))


def report_of(parts):
    findings, cells = ([p for p in parts if type(p) is kind] for kind in (Finding, CellResult))
    return Report("a", "b", True, tuple(findings), tuple(cells))


@pytest.mark.parametrize(("status", "parts", "expected"), CONCLUSIONS)
def test_conclusions(status, parts, expected):
    assert conclusions(status, report_of(parts)) == expected


@pytest.mark.parametrize(
    ("status", "report", "gpu_check", "expected"),
    [
        ("reviewing", None, True, "None None"),
        ("broken", None, False, "action_required action_required"),
        ("done", Report("a", "b", False), True, "skipped skipped skipped"),
        (
            "done",
            replace(report_of([UNIT]), gaps=(Gap(Missing.UNBUILT, "A gap."),)),
            False,
            "success action_required",
        ),
        ("done", report_of([UNIT, failed("gpu/a")]), False, "success failure"),
    ],
)
def test_conclusions_that_no_cell_of_the_check_decides(status, report, gpu_check, expected):
    assert conclusions(status, report, gpu_check=gpu_check) == expected


@given(st.sampled_from(CONCLUSIONS), st.text() | st.sampled_from([w.reason for w in Waiting]))
def test_no_wording_changes_a_conclusion_even_once_stored(row, words):
    status, parts, expected = row
    stored = to_json(report_of(parts))
    for cell in stored["cells"]:
        cell["reason"] = words
    assert conclusions(status, Report.from_json(stored)) == expected


@pytest.mark.parametrize(("status", "expected"), [("done", [TESTS]), ("testing", [])])
def test_only_the_concluded_tests_check_shows_the_changed_lines(status, expected):
    lines = (ChangedLine("a.py", 7, LineState.UNRUN, "total += 1"),)
    report = replace(report_of([UNIT, ON_GPU]), lines=lines)
    pull = PullRequest("a/b", 1, "b" * 40, "main", "author")
    run = Run("run", pull, None, True, stage=RunStatus(status), report=report)
    assert [c.name for c in plan_checks(run) if "✗ 7  total += 1" in c.summary] == expected


def test_huge_report_fits_each_check():
    pull = PullRequest("a/b", 1, "b" * 40, "main", "author")
    run = Run("run", pull, None, True, stage=RunStatus.DONE, report=overflowing_report())
    assert 50_000 < max(len(check.summary.encode()) for check in plan_checks(run)) < 62_000


@pytest.mark.parametrize(("on_cpu", "annotated"), [(passed(), GPU), (failed(), TESTS)])
def test_failure_on_cards_is_annotated_on_one_check(on_cpu, annotated):
    failure = replace(SLOWDOWN, rule=TEST_FAILURE, category=Category.FAILURE)
    report = Report("a", "b", True, (failure,), (on_cpu, failed("gpu/a")))
    run = Run("run", PullRequest("a/b", 1, "b", "main", "me"), None, True, stage=RunStatus.DONE)
    checks = plan_checks(replace(run, report=report))
    assert [check.name for check in checks if check.annotations] == [annotated]
