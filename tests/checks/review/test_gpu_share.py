from checks.model.cells import Choice
from checks.model.results import CellResult, Outcome
from checks.review.gpu_share import joined, with_gpu_cells_unrun
from checks.verdict.report import Report


def test_removed_gpu_cell_goes_only_when_a_gpu_runner_saw_its_tests_run():
    kept, removed = (CellResult(f"gpu/{name}", Outcome.NOT_RUN) for name in ("kept", "removed"))
    plan = (Choice(kept.id, True, ""),)
    cpu = Report("a", "b", True, cells=(kept, removed), plan=plan)
    passed = CellResult(kept.id, Outcome.PASSED)
    for found in ((passed,), (passed, removed)):
        assert joined(cpu, Report("a", "b", True, cells=found, plan=plan)).cells == found
    assert removed in with_gpu_cells_unrun(cpu, [kept], "no runner").cells
