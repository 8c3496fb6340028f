"""No card is needed: a script answers for `nvidia-smi`, and files stand for the devices."""

import os
import threading

import pytest

from checks.config import BuildSection, Config
from checks.model.cells import Cell
from checks.model.results import Cause, Outcome
from checks.sandbox.gpus import Card, device_mounts, find_cards, make_uvm_device, visible_cards
from checks.sandbox.pool import Pool
from checks.verdict.conclude import Verdict

V100, A10 = "0, GPU-aa, 7.0, Tesla V100", "1, GPU-bb, 8.6, NVIDIA A10"
H100 = "2, GPU-cc, 9.0, NVIDIA H100"
CARDS = [Card(index, f"GPU-{index}", (8, 0), "A100") for index in range(3)]


@pytest.fixture
def machine_with(tmp_path, monkeypatch):
    def install(*rows):
        program = tmp_path / "nvidia-smi"
        program.write_text("#!/bin/sh\n" + "".join(f"echo '{row}'\n" for row in rows))
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    return install


@pytest.mark.parametrize(
    ("visible", "uuids"),
    [(None, ["GPU-aa", "GPU-bb"]), ("1", ["GPU-bb"]), ("GPU-a,-1,1", ["GPU-aa"]), ("", [])],
)
def test_usable_cards(machine_with, monkeypatch, visible, uuids):
    machine_with(V100, A10, H100)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    assert [card.uuid for card in find_cards(Config()).usable] == uuids


def test_card_that_the_wheel_has_no_code_for_is_named(machine_with):
    machine_with(H100)
    assert "`NVIDIA H100` (compute capability 9.0)" in find_cards(Config()).shortage
    assert len(find_cards(Config(build=BuildSection(command="make"))).usable) == 1


@pytest.mark.parametrize(
    ("visible", "device", "said"),
    [
        ("1", "null", "Put UUIDs"),
        ("MIG-cc", "null", "MIG is not supported"),
        ("GPU-bb", "nvidia-caps", "MIG is not supported"),
        ("GPU-aa", "dxg", "WSL is not supported"),
    ],
)
def test_what_is_refused_by_name(machine_with, monkeypatch, tmp_path, visible, device, said):
    machine_with(
        V100, A10, "GPU 1: NVIDIA A10 (UUID: GPU-bb)", "  MIG 1g.5gb Device 0: (UUID: MIG-cc)"
    )
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.delenv("CUDA_DEVICE_ORDER", raising=False)
    (tmp_path / "dev" / device).mkdir(parents=True)
    assert said in visible_cards(tmp_path).cause


def test_driver_that_cannot_tell_a_cards_capability_is_asked_without_it(machine_with, tmp_path):
    machine_with()
    (tmp_path / "nvidia-smi").write_text(
        '#!/bin/sh\ncase "$1" in *compute_cap*) echo not a valid field; exit 2;; esac\n'
        "echo 0, GPU-aa, Tesla T4\n"
    )
    assert [(card.uuid, card.name) for card in find_cards(Config()).usable] == [
        ("GPU-aa", "Tesla T4")
    ]


def test_uvm_device_is_made_only_if_it_is_missing(machine_with, tmp_path):
    machine_with()
    (tmp_path / "dev").mkdir()
    (tmp_path / "nvidia-modprobe").write_text(
        f'#!/bin/sh\necho "$@" >> {tmp_path}/dev/nvidia-uvm\n'
    )
    (tmp_path / "nvidia-modprobe").chmod(0o755)
    for _ in range(2):
        make_uvm_device(tmp_path)
    assert (tmp_path / "dev/nvidia-uvm").read_text() == "-u -c=0\n"


def test_broken_driver_is_quoted(machine_with):
    machine_with("Failed to initialize NVML")
    assert "`Failed to initialize NVML`" in find_cards(Config()).shortage


def test_only_a_cells_own_card_is_bound(tmp_path):
    for name in ("nvidiactl", "nvidia0", "nvidia5"):
        (tmp_path / "dev").mkdir(exist_ok=True)
        (tmp_path / "dev" / name).touch()
    facts = tmp_path / "proc/driver/nvidia/gpus/0000:3b:00.0/information"
    facts.parent.mkdir(parents=True)
    facts.write_text("Model: \t\t A100\nGPU UUID: \t GPU-0\nDevice Minor: \t 5\n")
    mounts = device_mounts(CARDS[:1], tmp_path)
    assert [str(m.inside) for m in mounts if m.is_device] == ["/dev/nvidiactl", "/dev/nvidia5"]
    assert device_mounts([], tmp_path) == []


@pytest.mark.parametrize(
    ("cores", "megabytes", "gpus", "fits"),
    [(2, 9000, 1, True), (2, 9000, 2, False), (1, 9000, 1, False), (2, 100, 1, False)],
)
def test_second_cell_waits_unless_there_is_room(cores, megabytes, gpus, fits):
    pool, second, entered = Pool(cores, megabytes, CARDS), [], threading.Event()

    def run_second():
        with pool.lease(Cell("gpu/b", "", gpus=gpus)) as cards:
            second.extend(cards)
            entered.set()

    with pool.lease(Cell("gpu/a", "", gpus=2)) as first:
        threading.Thread(target=run_second).start()
        assert entered.wait(10 if fits else 0.1) is fits
        assert set(first).isdisjoint(second)
    assert entered.wait(10)


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_emulation_can_fail_a_change_but_never_pass_it(sample, machine_with):
    machine_with()
    text = """
        import mxnet as mx

        def test_sum():
            devices = [mx.gpu(index) for index in range(mx.context.num_gpus())]
            store, out = mx.kv.create("device"), mx.nd.zeros(2, devices[-1])
            store.init(0, out)
            store.push(0, [mx.nd.ones(2, device) for device in devices])
            store.pull(0, out=out)
            assert out.asnumpy().tolist() == [len(devices)] * 2
    """
    sample.extend_main({"tests/gpu/test_kvstore_gpu.py": text})
    report = sample.run(sample.harmless_change(), "gpu/*")
    [cell] = report.cells
    assert (report.verdict, cell.outcome, cell.emulated) == (
        Verdict.INCOMPLETE,
        Outcome.NOT_RUN,
        True,
    )
    assert "1 test passed" in cell.reason
    report = sample.run(sample.push_starting_with("value = value[:1]"), "gpu/*")
    assert (report.verdict, report.cells[0].cause) == (Verdict.FAILED, Cause.NEW)
