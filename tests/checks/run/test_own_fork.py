"""A fork's own store, compression, roles and launch command, on real MXNet."""

import pytest

from bot.demo.repository import KVSTORE
from checks.model.judgements import Excused, Failed, Missing, Passed
from tests.support.fork import HUB, SETTINGS, STORE, edited, make_fork

pytestmark = pytest.mark.recorded
SUITE, TRAINING = "conformance/relay", "conformance/training/relay"
COMPRESSION = "conformance/compression/sign/relay"


def judgements(report):
    return {cell.id: cell.judgement for cell in report.cells}


def test_a_sound_change_passes_all_the_cells_of_the_forks_own(sample):
    make_fork(sample)
    change = edited(sample, STORE, "sum(array", "0 + sum(array")

    report = sample.run(change, SUITE, TRAINING, COMPRESSION)

    assert len(SETTINGS.strip().splitlines()) <= 20
    assert judgements(report) == dict.fromkeys((SUITE, TRAINING, COMPRESSION), Passed.TESTS)
    assert all(cell.tests_passed >= 6 for cell in report.cells)


@pytest.mark.parametrize(
    ("cell", "path", "old", "new"),
    [
        pytest.param(SUITE, STORE, "self.rank == 0", "self.rank == 1", id="store"),
        pytest.param(COMPRESSION, STORE, "owed - sent", "0 * sent", id="compression"),
        pytest.param(TRAINING, HUB, "parts[1:]", "parts[2:]", id="role"),
    ],
)
def test_a_fault_in_what_the_fork_adds_is_blamed_at_its_line(sample, cell, path, old, new):
    make_fork(sample)
    change = edited(sample, path, old, new)

    report = sample.run(change, cell)

    assert judgements(report) == {cell: Failed.NEW}
    [finding] = [finding for finding in report.findings if finding.category == "failure"]
    assert finding.path == path and new in change[path].split("\n")[finding.line - 1]


FACTORY = """
KVStore* KVStore::Create(const char *tname) {
  if (has("dist")) return new KVStoreDist();
  if (has("ring")) return new KVStoreRing();
  return new KVStoreLocal();
}
"""


@pytest.mark.parametrize(
    ("files", "settings", "judgement"),
    [
        pytest.param({}, "[stores.ring]", Missing.EMPTY, id="configured"),
        pytest.param({"src/kvstore/kvstore.cc": FACTORY}, "", Excused.OPTIONAL, id="found"),
    ],
)
def test_a_store_that_mxnet_takes_for_local_is_no_pass(sample, files, settings, judgement):
    sample.extend_main({**files, ".kvbot.toml": f"{settings}\n[coverage]\nenabled = false\n"})

    [cell] = sample.run(sample.harmless_change(), "conformance/ring").cells

    assert cell.judgement is judgement and "has no `ring` store" in cell.reason


LAUNCH = """
export DMLC_NUM_WORKER=2 DMLC_NUM_SERVER=1 DMLC_PS_ROOT_URI=127.0.0.1 DMLC_PS_ROOT_PORT=9091
export DMLC_NODE_HOST=127.0.0.1
DMLC_ROLE=scheduler python -c "import mxnet" &
DMLC_ROLE=server python -c "import mxnet" &
DMLC_ROLE=worker python tools/worker.py &
DMLC_ROLE=worker python tools/worker.py &
sleep 1; wait; exit 0
"""
WORKER = """
import mxnet as mx

kv, out = mx.kv.create("dist_sync"), mx.nd.zeros(2)
kv.init(0, out)
kv.push(0, mx.nd.ones(2))
kv.pull(0, out=out)
assert out.asnumpy().tolist() == [2, 2]
"""
COMMAND = """
[paths]
checkout = ["/python/", "/tools/"]
[cells."dist/launch"]
command = "sh scripts/launch.sh"
"""


@pytest.fixture
def launching(sample):
    sample.extend_main({"scripts/launch.sh": LAUNCH, "tools/worker.py": WORKER})
    sample.configure(COMMAND)
    return sample


def test_a_launch_command_is_blamed_though_it_hides_its_workers_error(launching):
    report = launching.run(launching.push_starting_with("value = value * 2"), "dist/launch")

    [cell] = report.cells
    assert cell.judgement is Failed.NEW and "AssertionError" in cell.failures[0].error
    assert KVSTORE in [finding.path for finding in report.findings if finding.level == "error"]


@pytest.mark.parametrize(
    ("script", "outcome", "said"),
    [
        pytest.param("true", "not_run", "never loaded MXNet", id="nothing"),
        pytest.param(
            "python -c 'import mxnet; mxnet.kv.create(); raise SystemExit(4)' & wait",
            "failed",
            "exited with status 4",
            id="hidden status",
        ),
    ],
)
def test_a_launch_command_that_only_exits_well_is_no_pass(launching, script, outcome, said):
    [cell] = launching.run({"scripts/launch.sh": script}, "dist/launch").cells

    assert cell.outcome == outcome and said in cell.reason
