"""Finds what missed webhooks and failed publishing left undone. GitHub does not redeliver."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import date

from bot.github.client import GitHub, GitHubError, RepositoryClient
from bot.github.events import Event
from bot.github.publisher import close_orphan, has_unsent_status, pending_checks
from bot.model import policy
from bot.model.runs import PullRequest, Run
from bot.store.history import History

log = logging.getLogger(__name__)

Listing = Callable[[RepositoryClient], list[PullRequest]]
# Swept apart, so that a GitHub which refuses one list still has the other seen to.
_LISTINGS = (RepositoryClient.open_pull_requests, RepositoryClient.merge_groups)


class Sweep:
    """The periodic search of GitHub for changes without a run, and for checks left pending."""

    def __init__(
        self,
        repositories: Collection[str],
        github: GitHub,
        history: History,
        accept: Callable[[str, Event], None],
    ) -> None:
        self._repositories = repositories
        self._github = github
        self._history = history
        self._accept = accept
        # Each state of a run costs one request, not one in every sweep.
        self._verified: dict[tuple[str, Listing], set[tuple[str, int]]] = defaultdict(set)

    def sweep(self) -> bool:
        """False if GitHub failed in a way that is worth another try soon."""
        done = [self._sweep(name, listing) for name in self._repositories for listing in _LISTINGS]
        return all(done)

    def _sweep(self, name: str, listing: Listing) -> bool:
        verified = self._verified[name, listing]
        try:
            with self._github.repository(name, None) as client:
                pulls = [(pull, self._history.latest(pull)) for pull in listing(client)]
                for pull, latest in pulls:
                    # A queue's branch may outlast the entry whose run was cancelled.
                    if latest and pull.is_merge_group:
                        continue
                    if policy.on_pull_request("", pull, latest) == policy.Start():
                        self._announce(pull, latest)
                settled = [run for _, run in pulls if run and self._is_settled(run)]
                verified &= {(run.id, run.version) for run in settled}
                for run in settled:
                    if (run.id, run.version) not in verified:
                        self._verify(client, run)
                        verified.add((run.id, run.version))
        except GitHubError as error:
            log.warning("Could not look for missed work in %s: %s", name, error)
            return error.is_refusal
        return True

    def _announce(self, pull: PullRequest, latest: Run | None) -> None:
        """As a delivery, so that it takes its turn with the pull request's real ones."""
        state = (pull.label, pull.head, pull.base_branch, latest and latest.id, date.today())
        delivery = f"sweep-{hashlib.sha256(repr(state).encode()).hexdigest()[:24]}"
        event = Event(pull.repository, None, "synchronize", pull.number, pull)
        self._accept(delivery, replace(event, is_merge_group=pull.is_merge_group))

    def _is_settled(self, run: Run) -> bool:
        return not (run.stage.is_active or run.is_dry or self._history.awaits_publishing(run.id))

    def _verify(self, client: RepositoryClient, run: Run) -> None:
        if not self._github.is_app:
            if has_unsent_status(run):
                self._history.publish_again(run.id)
            return
        for check in pending_checks(client, run.pull.head):
            if (owner := self._history.get(check.run_id)) is None:
                close_orphan(client, check)
            elif self._is_settled(owner):
                log.info("Run %s: %s was left pending", owner.id, check.name)
                self._history.publish_again(owner.id)
