"""The installed `kvbot` command."""

import json
import shutil
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from uv import find_uv_bin

from bot.demo import repository
from tests.support.command import assert_one_line_error, kvbot
from tests.support.project import EXAMPLE, PROJECT, TESTS, checking, misusing

ROOT = Path(__file__).parents[2]
# Nothing listens on port 1, and no test here gets as far as a request.
SERVER = {
    "KVBOT_WEBHOOK_SECRET": "secret",
    "KVBOT_REPOSITORIES": "a/b",
    "KVBOT_GITHUB_TOKEN": "token",
    "KVBOT_GITHUB_API_URL": "http://127.0.0.1:1",
    "KVBOT_GIT_URL": "http://127.0.0.1:1",
    "KVBOT_DATA_DIR": "data",
}


@pytest.mark.long
def test_json_review_leaves_the_clone_untouched(sample):
    head = sample.commit("change", repository.faulty_change(sample), "main")
    before = {f: f.stat().st_mtime_ns for f in sample.path.rglob("*")}
    # With a seed of its own, this leaves no result for the server's test of the same change.
    options = ["--only", "unit/*", "--seed", "2", "--format", "json"]
    done = kvbot("review", "--repo", sample.path, "--head", "change", *options)
    report = json.loads(done.stdout)
    assert (done.returncode, report["schema"], report["verdict"]) == (1, 1, "failed")
    assert (report["base"], report["head"]) == (sample.resolve("main"), head)
    assert [(c["id"], c["outcome"], c["cause"], c["emulated"]) for c in report["cells"]] == [
        ("unit/test_kvstore", "failed", "new", False)
    ]
    assert {f["category"] for f in report["findings"]} == {"api", "coverage", "failure"}
    assert {f: f.stat().st_mtime_ns for f in sample.path.rglob("*")} == before


def test_plan_runs_nothing(sample, tmp_path):
    head = sample.propose(sample.harmless_change())
    cache = tmp_path / "cache"
    done = kvbot("review", "--repo", sample.path, "--head", head, "--plan", KVBOT_CACHE_DIR=cache)
    rows = {line.split()[0]: line for line in done.stdout.splitlines() if line}
    assert (done.returncode, [folder.name for folder in cache.iterdir()]) == (0, ["blobs"])
    assert f"needed    it runs `{repository.KVSTORE}`" in rows["unit/test_kvstore"]
    assert "left out  the configuration switches it off" in rows["conformance/local"]
    assert_one_line_error(kvbot("review", "--seed", "many"), "--seed", "whole number")


def test_exit_status_follows_the_verdict(sample):
    def status(files, *options):
        done = kvbot("review", "--repo", sample.path, "--head", sample.propose(files), *options)
        return done.returncode, done.stdout.splitlines()[-1].partition(":")[0]

    native = {"src/kvstore/comm.h": "int bound = 1;\n"}
    assert status({"README.md": "More.\n"}) == (0, "Not applicable")
    assert status(sample.harmless_change(), "--only", "unit/*") == (0, "Passed")
    assert status(native, "--static") == (0, "Passed")
    assert status(native, "--only", "unit/*") == (3, "Incomplete")


def test_summary_is_appended_beside_the_annotations(sample, tmp_path):
    review = ("review", "--repo", sample.path, "--head", sample.propose({EXAMPLE: misusing()}))
    (summary := tmp_path / "summary.md").write_text("An earlier step.\n")
    done = kvbot(*review, "--static", "--format", "github", "--summary", summary)
    assert done.stdout.startswith(f"::error file={EXAMPLE},line=5")
    assert summary.read_text().startswith("An earlier step.\n")
    assert "has no argument `wrong_0`" in summary.read_text()
    assert_one_line_error(kvbot(*review, "--summary", "absent/summary.md"), "--summary")


@pytest.fixture
def without_bubblewrap(tmp_path, monkeypatch):
    monkeypatch.delenv("KVBOT_ALLOW_UNSANDBOXED", raising=False)
    for name in ("git", "env"):
        (tmp_path / name).symlink_to(shutil.which(name))
    return partial(kvbot, PATH=str(tmp_path))


@pytest.mark.long
def test_review_runs_without_a_sandbox_only_if_allowed(sample, without_bubblewrap):
    head = sample.propose(sample.harmless_change())
    command = ("review", "--repo", sample.path, "--head", head, "--only", "unit/*")
    carried_on = without_bubblewrap(*command, KVBOT_ALLOW_UNSANDBOXED="1")
    assert carried_on.returncode == 0
    assert "without a sandbox" in carried_on.stdout
    refused = without_bubblewrap(*command, "--require-sandbox", KVBOT_ALLOW_UNSANDBOXED="1")
    assert refused.returncode == 3
    assert "Refusing" in refused.stdout and "UNSANDBOXED" not in refused.stdout


@pytest.mark.long
def test_no_command_runs_a_branch_without_a_sandbox(sample, without_bubblewrap, tmp_path):
    (tmp_path / ".env").write_text("KVBOT_ALLOW_UNSANDBOXED=1\n")
    where = ("--repo", sample.path, "--head", sample.propose(sample.harmless_change()))
    for command in ("review", "coverage", "base", "bench push"):
        refused = without_bubblewrap(*command.split(), *where)
        said = " ".join((refused.stdout + refused.stderr).split())
        assert refused.returncode == 3, command
        assert "apt-get install bubblewrap" in said and "KVBOT_ALLOW_UNSANDBOXED=1" in said
    for mode in ("--static", "--plan"):
        assert without_bubblewrap("review", *where, mode).returncode == 0


@pytest.mark.long
def test_red_base_names_its_test_and_a_command_that_shows_it(empty):
    files = {TESTS: checking("assert out.size == 3"), "tests/test_kvstore_other.py": checking()}
    tip = empty.extend_main(PROJECT | files)
    again = ("base", "--head", tip[:12], "--only", "unit/test_kvstore", "--no-cache")
    said = kvbot(*again, "--repo", empty.path).stdout
    assert "test_pull fails: AssertionError" in said and "out.size == 3" in said
    assert f"kvbot {' '.join(again)}" in said and "other" not in said
    assert_one_line_error(kvbot("base", "--repo", empty.path, "--only", "x/*"), "No cell matches")


def test_bad_input_to_review_gets_one_line(sample, tmp_path):
    sample.propose(sample.harmless_change())
    review = ("review", "--repo", sample.path)
    assert_one_line_error(kvbot("review", "--repo", tmp_path / "absent"), "--repo")
    assert_one_line_error(kvbot(*review, "--head", "nope"), "'nope'", "Fetch")
    assert_one_line_error(kvbot(*review, "--format", "xml"), "xml", "json")
    assert_one_line_error(
        kvbot(*review, "--head", "change", "--only", "nit/*"), "unit/test_kvstore"
    )
    assert_one_line_error(kvbot(*review, KVBOT_CONFIG="absent.toml"), "KVBOT_CONFIG", "absent.toml")

    sample.extend_main({".kvbot.toml": "[tests\n"})
    assert_one_line_error(kvbot(*review, "--head", "change"), ".kvbot.toml", "line 1")

    shallow = tmp_path / "shallow"
    sample.git(
        "clone",
        "-q",
        "--bare",
        "--depth=1",
        "--no-single-branch",
        f"file://{sample.path}",
        str(shallow),
    )
    assert_one_line_error(kvbot("review", "--repo", shallow, "--head", "change"), "--unshallow")


@pytest.mark.long
@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"KVBOT_WEBHOOK_SECRET": ""}, "KVBOT_WEBHOOK_SECRET"),
        ({"KVBOT_APP_ID": "1", "KVBOT_APP_PRIVATE_KEY_FILE": __file__}, "RSA private key"),
        ({"KVBOT_DATABASE_URL": "nonsense"}, "KVBOT_DATABASE_URL"),
        ({"KVBOT_DATA_DIR": f"{__file__}/data"}, "KVBOT_DATA_DIR"),
    ],
)
def test_bad_setting_of_the_server_gets_one_line(changes, named):
    assert_one_line_error(kvbot("serve", "--port", "0", **SERVER | changes), named)


def test_port_in_use_gets_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_one_line_error(kvbot("serve", "--port", taken.getsockname()[1], **SERVER), "--port")


@pytest.mark.long
def test_demo_works_from_a_built_wheel(tmp_path):
    install = ["pip", "install", "--python", "venv"]
    for arguments in (
        ["build", "--wheel", "--out-dir", "dist", ROOT],
        ["venv", "--python", sys.executable, "venv"],
        [*install, "-r", ROOT / "requirements.lock"],
        [*install, "--no-index", "--find-links", "dist", "--no-cache", "kvbot"],
    ):
        subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True)
    done = kvbot(
        "demo", program=tmp_path / "venv/bin/kvbot", KVBOT_GITHUB_API_URL="http://127.0.0.1:1"
    )
    assert done.returncode == 0, done.stderr
    for posted in (
        "has no argument `rowids`",
        "No dense test",
        "`test_push_sums_over_devices` fails",
        "Fixed in",
        "kvstore/tests       success",
    ):
        assert posted in done.stdout
