"""Test files that are cells for what they run."""

import pytest

from checks.model.cells import Driver
from checks.model.judgements import Missing
from checks.plan.planner import Hardware, affects_a_cell, affects_a_foundation, plan_cells

FILE, TRAINER = "tests/python/unittest/test_net.py", "python/mxnet/gluon/trainer.py"
OTHERS = "".join(f"def test_other_{n}():\n    assert mx.nd.ones({n})\n" for n in range(30))
HELPERS = """\
import mxnet as mx
DEVICES = [mx.cpu(i) for i in range(2)]
def make(): return mx.kv.create()
def indirect(): return make()
def plain(): return 1
"""
FIXTURES = """\
import mxnet, pytest
@pytest.fixture
def store(): return mxnet.kvstore.create()
"""
REACHING = """\
def test_direct(): mx.kv.create()
def test_devices(): gluon.Trainer(init([mx.cpu(0), mx.cpu(1)]), 'sgd')
def test_shared_devices(): gluon.Trainer(init(helpers.DEVICES), 'sgd')
def test_named_store(): Renamed(params, 'sgd', kvstore='device')
def test_sparse(): gluon.Trainer(Parameter(stype='row_sparse'), 'sgd')
def test_module(): mx.mod.Module(net, context=[mx.cpu(0), mx.cpu(1)]).init_optimizer()
def test_through_files(): indirect()
def test_fixture(store): pass
@pytest.mark.parametrize(
    'devices', [[mx.cpu(0), mx.cpu(1)]]
)
def test_parameters(devices): gluon.Trainer(init(devices), 'sgd')
class Shared:
    def test_inherited(self): self.make()
@pytest.mark.slow
class TestClass(Shared):
    def make(self): return mx.kv.create()
    def test_apart(self): pass
"""
NOT_REACHING = """\
def test_one_device(): gluon.Trainer(init(mx.cpu()), 'sgd')
def test_no_store(): gluon.Trainer(params, 'sgd', kvstore=None)
def test_only_bound(): mx.mod.Module(net, context=[mx.cpu(0), mx.cpu(1)]).bind()
def test_another_trainer(): transformers.Trainer(kvstore='device')
def test_words(): 'mx.kv.create()'  # gluon.Trainer(kvstore='device')
def test_other_helper(): helpers.plain()
def test_hidden_name(indirect): indirect()
"""
IMPORTS = """\
import mxnet as mx, pytest, transformers, helpers
from mxnet import gluon
from mxnet.gluon import Trainer as Renamed
from helpers import indirect
"""
ONE = "def test_store():\n    assert mx.kv.create()\n"
LARGE = f"import mxnet as mx\n{OTHERS}{ONE}"
MXNET = {
    "python/mxnet/__init__.py": "",
    "python/mxnet/metric.py": "",
    "python/mxnet/optimizer/sgd.py": "",
    "python/mxnet/kvstore/kvstore.py": "",
    TRAINER: "def step(kvstore): pass\n",
    ".kvbot.toml": '[cells."conformance/*"]\nenabled = false\n[cells."bench/*"]\nenabled = false\n',
    FILE: LARGE,
}
SUBCLASS = "import mxnet as mx\nclass Ring(mx.gluon.Trainer):\n    kvstore = None\n"
PROJECT = {
    "ring/__init__.py": "from .mxnet import Ring\n",
    "ring/mxnet/__init__.py": SUBCLASS,
    "ring/torch/__init__.py": "import torch\n",
    "test/base.py": "import ring\nclass Base:\n    def test_step(self): ring.Ring()\n",
    "test/test_mx.py": "from base import *\nfrom unittest import *\nclass A(Base, TestCase): pass",
    "test/test_torch.py": "import ring.torch\ndef test_step(): ring.torch.Trainer()\n",
}


def plan(repository, files):
    return plan_cells(repository.scope(files), Hardware(1))


def test_only_the_tests_that_reach_a_store_are_run(empty):
    files = {
        FILE: IMPORTS + REACHING + NOT_REACHING + OTHERS,
        "tests/python/unittest/helpers.py": HELPERS,
        "tests/conftest.py": FIXTURES,
        "tests/python/unittest/test_none.py": IMPORTS + NOT_REACHING,
        "tests/python/test_broken.py": "import mxnet as mx\ndef test_a(:\n mx.kv.create()",
        "tests/python/unittest/test_small.py": f"import mxnet as mx\n{ONE}",
        "tests/python/gpu/test_cards.py": f"import mxnet as mx\n{ONE}",
        "tests/nightly/dist_train.py": (
            "import mxnet as mx\nif __name__ == '__main__':\n    mx.kv.create('dist_sync')\n"
        ),
    }
    empty.extend_main(MXNET | files)
    cells = {cell.id: cell for cell in plan(empty, {TRAINER: "kvstore = 1\n"}).runnable}
    assert set(cells) == {"unit/test_net", "unit/test_small", "gpu/test_cards", "dist/dist_train"}
    functions = [line[4:].partition("(")[0] for line in REACHING.split("\n") if line[:4] == "def "]
    assert set(cells["unit/test_net"].tests) == {*functions, "TestClass::test_inherited"}
    assert cells["unit/test_small"].tests == ()
    assert (cells["dist/dist_train"].driver, cells["dist/dist_train"].servers) == (Driver.SCRIPT, 2)


@pytest.mark.parametrize(
    ("files", "tests"),
    [
        ({"python/mxnet/kvstore/kvstore.py": "x = 1\n"}, ["test_store"]),
        ({"python/mxnet/optimizer/sgd.py": "x = 1\n"}, ["test_store"]),
        ({"python/mxnet/metric.py": "x = 1\n"}, None),
        ({FILE: LARGE.replace("ones(3)", "zeros(3)")}, None),
        ({FILE: LARGE.replace("mx.kv.create()", "True")}, ["test_store"]),
        ({FILE: LARGE.replace("test_store", "test_kv")}, ["test_kv", "test_store"]),
    ],
)
def test_which_changes_need_such_a_cell(empty, files, tests):
    empty.extend_main(MXNET)
    assert [list(cell.tests) for cell in plan(empty, files).runnable] == ([tests] if tests else [])


def test_deleting_such_a_file_is_not_green(empty):
    trains = LARGE.replace("mx.kv.create()", "mx.gluon.Trainer([mx.cpu(0), mx.cpu(1)])")
    empty.extend_main(MXNET | {FILE: trains})
    scope = empty.scope({FILE: None})
    assert affects_a_cell(scope)
    [blocked] = plan_cells(scope, Hardware()).blocked
    assert (blocked.cell.id, blocked.why) == ("unit/test_net", Missing.LOST)


def test_a_projects_trainer_needs_the_tests_that_run_it(empty):
    empty.extend_main(PROJECT)
    planned = plan(empty, {"ring/mxnet/__init__.py": f"{SUBCLASS}    size = 2\n"})
    assert [(cell.id, cell.needs_store) for cell in planned.runnable] == [("unit/test_mx", False)]
    assert planned.gaps == ()
    assert not affects_a_foundation(empty.scope({"ring/torch/__init__.py": "x = 1\n"}))


@pytest.mark.parametrize(
    ("path", "text", "is_gap"),
    [
        ("trainer.py", SUBCLASS, True),
        ("ring/sync.py", "import mxnet as mx\ndef sync(): mx.kv.create()\n", True),
        ("example/train.py", "import mxnet as mx\nmx.kv.create()\n", False),
    ],
)
def test_code_that_no_test_runs_is_named(empty, path, text, is_gap):
    empty.extend_main(PROJECT)
    planned = plan(empty, {path: text})
    [said] = [gap.text for gap in planned.gaps] if is_gap else planned.notes
    assert f"`{path}`" in said
    assert (planned.runnable, bool(planned.gaps)) == ((), is_gap)


TRAINS, MAIN = "mx.gluon.Trainer({}, 'sgd')", "if __name__ == '__main__':\n   "
NAMED_AS_TESTS = {
    "scripts/test_arguments.py": (f"def test(net, data): {TRAINS}\n{MAIN} test(1, 2)", None),
    "scripts/test_printing.py": (f"def test(): print({TRAINS})\n{MAIN} test()", None),
    "scripts/test_options.py": (f"{MAIN} assert {TRAINS}", None),
    "scripts/test_servers.py": (f"{MAIN} mx.kv.create('dist_sync')", None),
    "scripts/test_smoke.py": (f"def test_it(): {TRAINS}", Driver.PYTEST),
    "scripts/test_called.py": (f"def test_it(): assert {TRAINS}\n{MAIN} test_it()", Driver.PYTEST),
    "scripts/test_sums.py": (f"{MAIN} assert mx.kv.create('dist_sync').rank", Driver.SCRIPT),
    "tests/test_raises.py": (f"{MAIN} if {TRAINS}: raise AssertionError", Driver.SCRIPT),
    "tests/test_scores.py": (f"{MAIN} print({TRAINS})", None),
    "tests/test_sizes.py": (f"def test_it(n): assert {TRAINS}\n{MAIN} test_it(1)", Driver.SCRIPT),
    "tests/test_ranks.py": (f"{MAIN} mx.kv.create('dist_sync')", Driver.SCRIPT),
    "tests/test_plugin.py": (f"def test_it(mocker): {TRAINS}", Driver.PYTEST),
    "tests/test_folder.py": (f"def test_it(tmpdir): {TRAINS}\ntest_it('.')", Driver.PYTEST),
}


def test_file_with_no_test_in_it_is_no_cell(empty):
    empty.extend_main(PROJECT)
    files = {path: f"import mxnet as mx\n{text}\n" for path, (text, _) in NAMED_AS_TESTS.items()}
    drivers = {cell.file: cell.driver for cell in plan(empty, files).runnable}
    assert drivers == {path: driver for path, (_, driver) in NAMED_AS_TESTS.items() if driver}
