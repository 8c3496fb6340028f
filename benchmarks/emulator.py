"""The main path against a GitHub emulator that shares no code with the stand-in.

usage: npm install --prefix FOLDER emulate@0.12.2
       ./dev bench emulator FOLDER/node_modules/.bin/emulate      (needs Node 24)

The emulator sends the webhooks and keeps the comments and checks. It serves no git, so the same
commits are also in a repository on disk. It refuses inline comments by line, and its comment events
do not mark pull requests, so `/rerun-kvtests` cannot be tried. Exits 1 if a step fails.
"""

import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import requests
from serving import judge

from bot.demo.remote import Remote
from bot.demo.server_process import ServerProcess, free_port
from bot.demo.standin_app import App
from bot.github.app import PERMISSIONS
from bot.github.events import EVENTS
from tests.support.bot import QUIET, wait_for
from tests.support.project import EXAMPLE, PROJECT, TESTS, checking, misusing

OWNER, NAME = "sample", "sample/project"
AUTHOR = {"name": "Sample", "email": "sample@example.com", "date": "1970-01-01T00:00:00Z"}
FAILED = {"kvstore/review": "failure", "kvstore/tests": "failure", "kvstore/gpu": "skipped"}


class Maintainer:
    """Uses the emulator as a person would use GitHub."""

    def __init__(self, url: str, remote: Remote) -> None:
        self._url, self._remote = f"{url}/repos/{NAME}", remote
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.headers["Authorization"] = "Bearer maintainer"

    def ask(self, path: str, **body: object):
        answer = self._session.request(
            "POST" if body else "GET", self._url + path, json=body or None
        )
        answer.raise_for_status()
        return answer.content and answer.json()

    def is_answered(self) -> bool:
        with suppress(requests.ConnectionError):
            return bool(self.ask(""))
        return False

    def commit(self, branch: str, files: dict[str, str], parent: str | None = None) -> str:
        # The emulator ends each message with a newline, and the two commits' ids must agree.
        text = self._remote.git("cat-file", "commit", self._remote.commit(branch, files, parent))
        store = ("hash-object", "-t", "commit", "-w", "--stdin")
        sha = self._remote.git(*store, stdin=f"{text}\n".encode()).strip()
        self._remote.git("update-ref", f"refs/heads/{branch}", sha)
        entries = [
            {
                "path": path,
                "mode": "100644",
                "type": "blob",
                "content": self._remote.read(sha, path),
            }
            for path in self._remote.git("ls-tree", "-r", "--name-only", sha).splitlines()
        ]
        tree, parents = self.ask("/git/trees", tree=entries)["sha"], [parent] if parent else []
        twin = self.ask("/git/commits", message=branch, tree=tree, parents=parents, author=AUTHOR)
        self.ask("/git/refs", ref=f"refs/heads/{branch}", sha=twin["sha"])
        assert twin["sha"] == sha
        return sha

    def checks(self, sha: str, count: int) -> list[dict]:
        def concluded():
            found = self.ask(f"/commits/{sha}/check-runs?filter=all")["check_runs"]
            return sum(bool(check["conclusion"]) for check in found) >= count and found

        return sorted(wait_for(concluded), key=lambda check: check["id"])


def seed(server: ServerProcess, key: str) -> dict[str, object]:
    app = {"app_id": 1, "slug": "kvbot", "name": "kvbot", "private_key": key}
    app |= {"permissions": PERMISSIONS, "events": EVENTS}
    app |= {"webhook_url": f"{server.url}/webhook", "webhook_secret": server.secret}
    app |= {"installations": [{"installation_id": 7, "account": OWNER}]}
    repository = {"owner": OWNER, "name": "project", "private": True, "auto_init": False}
    return {
        "tokens": {"maintainer": {"login": OWNER, "scopes": ["repo"]}},
        "github": {"users": [{"login": OWNER}], "repos": [repository], "apps": [app]},
    }


def exercise(user: Maintainer, remote: Remote) -> list[bool]:
    base = user.commit("trunk", PROJECT)
    head = user.commit("change", {EXAMPLE: misusing(), TESTS: checking("assert not kv")}, base)
    remote.git("update-ref", "refs/pull/1/head", head)
    user.ask("/pulls", title="A change", head="change", base="trunk")
    first = user.checks(head, 3)
    # It takes the conclusion from the check that is clicked.
    user.ask(f"/check-runs/{first[0]['id']}/rerequest", again=True)
    second = user.checks(head, 5)[3:]
    summaries = [c["body"] for c in user.ask("/issues/1/comments") if c["user"]["type"] == "Bot"]
    said = "".join(summaries + [comment["body"] for comment in user.ask("/pulls/1/comments")])
    figures = {
        "Checks": ({check["name"]: check["conclusion"] for check in first}, FAILED),
        "After Re-run": ({check["name"]: check["conclusion"] for check in second}, FAILED),
        "Summary comments": (len(summaries), 1),
        "Both faults are named": ("`wrong_0`" in said and "`test_pull` fails" in said, True),
    }
    return [judge(name, f"{got}", f"{want}", got == want) for name, (got, want) in figures.items()]


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with ExitStack() as closing:
        folder, port = Path(closing.enter_context(tempfile.TemporaryDirectory())), free_port()
        url, remote, key = f"http://127.0.0.1:{port}", Remote(folder / f"{NAME}.git"), App("").pem
        (folder / "app.pem").write_text(key)
        settings = {"KVBOT_APP_ID": "1", "KVBOT_APP_PRIVATE_KEY_FILE": "app.pem"}
        settings |= {"KVBOT_GITHUB_API_URL": url, "KVBOT_GIT_URL": folder.as_uri()}
        server = ServerProcess(folder, QUIET | settings | {"KVBOT_REPOSITORIES": NAME})
        closing.callback(server.stop)
        (folder / "seed.json").write_text(json.dumps(seed(server, key)))
        options = ["--service=github", f"--port={port}", f"--base-url={url}", "--seed=seed.json"]
        command = [Path(sys.argv[1]).absolute(), "start", *options]
        closing.callback(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).kill)
        user = Maintainer(url, remote)
        wait_for(user.is_answered, 30)
        try:
            return int(not all(exercise(user, remote)))
        finally:
            for entry in map(json.loads, server.log.read_text().splitlines()):
                if entry["level"] != "info":
                    print(f"The server's log: {entry['message']} {entry.get('trace', '')}")


if __name__ == "__main__":
    sys.exit(main())
