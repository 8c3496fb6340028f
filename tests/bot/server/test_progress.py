"""How often a run's progress is worth a write, and what its check then says."""

from dataclasses import replace

import pytest

from bot.github.checkplan import plan_checks
from bot.github.pace import Pace
from bot.model.assignments import Queue, WorkBrief, WorkProgress
from bot.model.runs import PullRequest, Run, RunStatus
from bot.server.progress import ProgressWatch
from bot.store.history import History
from bot.store.records import Records
from checks.model.judgements import Excused, Failed
from checks.model.progress import Phase
from checks.verdict.report import Report
from tests.support import results

SHARES = {f"unit/{n}": 60 for n in range(100)}


class Site:
    def __init__(self, folder):
        self.now, self.records = 1.0, Records(History(f"sqlite:///{folder}/runs.db"))
        self.pace = Pace(80, 500, lambda: self.now)
        self.watch = ProgressWatch(self.records, self.pace, lambda: self.now)

    def start(self, number):
        run = Run(f"run-{number}", PullRequest("a/b", number, "b" * 40, "main", "me"), None, True)
        self.records.history.start(replace(run, delivery=run.id), "")
        self.records.history.advance(run, RunStatus.TESTING, Report("a", "b", True))
        self.records.fleet.assign(run.id, [Queue.CPU], WorkBrief(""), False)
        return self.records.fleet.assignments(run.id)[0]

    def report(self, work, results):
        self.records.fleet.claim(work, "runner")
        cells = {result.id: result for result in results}
        self.records.fleet.note_progress(work, WorkProgress((), cells, Phase.CELLS, SHARES))

    def after(self, seconds, work):
        self.now += seconds
        self.watch.look()
        run = self.records.history.get(work.run_id)
        return plan_checks(run)[1].title, run.version


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def passed(number):
    return [results.passed(f"unit/{n}") for n in range(number)]


def failed(judgement):
    return results.failed("unit/99", judgement)


def test_check_shows_the_place_in_the_queue_and_then_the_cells(site):
    first, second = site.start(1), site.start(2)
    for seconds in (0, 6):
        site.after(seconds, second)
    assert site.after(1, second)[0] == "Waiting for a runner, number 2 in the queue"
    site.report(first, passed(90))
    assert site.after(20, first)[0] == "90 of 100 cells done, about 10 minutes left"
    assert site.after(1, second)[0] == "Waiting for a runner, number 1 in the queue"


def test_only_a_new_failure_is_told_when_writes_are_scarce(site):
    work = site.start(1)
    for _ in range(250):
        site.now += 2
        site.pace.admit(False)
    site.report(work, [*passed(9), failed(Excused.OLD_FAILURE)])
    assert site.after(0, work)[0] == site.after(60, work)[0] == "Running the tests"
    site.report(work, [*passed(9), failed(Failed.NEW)])
    assert site.after(0, work)[0].startswith("Failing: `test_a`. 10 of 100 cells done")


def test_long_run_takes_few_writes(site):
    work = site.start(1)
    for done in range(100):
        site.report(work, passed(done))
        _, version = site.after(18, work)
    assert 10 < version < 40


def test_first_doubt_is_told_at_once_and_ends_with_its_cell(site):
    work = site.start(1)
    site.records.fleet.claim(work, "runner")

    def title(seconds, result):
        progress = WorkProgress((), {"unit/0": result}, Phase.CELLS, SHARES, {"unit/0": "test_a"})
        site.records.fleet.note_progress(work, progress)
        return site.after(seconds, work)[0]

    assert title(0, None).startswith("Confirming a failure: `test_a`. 0 of 100")
    assert title(20, results.passed("unit/0")).startswith("1 of 100")
