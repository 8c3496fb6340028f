import os
import shutil
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from bot.demo import repository
from bot.demo.remote import Remote
from checks.mxnet.versions import DEFAULT_VERSION
from checks.runtimes.install import ensure_runtime
from checks.sandbox.bubblewrap import NoSandbox, find_sandbox
from tests.support.browser import launch_browser
from tests.support.postgres import Postgres, find_programs
from tests.support.recordings import replay_if_marked  # noqa: F401
from tests.support.sample import CACHE, SETTINGS, Sample

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# A test never fetches an interpreter.
os.environ["UV_PYTHON_DOWNLOADS"] = "never"


def pytest_xdist_auto_num_workers():
    """Two for each core, so that one computes while the other waits for a server or a limit."""
    return min(2 * len(os.sched_getaffinity(0)), 8)


def pytest_configure(config):
    """Each test process gets its share of the cores. Otherwise the bot in each would take all."""
    if given := getattr(config, "workerinput", None):
        cores = sorted(os.sched_getaffinity(0))
        number = int(given["workerid"].removeprefix("gw"))
        os.sched_setaffinity(0, cores[number % len(cores) :: given["workercount"]])


def pytest_collection_modifyitems(items):
    """The files with most long tests start first, so that the processes end together."""
    long = Counter(item.path for item in items if item.get_closest_marker("long"))
    items.sort(key=lambda item: -long[item.path])


def pytest_sessionstart(session):
    """Results left by an earlier test run would stand in for the cells that this one must run."""
    if not hasattr(session.config, "workerinput"):
        for outputs in ("results", "builds", "trees", "compiler", "loaded", "submodules"):
            shutil.rmtree(CACHE / outputs, ignore_errors=True)


@pytest.fixture(scope="session")
def has_sandbox():
    return find_sandbox([], required=False).confines


@pytest.fixture(autouse=True)
def _no_settings_of_the_user(monkeypatch, tmp_path, has_sandbox):
    for name in list(os.environ):
        if name.startswith("KVBOT_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("KVBOT_CACHE_DIR", str(CACHE))
    if not has_sandbox:
        # The tests run only their own code.
        monkeypatch.setenv("KVBOT_ALLOW_UNSANDBOXED", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def runtime():
    return ensure_runtime(CACHE, DEFAULT_VERSION, print)


@pytest.fixture(scope="session")
def sandbox():
    found = find_sandbox([], required=bool(os.environ.get("CI")))
    if isinstance(found, NoSandbox):
        pytest.skip(found.reason)
    return found


def _require(program, package):
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{package} is not installed")


@pytest.fixture(scope="session")
def postgres():
    _require(find_programs(), "postgresql")
    with Postgres() as server:
        yield server


@pytest.fixture
def database_url(postgres):
    return postgres.new_database()


@pytest.fixture
def gh():
    _require(shutil.which("gh"), "gh")


@pytest.fixture(scope="module")
def browser():
    _require(program := shutil.which("chromium"), "chromium")
    with launch_browser(program) as launched:
        yield launched


@pytest.fixture(scope="session")
def _sample_base(runtime, tmp_path_factory):
    remote = Remote(tmp_path_factory.mktemp("sample") / "base.git")
    repository.commit_base(remote, runtime.root / runtime.package, SETTINGS)
    return remote


@pytest.fixture
def sample(_sample_base, tmp_path):
    """A repository of its own, whose main branch holds MXNet's Python and two test files."""
    path = tmp_path / "remotes/sample/mxnet.git"
    _sample_base.git("clone", "--quiet", "--bare", ".", str(path))
    return Sample(path)


@pytest.fixture
def empty(tmp_path: Path):
    return Sample(tmp_path / "empty.git")
