import pytest
import sqlalchemy as sa

from bot.model.assignments import AssignmentState, Queue, RunnerRecord, WorkBrief
from bot.model.runs import PullRequest, Run, RunStatus
from bot.runner.runner import Runner
from bot.settings.service import common_settings
from bot.store.history import History
from bot.store.records import Records
from checks.model.errors import RunnerError
from checks.verdict.report import Report


@pytest.mark.parametrize(
    ("error", "state"),
    [
        (RunnerError("No disk."), AssignmentState.ENDED),
        (sa.exc.OperationalError("", {}, OSError("Shutting down.")), AssignmentState.RUNNING),
    ],
)
def test_only_a_fault_of_its_own_ends_the_work(tmp_path, monkeypatch, error, state):
    def fail(*arguments):
        raise error

    records = Records(History(f"sqlite:///{tmp_path}/runs.db"))
    run = Run("run", PullRequest("a/b", 1, "b" * 40, "main", "me"), None, True)
    records.history.start(run, "")
    records.history.advance(run, RunStatus.TESTING, Report("a", "b", True))
    records.fleet.assign(run.id, [Queue.CPU], WorkBrief(""), False)
    monkeypatch.setattr(Runner, "_test", fail)
    runner = Runner(RunnerRecord("id", "name", Queue.CPU), common_settings({}), records)
    runner.take(*records.fleet.assignments())
    assert [work.state for work in records.fleet.assignments()] == [state]
