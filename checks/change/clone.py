"""What a person's own clone has beyond commits: branches to fork from, edits, and a remote."""

import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from checks.change.gitdir import GitDir, GitError
from checks.model.errors import InputError

# Changes merge into these. Any other branch may be only a copy of the work itself.
_LONG_LIVED = re.compile(
    r"HEAD|main|master|trunk|dev(elop(ment)?)?|(release|stable)([-/_].*)?|v?\d+(\.(\d+|x))+"
)
_USUAL = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_AUTHOR = {"user.name": "kvbot", "user.email": "kvbot@invalid"}


def forked_from(git: GitDir, head: str) -> str | None:
    """The long-lived branch that lacks the fewest of the head's commits."""
    listed = git.text("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes").split()
    local = {ref.removeprefix("refs/heads/") for ref in listed if ref.startswith("refs/heads/")}
    remote = [ref.removeprefix("refs/remotes/") for ref in listed if ref.startswith("refs/rem")]
    # Work that is committed on a local `main` forks from the remote's.
    local -= {name.partition("/")[2] for name in remote}
    names = [name for name in remote if _LONG_LIVED.fullmatch(name.partition("/")[2])]
    names += filter(_LONG_LIVED.fullmatch, sorted(local))

    def distance(name: str) -> tuple[int, int]:
        ahead = int(git.text("rev-list", "--count", head, f"^{name}", "--"))
        return ahead, _USUAL.index(name) if name in _USUAL else len(_USUAL)

    return min(filter(git.commit_id, names), key=distance, default=None)


def uncommitted(repository: Path) -> list[str]:
    """The paths that are edited or untracked. A bare clone has none."""
    try:
        status = GitDir(repository).text("status", "--porcelain", "--no-renames", "-z")
    except GitError:
        return []
    return [entry.split(maxsplit=1)[1] for entry in status.split("\0") if entry]


def root_of(repository: Path) -> Path | None:
    """The top of its working tree. A bare clone has none."""
    try:
        return Path(GitDir(repository).text("rev-parse", "--show-toplevel"))
    except GitError:
        return None


def commit_of_worktree(repository: Path, asker: str = "--worktree") -> str:
    """A commit of the files as they are, which no branch holds. The index stays as it is."""
    if not (root := root_of(repository)):
        raise InputError(f"{asker} needs a working tree, and {repository} has none.")
    git = GitDir(root, _AUTHOR)
    if not (head := git.commit_id("HEAD")):
        raise InputError(f"{repository} has no commit to compare with. Commit the base first.")
    with tempfile.TemporaryDirectory() as folder:
        own = replace(git, index=Path(folder, "index"))
        # With the index's record of times and sizes, git need not read every file.
        if (index := git.path / git.text("rev-parse", "--git-path", "index")).exists():
            shutil.copy2(index, Path(folder, "index"))
        own.run("add", "--all")
        tree = own.text("write-tree", "--missing-ok")
    if tree == git.text("rev-parse", "HEAD^{tree}"):
        return head
    return git.text("commit-tree", "--no-gpg-sign", "-p", head, "-m", "Uncommitted work", tree)


def fetch_pull_request(repository: Path, number: int, remote: str | None) -> tuple[str, str | None]:
    """Its head, and the tip that GitHub would merge it into, if GitHub has tried. Writes no ref."""
    git, prefix = GitDir(repository), f"refs/pull/{number}/"
    try:
        remote = remote or ("upstream" if "upstream" in git.text("remote").split() else "origin")
        listed = git.text("ls-remote", "--", remote, f"{prefix}head", f"{prefix}merge")
        found = {ref.removeprefix(prefix): sha for sha, ref in map(str.split, listed.splitlines())}
        if "head" not in found:
            raise InputError(f"--pr: {remote} has no pull request {number}. Name it with --remote.")
        options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--refmap=")
        git.run("fetch", "--quiet", *options, "--", remote, *(prefix + name for name in found))
    except GitError as error:
        raise InputError(f"--pr: cannot fetch from {remote}: {error.cause}.") from None
    return found["head"], git.commit_id(f"{found['merge']}^") if "merge" in found else None
