"""Deliveries that come late, early or not at all, through the stand-in and a real database."""

import json
import time
from dataclasses import asdict, replace
from datetime import datetime, timedelta

import pytest
import sqlalchemy as sa

from bot.demo.standin import StandIn
from bot.demo.standin_app import APP_ID
from bot.github.client import GitHub
from bot.github.events import RETEST, Event, parse_event
from bot.model.command_policy import Overriders
from bot.model.credentials import AppCredentials
from bot.model.runs import PullRequest, RunStatus
from bot.model.waivers import waivers_in_force
from bot.server.deliveries import Deliveries
from bot.server.sweep import Sweep
from bot.store.history import History
from bot.store.records import Records
from checks.model.findings import Category, Finding, Level
from checks.verdict.report import Report

PULL = PullRequest("a/b", 1, "", "main", "outsider")
ERROR = Finding("key-misuse", Category.API, Level.ERROR, "a.py", 1, "Wrong.")


class Service:
    """The server without its jobs. Its runs are a minute old, unless a test sets `age`."""

    def __init__(self, github, folder):
        self.github, self.age = github, 60
        history = History(f"sqlite:///{folder}/kvbot.db", clock=lambda: time.time() - self.age)
        self.history, self.records = history, Records(history)
        self.client = GitHub(github.server.api_url, AppCredentials(APP_ID, github.app.pem))
        self.deliveries = Deliveries(self.client, self.records, True, Overriders())

    def handle(self, name, event):
        self.deliveries.handle(name, Event.from_json(asdict(event)))

    def deliver(self, *deliveries):
        for delivery in deliveries:
            self.handle(delivery.id, parse_event(delivery.kind, json.loads(delivery.body)))

    def sweep(self):
        assert Sweep(["a/b"], self.client, self.records, self.handle).sweep()

    def write(self, text, user="maintainer"):
        return self.github.comment(1, user, text)

    def finish(self, run):
        self.history.advance(run, RunStatus.DONE, Report("a", "b", True, (ERROR,)))

    @property
    def latest(self):
        return self.history.latest(PULL)

    @property
    def replies(self):
        return [c["body"] for c in self.github.api.comments if c["user"]["type"] == "Bot"]


@pytest.fixture
def heads(empty):
    empty.extend_main({"README.md": "A project.\n"})
    empty.git("branch", "release", "main")
    return [empty.propose({"a.py": f"N = {n}\n"}, f"change-{n}") for n in range(2)]


@pytest.fixture
def service(empty, heads, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with StandIn("a/b", empty) as github:
        github.api.permissions["maintainer"] = "write"
        service = Service(github, tmp_path)
        service.deliver(github.open(1, heads[0], "outsider"))
        yield service


@pytest.mark.parametrize("is_draft", [False, True])
def test_nothing_goes_back_to_the_head_of_an_api_that_lags(service, heads, is_draft):
    github = service.github
    github.api.permissions["outsider"] = "write"
    before = dict(vars(github.api.pulls[1]))
    service.deliver(github.update(1, "synchronize", head=heads[1], draft=is_draft))
    vars(github.api.pulls[1]).update(before)
    service.deliver(service.write("/rerun-kvtests"))
    service.sweep()
    assert service.latest.rerun and service.latest.pull.head == heads[1]


@pytest.mark.parametrize("how", ["late", "early", "swept"])
def test_override_that_crosses_a_change_of_base_is_refused_aloud(service, heads, how):
    override = service.write(f"/kvbot override tests {heads[0]} Known")
    edited, service.age = service.github.update(1, "edited", base="release"), 0
    order = {"late": (edited, override), "early": (override, edited), "swept": (edited,)}
    service.deliver(*order[how])
    service.sweep()
    [reply] = service.replies
    assert "The base branch has changed" in reply and f"kvstore/tests {heads[0]}" in reply
    assert (service.latest.rulings, service.github.api.reactions) == ((), [])


def test_override_that_is_written_after_a_change_of_base_holds(service, heads):
    service.deliver(service.github.update(1, "edited", base="release"))
    service.deliver(service.write(f"/kvbot override tests {heads[0]} Known"))
    assert (len(service.latest.rulings), service.replies) == (1, [])


@pytest.mark.parametrize(("times", "is_remembered"), [(1, True), (2, True), (1, False)])
def test_refused_approval_stays_refused_when_its_commit_returns(
    service, heads, times, is_remembered
):
    service.deliver(service.github.push(1, heads[1]))
    # A second refusal of the same kind gets no reply of its own.
    for _ in range(times):
        service.deliver(refused := service.write(f"/rerun-kvtests {heads[0]}"))
    service.deliver(service.github.push(1, heads[0]))
    if is_remembered:
        service.deliver(refused)
    else:
        with service.history.engine.begin() as connection:
            connection.execute(sa.text("UPDATE kvbot_pulls SET answered = '[]', since = since + 9"))
    service.sweep()
    assert not service.latest.may_run_code and len(service.replies) == 1
    assert not any(service.history.heads(PULL).values())


def test_sweep_finds_an_override_that_a_reply_to_another_follows(service, heads):
    service.write(f"/kvbot override tests {heads[0]} Known")
    service.deliver(service.write("/kvbot help", "outsider"))
    service.sweep()
    assert [ruling.reason for ruling in service.latest.rulings] == ["Known"]


def test_refused_override_stays_refused_when_its_author_gains_the_right(service, heads):
    for _ in range(2):
        service.deliver(service.write(f"/kvbot override tests {heads[0]} Known", "outsider"))
    service.github.api.permissions["outsider"] = "write"
    service.sweep()
    assert service.latest.rulings == ()


@pytest.mark.parametrize(("seconds", "is_obeyed"), [(0, True), (1, True), (30, False)])
def test_sweep_tells_a_new_inline_command_from_an_edited_one(service, seconds, is_obeyed):
    service.finish(service.latest)
    service.history.remember_sent(service.latest.id, "review", "posted")
    parent = {"id": 1, "number": 1, "path": "a.py", "line": 1}
    service.github.reply(parent, "maintainer", f"/kvbot dismiss {ERROR.id} Ours takes it")
    [comment] = service.github.api.review_comments
    updated = datetime.fromisoformat(comment["created_at"]) + timedelta(seconds=seconds)
    comment["updated_at"] = updated.isoformat()
    service.sweep()
    assert bool(service.latest.rulings) is is_obeyed


def test_retest_takes_over_only_with_its_verdict_and_keeps_an_override(service, heads):
    service.deliver(service.write(f"/rerun-kvtests {heads[0]}"))
    service.finish(shown := service.latest)
    for name in ("first", "second"):
        service.handle(name, Event("a/b", None, RETEST, 1, run_id=shown.id))
    [retest] = service.history.active()
    service.deliver(service.write(f"/kvbot override review {heads[0]} Known"))
    assert (service.latest.id, len(service.latest.rulings)) == (shown.id, 1)
    service.finish(retest)
    assert (service.latest.id, len(service.latest.rulings)) == (retest.id, 1)


@pytest.mark.parametrize("is_under_way", [False, True])
@pytest.mark.parametrize(("path", "is_waived"), [("a.py", True), ("b.py", False)])
def test_retest_is_waived_for_no_new_error(service, heads, is_under_way, path, is_waived):
    service.deliver(service.write(f"/rerun-kvtests {heads[0]}"))
    service.finish(service.latest)
    moved = Event("a/b", None, RETEST, 1, run_id=service.latest.id)
    if is_under_way:
        service.handle("early", moved)
    service.deliver(service.write(f"/kvbot override review {heads[0]} Known"))
    service.handle("late", moved)
    [retest] = service.history.active()
    report = Report("a", "b", True, (replace(ERROR, path=path),))
    service.history.advance(retest, RunStatus.DONE, report)
    assert (service.latest.id, bool(waivers_in_force(service.latest))) == (retest.id, is_waived)
