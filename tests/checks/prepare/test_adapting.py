"""A fork whose Python calls C functions of its own, on the wheel's library."""

import pytest

from checks.model.judgements import Missing, Passed
from checks.verdict.conclude import Verdict

pytestmark = pytest.mark.recorded
BASE, CALL = "python/mxnet/base.py", "check_call(_LIB.MXOwnStart(\n1))\n"
TEST = "import mxnet as mx\ndef test_own():\n    mx.kv.create()\n    mx.base._LIB.MXOwnStart(2)\n"


@pytest.fixture
def fork(sample):
    header = "MXNET_DLL int MXOwnStart(int how);\nMXNET_DLL int MXUnused();\n"
    files = {BASE: sample.read("main", BASE) + CALL, "include/mxnet/c_api.h": header}
    sample.extend_main({**files, "tests/test_kvstore_own.py": TEST})
    return sample


def test_it_loads_and_only_a_test_that_needs_the_function_is_incomplete(fork):
    report = fork.run(fork.harmless_change(), "unit/*")

    assert {cell.id: cell.judgement for cell in report.cells} == {
        "unit/test_kvstore": Passed.TESTS,
        "unit/test_kvstore_own": Missing.UNKNOWN_CAUSE,
    }
    assert any("lacks `MXOwnStart`, which" in note for note in report.notes)


def test_a_change_to_the_call_is_no_pass(fork):
    edited = fork.read("main", BASE).replace(CALL, CALL.replace("1", "0"))

    report = fork.run({BASE: edited}, "unit/test_kvstore")

    assert report.verdict is Verdict.INCOMPLETE
    assert "changes a call of `MXOwnStart`" in report.gaps[0].text
