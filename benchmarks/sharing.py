"""How pull requests share a runner, and how runners share a pull request.

usage: ./dev bench sharing

`review_speed` ends with these too. Exits 1 if a target is missed.
"""

import json
import sys
import time
from datetime import datetime

from matrix import compare
from serving import Service, service

from bot.demo.server_process import BotProcess
from checks.config import RunnerSection
from checks.sandbox.pool import usable_cores
from tests.support.bot import MAINTAINER, PASSED, QUIET, wait_for
from tests.support.project import TESTS, checking
from tests.support.sample import CACHE

TURN_SECONDS, MAX_TURNS = 30, 1
CELLS_PER_CORE, SLEEP_SECONDS, MAX_SPREAD = 12, 10, 0.45
CORES = usable_cores(RunnerSection())


def logged_at(running: Service, words: str) -> float | None:
    lines = (line for line in running.bot.server.log.open() if words in line)
    return next((datetime.fromisoformat(json.loads(x)["time"]).timestamp() for x in lines), None)


def quick_one_takes_its_turn() -> bool:
    """The one that loops has more such cells than the machine has cores."""
    with service(False) as running:
        project, bot, github = running.remote, running.bot, running.github
        project.configure(f"[tests]\ntimeout_seconds = {TURN_SECONDS}")
        loops = {
            f"tests/test_kvstore_{n}.py": checking("while True: pass") for n in range(3 * CORES)
        }
        bot.send(github.open(1, project.propose(loops, "loops"), MAINTAINER))
        began = wait_for(lambda: logged_at(running, f"[{CORES}/"))
        quick, sent = project.propose({TESTS: checking()}, "quick"), time.time()
        bot.send(github.open(2, quick, MAINTAINER))
        waited = wait_for(lambda: logged_at(running, "[1/1]"), 3600) - sent
        turn = wait_for(lambda: logged_at(running, "trying it again"), 3600) - began
        wait_for(lambda: bot.conclusions(quick) == PASSED, 3600)
        print(f"The quick one's verdict came after {time.time() - sent:.0f} s.")
    return compare("Its wait / one turn of a cell that loops", waited, turn, MAX_TURNS)


def on_runners(number: int) -> float:
    """The runners share a runtime, and no result."""
    with service(True) as running:
        project, bot = running.remote, running.bot
        for name in map(str, range(number)):
            (cache := running.folder / f"cache-{name}").mkdir()
            (cache / "runtimes").symlink_to(CACHE / "runtimes")
            settings = QUIET | {"KVBOT_DATABASE_URL": bot.url, "KVBOT_CACHE_DIR": str(cache)}
            runner = BotProcess(running.folder / name, settings, ["runner", "--queue", "cpu"])
            running.closing.callback(runner.stop)
        test = checking(f"__import__('time').sleep({SLEEP_SECONDS})")
        files = {f"tests/test_kvstore_{n}.py": test for n in range(CELLS_PER_CORE * CORES)}
        head, started = project.propose(files), time.monotonic()
        bot.send(running.github.open(1, head, MAINTAINER))
        wait_for(lambda: bot.conclusions(head).get("tests"), 3600)
        assert bot.conclusions(head) == PASSED
        return time.monotonic() - started


def cells_spread() -> bool:
    return compare("Three runners / one", on_runners(3), on_runners(1), MAX_SPREAD)


if __name__ == "__main__":
    sys.exit(not all([quick_one_takes_its_turn(), cells_spread()]))
