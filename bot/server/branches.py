"""Follows the tips of the base branches that pull requests use, for idle runners to run."""

import logging
from dataclasses import replace
from functools import partial

from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.model.branches import Branch
from bot.process.mirrors import mirror_path
from bot.process.timers import repeat
from bot.settings.service import ServerSettings
from bot.store.records import Records
from checks.change.mirror import Mirror
from checks.model.errors import KvbotError
from checks.model.phrases import printable

log = logging.getLogger(__name__)

IN_USE_SECONDS = 14 * 86_400


class BranchWatch:
    """The part of the server that asks git where each base branch is. It needs no webhook."""

    def __init__(self, settings: ServerSettings, github: GitHub, records: Records) -> None:
        self._settings = settings
        self._github = github
        self._branches = records.branches

    def start(self) -> None:
        seconds = self._settings.timing.base_seconds
        repeat("follow base branches", self.follow, seconds or IN_USE_SECONDS)
        if seconds and self._settings.is_fleet:
            repeat("lend tokens for base branches", self.lend_tokens, 1)

    def follow(self) -> None:
        settings = self._settings
        self._branches.forget_unused_for(IN_USE_SECONDS if settings.timing.base_seconds else 0)
        for branch in self._branches.in_use():
            name, tip = branch.repository, None
            try:
                if name in settings.repositories:
                    token = self._github.git_token(name, branch.installation)
                    path = mirror_path(settings.local.data_dir, name)
                    tip = Mirror(path, settings.remote(name), token).tip_of(branch.name)
            except (KvbotError, GitHubError) as error:
                log.warning("Could not look at %s: %s", branch.label, error)
                self._note_unread(branch, f"Its tip could not be read: {printable(str(error))}")
                continue
            self._note_unread(branch, "")
            if tip:
                self._branches.note_tip(branch, tip, settings.brief_for(name))
            else:
                self._branches.forget(branch)

    def _note_unread(self, branch: Branch, why: str) -> None:
        if why != branch.health.unread:
            self._branches.note_health(branch, partial(replace, unread=why))

    def lend_tokens(self) -> None:
        for branch in self._branches.due_for_a_token():
            token = None
            try:
                token = self._github.git_token(branch.repository, branch.installation)
            finally:
                self._branches.lend_token(branch, token)
