"""A stand-in answers for the driver, and a script for `nvidia-smi`."""

import os
import threading
from dataclasses import replace

import pytest

from bot.cli.doctor.machine import sandbox_cure
from checks.config import RunnerSection
from checks.config.loading import ConfigFile
from checks.model.results import Outcome
from checks.prepare import cuda
from checks.sandbox.card_proof import CardError, CardProof
from checks.sandbox.gpus import Card
from checks.sandbox.interpreter import Interpreter
from checks.verdict.conclude import Verdict
from tests.support.bot import wait_for
from tests.support.command import kvbot
from tests.support.driver import StandInDriver
from tests.support.project import GPU_TESTS, PROJECT, Gate, checking

CARDS = [Card(0, "GPU-aa", (8, 0), "Stand-in")]


@pytest.fixture
def driver(tmp_path):
    return StandInDriver(tmp_path / "driver")


@pytest.fixture
def proof(driver, sandbox, runtime):
    settings = RunnerSection(libraries=(str(driver.folder),))
    return CardProof(Interpreter(sandbox, runtime, settings, lambda: False), CARDS)


@pytest.mark.parametrize(
    ("fault", "cure"),
    [("busy", "End the other programs"), ("no uvm", "nvidia-modprobe"), ("gone", "reset the card")],
)
def test_each_fault_is_named_with_its_cure(proof, driver, fault, cure):
    proof.run()
    driver.fail(fault)
    with pytest.raises(CardError, match=cure):
        proof.run()


@pytest.mark.long
def test_library_that_cannot_use_the_cards_fails_the_proof(proof):
    with pytest.raises(CardError, match="MXNetError"):
        replace(proof, uses_mxnet=True).run()


@pytest.mark.long
@pytest.mark.parametrize("mid_run", [False, True])
def test_cards_that_fail_are_the_runners_error(
    empty, driver, runtime, sandbox, tmp_path, monkeypatch, mid_run
):
    (driver.folder / "nvidia-smi").write_text("#!/bin/sh\necho '0, GPU-aa, 8.0, Stand-in'\n")
    (driver.folder / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{driver.folder}:{os.environ['PATH']}")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-aa")
    # The CPU wheel stands in for an environment whose library links to CUDA.
    monkeypatch.setattr(cuda, "needed_libraries", lambda path: ["libcuda.so.1"])
    gate = Gate(tmp_path / "gate")
    text = f'[runner]\nlibraries = ["{driver.folder}"]\nmounts = ["{tmp_path / "gate"}"]'
    request = {"operator": ConfigFile("KVBOT_CONFIG", text, is_operators=True)}
    request["python"] = str(runtime.root / runtime.executable)

    def lose_the_card():
        wait_for(gate.holds_a_cell)
        driver.fail("gone")
        gate.open()

    empty.extend_main(PROJECT)
    if mid_run:
        threading.Thread(target=lose_the_card).start()
    else:
        driver.fail("busy")
    head = empty.propose({GPU_TESTS: gate.test() if mid_run else checking("assert False")})
    report = empty.review(head, **request)
    [cell] = report.cells
    assert (report.verdict, cell.outcome, report.failures) == (
        Verdict.INCOMPLETE,
        Outcome.ERROR,
        (),
    )
    assert cell.reason.startswith("The runner's GPUs do not work")


@pytest.mark.parametrize(
    ("name", "text", "cure"),
    [
        ("self/mountinfo", "1 2 0:5 /x /proc/driver/nvidia/params ro", "nvidia-cdi-refresh.env"),
        ("sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "bwrap-userns-restrict"),
        ("sys/kernel/apparmor_restrict_unprivileged_userns", "0\n", "docs/service.md"),
    ],
)
def test_doctor_knows_what_stops_the_sandbox(tmp_path, name, text, cure):
    (path := tmp_path / "proc" / name).parent.mkdir(parents=True)
    path.write_text(text)
    assert cure in sandbox_cure(tmp_path)


def test_doctor_gives_a_way_past_an_old_bubblewrap(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho '    --unshare-user'\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "micromamba create" in sandbox_cure(tmp_path)


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_trial_of_the_gpu_cells_reports_the_machine_and_each_cell(driver, runtime, tmp_path):
    """The CPU wheel cannot use the stand-in's card, so the trial is incomplete."""
    refused = kvbot("try-gpus", CUDA_VISIBLE_DEVICES="")
    assert (refused.returncode, refused.stdout) == (3, "") and "no GPU" in refused.stderr

    (driver.folder / "nvidia-smi").write_text("#!/bin/sh\necho '0, GPU-aa, 8.0, Stand-in'\n")
    (driver.folder / "nvidia-smi").chmod(0o755)
    off = '[cells."conformance/*"]\nenabled = false\n'
    (settings := tmp_path / "operator.toml").write_text(
        f'{off}[cells."conformance/gpu/local"]\nenabled = true\n'
    )
    done = kvbot(
        *("try-gpus", "--python", runtime.root / runtime.executable),
        PATH=f"{driver.folder}:{os.environ['PATH']}",
        CUDA_VISIBLE_DEVICES="GPU-aa",
        KVBOT_CONFIG=str(settings),
    )
    assert done.returncode == 3, done.stdout + done.stderr
    for words in (
        "- MXNet: 1.9.1",
        "Stand-in",
        "| `conformance/gpu/local` | not run",
        "finds no GPU",
    ):
        assert words in done.stdout
