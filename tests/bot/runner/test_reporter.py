import json

from bot.model.assignments import Assignment, Queue
from bot.model.runs import PullRequest, Run
from bot.runner.reporter import MAX_LOG_BYTES, Reporter
from bot.store.history import History
from bot.store.records import Records
from checks.model.results import Outcome
from checks.outcomes.logs import CellLog, RoleLog
from checks.verdict.conclude import Verdict
from checks.verdict.document import to_json
from checks.verdict.report import Report
from checks.verdict.size import MAX_REPORT_BYTES, within_limit
from tests.support.hostile import report_with


def test_logs_keep_their_ends_and_passing_cells_leave_room_for_failing_ones(database_url):
    records = Records(History(database_url))
    run = Run("run", PullRequest("a/b", 1, "a" * 40, "main", "author"), None, True)
    records.history.start(run, "")
    reporter = Reporter(records, run, Assignment("run", Queue.CPU), "runner", None)
    roles = (RoleLog("rank 0", f"first\0\udce9{'x' * 10**5}last"),) * 8
    for outcome in [Outcome.PASSED] * 20 + [Outcome.FAILED] * 20:
        reporter.note_log(CellLog("dist/a", "a" * 40, outcome, roles))
    reporter.flush()
    logs = [records.logs.get("run", entry.id) for entry in records.logs.of_run("run")]
    texts = [role.text for log in logs for role in log.roles]
    assert len(logs) == 40 and MAX_LOG_BYTES * 0.9 < sum(map(len, texts)) < MAX_LOG_BYTES
    kept = logs[20].roles[7].text
    assert kept.startswith("first") and kept.endswith("last") and "left out" in kept
    assert "size limit" in logs[19].roles[0].text
    assert (records.logs.prune(0), records.logs.prune(2**40)) == (0, 40)


def test_oversized_report_keeps_its_verdict_and_says_what_it_dropped():
    small = report_with("text")
    assert within_limit(small) == small
    large = report_with("x" * 2000, 2000)
    cut = within_limit(Report("a", "b", True, large.findings))
    assert len(json.dumps(to_json(cut))) <= MAX_REPORT_BYTES
    assert cut.verdict is Verdict.FAILED and "too large" in cut.notes[0]
