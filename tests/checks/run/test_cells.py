"""Real cells on real MXNet."""

import socket
import uuid
from dataclasses import replace

import pytest

from bot.demo import repository
from bot.demo.repository import UNIT_TESTS
from checks.host.machine import Host
from checks.model.results import Cause, Outcome
from checks.plan.planner import Hardware, plan_cells
from checks.render.text import render_text
from checks.run.rig import TestRig
from checks.sandbox.bubblewrap import find_sandbox
from checks.verdict.conclude import Verdict
from tests.support.bot import processes_with, wait_for
from tests.support.sample import CACHE

pytestmark = pytest.mark.usefixtures("sandbox")


def results(report):
    return {cell.id.partition("/")[2]: cell for cell in report.cells}


def test_harmless_change_passes_and_is_then_cached(sample):
    files = sample.push_starting_with(f"_ = '{uuid.uuid4()}'")
    first = sample.run(files)
    assert first.verdict is Verdict.PASSED
    assert [(c.reason, c.cached) for c in first.cells] == [
        ("2 tests passed", False),
        ("2 workers passed", False),
    ]
    assert [c.cached for c in sample.run({**files, "README.md": "More.\n"}).cells] == [True, True]


@pytest.mark.long
@pytest.mark.recorded
def test_worker_that_raises_is_reported_though_the_other_waits_for_it(sample):
    broken = sample.push_starting_with("if self.rank == 1:", "    raise TypeError('rank one')")
    report = sample.run(broken, "dist/*")
    [cell], [finding] = report.cells, report.findings[:1]
    assert (cell.outcome, cell.cause) == (Outcome.FAILED, Cause.NEW)
    assert finding.message.startswith(
        "`test_push_sums_over_workers` fails in `dist/dist_sync_kvstore` (rank 1, seed 1). "
        "`TypeError: rank one` at `kv.push("
    )
    assert "--only dist/dist_sync_kvstore --seed 1 --no-cache`" in finding.message
    line = broken[finding.path].splitlines()[finding.line - 1]
    assert (line.strip(), finding.in_diff) == ("raise TypeError('rank one')", True)


@pytest.mark.long
def test_hang_says_where_each_rank_is(sample):
    sample.configure("[tests]\nstall_seconds = 3")
    text = """
        import mxnet as mx

        store, out = mx.kv.create("dist_sync"), mx.nd.zeros(2)
        store.init(0, out)
        if store.rank == 0:
            store.push(0, out)
            store.pull(0, out=out)
            print(out.asnumpy())
    """
    [cell] = sample.run({"tests/dist_lone_kvstore.py": text}).cells
    assert (cell.outcome, cell.cause) == (Outcome.HUNG, Cause.NEW)
    assert cell.reason.endswith("rank 0 waits in pull at line 7; rank 1 is at the exit barrier")


@pytest.mark.long
@pytest.mark.recorded
def test_server_that_outlives_its_workers_counts_the_first_time(sample, tmp_path):
    sample.configure("[tests]\nworkers = 1\nstall_seconds = 4")
    server = "python/mxnet/kvstore/kvstore_server.py"
    stuck = "import time; time.sleep(999); sys.exit()"
    files, logs = {server: sample.read("main", server).replace("sys.exit()", stuck)}, []
    [cell] = sample.run(files, "dist/*", logs=tmp_path / "logs", on_log=logs.append).cells
    assert (cell.cause, logs[0].outcome) == (Cause.NEW, Outcome.HUNG)
    assert cell.reason == "a server did not shut down after the workers had finished"


def test_p3_is_the_van_of_every_role_but_the_scheduler(sample):
    """On it, the scheduler now and then exits before it has released the others."""
    server = "python/mxnet/kvstore/kvstore_server.py"
    run = "    def run(self):\n"
    telling = f"{run}        print('van', __import__('os').environ['DMLC_PS_VAN_TYPE'])\n"
    scope = sample.scope({server: sample.read("main", server).replace(run, telling)})
    [cell] = plan_cells(scope, Hardware(0), ["conformance/p3/lowered"]).runnable
    with TestRig(scope, Host(CACHE, lambda: find_sandbox([], required=True))) as rig:
        rig.prepared()
        with rig.lease(cell) as launcher:
            logs = launcher.logs_of(scope.change.head, replace(cell, forked=True))
    vans = [(log.name, log.text.split()[-1]) for log in logs if "van" in log.text]
    assert vans == [("scheduler", "zmq"), ("server 0", "p3"), ("server 1", "p3")]


@pytest.mark.long
@pytest.mark.recorded
def test_p3_gets_no_call_that_reads_freed_memory(sample):
    """With those, untouched MXNet hangs now and then, and a harmless change is blamed."""
    guards = """
def _guarded(call, allows):
    def guarded(self, key, *arguments, **options):
        assert allows(key), f"{call.__name__} of {key}"
        return call(self, key, *arguments, **options)
    return guarded

def _is_one(key):
    return isinstance(key, (int, str)) or len(key) == 1

KVStore.push = _guarded(KVStore.push, lambda key: False)
KVStore.init = _guarded(KVStore.init, _is_one)
KVStore.broadcast = _guarded(KVStore.broadcast, _is_one)
"""
    store = "python/mxnet/kvstore/kvstore.py"
    report = sample.run({store: sample.read("main", store) + guards}, "conformance/p3*")
    assert [cell.outcome for cell in report.cells] == [Outcome.PASSED] * 2


@pytest.mark.long
@pytest.mark.recorded
def test_error_that_only_a_server_logs_fails_the_cell(sample):
    sample.configure("[tests]\nworkers = 1")
    server = "python/mxnet/kvstore/kvstore_server.py"
    run = "    def run(self):\n"
    noisy = f"{run}        logging.error('lost %d updates', 3)\n"
    [cell] = sample.run({server: sample.read("main", server).replace(run, noisy)}, "dist/*").cells
    assert (cell.cause, cell.reason) == (Cause.NEW, "`a server logged ERROR:root:lost 3 updates`")


@pytest.mark.long
@pytest.mark.recorded
def test_fixed_test_is_named_and_a_deleted_one_is_not(sample):
    text = "import mxnet\ndef test_a():\n    assert mxnet.kv.create().rank == {}\n"
    sample.extend_main({UNIT_TESTS: text.format(1) + "def test_b():\n    assert 0\n"})
    report = sample.run({UNIT_TESTS: text.format(0)})
    assert "This change fixes `test_a` in `unit/test_kvstore`." in render_text(report)


def test_nothing_that_did_not_run_is_a_pass(sample):
    sample.extend_main(
        {"tests/test_kvstore_old_skip.py": "import pytest\npytest.importorskip('absent')\n"}
    )
    report = sample.run(
        {
            # As in MXNet 2's own conftest.py.
            "conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n",
            "tests/test_kvstore_empty.py": "import os\n",
            "tests/test_kvstore_exits.py": "import os\ndef test_a():\n    os._exit(0)\n",
            "tests/test_kvstore_fails.py": "def test_a():\n    assert 1 == 2\n",
            "tests/test_kvstore_no_call.py": "import mxnet\ndef test_a():\n    assert mxnet.kv\n",
            "tests/test_kvstore_no_mxnet.py": "def test_a():\n    assert 1\n",
            "tests/test_kvstore_skips.py": "import pytest\ndef test_a():\n    pytest.skip()\n",
            "tests/test_kvstore_stops.py": "import pytest\ndef test_a():\n    pytest.exit('', 0)\n",
        },
        "unit/test_kvstore_*",
    )
    seen = {
        name.removeprefix("test_kvstore_"): (c.outcome, c.required)
        for name, c in results(report).items()
    }
    assert seen == {
        "empty": ("not_run", True),
        "exits": ("crashed", True),
        "fails": ("failed", True),
        "no_call": ("not_run", True),
        "no_mxnet": ("not_run", True),
        "old_skip": ("not_run", False),
        "skips": ("not_run", True),
        "stops": ("not_run", True),
    }


def test_cell_that_loads_the_wheel_instead_of_the_checkout_is_an_error(sample):
    text = """
        import sys
        sys.path[:] = [entry for entry in sys.path if not entry.endswith("checkout/python")]
        import mxnet

        def test_a():
            assert mxnet.kv.create().rank == 0
    """
    report = sample.run({UNIT_TESTS: text})
    assert (report.verdict, report.cells[0].outcome) == (Verdict.INCOMPLETE, Outcome.ERROR)
    assert "site-packages" in report.cells[0].reason


@pytest.mark.long
def test_limits_and_signals_are_named_and_leave_no_process(sample):
    word = uuid.uuid4().hex
    sample.configure("""
        [tests]
        stall_seconds = 2
        output_megabytes = 1
        memory_megabytes = 300

        [cells."*spin"]
        timeout_seconds = 4
    """)
    daemon = f"subprocess.Popen(['sh', '-c', 'sleep 600; : {word}'], start_new_session=True)"
    bodies = {
        "crash": "os.kill(os.getpid(), signal.SIGSEGV)",
        "flood": "while True: print('x' * 1000)",
        "hang": f"{daemon}; time.sleep(600)",
        "leak": "kept = b'x' * 600 * 2**20; time.sleep(600)",
        "spin": "while True: pass",
    }
    header = "import os, signal, subprocess, time\ndef test_a():\n    "
    cells = results(
        sample.run(
            {f"tests/test_kvstore_{name}.py": f"{header}{body}\n" for name, body in bodies.items()}
        )
    )
    assert [(cell.outcome, cell.reason) for cell in cells.values()] == [
        ("crashed", "the test died of SIGSEGV"),
        ("failed", "wrote more than the output limit of 1 MB"),
        ("hung", "stopped making progress: the test is in test_a at line 3"),
        ("failed", "used more than the memory limit of 300 MB"),
        ("timed_out", "ran past the time limit: the test is in test_a at line 3"),
    ]
    wait_for(lambda: not processes_with(word), seconds=10)


@pytest.mark.recorded
def test_old_failure_is_not_blamed_though_its_line_and_values_move(sample):
    red = (
        "import pytest, random, tempfile\n"
        "@pytest.mark.parametrize('case', range(60))\n"
        "def test_old(case):\n    assert random.random() > 1\n"
        "def test_old_too():\n    open(tempfile.mkdtemp() + '/states')\n"
    )
    sample.extend_main({UNIT_TESTS: red})
    assert sample.run({UNIT_TESTS: "import os\n" + red}).cells[0].cause is Cause.PREEXISTING
    [cell] = sample.run({UNIT_TESTS: red + "def test_new():\n    assert 0\n"}).cells
    assert (cell.cause, [failure.test for failure in cell.failures]) == (Cause.NEW, ["test_new"])


@pytest.mark.long
@pytest.mark.recorded
def test_script_that_never_passes_is_blamed_for_another_slip_only_if_edited(sample):
    # The library's mark stands in for a race that goes the other way at the head.
    text = """
        import json
        import mxnet as mx

        store, out = mx.kv.create("dist_sync"), mx.nd.zeros(2)
        store.init(3, out)
        store.push(3, mx.nd.ones(2))
        store.pull(3, out=out)
        assert out.sum().asscalar() == 4
        if store.rank == 0:
            json.load(open("/dev/null" if hasattr(store, "_pushed") else "profile.json"))
    """
    sample.extend_main({repository.DIST_TESTS: text})
    [cell] = sample.run(sample.push_starting_with("self._pushed = True"), "dist/*").cells
    assert (cell.cause, cell.failures[0].error_type) == (Cause.PREEXISTING, "JSONDecodeError")
    edited = {repository.DIST_TESTS: text.replace("profile.json", "/dev/null")}
    assert sample.run(edited, "dist/*").cells[0].cause is Cause.NEW


@pytest.mark.long
@pytest.mark.recorded
def test_checkout_that_cannot_load_is_blamed_only_if_the_base_can(sample):
    sample.configure('[runtime]\nmxnet = "1.9.1"')
    init = "python/mxnet/__init__.py"
    broken = {init: "raise OSError('undefined symbol')\n# kvstore\n"}
    assert sample.run(broken, "unit/*").cells[0].cause is Cause.NEW
    sample.extend_main(broken)
    report = sample.run(sample.harmless_change())
    assert report.verdict is Verdict.INCOMPLETE
    assert "Only its `kvstore` package was tested" in report.gaps[0].text
    assert [cell.outcome for cell in report.cells] == [Outcome.PASSED] * 2
    sample.extend_main({repository.KVSTORE: "import absent\n"})
    report = sample.run(sample.harmless_change())
    assert [cell.is_missing for cell in report.cells] == [True, True]


@pytest.mark.long
@pytest.mark.recorded
def test_repository_that_only_uses_mxnet_runs_on_the_wheel(empty, sample):
    empty.extend_main({"README.md": "A project.\n"})
    report = empty.run({"tests/test_kvstore.py": sample.read("main", UNIT_TESTS)})
    assert [cell.reason for cell in report.cells] == ["2 tests passed"]


def test_sandbox_hides_secrets_and_the_network_and_protects_the_runtime(
    sample, runtime, tmp_path, monkeypatch
):
    secret = tmp_path / "key.pem"
    secret.write_text("secret")
    monkeypatch.setenv("KVBOT_GITHUB_TOKEN", "secret")
    # Stands for a data folder that an operator put below a folder which the sandbox binds.
    masked = runtime.root / runtime.package / "include"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        text = f"""
            import os, pathlib, socket, sys
            import mxnet, pytest

            def test_files():
                assert mxnet.kv.create().rank == 0
                assert not os.path.exists("{secret}")
                assert os.listdir(sys.prefix + "/{runtime.package}/include") == []

            def test_environment():
                for environment in pathlib.Path("/proc").glob("[0-9]*/environ"):
                    assert b"secret" not in environment.read_bytes()

            def test_network():
                assert [name for _, name in socket.if_nameindex()] == ["lo"]
                with pytest.raises(ConnectionRefusedError):
                    socket.create_connection(("127.0.0.1", {listener.getsockname()[1]}))

            @pytest.mark.parametrize("folder", [sys.prefix, "/kvbot/source", "/kvbot/payload", "/"])
            def test_read_only(folder):
                with pytest.raises(OSError, match="Read-only"):
                    open(folder + "/written", "w")
        """
        report = sample.run(
            {"tests/test_kvstore_box.py": text}, find_sandbox=lambda: find_sandbox([masked], True)
        )
    assert any(masked.iterdir())
    assert report.cells[0].reason == "7 tests passed", report.findings


@pytest.mark.recorded
def test_old_crash_does_not_excuse_a_new_test_behind_it(sample):
    crash = "import os\ndef test_old():\n    os.abort()\n"
    sample.extend_main({UNIT_TESTS: crash})
    report = sample.run({UNIT_TESTS: crash + "def test_new():\n    assert 0\n"})
    assert (report.cells[0].cause, report.verdict) == (Cause.PREEXISTING, Verdict.INCOMPLETE)


@pytest.mark.long
@pytest.mark.recorded
def test_updater_that_raises_fails_a_test_that_does_not_notice(sample):
    text = """
        import mxnet as mx

        def test_update(kind="local"):
            kv = mx.kv.create(kind)
            kv.set_optimizer(mx.optimizer.SGD(learning_rate="fast"))
            kv.init(0, mx.nd.ones(2))
            kv.push(0, mx.nd.ones(2))
            mx.nd.waitall()

        if __name__ == "__main__":
            test_update("dist_sync")
    """
    report = sample.run({"tests/test_kvstore_sgd.py": text, "tests/dist_sgd_kvstore.py": text})
    assert [cell.outcome for cell in report.cells] == [Outcome.FAILED] * 2


@pytest.mark.long
def test_busy_child_is_not_a_hang(sample):
    sample.configure("[tests]\nstall_seconds = 2")
    text = """
        import mxnet, subprocess, sys

        def test_waits():
            work = "import time\\nwhile time.process_time() < 4: pass"
            assert subprocess.run([sys.executable, "-c", work]).returncode == 0
            assert mxnet.kv.create().rank == 0
    """
    assert sample.run({"tests/test_kvstore_busy.py": text}).cells[0].outcome is Outcome.PASSED


@pytest.mark.recorded
def test_tests_that_are_written_for_nose_run(sample):
    text = """
        import mxnet as mx
        import pytest
        from nose.tools import with_setup

        calls = []

        def check(kind, expected):
            assert mx.kv.create(kind).type == expected

        def test_right():
            for kind in ("local", "device"):
                yield check, kind, kind

        def test_second_case_is_wrong():
            yield check, "local", "local"
            yield check, "device", "local"

        @with_setup(lambda: calls.append("before"), lambda: calls.append("after"))
        def test_with_setup():
            assert calls == ["before"]

        class TestMethods:
            def setup(self):
                self.kind = "local"

            def test_generator(self):
                assert calls == ["before", "after"]
                yield check, self.kind, "local"

        class TestFixture:
            @pytest.fixture(autouse=True)
            def setup(self):
                self.kind = "local"
                yield

            def test_plain(self):
                check(self.kind, "local")
    """
    [cell] = sample.run({"tests/test_kvstore_nose.py": text}).cells
    assert [failure.test for failure in cell.failures] == ["test_second_case_is_wrong"]
    assert cell.tests_passed == 4


@pytest.mark.long
def test_pause_of_the_whole_cell_is_no_hang(sample):
    sample.configure("[tests]\nstall_seconds = 3")
    # Its parent is its supervisor. Neither makes progress until the shell wakes them.
    text = """
        import mxnet, os, subprocess, time

        def test_paused():
            assert mxnet.kv.create().rank == 0
            both = f"{os.getppid()} {os.getpid()}"
            pause = f"sleep 1; kill -STOP {both}; sleep 5; kill -CONT {both}; sleep 0.5"
            subprocess.run(pause, shell=True, check=True)
    """
    assert sample.run({"tests/test_kvstore_paused.py": text}).cells[0].outcome is Outcome.PASSED


@pytest.mark.recorded
def test_new_test_may_import_a_tool_and_is_not_blamed_for_a_package(sample):
    sample.extend_main({"tools/bandwidth/measure.py": "import mxnet\nrun = mxnet.kv.create\n"})
    measuring = """
        import os, sys
        sys.path.insert(0, os.path.join(os.path.dirname(__file__), "..", "tools", "bandwidth"))
        import measure

        def test_a():
            assert measure.run().rank == 0
    """
    files = {"tests/test_kvstore_tool.py": measuring, "tests/test_kvstore_mock.py": "import mock\n"}
    report = sample.run(files)
    cells = results(report)
    assert (report.verdict, cells["test_kvstore_tool"].has_passed) == (Verdict.INCOMPLETE, True)
    assert cells["test_kvstore_mock"].doubt.startswith("the runtime has no package `mock`.")


@pytest.mark.long
@pytest.mark.recorded
def test_new_test_of_a_forks_own_cpp_is_not_blamed_on_the_wheel(sample):
    text = """
        import mxnet as mx

        def test_a():
            assert mx.kv.create("device").num_workers == 2
    """
    assert sample.run({"tests/test_kvstore_ours.py": text}).verdict is Verdict.FAILED
    sample.extend_main({"src/kvstore/ours.cc": "int ours;\n"})
    report = sample.run({"tests/test_kvstore_ours.py": text})
    assert report.verdict is Verdict.INCOMPLETE
    assert "the library of MXNet's 1.9.1 wheel" in report.cells[0].reason


@pytest.mark.recorded
def test_new_gpu_test_that_needs_a_real_card_fails_no_check(sample):
    text = """
        import mxnet as mx

        def test_a():
            kv, out = mx.kv.create("device"), mx.nd.zeros(2, mx.gpu(0))
            kv.init(0, out)
            kv.pull(0, out=out)
            assert out.context.device_type == "gpu"
    """
    report = sample.run({"tests/python/gpu/test_kvstore_place.py": text})
    assert report.tests_share().verdict is not Verdict.FAILED
    assert report.gpu_share().verdict is report.verdict is Verdict.INCOMPLETE
    assert "there was no GPU to run it on" in report.cells[0].reason
