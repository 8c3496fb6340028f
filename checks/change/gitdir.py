"""Runs git on one repository, whatever the caller's environment points at."""

import os
import re
import subprocess
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tenacity import (
    Retrying,
    retry_if_exception,
    retry_if_exception_type,
    stop_after_attempt,
    wait_exponential,
)

from checks.model.errors import RunnerError

TIMEOUT_SECONDS = 1800
# The first versions that take settings from the environment, and merge without a working tree.
OLDEST_GIT, MERGING_GIT = (2, 31), (2, 38)
# Eight tries in about eight seconds.
_RETRYING = Retrying(stop=stop_after_attempt(8), wait=wait_exponential(1 / 16), reraise=True)
_HICCUP = re.compile(r"(returned error:|HTTP) 5\d\d|Empty reply from|Connection reset|early EOF")
_UNREACHED = re.compile(r"Failed to connect|resolve host|timed out|no answer in|error: 429")

# Git sets these for its hooks, and they would redirect every command to another repository.
_REDIRECTING = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_DIFF_OPTS",
)
# A trace would print the credentials header.
_TRACING = ("GIT_TRACE", "GIT_CURL_VERBOSE")
_SAFE_SETTINGS = {"core.hooksPath": os.devnull, "gc.auto": "0", "maintenance.auto": "false"}


class GitError(RunnerError):
    """The failure of a git command.

    `is_hiccup` marks a fault of the remote that may be over at once. `is_outage` also covers a
    remote that cannot be reached, which may take longer.
    """

    def __init__(self, command: str, status: int, stderr: str) -> None:
        lines = [line.strip() for line in stderr.splitlines() if line.strip()]
        causes = [line for line in lines if line.startswith(("fatal:", "error:"))] or lines
        self.status = status
        self.lines = lines
        self.is_hiccup = bool(_HICCUP.search(stderr))
        self.is_outage = self.is_hiccup or bool(_UNREACHED.search(stderr))
        self.cause = causes[0].removeprefix("fatal: ") if causes else f"exit status {status}"
        super().__init__(f"git {command} failed: {self.cause}")


def git_version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", GitDir(Path("/")).text("version"))[:2]))


@dataclass(frozen=True)
class GitDir:
    """A repository to run git commands in, and the settings to run them with.

    Settings travel in the environment, so a secret in them is in no file or argument list.
    `renewed` gives those that may change between commands. With `is_bare`, git never looks for a
    repository above the path, as it would when this one is damaged. With `index`, git uses that
    file in place of the repository's own.
    """

    path: Path
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    renewed: Callable[[], Mapping[str, str]] = field(default=dict, repr=False)
    is_bare: bool = False
    index: Path | None = None

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        """In a partial clone, any command may have to ask the remote."""
        is_hiccup = retry_if_exception(lambda e: isinstance(e, GitError) and e.is_hiccup)
        return _RETRYING.copy(retry=is_hiccup)(self._run_once, args, stdin)

    def _run_once(self, args: tuple[str, ...], stdin: bytes) -> bytes:
        place = ["-C", str(self.path), *(["--git-dir=."] if self.is_bare else [])]
        try:
            done = subprocess.run(
                ["git", "--literal-pathspecs", *place, *args],
                input=stdin,
                capture_output=True,
                env=self._environment(),
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GitError(args[0], -1, f"no answer in {TIMEOUT_SECONDS} s") from None
        except FileNotFoundError:
            raise RunnerError("git is not installed. Install it and put it on PATH.") from None
        if done.returncode:
            raise GitError(args[0], done.returncode, done.stderr.decode(errors="replace"))
        return done.stdout

    def text(self, *args: str) -> str:
        return os.fsdecode(self.run(*args)).strip()

    def commit_id(self, revision: str) -> str | None:
        try:
            return self.text("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except GitError:
            return None

    def fetch_blobs(self, remote: str, ids: Collection[str]) -> None:
        """Fetch what a partial clone lacks in one round trip, where git would take one a blob."""
        options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")
        quick = replace(self, settings={**self.settings, "fetch.negotiationAlgorithm": "noop"})
        wanted = "".join(f"{blob}\n" for blob in ids).encode()
        fetch = ("fetch", remote, *options, "--filter=blob:none", "--stdin")
        _RETRYING.copy(retry=retry_if_exception_type(GitError))(quick._run_once, fetch, wanted)

    def _environment(self) -> dict[str, str]:
        environment = {
            name: value
            for name, value in os.environ.items()
            if name not in _REDIRECTING and not name.startswith(_TRACING)
        }
        # Errors are told apart by their words, so those must be in English.
        environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
        if self.index:
            environment["GIT_INDEX_FILE"] = str(self.index)
        index = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        for key, value in {**_SAFE_SETTINGS, **self.settings, **self.renewed()}.items():
            environment[f"GIT_CONFIG_KEY_{index}"] = key
            environment[f"GIT_CONFIG_VALUE_{index}"] = value
            index += 1
        return {**environment, "GIT_CONFIG_COUNT": str(index)}
