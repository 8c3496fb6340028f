"""Cells that were found by what they run, on real MXNet."""

import re
import textwrap
from pathlib import Path

import pytest

from checks.model.results import Cause, Outcome
from checks.verdict.conclude import Verdict
from tests.support.command import kvbot

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("sandbox")]

FILE, TRAINER = "tests/python/unittest/test_net.py", "python/mxnet/gluon/trainer.py"
STEP = """
@pytest.mark.parametrize("batch", [1, 2])
def test_step(batch):
    weight = mx.gluon.Parameter("weight", shape=(2,))
    weight.initialize("zeros", [mx.cpu(0), mx.cpu(1)])
    for gradient, data in zip(weight.list_grad(), weight.list_data()):
        gradient[:] = 1
    mx.gluon.Trainer([weight], "sgd", {"learning_rate": 1}).step(batch, ignore_stale_grad=True)
    assert weight.data(mx.cpu(0)).asnumpy().tolist() == [-2 / batch] * 2
"""
DOOMED = STEP.replace("test_step", "test_again") + "    assert batch\n"
OTHERS = "".join(f"\ndef test_other_{n}():\n    os._exit(1)\n" for n in range(4))
LARGE = f"import os\n\nimport mxnet as mx\nimport pytest\n{OTHERS}{STEP}{DOOMED}"

REDUCE = 'extern "C" float reduced(float sum, int ranks) {\n  return sum / ranks;\n}\n'
RING = """
    import ctypes
    import os

    import mxnet as mx

    library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libreduce.so"))
    library.reduced.restype = ctypes.c_float


    class Trainer(mx.gluon.Trainer):
        def __init__(self, params):
            super().__init__(params, "sgd", {"learning_rate": 1}, kvstore=None)

        def _allreduce_grads(self):
            for param in self._params:
                param.grad()[:] = library.reduced(ctypes.c_float(param.grad().asscalar()), 2)
"""
RING_TEST = """
    import mxnet as mx
    from ring.trainer import Trainer


    def test_step():
        weight = mx.gluon.Parameter("weight", shape=(1,))
        weight.initialize("zeros")
        with mx.autograd.record():
            loss = weight.data() * 6
        loss.backward()
        Trainer([weight]).step(1)
        assert weight.data().asscalar() == -3
"""
MAKEFILE = (
    "extension:\n\tmkdir -p ring && g++ -shared -fPIC -o ring/libreduce.so native/reduce.cc\n"
)


@pytest.mark.recorded
def test_a_large_file_runs_only_its_store_tests_and_accounts_for_them(sample):
    sample.extend_main({FILE: LARGE})
    edited = LARGE.replace("test_other_0", "other_0").replace(DOOMED, "")
    [cell] = sample.run({FILE: edited}).cells
    assert (cell.outcome, cell.gone) == (Outcome.NOT_RUN, ("test_again[1]", "test_again[2]"))
    assert cell.tests_passed == 2

    fault = sample.read("main", TRAINER).replace("self._scale / batch_size", "self._scale")
    report = sample.run({TRAINER: fault}, "unit/test_net")
    assert [failure.test for failure in report.cells[0].failures] == [
        "test_step[2]",
        "test_again[2]",
    ]
    assert [finding.path for finding in report.failures] == [TRAINER]


def test_the_documented_project_is_built_and_tested(empty):
    page = (Path(__file__).parents[3] / "docs/repository.md").read_text()
    section = page.partition("## A project that uses MXNet")[2]
    [settings] = re.findall(r"```toml\n(.*?)```", section, re.DOTALL)
    files = {"ring/__init__.py": "", "ring/trainer.py": RING, "tests/test_ring.py": RING_TEST}
    files |= {"Makefile": MAKEFILE, "native/reduce.cc": REDUCE}
    empty.extend_main(files | {".kvbot.toml": f"{settings}[coverage]\nenabled = false\n"})
    assert "`ring/libreduce.so`" in kvbot("build", "--repo", empty.path, "--head", "main").stdout

    harmless = {"ring/trainer.py": textwrap.dedent(RING) + "\nRANKS = 2\n"}
    report = empty.run(harmless)
    assert (report.verdict, report.cells[0].tests_passed) == (Verdict.PASSED, 1)

    report = empty.run({"native/reduce.cc": REDUCE.replace("sum / ranks", "sum")})
    [finding] = report.findings
    assert (report.cells[0].cause, finding.path, finding.line) == (Cause.NEW, "native/reduce.cc", 2)

    [finding] = empty.run({"native/reduce.cc": REDUCE.replace("/ ranks", "/ size")}).findings
    assert (finding.rule, finding.path, finding.line) == ("build-failure", "native/reduce.cc", 2)

    report = empty.run({"native/unused.cc": "int unused;\n"})
    assert report.verdict is Verdict.INCOMPLETE and "`native/unused.cc`" in report.gaps[0].text
