"""Finds the configuration of a review, and checks the one that its change would bring in."""

import re
from collections.abc import Iterator
from contextlib import suppress

from checks.analysis.scope import Scope
from checks.change.commit import Commit
from checks.change.diff import Change
from checks.change.merge import merged
from checks.config import FILE_NAME, Config
from checks.config.loading import ConfigFile, load_config, require_command_for_library
from checks.config.textfiles import decode
from checks.model.errors import InputError
from checks.model.findings import Category, Finding, Level
from checks.model.phrases import printable
from checks.rules.registry import BAD_CONFIGURATION, RULE_IDS

_VERSIONS_TRIED = 20


def config_for(change: Change, operator: ConfigFile | None) -> Config:
    """Settings come from the base branch and the operator, never from the change itself.

    A change to a broken file is reviewed under the base branch's last sound one.
    """
    target = change.target
    try:
        return _load(target, operator, f"{FILE_NAME} at {target.sha[:10]}")
    except InputError:
        if not _edits_the_file(change):
            raise
    edits = ("rev-list", "--first-parent", f"--max-count={_VERSIONS_TRIED}", target.sha)
    for sha in target.git.text(*edits, "--", FILE_NAME).split():
        with suppress(InputError):
            return _load(Commit(target.git, sha, target.blobs), operator)
    return _load(None, operator)


def configuration_findings(scope: Scope, operator: ConfigFile | None) -> Iterator[Finding]:
    """Two sound edits can merge into a broken file, so the merge's is read where there is one."""
    change = scope.change
    if not _edits_the_file(change):
        return
    result = merged(change) if scope.config.tests.merge else change
    tested = result if isinstance(result, Change) else change
    try:
        _load(tested.head, operator)
    except InputError as error:
        whose = "this change" if tested is change else "this change, merged into its base branch,"
        line = _likeliest_line(change, str(error))
        yield Finding(
            BAD_CONFIGURATION,
            Category.API,
            Level.ERROR,
            FILE_NAME,
            line,
            printable(f"After {whose} the bot could review no other pull request. {error}"),
            in_diff=line is not None,
        )


def _edits_the_file(change: Change) -> bool:
    return change.base.entries.get(FILE_NAME) != change.head.entries.get(FILE_NAME)


def _load(commit: Commit | None, operator: ConfigFile | None, name: str = FILE_NAME) -> Config:
    files = [operator] if operator else []
    if commit and (content := commit.read(FILE_NAME)) is not None:
        files.insert(0, ConfigFile(name, decode(content, name)))
    config = load_config(files, RULE_IDS)
    require_command_for_library(files, config)
    return config


def _likeliest_line(change: Change, error: str) -> int | None:
    """The added line that the error names, by its number or by a word of it."""
    lines = (change.head.read(FILE_NAME) or b"").decode(errors="replace").split("\n")
    added, words = sorted(change.added_lines(FILE_NAME)), re.findall(r"([\w-]+)`", error)
    numbered = [int(n) for n in re.findall(r"line (\d+)", error) if int(n) in added]
    named = [n for word in words for n in added if word in lines[n - 1]]
    return next(iter((*numbered, *named, *added)), None)
