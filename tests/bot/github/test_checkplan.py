from dataclasses import replace

import pytest

from bot.github.checkplan import GPU, plan_checks
from bot.model.runs import PullRequest, Run, RunStatus
from checks import model
from checks.model import Basis, Category, CellResult, Finding, Level, Outcome, Report

TIMED = CellResult("bench/gpu/device", Outcome.PASSED)
SLOWER = replace(TIMED, comparisons=(model.Comparison("push", model.Speed.SLOWER, 2, 2, 2, 9),))
SLOWDOWN = Finding(
    model.SLOWDOWN, Category.PERFORMANCE, Level.ERROR, "a.py", 1, "Slower.", evidence=Basis.MEASURED
)


@pytest.mark.parametrize(
    ("cells", "findings", "gaps", "conclusion"),
    [
        ([TIMED], [], [], "success"),
        ([TIMED], [], ["The C++ was not built."], "action_required"),
        ([], [], ["The C++ was not built."], "skipped"),
        ([SLOWER], [SLOWDOWN], [], "failure"),
        ([SLOWER], [replace(SLOWDOWN, level=Level.WARNING)], [], "success"),
        ([TIMED, replace(SLOWER, id="bench/local")], [SLOWDOWN], [], "success"),
    ],
)
def test_gpu_check_answers_for_what_its_cells_found_or_missed(cells, findings, gaps, conclusion):
    report = Report("a", "b", True, tuple(findings), tuple(cells), tuple(gaps))
    pull = PullRequest("a/b", 1, "b" * 40, "main", "author")
    run = Run("run", pull, None, True, stage=RunStatus.DONE, report=report)
    assert {check.name: check.conclusion for check in plan_checks(run)}[GPU] == conclusion
