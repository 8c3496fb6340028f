from checks.model.cells import Choice
from checks.model.judgements import Missing
from checks.review.gpu_split import joined, with_gpu_cells_unrun
from checks.verdict.report import Report
from tests.support.results import passed, unrun


def test_removed_gpu_cell_goes_only_when_a_gpu_runner_saw_its_tests_run():
    kept, removed = (unrun(f"gpu/{name}") for name in ("kept", "removed"))
    plan = (Choice(kept.id, True, ""),)
    cpu = Report("a", "b", True, cells=(kept, removed), plan=plan)
    for found in ((passed(kept.id),), (passed(kept.id), removed)):
        assert joined(cpu, Report("a", "b", True, cells=found, plan=plan)).cells == found
    assert removed in with_gpu_cells_unrun(cpu, [kept], Missing.CANNOT_RUN, "no runner").cells
