"""The routes over a real database, with text that a pull request could have written."""

import re
import secrets
from dataclasses import replace
from functools import partial
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import HealthCheck, given, settings

from bot.model.assignments import Queue, RunnerRecord, WorkBrief, WorkProgress
from bot.model.branches import Branch
from bot.model.runs import PullRequest, Run, RunStatus
from bot.settings.service import server_settings
from bot.store.history import History
from bot.store.records import Records
from bot.web.app import create_app
from bot.web.metrics import Metrics
from bot.web.plots import interval_plot
from bot.web.site import Site
from checks.model.failures import Failure
from checks.model.judgements import Failed
from checks.model.lines import ChangedLine, LineState
from checks.model.phrases import printable
from checks.model.results import Comparison, Outcome, QuarantinedTest, Speed
from checks.outcomes.logs import CellLog, Purpose, RoleLog
from checks.verdict.health import Health
from checks.verdict.report import Report
from tests.support.hostile import HOSTILE, report_with
from tests.support.results import failed, passed

TOKEN = "sixteen characters"
OPERATOR = {"Authorization": f"Bearer {TOKEN}"}
VALUES = {"KVBOT_WEBHOOK_SECRET": "s", "KVBOT_REPOSITORIES": "a/b", "KVBOT_GITHUB_TOKEN": "t"}


@pytest.fixture
def records(tmp_path):
    return Records(History(f"sqlite:///{tmp_path}/pages.db"))


def client_of(records, **values):
    site = Site(server_settings(VALUES | values), records, Metrics())
    return create_app(site, print).test_client()


@pytest.fixture
def client(records):
    return client_of(records, KVBOT_OPERATOR_TOKEN=TOKEN)


def store_run(records, report, stage=RunStatus.DONE, text="A title"):
    pull = PullRequest("a/b", 1, "b" * 40, text, "author", url=text, title=text)
    run = Run(secrets.token_hex(16), pull, None, True)
    records.history.start(replace(run, delivery=run.id), "")
    records.history.advance(run, stage, report)
    return run


def elements(html):
    found = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.add((tag, *dict(attributes)))
    parser.handle_comment = found.add
    parser.feed(html)
    return found


def test_text_of_a_pull_request_never_becomes_markup(records, client):
    def pages_with(text):
        run = store_run(records, report_with(text), RunStatus.TESTING, text)
        role = RoleLog(text, text, text)
        red = failed(text, reason=text, failures=(Failure(text, text, text),))
        records.logs.add(run.id, "runner", CellLog(text, "b" * 40, Outcome.HUNG, (role, role)))
        records.fleet.assign(run.id, [Queue.CPU], WorkBrief(""), False)
        [work], [log] = records.fleet.assignments(run.id), records.logs.of_run(run.id)
        records.fleet.claim(work, "runner")
        records.fleet.note_progress(work, WorkProgress((text,), {text: red}))
        records.branches.note_use(branch := Branch("a/b", printable(text), 1, "c", WorkBrief("")))
        results = [Health(red), Health(replace(red, id="flaky"), unsteady=(text,))]
        records.branches.note_health(branch, lambda health: health.after("c", 0, results))
        for address in ("/", f"/runs/{run.id}", f"/runs/{run.id}/logs/{log.id}"):
            response = client.get(address, headers=OPERATOR)
            assert response.status_code == 200
            assert not {"\x1b", "\u202e"} & set(response.text)
            yield from elements(response.text)
        records.branches.forget(branch)

    own = {*pages_with("a/plain/`word`"), *pages_with("")}

    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    @given(HOSTILE)
    def check(text):
        assert set(pages_with(text)) <= own

    check()


def test_link_to_the_pull_request_is_only_ever_a_web_address(records, client):
    run = store_run(records, Report("a", "b", False), text="javascript:alert(1)")
    assert 'href="javascript' not in client.get(f"/runs/{run.id}").text


def test_index_needs_the_token_and_a_run_needs_its_link(records, client):
    run = store_run(records, Report("a", "b", True))
    refused = [
        client.get("/"),
        client.get("/", auth=("anyone", TOKEN[:-1])),
        client.get("/", headers={"Authorization": "Bearer é"}),
        client.get(f"/?token={TOKEN}"),
        client_of(records).get("/", auth=("", "")),
        client.get("/runs/1"),
        client.get(f"/runs/{run.id[:-1]}"),
        client.get(f"/runs/{run.id}/logs/{2**70}"),
    ]
    assert [response.status_code for response in refused] == [401] * 4 + [403] + [404] * 3
    assert not any(run.id in response.text for response in (*refused, client.get("/metrics")))
    assert run.id in client.get("/", auth=("anyone", TOKEN)).text
    assert client.get(f"/runs/{run.id}").headers["Referrer-Policy"] == "no-referrer"


def test_index_ranks_intermittent_tests_by_the_runs_that_saw_them_afresh(records, client):
    def failing(test, judgement=Failed.INTERMITTENT, cached=False):
        failures = (Failure(test, "", "", rank=0), Failure(test, "", "", rank=1))
        cell = failed("dist/a", judgement, failures=failures, cached=cached)
        store_run(records, Report("a", "b", True, cells=(cell,)))

    for test in ("test_rare", "test_often", "test_often"):
        failing(test)
    failing("test_rare", cached=True)
    failing("test_broken", Failed.NEW)
    counts = [(row["test"], row["times"]) for row in records.tallies.most_intermittent(9)]
    assert counts == [("test_often", 2), ("test_rare", 1)]
    records.fleet.beat(RunnerRecord("1", "rack-4", Queue.GPU, 2))
    index = client.get("/", headers=OPERATOR).text
    assert index.index("rack-4") < index.index("test_often") < index.index("test_rare")


def test_quarantined_test_is_steady_for_its_fresh_passes_since_it_last_failed(records, client):
    def steadiness(passes, cached=False, branch="main"):
        tests = tuple(QuarantinedTest(*pair) for pair in passes.items())
        cell = passed("unit/a", seconds=1, cached=cached, quarantined=tests)
        report = Report("a", "b", True, cells=(cell,), quarantine=tuple(passes))
        store_run(records, report, text=branch)
        rows = records.tallies.steadiest(9)
        return {row["entry"]: row["times"] for row in rows if row["branch"] == branch}

    steady, flaky = "unit/a::test_steady", "unit/a::test_flaky"
    assert steadiness({steady: True, flaky: True}) == {steady: 1, flaky: 1}
    assert steadiness({steady: True, flaky: False}) == {steady: 2, flaky: 0}
    assert steadiness({steady: True, flaky: True}, cached=True) == {steady: 2, flaky: 0}
    assert steadiness({}, branch="v1.x") == {}
    assert steadiness({steady: False}, branch="v1.x") == {steady: 0}
    assert steadiness({steady: True}) == {steady: 3}
    index = client.get("/", headers=OPERATOR).text
    assert "test_steady" in index and "test_flaky" not in index


@pytest.mark.long
def test_changed_lines_read_without_colour_on_a_phone(records, client, browser):
    long = f"    <b>{'x' * 150}</b>"
    lines = (
        ChangedLine("a.py", 1, LineState.RAN, "sound()"),
        ChangedLine("a.py", 2, LineState.NO_COVER, "spared()"),
        ChangedLine("b.py", 1009, LineState.CHECKED, "if rare:"),
        ChangedLine("b.py", 1010, LineState.UNRUN, long),
    )
    run = store_run(records, Report("a", "b", True, lines=lines))
    with browser.new_page(viewport={"width": 360, "height": 740}) as page:
        page.set_content(client.get(f"/runs/{run.id}").text)
        rows, in_sight = page.locator("#lines tr:visible"), page.inner_text("#lines")
        assert rows.all_inner_texts() == ["✓\t1009\tif rare:", f"✗\t1010\t{long}"]
        assert rows.last.get_by_role("img", name="not run").is_visible()
        assert "✗ no passing test ran it" in in_sight and "exempts line 2 of a.py" in in_sight
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.locator("#lines summary", has_text="a.py").click()
        assert rows.count() == 4


def index_with(records, client, found):
    records.branches.note_use(branch := Branch("a/b", "main", 1, "c0ffee", WorkBrief("")))
    records.branches.note_health(branch, lambda health: health.after("c0ffee", 0, [found]))
    return branch, lambda: unescape(client.get("/", headers=OPERATOR).text)


def test_red_base_names_its_test_with_a_log_and_a_command(records, client):
    failures = tuple(Failure(test, "It is off", "") for test in ("test_broken", "test_flaky"))
    found = Health(failed(failures=failures), unsteady=("test_flaky",))
    branch, index = index_with(records, client, found)
    log = CellLog("unit/a", "c0ffee", Outcome.FAILED, (RoleLog("worker", "Its output"),))
    records.logs.add(branch.logs_id("c0ffee"), "runner", log)
    shown, intermittent = index().split('id="intermittent"')
    assert "✗" in shown and "<code>test_broken</code> fails" in shown
    assert "kvbot base --head c0ffee --only unit/a --no-cache" in shown
    assert '"unit/a::test_flaky",' in intermittent and "No test has" not in intermittent
    link = re.search(r'href="(branches/[^"]+)"', shown)[1]
    assert "Its output" in client.get(link, headers=OPERATOR).text
    assert client.get(link).status_code == 401


@pytest.mark.parametrize("field", ["problem", "unread"])
def test_base_that_could_not_be_read_or_run_has_no_tick(records, client, field):
    branch, index = index_with(records, client, Health(passed()))
    assert "✓" in index()
    records.branches.note_health(branch, partial(replace, **{field: "It is away."}))
    assert "✓" not in index() and "It is away." in index()


def test_slower_timing_is_plotted_and_not_ticked(records, client):
    timing = Comparison("push", Speed.SLOWER, 1.5, 1.4, 1.6, 10)
    cell = passed("bench/local", comparisons=(timing,))
    page = client.get(f"/runs/{store_run(records, Report('a', 'b', True, (), (cell,))).id}").text
    assert "<circle" in page and "push: 1.50" in page
    assert "&nbsp;slower" in page and "&nbsp;passed" not in page


@pytest.mark.parametrize("ends", [(0.99, 1, 1.01), (0.5, 0.6, 0.7), (1.2, 30, 900), (0, 0, 0)])
def test_plot_keeps_its_marks_in_order_and_in_view(ends):
    low, ratio, high = ends
    plot = interval_plot([Comparison("push", Speed.SLOWER, ratio, low, high, 10)])
    [row] = plot.rows
    assert 0 < row.low <= row.middle <= row.high < 100
    assert (row.middle > plot.level) == (ratio > 1)
    assert (1, plot.level) in plot.ticks and len(plot.ticks) >= 3


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"verdict": "broken"}, [RunStatus.BROKEN]),
        ({"verdict": "cancelled", "number": "#1"}, [RunStatus.CANCELLED]),
        ({"verdict": "awaiting_approval", "number": "A/b#1"}, [RunStatus.AWAITING_APPROVAL]),
        ({"number": "other/name#1"}, []),
    ],
)
def test_filter_finds_runs_without_a_verdict_and_takes_a_label(records, client, query, found):
    stages = (RunStatus.BROKEN, RunStatus.CANCELLED, RunStatus.AWAITING_APPROVAL)
    runs = {stage: store_run(records, None, stage) for stage in stages}
    page = client.get("/", query_string=query, headers=OPERATOR).text
    assert [stage for stage, run in runs.items() if run.id in page] == found


def test_logs_of_experiments_and_of_gdb_are_no_runs_of_the_cell(records, client):
    run = store_run(records, Report("a", "b", True, cells=(failed("unit/a"),)))
    for purpose, outcome in zip(Purpose, ("failed", "passed", "crashed"), strict=True):
        records.logs.add(run.id, "r", CellLog("unit/a", "b" * 40, Outcome(outcome), (), purpose))
    links = re.findall(r'/logs/\d+">([^<]+)', unescape(client.get(f"/runs/{run.id}").text))
    assert links == ["head, failed", "an experiment of the bot's", "under gdb"]


@pytest.mark.parametrize("stage", [RunStatus.BROKEN, RunStatus.CANCELLED])
def test_unfinished_run_says_how_to_go_on(records, client, stage):
    run = store_run(records, None, stage)
    assert "<code>/rerun-kvtests</code>" in client.get(f"/runs/{run.id}").text
    newer = store_run(records, None, RunStatus.TESTING)
    assert f'href="{newer.id}"' in client.get(f"/runs/{run.id}").text
