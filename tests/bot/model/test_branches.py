from dataclasses import asdict, replace

from bot.model.branches import AilingTest, BranchHealth
from checks.model.judgements import Excused, Missing
from checks.verdict.health import Health
from tests.support.results import WRONG, failed, passed, unrun


def ailing(*names, **more):
    failures = tuple(replace(WRONG, test=name) for name in names)
    return Health(failed("a", Excused.OLD_FAILURE, failures), **more)


GREEN, RED, FLAKY = Health(passed("a")), ailing("x"), ailing("x", unsteady=("x",))


def cell_after(*tips):
    health = BranchHealth()
    for moves, found in tips:
        health = health.after(f"tip {moves}", moves, [found])
    return health.commit, BranchHealth.from_json(asdict(health)).cells[0]


def after(*tips, test="x"):
    commit, cell = cell_after(*tips)
    found = next((each for each in cell.tests if each.name == test), None)
    return (commit, found.red_since, found.last_passed) if found else (commit, "", cell.last_passed)


def test_test_is_red_since_the_first_tip_at_which_it_failed():
    assert after((0, RED), (1, RED)) == ("tip 1", "tip 0", "")
    broken_runner = Health(unrun("a", Missing.RUNNER_ERROR))
    assert after((0, GREEN), (1, RED), (2, broken_runner), (3, RED)) == ("tip 3", "tip 1", "tip 0")
    assert after((0, RED), (1, GREEN)) == ("tip 1", "", "tip 1")
    assert after((0, RED), (1, Health(unrun("a", Excused.OLD_SKIP)))) == ("tip 1", "", "")


def test_neither_an_intermittent_test_nor_a_late_runner_turns_it_red():
    assert after((0, RED), (0, FLAKY), (0, RED)) == ("tip 0", "", "tip 0")
    assert after((2, GREEN), (1, RED)) == ("tip 2", "", "tip 2")


def test_each_test_of_a_cell_has_a_history_of_its_own():
    tips = (0, ailing("x", passing=("y", "z"))), (1, ailing("x", "y", "z", unsteady=("z",)))
    assert after(*tips, test="x") == ("tip 1", "tip 0", "")
    assert after(*tips, test="y") == ("tip 1", "tip 1", "tip 0")
    assert after(*tips, test="z") == ("tip 1", "", "tip 1")
    assert not cell_after(*tips)[1].result.flaky_at_base


def test_health_that_was_kept_by_cell_is_read_by_test():
    cell = {"result": asdict(RED.result), "red_since": "b", "last_passed": "a"}
    [read] = BranchHealth.from_json({"commit": "c", "cells": [cell]}).cells
    assert read.tests == (AilingTest("x", "Wrong", "b", "a"),)
