"""`kvbot demo`: one faulty pull request through the real server, and what it posted."""

import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bot.demo import repository
from bot.demo.remote import Remote
from bot.demo.server_process import ServerProcess
from bot.demo.standin import StandIn
from bot.github import markers
from bot.github.checkplan import GPU, REVIEW, TESTS
from checks.config.versions import DEFAULT_VERSION
from checks.errors import RunnerError
from checks.runtimes.install import Progress, Runtime, ensure_runtime

_NAME, _AUTHOR = "sample/mxnet", "maintainer"
_TITLE = "Skip the list handling when pushing to a string key"
_PATIENCE_SECONDS = 900


def run_demo(cache: Path, progress: Progress, keep: bool = False) -> None:
    if shutil.which("git") is None:
        raise RunnerError("git is not installed. Install it and put it on PATH.")
    runtime = ensure_runtime(cache, DEFAULT_VERSION, progress)
    with tempfile.TemporaryDirectory(prefix="kvbot-demo-") as temporary:
        folder = Path(temporary)
        progress("Making a sample repository, and a pull request that breaks KVStore.push")
        remote = Remote(folder / "sample.git")
        repository.commit_base(remote, runtime.root / Runtime.PACKAGE)
        head = remote.commit("shortcut", repository.faulty_change(remote), "main")
        with StandIn(_NAME, remote) as github:
            github.api.permissions[_AUTHOR] = "write"
            # The only code that runs is the sample's, so a missing sandbox need not stop it.
            own = {"KVBOT_CACHE_DIR": str(cache), "KVBOT_ALLOW_UNSANDBOXED": "1"}
            own |= {"KVBOT_LOG_FORMAT": "text", "KVBOT_SWEEP_SECONDS": "0"}
            own |= {"KVBOT_RETENTION_DAYS": "0", "KVBOT_OPERATOR_TOKEN": secrets.token_hex(8)}
            server = ServerProcess(folder, github.settings(folder) | own)
            try:
                progress(f"Started kvbot serve and a stand-in for GitHub, at {github.server.url}")
                status = server.deliver(github.open(1, head, _AUTHOR, title=_TITLE))
                progress(f"Delivered a signed webhook, and got {status}")
                _wait_for_checks(github, server, head, progress)
                print("\n".join(_posted(github, head)), flush=True)
                if (tests := github.checks(head)[TESTS])["conclusion"] != "failure":
                    raise RunnerError(f"The sample's tests did not run: {tests['output']['title']}")
                if keep:
                    _keep_up(server, tests["details_url"], own["KVBOT_OPERATOR_TOKEN"])
            finally:
                server.stop()


def _keep_up(server: ServerProcess, page: str, token: str) -> None:
    print(_heading("Pages"))
    print(f"The run:    {page}\nThe index:  {server.url}/  (any name, and the password {token})")
    print("They stay up until you press Ctrl-C.", flush=True)
    with suppress(KeyboardInterrupt):
        server.process.wait()


def _wait_for_checks(github: StandIn, server: ServerProcess, head: str, progress: Progress) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with server.log.open(errors="replace") as log:
        while time.monotonic() < deadline and server.process.poll() is None:
            for line in log:
                progress(f"  server: {line.split(' ', 3)[-1].strip()}")
            checks = github.checks(head)
            if all(checks.get(name, {}).get("conclusion") for name in (REVIEW, TESTS, GPU)):
                return
            time.sleep(0.2)
    raise RunnerError("The server did not finish the sample's checks. Its log is above.")


def _posted(github: StandIn, head: str) -> Iterator[str]:
    for comment in github.api.review_comments:
        yield _heading(f"Inline comment on {comment['path']}:{comment['line']}")
        yield markers.unmarked(comment["body"])
    for comment in github.api.comments:
        yield _heading("Summary comment")
        yield markers.unmarked(comment["body"])
    yield _heading("Checks")
    for name, check in github.checks(head).items():
        yield f"{name:<15} {check['conclusion']:<8} {check['output']['title']}"


def _heading(text: str) -> str:
    return f"\n{f'--- {text} ':-<90}\n"
