"""The file in which a new test belongs."""

import pytest

from bot.demo.repository import UNIT_TESTS
from checks.plan.homes import home_for_source, homes

TEST = "import mxnet as mx\ndef test_it():\n    mx.kv.create({!r}).init(0, mx.nd.ones(1))\n"
GPU, NCCL = "tests/python/gpu/test_kvstore_gpu.py", "tests/python/gpu/test_nccl.py"
ASYNC, HOROVOD = "tests/nightly/dist_async_kvstore.py", "tests/nightly/dist_kvstore_horovod.py"
SYNC, FOUND = "tests/nightly/dist_sync_kvstore.py", "tests/python/unittest/test_x.py"
FILES = {
    GPU: TEST.format("device"),
    NCCL: TEST.format("nccl"),
    SYNC: TEST.format("dist_sync"),
    ASYNC: TEST.format("dist_async"),
    HOROVOD: TEST.format("horovod"),
    FOUND: TEST.format("local"),
}


def test_a_test_joins_a_file_that_runs_where_its_store_can(sample):
    scope = sample.scope(FILES)

    def best(store, **wishes):
        return homes(scope, store, **wishes)[0].file

    assert [best("local"), best("device", on_gpu=True)] == [UNIT_TESTS, GPU]
    assert [best("nccl"), best("device+tree")] == [NCCL, GPU]
    assert [best("dist_sync"), best("dist_async"), best("p3")] == [SYNC, ASYNC, SYNC]
    assert [best("local", near=FOUND), best("local", near=GPU)] == [FOUND, UNIT_TESTS]


@pytest.mark.parametrize(
    ("source", "home"),
    [
        ("src/kvstore/comm.h", UNIT_TESTS),
        ("src/kvstore/comm_tree.h", GPU),
        ("src/kvstore/kvstore_dist_server.h", SYNC),
        ("python/mxnet/kvstore/horovod.py", HOROVOD),
    ],
)
def test_a_source_file_is_tested_where_its_name_points(sample, source, home):
    assert home_for_source(sample.scope(FILES), source) == home


def test_no_file_is_named_where_none_can_run_the_store(sample):
    scope = sample.scope({SYNC: None})

    assert home_for_source(scope, "src/kvstore/kvstore_dist.h") is None
