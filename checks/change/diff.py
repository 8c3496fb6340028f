"""A head commit compared with its merge base."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from checks.change.clone import forked_from
from checks.change.commit import Blobs, Commit
from checks.change.gitdir import GitDir, GitError
from checks.model.errors import InputError
from checks.model.phrases import Progress

# GitHub shows this many unchanged lines around a change, and accepts comments on them.
CONTEXT_LINES = 3
_HUNK_HEADER = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@dataclass(frozen=True)
class Hunk:
    """One block of changed lines, by its line numbers at the base and at the head.

    An empty range starts at the line that follows the gap.
    """

    old: range
    new: range


@dataclass(frozen=True)
class ChangedFile:
    """One file that a change adds, edits, renames or deletes.

    `old_path` is None for an added file, `new_path` for a deleted one.
    """

    old_path: str | None
    new_path: str | None

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for path in (self.new_path, self.old_path) if path))

    @property
    def path(self) -> str:
        return self.paths[0]


class Change:
    """A head commit, compared with its merge base.

    `target` is the tip that the change would merge into, and `base` is the merge base of that tip
    and the head.
    """

    def __init__(self, git: GitDir, target: str, head: str) -> None:
        blobs = Blobs(git)
        self._git = git
        self._hunks: dict[ChangedFile, tuple[Hunk, ...]] = {}
        self._added: dict[str, frozenset[int]] = {}
        self.target = Commit(git, target, blobs)
        base = _merge_base(git, target, head)
        self.base = self.target if base == target else Commit(git, base, blobs)
        self.head = Commit(git, head, blobs, self.base)

    @property
    def sides(self) -> tuple[Commit, Commit]:
        return self.base, self.head

    @property
    def origin(self) -> "Change":
        """The change as its author proposed it."""
        return self

    def commits(self, limit: int) -> list[str]:
        """The latest of those that the head has and the target lacks."""
        span = f"{self.target.sha}..{self.head.sha}"
        return self._git.text("rev-list", f"--max-count={limit}", span).split()

    def place_at_head(self, path: str, line: int | None) -> tuple[str, int | None]:
        """Where a line is in the head that the author proposed."""
        return path, line

    @cached_property
    def files(self) -> tuple[ChangedFile, ...]:
        try:
            return tuple(self._list_files("--find-renames"))
        except GitError as error:
            if error.is_hiccup:
                raise
            # Comparing contents needs every added and deleted blob, and some clones lack a few.
            return tuple(self._list_files("--find-renames=100%"))

    @cached_property
    def _by_new_path(self) -> dict[str, ChangedFile]:
        return {file.new_path: file for file in self.files if file.new_path}

    def file_at(self, path: str) -> ChangedFile | None:
        return self._by_new_path.get(path)

    def base_path(self, path: str) -> str | None:
        """Where a file of the head was at the base."""
        file = self.file_at(path)
        return file.old_path if file else path

    def hunks(self, file: ChangedFile) -> tuple[Hunk, ...]:
        if file not in self._hunks:
            self._hunks[file] = tuple(self._read_hunks(file))
        return self._hunks[file]

    def added_lines(self, path: str) -> frozenset[int]:
        if path not in self._added:
            hunks = self.hunks(file) if (file := self.file_at(path)) else ()
            self._added[path] = frozenset(line for hunk in hunks for line in hunk.new)
        return self._added[path]

    def shows_line(self, path: str, line: int) -> bool:
        """Whether a line of the head appears in the diff, changed or as context."""
        file = self.file_at(path)
        hunks = self.hunks(file) if file else ()
        index = bisect_right(hunks, line + CONTEXT_LINES, key=lambda hunk: hunk.new.start)
        return index > 0 and line < hunks[index - 1].new.stop + CONTEXT_LINES

    def _list_files(self, renames: str) -> Iterator[ChangedFile]:
        options = ("-r", "-z", "--name-status", "--ignore-submodules=none", renames)
        listing = self._git.run("diff-tree", *options, self.base.sha, self.head.sha)
        words = iter(os.fsdecode(listing).split("\0")[:-1])
        for status in words:
            path = next(words)
            if status.startswith("R"):
                yield ChangedFile(path, next(words))
            else:
                yield ChangedFile(None if status == "A" else path, None if status == "D" else path)

    def _read_hunks(self, file: ChangedFile) -> Iterator[Hunk]:
        old = file.old_path if file.old_path and self.base.has_file(file.old_path) else None
        new = file.new_path if file.new_path and self.head.has_file(file.new_path) else None
        if old is None or new is None:
            yield Hunk(_all_lines(self.base, old), _all_lines(self.head, new))
            return
        self.base.fetch([old])
        self.head.fetch([new])
        options = ("--no-ext-diff", "--no-textconv", "--no-color", "--diff-algorithm=myers")
        blobs = (self.base.entries[old].id, self.head.entries[new].id)
        patch = self._git.run("diff", *options, "--unified=0", "--inter-hunk-context=0", *blobs)
        for header in _HUNK_HEADER.finditer(patch):
            yield Hunk(_line_range(*header.group(1, 2)), _line_range(*header.group(3, 4)))


def _line_range(start: bytes, length: bytes | None) -> range:
    size = 1 if length is None else int(length)
    first = int(start) if size else int(start) + 1
    return range(first, first + size)


def _all_lines(commit: Commit, path: str | None) -> range:
    content = (commit.read(path) if path else None) or b""
    unterminated = bool(content) and not content.endswith(b"\n")
    return range(1, content.count(b"\n") + unterminated + 1)


def _merge_base(git: GitDir, target: str, head: str) -> str:
    try:
        return git.text("merge-base", target, head)
    except GitError as error:
        if error.status != 1:
            raise
    pair = f"{target[:10]} and {head[:10]} have no merge base"
    if git.text("rev-parse", "--is-shallow-repository") == "true":
        raise InputError(f"{pair} in this shallow clone. Run `git fetch --unshallow`.")
    raise InputError(f"{pair}. Choose a base that shares history with the head.")


def open_change(
    repository: Path, base: str | None, head: str, say: Progress = lambda message: None
) -> Change:
    """Compare two revisions of a local clone, which may be bare. It says which base it chose."""
    try:
        git = GitDir(Path(GitDir(repository).text("rev-parse", "--absolute-git-dir")))
    except GitError as error:
        raise InputError(
            f"Cannot open {repository}: {error.cause}. Point --repo at a git clone."
        ) from None
    head_id = _resolve(git, head, "--head")
    if base is None:
        if (base := forked_from(git, head_id)) is None:
            raise InputError(f"{repository} has no main or master branch. Name one with --base.")
        say(f"Compared with {base}, which the work forks from. --base names another.")
    return Change(git, _resolve(git, base, "--base"), head_id)


def empty_change(folder: Path) -> Change:
    """A new repository with nothing in it, for running on the wheel's own MXNet."""
    git = GitDir(folder, {"user.name": "kvbot", "user.email": "kvbot@invalid"})
    git.run("init", "--quiet", "--bare", "empty.git")
    git = replace(git, path=folder / "empty.git")
    commit = git.text("commit-tree", "--no-gpg-sign", "-m", "Nothing", git.text("mktree"))
    return Change(git, commit, commit)


def _resolve(git: GitDir, revision: str, option: str) -> str:
    if commit := git.commit_id(revision):
        return commit
    shallow = git.text("rev-parse", "--is-shallow-repository") == "true"
    fix = "The clone is shallow: run `git fetch --unshallow`" if shallow else "Fetch it first"
    raise InputError(f"{option}: unknown revision {revision!r}. {fix}, or check the spelling.")
