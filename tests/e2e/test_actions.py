"""The documented workflow for GitHub Actions."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from bot.demo.repository import DIST_TESTS, UNIT_TESTS
from tests.support.actions import serving_builds
from tests.support.bot import NAME
from tests.support.command import KVBOT
from tests.support.native import FAULTY, PROJECT, RANK, build_by_hand
from tests.support.project import TESTS, checking

WORKFLOW = Path(__file__).parents[2] / "docs/examples/kvstore.yml"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_finds_no_fault():
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def run_steps(github, head, folder, builds=None):
    """Gives the last step's result. A step with an `if` runs only with the settings of `builds`."""
    environment = os.environ | {
        "PATH": f"{folder}/bin:{KVBOT.parent}:{os.environ['PATH']}",
        "BASE": "main",
        "HEAD": head,
        "TOKEN": github.app.personal_token,
        "GITHUB_SERVER_URL": github.server.url,
        "GITHUB_REPOSITORY": NAME,
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
        "no_proxy": "127.0.0.1",
        **(builds or {}),
    }
    *before, review = (
        subprocess.run(
            ["bash", "-ec", step["run"]], env=environment, capture_output=True, text=True
        )
        for step in yaml.safe_load(WORKFLOW.read_text())["jobs"]["review"]["steps"]
        if builds or "if" not in step
    )
    assert [done.returncode for done in before] == [0] * len(before), before
    assert review.returncode == 1, review.stdout + review.stderr
    return review


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_its_steps_review_a_private_repository(github, project, tmp_path):
    head = project.propose({TESTS: checking("assert out.size == 3")})
    review = run_steps(github, head, tmp_path)
    assert f"::error file={TESTS},line=10,title=test-failure::" in review.stdout
    assert "`test_pull` fails" in (tmp_path / "summary.md").read_text()


@pytest.mark.long
@pytest.mark.usefixtures("gh")
@pytest.mark.parametrize(
    ("answers", "waits"),
    [
        ([[]], 2),
        ([[(1, "completed", "failure")]], 0),
        ([[], [(1, "queued", None)], [(1, "in_progress", None)], [(1, "completed", "failure")]], 3),
    ],
)
def test_it_waits_only_for_a_build_that_may_still_succeed(project, tmp_path, answers, waits):
    head = project.propose({TESTS: checking()})
    project.git("clone", "--quiet", "--bare", ".", str(tmp_path / "change.git"))
    project.git("-C", str(tmp_path / "change.git"), "branch", "base", "main")
    [step] = (
        s for s in yaml.safe_load(WORKFLOW.read_text())["jobs"]["review"]["steps"] if "if" in s
    )
    with serving_builds(tmp_path, {head: answers}, {}) as settings:
        done = subprocess.run(
            ["bash", "-ec", f"sleep() {{ echo waiting; }}\n{step['run']}"],
            env=os.environ | settings | {"HEAD": head},
            capture_output=True,
            text=True,
        )
    assert (done.returncode, done.stderr, done.stdout.count("waiting")) == (0, "", waits)
    assert "There is no library for the head" in done.stdout


@pytest.mark.long
@pytest.mark.usefixtures("sandbox", "gh")
def test_its_steps_test_cpp_on_downloaded_libraries(github, sample, runtime, tmp_path):
    sample.extend_main(PROJECT | {UNIT_TESTS: None, DIST_TESTS: None})
    head = sample.propose(FAULTY)
    for branch in ("main", "change"):
        build_by_hand(sample, branch, runtime, tmp_path / "built")
    commits = {1: os.fsdecode(sample.git("rev-parse", "main")).strip(), 2: head}
    builds = {sha: [[(number, "completed", "success")]] for number, sha in commits.items()}
    libraries = {
        n: (sha, tmp_path / f"built/{sha}/build/libmxnet.so") for n, sha in commits.items()
    }
    with serving_builds(tmp_path, builds, libraries) as settings:
        review = run_steps(github, head, tmp_path, settings)
    assert f"::error file={RANK},line=4,title=test-failure::" in review.stdout
    assert "No library was given" not in (tmp_path / "summary.md").read_text()
