"""Decides whether a base branch's move can change the result of a review against it."""

from checks.analysis.scope import Scope
from checks.change.diff import Change
from checks.config import FILE_NAME
from checks.config.loading import ConfigFile
from checks.plan.cells import all_cells, is_enabled
from checks.plan.impact import Impacts
from checks.review.configuring import config_for


def changes_what_cells_load(move: Change, operator: ConfigFile | None) -> bool:
    """The `move` has the old tip as its target, and the new one as its head."""
    was_rewritten = move.base.sha != move.target.sha
    if was_rewritten or move.base.read(FILE_NAME) != move.head.read(FILE_NAME):
        return True
    scope = Scope(move, config_for(move, operator))
    if not scope.config.tests.merge:
        return False
    is_built = scope.configured_library.is_built or scope.builds_extension
    if is_built and scope.changes_the_build:
        return True
    paths = [path for file in scope.substantive.files for path in file.paths]
    if not scope.contains_mxnet and scope.requirements.source in paths:
        return True
    impacts, loadable = Impacts(scope), [path for path in paths if scope.is_checked_out(path)]
    for commit in move.sides if loadable else ():
        for cell in all_cells(scope, commit):
            if is_enabled(scope, cell) and any(impacts.is_input(commit, cell, p) for p in loadable):
                return True
    return False
