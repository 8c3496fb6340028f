"""A seeded simulation of `judge`, on tests that fail by chance. `pytest -s` prints the figures."""

import random
from collections import Counter
from dataclasses import replace
from statistics import mean

import pytest

from checks.model.cells import Cell, Driver
from checks.model.judgements import Excused, Failed, Missing, Passed
from checks.verdict.evidence import Need, Side
from checks.verdict.facts import Facts
from checks.verdict.judge import judge
from tests.support.judging import PASS, failing

UNIT = Cell("unit/a", "a.py")
SCRIPT = Cell("dist/a", "a.py", workers=2, servers=1, driver=Driver.SCRIPT)
FAILURE = failing("a")


def simulated(base, head, reviews, cell=SCRIPT, cached=0):
    """Of the reviews whose first run fails: the share of each kind of judgement, and mean runs."""
    chance, rates = random.Random(1), {Side.BASE: base, Side.HEAD: head}
    kinds, runs = Counter(), []

    def run(side):
        return FAILURE if chance.random() < rates[side] else PASS

    for _ in range(reviews):
        attempts = {Need(cell.id, Side.BASE, n): run(Side.BASE) for n in range(cached)}
        attempts[Need(cell.id, Side.HEAD)] = FAILURE
        while isinstance(result := judge(cell, attempts, Facts()), Need):
            attempts[result] = run(result.side)
        kinds[type(result.judgement)] += 1
        runs.append(len(attempts) - cached)
    shares = {kind: kinds[kind] / reviews for kind in (Failed, Missing, Excused)}
    said = ", ".join(f"{kind.__name__} {share:.1%}" for kind, share in shares.items())
    print(f"base {base:.0%}, head {head:.0%}, {cached} cached: {said}; {mean(runs):.1f} runs")
    return shares, mean(runs)


@pytest.mark.parametrize("cached", [0, 6])
@pytest.mark.parametrize(("rate", "reviews"), [(0.05, 100), (0.2, 400), (0.5, 1000), (0.8, 300)])
def test_same_rate_at_both_commits_is_blamed_in_one_review_of_a_hundred(rate, reviews, cached):
    shares, _ = simulated(rate, rate, reviews, cached=cached)
    assert rate * shares[Failed] <= 0.01
    assert shares[Excused] > 0.7


@pytest.mark.parametrize("cached", [0, 6])
@pytest.mark.parametrize("rate", [0.05, 0.2, 0.5])
def test_test_that_comes_to_fail_always_is_blamed(rate, cached):
    assert simulated(rate, 1, 200, cached=cached)[0][Failed] >= 0.95


def test_new_race_is_blamed_or_unknown_and_never_excused():
    shares, _ = simulated(0, 0.5, 100)
    assert shares[Failed] >= 0.8 and not shares[Excused]


@pytest.mark.parametrize("cell", [UNIT, SCRIPT])
@pytest.mark.parametrize(
    ("base", "cached", "kind", "runs"),
    [(0, 0, Failed, 8), (0, 6, Failed, 3), (1, 0, Excused, 7), (1, 6, Excused, 1)],
)
def test_cost_where_nothing_is_left_to_chance(cell, base, cached, kind, runs):
    shares, made = simulated(base, 1, 1, cell, cached)
    assert (shares[kind], made) == (1, runs)


def test_change_with_no_failure_costs_no_extra_run():
    facts = Facts(impact=replace(Facts.impact, edits_tests=False))
    assert judge(SCRIPT, {Need(SCRIPT.id, Side.HEAD): PASS}, facts).judgement is Passed.TESTS
