"""The simulator's library, called directly. Those with MXNet on it need the CUDA runtime."""

import ctypes
import itertools
import math
import struct
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.demo.repository import KVSTORE, UNIT_TESTS, faulty_change
from checks.model.behaviours import Proof
from checks.model.errors import RunnerError
from checks.model.results import Outcome
from checks.plan.planner import Hardware, plan_cells
from checks.runtimes.simulator import LINKS_VARIABLE, SIMULATOR, ensure_simulator, links
from checks.verdict.conclude import Verdict
from tests.support.sample import CACHE

TYPES = {"B": 0, "i": 2, "q": 4, "e": 6, "f": 7, "d": 8}
SIMULATE = "[gpu]\nsimulate = true\n"
DEVICE_TEST = "tests/python/gpu/test_device.py"
THROUGH_THE_TREE = """
    import mxnet as mx

    def test_sum(monkeypatch):
        monkeypatch.setenv("MXNET_KVSTORE_USETREE", "1")
        for count in range(1, 1 + mx.context.num_gpus()):
            store, devices = mx.kv.create("device"), [mx.gpu(n) for n in range(count)]
            outputs = [mx.nd.zeros(4, device) for device in devices]
            store.init(0, outputs[0])
            store.push(0, [mx.nd.ones(4, device) for device in devices])
            store.pull(0, out=outputs)
            assert [out.asnumpy().tolist() for out in outputs] == [[count] * 4] * count
"""


@pytest.fixture(scope="module")
def library():
    return ctypes.CDLL(str(ensure_simulator(CACHE) / SIMULATOR))


def all_reduce(library, kind, rows, root):
    """Each row is one rank's. Gives what each rank has after a reduction and a broadcast."""
    ranks, layout = len(rows), f"{len(rows[0])}{kind}"
    communicators = (ctypes.c_void_p * ranks)()
    library.ncclCommInitAll(communicators, ranks, (ctypes.c_int * ranks)(*range(ranks)))
    buffers = [ctypes.create_string_buffer(struct.pack(layout, *row)) for row in rows]
    count, own = ctypes.c_size_t(len(rows[0])), list(map(ctypes.c_void_p, communicators))
    library.ncclGroupStart()
    for rank, buffer in enumerate(buffers):
        target = buffer if rank == root else None
        library.ncclReduce(buffer, target, count, TYPES[kind], 0, root, own[rank], None)
    for rank, buffer in enumerate(buffers):
        library.ncclBcast(buffer, count, TYPES[kind], root, own[rank], None)
    library.ncclGroupEnd()
    return [struct.unpack_from(layout, buffer) for buffer in buffers]


@pytest.mark.parametrize("kind", TYPES)
def test_every_rank_gets_the_sum(library, kind):
    for ranks in range(1, 9):
        rows = [(rank, 1, 2 * rank) for rank in range(ranks)]
        total = tuple(map(sum, zip(*rows, strict=True)))
        assert all_reduce(library, kind, rows, ranks - 1) == [total] * ranks


@given(
    st.floats(width=16, allow_nan=False), st.floats(width=16, allow_infinity=False, allow_nan=False)
)
def test_halves_are_rounded_as_python_rounds_them(library, one, other):
    [(single,)] = [struct.unpack("f", struct.pack("f", one + other))]
    overflows = abs(single) >= 65_520
    wanted = (
        (math.copysign(math.inf, single),)
        if overflows
        else struct.unpack("e", struct.pack("e", single))
    )
    assert all_reduce(library, "e", [(one,), (other,)], 0) == [wanted] * 2


def test_call_that_would_hang_the_real_library_aborts(library):
    program = f"""
from ctypes import *
nccl, communicators = CDLL({library._name!r}), (c_void_p * 2)()
nccl.ncclCommInitAll(communicators, 2, (c_int * 2)(0, 1))
nccl.ncclGroupStart()
nccl.ncclBcast(None, c_size_t(0), 7, 0, c_void_p(communicators[0]), None)
nccl.ncclGroupEnd()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, "without every rank" in done.stderr) == (-6, True)


@pytest.mark.parametrize(
    ("topology", "total"), [("pcie", 0), ("pairs", 1), ("cube-mesh", 6), ("switch", 7)]
)
def test_each_device_has_its_topologys_links(library, monkeypatch, topology, total):
    monkeypatch.setenv(LINKS_VARIABLE, links(topology))
    rank, ranks = ctypes.c_int(), {}
    for pair in itertools.permutations(range(8), 2):
        assert library.cudaDeviceGetP2PAttribute(ctypes.byref(rank), 1, *pair) == 0
        ranks[pair] = rank.value
    assert all(ranks[a, b] == ranks[b, a] for a, b in ranks)
    assert {sum(ranks[pair] for pair in ranks if pair[0] == n) for n in range(8)} == {total}


def test_missing_compiler_gets_one_line(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RunnerError, match=r"^`gpu.simulate` needs a C compiler\. Run .*$"):
        ensure_simulator(tmp_path)


@pytest.mark.parametrize(("gpus", "simulated"), [(0, 7), (1, 1), (2, 0)])
def test_only_cells_that_lack_cards_are_simulated(sample, gpus, simulated):
    sample.extend_main({".kvbot.toml": SIMULATE})
    plan = plan_cells(sample.scope(sample.harmless_change()), Hardware(gpus), ["conformance/gpu/*"])
    assert (len(plan.runnable), plan.blocked) == (7, ())
    assert [cell.emulated for cell in plan.runnable if cell.topology] == [True] * simulated


@pytest.mark.cuda
def test_simulation_fails_a_change_and_never_passes_it(sample, sandbox):
    sample.configure(SIMULATE)
    sample.extend_main({DEVICE_TEST: THROUGH_THE_TREE})
    cells = ("gpu/*", "conformance/gpu/nccl")
    report = sample.run(sample.harmless_change(), *cells)
    assert [(c.outcome, c.emulated, c.is_missing) for c in report.cells] == [
        (Outcome.NOT_RUN, True, True)
    ] * 2
    assert all(cell.tests_passed for cell in report.cells)
    broken = sample.push_starting_with("if isinstance(value, list):", "    value = value[:7]")
    report = sample.run(broken, *cells)
    assert (report.verdict, [cell.is_blamed for cell in report.cells]) == (
        Verdict.FAILED,
        [True] * 2,
    )
    assert {finding.path for finding in report.failures} == {KVSTORE}


@pytest.mark.cuda
def test_tree_is_measured_and_its_generated_test_is_run(sample, sandbox):
    sample.measure_coverage(SIMULATE)
    source = "// USETREE\nvoid Reduce() {{\n  Sum({});\n}}\n"
    sample.extend_main({DEVICE_TEST: THROUGH_THE_TREE, "src/kvstore/comm_tree.h": source.format(1)})
    sparse_only = faulty_change(sample)[UNIT_TESTS].replace("rowids", "row_ids")
    files = {"src/kvstore/comm_tree.h": source.format(2), UNIT_TESTS: sparse_only}
    report = sample.run(files, "gpu/*", "unit/*")
    states = {
        entry.data: entry.state
        for entry in report.coverage.behaviours
        if (entry.store, entry.operation) == ("device+tree", "push")
    }
    assert states == {"dense_small": "checked", "dense_large": "missing"}
    offered = {f.test.name: f.test.proof for f in report.findings if f.test}
    assert offered["test_dense_push_pull_device_tree"] is Proof.EMULATED
