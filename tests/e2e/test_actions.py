"""The documented workflow for GitHub Actions."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.bot import NAME
from tests.support.command import KVBOT
from tests.support.project import TESTS, checking

WORKFLOW = Path(__file__).parents[2] / "docs/examples/kvstore.yml"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_finds_no_fault():
    done = subprocess.run(["actionlint", WORKFLOW], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_its_steps_review_a_private_repository(github, project, tmp_path):
    environment = os.environ | {
        "PATH": f"{KVBOT.parent}:{os.environ['PATH']}",
        "BASE": "main",
        "HEAD": project.propose({TESTS: checking("assert out.size == 3")}),
        "TOKEN": github.server.personal_token,
        "GITHUB_SERVER_URL": github.server.url,
        "GITHUB_REPOSITORY": NAME,
        "GITHUB_STEP_SUMMARY": str(summary := tmp_path / "summary.md"),
        "no_proxy": "127.0.0.1",
    }
    fetch, review = (
        subprocess.run(
            ["bash", "-ec", step["run"]], env=environment, capture_output=True, text=True
        )
        for step in yaml.safe_load(WORKFLOW.read_text())["jobs"]["review"]["steps"]
    )
    assert (fetch.returncode, review.returncode) == (0, 1), fetch.stderr + review.stderr
    assert f"::error file={TESTS},line=10,title=test-failure::" in review.stdout
    assert "`test_pull` fails" in summary.read_text()
