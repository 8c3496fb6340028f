"""Trees of other lines, and environments of the user's own."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from bot.demo import repository
from checks.model.errors import RunnerError
from checks.model.results import Cause, Outcome
from checks.mxnet.versions import VERSIONS
from checks.runtimes.environment import open_environment
from checks.runtimes.install import ensure_runtime
from checks.verdict.conclude import Verdict
from tests.support.command import assert_one_line_error, kvbot
from tests.support.sample import CACHE, UNUSED

pytestmark = pytest.mark.usefixtures("sandbox")

LIBINFO, OLD_KVSTORE = "python/mxnet/libinfo.py", "python/mxnet/kvstore.py"
STRAY = """\
import threading
import mxnet as mx

def test_updater():
    store = mx.kv.create()
    store.init(0, mx.nd.ones(2))
    store._set_updater(lambda *arrays: 1 / 0)
    store.push(0, mx.nd.ones(2))

def test_thread():
    thread = threading.Thread(target=lambda: [][0])
    thread.start()
    thread.join()

def test_after():
    assert mx.kv.create().rank == 0
"""


def declaring(sample, version):
    sample.extend_main({LIBINFO: sample.read("main", LIBINFO).replace('"1.9.1"', f'"{version}"')})
    return sample


@pytest.fixture
def oldest(empty):
    """The Python of the oldest line's wheel, as a repository."""
    try:
        runtime = ensure_runtime(CACHE, "1.3.0", print)
    except RunnerError as error:
        if "needs Python" not in str(error):
            raise
        pytest.skip(str(error))
    repository.commit_base(empty, runtime.root / runtime.package, "[coverage]\nenabled = false\n")
    return empty


@pytest.mark.long
def test_suite_passes_on_the_oldest_line_and_catches_a_fault_there(oldest):
    text = oldest.read("main", OLD_KVSTORE)
    report = oldest.run({OLD_KVSTORE: text + UNUSED}, "conformance/device", "*/dist_sync/lowered")
    assert (report.verdict, {c.outcome for c in report.cells}) == (Verdict.PASSED, {Outcome.PASSED})
    assert "1.3.0 wheel" in report.notes[0]
    broken = text.replace("ctypes.c_int(priority)", "ctypes.c_int(0)")
    assert oldest.run({OLD_KVSTORE: broken}, "conformance/local").cells[0].cause is Cause.NEW


@pytest.mark.long
def test_errors_that_python_37_only_prints_fail_their_tests(oldest):
    [cell] = oldest.run({"tests/test_kvstore_stray.py": STRAY}, "*stray").cells
    assert [failure.test for failure in cell.failures] == ["test_updater", "test_thread"]
    assert cell.reason == "2 tests failed, 1 passed"


@pytest.mark.long
def test_next_release_is_tried_when_the_tree_does_not_load_and_is_remembered(sample, monkeypatch):
    monkeypatch.setattr(
        "checks.prepare.runtime_choice.nearest_versions",
        lambda *_: [VERSIONS["1.8.0"], VERSIONS["1.9.1"]],
    )
    init = "python/mxnet/__init__.py"
    needs = "import importlib.metadata\nassert importlib.metadata.version('mxnet') == '1.9.1'\n"
    sample.extend_main({init: sample.read("main", init) + needs})
    installed = []

    def watched(cache, version, *others, **options):
        installed.append(version)
        return ensure_runtime(cache, version, *others, **options)

    monkeypatch.setattr("checks.prepare.runtime_choice.ensure_runtime", watched)
    for _ in range(2):
        assert sample.run(sample.harmless_change(), "unit/*").verdict is Verdict.PASSED
    assert installed == ["1.8.0", "1.9.1", "1.9.1"]


@pytest.mark.long
def test_tree_that_lists_an_operator_which_the_wheel_lacks_still_gets_a_verdict(sample):
    path = "python/mxnet/numpy_dispatch_protocol.py"
    text = sample.read("main", path).replace("    'argmin',\n", "    'unheard',\n", 1)
    sample.extend_main({path: text})
    report = sample.run(sample.harmless_change(), "unit/*")
    assert (report.verdict, "so it ran without" in report.notes[-1]) == (Verdict.PASSED, True)
    assert sample.run({path: text + UNUSED}, "unit/*").verdict is Verdict.INCOMPLETE


@pytest.mark.long
@pytest.mark.parametrize(
    ("declared", "cause"), [("MXNewer", Cause.UNKNOWN), ("MXOther", Cause.NEW)]
)
def test_function_that_only_the_wheel_lacks_is_not_blamed(sample, declared, cause):
    sample.extend_main({"include/mxnet/c_api.h": f"MXNET_DLL int {declared}();\n"})
    assert sample.run(sample.push_starting_with("_LIB.MXNewer()"), "unit/*").cells[0].cause is cause


@pytest.mark.long
def test_missing_python_is_named_and_a_later_release_is_tried(sample, tmp_path, monkeypatch):
    absent = replace(VERSIONS["1.4.1"], python="3.99")
    monkeypatch.setitem(VERSIONS, "1.4.1", absent)
    monkeypatch.setattr(
        "checks.prepare.runtime_choice.nearest_versions", lambda *_: [absent, VERSIONS["1.9.1"]]
    )
    report = declaring(sample, "1.4.1").run(sample.harmless_change(), "unit/*")
    assert report.verdict is Verdict.PASSED
    assert "needs Python 3.99" in report.notes[-1]
    assert "pyenv install 3.99" in report.notes[-1]


@pytest.mark.long
def test_own_environment_is_used_and_cannot_be_written(sample, runtime, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "own"], check=True)
    site = tmp_path / "own" / runtime.package.parent
    (site / "lent.pth").write_text(f"{runtime.root / runtime.package.parent}\n")
    (site / "only_here.py").touch()
    test = (
        "import mxnet, only_here, pytest\ndef test_own():\n    mxnet.kv.create()\n"
        "    with pytest.raises(OSError):\n        open(only_here.__file__, 'w')\n"
    )
    head = sample.propose({"tests/test_kvstore_own.py": test})
    options = ("--repo", sample.path, "--head", head, "--format", "json")
    report = json.loads(kvbot("review", *options, "--python", "own/bin/python").stdout)
    assert [(cell["outcome"], cell["reason"]) for cell in report["cells"]] == [
        ("passed", "1 test passed")
    ]
    assert "MXNet 1.9.1 in the given environment" in report["notes"][0]


def test_environment_is_taken_as_the_shell_has_it_and_mxnet_is_not_run(
    runtime, tmp_path, monkeypatch
):
    package, library = tmp_path / "tree/python/mxnet", (runtime.root / runtime.library).resolve()
    for file, text in (
        (package / "__init__.py", "raise SystemExit(1)"),
        (package / "libinfo.py", "__version__ = '2.0.0+own'"),
        (package.with_name("sitecustomize.py"), "import os; os._exit(1)"),
    ):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    monkeypatch.setenv("PYTHONPATH", f"{package.parent}::{Path.home()}")
    python = str(runtime.root / runtime.executable)
    with pytest.raises(RunnerError, match="has no library"):
        open_environment(python, tmp_path, (), needs_mxnet=True)
    monkeypatch.setenv("MXNET_LIBRARY_PATH", str(library))

    found = open_environment(python, tmp_path, (), needs_mxnet=True)

    assert (found.version, found.package, found.library) == ("2.0.0+own", package, library)
    assert found.python_path == (str(package.parent),) and Path.home() not in found.folders


def test_unusable_environment_gets_one_line(sample, tmp_path):
    old = tmp_path / "python"
    old.write_text('#!/bin/sh\necho \'["/usr/bin/python", "3.6.15"]\'\n')
    old.chmod(0o755)
    for python, said in (
        (sys.executable, "has no MXNet"),
        (old, r"is Python 3\.6\.15, and the cells need 3\.7"),
        ("/bin/true", "not a Python interpreter"),
    ):
        with pytest.raises(RunnerError, match=said):
            open_environment(str(python), tmp_path, (), needs_mxnet=True)
    assert_one_line_error(kvbot("review", "--python", tmp_path / "absent"), "--python", "absent")
