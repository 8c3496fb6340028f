"""How far each kind of request takes a review. Kept results stand in for running the cells."""

from dataclasses import replace

import pytest

from checks.change.diff import open_change
from checks.host.machine import Host
from checks.model.errors import RunnerError
from checks.model.failures import Failure
from checks.model.judgements import Missing, Waiting
from checks.model.results import Outcome
from checks.plan.planner import Hardware
from checks.review.request import Depth, ReviewRequest
from checks.review.steps import review_change
from checks.verdict.conclude import Verdict
from tests.support.project import EXAMPLE, GPU_TESTS, PROJECT, TESTS, checking, misusing
from tests.support.results import failed, passed
from tests.support.sample import CACHE, SETTINGS

UNIT, ON_GPU = "unit/test_kvstore", "gpu/test_kvstore_gpu"


@pytest.fixture
def review(empty):
    empty.extend_main(PROJECT)

    def run(files, depth, **options):
        change = open_change(empty.path, "main", empty.propose(files))
        request = ReviewRequest(depth, hardware=lambda config: Hardware(), **options)
        return review_change(change, Host(CACHE, find_sandbox=None), request)

    return run


def test_static_review_plans_nothing(review):
    report = review({TESTS: checking(), EXAMPLE: misusing()}, Depth.STATIC).report
    assert ([f.rule for f in report.findings], report.cells) == (["unknown-keyword"], ())


@pytest.mark.parametrize("waiting", [None, Waiting.RUNNER, Waiting.APPROVAL])
def test_planned_cells_wait_and_are_no_pass(review, waiting):
    done = review({TESTS: checking(), GPU_TESTS: checking()}, Depth.PLAN, waiting=waiting)
    cells = [(cell.id, cell.judgement, cell.emulated) for cell in done.report.cells]
    why = waiting or Missing.STOPPED
    assert cells == [(UNIT, why, False), (ON_GPU, why, True)]
    assert (done.has_work, done.report.verdict) == (True, Verdict.INCOMPLETE)


def test_unrelated_change_leaves_no_work(review):
    done = review({"README.md": "New.\n"}, Depth.PLAN, waiting=Waiting.RUNNER)
    assert (done.has_work, done.report.verdict) == (False, Verdict.NOT_APPLICABLE)


def test_runner_goes_on_from_the_servers_report_and_leaves_gpu_cells_to_others(review):
    files = {TESTS: checking(), GPU_TESTS: checking()}
    static = replace(review(files, Depth.PLAN).report, notes=("From the server.",))
    failure = Failure("test_pull", "AssertionError", "AssertionError", TESTS, 9)
    kept = {
        UNIT: failed(UNIT, file=TESTS, failures=(failure,)),
        ON_GPU: passed(ON_GPU),
    }
    options = {"static": static, "kept": kept, "judged_elsewhere": frozenset([ON_GPU])}
    report = review(files, Depth.CELLS, **options).report
    assert [cell.outcome for cell in report.cells] == [Outcome.FAILED, Outcome.NOT_RUN]
    assert [(f.rule, f.path, f.line) for f in report.findings] == [("test-failure", TESTS, 9)]
    assert "From the server." in report.notes


def test_runners_error_is_not_told_as_an_early_verdict(sample):
    def no_sandbox():
        raise RunnerError("There is no sandbox.")

    sample.extend_main({".kvbot.toml": SETTINGS.replace("bench/*", "dist/dist_*")})
    told = []
    report = sample.run(sample.harmless_change(), find_sandbox=no_sandbox, on_verdict=told.append)
    outcomes = {cell.id: cell.outcome for cell in report.cells}
    assert (outcomes[UNIT], "bench/local" in outcomes, told) == (Outcome.ERROR, True, [])
