"""What a team that requires the checks needs: no false green, and no check that cannot pass."""

import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.bot import MAINTAINER, NAME, OUTSIDER, PASSED, QUIET
from tests.support.command import assert_one_line_error, kvbot
from tests.support.project import EXAMPLE, TESTS, checking, misusing

pytestmark = pytest.mark.long

SWEEPING = {"KVBOT_SWEEP_SECONDS": "1"}
UNRELATED = {"README.md": "More.\n"}


def shown(bot, sha):
    """The conclusion and the title of the review, as a check run or as a status."""
    if check := bot.github.checks(sha).get("kvstore/review"):
        return check["conclusion"], check["output"]["title"]
    *_, status = (
        s for s in bot.api.statuses if (s["sha"], s["context"]) == (sha, "kvstore/review")
    )
    return status["state"].replace("success", "skipped"), status["description"]


@pytest.mark.parametrize("as_app", [True, False])
def test_commit_shows_the_worst_of_its_open_pull_requests(start_bot, github, project, as_app):
    bot = start_bot(as_app=as_app)
    project.propose({EXAMPLE: misusing()}, "faulty")
    head = project.propose(UNRELATED, parent="faulty")
    bot.settle(github.open(1, head, MAINTAINER))
    bot.settle(github.open(2, head, MAINTAINER, base="faulty"))
    assert shown(bot, head) == ("failure", "In #1: 1 error")
    bot.settle(github.comment(2, MAINTAINER, "/rerun-kvtests"))
    assert shown(bot, head) == ("failure", "In #1: 1 error")

    bot.settle(github.update(1, "closed", state="closed"))
    assert shown(bot, head) == ("skipped", "The change does not touch kvstore")
    bot.settle(github.update(1, "reopened", state="open"))
    assert shown(bot, head)[0] == "failure"
    bot.settle(github.push(1, project.propose({"other.md": ""}, "other")))
    assert shown(bot, head)[0] == "skipped"
    assert {check["status"] for check in github.api.check_runs} <= {"completed"}


def test_shared_commit_is_pending_while_either_run_lasts(start_bot, github, project, gate):
    bot = start_bot(**gate.settings, **SWEEPING)
    project.propose({TESTS: gate.test()}, "tested")
    head = project.propose(UNRELATED, parent="tested")
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(gate.holds_a_cell)
    bot.send(github.open(2, head, MAINTAINER, base="tested"))
    published = "SELECT count(*) FROM kvbot_runs WHERE stage = 'done' AND publish_at IS NULL"
    bot.wait_for(lambda: bot.query(published) == [(1,)])
    assert bot.conclusions(head)["tests"] is None
    gate.open()
    bot.settle()
    assert bot.conclusions(head) == PASSED


def test_partial_rerun_keeps_nothing_from_an_older_merge(bot, github, project):
    other = "tests/test_kvstore_other.py"
    project.extend_main({"sizes.py": "N = 1\n", TESTS: checking("import sizes")})
    head = project.propose({"sizes.py": "N = 2\n", other: checking()})
    bot.settle(github.open(1, head, MAINTAINER))
    assert bot.conclusions(head) == PASSED
    project.extend_main({TESTS: checking("import sizes", "assert sizes.N == 1")})
    bot.settle(github.comment(1, MAINTAINER, "/rerun-kvtests failed"))
    assert bot.conclusions(head)["tests"] == "failure"


def test_green_check_stands_until_the_moved_base_is_known_to_break_it(
    start_bot, github, project, gate
):
    project.extend_main({"sizes.py": "N = 1\n", TESTS: checking("import sizes")})
    bot, head = start_bot(**gate.settings, **SWEEPING), project.propose({"sizes.py": "N = 2\n"})
    bot.settle(github.open(1, head, MAINTAINER))
    project.extend_main({TESTS: gate.test() + "    import sizes\n    assert sizes.N == 1\n"})
    bot.wait_for(gate.holds_a_cell)
    assert (bot.conclusions(head), len(github.api.check_runs)) == (PASSED, 3)
    gate.open()
    bot.settle()
    assert bot.conclusions(head)["tests"] == "failure" and "Failed" in bot.summary
    assert bot.query("SELECT count(*) FROM kvbot_runs") == [(2,)]


def test_broken_settings_fail_their_pull_request_and_can_be_mended(bot, github, project):
    typo = {".kvbot.toml": "[gpu]\nchek = false\n"}
    project.extend_main({".kvbot.toml": "[gpu]\ncheck = false\n"})
    project.extend_main(typo)
    blocked = project.propose(UNRELATED, "blocked")
    bot.settle(github.open(1, blocked, MAINTAINER))
    assert bot.conclusions(blocked) == {"review": "action_required", "tests": "action_required"}

    mending = project.propose({".kvbot.toml": "[gpu]\ncheck = true\n"}, "mending")
    bot.settle(github.open(2, mending, MAINTAINER))
    assert bot.conclusions(mending) == {"review": "skipped", "tests": "skipped"}

    project.extend_main({".kvbot.toml": ""})
    breaking = project.propose(typo, "breaking")
    bot.settle(github.open(3, breaking, MAINTAINER))
    assert bot.conclusions(breaking)["review"] == "failure"
    [comment] = github.api.review_comments
    assert (comment["line"], "Did you mean `check`?" in comment["body"]) == (2, True)


def test_bot_or_deleted_author_is_untrusted(bot, github, project):
    for number, author in enumerate(("Copilot", "dependabot[bot]", ""), 1):
        head = project.propose({TESTS: checking()}, f"change-{number}")
        bot.settle(github.open(number, head, author))
        assert bot.conclusions(head) == PASSED | {"tests": "action_required"}


def test_change_beneath_kvstore_gets_a_comment_only_if_it_fails(bot, github, project):
    project.extend_main({"sizes.py": "N = 1\n", TESTS: checking("import sizes", "assert sizes.N")})
    head = project.propose({"sizes.py": "N = 2\n"})
    bot.settle(github.open(1, head, MAINTAINER))
    assert (bot.conclusions(head), github.api.comments) == (PASSED, [])
    bot.settle(github.push(1, project.propose({"sizes.py": "N = 0\n"})))
    assert "Failed" in bot.summary


def test_text_above_the_summary_is_kept_and_makes_no_second_one(bot, github, project):
    bot.settle(github.open(1, project.propose({EXAMPLE: misusing()}), MAINTAINER))
    github.api.comments[0]["body"] = f"Discussed on the list.\n\n{bot.summary}"
    bot.settle(github.push(1, head := project.propose({EXAMPLE: misusing(2)})))
    assert bot.summary.startswith("Discussed on the list.\n\n<!--")
    assert head[:10] in bot.summary


def test_sweep_finds_a_missed_command_and_repeats_none(start_bot, github, project):
    bot, head = start_bot(), project.propose({TESTS: checking()})
    bot.settle(github.open(1, head, OUTSIDER))
    bot.settle(github.comment(1, MAINTAINER, "/rerun-kvtests 0000000"))
    bot.server.stop()
    late = github.comment(1, MAINTAINER, f"/rerun-kvtests {head}")
    bot = start_bot(**SWEEPING)
    bot.wait_for(lambda: bot.conclusions(head) == PASSED)
    bot.settle(late)
    bot.server.stop()

    bot, listed = start_bot(**SWEEPING), "GET /repos/{owner}/{repo}/pulls"
    sweeps = github.server.requests.count(listed)
    bot.wait_for(lambda: github.server.requests.count(listed) > sweeps + 2)
    bot.settle()
    assert bot.query("SELECT count(*) FROM kvbot_runs") == [(2,)]
    assert (len(bot.comments("reply")), len(github.api.reactions)) == (1, 1)


def test_first_sweep_is_paced_and_gives_way_to_live_work(start_bot, github, project):
    for number in range(1, 31):
        github.open(number, project.propose({"README.md": f"{number}"}, f"b{number}"), MAINTAINER)
    started = time.monotonic()
    bot = start_bot(KVBOT_SWEEP_SECONDS="600")
    bot.wait_for(lambda: len(github.api.check_runs) >= 3)
    bot.send(github.open(31, live := project.propose(UNRELATED), MAINTAINER))
    bot.wait_for(lambda: list(bot.conclusions(live).values()) == ["skipped"] * 3)
    swept = [check for check in github.api.check_runs if check["head_sha"] != live]
    assert len(swept) <= min(time.monotonic() - started, 89)
    assert {check["status"] for check in swept} == {"completed"}


def test_rename_is_said_aloud(start_bot, github, project, tmp_path):
    bot, head = start_bot(), project.propose(UNRELATED)
    opened = github.open(1, head, MAINTAINER)
    settings = QUIET | github.settings(tmp_path) | {"KVBOT_WEBHOOK_SECRET": "secret"}
    github.rename("sample/renamed")
    bot.send(opened, github.push(1, head))
    for said in ("transferred to sample/renamed", "Ignoring deliveries for sample/renamed"):
        bot.wait_for(lambda said=said: said in bot.server.log.read_text())
    done = kvbot("doctor", **settings, KVBOT_DATA_DIR=str(tmp_path / "doctor"))
    assert f"FAULT   name, {NAME}: The repository was renamed or transferred to" in done.stdout
    assert "ok      git: 2." in done.stdout


def overwrite_a_table(bot):
    with closing(sqlite3.connect(bot.database)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        [(size,)] = connection.execute("PRAGMA page_size")
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_master WHERE name='kvbot_runs'")
    with bot.database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


@pytest.mark.parametrize("damage", ["page", "kvbot_heads", "workflow_status", "postgresql"])
def test_damaged_database_is_never_called_healthy(start_bot, github, project, request, damage):
    url = (
        {"KVBOT_DATABASE_URL": request.getfixturevalue("database_url")} if "gres" in damage else {}
    )
    bot = start_bot(**url)
    bot.settle(github.open(1, project.propose(UNRELATED), MAINTAINER))
    if damage == "page":
        overwrite_a_table(bot)
    else:
        bot.query(f"ALTER TABLE {'kvbot_runs' if url else damage} RENAME TO lost")
    assert bot.get("/healthz").status_code == 503
    assert bot.server.deliver(github.open(2, project.resolve("change"), MAINTAINER)) == 503
    bot.server.stop()
    assert "restore a backup" in bot.server.log.read_text()
    # The jobs' engine logs what it met.
    bot.server.log.write_text("")

    settings = QUIET | github.settings(bot.server.data_dir) | url
    settings |= {"KVBOT_WEBHOOK_SECRET": "secret", "KVBOT_DATA_DIR": str(bot.server.data_dir)}
    assert_one_line_error(kvbot("serve", "--port", "0", **settings), "damaged", "restore a backup")
    assert "FAULT   database: The database is damaged" in kvbot("doctor", **settings).stdout
