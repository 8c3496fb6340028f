from dataclasses import replace

import pytest

from checks.model.cells import Cell, Driver
from checks.model.judgements import Excused, Missing, Passed
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.outcomes.stops import Ending
from checks.plan.impact import Breadth, Impact
from checks.verdict.account import Ledger, account, unreached_edits
from checks.verdict.evidence import Need, Side
from checks.verdict.facts import Facts, Stakes
from tests.support.results import failed, passed

A, B = Cell("unit/a", "a.py"), Cell("unit/b", "b.py")
CUT_SHORT = Attempt(Outcome.NOT_RUN, "out of time", ending=Ending.UNSTARTED)
BROKEN = Attempt(Outcome.ERROR, "no disk", ending=Ending.UNSTARTED)


def ran(letters):
    return Attempt(Outcome.PASSED, passed=tuple(f"test_{n}" for n in letters), trace={"": ()})


def accounts(sides, cells=(A,), facts=None, asked=None, **ledger):
    """`sides` gives each cell's attempts at the base and at the head. The last of each repeats."""
    ledger = Ledger(cells, {cell.id: facts or Facts() for cell in cells}, **ledger)
    results, attempts = [passed(cell.id) for cell in cells], {} if asked is None else asked
    while isinstance(found := account(results, (), attempts, ledger), set):
        for need in found:
            assert need not in attempts
            attempts[need] = sides[need.cell][need.side is Side.HEAD][: need.repeat + 1][-1]
    return found


@pytest.mark.parametrize(
    ("bases", "heads", "judgement", "gone"),
    [
        ([ran("xy")], [ran("xy")], Passed.TESTS, ()),
        ([None], [ran("xy")], Passed.TESTS, ()),
        ([ran("xy")], [ran("x")], Missing.LOST, ("test_y",)),
        ([ran("xy")], [ran("x"), ran("xy")], Passed.TESTS, ()),
        ([ran("xy"), ran("x")], [ran("x")], Passed.TESTS, ()),
        ([Attempt(Outcome.ERROR)], [ran("x")], Missing.LOST, ("test_y",)),
        ([Attempt(Outcome.ERROR)], [ran("xy")], Passed.TESTS, ()),
        ([CUT_SHORT], [ran("xy")], Missing.STOPPED, ()),
        ([BROKEN], [ran("xy")], Missing.RUNNER_ERROR, ()),
    ],
)
def test_all_that_the_base_ran_is_accounted_for(bases, heads, judgement, gone):
    [result] = accounts({A.id: (bases, heads)}, defined=lambda _: ["test_x", "test_y"]).results
    assert (result.judgement, result.gone) == (judgement, gone)


def test_test_that_moved_to_another_cell_is_no_loss():
    sides = {A.id: ([ran("xy")], [ran("x")]), B.id: ([ran("z")], [ran("yz")])}
    assert [result.has_passed for result in accounts(sides, (A, B)).results] == [True, True]


@pytest.mark.parametrize(("head", "moved"), [("xyz", [B.id]), ("xy", [])])
def test_removed_cell_has_moved_only_if_all_its_tests_run_elsewhere(head, moved):
    sides = {A.id: ([ran("x")], [ran(head)]), B.id: ([ran("yz")], [])}
    assert accounts(sides, removed=[B]).moved == moved


def test_test_that_a_later_definition_hides_is_lost_unless_the_cell_is_optional():
    def judgement(facts):
        sides = {A.id: ([ran("x")], [ran("x")])}
        return accounts(sides, facts=facts, shadowed=lambda _: ["test_x"]).results[0].judgement

    assert judgement(Facts()) is Missing.LOST
    assert judgement(Facts(Stakes(is_required=False))) is Excused.OPTIONAL


def test_base_is_not_asked_for_where_nothing_can_be_lost():
    facts = Facts(impact=Impact((), frozenset(), Breadth.BODIES, edits_tests=False))
    accounts({A.id: ([], [ran("x")])}, facts=facts, asked=(asked := {}))
    assert list(asked) == [Need(A.id, Side.HEAD)]


@pytest.mark.parametrize(
    ("driver", "outcome", "edited", "is_gap"),
    [
        (Driver.SCRIPT, Outcome.FAILED, ["a.py"], True),
        (Driver.PYTEST, Outcome.CRASHED, ["a.py"], True),
        (Driver.PYTEST, Outcome.FAILED, ["a.py"], False),
        (Driver.SCRIPT, Outcome.FAILED, ["b.py"], False),
    ],
)
def test_old_failure_does_not_excuse_the_edits_behind_it(driver, outcome, edited, is_gap):
    old = replace(failed(A.id, Excused.OLD_FAILURE, file=A.file), outcome=outcome)
    assert any(unreached_edits([replace(A, driver=driver)], [old], edited)) is is_gap
