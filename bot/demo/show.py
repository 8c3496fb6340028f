"""`kvbot demo`: one pull request through the real server, from its faults to green checks."""

import secrets
import shutil
import tempfile
import textwrap
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bot.demo import repository
from bot.demo.remote import Remote
from bot.demo.server_process import ServerProcess
from bot.demo.standin import Delivery, StandIn
from bot.demo.standin_api import Json
from bot.github import markers
from bot.model.commands import COMMAND, GPU, REVIEW, TESTS
from checks.model.errors import RunnerError
from checks.model.phrases import Progress, shorten
from checks.mxnet.versions import DEFAULT_VERSION
from checks.runtimes.install import ensure_runtime

_NAME, _AUTHOR = "sample/mxnet", "maintainer"
_TITLE = "Skip the list handling when pushing to a string key"
_PATIENCE_SECONDS = 900
_WIDTH = 100


def run_demo(cache: Path, progress: Progress, keep: bool = False, is_full: bool = False) -> None:
    if shutil.which("git") is None:
        raise RunnerError("git is not installed. Install it and put it on PATH.")
    runtime = ensure_runtime(cache, DEFAULT_VERSION, progress)
    with tempfile.TemporaryDirectory(prefix="kvbot-demo-") as temporary:
        folder = Path(temporary)
        progress("Making a sample repository, and a pull request that breaks KVStore.push")
        remote = Remote(folder / "sample.git")
        repository.commit_base(remote, runtime.root / runtime.package)
        head = remote.commit("shortcut", repository.faulty_change(remote), "main")
        fixed = remote.commit("shortcut", repository.mended_change(remote), "shortcut")
        with StandIn(_NAME, remote) as github:
            github.api.permissions[_AUTHOR] = "write"
            # The only code that runs is the sample's, so a missing sandbox need not stop it.
            own = {"KVBOT_CACHE_DIR": str(cache), "KVBOT_ALLOW_UNSANDBOXED": "1"}
            own |= {"KVBOT_LOG_FORMAT": "text", "KVBOT_SWEEP_SECONDS": "0"}
            own |= {"KVBOT_RETENTION_DAYS": "0", "KVBOT_OPERATOR_TOKEN": secrets.token_hex(8)}
            server = ServerProcess(folder, github.settings(folder) | own)
            try:
                progress(f"Started kvbot serve and a stand-in for GitHub, at {github.server.url}")
                page = _Story(github, server, progress if is_full else None).tell(head, fixed)
                if keep:
                    _keep_up(server, page, own["KVBOT_OPERATOR_TOKEN"])
            finally:
                server.stop()


def _keep_up(server: ServerProcess, page: str, token: str) -> None:
    print(_heading("Pages"))
    print(f"The run:    {page}\nThe index:  {server.url}/  (any name, and the password {token})")
    print("They stay up until you press Ctrl-C.", flush=True)
    with suppress(KeyboardInterrupt):
        server.process.wait()


@dataclass(frozen=True)
class _Story:
    """One pull request from its opening to green checks. With `log`, nothing is shortened."""

    github: StandIn
    server: ServerProcess
    log: Progress | None

    def tell(self, head: str, fixed: str) -> str:
        """Gives the address of the first run's page."""
        github = self.github
        self._step(
            f"A pull request is opened: {_TITLE}", github.open(1, head, _AUTHOR, title=_TITLE)
        )
        tests = self._checks(head, "failure")
        self._step("A fix is pushed", github.push(1, fixed))
        self._checks(fixed, "success")
        self._step(f"A maintainer writes {COMMAND}", github.comment(1, _AUTHOR, COMMAND), False)
        self._checks(fixed, "success")
        if not self.log:
            print("\n`kvbot demo --full` prints every comment whole.", flush=True)
        return str(tests["details_url"])

    def _step(self, title: str, delivery: Delivery, shows_comments: bool = True) -> None:
        print(_heading(title), flush=True)
        earlier = len(self.github.api.check_runs)
        with self.server.log.open(errors="replace") as log:
            log.read()
            self.server.deliver(delivery)
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while sum(bool(c["conclusion"]) for c in self.github.api.check_runs[earlier:]) < 3:
                if time.monotonic() > deadline or self.server.process.poll() is not None:
                    said = self.server.log.read_text(errors="replace")[-1000:]
                    raise RunnerError(f"The server did not finish the sample's checks: {said}")
                while self.log and (line := log.readline()):
                    self.log(f"  server: {line.split(' ', 3)[-1].strip()}")
                time.sleep(0.2)
        if shows_comments:
            print("\n".join(self._comments()))

    def _comments(self) -> Iterator[str]:
        api = self.github.api
        summaries = [c for c in api.comments if markers.key_of(c["body"]) == markers.SUMMARY]
        for comment in (*api.review_comments, *summaries):
            is_inline, text = "path" in comment, markers.unmarked(comment["body"])
            place = f"{Path(comment['path']).name}:{comment['line']}" if is_inline else "Summary"
            if self.log:
                yield f"\n[{place}]\n{text}\n"
            else:
                bold = text.split("**")[1] if text.startswith("**") else text
                yield textwrap.fill(f"{place:<20}{bold}", _WIDTH, subsequent_indent=" " * 20)

    def _checks(self, head: str, expected: str) -> Json:
        checks = self.github.checks(head)
        for name in (REVIEW, TESTS, GPU):
            line = f"{name:<20}{checks[name]['conclusion']}: {checks[name]['output']['title']}"
            print(line if self.log else shorten(line, _WIDTH), flush=True)
        if checks[TESTS]["conclusion"] != expected:
            raise RunnerError(f"The sample's tests did not run: {checks[TESTS]['output']['title']}")
        return checks[TESTS]


def _heading(text: str) -> str:
    return f"\n{f'--- {text} ':-<{_WIDTH}}"
