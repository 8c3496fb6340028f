"""Finds the configuration of a review, and checks the one that its change would bring in."""

import re
import tomllib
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
from checks.plan.cells import require_effect
from checks.rules.registry import BAD_CONFIGURATION, RULE_IDS

_VERSIONS_TRIED = 20


def config_for(
    change: Change, operator: ConfigFile | None, new: ConfigFile | None = None
) -> Config:
    """Settings come from the base branch and the operator, never from the change itself.

    A change to a broken file is reviewed under the base branch's last sound one. A `new` file
    of the user's own takes the place of one that the base branch lacks.
    """
    target = change.target
    if new:
        return _checked(change, change.head, new, operator)
    try:
        return _load(change, target, operator, f"{FILE_NAME} at {target.sha[:10]}")
    except InputError:
        if not _edits_the_file(change):
            raise
    edits = ("rev-list", "--first-parent", f"--max-count={_VERSIONS_TRIED}", target.sha)
    for sha in target.git.text(*edits, "--", FILE_NAME).split():
        with suppress(InputError):
            return _load(change, Commit(target.git, sha, target.blobs), operator)
    return _checked(change, target, None, operator)


def configuration_findings(scope: Scope, operator: ConfigFile | None) -> Iterator[Finding]:
    """Two sound edits can merge into a broken file, so the merge's is read where there is one."""
    change = scope.change
    if not _edits_the_file(change):
        yield from _stranded_settings(scope)
        return
    result = merged(change) if scope.config.tests.merge else change
    tested = result if isinstance(result, Change) else change
    try:
        _load(tested, tested.head, operator)
    except InputError as error:
        whose = "this change" if tested is change else "this change, merged into its base branch,"
        yield _bad_configuration(whose, error, _likeliest_line(change, str(error)))


def _stranded_settings(scope: Scope) -> Iterator[Finding]:
    """A store that the base branch's file names may go with the code."""
    change = scope.change
    if not scope.implementation or (content := change.target.read(FILE_NAME)) is None:
        return
    tables = tomllib.loads(decode(content, FILE_NAME)).get("cells", {})
    for commit in change.sides:
        try:
            require_effect(scope, commit, tables)
        except InputError as error:
            if commit is change.head:
                yield _bad_configuration("this change", error, None)
            return


def _bad_configuration(whose: str, error: InputError, line: int | None) -> Finding:
    message = printable(f"After {whose} the bot could review no other pull request. {error}")
    return Finding(
        BAD_CONFIGURATION,
        Category.API,
        Level.ERROR,
        FILE_NAME,
        line,
        message,
        in_diff=line is not None,
    )


def _edits_the_file(change: Change) -> bool:
    return change.base.entries.get(FILE_NAME) != change.head.entries.get(FILE_NAME)


def _load(
    change: Change, commit: Commit, operator: ConfigFile | None, name: str = FILE_NAME
) -> Config:
    content = commit.read(FILE_NAME)
    own = None if content is None else ConfigFile(name, decode(content, name))
    return _checked(change, commit, own, operator)


def _checked(
    change: Change, commit: Commit, own: ConfigFile | None, operator: ConfigFile | None
) -> Config:
    """The operator's file serves other branches too, so only the repository's must fit this one."""
    files = list(filter(None, (own, operator)))
    config = load_config(files, RULE_IDS)
    require_command_for_library(files, config)
    if own:
        try:
            require_effect(Scope(change, config), commit, tomllib.loads(own.text).get("cells", {}))
        except InputError as error:
            raise InputError(f"{own.name}: {error}") from None
    return config


def _likeliest_line(change: Change, error: str) -> int | None:
    """The added line that the error names, by its number or by a word of it."""
    lines = (change.head.read(FILE_NAME) or b"").decode(errors="replace").split("\n")
    added, words = sorted(change.added_lines(FILE_NAME)), re.findall(r"([\w-]+)`", error)
    numbered = [int(n) for n in re.findall(r"line (\d+)", error) if int(n) in added]
    named = [n for word in words for n in added if word in lines[n - 1]]
    return next(iter((*numbered, *named, *added)), None)
