from dataclasses import replace

import pytest

from checks.analysis.definitions import function_bodies, shadowed_tests
from checks.model.cells import Cell, Driver
from checks.model.failures import Failure
from checks.model.results import Outcome
from checks.outcomes.attempt import Assertion, Attempt
from checks.plan.impact import Breadth, Impact, mark_of
from checks.verdict.losses import (
    Gains,
    Losses,
    find_losses,
    gains,
    may_run_less,
    passes_over_assertions,
    tally,
    unseen_tests,
)

UNIT, SCRIPT = Cell("unit/a", "a.py"), Cell("dist/a", "a.py", driver=Driver.SCRIPT)
OLD = {"test_a": frozenset("xy")}


def passing(*tests, **more):
    return Attempt(Outcome.PASSED, passed=tests, **more)


def checking(*assertions):
    """Each is a function, a digest and whether it held."""
    numbered = enumerate(assertions, 1)
    return passing(assertions=tuple(Assertion(f, d, n, True, held) for n, (f, d, held) in numbered))


def losses(cell, base, head, new=None):
    gained = gains([(tally(cell, base), tally(cell, head))])
    return find_losses(cell, base, head, gained, OLD, new or {})


@pytest.mark.parametrize(
    ("base", "head", "new", "gone"),
    [
        (["test_a", "test_b"], ["test_b"], {}, ["test_a"]),
        (["test_a"], ["TestAll::test_a"], {}, []),
        (["test_a"], ["test_c"], {"test_c": frozenset("xyz")}, []),
        (["test_a"], ["test_c"], {"test_c": frozenset("xz")}, ["test_a"]),
        (["test_a", "test_c"], ["test_c"], {"test_c": frozenset("xy")}, ["test_a"]),
        (["test_a[1]", "test_a[2]"], ["test_a[1]", "test_a[3]"], {}, []),
        (["test_a[1]", "test_a[2]"], ["test_a[1]"], {}, ["test_a[2]"]),
        (["test_b"], ["test_c"], {}, ["test_b"]),
    ],
)
def test_which_tests_are_gone(base, head, new, gone):
    assert sorted(losses(UNIT, passing(*base), passing(*head), new).tests) == gone


@pytest.mark.parametrize(
    ("body", "is_known"),
    [
        ("x = f('a', 1); assert x == 2; assert x == 3", True),
        ("x = f('b', 1); assert x == 2; assert x == 4; assert g(x)", True),
        ("x = f('a', 1); assert x == 2", False),
        ("x = f('a', 1); assert x == 2; assert x", False),
    ],
)
def test_renamed_test_is_known_again_whatever_its_literals(empty, body, is_known):
    empty.extend_main({"a.py": "def test_a(): x = f('a', 1); assert x == 2; assert x == 3\n"})
    change = empty.scope({"a.py": f"def test_c(): {body}\n"}).change
    old, new = (function_bodies(commit, ["a.py"]) for commit in change.sides)
    found = find_losses(UNIT, passing("test_a"), passing("test_c"), Gains(("test_c",)), old, new)
    assert bool(found) is not is_known


def test_test_that_failed_at_the_base_must_be_accounted_for_too():
    base = replace(passing("test_b"), failures=(Failure("test_a", "", ""),))
    assert losses(UNIT, base, passing("test_b")).tests == {"test_a"}


@pytest.mark.parametrize(
    ("base", "head", "lines"),
    [
        ([("f", "a", True), ("f", "b", True)], [("f", "a", True), ("f", "b", False)], [2]),
        ([("f", "a", True), ("g", "b", True)], [("f", "a", True), ("g", "edited", False)], [2]),
        ([("f", "a", True), ("g", "b", True)], [("f", "a", True), ("renamed", "b", False)], [2]),
        ([("f", "a", True), ("f", "b", True)], [("f", "a", True), ("f", "edited", False)], [2]),
        ([("f", "a", True), ("f", "b", True)], [("f", "a", True)], []),
        ([("f", "a", True), ("f", "b", False)], [("f", "a", True), ("f", "b", False)], []),
        ([("f", "a", True)], [("f", "a", True), ("f", "a", False)], []),
    ],
)
def test_which_assertions_no_longer_hold(base, head, lines):
    assert sorted(losses(SCRIPT, checking(*base), checking(*head)).lines) == lines


def test_script_must_run_an_assertion_unless_the_base_ran_none_either():
    idle = checking(("f", "a", False))
    assert losses(SCRIPT, None, idle).checks_nothing
    assert losses(SCRIPT, checking(("f", "a", True)), checking()).checks_nothing
    assert not losses(SCRIPT, idle, idle)
    assert not losses(SCRIPT, None, checking())


def test_without_a_run_of_the_base_its_defined_tests_are_expected():
    head = tally(UNIT, passing("TestAll::test_b[1]"))
    assert unseen_tests(["test_a", "test_b", "helper"], head, Gains(), {}, {}).tests == {"test_a"}


def test_flaky_failure_explains_what_comes_after_it():
    head = replace(checking(("test_a", "a", False)), failures=(Failure("worker", "", ""),))
    assert find_losses(SCRIPT, checking(("test_a", "a", True)), head, Gains(), {}, {}) == Losses()


@pytest.mark.parametrize(
    ("later", "is_shadowed"),
    [
        ("def test_a():\n    other()", True),
        ("from helpers import test_a", True),
        ("test_a = None", True),
        ("test_a = with_seed(test_a)", False),
        ("def test_a():\n    check()\n    more()", False),
        ("class TestB:\n    def test_a(self):\n        other()", False),
    ],
)
def test_shadowing(later, is_shadowed):
    text = f"def test_a():\n    check()\n{later}\n"
    assert list(shadowed_tests(text.encode())) == ["test_a"] * is_shadowed


@pytest.mark.parametrize(
    ("cell", "functions", "own", "sibling", "needs_base"),
    [
        (SCRIPT, "aab", "110", "001", False),
        (SCRIPT, "aab", "100", "111", True),
        (SCRIPT, "aab", "110", "110", True),
        (SCRIPT, "a__", "110", "001", False),
        (SCRIPT, "a__", "110", "110", True),
        (SCRIPT, "aab", "000", "111", True),
        (UNIT, "aab", "100", "111", True),
        (UNIT, "ab_", "100", "100", False),
        (UNIT, "ah_", "100", "100", True),
    ],
)
def test_base_is_needed_where_the_head_passes_over_an_assertion(
    cell, functions, own, sibling, needs_base
):
    """A column is an assertion: its test (`h`: a helper, `_`: the main block), and if it held."""
    names = [{"_": "", "h": "check"}.get(name, f"test_{name}") for name in functions]
    head, other = (
        checking(*((name, "x", digit == "1") for name, digit in zip(names, held, strict=True)))
        for held in (own, sibling)
    )
    assert passes_over_assertions(cell, head, [head, other]) == needs_base


@pytest.mark.parametrize(
    ("driver", "argument", "breadth", "in_fixture", "needs_base"),
    [
        (Driver.PYTEST, "", Breadth.BODIES, "other", False),
        (Driver.PYTEST, "", Breadth.BODIES, "changed", True),
        (Driver.PYTEST, "", Breadth.DEFINITIONS, "other", True),
        (Driver.CONFORMANCE, "local", Breadth.DEFINITIONS, "changed", False),
        (Driver.CONFORMANCE, "local", Breadth.ANYTHING, "other", True),
        (Driver.CONFORMANCE, "--backends", Breadth.BODIES, "other", True),
    ],
)
def test_base_is_needed_where_it_may_have_other_tests(
    driver, argument, breadth, in_fixture, needs_base
):
    impact = Impact(("a.py",), frozenset([("a.py", "changed")]), breadth, edits_tests=False)
    head = passing("test_a", trace={"": [mark_of("a.py", in_fixture)]})
    assert may_run_less(replace(UNIT, driver=driver, args=(argument,)), impact, head) == needs_base
