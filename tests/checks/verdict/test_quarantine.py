import pytest

from checks.model.cells import Cell, Driver
from checks.model.failures import Failure
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.plan import cells
from checks.render import words
from checks.verdict.conclude import Verdict
from checks.verdict.facts import Stakes
from checks.verdict.report import Report
from tests.support.judging import judged
from tests.support.project import TESTS, checking
from tests.support.results import passed

UNIT, SCRIPT = Cell("unit/a", "a.py"), Cell("unit/a", "a.py", driver=Driver.SCRIPT)
BASE = Attempt(Outcome.PASSED, passed=("flaky[1]", "steady"))


def ran(*failed, passed=(), outcome=Outcome.FAILED, **more):
    failures = tuple(Failure(test, "Error", "Error") for test in failed)
    return Attempt(outcome if failed else Outcome.PASSED, "", failures, passed, **more)


@pytest.mark.parametrize(
    ("entry", "cell", "head", "shown", "passes"),
    [
        ("unit/a::flaky", UNIT, ran("flaky[1]", passed=("steady",)), "passed", 1),
        ("unit/a::flaky", UNIT, BASE, "passed", 1),
        ("unit/a::flaky", UNIT, ran("flaky[1]", "steady"), "failed (new)", 0),
        ("unit/a::flaky", UNIT, ran(passed=("flaky[1]",)), "quarantined (passed)", 0),
        ("unit/a::flaky", SCRIPT, ran("flaky", passed=("steady",)), "quarantined (failed)", 0),
        ("unit/a::flaky", UNIT, ran("flaky", outcome=Outcome.HUNG), "quarantined (hung)", 0),
        ("unit/a::flaky", UNIT, ran("flaky", passed=("x",), skipped=("steady",)), "not run", 1),
        ("unit/b::flaky", UNIT, ran("flaky[1]", passed=("steady",)), "failed (new)", 1),
        ("unit/*", UNIT, ran("steady"), "quarantined (failed)", 0),
        ("unit/*", UNIT, BASE, "quarantined (passed)", 0),
    ],
)
def test_what_a_cell_comes_to(entry, cell, head, shown, passes):
    result = judged(
        cell, [head] * 2, [BASE], stakes=Stakes(quarantine=cells.tests_named(cell.id, [entry]))
    )
    assert (words.result(result), result.tests_passed) == (shown, passes)
    is_blocked = (
        Report("a", "b", True, cells=(result, passed("unit/b"))).verdict is not Verdict.PASSED
    )
    assert is_blocked == (shown in ("failed (new)", "not run"))


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
@pytest.mark.recorded
def test_only_the_bases_list_counts_and_it_is_no_evidence(empty):
    red = "\n\ndef test_red():\n    assert mx.kv.create().rank == 1\n"
    listing = '[tests]\nquarantine = ["{}"]\n[coverage]\nenabled = false\n'.format
    one, whole = listing("unit/test_kvstore::test_red"), listing("unit/*")
    empty.extend_main({".kvbot.toml": listing("none/*")})
    assert empty.run({TESTS: checking() + red, ".kvbot.toml": one}).verdict is Verdict.FAILED
    empty.extend_main({".kvbot.toml": one})
    report = empty.run({TESTS: checking() + red})
    assert report.verdict is Verdict.PASSED
    assert report.cells[0].reason == "1 test passed; in quarantine, `test_red` failed"
    empty.extend_main({".kvbot.toml": whole})
    assert empty.run({TESTS: checking()}).verdict is Verdict.INCOMPLETE
