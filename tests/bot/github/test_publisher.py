"""Which requests bring a run's checks up to date, through PyGithub and the stand-in."""

from dataclasses import replace

import pytest

from bot.demo.standin import StandIn
from bot.demo.standin_app import APP_ID, INSTALLATION
from bot.github.client import GitHub
from bot.github.publisher import Publisher
from bot.model.assignments import Queue
from bot.model.credentials import AppCredentials
from bot.model.runs import PullRequest, Run, RunStatus
from checks.model.findings import Basis, Category, Finding, Level
from checks.model.judgements import Waiting
from checks.model.progress import Phase, ReviewProgress
from checks.verdict.report import Report
from tests.support.results import failed, passed, unrun

WAITING = unrun("unit/a", Waiting.RUNNER)


class Site:
    def __init__(self, stand_in, head):
        self.stand_in, self.head, self.sent = stand_in, head, {}
        self.github = GitHub(stand_in.server.api_url, AppCredentials(APP_ID, stand_in.app.pem))

    def publish(self, done, stage=RunStatus.TESTING, cell=WAITING, findings=()):
        """Gives the methods of the requests about checks."""
        run = Run("run", PullRequest("a/b", 1, self.head, "main", "author"), INSTALLATION, True)
        run = replace(run, stage=stage, report=Report("a", "b", True, findings, cells=(cell,)))
        progress = {Queue.CPU: ReviewProgress(phase=Phase.CELLS, done=done, total=9)}
        run = replace(run, progress=progress, sent=dict(self.sent))
        self.stand_in.server.requests.clear()
        with self.github.repository("a/b", INSTALLATION) as client:
            Publisher(client, run, self.sent.__setitem__).publish_check_runs(may_add=True)
        return [made.split()[0] for made in self.stand_in.server.requests if "check-runs" in made]

    def shown(self):
        checks = (c for c in self.stand_in.api.check_runs if c["name"] == "kvstore/tests")
        return [(check["conclusion"], check["output"]["title"]) for check in checks]


@pytest.fixture
def site(empty, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    head = empty.extend_main({"README.md": "A project.\n"})
    with StandIn("a/b", empty) as stand_in:
        yield Site(stand_in, head)


def test_progress_takes_one_request_and_a_verdict_looks_first(site):
    assert site.publish(1) == ["GET", "POST", "POST", "POST"]
    assert site.publish(2) == ["PATCH"]
    assert site.shown() == [(None, "2 of 9 cells done")]
    assert site.publish(9, RunStatus.DONE, passed("unit/a")) == ["GET", "PATCH"]
    assert site.shown() == [("success", "1 passed")]


def test_progress_without_a_record_adds_no_second_check(site):
    site.publish(1)
    site.sent.clear()
    assert site.publish(2) == ["GET", "PATCH"]
    assert site.shown() == [(None, "2 of 9 cells done")]


def test_twin_that_lands_late_still_gets_the_verdict(site):
    site.publish(1)
    checks = site.stand_in.api.check_runs
    checks.append({**checks[1], "id": 999})
    site.publish(2)
    site.publish(9, RunStatus.DONE, passed("unit/a"))
    assert site.shown() == [("success", "1 passed")] * 2


def test_finding_that_comes_later_is_annotated_and_none_twice(site):
    late, first = (
        Finding(rule, Category.API, level, "a.py", 1, "Wrong.", evidence=Basis.STATIC)
        for rule, level in (("late", Level.ERROR), ("first", Level.WARNING))
    )
    site.publish(9, RunStatus.DONE, failed(), (replace(first, level=Level.ERROR),))
    for _ in range(2):
        site.publish(9, RunStatus.DONE, failed(), (late, first))
    [check] = (c for c in site.stand_in.api.check_runs if c["name"] == "kvstore/review")
    assert [annotation["title"] for annotation in check["annotations"]] == ["first", "late"]
