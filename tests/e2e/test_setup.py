"""From nothing to a reviewed pull request: `kvbot setup`, `kvbot doctor` and a dry run."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from bot.demo.server_process import ServerProcess
from bot.demo.standin import StandIn
from bot.settings.envfile import read_values
from checks.model.errors import RunnerError
from tests.support import schema
from tests.support.bot import MAINTAINER, NAME, OUTSIDER, QUIET, wait_for
from tests.support.command import KVBOT, assert_one_line_error, kvbot
from tests.support.project import EXAMPLE, misusing

PUBLIC_URL = "https://kvbot.example.org"


@pytest.fixture
def enterprise(project):
    with StandIn(NAME, project, schema.validate, api_path="/api/v3") as stand_in:
        yield stand_in


def options(github):
    return ["--public-url", PUBLIC_URL, "--repositories", NAME, "--github-url", github.server.url]


def doctor(*arguments, **settings):
    """Gives the exit status, and each line by its health and subject."""
    done = kvbot("doctor", *arguments, **{"KVBOT_DATA_DIR": "data"} | settings)
    assert "Traceback" not in done.stderr
    lines = (line.partition(": ") for line in done.stdout.splitlines())
    return done.returncode, {" ".join(start.split()): text for start, _, text in lines}


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_setup_in_a_browser_gives_an_enterprise_server_a_working_bot(
    enterprise, project, browser, tmp_path
):
    Path(".env").write_text("OTHER=kept\nKVBOT_WEBHOOK_SECRET=old\n")
    command = [KVBOT, "setup", *options(enterprise), "--organization", "sample"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as setup:
        try:
            address, page = setup.stdout.readline().strip(), browser.new_page()
            assert page.goto(address[:-1]).status == 403
            page.goto(address)
            action = page.locator("form").get_attribute("action")
            assert action.startswith(f"{enterprise.server.url}/organizations/sample/settings/")
            page.get_by_role("button").click()
            link = page.get_by_role("link", name="Install").get_attribute("href")
            assert (link.endswith("/installations/new"), setup.wait(30)) == (True, 0)
        finally:
            setup.kill()
    manifest = enterprise.app.manifest
    assert manifest["hook_attributes"]["url"] == f"{PUBLIC_URL}/webhook"
    writes = {name for name, level in manifest["default_permissions"].items() if level == "write"}
    assert (writes, manifest["public"]) == ({"checks", "pull_requests"}, False)
    assert {Path(name).stat().st_mode & 0o777 for name in (".env", "kvbot-1.pem")} == {0o600}
    assert Path(".env").read_text().startswith("OTHER=kept\n# KVBOT_WEBHOOK_SECRET=old\n")

    status, lines = doctor()
    assert status == 0, lines
    assert lines["ok MXNet"] == "1.9.1 pushes and pulls in the sandbox"
    server = ServerProcess(tmp_path, QUIET)
    try:
        head = project.propose({EXAMPLE: misusing()})
        assert server.deliver(enterprise.open(1, head, OUTSIDER)) == 202
        wait_for(lambda: enterprise.api.comments, explain=server.log.read_text)
    finally:
        server.stop()
    assert enterprise.server.rejections == []


@pytest.mark.long
def test_setup_loses_nothing_when_it_cannot_finish(enterprise, tmp_path):
    assert_one_line_error(kvbot("setup", *options(enterprise)[2:]), "--public-url")
    assert_one_line_error(kvbot("setup", *options(enterprise), "--repositories", "x"), "owner/name")
    manifest = {"redirect_url": "", "default_permissions": {}, "default_events": []}
    code = enterprise.app.register(json.dumps(manifest), "")[len("?code=") :].partition("&")[0]
    finish = ("setup", *options(enterprise), "--code", code, "--env-file")
    assert_one_line_error(kvbot(*finish, "absent/.env"), "Cannot write")
    assert_one_line_error(kvbot(*finish, "."), "not a file that you can write")
    assert_one_line_error(kvbot(*finish, "a", "--public-url", f"{PUBLIC_URL}/webhook/"), "/webhook")
    assert_one_line_error(kvbot(*finish, "a", KVBOT_OPERATOR_TOKEN="short"), "easy to guess")
    assert_one_line_error(kvbot(*finish, "a", KVBOT_WEBHOOK_SECRET="old"), "is exported")
    assert_one_line_error(kvbot(*finish, "a", KVBOT_SWEEP_SECONDS="often"), "whole number")

    (folder := tmp_path / "it's #1").mkdir()
    assert kvbot(*finish, folder / ".env").returncode == 0
    key_file = read_values({}, folder / ".env")["KVBOT_APP_PRIVATE_KEY_FILE"]
    assert Path(key_file).read_text() == enterprise.app.pem
    assert_one_line_error(kvbot(*finish, folder / ".env"), "has an App already")
    unreachable = {"KVBOT_DATABASE_URL": "postgresql://127.0.0.1:1/none"}
    assert "ok credentials" in doctor("--env-file", folder / ".env", **unreachable)[1]
    assert_one_line_error(kvbot("serve", "--env-file", "absent"), "is not a file")
    used = kvbot(*finish, ".env")
    assert (used.returncode, "wrong, used" in used.stderr, Path(".env").exists()) == (
        3,
        True,
        False,
    )


@pytest.mark.long
def test_doctor_names_each_fault_and_its_fix(enterprise, database_url, tmp_path):
    settings = enterprise.settings(tmp_path) | {"KVBOT_WEBHOOK_SECRET": "secret"}
    fleet = settings | {"KVBOT_DATABASE_URL": database_url}

    def fault(subject, *arguments, **values):
        status, lines = doctor(*arguments, **values)
        assert status == 1
        return lines[f"FAULT {subject}"]

    status, lines = doctor(**fleet)
    assert (status, "chmod 600" in lines["warning secrets"]) == (0, True)
    assert "`kvbot setup`" in fault("settings", KVBOT_DATABASE_URL=database_url)
    assert "one App" in fault("credentials", **fleet | {"KVBOT_APP_ID": "2"})
    closed = "http://127.0.0.1:1"
    assert "network" in fault("credentials", **fleet | {"KVBOT_GITHUB_API_URL": closed})
    assert "KVBOT_GIT_URL" in fault(f"git, {NAME}", **fleet | {"KVBOT_GIT_URL": closed})
    assert "Install the App" in fault("permissions, a/b", **fleet | {"KVBOT_REPOSITORIES": "a/b"})
    wrong = {"KVBOT_DATABASE_URL": database_url.replace("kvbot:", "kvbot:x")}
    assert "password authentication failed" in fault("database", **fleet | wrong)
    enterprise.app.installation["permissions"]["checks"] = "read"
    assert "lacks checks: write" in fault(f"permissions, {NAME}", **fleet)

    token = enterprise.settings(tmp_path, as_app=False) | {"KVBOT_WEBHOOK_SECRET": "secret"}
    assert "write access" in fault(f"permissions, {NAME}", **token, KVBOT_DATABASE_URL=database_url)
    (tools := tmp_path / "tools").mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    status, lines = doctor("--queue", "gpu", **fleet, PATH=str(tools), KVBOT_ALLOW_UNSANDBOXED="0")
    assert "apt-get install bubblewrap" in lines["FAULT sandbox"]
    assert "NVIDIA's driver" in lines["FAULT GPUs"]
    assert "KVBOT_APP_PRIVATE_KEY_FILE" in lines["warning settings"]
    assert not [r for r in enterprise.server.requests if not ("GET" in r or "tokens" in r)]


@pytest.mark.long
def test_dry_run_reviews_and_posts_nothing_then_or_later(start_bot, github, project):
    bot, head = start_bot(options=["--dry-run"]), project.propose({EXAMPLE: misusing()})
    opened = github.open(1, head, OUTSIDER)
    bot.settle(opened)
    bot.settle(github.comment(1, MAINTAINER, "/rerun-kvtests"))
    bot.settle(github.comment(1, MAINTAINER, "/rerun-kvtests please"))
    assert not [r for r in github.server.requests if not ("GET" in r or "tokens" in r)]
    said = bot.server.log.read_text()
    assert "has no argument `wrong_0`" in said and "Would set kvstore/review to failure" in said
    bot.server.stop()

    bot = start_bot()
    bot.settle()
    assert bot.api.check_runs == []
    bot.settle(opened)
    assert (bot.conclusions(head)["review"], len(bot.api.check_runs)) == ("failure", 3)
    bot.server.stop()
    bot.query("UPDATE kvbot_runs SET stage = 'reviewing' WHERE NOT is_dry")
    with pytest.raises(RunnerError, match="real runs in progress"):
        start_bot(options=["--dry-run"])
