"""Missed events, a failing GitHub, and damage on the bot's own disk."""

import itertools
import shutil
import time

import pytest

from bot.demo.standin_http import Outage
from tests.support.bot import MAINTAINER, NAME, OUTSIDER, PASSED
from tests.support.project import EXAMPLE, TESTS, checking, misusing

FLAGGED = {"review": "failure", "tests": "skipped", "gpu": "skipped"}


@pytest.mark.long
def test_sweep_finds_missed_heads_at_start_and_on_its_timer(start_bot, github, project):
    heads = [project.propose({EXAMPLE: misusing(n + 1)}, f"change-{n}") for n in range(4)]
    github.open(1, heads[0], OUTSIDER)
    github.open(2, heads[1], OUTSIDER, draft=True)
    github.open(3, heads[2], OUTSIDER)
    github.update(3, "closed", state="closed")
    bot = start_bot(KVBOT_SWEEP_SECONDS="1")
    bot.wait_for(lambda: bot.conclusions(heads[0]) == FLAGGED)

    late = github.push(1, heads[3])
    bot.wait_for(lambda: bot.conclusions(heads[3]) == FLAGGED)
    bot.settle(late)
    assert {check["head_sha"] for check in bot.api.check_runs} == {heads[0], heads[3]}
    assert (len(bot.api.check_runs), len(bot.api.comments)) == (6, 1)


@pytest.mark.long
def test_sweep_ends_checks_that_were_left_pending(start_bot, github, project):
    bot, head = start_bot(KVBOT_SWEEP_SECONDS="3600"), project.propose({EXAMPLE: misusing()})
    bot.settle(github.open(1, head, OUTSIDER))
    bot.server.stop()
    own = bot.api.check_runs[0]
    own.update(status="in_progress", conclusion=None)
    orphan = {**own, "id": 1, "external_id": "from a database that was lost"}
    foreign = {**orphan, "id": 2, "name": "lint"}
    bot.api.check_runs[:0] = [orphan, foreign]
    bot.server.start()
    bot.wait_for(lambda: own["conclusion"] and orphan["conclusion"])
    assert [c["conclusion"] for c in (own, orphan, foreign)] == ["failure", "cancelled", None]
    assert (len(bot.api.check_runs), len(own["annotations"])) == (5, 1)


def queue_up(project, files, base="main"):
    return project.propose(files, f"gh-readonly-queue/{base}/pr-7-{project.resolve(base)}", base)


@pytest.mark.long
def test_sweep_finds_missed_merge_groups_and_ends_their_pending_checks(start_bot, github, project):
    project.commit("release/1.x", {"example/old.py": misusing()}, "main")
    missed = queue_up(project, {EXAMPLE: misusing(2)}, "release/1.x")
    project.propose({EXAMPLE: misusing(3)}, "gh-readonly-queue/notes")
    bot = start_bot(KVBOT_SWEEP_SECONDS="1")
    bot.wait_for(lambda: bot.conclusions(missed) == FLAGGED)
    own = github.checks(missed)["kvstore/review"]
    assert {annotation["path"] for annotation in own["annotations"]} == {EXAMPLE}

    bot.settle(github.merge_group(missed, base="release/1.x"))
    bot.server.stop()
    bot.api.check_runs[0].update(status="in_progress", conclusion=None)
    bot.server.start()
    bot.wait_for(lambda: bot.conclusions(missed) == FLAGGED)
    assert (len(bot.api.check_runs), bot.api.comments) == (3, [])


@pytest.mark.long
def test_sweep_gives_merge_groups_statuses_when_there_is_no_app(start_bot, project):
    head = queue_up(project, {EXAMPLE: misusing()})
    bot = start_bot(as_app=False, KVBOT_SWEEP_SECONDS="3600")
    wanted = {"sha": head, "context": "kvstore/review", "state": "failure"}
    bot.wait_for(lambda: any(wanted.items() <= status.items() for status in bot.api.statuses))
    assert bot.api.comments == []


@pytest.mark.long
@pytest.mark.parametrize("status", [404, 409])
def test_sweep_of_pull_requests_needs_no_list_of_branches(start_bot, github, project, status):
    github.server.outages.append(outage := Outage("matching-refs", status, times=-1))
    bot = start_bot(KVBOT_SWEEP_SECONDS="1")
    bot.wait_for(lambda: outage.times < -2)
    github.open(1, head := project.propose({EXAMPLE: misusing()}), OUTSIDER)
    bot.wait_for(lambda: bot.conclusions(head) == FLAGGED)
    assert ("Could not look for missed work" in bot.server.log.read_text()) is (status == 404)


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_sweep_does_not_revive_an_entry_that_left_the_queue(start_bot, github, project, gate):
    head = queue_up(project, {TESTS: gate.test()})
    bot = start_bot(KVBOT_SWEEP_SECONDS="1", **gate.settings)
    bot.wait_for(gate.holds_a_cell)
    bot.settle(github.merge_group(head, "destroyed"))
    github.server.requests.clear()
    bot.wait_for(lambda: sum(route.endswith("/pulls") for route in github.server.requests) > 2)
    assert bot.query("SELECT stage FROM kvbot_runs") == [("cancelled",)]


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_publishing_outlasts_every_kind_of_failure_and_no_test_runs_twice(
    start_bot, github, project, gate
):
    bot = start_bot(**gate.settings)
    head = project.propose({TESTS: gate.test()})
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(lambda: gate.holds_a_cell() and len(bot.conclusions(head)) == 3)
    github.app.tokens.clear()
    hung_up = Outage("POST .*issues.*comments", 0, after_write=True)
    secondary = Outage("PATCH .*check-runs", 403, headers={"Retry-After": "2"})
    github.server.outages += [hung_up, Outage("GET .*check-runs", 500, times=4), secondary]
    gate.open()
    bot.wait_for(lambda: not secondary.times)

    reset = int(time.time()) + 8
    limit = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(reset)}
    github.server.outages.append(primary := Outage("/", 403, headers=limit))
    bot.wait_for(lambda: not primary.times)
    made = len(github.server.requests)
    bot.send(github.open(2, project.propose({"README.md": "More.\n"}, "other"), OUTSIDER))
    bot.wait_for(lambda: len(github.server.requests) > made)
    assert time.time() >= reset

    bot.settle()
    assert (bot.conclusions(head), hung_up.times) == (PASSED, 0)
    assert (len(bot.api.comments), len(bot.api.check_runs)) == (1, 6)
    assert bot.query("SELECT count(*) FROM kvbot_logs") == [(1,)]
    assert {said.rpartition(": ")[2] for said in github.server.rejections} == {"Bad credentials"}
    github.server.rejections.clear()


@pytest.mark.long
def test_run_waits_out_an_outage_that_keeps_it_from_its_git_token(bot, github, project):
    is_first = iter([False])
    outage = Outage("access_tokens", 503, times=4, strikes=lambda: next(is_first, True))
    github.server.outages.append(outage)
    head = project.propose({EXAMPLE: misusing()})
    bot.settle(github.open(1, head, OUTSIDER))
    assert (outage.times, bot.conclusions(head)) == (0, FLAGGED)


@pytest.mark.long
def test_failing_git_host_does_not_turn_a_rename_into_a_new_file(bot, github, project):
    project.extend_main({EXAMPLE: misusing(9)})
    head = project.propose({EXAMPLE: None, "example/moved.py": f"{misusing(9)}# Moved.\n"})
    turns = itertools.cycle([True, False, False, False, False])
    github.server.outages.append(Outage("git", times=99, strikes=lambda: next(turns)))
    bot.settle(github.open(1, head, OUTSIDER))
    assert github.server.outages[0].times < 98
    assert (bot.conclusions(head)["review"], bot.api.review_comments) == ("success", [])


@pytest.mark.long
def test_vanished_commit_or_branch_is_named_and_the_next_run_is_whole(bot, github, project):
    gone = project.propose({EXAMPLE: misusing()}, "gone")
    opened = github.open(1, gone, OUTSIDER)
    project.git("update-ref", "refs/pull/1/head", "main")
    project.git("branch", "-D", "gone")
    project.git("gc", "--quiet", "--prune=now")
    project.git("branch", "release", "main")
    head = project.propose({EXAMPLE: misusing(2)})
    onto_release = github.open(2, head, OUTSIDER, base="release")
    project.git("branch", "-D", "release")
    bot.settle(opened, onto_release)
    for sha in (gone, head):
        assert set(bot.conclusions(sha).values()) == {"action_required"}
        said = github.checks(sha)["kvstore/review"]["output"]["summary"]
        assert "A force-push or a deleted branch has removed it" in said

    newer = project.propose({EXAMPLE: misusing(3)}, "gone")
    bot.settle(github.push(1, newer), github.update(2, "edited", base="main"))
    assert bot.conclusions(newer) == bot.conclusions(head) == FLAGGED


def _zero_packs(mirror):
    for pack in mirror.glob("objects/pack/*.pack"):
        pack.chmod(0o600)
        pack.write_bytes(pack.read_bytes()[:12].ljust(pack.stat().st_size, b"\0"))


BASE_REF = "refs/kvbot/bases/*"
DAMAGE = {
    "zeroed packs": _zero_packs,
    "lost packs": lambda mirror: [pack.unlink() for pack in mirror.glob("objects/pack/*")],
    "no objects": lambda mirror: shutil.rmtree(mirror / "objects"),
    "empty HEAD": lambda mirror: (mirror / "HEAD").write_text(""),
    "bad config": lambda mirror: (mirror / "config").write_text("[core\0"),
    "bad ref": lambda mirror: next(mirror.glob(BASE_REF)).write_text("nonsense"),
    "stale lock": lambda mirror: next(mirror.glob(BASE_REF)).with_suffix(".lock").touch(),
}


@pytest.mark.long
def test_damaged_mirror_heals_within_the_run(bot, github, project):
    bot.settle(github.open(1, project.propose({EXAMPLE: misusing()}), OUTSIDER))
    for name, damage in DAMAGE.items():
        damage(bot.server.data_dir / f"mirrors/{NAME}.git")
        project.extend_main({"README.md": name})
        head = project.propose({EXAMPLE: f"# {name}\n{misusing()}"})
        bot.settle(github.push(1, head))
        assert bot.conclusions(head) == FLAGGED, name


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_merge_queue_gets_checks_and_no_comment(start_bot, github, project, gate):
    bot = start_bot(**gate.settings)
    good = project.propose({TESTS: checking()}, "gh-readonly-queue/main/pr-1")
    bad = project.propose({EXAMPLE: misusing()}, "gh-readonly-queue/main/pr-2", good)
    held = project.propose({TESTS: gate.test()}, "gh-readonly-queue/main/pr-3")
    bot.settle(github.merge_group(good), github.merge_group(good), github.merge_group(bad))
    assert (bot.conclusions(good), bot.conclusions(bad)["review"]) == (PASSED, "failure")

    bot.send(github.merge_group(held))
    bot.wait_for(gate.holds_a_cell)
    bot.settle(github.merge_group(held, "destroyed"))
    assert bot.conclusions(held)["tests"] == "cancelled"
    button = github.checks(good)["kvstore/tests"]
    bot.settle(github.click_rerun(button, OUTSIDER), github.click_rerun(button, MAINTAINER))
    assert (len(bot.api.check_runs), bot.conclusions(good)) == (12, PASSED)
    assert bot.api.comments == bot.api.review_comments == []


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_draining_server_finishes_its_run_and_keeps_new_deliveries(
    start_bot, github, project, gate
):
    bot = start_bot(**gate.settings)
    held, later = project.propose({TESTS: gate.test()}), project.propose({TESTS: checking()}, "b")
    bot.send(github.open(1, held, MAINTAINER))
    bot.wait_for(gate.holds_a_cell)
    bot.server.process.terminate()
    bot.wait_for(lambda: bot.get("/healthz").json() == {"status": "draining"})
    bot.send(github.open(2, later, MAINTAINER))
    gate.open()
    assert bot.server.process.wait(60) == 0
    assert bot.conclusions(held) == PASSED
    assert not bot.conclusions(later).get("tests")
    bot.server.start()
    bot.settle()
    assert bot.conclusions(later) == PASSED


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_busy_pull_request_holds_up_no_other(start_bot, github, project, gate):
    bot = start_bot(**gate.settings, KVBOT_WRITES_PER_MINUTE="0")
    busy, quiet = project.propose({TESTS: gate.test()}), project.propose({TESTS: checking()}, "b")
    bot.send(github.open(1, busy, MAINTAINER))
    bot.wait_for(gate.holds_a_cell)
    bot.send(*(github.comment(1, MAINTAINER, "/rerun-kvtests") for _ in range(40)))
    bot.send(github.open(2, quiet, MAINTAINER))
    bot.wait_for(lambda: bot.conclusions(quiet).get("review"))
    [(ahead,)] = bot.query(
        "SELECT count(*) FROM kvbot_runs"
        " WHERE sequence < (SELECT sequence FROM kvbot_runs WHERE number = 2)"
    )
    assert ahead < 30
    bot.wait_for(lambda: len(bot.api.reactions) == 40)
    bot.send(github.comment(1, MAINTAINER, "/rerun-kvtests"))
    bot.wait_for(lambda: bot.conclusions(quiet) == PASSED)
