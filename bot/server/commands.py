"""Acts on a `/kvbot` command."""

import logging

from bot.github.client import RepositoryClient
from bot.github.commentplan import fingerprint_of
from bot.github.events import Event
from bot.github.publisher import reply_once
from bot.model.command_policy import CommandFacts, CommandRequest, Overriders, on_command
from bot.model.rulings import Ruling
from bot.model.runs import PullRequest
from bot.store.history import History

log = logging.getLogger(__name__)


def obey(
    client: RepositoryClient,
    history: History,
    overriders: Overriders,
    event: Event,
    pull: PullRequest,
) -> bool:
    """Says whether the command has led to a ruling, now or before. Any other gets a reply."""
    assert event.order and event.comment_id
    runs, written_at = history.of_pull(pull), event.written_at
    if any(ruling.comment_id == event.comment_id for run in runs for ruling in run.rulings):
        return True
    posted = client.own_inline_comments(pull.number) if event.thread else ()
    thread = next((fingerprint_of(each) for each in posted if each.id == event.thread), "")
    permission = client.permission(event.user)
    request = CommandRequest(
        event.comment_id, event.user, permission, event.order, thread, written_at
    )
    facts = CommandFacts(pull, history.latest(pull), runs, history.heads(pull))
    decision = on_command(request, facts, overriders)
    if isinstance(decision, Ruling):
        assert facts.latest
        history.add_ruling(facts.latest, decision)
        log.info("%s: %s by %s of %s", pull.label, decision.verb, decision.user, decision.subject)
        return True
    # A command from before the database's first run may have succeeded in its day.
    if written_at is None or any(run.created_at < written_at for run in runs):
        reply_once(client, pull.number, decision)
    return False
