"""Pull requests that share runners, runners that share a pull request, and idle runners."""

import json
import re
import sys

import pytest

from tests.support.bot import MAINTAINER, PASSED
from tests.support.project import TESTS, checking

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("sandbox")]

TOKEN = "an operator's token"


def title(github, head):
    return github.checks(head).get("kvstore/tests", {}).get("output", {}).get("title", "")


def test_failure_shows_while_a_cell_runs_and_another_pull_request_passes_it(
    start_bot, github, project, gate
):
    bot = start_bot(**gate.with_cores(2))
    files = {"tests/test_kvstore_held.py": gate.test(), TESTS: checking("assert out.size == 3")}
    slow, quick = project.propose(files, "slow"), project.propose({TESTS: checking()}, "quick")
    bot.send(github.open(1, slow, MAINTAINER))
    bot.wait_for(lambda: title(github, slow).startswith("Failing: test_pull. 1 of 2 cells done"))
    assert (bot.conclusions(slow)["tests"], bot.api.review_comments) == (None, [])

    bot.send(github.open(2, quick, MAINTAINER))
    bot.wait_for(lambda: bot.conclusions(quick) == PASSED)
    assert gate.holds_a_cell()
    gate.open()
    bot.settle()
    assert bot.conclusions(slow)["tests"] == "failure"


def test_any_runner_is_told_what_failed_in_a_run_that_a_push_cut_off(
    start_bot, github, project, gate
):
    bot = start_bot(**gate.with_cores(2))
    held = {"tests/test_kvstore_held.py": gate.test()}
    first = project.propose({**held, TESTS: checking("assert out.size == 3")})
    bot.send(github.open(1, first, MAINTAINER))
    bot.wait_for(lambda: title(github, first).startswith("Failing: "))
    second = project.propose({**held, TESTS: checking()})
    bot.send(github.push(1, second))
    bot.wait_for(lambda: title(github, second).startswith("1 of 2 cells done"))
    briefs = bot.query("SELECT CAST(brief AS TEXT) FROM kvbot_assignments")
    assert ["unit/test_kvstore"] in [json.loads(brief)["suspects"] for (brief,) in briefs]


def test_idle_runners_take_cells_and_a_dead_ones_are_run_again(
    start_server, start_runner, github, project, gate, tmp_path
):
    bot = start_server(KVBOT_RUNNER_TIMEOUT_SECONDS="5")
    files = {f"tests/test_kvstore_{name}.py": gate.test() for name in "ab"}
    head = project.propose({**files, "tests/test_kvstore_c.py": checking("assert out.size == 3")})
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(lambda: title(github, head) == "Waiting for a runner, number 1 in the queue")
    own = start_runner("own", **gate.with_cores(1))
    bot.wait_for(gate.holds_a_cell)
    (settings := tmp_path / "apart.toml").write_text(f'[runtime]\npython = "{sys.executable}"')
    apart = start_runner("apart", KVBOT_CONFIG=str(settings))
    killed = start_runner("killed", **gate.with_cores(1))
    bot.wait_for(lambda: "Helping with unit/test_kvstore_b" in killed.log.read_text())
    helper = start_runner("helper", **gate.with_cores(1))
    bot.wait_for(lambda: title(github, head).startswith("Failing: test_pull."))
    assert "Run " not in apart.log.read_text()
    for runner in (apart, helper, killed):
        runner.stop()
    gate.open()
    bot.settle()

    assert "test_kvstore_b" in own.log.read_text() and "test_kvstore_c" not in own.log.read_text()
    assert "test_kvstore_c` | failed (new)" in bot.summary and "2 cells passed" in bot.summary
    assert bot.query("SELECT DISTINCT runner FROM kvbot_logs WHERE outcome = 'failed'") == [
        ("helper",)
    ]
    bot.wait_for(lambda: not bot.query("SELECT 1 FROM kvbot_offers"))


def test_idle_runner_runs_the_base_yields_and_finds_where_it_went_red(
    start_server, start_runner, github, project, gate
):
    green = project.extend_main({TESTS: checking()})
    bot = start_server(KVBOT_BASE_SECONDS="1", KVBOT_OPERATOR_TOKEN=TOKEN)
    runner = start_runner("only", KVBOT_BASE_SECONDS="1")

    def index():
        return re.sub("</?code>", "", bot.get("/", auth=("", TOKEN)).text)

    def pull_request(number):
        head = project.propose({f"tests/test_kvstore_{number}.py": checking()}, f"change-{number}")
        bot.settle(github.open(number, head, MAINTAINER))
        assert bot.conclusions(head) == PASSED

    pull_request(1)
    bot.wait_for(lambda: f"{green[:10]} is ready" in runner.log.read_text())
    assert "1 passed" in index()

    red = project.extend_main({TESTS: gate.test() + "    assert out.size == 3\n"})
    bot.wait_for(gate.holds_a_cell)
    pull_request(2)
    assert "yields to a pull request" in runner.log.read_text()
    gate.open()
    bot.wait_for(lambda: f"Went red at {red[:10]}. It last passed at {green[:10]}." in index())
    log = re.search(r'href="(branches/[^"]+)"', index())[1]
    assert "test_pull fails" in index() and "out.size == 3" in bot.get(log, auth=("", TOKEN)).text
    assert not github.checks(red) and not bot.query("SELECT 1 FROM kvbot_branches WHERE token > ''")

    bot.server.stop()
    bot.server.environment["KVBOT_BASE_SECONDS"] = "0"
    bot.server.start()
    bot.wait_for(lambda: "Base branches" not in index())


@pytest.mark.parametrize("is_killed", [False, True])
def test_check_concludes_before_the_timing(start_bot, github, sample, gate, is_killed):
    settings = sample.read("main", ".kvbot.toml").replace("bench/*", "dist/dist_*")
    # A noisy machine would otherwise add pairs for minutes.
    sample.extend_main({".kvbot.toml": f"{settings}\n[bench]\nmax_pairs = 6\n"})
    # Only the timing pushes a key of this size.
    wait = f"until [ -e {gate.flag} ]; do echo waiting; sleep 0.1; done"
    held = (
        "if key == 0 and not hasattr(self, 'held') and value.size == 64:",
        f"    self.held = __import__('os').system('{wait}')",
    )
    head = sample.propose(sample.push_starting_with(*held))
    bot = start_bot(**gate.settings)
    bot.send(github.open(1, head, MAINTAINER))
    bot.wait_for(lambda: bot.conclusions(head) == PASSED)
    assert title(github, head) == "1 passed, 1 not run"
    if is_killed:
        bot.server.stop()
        bot.server.start()
    else:
        gate.open()
    bot.settle()
    assert (bot.conclusions(head), len(bot.api.check_runs)) == (PASSED, 3)
    assert ("stopped before the timing ended" in bot.summary) == is_killed
    assert title(github, head) == ("1 passed, 1 not run" if is_killed else "2 passed")
