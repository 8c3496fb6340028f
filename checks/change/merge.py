"""The merge of a change's head into the tip of its base branch, which is what the cells run on."""

import os
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property

from checks.change.diff import Change, Hunk
from checks.change.gitdir import MERGING_GIT, GitDir, GitError, git_version

# The same two commits must give the same merge, whatever a machine's own settings are.
_SETTINGS = {
    "core.attributesFile": os.devnull,
    "diff.algorithm": "histogram",
    "merge.default": "text",
    "merge.directoryRenames": "conflict",
    "merge.renameLimit": "7000",
    "merge.renames": "true",
    "merge.renormalize": "false",
}
_SIGNATURE = "kvbot <kvbot@invalid> 0 +0000"


class NoMerge(Enum):
    """Why a change has no merge to test."""

    CONFLICT = auto()
    ALREADY_MERGED = auto()
    OLD_GIT = auto()
    UNWRITABLE = auto()


class MergedChange(Change):
    """The merge, compared with the tip. `origin` is the change as its author proposed it."""

    def __init__(self, origin: Change, merge: str) -> None:
        super().__init__(origin.head.git, origin.target.sha, merge)
        self._origin = origin

    @property
    def origin(self) -> Change:
        return self._origin

    def place_at_head(self, path: str, line: int | None) -> tuple[str, int | None]:
        """A line that only the tip has gives the one before it."""
        if not (file := self._from_tip.file_at(path)):
            return path, line
        if not file.old_path or line is None:
            return file.old_path or path, None
        backwards = [Hunk(hunk.new, hunk.old) for hunk in self._from_tip.hunks(file)]
        return file.old_path, _moved(line, backwards)

    def place_in_merge(self, path: str, line: int | None) -> tuple[str, int | None]:
        file = next((file for file in self._from_tip.files if file.old_path == path), None)
        if not (file and file.new_path):
            return path, line
        return file.new_path, line and _moved(line, self._from_tip.hunks(file))

    @cached_property
    def _from_tip(self) -> Change:
        return Change(self.head.git, self._origin.head.sha, self.head.sha)


def _moved(line: int, hunks: Sequence[Hunk]) -> int:
    shift = 0
    for hunk in hunks:
        if line in hunk.old:
            return max(1, min(hunk.new.start + line - hunk.old.start, hunk.new.stop - 1))
        if line >= hunk.old.stop:
            shift = hunk.new.stop - hunk.old.stop
    return line + shift


def merged(change: Change) -> Change | NoMerge:
    """The change itself, if its head holds the tip already. No branch or file is touched."""
    if change.target.sha == change.base.sha or change.head.sha == change.base.sha:
        return change
    if git_version() < MERGING_GIT:
        return NoMerge.OLD_GIT
    git = replace(change.head.git, settings={**change.head.git.settings, **_SETTINGS})
    try:
        return _merge(git, change)
    except GitError as error:
        if error.status == 1:
            return NoMerge.CONFLICT
        if not os.access(git.path / "objects", os.W_OK):
            return NoMerge.UNWRITABLE
        raise


def _merge(git: GitDir, change: Change) -> Change | NoMerge:
    tip, head = change.target.sha, change.head.sha
    tree = git.text("merge-tree", "--write-tree", "--no-messages", tip, head)
    if tree == git.text("rev-parse", f"{tip}^{{tree}}"):
        return NoMerge.ALREADY_MERGED
    headers = (
        f"tree {tree}\nparent {tip}\nparent {head}\nauthor {_SIGNATURE}\ncommitter {_SIGNATURE}"
    )
    commit = f"{headers}\n\nMerge for testing\n".encode()
    written = git.run("hash-object", "-t", "commit", "-w", "--stdin", stdin=commit)
    return MergedChange(change, written.decode().strip())
