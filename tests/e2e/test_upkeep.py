"""What an operator watches, and what the bot clears away."""

import json
import os
import time

import pytest
from filelock import FileLock
from prometheus_client.parser import text_string_to_metric_families

from bot.demo.standin_http import Outage
from tests.support.bot import MAINTAINER, NAME, OUTSIDER, wait_for
from tests.support.project import EXAMPLE, TESTS, checking, misusing

DAY = 86_400


@pytest.mark.long
def test_metrics_and_logs_follow_a_delivery_to_its_verdict(bot, github, project):
    github.server.outages.append(Outage("POST .*reviews", 503))
    opened = github.open(1, project.propose({EXAMPLE: misusing()}), OUTSIDER)
    bot.server.deliver(opened, {"X-Hub-Signature-256": "sha256=00"})
    bot.settle(opened)
    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(bot.get("/metrics").text)
        for sample in family.samples
    }
    ones = [
        ("kvbot_webhooks_total", "accepted"),
        ("kvbot_webhooks_total", "401"),
        ("kvbot_runs_total", "failed"),
        ("kvbot_github_errors_total", "503"),
        ("kvbot_run_seconds_count",),
        ("kvbot_runners", "cpu"),
    ]
    assert [values[key] for key in ones] == [1] * len(ones)
    assert values["kvbot_unpublished_runs",] == 0
    assert bot.get("/healthz").json() == {"status": "ok"}
    entries = [json.loads(line) for line in bot.server.log.read_text().splitlines()]
    [failure] = [entry for entry in entries if "publishing failed" in entry["message"]]
    assert [(failure["run"], failure["delivery"])] == bot.query(
        "SELECT id, delivery FROM kvbot_runs"
    )


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_what_is_past_the_retention_limit_goes_and_the_run_stays(
    start_bot, github, project, tmp_path
):
    bot, head = start_bot(), project.propose({TESTS: checking()})
    bot.settle(github.open(1, head, MAINTAINER))
    bot.server.stop()
    page, cache, data = bot.page_of(head), tmp_path / "cache", bot.server.data_dir
    names = ("runtimes/mxnet-1.9.1-01", "builds/old", "results/old", "builds/in-use", "results/new")
    *old, in_use, recent = (cache / name for name in names)
    kept = [in_use, recent, cache / "runtimes/mxnet-1.9.1-02"]
    old += [*data.glob("logs/*"), data / f"mirrors/{NAME}.git"]
    for folder in (*old, *kept):
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder, (0, time.time() - (1 if folder == recent else 3) * DAY))
    bot.query(f"UPDATE kvbot_logs SET created_at = created_at - {3 * DAY}")
    bot.query(f"UPDATE workflow_status SET created_at = created_at - {3 * DAY * 1000}")

    with FileLock(f"{in_use}.lock"):
        bot = start_bot(KVBOT_RETENTION_DAYS="2", KVBOT_CACHE_DIR=str(cache))
        wait_for(lambda: "Removed" in bot.server.log.read_text())
    assert [folder for folder in (*old, *kept) if folder.exists()] == kept
    assert bot.query("SELECT 1 FROM kvbot_logs UNION SELECT 1 FROM workflow_status") == []
    shown = bot.get(page[page.index("/runs") :]).text
    assert "Passed" in shown and "no longer kept" in shown
