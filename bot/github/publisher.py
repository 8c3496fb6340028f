"""Brings GitHub into line with a saved run.

Every write that adds something is preceded by a look at what is there, so publishing can be
repeated, or cut off at any point, without a duplicate.
"""

import json
import logging
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from bot.github import commentplan, markers
from bot.github.checkplan import Check, Conclusion, override_offer, plan_checks
from bot.github.errors import GitHubError
from bot.github.events import RERUN_BUTTON
from bot.github.repository import Comment, PostedCheck, RepositoryClient
from bot.model.command_policy import Help
from bot.model.commands import GPU, REVIEW, TESTS
from bot.model.policy import Refuse
from bot.model.runs import Run, RunStatus
from checks.model.findings import Basis, Finding, Level
from checks.model.phrases import printable, shorten
from checks.render.markup import prose
from checks.verdict.report import Report

log = logging.getLogger(__name__)

_ANNOTATIONS_PER_REQUEST = 50
_MAX_ANNOTATIONS = 200
_MAX_LATE_COMMENTS = 3
_BUTTON = {
    "label": "Re-run",
    "description": "Run the kvstore review again",
    "identifier": RERUN_BUTTON,
}
# Statuses have no state for "did not run" but `error`, which does not satisfy a required check.
_STATES = {
    None: "pending",
    Conclusion.SUCCESS: "success",
    Conclusion.SKIPPED: "success",
    Conclusion.NEUTRAL: "success",
    Conclusion.FAILURE: "failure",
    Conclusion.ACTION_REQUIRED: "error",
    Conclusion.CANCELLED: "error",
}


class _Shown(NamedTuple):
    """One check as it was last written, and the ids that GitHub has for it."""

    ids: list[int]
    conclusion: str | None
    title: str


class Publisher:
    """The writer of one run's comments, checks and commit statuses on GitHub.

    `remember` saves an entry of `Run.sent`. `page` is the address of the run's page. With
    `offers_override`, whatever asks for action shows the line that waives it.
    """

    def __init__(
        self,
        client: RepositoryClient,
        run: Run,
        remember: Callable[[str, str], None],
        page: str = "",
        offers_override: bool = False,
    ) -> None:
        self._client = client
        self._run = run.as_ruled
        self._offers_override = offers_override and not run.pull.is_merge_group
        self._number = run.pull.number
        self._remember = remember
        self._annotated = dict(run.sent)
        self._page = page
        self._link = page or run.pull.url

    def publish_comments(self, is_first: bool) -> None:
        """Before the verdict of a pull request's first run, there is no summary to look for."""
        run = self._run
        reviewed = run.report is not None and run.stage is not RunStatus.CANCELLED
        inline = self._publish_inline() if reviewed else ()
        if is_first and run.stage.is_active and not run.rulings:
            return
        body = commentplan.summary_body(run, inline, self._page, self._offers_override)
        comments = self._client.own_comments(self._number)
        summaries = [c for c in comments if markers.key_of(c.body) == markers.SUMMARY]
        if not summaries and commentplan.deserves_summary(run):
            self._client.add_comment(self._number, body)
        for summary in summaries:
            if (whole := markers.rewritten(summary.body, body)) != summary.body:
                self._client.edit_comment(self._number, Comment(summary.id, whole))

    def _publish_inline(self) -> Collection[str]:
        """Gives the fingerprints of the findings that have an inline comment."""
        run = self._run
        assert run.report
        posted = self._client.own_inline_comments(self._number)
        plan = commentplan.plan_inline(run.report, run.max_inline, posted)
        for comment in plan.edits:
            self._client.edit_inline_comment(self._number, comment)
        if not plan.new or run.sent.get("review") == "rejected":
            return plan.existing
        try:
            comments = list(plan.new.values())
            if "review" not in run.sent:
                self._client.add_review(self._number, run.pull.head, plan.review_body, comments)
            else:
                # The run has had its one review, before the tests. What they show follows singly.
                late = self._choose_late(run.report, plan.new)
                for fingerprint in late:
                    self._client.add_inline_comment(
                        self._number, run.pull.head, plan.new[fingerprint]
                    )
                return plan.existing | set(late)
        except GitHubError as error:
            if error.status != 422:
                raise
            log.warning(
                "Run %s: review rejected, so its findings go to the summary: %s", run.id, error
            )
            self._remember("review", "rejected")
            return plan.existing
        self._remember("review", "posted")
        return plan.existing | set(plan.new)

    def _choose_late(self, report: Report, unposted: Collection[str]) -> list[str]:
        """Each is a request and an email, so the rest go to the summary."""
        before = self._run.sent.get("late", "").split()
        measured = (f.fingerprint for f in report.findings if f.evidence is Basis.MEASURED)
        candidates = dict.fromkeys((*before, *(key for key in measured if key in unposted)))
        if (chosen := list(candidates)[:_MAX_LATE_COMMENTS]) != before:
            self._remember("late", " ".join(chosen))
        return [fingerprint for fingerprint in chosen if fingerprint in unposted]

    def publish_check_runs(self, may_add: bool) -> None:
        run, checks = self._run, plan_checks(self._run)
        if self._shows_progress(checks):
            return
        posted = [check for check in self._client.checks(run.pull.head) if check.run_id == run.id]
        shown = {}
        for check in checks:
            if run.rulings and may_add:
                # A ruling can change a check that has concluded.
                self.show_check_run(check, posted)
                continue
            # A request that timed out may have landed after its retry, and so made a twin.
            twins = [twin for twin in posted if twin.name == check.name]
            ids = [self._publish_check_run(check, twin) for twin in twins]
            if may_add and not twins:
                ids = [self._publish_check_run(check, None)]
            if ids:
                shown[check.name] = _Shown(ids, check.conclusion, _title(check))
        self._remember("checks", json.dumps(shown))

    def _shows_progress(self, checks: Sequence[Check]) -> bool:
        """Writes without looking first, if all that is new is the title of a running check."""
        before = json.loads(self._run.sent.get("checks", "{}"))
        shown = {name: _Shown(*entry) for name, entry in before.items()}
        if self._run.rulings or shown.keys() != {check.name for check in checks}:
            return False
        changed = [check for check in checks if shown[check.name].title != _title(check)]
        is_alike = all(shown[check.name].conclusion == check.conclusion for check in checks)
        if not (changed and is_alike) or any(check.conclusion for check in changed):
            return False
        for check in changed:
            for check_id in shown[check.name].ids:
                self._client.edit_check(check_id, {"output": _output(check)})
            shown[check.name] = shown[check.name]._replace(title=_title(check))
        self._remember("checks", json.dumps(shown))
        return True

    def show_check_run(self, check: Check, posted: Sequence[PostedCheck]) -> None:
        """Makes this the commit's newest check of its name. `posted` are those of all its runs."""
        posted = sorted((p for p in posted if p.name == check.name), key=lambda p: p.id)
        newest = posted[-1] if posted else None
        # Whichever ends last may count as the newest, so all end alike.
        for older in posted[:-1] if check.conclusion else ():
            if older.status != "completed":
                self._publish_check_run(replace(check, annotations=()), older)
        is_stale = (
            newest
            and newest.status == "completed"
            and ((newest.conclusion, newest.title) != (check.conclusion, _title(check)))
        )
        self._publish_check_run(check, None if is_stale else newest)

    def _publish_check_run(self, check: Check, posted: PostedCheck | None) -> int:
        output = _output(check)
        if self._offers_override and check.conclusion is Conclusion.ACTION_REQUIRED:
            output["summary"] += f"\n\n{override_offer([check.name], self._run.pull.head)}"
        status = "completed" if check.conclusion else "in_progress"
        waiting = self._unsent_annotations(check, posted)
        if posted and not _is_behind(posted, check):
            check_id = posted.id
            waiting = [] if posted.annotations is None else waiting
        else:
            first = {"annotations": waiting[:_ANNOTATIONS_PER_REQUEST]} if waiting else {}
            del waiting[:_ANNOTATIONS_PER_REQUEST]
            fields: dict[str, Any] = {"status": status, "output": output | first}
            if not posted or posted.run_id != self._run.id:
                fields["external_id"] = self._run.id
            if check.conclusion:
                fields["conclusion"] = check.conclusion.value
                fields["actions"] = [_BUTTON]
            if self._link:
                fields["details_url"] = self._link
            if posted:
                check_id = posted.id
                self._client.edit_check(check_id, fields)
            else:
                check_id = self._client.add_check(check.name, self._run.pull.head, fields)
        for start in range(0, len(waiting), _ANNOTATIONS_PER_REQUEST):
            batch = waiting[start : start + _ANNOTATIONS_PER_REQUEST]
            self._client.edit_check(check_id, {"output": output | {"annotations": batch}})
        return check_id

    def _unsent_annotations(
        self, check: Check, posted: PostedCheck | None
    ) -> list[dict[str, object]]:
        """Annotations append, and GitHub only counts them. So their order is noted beforehand."""
        wanted = {f.fingerprint: f for f in check.annotations[:_MAX_ANNOTATIONS] if f.line}
        key, landed = f"annotations {check.name}", (posted and posted.annotations) or 0
        noted = self._annotated.get(key, "").split()
        sent = noted[:landed] if len(noted) >= landed else list(wanted)[:landed]
        known = set(sent)
        unsent = [fingerprint for fingerprint in wanted if fingerprint not in known]
        if unsent:
            self._annotated[key] = " ".join((*sent, *unsent))
            self._remember(key, self._annotated[key])
        return [_annotation(wanted[fingerprint]) for fingerprint in unsent]

    def publish_statuses(self) -> None:
        for check in plan_checks(self._run):
            if self._run.sent.get(check.name) != _as_sent(check):
                self.show_status(check)
                self._remember(check.name, _as_sent(check))

    def show_status(self, check: Check) -> None:
        # GitHub rejects a description with characters beyond the basic plane.
        description = shorten(re.sub("[^\0-\uffff]", "?", _plain(check.title)), 140)
        state = _STATES[check.conclusion]
        fields = {"state": state, "context": check.name, "description": description}
        if self._link:
            fields["target_url"] = self._link
        self._client.set_status(self._run.pull.head, fields)


def _is_behind(posted: PostedCheck, check: Check) -> bool:
    """A conclusion is never changed, but what is said beside it may be."""
    if posted.status == "completed":
        return posted.conclusion == check.conclusion and posted.title != _title(check)
    return bool(check.conclusion) or (posted.status, posted.title) != ("in_progress", _title(check))


def has_unsent_status(run: Run) -> bool:
    return any(run.sent.get(check.name) != _as_sent(check) for check in plan_checks(run))


def _as_sent(check: Check) -> str:
    """Only its description tells a waived status from a pass, or shows progress."""
    if check.conclusion is None:
        return f"pending: {_title(check)}"
    return check.conclusion if check.conclusion is Conclusion.NEUTRAL else _STATES[check.conclusion]


def pending_checks(client: RepositoryClient, sha: str) -> list[PostedCheck]:
    return [
        check
        for check in client.checks(sha)
        if check.name in (REVIEW, TESTS, GPU) and check.status != "completed"
    ]


def close_orphan(client: RepositoryClient, check: PostedCheck) -> None:
    """Ends a check whose run the database does not know, as after a restore from a backup."""
    output = {"title": "This run was lost", "summary": "A later run takes its place."}
    fields = {"status": "completed", "conclusion": "cancelled", "output": output}
    try:
        client.edit_check(check.id, fields)
    except GitHubError as error:
        # Another App's check of the same name is not ours to end.
        if not error.is_refusal:
            raise


def reply_once(client: RepositoryClient, number: int, refusal: Refuse | Help) -> None:
    key = commentplan.reply_key(refusal)
    if all(markers.key_of(comment.body) != key for comment in client.own_comments(number)):
        client.add_comment(number, commentplan.reply_body(refusal))


def _output(check: Check) -> dict[str, str]:
    return {"title": _title(check), "summary": check.summary or prose(check.title)}


def _title(check: Check) -> str:
    return shorten(_plain(check.title), 200)


def _plain(text: str) -> str:
    return " ".join(printable(text).replace("`", "").split())


def _annotation(finding: Finding) -> dict[str, object]:
    return {
        "path": printable(finding.path),
        "start_line": finding.line,
        "end_line": finding.line,
        "annotation_level": "failure" if finding.level is Level.ERROR else "warning",
        "title": finding.rule,
        "message": shorten(printable(finding.message), 4000),
    }
