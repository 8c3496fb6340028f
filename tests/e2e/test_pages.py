"""The pages of real runs, in a real browser."""

import re
import signal
import subprocess
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

import pytest
from playwright.sync_api import expect

from bot.demo import repository
from bot.model.runs import PullRequest, Run, RunStatus
from bot.store.history import History
from tests.support.bot import MAINTAINER, NAME, OUTSIDER
from tests.support.command import KVBOT
from tests.support.project import EXAMPLE, TESTS, checking, misusing

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("sandbox")]

PHONE = {"width": 360, "height": 740}
MARKUP = '<img src=x onerror="document.title=1"></pre><script>document.title=1</script>'
TOKEN = "a-long-enough-token"


@pytest.fixture
def phone(browser):
    """A narrow page that may ask for nothing but pages, and may log no error."""
    page, complaints = browser.new_page(viewport=PHONE), []
    page.on(
        "request", lambda r: r.resource_type in ("document", "fetch") or complaints.append(r.url)
    )
    page.on("console", lambda message: complaints.append(message.text))
    yield page
    page.close()
    assert complaints == []


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_page_follows_a_run_to_its_verdict_and_shows_its_text_as_text(
    start_bot, github, project, gate, phone
):
    # With one core, the held cell could go first and keep the other from running.
    bot = start_bot(**gate.with_cores(2))
    failing = checking(f"print({MARKUP!r}, 'x' * 500)", f"assert out.size == 3, {MARKUP!r}")
    head = project.propose({TESTS: gate.test(), "tests/test_kvstore_red.py": failing})
    bot.send(github.open(1, head, MAINTAINER, title=MARKUP))
    bot.wait_for(lambda: gate.holds_a_cell() and len(bot.conclusions(head)) == 3)
    assert {check["details_url"] for check in github.checks(head).values()} == {bot.page_of(head)}
    phone.goto(f"{bot.page_of(head)}#cell-1")
    expect(phone.locator("#matrix")).to_contain_text("running")
    expect(phone.locator("#progress")).to_contain_text("1 of 2 cells done")
    gate.open()
    expect(phone.locator("#verdict")).to_contain_text("✗\xa0Failed")

    assert phone.locator("h1").inner_text() == MARKUP
    tiles = [" ".join(text.split()) for text in phone.locator("#matrix li").all_inner_texts()]
    assert tiles == ["test_kvstore ✓ passed", "test_kvstore_red ✗ failed (new)"]
    assert f"--head {head[:10]}" in phone.locator(".command").inner_text()
    assert_fits(phone)
    phone.get_by_role("link", name="head, failed").first.click()
    expect(phone.locator("pre").first).to_contain_text(MARKUP)
    assert phone.locator("img, script").count() == 0
    assert_fits(phone)


def test_page_renews_in_place_through_a_restart_to_a_cancellation(
    start_bot, github, project, gate, browser
):
    bot = start_bot(**gate.with_cores(2))
    files = {TESTS: gate.test(), "tests/test_kvstore_quick.py": checking()}
    head = project.propose(files | {EXAMPLE: misusing().replace("wrong_0", "priorty")})
    bot.settle(github.open(1, head, OUTSIDER))
    page = browser.new_page(viewport=PHONE)
    page.goto(bot.page_of(head))
    bot.send(github.comment(1, MAINTAINER, f"/rerun-kvtests {head}"))
    page.get_by_role("link", name="A newer run").click()

    fold = page.locator("#findings summary").first
    fold.click()
    page.locator("#findings strong").first.select_text()
    fold.focus()
    selected = page.evaluate("String(getSelection())")
    expect(page.locator("#matrix")).to_contain_text("passed")
    # As a proxy answers while the server is away.
    page.route("**/*", lambda route: route.fulfill(status=502, body="502 Bad Gateway"))
    expect(page.locator("#offline")).to_be_visible()
    bot.server.stop()
    page.unroute("**/*")
    bot.server.start()
    bot.send(github.update(1, "closed", state="closed"))
    expect(page.locator("#verdict")).to_contain_text("Cancelled")

    expect(page.locator("#offline")).to_be_hidden()
    expect(fold).to_be_focused()
    assert page.locator("#findings .patch").is_visible()
    assert page.evaluate("String(getSelection())") == selected != ""
    tiles = [" ".join(text.split()) for text in page.locator("#matrix li").all_inner_texts()]
    assert tiles[0] == "test_kvstore ! not run" and tiles[1].startswith("test_kvstore_quick ✓")
    bot.settle()
    page.reload()
    expect(page.locator("#matrix")).to_contain_text("passed")
    page.close()


def test_patches_that_are_copied_apply_in_the_pages_order(bot, github, sample, phone, tmp_path):
    head = sample.propose(repository.faulty_change(sample))
    bot.settle(github.open(1, head, OUTSIDER))
    phone.goto(bot.page_of(head))
    sample.git("clone", "--quiet", "--branch", "change", ".", str(clone := tmp_path / "clone"))
    for patch in phone.locator(".patch").all():
        patch.evaluate("patch => patch.parentNode.open = true")
        patch.select_text()
        copied = phone.evaluate("String(getSelection())")
        sample.git("-C", str(clone), "apply", stdin=copied.encode())
    tests = (clone / repository.UNIT_TESTS).read_text()
    assert "rowids" not in tests
    assert tests.count("def test_") > sample.read("change", repository.UNIT_TESTS).count(
        "def test_"
    )


def test_hang_shows_each_ranks_stack_and_the_map_has_words(start_bot, github, sample, phone):
    sample.measure_coverage("[tests]\nstall_seconds = 3\n[coverage]\nbudget_seconds = 0")
    bot = start_bot()
    head = sample.propose(sample.push_starting_with("if self.rank == 1:", "    self._barrier()"))
    bot.settle(github.open(1, head, MAINTAINER))
    phone.goto(bot.page_of(head))
    expect(phone.locator("#coverage table").first).to_contain_text("pull")
    assert_fits(phone)
    names, key = phone.locator("#coverage th").first, phone.locator("#key").bounding_box()
    before = names.bounding_box()
    scrolled = phone.locator(".scroll").first.evaluate("e => (e.scrollLeft = 999, e.scrollLeft)")
    assert scrolled > 0 and names.bounding_box() == before and key["y"] < before["y"]
    phone.get_by_role("link", name="head, hung").first.click()
    rank = phone.locator("section", has=phone.get_by_role("heading", name=re.compile("rank 1")))
    expect(rank).to_contain_text(re.compile("stack when it was stopped.*_barrier", re.S))
    expect(rank.locator("summary").first).to_contain_text("of the bot's own")
    assert "/payload/" not in rank.inner_text()
    expect(phone.get_by_role("heading", name="it failed here")).to_contain_text("rank 1")


def test_patch_applies_and_the_failing_rank_is_marked(start_bot, github, sample, phone):
    bot = start_bot()
    sparse_only = repository.mended_change(sample)
    # A failed assertion could be a race, and would take many more runs to confirm.
    raising = sample.push_starting_with("if self.rank == 1:", "    raise TypeError")
    head = sample.propose(sparse_only | raising)
    bot.settle(github.open(1, head, OUTSIDER))
    phone.goto(bot.page_of(head))
    with phone.expect_download() as saving:
        phone.get_by_role("link", name="Download the patch").first.click()
    patch = saving.value.path().read_text()
    path = re.search(r"^\+\+\+ b/(\S+)", patch, re.MULTILINE)[1]
    assert b"def test_" in sample.apply("change", patch, path)
    bot.settle(github.comment(1, MAINTAINER, f"/rerun-kvtests {head}"))
    phone.goto(bot.page_of(head))
    phone.get_by_role("link", name="head, failed").first.click()
    expect(phone.get_by_role("heading", name="it failed here")).to_contain_text("rank 1")


def test_index_pages_and_filters_and_a_replaced_run_says_so(start_bot, github, project, browser):
    bot = start_bot(KVBOT_OPERATOR_TOKEN=TOKEN)
    head, other = project.propose({TESTS: checking()}), project.propose({"a": "b"}, "other")
    bot.settle(github.open(1, head, OUTSIDER))
    waiting = bot.page_of(head)
    bot.settle(github.comment(1, MAINTAINER, f"/rerun-kvtests {head}"))
    bot.settle(github.open(2, other, OUTSIDER))
    history = History(f"sqlite:///{bot.database}", is_dry=True)
    for number in range(100, 130):
        pull = PullRequest(NAME, number, "0" * 40, "main", "someone")
        run = Run(f"{number:032}", pull, None, False, stage=RunStatus.CANCELLED, is_dry=True)
        history.start(replace(run, delivery=run.id), "")

    page = browser.new_page(viewport=PHONE, http_credentials={"username": "", "password": TOKEN})
    rows = page.locator("#recent > table td a")
    page.goto(bot.server.url)
    expect(rows).to_have_count(25)
    expect(page.locator("#unrelated td a")).to_be_hidden()
    assert_fits(page)
    page.get_by_role("link", name="Older").click()
    expect(rows).to_have_count(7)
    page.get_by_label("Pull request").fill(f"{NAME}#1")
    with page.expect_response(lambda response: response.request.resource_type == "fetch"):
        pass
    page.get_by_label("Result").select_option("passed")
    page.get_by_role("button").click()
    expect(page.locator("#recent > table td").first).to_contain_text(f"{NAME}#1 {head[:7]}")
    rows.click()
    page.locator("#others a").click()
    assert page.url == waiting and "/rerun-kvtests" not in page.locator("#verdict").inner_text()
    page.get_by_role("link", name="A newer run").click()
    expect(page.locator("#verdict")).to_contain_text("Passed")
    assert 'id="others"' not in bot.get(page.url).text
    page.goto(f"{bot.server.url}/nowhere")
    expect(page.locator("main")).to_contain_text("nothing at this address")


def test_demo_leaves_its_pages_up_until_it_is_interrupted(browser):
    with subprocess.Popen([KVBOT, "demo", "--keep"], stdout=subprocess.PIPE, text=True) as demo:
        try:
            said = "".join(takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
            index, password = re.search(r"The index: +(\S+).*password (\w+)", said).groups()
            credentials = {"username": "me", "password": password}
            page = browser.new_page(viewport=PHONE, http_credentials=credentials)
            page.goto(index)
            expect(page.locator("#runners")).to_contain_text("idle")
            assert_fits(page)
            page.locator("#recent td a").last.click()
            assert f"The run:    {page.url}\n" in said
            expect(page.locator("#findings")).to_contain_text("has no argument rowids")
        finally:
            demo.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                demo.wait(120)
            demo.kill()
    assert demo.returncode == 0
    with pytest.raises(Exception, match="CONNECTION_REFUSED"):
        page.goto(index)
