"""What a runner is told that it need not run again."""

from dataclasses import replace

import pytest

from bot.model.commands import Rerun
from bot.model.runs import PullRequest, Run, RunStatus
from bot.server.next_steps import NextStep, StepKind
from bot.server.scheduler import Scheduler
from bot.settings.service import server_settings
from bot.store.history import History
from bot.store.records import Records
from checks.verdict.report import Report
from tests.support.results import passed

VALUES = {"KVBOT_WEBHOOK_SECRET": "s", "KVBOT_REPOSITORIES": "a/b", "KVBOT_GITHUB_TOKEN": "t"}
PULL = PullRequest("a/b", 1, "b" * 40, "main", "author")
REPORT = Report("a", "b", True, cells=(passed(),))


@pytest.mark.parametrize(("cut_short", "kept"), [([], ["unit/a"]), ([Rerun()], [])])
def test_rerun_of_failures_keeps_no_pass_from_before_a_full_rerun(cut_short, kept):
    records = Records(History("sqlite:///runs.db"))
    first = Run("first", PULL, None, True, stage=RunStatus.DONE, report=REPORT)
    records.history.start(first, "")
    for name, rerun in enumerate([*cut_short, Rerun(failed_only=True)]):
        run = replace(first, id=str(name), delivery=str(name), rerun=rerun, stage=RunStatus.TESTING)
        records.history.start(run, "Replaced.")
    Scheduler(server_settings(VALUES), None, records).carry_out(NextStep(StepKind.ASSIGN), run, [])
    [work] = records.fleet.assignments(run.id)
    assert [cell.id for cell in records.fleet.held(work).brief.kept] == kept
