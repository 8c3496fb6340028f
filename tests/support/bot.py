"""The real server beside the stand-in GitHub."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from bot.demo.server_process import ServerProcess
from bot.github import markers
from tests.support.sample import CACHE

NAME = "sample/mxnet"
MAINTAINER, OUTSIDER = "maintainer", "outsider"


def wait_for(condition, seconds=120, explain=lambda: ""):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{explain()}"
        time.sleep(0.05)
    return result


def processes_with(word):
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            if word.encode() in (entry / "cmdline").read_bytes():
                found.append(int(entry.name))
        except OSError:
            continue
    return found


class Bot:
    def __init__(self, github, folder, as_app=True, **settings):
        self.github = github
        self.api = github.api
        shared = {"KVBOT_CACHE_DIR": str(CACHE)} | github.settings(folder, as_app)
        self.server = ServerProcess(folder, shared | settings)
        self.database = self.server.data_dir / "kvbot.db"

    def wait_for(self, condition):
        return wait_for(condition, explain=self.server.log.read_text)

    def send(self, *deliveries):
        for delivery in deliveries:
            assert self.server.deliver(delivery) == 202

    def settle(self, *deliveries):
        """Send, and wait until the bot has nothing left to do."""
        self.send(*deliveries)
        self.wait_for(self._is_idle)

    def _is_idle(self):
        # One statement, so that work cannot slip from one table to the other in between.
        query = """
            SELECT (SELECT count(*) FROM workflow_status
                    WHERE status IN ('ENQUEUED', 'PENDING', 'DELAYED'))
                 + (SELECT count(*) FROM kvbot_runs
                    WHERE publish_at IS NOT NULL OR stage IN ('reviewing', 'testing'))
        """
        with closing(sqlite3.connect(self.database, timeout=30)) as connection:
            return connection.execute(query).fetchone() == (0,)

    def conclusions(self, sha):
        checks = self.github.checks(sha)
        return {
            name.removeprefix("kvstore/"): check["conclusion"] for name, check in checks.items()
        }

    def comments(self, kind):
        return [
            c["body"]
            for c in self.api.comments
            if (markers.key_of(c["body"]) or "").startswith(kind)
        ]

    @property
    def summary(self):
        [body] = self.comments("summary")
        return body
