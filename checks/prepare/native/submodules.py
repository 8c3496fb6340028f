"""The files that a build sees: a commit's own, and those of its submodules at their pins.

An address comes from the configuration or the base branch. A pull request chooses only the commit.
"""

import hashlib
import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from filelock import FileLock

from checks.analysis.scope import Scope
from checks.change.checkout import require_safe
from checks.change.commit import SUBMODULE, Blobs, Commit
from checks.change.gitdir import GitDir, GitError
from checks.change.mirror import remote_settings
from checks.model.errors import RunnerError
from checks.model.phrases import code
from checks.prepare.native.sources import BuildSources

_LIST = ".gitmodules"
_MAX_DEPTH = 5


@dataclass(frozen=True)
class _Listed:
    name: str
    address: str


class Submodules:
    """The fetcher of a change's submodules, which keeps their commits in `folder`."""

    def __init__(self, scope: Scope, folder: Path) -> None:
        self._scope = scope
        self._folder = folder
        self._fetched: dict[tuple[str, str], Commit | RunnerError] = {}

    def sources(self, commit: Commit) -> BuildSources:
        """Raises only for a submodule that the change moves. A build may do without the others."""
        change, found = self._scope.change, BuildSources()
        self._add(found, "", commit, [change.target, change.base])
        return found

    def _add(
        self, found: BuildSources, prefix: str, commit: Commit, trusted: Sequence[Commit]
    ) -> None:
        found.parts[prefix] = commit
        own = {p: e for p, e in commit.entries.items() if prefix or self._scope.is_built_from(p)}
        found.entries.update({prefix + p: e for p, e in own.items() if e.mode != SUBMODULE})
        pins = {path: entry for path, entry in own.items() if entry.mode == SUBMODULE}
        require_safe(pins)
        listed = {p: row for t in reversed(trusted) for p, row in _list(t).items()} if pins else {}
        for path, pin in pins.items():
            where, row = prefix + path, listed.get(path, _Listed("", ""))
            address = _configured(where, self._scope.config.build.submodules)
            if address == "" or sum(where.startswith(p) for p in found.parts) > _MAX_DEPTH:
                continue
            if not (address := address or row.address):
                found.absent[where] = "neither the base branch nor the operator gives its address"
                continue
            source, known = _Listed(row.name, address), [t.entries.get(path) for t in trusted]
            try:
                inner = self._commit(commit.git, source, pin.id)
            except RunnerError as error:
                if pin not in known:
                    raise RunnerError(f"Submodule {code(where)}: {error}.") from None
                found.absent[where] = str(error)
                continue
            # Only what the base branch pins may name the addresses of the submodules within.
            above = []
            for entry in known if inner.has_file(_LIST) else ():
                with suppress(RunnerError):
                    above += [self._commit(commit.git, source, entry.id)] if entry else []
            self._add(found, f"{where}/", inner, above)

    def _commit(self, parent: GitDir, source: _Listed, sha: str) -> Commit:
        key = (source.address, sha)
        if key not in self._fetched:
            try:
                git = _checked_out(parent, source.name, sha) or self._fetch(source.address, sha)
                self._fetched[key] = Commit(git, sha, Blobs(git))
            except GitError as error:
                shown = re.sub(r"://[^/\s]*@", "://", f"{code(source.address)}: {error.cause}")
                self._fetched[key] = RunnerError(f"cannot fetch commit {sha[:10]} from {shown}")
        if isinstance(found := self._fetched[key], RunnerError):
            raise found
        return found

    def _fetch(self, address: str, sha: str) -> GitDir:
        path = self._folder / hashlib.sha256(os.fsencode(address)).hexdigest()[:32]
        git = GitDir(path, remote_settings(address, None), is_bare=True)
        path.mkdir(parents=True, exist_ok=True)
        os.utime(path)
        with FileLock(path.with_suffix(".lock")):
            git.run("init", "--quiet", "--bare", "--template=")
            # The ref is written last, so a fetch that was cut short is made again.
            if git.commit_id(f"refs/kvbot/{sha}") is None:
                (path / "shallow.lock").unlink(missing_ok=True)
                options = ("--quiet", "--no-tags", "--depth=1", "--recurse-submodules=no")
                git.run("fetch", *options, "origin", f"+{sha}:refs/kvbot/{sha}")
        return git


def _configured(path: str, addresses: Mapping[str, str]) -> str | None:
    matching = (address for glob, address in addresses.items() if fnmatchcase(path, glob))
    return addresses.get(path, next(matching, None))


def _checked_out(parent: GitDir, name: str, sha: str) -> GitDir | None:
    """A developer's clone often has the commit already."""
    git = GitDir(parent.path / "modules" / name, is_bare=True)
    is_inside = name and not name.startswith("/") and ".." not in name.split("/")
    return git if is_inside and git.path.is_dir() and git.commit_id(sha) else None


def _list(commit: Commit) -> dict[str, _Listed]:
    """The commit's `.gitmodules`, by path."""
    if not commit.has_file(_LIST):
        return {}
    commit.fetch([_LIST])
    try:
        listing = commit.git.run("config", "--null", "--list", f"--blob={commit.entries[_LIST].id}")
    except GitError:
        return {}
    keys = dict(row.partition("\n")[::2] for row in os.fsdecode(listing).split("\0"))
    names = (key[len("submodule.") : -len(".path")] for key in keys if key.endswith(".path"))
    return {
        keys[f"submodule.{name}.path"]: _Listed(name, _absolute(address, commit.git))
        for name in names
        if (address := keys.get(f"submodule.{name}.url"))
    }


def _absolute(address: str, git: GitDir) -> str:
    """As git does, take a relative address from the repository's own."""
    if not address.startswith(("./", "../")):
        return address
    own = str(git.path.parent if git.path.name == ".git" else git.path)
    origin = git.text("config", "--default", own, "remote.origin.url")
    host, path = re.findall(r"^(\w+://[^/]*|[^/]*:|)(.*)", origin)[0]
    return f"{host}{posixpath.normpath(posixpath.join(path, address))}"
