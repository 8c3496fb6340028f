"""The real server beside the stand-in GitHub."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import urljoin

import psycopg
import requests

from bot.demo.server_process import ServerProcess
from bot.github import markers
from tests.support.sample import CACHE

NAME = "sample/mxnet"
MAINTAINER, OUTSIDER = "maintainer", "outsider"
PASSED = {"review": "success", "tests": "success", "gpu": "skipped"}
# The tests share one cache, and most would be disturbed by a sweep or a run of the base.
QUIET = {"KVBOT_CACHE_DIR": str(CACHE), "KVBOT_SWEEP_SECONDS": "0", "KVBOT_RETENTION_DAYS": "0"}
QUIET["KVBOT_BASE_SECONDS"] = "0"


def wait_for(condition, seconds=300, explain=lambda: ""):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{explain()}"
        time.sleep(0.1)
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
    def __init__(self, github, folder, as_app=True, options=(), **settings):
        self.github = github
        self.api = github.api
        shared = QUIET | github.settings(folder, as_app)
        self.server = ServerProcess(folder, shared | settings, options)
        self.database = self.server.data_dir / "kvbot.db"
        self.url = settings.get("KVBOT_DATABASE_URL")

    def query(self, statement):
        if self.url:
            connection = psycopg.connect(self.url, options="-c search_path=public,dbos")
        else:
            connection = sqlite3.connect(self.database, timeout=30)
        with closing(connection):
            cursor = connection.execute(statement)
            rows = cursor.fetchall() if cursor.description else []
            connection.commit()
        return rows

    def get(self, address, **options):
        with requests.Session() as session:
            session.trust_env = False
            return session.get(urljoin(self.server.url, address), timeout=30, **options)

    def page_of(self, sha):
        return self.github.checks(sha)["kvstore/tests"]["details_url"]

    def wait_for(self, condition):
        return wait_for(condition, explain=self.server.log.read_text)

    def send(self, *deliveries):
        for delivery in deliveries:
            assert self.server.deliver(delivery) == 202

    def settle(self, *deliveries):
        """Send, and wait until the bot has nothing left to do."""
        self.send(*deliveries)
        self.wait_for(self.is_idle)

    def is_idle(self):
        # One statement, so that work cannot slip from one table to another in between.
        query = """
            SELECT (SELECT count(*) FROM workflow_status
                    WHERE status IN ('ENQUEUED', 'PENDING', 'DELAYED'))
                 + (SELECT count(*) FROM kvbot_inbox)
                 + (SELECT count(*) FROM kvbot_runs
                    WHERE publish_at IS NOT NULL
                       OR stage IN ('reviewing', 'testing', 'timing', 'awaiting_gpu'))
        """
        return self.query(query) == [(0,)]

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
