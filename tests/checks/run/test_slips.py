"""Ordinary slips that hide a broken `push`. Real cells run, without coverage or the suite."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.demo.repository import DIST_TESTS, UNIT_TESTS
from checks.model.results import Cause
from checks.verdict.conclude import Verdict

pytestmark = pytest.mark.usefixtures("sandbox")

CONFTEST, SETTINGS = "tests/python/unittest/conftest.py", "pytest.ini"
OTHER_UNIT = "tests/python/unittest/test_kvstore_more.py"
BROKEN = ("if isinstance(value, list):", "    value = value[0]")
PUSH_TEST = "def test_push_sums_over_devices"
SCRIPT = """\
import argparse
import sys

import mxnet as mx


def check(out, value):
    assert (out.asnumpy() == value).all()


def test_init(kv):
    out = mx.nd.zeros(2)
    kv.init(0, mx.nd.ones(2))
    kv.pull(0, out=out)
    check(out, 1)


def test_push(kv):
    out = mx.nd.zeros(2)
    kv.init(1, out)
    kv.push(1, [mx.nd.ones(2, mx.cpu(n)) for n in range(2)])
    kv.pull(1, out=out)
    check(out, 2 * kv.num_workers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--type", default="default_cpu")
    opt = parser.parse_args()
    kv = mx.kv.create("dist_sync")
    if opt.type == "init_cpu":
        test_init(kv)
    elif opt.type == "default_cpu":
        test_init(kv)
        test_push(kv)
"""
LAST_CHECK = "    check(out, 2 * kv.num_workers)\n"
TOTAL = "    assert total == 4\n"


def edit(path, old, new):
    return lambda files: files[path] and {path: files[path].replace(old, new)}


def add(path, text):
    return lambda files: {path: (files.get(path) or "") + text}


def option(text):
    return lambda files: {SETTINGS: f"{files.get(SETTINGS, '[pytest]')}\n{text}"}


def without_push_test(files):
    return files[UNIT_TESTS] and {UNIT_TESTS: files[UNIT_TESTS].partition(PUSH_TEST)[0]}


SLIPS = {
    UNIT_TESTS: {
        "renamed out": edit(UNIT_TESTS, PUSH_TEST, "def _test_push_sums_over_devices"),
        "deleted": without_push_test,
        "shadowed": add(UNIT_TESTS, f"\n\n{PUSH_TEST}():\n    total = 4\n{TOTAL}"),
        "assigned over": add(UNIT_TESTS, "\ntest_push_sums_over_devices = lambda: None\n"),
        "skipped": edit(UNIT_TESTS, PUSH_TEST, f"import pytest\n@pytest.mark.skip\n{PUSH_TEST}"),
        "expected to fail": edit(
            UNIT_TESTS, PUSH_TEST, f"import pytest\n@pytest.mark.xfail\n{PUSH_TEST}"
        ),
        "returns early": edit(UNIT_TESTS, TOTAL, f"    return\n{TOTAL}"),
        "swallowed": edit(
            UNIT_TESTS, TOTAL, f"    try:\n    {TOTAL}    except Exception:\n        pass\n"
        ),
        "filtered": add(CONFTEST, "def pytest_collection_modifyitems(items):\n    del items[1:]\n"),
        "not matched": option("python_functions = test_pull*"),
        "deselected": option("addopts = -k pull"),
        "moved out": lambda files: {UNIT_TESTS: None, "tests/checks.py": files[UNIT_TESTS]},
    },
    DIST_TESTS: {
        "exits": edit(DIST_TESTS, LAST_CHECK, f"    sys.exit(0)\n{LAST_CHECK}"),
        "returns": edit(DIST_TESTS, LAST_CHECK, f"    return\n{LAST_CHECK}"),
        "no such rank": edit(DIST_TESTS, LAST_CHECK, f"    if kv.rank == 9:\n    {LAST_CHECK}"),
        "not called": edit(DIST_TESTS, "        test_push(kv)\n", ""),
        "defined again": edit(
            DIST_TESTS, "if __name__", "def test_push(kv):\n    pass\nif __name__"
        ),
        "type computed": edit(DIST_TESTS, 'opt.type == "default_cpu"', 'opt.type[:3] == "def"'),
        "main misspelt": edit(DIST_TESTS, '"__main__"', '"__man__"'),
        "file deleted": lambda files: {DIST_TESTS: None},
    },
}


def with_only_detector(sample, path):
    """In the sample's own script, each worker pushes from one device and so misses the fault."""
    if path == DIST_TESTS:
        sample.extend_main({DIST_TESTS: SCRIPT, UNIT_TESTS: None})
    else:
        first = sample.read("main", UNIT_TESTS).partition(PUSH_TEST)[0]
        sample.extend_main({DIST_TESTS: None, OTHER_UNIT.replace("unittest", "other"): first})


def slipped(sample, path, names):
    files = {path: sample.read("main", path)}
    for name in names:
        files |= SLIPS[path][name](files) or {}
    return sample.run(files | sample.push_starting_with(*BROKEN))


@pytest.mark.long
@pytest.mark.parametrize("path", SLIPS)
@pytest.mark.recorded
def test_no_slip_alone_or_in_a_pair_is_green(sample, path):
    with_only_detector(sample, path)
    assert slipped(sample, path, []).verdict is Verdict.FAILED
    alone = {name: slipped(sample, path, [name]).verdict for name in SLIPS[path]}
    # A slip that let the review fail would not have hidden the fault, and would prove nothing.
    assert alone == dict.fromkeys(SLIPS[path], Verdict.INCOMPLETE)

    @settings(max_examples=6, suppress_health_check=list(HealthCheck))
    @given(st.lists(st.sampled_from(list(SLIPS[path])), min_size=2, max_size=2, unique=True))
    def in_pairs(names):
        assert slipped(sample, path, names).verdict is not Verdict.PASSED

    in_pairs()


def test_test_that_is_no_longer_collected_is_named(sample):
    files = SLIPS[UNIT_TESTS]["renamed out"]({UNIT_TESTS: sample.read("main", UNIT_TESTS)})
    report = sample.run(files)
    assert report.verdict is Verdict.INCOMPLETE
    assert [cell.gone for cell in report.cells] == [("test_push_sums_over_devices",)]


@pytest.mark.long
@pytest.mark.recorded
def test_tests_that_are_renamed_or_moved_are_no_loss(sample):
    text = sample.read("main", UNIT_TESTS)
    first, _, second = text.partition(PUSH_TEST)
    header = text.partition("def ")[0]
    edited = second.replace('"local"', '"device"')
    assert edited != second
    renamed = {UNIT_TESTS: f"{first}def test_sum{edited}"}
    split = {UNIT_TESTS: first, OTHER_UNIT: f"{header}def test_sum{second}"}
    assert [sample.run(files).verdict for files in (renamed, split)] == [Verdict.PASSED] * 2

    sample.extend_main(split)
    joined = sample.run({UNIT_TESTS: text, OTHER_UNIT: None})
    assert (joined.verdict, len(joined.cells)) == (Verdict.PASSED, 1)


@pytest.mark.long
@pytest.mark.recorded
def test_script_may_be_rearranged(sample):
    with_only_detector(sample, DIST_TESTS)
    listed = SCRIPT.replace('== "default_cpu"', 'in ("default_cpu", "default")')
    renamed = SCRIPT.replace("default_cpu", "push_cpu").replace("test_push", "test_sum")
    for text, kinds in ((listed, ["default_cpu", "default"]), (renamed, ["push_cpu"])):
        report = sample.run({DIST_TESTS: text})
        assert report.verdict is Verdict.PASSED, report.cells
        assert [cell.id.rpartition("/")[2] for cell in report.cells] == ["init_cpu", *kinds]


@pytest.mark.long
@pytest.mark.recorded
def test_new_script_that_ends_before_its_only_assertion_is_no_pass(sample):
    text = sample.read("main", DIST_TESTS).replace(
        "    assert", "    raise SystemExit(0)\n    assert"
    )
    [cell] = sample.run({"tests/nightly/dist_new_kvstore.py": text}).cells
    assert (cell.is_missing, cell.reason) == (True, "it ends without running any assertion")


@pytest.mark.long
@pytest.mark.recorded
def test_old_failures_are_excused_only_where_something_passes(sample):
    failing = sample.read("main", UNIT_TESTS).replace("assert ", "assert not ")
    sample.extend_main({UNIT_TESTS: failing})
    report = sample.run(sample.harmless_change())
    assert (report.verdict, report.cells[0].cause) == (Verdict.PASSED, Cause.PREEXISTING)

    sample.extend_main({DIST_TESTS: None})
    report = sample.run(sample.harmless_change())
    assert (report.verdict, report.cells[0].proves_nothing) == (Verdict.INCOMPLETE, True)
