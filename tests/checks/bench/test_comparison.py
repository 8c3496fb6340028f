import uuid

import pytest

from bot.demo.repository import KVSTORE, SETTINGS, UNIT_TESTS
from checks.bench.comparison import compare_pairs
from checks.bench.samples import median_interval
from checks.model.findings import Category, Level
from checks.model.results import Outcome, Speed
from checks.outcomes.attempt import Attempt, Measurement
from checks.plan.planner import Hardware, plan_cells
from checks.verdict.conclude import Verdict


def timed(*seconds):
    return Attempt(Outcome.PASSED, measurements=(Measurement("push", seconds),))


@pytest.mark.parametrize(("size", "ends"), [(6, (1, 6)), (8, (1, 8)), (9, (2, 8)), (20, (6, 15))])
def test_the_interval_is_the_sign_tests(size, ends):
    assert median_interval(range(size, 0, -1)) == ends


@pytest.mark.parametrize(
    ("ratios", "speed"),
    [
        ([1.2, 1.3, 1.11, 1.25, 1.2, 3], Speed.SLOWER),
        ([1.2, 1.3, 1.09, 1.25, 1.2, 3], Speed.INCONCLUSIVE),
        ([1, 1, 1, 1, 1, 1.2], Speed.INCONCLUSIVE),
        ([1.09] * 6, Speed.NOT_SLOWER),
        ([0.8] * 6, Speed.FASTER),
    ],
)
def test_only_a_whole_interval_past_the_limit_is_slower(ratios, speed):
    pairs = [(timed(1, 4, 1), timed(ratio, 4 * ratio, 50)) for ratio in ratios]

    assert [comparison.speed for comparison in compare_pairs(pairs, 1.1)] == [speed]


@pytest.mark.parametrize(
    ("ratios", "pairs", "speed"),
    [
        ([1] * 6, 6, Speed.NOT_SLOWER),
        ([1, 1.3, *[1] * 7], 9, Speed.NOT_SLOWER),
        ([1, 1.3] * 12, 24, Speed.INCONCLUSIVE),
        # Once from the shared imports, and once more from fresh ones.
        ([1.3] * 12, 12, Speed.SLOWER),
    ],
)
def test_pairs_are_added_only_while_the_answer_is_open(sample, monkeypatch, ratios, pairs, speed):
    """A stand-in gives each pair's timings."""
    given = []

    def run_pair(launcher, cell, number, only):
        assert only == ["push"] * (number >= 6)
        given.append(ratios[len(given)])
        return timed(1), timed(given[-1])

    monkeypatch.setattr("checks.bench.comparison.run_pair", run_pair)
    report = sample.run(sample.push_starting_with(f"_ = '{uuid.uuid4()}'"), "bench/local")
    assert (len(given), report.cells[0].comparisons[0].speed) == (pairs, speed)


def test_an_operation_that_one_side_lacks_is_not_compared():
    assert list(compare_pairs([(timed(), timed(1))] * 6, 1.1)) == []


def test_which_changes_are_timed(sample):
    sample.extend_main(
        {".kvbot.toml": SETTINGS.replace('"bench/*"]\nenabled = false', '"bench/*"]')}
    )

    def chosen(files, gpus=0):
        plan = plan_cells(sample.scope(files), Hardware(gpus))
        return [
            c.id
            for c in (*plan.runnable, *(b.cell for b in plan.blocked))
            if c.id.startswith("bench/")
        ]

    assert chosen({UNIT_TESTS: "def test_a(): ..."}) == []
    assert chosen(sample.harmless_change()) == ["bench/local"]
    distributed = sample.push_starting_with("assert 'dist' in self.type")
    assert chosen(distributed, 1) == ["bench/local", "bench/dist_sync", "bench/gpu/device"]


@pytest.mark.long
def test_a_push_that_does_far_more_work_gets_a_warning(sample):
    report = sample.run(sample.push_starting_with("sum(range(5000))"), "bench/local")

    [finding] = [f for f in report.findings if f.category is Category.PERFORMANCE]
    assert (finding.level, finding.path) == (Level.WARNING, KVSTORE)
    assert "range(5000)" in sample.read("change", KVSTORE).split("\n")[finding.line - 1]
    assert "`push, small key` at" in finding.message
    assert report.verdict is Verdict.PASSED


@pytest.mark.long
def test_a_head_that_skips_the_work_is_not_called_faster(sample):
    [cell] = sample.run(sample.push_starting_with("return"), "bench/local").cells

    assert (cell.outcome, cell.required, cell.comparisons) == (Outcome.NOT_RUN, False, ())
    assert cell.reason.startswith("the head could not be timed: `WrongResult")


def test_nothing_is_claimed_about_unbuilt_code(sample):
    [cell] = sample.run({"src/kvstore/comm.h": "int slower;"}, "bench/local").cells

    assert cell.outcome is Outcome.NOT_RUN and "C++ was not built" in cell.reason
