import pytest

from checks.plan.planner import Hardware, affects_a_cell, plan_cells
from checks.review.reporting import with_plan
from checks.verdict.report import Report

KVSTORE = "python/mxnet/kvstore/kvstore.py"
UNIT = "tests/python/unittest/test_kvstore.py"
SCRIPT = "tests/nightly/dist_sync_kvstore.py"
C_API = "int MXKVStorePush() {\n  push();\n}\n\nint MXSymbolFree() {\n  free();\n}\n"
TREE = {
    "python/mxnet/__init__.py": "",
    "python/mxnet/model.py": "def fit(kvstore): pass\n",
    "python/mxnet/metric.py": "# Not kvstore.\n",
    KVSTORE: "class KVStore: pass\n",
    "src/c_api/c_api.cc": C_API,
    ".kvbot.toml": '[cells."conformance/*"]\nenabled = false\n',
    UNIT: "import common\n",
    "tests/python/gpu/test_kvstore_gpu.py": "",
    "tests/nightly/dist_device_sync_kvstore_byteps.py": "",
    SCRIPT: "add('--type')\nif opt.type == 'step_cpu': pass\nif opt.type == 'init_gpu': pass\n",
}
EVERY_CELL = [
    "unit/test_kvstore",
    "dist/dist_sync_kvstore/step_cpu",
    "gpu/dist_sync_kvstore/init_gpu",
    "gpu/test_kvstore_gpu",
]


def plan(scope, gpus=0, only=()):
    return plan_cells(scope, Hardware(gpus), only)


@pytest.fixture
def repo(empty):
    empty.extend_main(TREE)
    return empty


@pytest.mark.parametrize(
    ("files", "relevant"),
    [
        ({"README.md": "kvstore"}, False),
        ({"docs/kvstore.md": "x"}, False),
        ({"src/kvstore/README.md": "x"}, False),
        ({"python/mxnet/metric.py": "# Still not kvstore.\nx = 1\n"}, False),
        ({"src/operator/add.cc": "x"}, False),
        ({"src/c_api/c_api.cc": C_API.replace("free()", "release()")}, False),
        ({"src/c_api/c_api.cc": C_API.replace("push()", "send()")}, True),
        ({"src/kvstore/comm.h": "x"}, True),
        ({"python/mxnet/model.py": "def fit(): pass\n"}, True),
        ({"example/train.py": "store = mx.kv.create()\n"}, True),
        ({UNIT: None}, True),
        ({"tests/conftest.py": "x = 1\n"}, True),
        ({"tests/python/unittest/common.py": "x = 1\n"}, True),
        ({"tests/python/train/common.py": "x = 1\n"}, False),
    ],
)
def test_what_touches_kvstore(repo, files, relevant):
    scope = repo.scope(files)
    assert (scope.touches_kvstore or affects_a_cell(scope)) is relevant


@pytest.mark.parametrize(
    ("files", "cells"),
    [
        ({KVSTORE: ""}, [*EVERY_CELL[:2], "bench/local", *EVERY_CELL[2:]]),
        ({UNIT: "x = 1\n"}, ["unit/test_kvstore"]),
        ({"tests/python/unittest/common.py": "x = 1\n"}, ["unit/test_kvstore"]),
        ({"tests/conftest.py": "x = 1\n"}, EVERY_CELL),
        ({"tests/test_new_kvstore.py": ""}, ["unit/test_new_kvstore"]),
        ({"example/train.py": "mx.kv.create()\n"}, []),
    ],
)
def test_cells_that_a_change_needs(repo, files, cells):
    assert [cell.id for cell in plan(repo.scope(files)).runnable] == cells


@pytest.mark.parametrize(
    ("code", "helper", "is_needed"),
    [
        ("mx.kv.create()", "mx.gluon.Trainer()", False),
        ("mx.gluon.Trainer()", "", True),
        ("mx.mod.BucketingModule()", "", True),
        ("from mxnet import kv, model", "", True),
        ("import helper", "mx.gluon.Trainer()", True),
    ],
)
def test_script_that_trains_nothing_is_not_run_for_a_client(repo, code, helper, is_needed):
    repo.extend_main({SCRIPT: TREE[SCRIPT] + code, "tests/nightly/helper.py": helper})
    planned = plan(repo.scope({"python/mxnet/model.py": "def fit(kvstore=1): pass\n"}))
    expected = EVERY_CELL if is_needed else [EVERY_CELL[0], EVERY_CELL[-1]]
    assert [cell.id for cell in planned.runnable] == expected


def blocked(scope, gpus=0):
    return with_plan(scope, Report("a", "b", True), plan(scope, gpus), ()).cells


def test_backend_that_cannot_run_blocks_only_a_change_to_it(repo):
    def required(files):
        return {cell.id: cell.required for cell in blocked(repo.scope(files))}

    byteps = "gpu/dist_device_sync_kvstore_byteps"
    assert required({KVSTORE: ""}) == {byteps: False}
    assert required({"python/mxnet/kvstore/byteps.py": "x = 1"}) == {byteps: True}


@pytest.mark.parametrize(
    ("gpus", "emulated", "left_out"),
    [
        (
            0,
            ["init_gpu", "test_kvstore_gpu"],
            ["local", "device", "tree", "nccl", "dist_device_sync", "local", "dist_device_sync"],
        ),
        (1, ["init_gpu"], ["tree"]),
        (2, [], []),
    ],
)
def test_gpu_cells_are_emulated_only_where_that_can_show_something(repo, gpus, emulated, left_out):
    repo.extend_main(
        {".kvbot.toml": None, "tests/nightly/dist_device_sync_kvstore_byteps.py": None}
    )
    planned = plan(scope := repo.scope({KVSTORE: ""}), gpus)
    assert [c.id.rpartition("/")[2] for c in planned.runnable if c.emulated] == emulated
    assert [c.id.rpartition("/")[2] for c in blocked(scope, gpus) if c.is_missing] == left_out


def test_every_cell_has_its_reason(repo):
    choices = {choice.id: choice for choice in plan(repo.scope({UNIT: "x = 1\n"})).choices}
    assert [name for name, choice in choices.items() if choice.selected] == ["unit/test_kvstore"]
    assert "switches it off" in choices["conformance/local"].reason
    assert all(choice.reason for choice in choices.values())


def test_configuration_adds_and_overrides_cells(repo):
    settings = """
        [cells."dist/*"]
        workers = 3
        environment = { A = "1" }

        [cells."dist/own"]
        file = "tools/check.py"
        args = ["--quick"]
        environment = { B = "2" }
        timeout_seconds = 5
    """
    repo.extend_main({".kvbot.toml": settings, "tools/check.py": ""})
    [cell] = plan(repo.scope({"tools/check.py": "x = 1\n"})).runnable
    assert (cell.id, cell.args, cell.workers, cell.servers) == ("dist/own", ("--quick",), 3, 2)
    assert (dict(cell.environment), cell.limits.timeout_seconds) == ({"A": "1", "B": "2"}, 5)


@pytest.mark.parametrize(
    ("files", "forked"),
    [
        ({KVSTORE: "class KVStore:\n    pass\n    def push(self): pass\n"}, True),
        ({KVSTORE: TREE[KVSTORE] + "start()\n"}, False),
        ({"python/mxnet/kvstore/kvstore_server.py": "def run(): pass\n"}, False),
        ({"src/kvstore/comm.h": "x"}, True),
        ({SCRIPT: "os.environ['A'] = '1'\nimport mxnet\n"}, False),
    ],
)
def test_roles_are_forked_unless_start_up_matters(repo, files, forked):
    assert [cell.forked for cell in plan(repo.scope(files), only=["dist/*"]).runnable] == [forked]


@pytest.mark.parametrize(
    ("path", "forked"), [("src/kvstore/comm.h", True), ("src/engine/engine.cc", False)]
)
def test_library_that_is_built_is_forked_unless_more_than_kvstore_changed(repo, path, forked):
    repo.extend_main({".kvbot.toml": '[build]\ncommand = "make"\n'})
    [cell] = plan(repo.scope({path: "int x;"}), only=["dist/*"]).runnable
    assert cell.forked == forked


@pytest.mark.parametrize(
    ("text", "others", "forked"),
    [
        ("import os, helper\nimport mxnet\nos.environ['A'] = '1'\n", {}, True),
        ("import os\nos.environ['A'] = '1'\nimport mxnet\n", {}, False),
        ("import sys\nsys.modules['scipy'] = None\nimport mxnet\n", {}, False),
        ("def test_a():\n    import mxnet\n", {}, False),
        ("import mxnet, os\nos.environ['MXNET_ENGINE_TYPE'] = 'NaiveEngine'\n", {}, False),
        ("import mxnet\n", {"conftest.py": "import os\nos.environ['A'] = '1'\n"}, False),
        ("import helper\nimport mxnet\n", {"tests/helper.py": "os.putenv('A', '1')\n"}, False),
    ],
)
def test_single_process_is_forked_only_if_nothing_comes_before_its_import(
    repo, text, others, forked
):
    [cell] = plan(repo.scope({UNIT: text, **others}), only=["unit/test_kvstore"]).runnable
    assert cell.forked == forked


@pytest.mark.parametrize("moved", [{}, {"tests/python/unittest/parked.py": TREE[UNIT]}])
def test_removing_a_test_file_is_not_green(repo, moved):
    [cell] = blocked(repo.scope({UNIT: None, **moved}))
    assert (cell.id, cell.is_missing) == ("unit/test_kvstore", True)


def test_any_native_change_beside_a_selected_cell_is_a_gap(repo):
    [gap] = plan(repo.scope({UNIT: "x = 1\n", "src/operator/add.cc": "x"})).gaps
    assert "`src/operator/add.cc`" in gap.text


def test_kvstore_change_with_no_test_at_all_is_a_gap(empty):
    empty.extend_main(
        {path: TREE[path] for path in ("python/mxnet/__init__.py", KVSTORE, ".kvbot.toml")}
    )
    [gap] = plan(empty.scope({KVSTORE: "x = 1\n"})).gaps
    assert "no kvstore test" in gap.text
