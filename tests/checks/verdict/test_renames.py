from dataclasses import replace

import pytest

from checks.model.cells import Cell
from checks.model.results import Cause
from checks.verdict.evidence import Need, Side
from checks.verdict.facts import Facts
from checks.verdict.judge import judge
from checks.verdict.renames import Forebear, find_forebears
from tests.support.judging import PASS, failing, judged

UNIT = Cell("unit/a", "a.py")
BODY, OTHER = frozenset("xy"), frozenset("z")


@pytest.mark.parametrize(
    ("new", "found"),
    [
        ({"a.py": {"test_b": BODY | OTHER}}, {"a.py": {"test_b": Forebear("test_a")}}),
        ({"b.py": {"test_a": OTHER}}, {"b.py": {"test_a": Forebear("test_a", "a.py")}}),
        ({"a.py": {"test_b": BODY, "test_c": BODY}}, {"a.py": {"test_b": Forebear("test_a")}}),
        ({"a.py": {"test_b": OTHER}}, {}),
        ({"a.py": {"test_a": BODY, "test_b": BODY}}, {}),
    ],
)
def test_forebears(new, found):
    assert find_forebears({"a.py": {"test_a": BODY}}, new) == found


def red(*tests, **fields):
    return replace(failing(*tests, **fields), passed=("b",))


@pytest.mark.parametrize(
    ("heads", "bases", "cause"),
    [
        ([red("c")], [red("a")], Cause.PREEXISTING),
        ([red("c"), red("c"), PASS], [PASS, red("a")] * 20, Cause.PREEXISTING),
        ([red("c[1]")], [red("a[1]")], Cause.PREEXISTING),
        ([red("New::d")], [red("Old::d")], Cause.PREEXISTING),
        ([red("New::d", "Old::d")], [red("Old::d")], Cause.NEW),
        ([red("c[2]")], [red("a[1]")], Cause.NEW),
        ([red("c")], [red("a", error="KeyError")], Cause.NEW),
        ([red("c")], [PASS], Cause.NEW),
    ],
)
def test_renamed_test_is_compared_with_its_old_name(heads, bases, cause):
    assert judged(UNIT, heads, bases, written={"c"}, forebears={"c": Forebear("a")}).cause is cause


@pytest.mark.parametrize("own", [None, replace(PASS, passed=("b",))])
@pytest.mark.parametrize(("former", "cause"), [(red("a"), Cause.PREEXISTING), (PASS, Cause.NEW)])
def test_moved_test_is_compared_with_the_runs_of_its_old_file(own, former, cause):
    facts, attempts = Facts(written={"a"}, forebears={"a": Forebear("a", "old.py")}), {}
    while isinstance(result := judge(UNIT, attempts, facts), Need):
        base = {UNIT.id: own, "old.py": former}[result.cell]
        attempts[result] = red("a") if result.side is Side.HEAD else base
    assert result.cause is cause
