"""The documented workflow for GitHub Actions."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from bot.demo.repository import DIST_TESTS, UNIT_TESTS
from tests.support.bot import NAME
from tests.support.command import KVBOT
from tests.support.native import FAULTY, PROJECT, RANK, build_by_hand
from tests.support.project import TESTS, checking

WORKFLOW = Path(__file__).parents[2] / "docs/examples/kvstore.yml"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_finds_no_fault():
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def run_steps(github, head, folder, builds):
    """Gives the last step's result. A step with an `if` runs only for a team that builds."""
    environment = os.environ | {
        "PATH": f"{folder}/bin:{KVBOT.parent}:{os.environ['PATH']}",
        "BASE": "main",
        "HEAD": head,
        "TOKEN": github.app.personal_token,
        "GITHUB_SERVER_URL": github.server.url,
        "GITHUB_REPOSITORY": NAME,
        "GITHUB_STEP_SUMMARY": str(folder / "summary.md"),
        "no_proxy": "127.0.0.1",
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
    review = run_steps(github, head, tmp_path, builds=False)
    assert f"::error file={TESTS},line=10,title=test-failure::" in review.stdout
    assert "`test_pull` fails" in (tmp_path / "summary.md").read_text()


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_its_steps_test_cpp_on_downloaded_libraries(github, sample, runtime, tmp_path):
    sample.extend_main(PROJECT | {UNIT_TESTS: None, DIST_TESTS: None})
    head = sample.propose(FAULTY)
    for branch in ("main", "change"):
        build_by_hand(sample, branch, runtime, tmp_path / "built")
    (stand_in := tmp_path / "bin/gh").parent.mkdir()
    stand_in.write_text(
        '#!/bin/sh\nif [ "$2" = list ]; then echo 1; else cp -r "built/${5#*-}/build" "$7"; fi\n'
    )
    stand_in.chmod(0o755)
    review = run_steps(github, head, tmp_path, builds=True)
    assert f"::error file={RANK},line=4,title=test-failure::" in review.stdout
    assert "No library was given" not in (tmp_path / "summary.md").read_text()
