"""Has open pull requests tested again when their base branch moves under them."""

import logging
import time
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial

from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.github.events import RETEST, Event
from bot.model import policy
from bot.model.runs import SWEPT_DELIVERY, Run
from bot.process.mirrors import mirror_path
from bot.process.timers import repeat
from bot.settings.service import ServerSettings
from bot.store.history import History
from checks.change.mirror import Mirror
from checks.model.errors import KvbotError
from checks.review.moving import changes_what_cells_load

log = logging.getLogger(__name__)

# Each takes the tip as it is when it starts, so a long line of them would test old ones.
_AT_ONCE = 4
_REMEMBERED_MOVES = 4096


class Retests:
    """The part of the server that finds results which a base branch's new tip may overturn."""

    def __init__(
        self,
        settings: ServerSettings,
        github: GitHub,
        history: History,
        accept: Callable[[str, Event], None],
    ) -> None:
        self._settings = settings
        self._github = github
        self._history = history
        self._accept = accept
        self._matters = lru_cache(_REMEMBERED_MOVES)(self._compare)

    def start(self) -> None:
        timing = self._settings.timing
        if intervals := [s for s in (timing.sweep_seconds, timing.base_seconds) if s]:
            repeat("look for base branches that have moved", self.look, min(intervals))

    def look(self) -> None:
        """Those that have waited longest go first."""
        room = _AT_ONCE - sum(run.is_retest for run in self._history.active())
        if room <= 0:
            return
        outdated: list[tuple[Run, str]] = []
        for name in self._settings.repositories:
            try:
                outdated += self._outdated(name)
            except (KvbotError, GitHubError) as error:
                log.warning("Could not look at the base branches of %s: %s", name, error)
        for run, tip in sorted(outdated, key=lambda found: found[0].created_at)[:room]:
            pull = run.pull
            event = Event(pull.repository, run.installation, RETEST, pull.number, run_id=run.id)
            self._accept(f"{SWEPT_DELIVERY}{RETEST}-{run.id}-{tip}", event)

    def _outdated(self, name: str) -> Iterator[tuple[Run, str]]:
        """The last run of each pull request that is due, with the tip of its base branch."""
        with self._github.repository(name, None) as client:
            pulls = client.open_pull_requests()
        tip_of = cache(self._mirror(name).tip_of)
        for pull in pulls:
            runs = self._history.of_pull(pull)
            shown = policy.run_to_retest(pull, runs, time.time())
            if not shown or (tip := tip_of(pull.base_branch)) in (None, shown.target):
                continue
            if self._history.is_applicable(shown) and self._matters(name, shown.target, tip):
                yield runs[-1], tip

    def _compare(self, name: str, old: str, new: str) -> bool:
        try:
            move = self._mirror(name).fetch_commits(old, new)
            return changes_what_cells_load(move, self._settings.local.operator_config)
        except KvbotError as error:
            # A force-push may have removed the old tip.
            log.warning("Could not compare %s with %s in %s: %s", old[:10], new[:10], name, error)
            return True

    def _mirror(self, name: str) -> Mirror:
        path = mirror_path(self._settings.local.data_dir, name)
        return Mirror(
            path, self._settings.remote(name), partial(self._github.git_token, name, None)
        )
