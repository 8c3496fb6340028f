"""Kills and pauses the server and its runners at random, while GitHub fails one request in five.

usage: ./dev bench chaos [--seed N] [--faults N] [--sqlite]

One fault in ten is a pause of up to 25 s. On PostgreSQL, one in twenty restarts the database.
SQLite restarts with its only process, and there one in twenty holds its write lock for a while.

The seed fixes the events, the victims and the waits, but not how the processes interleave. A
delivery to a dead server is not sent again. Exits 1 if anything was lost, doubled or left pending.
"""

import argparse
import http.client
import json
import random
import re
import signal
import sqlite3
import sys
import threading
import time
from collections import Counter
from contextlib import closing, suppress

from serving import Service, judge, service

from bot.demo.server_process import BotProcess
from bot.demo.standin import Delivery
from bot.demo.standin_http import Outage
from bot.github import markers
from checks.model.errors import RunnerError
from tests.support.bot import MAINTAINER, PASSED, QUIET, wait_for
from tests.support.project import EXAMPLE, TESTS, checking, misusing

FAILURE_RATE = 0.2
GIVEN_UP = re.compile("stopped during each of|stopped or failed each time")
# Each kind of change, and the conclusions that it must end with.
CHANGES = [
    (lambda: {TESTS: checking()}, PASSED),
    (lambda: {TESTS: checking("assert out.size == 3")}, PASSED | {"tests": "failure"}),
    (lambda: {TESTS: checking(), EXAMPLE: misusing(3)}, PASSED | {"review": "failure"}),
    (lambda: {EXAMPLE: misusing(2)}, PASSED | {"review": "failure", "tests": "skipped"}),
    (lambda: {"README.md": "More.\n"}, dict.fromkeys(PASSED, "skipped")),
]


class Victim:
    """Restarts in the background, so that a kill can also strike during start-up."""

    def __init__(self, process: BotProcess) -> None:
        self.process = process
        self._starting = threading.Thread()
        self._starting.start()

    def kill(self) -> None:
        while True:
            self.process.stop()
            self._starting.join(0.1)
            if not self._starting.is_alive():
                break
        self.process.stop()
        self._starting = threading.Thread(target=self._start)
        self._starting.start()

    def pause(self, seconds: float) -> threading.Timer:
        """A kill may end it sooner."""
        paused = self.process.process
        paused.send_signal(signal.SIGSTOP)
        (waking := threading.Timer(seconds, paused.send_signal, [signal.SIGCONT])).start()
        return waking

    def wait_until_started(self) -> None:
        self._starting.join()

    def _start(self) -> None:
        with suppress(RunnerError):
            self.process.start()

    def revive(self) -> None:
        """As a service manager does for one that found no database as it started."""
        self.wait_until_started()
        if self.process.process.poll() is not None:
            self.process.start()


class Traffic:
    """Opens pull requests, pushes to them and asks for reruns."""

    def __init__(self, running: Service, chance: random.Random) -> None:
        self._running = running
        self._chance = chance
        self.expected: dict[int, dict[str, str]] = {}
        self.accepted: list[Delivery] = []
        self.sent = 0

    def send_one(self) -> None:
        github, roll = self._running.github, self._chance.random()
        old = self._chance.choice(list(self.expected)[-4:] or [0])
        if old and roll < 0.15:
            delivery = github.comment(old, MAINTAINER, "/rerun-kvtests")
        elif old and roll < 0.4:
            delivery = github.push(old, self._commit(old))
        else:
            number = len(self.expected) + 1
            delivery = github.open(number, self._commit(number), MAINTAINER)
        self.sent += 1
        with suppress(OSError, http.client.HTTPException):
            if self._running.bot.server.deliver(delivery) == 202:
                self.accepted.append(delivery)

    def _commit(self, number: int) -> str:
        files, self.expected[number] = self._chance.choice(CHANGES)
        return self._running.remote.commit(f"change-{self.sent}", files(), "main")


def outages(chance: random.Random) -> list[Outage]:
    """Tried in turn, so each one's odds allow for those before it."""
    kinds = [(500, False), (503, False), (502, True), (0, True), (0, False)]
    share = FAILURE_RATE / len(kinds)
    return [
        Outage("", status, -1, after, strikes=lambda n=n: chance.random() < share / (1 - n * share))
        for n, (status, after) in enumerate(kinds)
    ]


def start_runners(running: Service) -> list[BotProcess]:
    settings = QUIET | {"KVBOT_DATABASE_URL": running.bot.url}
    runners = []
    for name in ("first", "second"):
        runners.append(BotProcess(running.folder / name, settings, ["runner", "--queue", "cpu"]))
        running.closing.callback(runners[-1].stop)
    return runners


def disturb_database(running: Service, seconds: float) -> None:
    if running.postgres:
        running.postgres.stop()
        time.sleep(seconds)
        running.postgres.start()
        return
    with closing(sqlite3.connect(running.bot.database, timeout=60)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        time.sleep(seconds)


def twins(keys) -> int:
    return sum(times - 1 for times in Counter(keys).values())


def verdicts(running: Service, traffic: Traffic) -> list[bool]:
    bot, api = running.bot, running.github.api
    jobs = bot.query("SELECT workflow_uuid, status FROM workflow_status WHERE name = 'delivery'")
    stored = {job.split("-", 2)[2] for job, _ in jobs}
    handled = stored - {job.split("-", 2)[2] for job, status in jobs if status != "SUCCESS"}
    # The sweep may find a command before its delivery is handled.
    reruns = bot.query("SELECT CAST(rerun AS text) FROM kvbot_runs")
    asked = Counter((json.loads(rerun) or {}).get("comment_id") for (rerun,) in reruns)
    commands = {d: json.loads(d.body).get("comment", {}).get("id") for d in traffic.accepted}
    lost = [
        delivery
        for delivery, comment in commands.items()
        if not (asked[comment] if comment else delivery.id in handled)
    ]
    del asked[None]
    comments = [
        (c["number"], markers.key_of(c["body"])) for c in api.comments + api.review_comments
    ]
    doubled = twins(key for key in comments if key[1])
    doubled_checks = twins((check["external_id"], check["name"]) for check in api.check_runs)
    pending = sum(check["status"] != "completed" for check in api.check_runs)
    wrong = [
        n for n, wanted in traffic.expected.items() if bot.conclusions(api.pulls[n].head) != wanted
    ]
    for number in wrong:
        for check in running.github.checks(api.pulls[number].head).values():
            print(f"  #{number} {check['name']}: {check['conclusion']}: {check['output']['title']}")
    # The bot ends work that is interrupted six times, lest it be what kills its runner.
    given_up = [n for n in wrong if GIVEN_UP.search(str(running.github.checks(api.pulls[n].head)))]
    print(f"Given up after six interruptions: {len(given_up)} of {len(traffic.expected)}")
    figures = {
        "Accepted deliveries that were lost": (len(lost), len(traffic.accepted)),
        "Commands that ran twice": (twins(asked.elements()), len(asked)),
        "Duplicate comments": (doubled, sum(bool(key) for _, key in comments)),
        "Duplicate checks": (doubled_checks, len(api.check_runs)),
        "Checks left pending": (pending, len(api.check_runs)),
        "Others with a wrong conclusion": (len(wrong) - len(given_up), len(traffic.expected)),
    }
    return [
        judge(name, f"{bad} of {of}", "0", of > 0 == bad) for name, (bad, of) in figures.items()
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=500)
    parser.add_argument("--sqlite", action="store_true", help="one process, and no runner")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    # At the hourly limit on writes, the last checks would wait for longer than the benchmark does.
    with service(
        not options.sqlite,
        KVBOT_WRITES_PER_HOUR="0",
        KVBOT_SWEEP_SECONDS="10",
        KVBOT_RUNNER_TIMEOUT_SECONDS="10",
    ) as running:
        bot, github, traffic = running.bot, running.github, Traffic(running, chance)
        runners = [] if options.sqlite else start_runners(running)
        victims = [Victim(process) for process in (bot.server, *runners)]
        running.closing.callback(lambda: [victim.wait_until_started() for victim in victims])
        github.server.outages += outages(random.Random(options.seed))
        kinds, waking = Counter[str](), dict[Victim, threading.Timer]()
        for _ in range(options.faults):
            victim, wait = chance.choice(victims), chance.uniform(0, 6)
            if chance.random() < 0.8:
                victim.wait_until_started()
            if chance.random() < 0.6:
                if victims[0] in waking:
                    waking.pop(victims[0]).join()
                traffic.send_one()
            time.sleep(wait)
            [kind] = chance.choices(["kills", "pauses", "of the database"], [17, 2, 1])
            kinds[kind] += 1
            if kind == "kills":
                waking.pop(victim, None)
                victim.kill()
            elif kind == "pauses":
                waking[victim] = victim.pause(chance.uniform(0, 25))
            else:
                for timer in waking.values():
                    timer.join()
                disturb_database(running, chance.uniform(0, 3))
        for victim in victims:
            victim.revive()
        heads = [pull.head for pull in github.api.pulls.values()]
        with suppress(AssertionError):
            wait_for(lambda: all(map(github.checks, heads)) and bot.is_idle(), 1200)
        failed = -sum(outage.times + 1 for outage in github.server.outages)
        print(
            f"Faults: {dict(kinds)}; {traffic.sent} events, of which {len(traffic.accepted)} found "
            f"the server up; {failed} requests failed"
        )
        return int(not all(verdicts(running, traffic)))


if __name__ == "__main__":
    sys.exit(main())
