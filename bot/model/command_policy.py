"""Decides what a `/kvbot` command leads to. Pure: the caller gathers the facts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.model.commands import GPU, BotCommand, Verb, override_line
from bot.model.policy import Refuse, can_write
from bot.model.rulings import Ruling
from bot.model.runs import PullRequest, Run
from checks.model.findings import Category, Finding, Level
from checks.model.phrases import code, listing


@dataclass(frozen=True)
class Overriders:
    """Whom the operator lets override a check. `logins`, if any, are the only ones."""

    is_enabled: bool = True
    admins_only: bool = False
    logins: tuple[str, ...] = ()

    def include(self, user: str, permission: str) -> bool:
        has_rank = permission == "admin" if self.admins_only else can_write(permission)
        return self.is_enabled and has_rank and user.lower() in (self.logins or [user.lower()])

    def __str__(self) -> str:
        if self.logins:
            return listing([code(login) for login in self.logins], limit=10)
        return "the repository's admins" if self.admins_only else "maintainers"


@dataclass(frozen=True)
class Help:
    """The decision to reply with the help. Replies of one `topic` are made once."""

    topic: str


@dataclass(frozen=True)
class CommandRequest:
    """One person's `/kvbot` command.

    `thread` is the fingerprint of the finding that it replies to. Only a command that the sweep
    found has `written_at`. One that was delivered has `sent_at` instead.
    """

    comment_id: int
    user: str
    permission: str
    command: BotCommand
    thread: str = ""
    written_at: float | None = None
    sent_at: float | None = None


@dataclass(frozen=True)
class CommandFacts:
    """A pull request, its runs, and the commits that have been its head.

    Of the runs, only `latest` has its report.
    """

    pull: PullRequest
    latest: Run | None
    runs: Sequence[Run] = ()
    heads: Collection[str] = ()


def on_command(
    request: CommandRequest, facts: CommandFacts, overriders: Overriders
) -> Ruling | Refuse | Help:
    command, pull, user = request.command, facts.pull, request.user
    is_party = can_write(request.permission) or user.lower() == pull.author.lower()
    own = str(request.comment_id) if is_party else user
    if command.verb is Verb.HELP:
        return Help(f"help {own}")
    if command.verb is None:
        return Refuse(f"unknown {own}", command.problem)
    if command.verb is Verb.OVERRIDE and not overriders.include(user, request.permission):
        reason = f"Only {overriders} can override a check."
        reason = reason if overriders.is_enabled else "The operator has switched overrides off."
        return Refuse(f"no override {user}", reason)
    if not is_party:
        reason = "Only maintainers, and the author for a warning, can dismiss a finding."
        return Refuse(f"no dismissal {user}", reason)
    if command.problem:
        return Refuse(f"wrong {own}", command.problem, command.usage)
    if not pull.is_open:
        # The topic goes into the marker of a reply, so its words must stay.
        return Refuse(f"closed order {pull.head}", "This pull request is closed.")
    if facts.latest is None or facts.latest.pull.head != pull.head:
        reason = "The head of this pull request has not been reviewed yet. Wait for its checks."
        return Refuse(f"early {own}", reason)
    decide = _override if command.verb is Verb.OVERRIDE else _dismiss
    return decide(request, facts, facts.latest)


def _override(request: CommandRequest, facts: CommandFacts, run: Run) -> Ruling | Refuse:
    command, head, at = request.command, facts.pull.head, request.written_at
    topic, line = f"override {request.comment_id}", override_line(command.subject, head)
    others = [seen for seen in facts.heads if seen != head]
    # While a command lay unheard, the commit may have been pushed, or replaced and pushed again.
    since = [r.pull.head for r in facts.runs if at is not None and r.created_at >= at]
    was_known = at is None or any(r.pull.head == head and r.created_at < at for r in facts.runs)
    if not head.startswith(command.sha) or not was_known or set(since) - {head}:
        reason = f"`{command.sha[:10]}` has not stayed the head of this pull request, so nothing "
        return Refuse(topic, f"{reason}was waived. To waive the check on the head, write:", line)
    if _bases_since(at or request.sent_at, facts) != {facts.pull.base_branch}:
        reason = (
            "The base branch has changed, and an override holds only for the one that it was "
            f"written for. Once the checks against {code(facts.pull.base_branch)} are in, write:"
        )
        return Refuse(topic, reason, line)
    if any(seen.startswith(command.sha) for seen in others):
        reason = f"`{command.sha}` matches more than one commit pushed here. Name it in full:"
        return Refuse(topic, reason, line)
    if command.subject == GPU and run.report and not run.gpu_check:
        return Refuse(topic, f"This repository has no `{GPU}` check.")
    return Ruling(Verb.OVERRIDE, command.subject, request.user, command.reason, request.comment_id)


def _bases_since(moment: float | None, facts: CommandFacts) -> set[str]:
    """The base branches of the run that was shown at that moment, and of each run since."""
    before = [run for run in facts.runs if moment is None or run.created_at < moment]
    return {run.pull.base_branch for run in facts.runs[max(0, len(before) - 1) :]}


def _dismiss(request: CommandRequest, facts: CommandFacts, run: Run) -> Ruling | Refuse:
    command, topic = request.command, f"dismiss {request.comment_id}"
    if not (name := command.subject or request.thread):
        reason = "Reply to the finding's own comment, or give the id that is shown with it."
        return Refuse(topic, reason, command.usage)
    finding = _named(name, run.report.findings if run.report else ())
    if finding is None:
        reason = "The latest review has no such finding."
        if run.stage.is_active:
            reason += " Its tests are still running; try again afterwards."
        return Refuse(topic, reason)
    if finding.category is Category.FAILURE:
        reason = "A failing test cannot be dismissed. Fix it, quarantine it or override its check."
        return Refuse(topic, reason)
    if finding.level is Level.NOTE:
        return Refuse(topic, "That finding is only a note already.")
    if finding.level is Level.ERROR and not can_write(request.permission):
        return Refuse(topic, "Only a maintainer can dismiss an error.")
    level = Level.ERROR if can_write(request.permission) else Level.WARNING
    said = request.user, command.reason, request.comment_id
    return Ruling(Verb.DISMISS, finding.fingerprint, *said, finding.rule, level)


def _named(name: str, findings: Sequence[Finding]) -> Finding | None:
    for finding in findings:
        if any(known.startswith(name) for known in (finding.fingerprint, *finding.aliases)):
            return finding
    return None
