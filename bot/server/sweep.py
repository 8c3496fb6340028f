"""Finds what missed webhooks and failed publishing left undone. GitHub does not redeliver."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import date

from bot.github.client import GitHub
from bot.github.errors import GitHubError
from bot.github.events import Event
from bot.github.publisher import close_orphan, has_unsent_status, pending_checks
from bot.github.repository import RepositoryClient
from bot.model import policy
from bot.model.runs import SWEPT_DELIVERY, PullRequest, Run
from bot.store.records import Records

log = logging.getLogger(__name__)

Listing = Callable[[RepositoryClient], list[PullRequest]]
# Swept apart, so that a GitHub which refuses one list still has the other seen to.
_LISTINGS = (RepositoryClient.open_pull_requests, RepositoryClient.merge_groups)
_READ_AGAIN_IN_TURN, _COMMANDS_PER_PULL = 5, 50


class Sweep:
    """The periodic search of GitHub for changes and commands without a run, and pending checks."""

    def __init__(
        self,
        repositories: Collection[str],
        github: GitHub,
        records: Records,
        accept: Callable[[str, Event], None],
    ) -> None:
        self._repositories = repositories
        self._github = github
        self._history = records.history
        self._pulls = records.pulls
        self._accept = accept
        # Each state of a run costs one request, not one in every sweep.
        self._verified: dict[tuple[str, Listing], set[tuple[str, int]]] = defaultdict(set)
        self._sharing: dict[str, dict[str, set[int]]] = defaultdict(dict)
        # Each pull request's time of update when its comments were read, least recently read first.
        self._read: dict[str, dict[int, str]] = defaultdict(dict)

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
                if listing is RepositoryClient.open_pull_requests:
                    self._mend_shared_commits(name, [run for _, run in pulls if run])
                    self._find_commands(client, name, [pull for pull, _ in pulls])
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
        delivery = f"{SWEPT_DELIVERY}{hashlib.sha256(repr(state).encode()).hexdigest()[:24]}"
        self._accept(delivery, Event(pull.repository, None, "synchronize", pull.number, pull))

    def _mend_shared_commits(self, name: str, latest: Sequence[Run]) -> None:
        """The closing of one of a commit's pull requests may have been missed."""
        shared = [run for run in latest if self._history.is_shared(run.pull)]
        numbers = defaultdict(set)
        for run in shared:
            numbers[run.pull.head].add(run.pull.number)
        for head, run in {run.pull.head: run for run in shared}.items():
            if self._sharing[name].get(head) != numbers[head]:
                self._history.publish_again(run.id)
        self._sharing[name] = numbers

    def _find_commands(
        self, client: RepositoryClient, name: str, pulls: Sequence[PullRequest]
    ) -> None:
        """A comment updates its pull request, but within one second that does not show."""
        numbers = {pull.number for pull in pulls}
        kept = [item for item in self._read[name].items() if item[0] in numbers]
        read = self._read[name] = dict(kept[_READ_AGAIN_IN_TURN:])
        for pull in (pull for pull in pulls if read.get(pull.number) != pull.updated_at):
            # Each person's last approval and last rerun say all that their earlier ones did.
            commands = client.commands(pull.number)
            last = {(e.user, bool(e.rerun.sha)): e for e in commands if e.rerun}.values()
            runs = self._history.of_pull(pull)
            self._find_bot_commands(client, pull, commands, runs)
            for event in sorted(last, key=lambda event: event.comment_id or 0):
                if policy.is_unheard(event.comment_id or 0, event.written_at, runs):
                    self._accept(f"comment-{name}-{event.comment_id}", replace(event, command=None))
            read.pop(pull.number, None)
            read[pull.number] = pull.updated_at

    def _find_bot_commands(
        self,
        client: RepositoryClient,
        pull: PullRequest,
        commands: Sequence[Event],
        runs: Sequence[Run],
    ) -> None:
        """An App that gets no event for comments on the diff hears of those only here."""
        has_inline = any("review" in run.sent for run in runs)
        inline = client.inline_commands(pull.number) if has_inline else []
        obeyed = {ruling.comment_id for run in runs for ruling in run.rulings}
        record = self._pulls.get(pull)
        for event in [e for e in (*commands, *inline) if e.command][-_COMMANDS_PER_PULL:]:
            is_answered = record and record.has_answered(
                event.command_name, event.written_at, event.precedes_a_reply
            )
            if event.comment_id not in obeyed and not is_answered:
                # Stored jobs are known by this name.
                delivery = f"order-{pull.repository}-{event.is_inline}-{event.comment_id}"
                self._accept(delivery, replace(event, rerun=None))

    def _is_settled(self, run: Run) -> bool:
        return not (run.stage.is_active or run.is_dry or self._history.awaits_publishing(run.id))

    def _verify(self, client: RepositoryClient, run: Run) -> None:
        if not self._github.is_app:
            if has_unsent_status(run) and not self._history.is_shared(run.pull):
                self._history.publish_again(run.id)
            return
        for check in pending_checks(client, run.pull.head):
            if (owner := self._history.get(check.run_id)) is None:
                close_orphan(client, check)
            elif self._is_settled(owner):
                log.info("Run %s: %s was left pending", owner.id, check.name)
                self._history.publish_again(owner.id)
