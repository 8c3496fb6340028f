from bot.model.branches import BranchHealth
from checks.model.judgements import Excused, Missing
from tests.support.results import failed, passed, unrun

GREEN, RED = passed("a"), failed("a", Excused.OLD_FAILURE)
FLAKY = failed("a", Excused.OLD_FAILURE, flaky_at_base=True)


def after(*tips):
    health = BranchHealth()
    for moves, result in tips:
        health = health.after(f"tip {moves}", moves, [result])
    return health.commit, health.cells[0].red_since, health.cells[0].last_passed


def test_cell_is_red_since_the_first_tip_at_which_it_failed():
    assert after((0, RED), (1, RED)) == ("tip 1", "tip 0", "")
    broken_runner = unrun("a", Missing.RUNNER_ERROR)
    assert after((0, GREEN), (1, RED), (2, broken_runner), (3, RED)) == ("tip 3", "tip 1", "tip 0")
    assert after((0, RED), (1, GREEN)) == ("tip 1", "", "tip 1")


def test_neither_an_intermittent_cell_nor_a_late_runner_turns_it_red():
    assert after((0, RED), (0, FLAKY), (0, RED)) == ("tip 0", "", "tip 0")
    assert after((2, GREEN), (1, RED)) == ("tip 2", "", "tip 2")
