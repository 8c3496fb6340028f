"""`kvbot review` and `kvbot init` in a person's own clone."""

import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from bot.demo.remote import Remote
from checks.change.diff import open_change
from tests.support.command import KVBOT, kvbot
from tests.support.project import EXAMPLE, PROJECT, TESTS, checking, misusing
from tests.support.sample import CACHE


@pytest.fixture
def origin(tmp_path):
    remote = Remote(tmp_path / "origin.git")
    remote.commit("main", PROJECT | {EXAMPLE: misusing(0)})
    return remote


def cloned(origin, *options):
    path = origin.path.with_name("clone")
    subprocess.run(["git", "clone", "-q", "-b", "main", *options, origin.path, path], check=True)
    return path


def git(clone, *arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@invalid"]
    return subprocess.check_output(["git", "-C", clone, *who, *arguments], text=True)


def review(clone, *options):
    return kvbot("review", "--repo", clone, "--static", *options)


def test_uncommitted_work_is_named_or_reviewed_and_stays_as_it_is(origin):
    clone = cloned(origin)
    (clone / EXAMPLE).write_text(misusing())
    (clone / "new file.py").write_text(misusing())
    before = git(clone, "status", "--porcelain")
    plain = review(clone).stdout
    assert "`example/train.py` and `new file.py` was not reviewed" in plain
    assert "what is committed does not touch kvstore" in plain
    found = json.loads(review(clone, "--worktree", "--format", "json").stdout)["findings"]
    assert [finding["path"] for finding in found] == [EXAMPLE, "new file.py"]
    assert git(clone, "status", "--porcelain") == before


def test_pull_request_is_fetched_without_a_trace_and_compared_with_its_own_base(origin):
    release = origin.commit("old", {"old.py": misusing()}, "main")
    head = origin.commit("work", {EXAMPLE: misusing()}, "old")
    merge = git(origin.path, "commit-tree", "-p", release, "-p", head, "-m.", "work^{tree}")
    origin.git("update-ref", "refs/pull/7/head", head)
    origin.git("update-ref", "refs/pull/7/merge", merge.strip())
    clone = cloned(origin, "--single-branch", "--no-local")
    before = git(clone, "for-each-ref")
    report = json.loads(review(clone, "--pr", "7", "--format", "json").stdout)
    assert (report["base"], report["head"], len(report["findings"])) == (release, head, 1)
    assert git(clone, "for-each-ref") == before and not git(clone, "status", "--porcelain")
    assert "has no pull request 8" in review(clone, "--pr", "8").stderr


@pytest.mark.parametrize("start", ["main", "v1.9.x"])
@pytest.mark.parametrize("is_on_a_branch", [False, True])
def test_default_base_is_the_branch_that_the_work_forks_from(origin, start, is_on_a_branch):
    origin.commit("v1.9.x", {"backport": "1"}, "main")
    origin.commit("main", {"newer": "1"}, "main")
    clone, said = cloned(origin), []
    git(clone, "checkout", "-q", "-B", "work" if is_on_a_branch else start, f"origin/{start}")
    git(clone, "commit", "-q", "--allow-empty", "-m", "Work")
    if is_on_a_branch:
        git(clone, "push", "-q", "origin", "work")
    assert open_change(clone, None, "HEAD", said.append).base.sha == origin.resolve(start)
    assert ("origin/v1.9.x" in said[0]) == (start == "v1.9.x")


def test_init_writes_settings_only_where_the_defaults_do_not_fit(origin):
    clone = cloned(origin)
    (clone / ".kvbot.toml").unlink()
    said = kvbot("init", "--static", "--repo", clone).stdout
    assert "the defaults fit" in said and "kvstore/tests   not yet: no test reaches" in said
    (package := clone / "engine/python/mxnet").mkdir(parents=True)
    for name in ("__init__.py", "kvstore.py", "libinfo.py"):
        (package / name).write_text('__version__ = "1.8.0"\n')
    (clone / "engine/src/kvstore").mkdir(parents=True)
    (clone / "engine/src/kvstore/comm.h").write_text("int x;\n")
    said = kvbot("init", "--static", "--repo", clone).stdout
    assert "1.8.0 in `engine/python/mxnet`" in said and "until you set `build.command`" in said
    assert "wrote .kvbot.toml" in said and "With no build, you can" in said
    assert "was left as it is" in kvbot("init", "--static", "--repo", clone).stdout


def test_version():
    assert kvbot("--version").stdout.startswith("kvbot 0.")


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_one_test_runs_alone_and_only_a_terminal_gets_progress_and_colour(origin):
    clone = cloned(origin)
    (clone / "tests").mkdir()
    (clone / TESTS).write_text(checking() + "\n\ndef test_red():\n    assert mx.kv.create().rank\n")
    command = ["review", "--repo", clone, "--worktree", "--only", "unit/test_kvstore::test_pull"]
    piped = kvbot(*command)
    assert (piped.returncode, "\x1b" in piped.stdout + piped.stderr) == (0, False)
    assert "passed: 1 test passed" in piped.stdout

    screen, terminal = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm", "KVBOT_CACHE_DIR": str(CACHE)}
    with subprocess.Popen(
        [KVBOT, *command, "--no-cache"], stdout=terminal, stderr=terminal, env=environment
    ):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert b"0 of 1 cell done" in shown and b"\x1b[1;32mPassed" in shown
