"""What a review leaves unrun, on real MXNet, and that it still finds what it must."""

import platform
import uuid
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from bot.demo.repository import KVSTORE, UNIT_TESTS
from checks.change.diff import open_change
from checks.host.machine import Host
from checks.launch.launcher import CellLauncher
from checks.model.behaviours import CoverageState
from checks.model.cells import Driver
from checks.model.judgements import Failed, Missing
from checks.model.results import Cause, Outcome
from checks.plan.planner import Hardware, plan_cells
from checks.render.text import render_plan
from checks.review.base import ready_base
from checks.review.request import Depth, ReviewRequest
from checks.review.steps import review_change
from checks.run.forecast import Forecast
from checks.sandbox.bubblewrap import find_sandbox
from checks.verdict.conclude import Verdict
from tests.support.command import kvbot
from tests.support.project import GPU_TESTS, PROJECT, checking
from tests.support.sample import CACHE

pytestmark = pytest.mark.usefixtures("sandbox")

LIBRARY = "sums.py"
SUMS = """\
import mxnet as mx


def pushed(number):
    kv, out = mx.kv.create(), mx.nd.zeros(1)
    kv.init(0, out)
    kv.push(0, mx.nd.array([number]))
    kv.pull(0, out=out)
    return out.asscalar()


def doubled(number):
    return pushed(number) * 2


def halved(number):
    return pushed(number) / 2


def is_supported():
    return True


def unused():
    return 0
"""
HEADER = "import mxnet\nimport sums\n"
DOUBLED = "def test_doubled():\n    assert sums.doubled(2) == 4\n"
HALVED = "def test_halved():\n    if sums.is_supported():\n        assert sums.halved(2) == 1\n"
PUSHED = "def test_pushed():\n    assert sums.pushed(2) == 2\n"
A, B = "unit/test_kvstore_a", "unit/test_kvstore_b"


class Project:
    """A library on MXNet, with two test files. `runs` counts the attempts of the last review."""

    def __init__(self, repository, logs):
        self.repository, self.logs, self.name = repository, logs, uuid.uuid4().hex
        tests = {"a": HEADER + DOUBLED + PUSHED, "b": HEADER + HALVED + PUSHED}
        files = {f"tests/test_kvstore_{name}.py": text for name, text in tests.items()}
        self.sums = f"{SUMS}# {self.name}\n"
        repository.extend_main({**PROJECT, **files, LIBRARY: self.sums})

    def host(self, **options):
        self.runs, base = Counter(), self.repository.resolve("main")
        return Host(
            CACHE,
            lambda: find_sandbox([], required=True),
            logs=self.logs,
            on_log=lambda log: self.runs.update([(log.cell, log.commit == base and "base")]),
            pull_request=f"{self.name}#1",
            **options,
        )

    def ready(self):
        change = open_change(self.repository.path, "main", "main")
        return ready_base(change, self.host(), ReviewRequest())

    def review(self, *edits, files=None, depth=Depth.CELLS, **options):
        text = self.sums
        for old, new in edits:
            text = text.replace(old, new)
        head = self.repository.propose({LIBRARY: text, **(files or {})})
        change = open_change(self.repository.path, "main", head)
        return review_change(change, self.host(**options), ReviewRequest(depth)).report


@pytest.fixture
def project(empty, tmp_path):
    return Project(empty, tmp_path / "logs")


@pytest.mark.recorded
def test_base_is_not_run_for_a_pass_and_a_push_reruns_only_what_it_touches(project):
    first = ("* 2", "* 2.0")
    assert project.review(first).verdict is Verdict.PASSED
    assert project.runs == {(A, False): 1, (B, False): 1}

    longer = {"tests/test_kvstore_a.py": HEADER + DOUBLED + PUSHED + "MORE = 1\n"}
    report = project.review(first, files=longer)
    assert project.runs == {(A, False): 1, (A, "base"): 1}
    assert [cell.cached for cell in report.cells] == [False, True]

    report = project.review(first, ("/ 2", "/ 3"))
    assert [cell.cause for cell in report.cells] == [None, Cause.NEW]
    again = project.review(first, ("/ 2", "/ 3"), files={"README.md": "More.\n"})
    assert (again.findings[0].identity, project.runs) == (report.findings[0].identity, {})

    scope = project.repository.scope({LIBRARY: project.sums.replace("* 2", "* 3")})
    cells, host = plan_cells(scope, Hardware()).runnable, project.host()
    assert Forecast(scope, host).in_order(cells)[0].id == B
    assert Forecast(scope, replace(host, pull_request="other#1")).in_order(cells)[0].id == A


@pytest.mark.long
@pytest.mark.recorded
def test_assertion_that_the_library_keeps_from_running_is_still_a_loss(project):
    report = project.review(("return True", "return False"))
    assert [cell.outcome for cell in report.cells] == [Outcome.PASSED, Outcome.NOT_RUN]
    assert "no longer gets past the assertion" in report.cells[1].reason


@pytest.mark.parametrize("is_ready", [False, pytest.param(True, marks=pytest.mark.long)])
@pytest.mark.recorded
def test_assertion_that_a_helper_passes_over_is_a_loss(project, is_ready):
    helper = HALVED.replace("test_halved", "check") + "def test_halved():\n    check()\n"
    body = HEADER + helper + "    sums.pushed(1)\n" + PUSHED
    project.repository.extend_main({"tests/test_kvstore_b.py": body})
    if is_ready:
        project.ready()
    cell = project.review(("return True", "return False")).cells[-1]
    assert cell.outcome is Outcome.NOT_RUN and "no longer gets past the assertion" in cell.reason


BY_TYPE = """\
import argparse

import mxnet as mx
import sums

kv = mx.kv.create("dist_sync")


def test_plain():
    assert sums.doubled(1) == 2


def test_on_cards():
    assert mx.nd.ones(1, mx.gpu()).asscalar() == sums.halved(2)


parser = argparse.ArgumentParser()
parser.add_argument("--type")
options = parser.parse_args()
if options.type == "plain_cpu":
    test_plain()
elif options.type == "cards_gpu":
    test_on_cards()
"""


@pytest.mark.long
@pytest.mark.recorded
def test_base_is_not_run_for_an_assertion_that_an_emulated_cell_gets_past(project):
    project.repository.extend_main({"tests/nightly/dist_kvstore.py": BY_TYPE})
    report = project.review(("* 2", "* 2.0"))
    scripts = {c.id.rpartition("/")[2]: c for c in report.cells if "dist_kvstore" in c.id}
    assert (scripts["plain_cpu"].outcome, scripts["cards_gpu"].emulated) == (Outcome.PASSED, True)
    assert not [cell for cell, side in project.runs if side == "base"]


@pytest.mark.long
def test_large_arrays_are_offered_huge_pages(project):
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    glibc = tuple(map(int, platform.libc_ver()[1].split(".")))
    if glibc < (2, 35) or not setting.exists() or "[madvise]" not in setting.read_text():
        pytest.skip("programs cannot ask for huge pages here")
    asking = checking(
        "count = lambda: open('/proc/self/smaps').read().count(' hg ')",
        "before, large = count(), bytearray(2**27)",
        "assert count() > before",
    )
    report = project.review(files={"tests/test_kvstore_pages.py": asking})
    assert [cell.outcome for cell in report.cells] == [Outcome.PASSED]


@pytest.mark.recorded
def test_ready_base_tells_which_cells_a_function_can_affect(project, monkeypatch):
    assert [cell.result.outcome for cell in project.ready()] == [Outcome.PASSED] * 2

    shown = render_plan(project.review(("* 2", "* 3"), depth=Depth.PLAN))
    assert f"{B}  left out  at the base it runs no changed function" in shown
    assert "should take about" in shown

    [cell] = project.review(("* 2", "* 2.0")).cells
    assert cell.reason == "2 tests passed"

    # Only the test that does not run the changed function meets what this leaves behind.
    leak = (
        "return pushed(number) * 2",
        "found = pushed(number) * 2\n    mx.kv.create = None\n    return found",
    )
    base, run, made = project.repository.resolve("main"), CellLauncher.run, set()

    def noting(launcher, commit, cell, repeat=0):
        made.add((commit.sha, repeat))
        return run(launcher, commit, cell, repeat)

    monkeypatch.setattr(CellLauncher, "run", noting)
    [cell] = project.review(leak).cells
    assert (cell.cause, made & {(base, 0), (base, 1)}) == (Cause.NEW, set())
    assert [failure.test for failure in cell.failures] == ["test_pushed"]

    def planned(*edit, **options):
        return len(project.review(edit, depth=Depth.PLAN, **options).cells)

    assert planned("return 0", "return 1") == 1
    assert planned("* 2", "* 3", suspects=[B]) == 2
    assert planned("def unused():", "LIMIT = 1\ndef unused():") == 2
    assert planned("* 2", "* 3", use_cached_results=False) == 2


@pytest.mark.long
def test_cause_is_confirmed_once_and_can_stop_the_review(project):
    (settings := project.logs.with_name("one.toml")).write_text("[runner]\ncores = 1")
    head = project.repository.propose({LIBRARY: project.sums.replace("[number]", "[number + 1]")})
    arguments = ("review", "--repo", project.repository.path, "--base", "main", "--head", head)

    done = kvbot(*arguments, "--fail-fast", KVBOT_CONFIG=str(settings))
    assert done.returncode == 1 and f"Failing in {A}: `test_doubled`" in done.stderr
    assert f"{B}  not run: the review stopped at its first failure" in done.stdout
    assert "1 of 2 cells done" in done.stderr and "2 of 2 cells done" not in done.stderr

    done = kvbot(*arguments, "--no-cache", KVBOT_CONFIG=str(settings))
    assert done.stderr.count("trying it again") == 1
    assert done.stdout.count("failed (new)") == 2 and done.stdout.count("[test-failure]") == 1


def test_order_is_earlier_failures_then_what_names_the_change(project):
    scope = project.repository.scope({LIBRARY: project.sums.replace("/ 2", "/ 3")})
    cells, host = plan_cells(scope, Hardware()).runnable, project.host()

    def first(host):
        return Forecast(scope, host).in_order(cells)[0].id

    assert (first(host), first(replace(host, suspects=[A]))) == (B, A)


def test_a_distributed_cell_does_not_wait_for_all_the_quicker_ones(project):
    scope = project.repository.scope({LIBRARY: project.sums.replace("/ 2", "/ 3")})
    [cell] = [cell for cell in plan_cells(scope, Hardware()).runnable if cell.id == B]
    cells = [replace(cell, id=name) for name in "abc"]
    cells += [replace(cell, id=name, driver=Driver.SCRIPT, workers=2) for name in "xy"]
    assert [cell.id for cell in Forecast(scope, project.host()).in_order(cells)] == list("axbcy")


@pytest.mark.long
def test_cells_that_share_an_import_share_nothing_else(project):
    project.repository.extend_main({"tests/data.txt": "clean"})
    meddling = checking(
        "import os, pathlib, subprocess",
        "data, left = pathlib.Path('tests/data.txt'), pathlib.Path.home() / 'left'",
        "assert (data.read_text(), left.exists()) == ('clean', False)",
        "assert not (hasattr(mx, 'touched') or 'TOUCHED' in os.environ)",
        "commands = [file.read_bytes() for file in pathlib.Path('/proc').glob('*/cmdline')]",
        "assert not any(command.startswith(b'sleep') for command in commands)",
        "data.write_text('dirty'), left.mkdir(), subprocess.Popen(['sleep', '99'])",
        "mx.touched = os.environ['TOUCHED'] = '1'",
        "print('importer', id(mx))",
    )
    project.repository.extend_main({f"tests/test_kvstore_{n}.py": meddling for n in "abcde"})
    report = project.review(("* 2", "* 2.0"))
    assert [cell.outcome for cell in report.cells] == [Outcome.PASSED] * 5
    lines = (line for log in project.logs.iterdir() for line in log.open() if "importer" in line)
    assert len({line.partition("importer")[2] for line in lines}) < 5


@pytest.mark.long
def test_shared_memory_does_not_reach_the_next_cell(project):
    leaving = checking("open('/dev/shm/left', 'x')", "sums.doubled(1)")
    files = {f"tests/test_kvstore_{n}.py": f"import sums\n{leaving}" for n in "abc"}
    project.repository.extend_main(files)
    assert [cell.outcome for cell in project.review(("* 2", "* 2.0")).cells] == [Outcome.PASSED] * 3


@pytest.mark.long
@pytest.mark.recorded
def test_gpu_runners_cell_is_not_judged_here(project):
    project.repository.extend_main({GPU_TESTS: HEADER + HALVED})
    head = project.repository.propose({LIBRARY: project.sums.replace("/ 2", "/ 3")})
    told = []
    host = project.host(on_cell=lambda name, result: told.append(name))
    request = ReviewRequest(judged_elsewhere=frozenset(["gpu/test_kvstore_gpu"]))
    report = review_change(open_change(project.repository.path, "main", head), host, request).report
    assert set(told) == {A, B} and report.cells[-1].reason == "it is a GPU runner's"


@pytest.mark.long
def test_run_that_uses_up_its_time_is_incomplete(project):
    project.repository.configure("[tests]\nrun_seconds = 5")
    report = project.review(("return pushed(number) * 2", "while True: pass"))
    assert report.verdict is Verdict.INCOMPLETE
    assert report.cells[0].reason == "the run used up `tests.run_seconds`, which is 5 seconds"


@pytest.mark.long
def test_map_takes_from_the_base_what_the_change_cannot_alter(sample, tmp_path):
    sample.extend_main({".kvbot.toml": sample.read("main", ".kvbot.toml").split("[coverage]")[0]})
    sample.extend_main({"README.md": uuid.uuid4().hex})
    head = sample.propose(sample.push_starting_with("priority = int(priority)"))

    def states():
        entries = sample.review(head).coverage.behaviours
        return {
            e.operation: e.state for e in entries if (e.store, e.data) == ("local", "dense_small")
        }

    assert (states()["push"], states()["pull"]) == (CoverageState.CHECKED, CoverageState.UNMEASURED)
    done = kvbot("base", "--repo", sample.path, "--head", "main")
    assert done.returncode == 0 and "is ready as a base: 2 passed." in done.stdout
    assert states()["pull"] is CoverageState.CHECKED


ON_CARDS = """\
import mxnet as mx


def test_on_cards():
    kv, out = mx.kv.create("dist_device_sync"), mx.nd.zeros(2, mx.gpu())
    kv.init(0, out)
    kv.push(0, mx.nd.ones(2, mx.gpu()), priority=77)
    kv.pull(0, out=out)
    assert out.asnumpy()[0] == kv.num_workers


if __name__ == "__main__":
    test_on_cards()
"""


@pytest.mark.long
@pytest.mark.recorded
@pytest.mark.parametrize(
    ("lines", "judgement", "said"),
    [
        (["priority = int(priority)"], Missing.CANNOT_RUN, "other cells ran every changed line"),
        (["if priority == 77:", "    raise TypeError"], Failed.NEW, "TypeError"),
        (["raise TypeError"], Missing.CANNOT_RUN, "a change that fails is not emulated"),
    ],
    ids=["all-ran", "only-there", "fails-already"],
)
def test_slow_script_is_emulated_only_for_lines_that_nothing_else_ran(
    sample, lines, judgement, said
):
    sample.measure_coverage("[coverage]\nbudget_seconds = 0")
    sample.extend_main({"tests/nightly/dist_device_sync_kvstore.py": ON_CARDS})
    doubts = []
    report = sample.run(
        sample.push_starting_with(*lines), on_doubt=lambda *told: doubts.append(told)
    )
    [cell] = (cell for cell in report.cells if cell.id.startswith("gpu/"))
    assert cell.judgement is judgement and said in cell.reason
    assert bool(doubts) == any(cell.is_blamed for cell in report.cells)


@pytest.mark.recorded
def test_cell_that_calls_no_store_at_the_base_is_left_out_like_any_other(project):
    storeless = HEADER + "def test_supported():\n    assert sums.is_supported()\n"
    project.repository.extend_main({"tests/test_kvstore_c.py": storeless})
    project.ready()
    planned = project.review(("* 2", "* 3"), depth=Depth.PLAN).cells
    assert [cell.id for cell in planned] == [A]
    [kept] = project.review(("return 0", "return 1"), depth=Depth.PLAN).cells
    assert kept.id in (A, B)


@pytest.mark.long
@pytest.mark.parametrize("bears_it", [True, False])
def test_own_library_is_forked_once_a_trial_has_passed(sample, runtime, bears_it):
    at_import = f"\nimport os\n_IMPORTER = os.getpid()  # {uuid.uuid4()}\n"
    if not bears_it:
        at_import += "os.register_at_fork(after_in_child=lambda: setattr(KVStore, 'push', None))\n"
    test = "import os\nimport mxnet as mx\ndef test_a():\n    mx.kv.create()\n"
    test += f"    assert (mx.kv.kvstore._IMPORTER != os.getpid()) is {bears_it}\n"
    sample.extend_main({KVSTORE: sample.read("main", KVSTORE) + at_import, UNIT_TESTS: test})
    head = sample.propose(sample.harmless_change())
    report = sample.review(head, only=["unit/*"], python=str(runtime.root / runtime.executable))
    assert [cell.has_passed for cell in report.cells] == [True]
