"""The pages of real runs, in a real browser."""

import re
import signal
import subprocess
from itertools import takewhile

import pytest
from playwright.sync_api import expect

from bot.demo import repository
from tests.support.bot import MAINTAINER
from tests.support.command import KVBOT
from tests.support.project import TESTS, checking

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("sandbox")]

PHONE = {"width": 360, "height": 740}
MARKUP = '<img src=x onerror="document.title=1"></pre><script>document.title=1</script>'
PATIENCE = 120_000


@pytest.fixture
def phone(browser):
    """A narrow page that may ask for nothing but documents, and may log no error."""
    page, complaints = browser.new_page(viewport=PHONE), []
    page.on("request", lambda r: r.resource_type == "document" or complaints.append(r.url))
    page.on("console", lambda message: complaints.append(message.text))
    yield page
    page.close()
    assert complaints == []


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_page_follows_a_run_to_its_verdict_and_shows_its_text_as_text(
    start_bot, github, project, gate, phone
):
    bot = start_bot(**gate.settings)
    failing = checking(f"print({MARKUP!r}, 'x' * 500)", f"assert out.size == 3, {MARKUP!r}")
    head = project.propose({TESTS: gate.test(), "tests/test_kvstore_red.py": failing})
    bot.send(github.open(1, head, MAINTAINER, title=MARKUP))
    bot.wait_for(lambda: gate.holds_a_cell() and len(bot.conclusions(head)) == 3)
    assert {check["details_url"] for check in github.checks(head).values()} == {bot.page_of(head)}
    phone.goto(bot.page_of(head))
    expect(phone.locator("#matrix")).to_contain_text("running", timeout=PATIENCE)
    expect(phone.locator("#progress")).to_contain_text("Running on")
    gate.open()
    expect(phone.locator("#verdict")).to_contain_text("✗\xa0Failed", timeout=PATIENCE)

    assert phone.locator("h1").inner_text() == MARKUP
    tiles = [" ".join(text.split()) for text in phone.locator("#matrix li").all_inner_texts()]
    assert tiles == ["test_kvstore ✓ passed", "test_kvstore_red ✗ failed (new)"]
    assert f"--head {head[:10]}" in phone.locator(".command").inner_text()
    assert_fits(phone)
    phone.get_by_role("link", name="head, failed").first.click()
    expect(phone.locator("pre").first).to_contain_text(MARKUP)
    assert phone.locator("img, script").count() == 0
    assert_fits(phone)


def test_hang_shows_each_ranks_stack_and_the_map_has_words(start_bot, github, sample, phone):
    sample.extend_main({".kvbot.toml": repository.SETTINGS + "[tests]\nstall_seconds = 3\n"})
    bot = start_bot()
    head = sample.propose(sample.push_starting_with("if self.rank == 1:", "    self._barrier()"))
    bot.settle(github.open(1, head, MAINTAINER))
    phone.goto(bot.page_of(head))
    expect(phone.locator("#coverage table").first).to_contain_text("pull")
    assert_fits(phone)
    phone.get_by_role("link", name="head, hung").first.click()
    rank = phone.locator("section", has=phone.get_by_role("heading", name=re.compile("rank 1")))
    expect(rank).to_contain_text(re.compile("stack when it was stopped.*_barrier", re.S))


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
            page.locator("#recent a").click()
            assert f"The run:    {page.url}\n" in said
            expect(page.locator("#findings")).to_contain_text("has no argument rowids")
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
    with pytest.raises(Exception, match="CONNECTION_REFUSED"):
        page.goto(index)
