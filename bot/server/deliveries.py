"""Acts on one stored event: gathers the facts, asks the policy, and records its decision."""

import logging
import secrets
import time
from dataclasses import replace

from bot.github.client import GitHub
from bot.github.commentplan import fingerprint_of
from bot.github.errors import GitHubError
from bot.github.events import RETEST, Event
from bot.github.publisher import reply_once
from bot.github.repository import RepositoryClient
from bot.model import policy
from bot.model.command_policy import CommandFacts, CommandRequest, Overriders, on_command
from bot.model.commands import Rerun
from bot.model.pulls import PullRecord
from bot.model.rulings import Ruling, after_a_push
from bot.model.runs import PullRequest, Run
from bot.model.waivers import carried_over
from bot.process.logbook import about_run
from bot.store.records import Records

log = logging.getLogger(__name__)


class Deliveries:
    """The handler of stored webhook events, which starts, cancels or refuses runs.

    Handling a delivery twice has the effect of handling it once.
    """

    def __init__(
        self, github: GitHub, records: Records, gpu_check: bool, overriders: Overriders
    ) -> None:
        """`gpu_check` is false if the operator has switched that check off everywhere."""
        self._github = github
        self._history = records.history
        self._pulls = records.pulls
        self._gpu_check = gpu_check
        self._overriders = overriders

    def with_number(self, event: Event) -> Event | None:
        """A click on a check does not name the pull request when that comes from a fork."""
        if event.number or not (event.rerun and event.rerun.sha):
            return event
        run = self._history.get(event.run_id)
        if run is None or run.pull.repository != event.repository:
            run = self._history.of_commit(event.repository, event.rerun.sha)
        return replace(event, number=run.pull.number) if run else None

    def handle(self, delivery: str, event: Event) -> None:
        if event.is_merge_group:
            self._on_merge_group(delivery, event)
            return
        if event.pull:
            self._history.note_head(event.pull)
        with self._github.repository(event.repository, event.installation) as client:
            is_obeyed = False
            if self._history.of_delivery(delivery) is None:
                record = self._newest_record(client, event)
                self._release_shared_commit(record.pull)
                if event.command:
                    is_obeyed = self._on_command(client, event, record)
                if event.rerun:
                    self._on_rerun(client, delivery, event, record)
                elif event.pull:
                    self._on_pull_request(client, delivery, event, record.pull)
                elif event.action == RETEST:
                    self._on_retest(delivery, event, record.pull)
            if event.comment_id and (is_obeyed or self._history.of_delivery(delivery)):
                _acknowledge(client, event.number, event.comment_id, event.is_inline)

    def _newest_record(self, client: RepositoryClient, event: Event) -> PullRecord:
        """The API may be behind this event, or behind an earlier one."""
        pull = client.pull_request(event.number)
        self._history.note_head(pull)
        if event.pull:
            pull = policy.newest(event.pull, pull)
        if known := self._pulls.get(pull):
            pull = policy.newest(known.pull, pull)
        return self._pulls.note(pull)

    def _release_shared_commit(self, pull: PullRequest) -> None:
        """A pull request that closes or moves on no longer holds down the others on its commit."""
        latest = self._history.latest(pull)
        has_left = latest and not (pull.is_open and pull.head == latest.pull.head)
        if latest and has_left and self._history.is_shared(latest.pull):
            self._history.publish_again(latest.id)

    def _on_merge_group(self, delivery: str, event: Event) -> None:
        """Its code may run, because only someone with write access can add to a merge queue."""
        if self._history.of_delivery(delivery):
            return
        if event.pull and not event.pull.is_open:
            self._history.cancel(event.pull, "It has left the merge queue.")
        elif event.pull and policy.on_pull_request(
            "", event.pull, self._history.latest(event.pull)
        ):
            self._start(delivery, event, event.pull, True, None)
        elif event.rerun and (
            run := self._history.of_commit(event.repository, event.rerun.sha or "")
        ):
            with self._github.repository(event.repository, event.installation) as client:
                if policy.can_write(client.permission(event.user)):
                    self._start(delivery, event, run.pull, True, event.rerun)

    def _on_pull_request(
        self, client: RepositoryClient, delivery: str, event: Event, pull: PullRequest
    ) -> None:
        match policy.on_pull_request(event.action, pull, self._history.latest(pull)):
            case policy.Cancel(reason):
                self._history.cancel(pull, reason)
            case policy.Start():
                self._start(delivery, event, pull, self._is_trusted(client, pull), None)

    def _on_retest(self, delivery: str, event: Event, pull: PullRequest) -> None:
        """The run that it repeats was allowed to run this same commit."""
        runs = self._history.of_pull(pull)
        if policy.run_to_retest(pull, runs, time.time()) and runs[-1].id == event.run_id:
            self._start(delivery, event, pull, True, None)

    def _on_rerun(
        self, client: RepositoryClient, delivery: str, event: Event, record: PullRecord
    ) -> None:
        assert event.rerun
        pull, written_at = record.pull, event.written_at
        # One that was refused stays refused, whatever has changed since.
        if record.has_answered(event.rerun_name, written_at, event.precedes_a_reply):
            return
        runs = self._history.of_pull(pull)
        if event.comment_id and not policy.is_unheard(event.comment_id, written_at, runs):
            return
        is_sure = written_at is None or policy.names_a_known_commit(
            event.rerun, written_at, pull.head, runs
        )
        request = policy.RerunRequest(
            id=str(event.comment_id or delivery),
            user=event.user,
            is_maintainer=policy.can_write(client.permission(event.user)),
            rerun=event.rerun,
            can_approve=event.comment_id is not None and is_sure,
        )
        latest = self._history.latest(pull)
        report = latest.report if latest and latest.pull.head == pull.head else None
        cell_ids = [cell.id for cell in report.cells] if report else None
        is_trusted, seen = self._is_trusted(client, pull), self._history.heads(pull)
        decision = policy.on_rerun(request, pull, is_trusted, seen, cell_ids)
        if isinstance(decision, policy.Refuse):
            if policy.deserves_reply(written_at, runs):
                reply_once(client, pull.number, decision)
            if event.comment_id:
                self._pulls.note_answer(pull, event.rerun_name)
            return
        if decision.approves:
            self._history.approve(pull, event.user)
        self._start(delivery, event, pull, True, replace(event.rerun, comment_id=event.comment_id))

    def _on_command(self, client: RepositoryClient, event: Event, record: PullRecord) -> bool:
        """Says whether the command has led to a ruling, now or before. Any other gets a reply."""
        assert event.command and event.comment_id
        pull, written_at = record.pull, event.written_at
        runs = self._history.of_pull(pull)
        if any(ruling.comment_id == event.comment_id for run in runs for ruling in run.rulings):
            return True
        if record.has_answered(event.command_name, written_at, event.precedes_a_reply):
            return False
        posted = client.own_inline_comments(pull.number) if event.thread else ()
        thread = next((fingerprint_of(each) for each in posted if each.id == event.thread), "")
        permission = client.permission(event.user)
        request = CommandRequest(
            event.comment_id,
            event.user,
            permission,
            event.command,
            thread,
            written_at,
            event.sent_at,
        )
        facts = CommandFacts(pull, self._history.latest(pull), runs, self._history.heads(pull))
        match on_command(request, facts, self._overriders):
            case Ruling() as ruling:
                assert facts.latest
                ruled = replace(facts.latest, rulings=(*facts.latest.rulings, ruling))
                self._history.add_ruling(facts.latest, ruling, self._for_a_retest(ruled))
                log.info("%s: %s by %s of %s", pull.label, ruling.verb, ruling.user, ruling.subject)
                return True
            case reply if policy.deserves_reply(written_at, runs):
                reply_once(client, pull.number, reply)
        self._pulls.note_answer(pull, event.command_name)
        return False

    def _for_a_retest(self, latest: Run) -> tuple[Ruling, ...]:
        earlier = (run for run in self._history.on_head(latest.pull) if run.id != latest.id)
        return tuple(carried_over([*earlier, latest]))

    def _is_trusted(self, client: RepositoryClient, pull: PullRequest) -> bool:
        approver = self._history.heads(pull).get(pull.head)
        return approver is not None or policy.can_write(client.permission(pull.author))

    def _start(
        self,
        delivery: str,
        event: Event,
        pull: PullRequest,
        may_run_code: bool,
        rerun: Rerun | None,
    ) -> None:
        # It counts only if the run ends before it has read the configuration itself.
        last_read = self._history.last_read(pull)
        latest = self._history.latest(pull)
        rulings = latest.rulings if latest else ()
        if latest and (latest.pull.head, latest.pull.base_branch) != (pull.head, pull.base_branch):
            rulings = after_a_push(rulings)
        elif latest and rulings and event.action == RETEST:
            rulings = self._for_a_retest(latest)
        run = Run(
            secrets.token_hex(16),
            pull,
            event.installation,
            may_run_code,
            rerun,
            gpu_check=self._gpu_check and bool(last_read and last_read.gpu_check),
            delivery=delivery,
            rulings=rulings,
            is_retest=event.action == RETEST,
        )
        self._history.start(run, f"A newer run, of {pull.head[:10]}, took its place.")
        with about_run(run):
            log.info("Run %s: %s at %s", run.id, pull.label, pull.head[:10])


def _acknowledge(client: RepositoryClient, number: int, comment_id: int, is_inline: bool) -> None:
    try:
        client.react(number, comment_id, is_inline)
    except GitHubError as error:
        if not error.is_refusal:
            raise
        log.warning("Could not react to comment %d: %s", comment_id, error)
