"""A server whose folders lie on a small file system of its own, which the test fills."""

import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.bot import MAINTAINER, PASSED
from tests.support.project import EXAMPLE, TESTS, checking, misusing

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("sandbox")]


def restart_with_small(bot, folder):
    """Gives the path by which the test reaches that folder."""
    bot.server.stop()
    folder.mkdir(parents=True, exist_ok=True)
    mounts = ["--dev-bind", "/", "/", "--size", str(32 * 2**20), "--tmpfs", str(folder)]
    bot.server.command[:0] = [shutil.which("bwrap"), *mounts, "--die-with-parent"]
    bot.server.start()
    pid = bot.server.process.pid
    inner = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
    return Path(f"/proc/{inner}/root{folder}")


def fill(folder):
    with suppress(OSError), (folder / "filler").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(2**16))
    return folder / "filler"


@pytest.mark.parametrize("part", ["mirrors", "logs"])
def test_run_on_a_full_disk_says_so_and_a_rerun_passes(bot, github, project, part):
    filler = fill(restart_with_small(bot, bot.server.data_dir / part))
    head = project.propose({TESTS: checking()})
    bot.settle(github.open(1, head, MAINTAINER))
    check = github.checks(head)["kvstore/tests"]
    assert check["conclusion"] == "action_required"
    assert "disk is full" in check["output"]["summary"]
    filler.unlink()
    bot.settle(github.comment(1, MAINTAINER, "/rerun-kvtests"))
    assert bot.conclusions(head) == PASSED


def test_delivery_that_the_database_has_no_room_for_is_refused_and_found_later(
    start_bot, github, project
):
    bot = start_bot(KVBOT_SWEEP_SECONDS="1")
    filler = fill(restart_with_small(bot, bot.server.data_dir))
    head = project.propose({EXAMPLE: misusing()})
    assert bot.server.deliver(github.open(1, head, MAINTAINER)) == 503
    assert "disk is full" in bot.server.log.read_text()
    filler.unlink()
    bot.wait_for(lambda: bot.conclusions(head).get("review") == "failure")
