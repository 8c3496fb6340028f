"""A file that is too large to read never passes for an empty one."""

import pytest

from bot.demo.repository import DIST_TESTS, KVSTORE, UNIT_TESTS
from checks.analysis.definitions import function_bodies
from checks.change.commit import MAX_SEARCHED_BYTES, MAX_SOURCE_BYTES, TOO_LARGE
from checks.coverage.mapping.reach import PossibleUse
from checks.model.behaviours import Behaviour, Data
from checks.model.cells import Cell
from checks.plan.cells import all_cells
from checks.plan.forking import with_forking
from checks.plan.found import found_files
from checks.plan.impact import Breadth, Impacts
from checks.plan.timing import choose
from checks.verdict.report import Verdict

PADDING = "#" * MAX_SOURCE_BYTES + "\n"
NATIVE_PADDING = PADDING.replace("#", "/")
MISUSE = "import mxnet as mx\nmx.kv.create(nme='local')\n"


def test_absent_empty_and_too_large_are_told_apart(empty):
    empty.extend_main({"merged.py": PADDING, "grown.py": ""})
    change = empty.scope({"grown.py": PADDING, "fits.py": PADDING[1:], "empty.py": ""}).change
    assert change.head.sources(["absent.py", "empty.py", "fits.py", "grown.py", "merged.py"]) == {
        "absent.py": b"",
        "empty.py": b"",
        "fits.py": PADDING[1:].encode(),
        "grown.py": TOO_LARGE,
        "merged.py": PADDING.encode(),
    }
    assert change.base.source("merged.py") == change.head.read("grown.py") == PADDING.encode()


def test_large_script_that_the_change_leaves_alone_keeps_all_its_cells(sample):
    script = "parser.add_argument('--type')\nif opt.type == 'a': f()\nif opt.type == 'b': g()\n"
    sample.extend_main({DIST_TESTS: script + PADDING})
    scope = sample.scope(sample.harmless_change())
    cells = [cell for cell in all_cells(scope, scope.change.head) if cell.file == DIST_TESTS]
    assert [cell.args for cell in cells] == [("--type=a",), ("--type=b",)]


def test_tests_of_a_large_file_at_the_base_are_still_owed(sample):
    sample.extend_main({"tests/test_big.py": f"def test_a(): assert 1\n{PADDING}"})
    base = sample.scope({"tests/test_big.py": ""}).change.base
    assert list(function_bodies(base, ["tests/test_big.py"])) == ["test_a"]


def test_test_file_that_cannot_be_searched_for_stores_is_a_gap(sample):
    trains = "import mxnet as mx\ndef test_a(): mx.gluon.Trainer([mx.cpu(0), mx.cpu(1)])\n"
    report = sample.static_report(sample.propose({"tests/test_net.py": trains + PADDING}))
    assert (report.verdict, report.unread) == (Verdict.INCOMPLETE, ("tests/test_net.py",))


def test_test_whose_helper_cannot_be_read_runs_whole(empty):
    empty.extend_main({"tests/test_a.py": "import helper\ndef test_a(): helper.train()\n"})
    scope = empty.scope({"tests/helper.py": PADDING})
    found = found_files(scope, scope.change.head)["tests/test_a.py"]
    assert (found.tests, "tests/helper.py" in found.paths) == ((), True)


def test_unread_module_may_affect_anything(sample):
    scope = sample.scope({KVSTORE: sample.read("main", KVSTORE) + PADDING})
    cell = Cell("unit/a", UNIT_TESTS)
    assert scope.substantive is scope
    assert Impacts(scope).of(cell).breadth is Breadth.ANYTHING
    assert choose(scope, Cell("bench/dist_sync", "", workers=1)).selected
    assert with_forking(scope, [cell]) == [cell]


@pytest.mark.parametrize(("padding", "forked"), [("", True), (PADDING, False)], ids=["read", "not"])
@pytest.mark.parametrize("path", [UNIT_TESTS, "tests/conftest.py"])
def test_cell_is_forked_only_if_what_it_runs_first_was_read(sample, path, padding, forked):
    files = {UNIT_TESTS: "import mxnet\n", "tests/conftest.py": ""}
    scope = sample.scope(files | {path: files[path] + padding})
    assert with_forking(scope, [Cell("unit/a", UNIT_TESTS)])[0].forked == forked


def test_unread_cell_may_cover_anything():
    pushing = Behaviour("push", "dist_sync", Data.SPARSE)
    assert not PossibleUse.of(Cell("unit/a", "a.py"), b"").includes(pushing)
    assert PossibleUse.of(Cell("unit/a", "a.py"), TOO_LARGE).includes(pushing)


def test_nothing_is_said_to_be_gone_from_an_unread_part_of_kvstore(sample):
    path, text = "src/kvstore/comm.h", 'int n = dmlc::GetEnv("MXNET_KVSTORE_OWN_BOUND", 1);\n'
    sample.extend_main({path: text, "docs/env.md": "MXNET_KVSTORE_OWN_BOUND\n"})
    assert sample.findings({path: "int n;\n"})
    report = sample.static_report(sample.propose({path: text + NATIVE_PADDING, "a.py": MISUSE}))
    assert (report.verdict, report.findings, report.unread) == (Verdict.INCOMPLETE, (), ("a.py",))


def test_name_that_a_large_file_may_supply_is_not_called_missing(empty):
    empty.extend_main({"README.md": ""})
    user = {"train.py": "import mxnet as mx\nmx.kv.create(DEFAULT)\n"}
    supplier = "import builtins\nbuiltins.DEFAULT = 'local'\n"
    assert empty.findings(user, "undefined-name")
    assert not empty.findings(user | {"names.py": supplier + PADDING})
    report = empty.static_report(empty.propose(user | {"names.py": "#" * (MAX_SEARCHED_BYTES + 1)}))
    assert (report.verdict, report.findings) == (Verdict.INCOMPLETE, ())


def test_project_is_not_reviewed_against_a_guess_at_its_requirements(empty):
    empty.extend_main({"README.md": ""})
    files = {"a.py": MISUSE, "requirements.txt": f"mxnet==1.4.1\n{PADDING}"}
    report = empty.static_report(empty.propose(files))
    assert (report.verdict, report.findings) == (Verdict.INCOMPLETE, ())
