import pytest

from checks.matrix.plan import affects_a_cell, plan_cells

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
    UNIT: "import common\n",
    "tests/python/gpu/test_kvstore_gpu.py": "",
    "tests/nightly/dist_device_sync_kvstore_horovod.py": "",
    SCRIPT: "add('--type')\nif opt.type == 'step_cpu': pass\nif opt.type == 'init_gpu': pass\n",
}
EVERY_CPU_CELL = ["unit/test_kvstore", "dist/dist_sync_kvstore/step_cpu"]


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
        ({KVSTORE: ""}, EVERY_CPU_CELL),
        ({"python/mxnet/model.py": "def fit(kvstore=1): pass\n"}, EVERY_CPU_CELL),
        ({UNIT: "x = 1\n"}, ["unit/test_kvstore"]),
        ({"tests/python/unittest/common.py": "x = 1\n"}, ["unit/test_kvstore"]),
        ({"tests/conftest.py": "x = 1\n"}, EVERY_CPU_CELL),
        ({"tests/test_new_kvstore.py": ""}, ["unit/test_new_kvstore"]),
        ({"example/train.py": "mx.kv.create()\n"}, []),
    ],
)
def test_cells_that_a_change_needs(repo, files, cells):
    assert [cell.id for cell in plan_cells(repo.scope(files)).runnable] == cells


def test_gpu_cells_block_and_an_untouched_backend_does_not(repo):
    def required(files):
        return {cell.id: cell.required for cell in plan_cells(repo.scope(files)).settled}

    assert required({KVSTORE: ""}) == {
        "gpu/dist_device_sync_kvstore_horovod": False,
        "gpu/dist_sync_kvstore/init_gpu": True,
        "gpu/test_kvstore_gpu": True,
    }
    assert required({"python/mxnet/kvstore/horovod.py": "x = 1"})[
        "gpu/dist_device_sync_kvstore_horovod"
    ]


@pytest.mark.parametrize("moved", [{}, {"tests/python/unittest/parked.py": TREE[UNIT]}])
def test_removing_a_test_file_is_not_green(repo, moved):
    [cell] = plan_cells(repo.scope({UNIT: None, **moved})).settled
    assert (cell.id, cell.is_missing) == ("unit/test_kvstore", True)


def test_any_native_change_beside_a_selected_cell_is_a_gap(repo):
    [gap] = plan_cells(repo.scope({UNIT: "x = 1\n", "src/operator/add.cc": "x"})).gaps
    assert "`src/operator/add.cc`" in gap


def test_kvstore_change_with_no_test_at_all_is_a_gap(empty):
    empty.extend_main({"python/mxnet/__init__.py": "", KVSTORE: ""})
    [gap] = plan_cells(empty.scope({KVSTORE: "x = 1\n"})).gaps
    assert "no kvstore test" in gap
