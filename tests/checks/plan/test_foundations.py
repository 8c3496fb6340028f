import uuid

import pytest

from bot.demo.repository import DIST_TESTS, UNIT_TESTS
from checks.host.machine import Host
from checks.host.notes import ReviewNotes
from checks.model.judgements import Missing
from checks.model.results import Outcome
from checks.outcomes.attempt import Attempt
from checks.plan.impact import mark_of
from checks.plan.planner import Hardware, plan_cells
from checks.review.request import Depth
from checks.verdict.conclude import Verdict
from tests.support.project import EXAMPLE, PROJECT, TESTS, checking, misusing
from tests.support.results import passed
from tests.support.sample import CACHE

UNIT, DIST, SUITE = "unit/test_kvstore", "dist/dist_sync_kvstore", "conformance/local"
ARRAYS = "python/mxnet/ndarray/ndarray.py"
BUILD = '[build]\ncommand = "make"\n'


def planned(sample, files):
    report = sample.review(sample.propose(files), depth=Depth.PLAN)
    assert report.is_indirect == bool(report.cells or report.untested)
    assert bool(report.gaps) == bool(report.untested)
    return [cell.id for cell in report.cells]


@pytest.mark.parametrize(
    ("settings", "files", "cells"),
    [
        ("", {"python/mxnet/test_utils.py": "x = 1"}, [UNIT, SUITE, "conformance/dist_sync"]),
        ('[tests]\nquick = ["conformance/local"]', {"python/mxnet/extra.py": ""}, [SUITE]),
        ("[tests]\nquick = []", {"python/mxnet/test_utils.py": "x = 1"}, []),
        ("", {"pytest.ini": "[pytest]"}, [UNIT]),
        ("", {"setup.cfg": "[tool:pytest]"}, [UNIT]),
        ("", {"setup.cfg": "[flake8]"}, []),
        ("", {"tests/nightly/deeper.py": "x = 2"}, [DIST]),
        ("", {"tests/nightly/deeper.py": "x = 1  # The same."}, []),
        ("", {"tests/python/unittest/test_other.py": "x = 1"}, []),
        ("", {"src/engine/engine.cc": "int x;"}, []),
        ("", {"src/engine/engine.cc": "int x;", "pytest.ini": "[pytest]"}, [UNIT]),
        (BUILD, {"src/ndarray/ndarray.cc": "int x;"}, [UNIT, SUITE, "conformance/dist_sync"]),
        (BUILD, {"src/operator/nn/pooling.cc": "int x;"}, []),
    ],
)
def test_which_cells_a_change_outside_kvstore_gets(sample, settings, files, cells):
    sample.extend_main(
        {
            ".kvbot.toml": settings,
            DIST_TESTS: f"from helper import y\n{sample.read('main', DIST_TESTS)}",
            "tests/nightly/helper.py": "import os, deeper\n",
            "tests/nightly/deeper.py": "x = 1\n",
        }
    )
    assert planned(sample, files) == cells


HELPERS = """
def _call(f, **kwargs):
    f(**kwargs)

def expect(f, **kwargs):
    _call(f, **kwargs)

class Guard:
    def __enter__(self):
        return 1

def unused():
    return 2
"""


@pytest.mark.parametrize(
    ("old", "new", "is_selected"),
    [
        ("_call(f, **kwargs)\n", "_call(f)\n", True),
        ("expect(f, **kwargs)", "expect(f, kwargs)", True),
        ("def expect", "def expected", True),
        ("    f(**kwargs)", "    f()", True),
        ("return 1", "return 0", True),
        ("return 2", "return 0", False),
    ],
)
def test_cell_that_names_a_changed_function_is_selected(sample, old, new, is_selected):
    path, script = "python/mxnet/helpers.py", sample.read("main", DIST_TESTS)
    sample.extend_main({path: HELPERS, DIST_TESTS: f"{script}expect(Guard)\n"})
    assert (DIST in planned(sample, {path: HELPERS.replace(old, new)})) is is_selected


def test_cell_that_ran_a_changed_function_at_the_base_is_selected(sample):
    path = "python/mxnet/helpers.py"
    sample.extend_main({path: f"{HELPERS}# {uuid.uuid4()}\n"})
    files = {path: HELPERS.replace("return 2", "return 0")}
    assert DIST not in planned(sample, files)
    scope = sample.scope(files)
    [cell] = plan_cells(scope, Hardware(), [DIST]).runnable
    ran = Attempt(Outcome.PASSED, trace={"": (mark_of(path), mark_of(path, "unused"))})
    ReviewNotes(scope, Host(CACHE, None)).note_base_attempt(cell, ran)
    assert DIST in planned(sample, files)


def test_tool_that_a_cell_imports_is_given_to_it_and_selects_it(sample):
    tool, beside = "tools/bandwidth/measure.py", "tools/bandwidth/sizes.py"
    importing = "sys.path.insert(0, '../../tools/bandwidth')\nimport measure\n"
    others = {beside: "", "tools/bandwidth/plot.py": "", "example/measure.py": ""}
    script = importing + sample.read("main", DIST_TESTS)
    sample.extend_main({tool: "import sizes\n", DIST_TESTS: script, **others})
    head = sample.propose({tool: "import sizes\nx = 1\n"})
    assert [cell.id for cell in sample.review(head, depth=Depth.PLAN).cells] == [DIST]
    assert sample.scope({"README.md": ""}).borrowed == {tool, beside}


def test_project_without_mxnet_tests_the_modules_that_its_tests_import(empty):
    modules = {"app/__init__.py": "", "app/sizes.py": "", "app/plots.py": ""}
    empty.extend_main(PROJECT | modules | {TESTS: checking("from app import (", "    sizes)")})
    assert planned(empty, {"app/sizes.py": "x = 1"}) == [UNIT]
    assert planned(empty, {"app/plots.py": "x = 1"}) == []


def test_helper_that_uses_kvstore_gets_the_cells_that_import_it_through_another(empty):
    helpers = {"tests/common.py": "import stores", "tests/stores.py": "mx.kv.create"}
    empty.extend_main(PROJECT | helpers | {TESTS: checking("import common")})
    report = empty.review(empty.propose({"tests/stores.py": "1 / 0"}), depth=Depth.PLAN)
    assert [cell.id for cell in report.cells] == [UNIT]


@pytest.mark.parametrize(
    ("settings", "path", "verdict"),
    [
        ("", "src/engine/engine.cc", Verdict.INCOMPLETE),
        ("", "include/mxnet/ndarray.h", Verdict.INCOMPLETE),
        ("", "src/operator/tensor/sparse_retain-inl.h", Verdict.INCOMPLETE),
        ("", "src/operator/tensor/la_op.h", Verdict.NOT_APPLICABLE),
        ("", "src/imperative/cached_op.cc", Verdict.NOT_APPLICABLE),
        ("[paths]\nfoundation = []", "src/engine/engine.cc", Verdict.NOT_APPLICABLE),
    ],
)
def test_unbuilt_cpp_alone_is_incomplete_if_kvstore_calls_it(sample, settings, path, verdict):
    sample.extend_main({".kvbot.toml": settings})
    report = sample.review(sample.propose({path: "int x;"}))
    assert report.verdict is report.tests_share().verdict is verdict
    if verdict is Verdict.INCOMPLETE:
        assert report.untested == (path,) and "was not tested" in report.gaps[0].text


@pytest.mark.parametrize("beside", [{"pytest.ini": "[pytest]"}, {EXAMPLE: misusing(0)}])
def test_unbuilt_cpp_beside_python_that_passes_is_incomplete(sample, beside):
    head = sample.propose({"src/engine/engine.cc": "int x;", **beside})
    report = sample.review(head, kept={UNIT: passed(UNIT)})
    assert [gap.judgement for gap in report.gaps] == [Missing.UNBUILT]
    assert report.verdict is report.tests_share().verdict is Verdict.INCOMPLETE


def test_cell_that_only_the_base_has_is_reported(sample):
    script = "parser.add_argument('--type')\nif opt.type == 'a': f()\nif opt.type == 'b': g()\n"
    sample.extend_main({DIST_TESTS: script})
    head = sample.propose({DIST_TESTS: script.replace("== 'b'", "> 'a'"), UNIT_TESTS: None})
    cells = sample.review(head, depth=Depth.PLAN).cells
    assert [(cell.id, cell.is_missing) for cell in cells[1:]] == [(UNIT, True), (f"{DIST}/b", True)]


@pytest.mark.long
@pytest.mark.recorded
def test_broken_arrays_are_blamed_at_their_line(sample, sandbox):
    text = sample.read("main", ARRAYS)
    start = text.index("        data = np.empty(self.shape", text.index("def asnumpy("))
    broken = f"{text[:start]}        return np.zeros(self.shape)\n{text[start:]}"
    report = sample.review(sample.propose({ARRAYS: broken}))
    assert (report.verdict, [cell.id for cell in report.cells]) == (Verdict.FAILED, [UNIT, DIST])
    assert [(f.path, f.line) for f in report.findings] == [(ARRAYS, text[:start].count("\n") + 1)]
