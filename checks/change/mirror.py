"""A server's or a runner's blobless copy of a repository."""

import base64
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from checks.change.diff import Change
from checks.change.gitdir import GitDir, GitError
from checks.model.errors import RunnerError
from checks.model.phrases import code

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")
# A remote on disk serves partial clones only when asked to.
_LOCAL_UPLOAD_PACK = (
    "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack"
)
_ABANDONED_SECONDS = 600
# Each fetch adds a pack, and every git command opens them all.
MAX_PACKS = 30
Token = str | Callable[[], str | None] | None


def remote_settings(url: str, token: Token) -> Mapping[str, str]:
    """git's settings for a remote named `origin`."""
    settings = {"remote.origin.url": url, "credential.helper": ""}
    if url.startswith(("file://", "/")):
        settings["remote.origin.uploadpack"] = _LOCAL_UPLOAD_PACK
    elif current := token() if callable(token) else token:
        secret = base64.b64encode(f"x-access-token:{current}".encode()).decode()
        settings[f"http.{url}.extraHeader"] = f"Authorization: Basic {secret}"
    return settings


class FetchError(RunnerError):
    """A failure to fetch a change's commits, with advice on what to do."""

    def __init__(self, what: str, error: GitError) -> None:
        super().__init__(f"Could not fetch {what}: {error.cause}. {_advice(error)}")
        self.is_outage = error.is_outage


class Mirror:
    """A bare copy of a repository, which fetches the contents of files only when they are read.

    That goes on for as long as a run lasts, so `token` may be a function that renews it.
    """

    def __init__(self, path: Path, url: str, token: Token) -> None:
        self.path = path
        self._git = GitDir(path, {}, lambda: remote_settings(url, token), is_bare=True)

    def fetch_branch(self, branch: str) -> str:
        """Gives its tip."""
        ref = f"refs/kvbot/bases/{hashlib.sha256(os.fsencode(branch)).hexdigest()[:16]}"
        with self._fetching(f"the branch {code(branch)}"):
            self._fetch(f"+refs/heads/{branch}:{ref}")
            return self._git.text("rev-parse", "--verify", ref)

    def fetch_head(self, source: str, head: str) -> None:
        """After its base branch. `source` is a ref that should lead to it.

        Anybody may have made its history, so it takes no lock. It needs none, since it writes no
        ref: git prunes nothing that was fetched, and a ref for each head would slow every fetch.
        """
        try:
            self._fetch(source)
            # The ref can lag behind the event, or have moved on since.
            if self._git.commit_id(head) is None:
                self._fetch(head)
        except GitError as error:
            raise FetchError(f"commit {head[:10]}", error) from None

    def fetch_commits(self, target: str, head: str) -> Change:
        """Compare two commits that another machine's mirror has settled on."""
        with self._fetching(f"commit {head[:10]} and its base branch"):
            # Without a ref, the next fetch could not tell the remote what is here already.
            self._fetch(f"+{target}:refs/kvbot/last/base", f"+{head}:refs/kvbot/last/head")
        return self.compare(target, head)

    def tip_of(self, branch: str) -> str | None:
        """Where the remote has the branch now, if it still has it."""
        with self._fetching(f"the branch {code(branch)}"):
            listed = self._git.text("ls-remote", "origin", f"refs/heads/{branch}").splitlines()
        refs = {ref: sha for sha, _, ref in (line.partition("\t") for line in listed)}
        return refs.get(f"refs/heads/{branch}")

    def compare(self, target: str, head: str) -> Change:
        """Compare two commits that were fetched before."""
        return Change(self._git, target, head)

    def repack(self) -> bool:
        """Joins its packs if it has many, and says whether it did. Others may use it meanwhile."""
        if len(list(self.path.glob("objects/pack/pack-*.pack"))) <= MAX_PACKS:
            return False
        git = GitDir(self.path, is_bare=True)
        with self._lock("repacking"):
            git.run(
                "repack", "-a", "-d", "--quiet", "--no-write-bitmap-index", "--keep-unreachable"
            )
        with self._lock():
            git.run("pack-refs", "--all")
        return True

    def heal(self) -> bool:
        """Clears what a killed git left, and discards a damaged mirror. True if it did either."""
        if not self.path.exists():
            return False
        # A pack that goes while it is being checked would pass for damage.
        with self._lock("repacking"), self._lock():
            # Another run may be fetching the contents of files, which takes no lock.
            packs = self.path.glob("objects/pack/*tmp[-_]*")
            stale = [*self.path.rglob("*.lock"), *filter(_is_abandoned, packs)]
            for path in stale:
                path.unlink(missing_ok=True)
            try:
                # Without the remote's settings, for which a token would have to be had.
                GitDir(self.path, is_bare=True).run("fsck", "--no-dangling", "--no-progress")
            except GitError as error:
                # Old histories have badly formed commits, which are no fault of this copy.
                if not all(map(_is_about_form, error.lines)):
                    shutil.rmtree(self.path, ignore_errors=True)
                    return True
        return bool(stale)

    @contextmanager
    def _fetching(self, what: str) -> Iterator[None]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._lock():
            self.path.mkdir(exist_ok=True)
            os.utime(self.path)
            try:
                if not (self.path / "HEAD").exists():
                    self._git.run("init", "--quiet", "--bare", "--template=")
                yield
            except GitError as error:
                raise FetchError(what, error) from None

    def _lock(self, kind: str = "lock") -> FileLock:
        return FileLock(self.path.with_name(f"{self.path.name}.{kind}"))

    def _fetch(self, *refspecs: str) -> None:
        self._git.run(*_FETCH, "--filter=blob:none", "origin", *refspecs)


def _is_abandoned(pack: Path) -> bool:
    try:
        return time.time() - pack.stat().st_mtime > _ABANDONED_SECONDS
    except FileNotFoundError:
        return False


def _is_about_form(line: str) -> bool:
    kinds = ("commit", "tree", "blob", "tag")
    return line.startswith(("notice:", "warning", *(f"error in {kind} " for kind in kinds)))


def _advice(error: GitError) -> str:
    said = " ".join(error.lines)
    if "couldn't find remote ref" in said or "not our ref" in said:
        return "A force-push or a deleted branch has removed it."
    if error.is_hiccup:
        return "The git host is failing."
    if "No space left" in said:
        return "The disk is full."
    return "The operator should check KVBOT_GIT_URL and the bot's access."
