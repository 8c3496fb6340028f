"""The server's blobless copy of a repository."""

import base64
from pathlib import Path

from filelock import FileLock

from checks.change.diff import Change
from checks.change.gitdir import GitDir, GitError
from checks.errors import RunnerError

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")
# A remote on disk serves partial clones only when asked to.
_LOCAL_UPLOAD_PACK = (
    "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack"
)


class Mirror:
    def __init__(self, path: Path, url: str, token: str | None) -> None:
        settings = {"remote.origin.url": url, "credential.helper": ""}
        if url.startswith(("file://", "/")):
            settings["remote.origin.uploadpack"] = _LOCAL_UPLOAD_PACK
        elif token:
            secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
            settings[f"http.{url}.extraHeader"] = f"Authorization: Basic {secret}"
        self._git = GitDir(path, settings)

    def fetch_pull_request(self, number: int, base_branch: str, head: str) -> Change:
        """Bring a pull request and its base branch up to date, and compare them at `head`."""
        path = self._git.path
        path.mkdir(parents=True, exist_ok=True)
        base_ref, head_ref = f"refs/kvbot/{number}/base", f"refs/kvbot/{number}/head"
        with FileLock(path.with_name(f"{path.name}.lock")):
            self._initialise()
            try:
                self._fetch(
                    f"+refs/heads/{base_branch}:{base_ref}", f"+refs/pull/{number}/head:{head_ref}"
                )
                # The ref can lag behind the event, or have moved on since.
                if self._git.commit_id(head) is None:
                    self._fetch(head)
            except GitError as error:
                raise RunnerError(
                    f"Could not fetch commit {head[:10]} and its base branch: {error.cause}. "
                    "The operator should check KVBOT_GIT_URL and the bot's access."
                ) from None
            target = self._git.text("rev-parse", "--verify", base_ref)
        return self.compare(target, head)

    def compare(self, target: str, head: str) -> Change:
        """Compare two commits that were fetched before."""
        return Change(self._git, target, head)

    def _initialise(self) -> None:
        if not (self._git.path / "HEAD").exists():
            self._git.run("init", "--quiet", "--bare", "--template=")

    def _fetch(self, *refspecs: str) -> None:
        self._git.run(*_FETCH, "--filter=blob:none", "origin", *refspecs)
