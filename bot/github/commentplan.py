"""Which comments a run should write or change, given those already there. Pure."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from bot.github import markers
from bot.github.checkplan import (
    Conclusion,
    approval_request,
    override_offer,
    plan_checks,
    problem_text,
    waivers,
)
from bot.github.repository import Comment, InlineComment
from bot.model.command_policy import Help
from bot.model.commands import COMMAND, USAGE, help_table
from bot.model.policy import Refuse
from bot.model.runs import Run, RunStatus
from checks.model.cells import needs_gpu
from checks.model.findings import Basis, Category, Finding, Level
from checks.model.judgements import Missing, Waiting
from checks.model.phrases import listing
from checks.render import markdown, words
from checks.render.markup import fenced, folded, prose
from checks.verdict.conclude import Verdict
from checks.verdict.report import Report

_FINDING, _FAILURE, _MEASURED, _FIXED = "finding:", "failure:", "measured:", "fixed:"


@dataclass(frozen=True)
class InlinePlan:
    """The inline comments to add and to edit for one report.

    `existing` and the keys of `new` are fingerprints of findings. The comments in `edits` carry
    their new text.
    """

    existing: frozenset[str]
    new: dict[str, InlineComment]
    edits: tuple[Comment, ...]
    review_body: str


def plan_inline(report: Report, max_inline: int, posted: Sequence[Comment]) -> InlinePlan:
    current = _as_posted(report.findings, posted)
    existing, edits = set(), []
    for comment in posted:
        key = markers.key_of(comment.body) or ""
        fingerprint = key.partition(":")[2]
        kind = key.removesuffix(fingerprint)
        if kind in (_FINDING, _FAILURE, _MEASURED, _FIXED) and fingerprint in current:
            existing.add(current[fingerprint].fingerprint)
            finding = replace(current[fingerprint], replaces=fingerprint)
            # A suggestion replaces the line that the comment is on, which may no longer be its own.
            if kind == _FIXED or (comment.path, comment.line) != (finding.path, finding.line):
                finding = replace(finding, replacement=None)
            body = markers.rewritten(comment.body, _finding_body(finding))
            if _is_outdated(kind, finding, report) and comment.body != body:
                edits.append(Comment(comment.id, body))
        elif _is_fixed(kind, comment, report):
            edits.append(Comment(comment.id, _fixed_body(comment, fingerprint, report.head)))

    explained = words.explained_failures(report.findings)
    anchored = [
        f
        for f in current.values()
        if f.in_diff and f.level is not Level.NOTE
        if f.fingerprint not in explained
    ]
    fresh = [finding for finding in anchored[:max_inline] if finding.fingerprint not in existing]
    new = {f.fingerprint: InlineComment(f.path, f.line or 1, _finding_body(f)) for f in fresh}
    body = f"New in `{report.head[:10]}`: {listing(words.finding_counts(fresh))}."
    return InlinePlan(frozenset(existing), new, tuple(edits), body)


def fingerprint_of(comment: Comment) -> str:
    return (markers.key_of(comment.body) or "").partition(":")[2]


def _as_posted(findings: Sequence[Finding], posted: Sequence[Comment]) -> dict[str, Finding]:
    """Each by the fingerprint of its comment. An alias is the more exact, so it goes first."""
    known = set(map(fingerprint_of, posted))
    known -= {finding.fingerprint for finding in findings}
    return {next((a for a in f.aliases if a in known), f.fingerprint): f for f in findings}


def _is_outdated(kind: str, finding: Finding, report: Report) -> bool:
    """What was measured stands until the next measurement, though the guess returns before it."""
    if finding.is_dismissed:
        return True
    if kind == _MEASURED:
        return not any(cell.is_waiting for cell in report.cells)
    return kind != _FINDING or finding.evidence is Basis.MEASURED or finding.test is not None


def _is_fixed(kind: str, comment: Comment, report: Report) -> bool:
    if kind == _MEASURED:
        is_conclusive = report.coverage is not None and report.coverage.conclusive
        later = (Waiting.RUNNER, Waiting.TIMING)
        # A slowdown is measured last, and not at all beside a failure.
        is_untimed = any(c.judgement in later or c.is_blamed for c in report.cells) and any(
            cell.id.startswith("bench/") and not cell.comparisons for cell in report.cells
        )
        return (is_conclusive and not is_untimed) or not report.cells
    if kind == _FAILURE:
        return _shows_no_failure(report)
    return kind == _FINDING and comment.path not in report.unread


def _shows_no_failure(report: Report) -> bool:
    """A failure is not fixed while cells wait, break, or fail in some other way."""
    unrun = (
        cell.judgement is Missing.RUNNER_ERROR or cell.is_waiting or not needs_gpu(cell.id)
        for cell in report.cells
        if cell.is_missing
    )
    return not report.failures and not any(unrun)


def _finding_body(finding: Finding) -> str:
    kind = _MEASURED if finding.evidence is Basis.MEASURED else _FINDING
    kind = _FAILURE if finding.category is Category.FAILURE else kind
    return markers.marked(
        kind + finding.fingerprint, markdown.inline_comment(finding, with_id=True)
    )


def _fixed_body(comment: Comment, fingerprint: str, head: str) -> str:
    said = markers.unmarked(comment.body).partition("\n")[0]
    text = f"**Fixed in `{head[:10]}`.**\n\n{folded('What was reported', said)}"
    return markers.rewritten(comment.body, markers.marked(_FIXED + fingerprint, text))


def deserves_summary(run: Run) -> bool:
    """A new comment sends email, so the first one waits for a verdict. Edits do not."""
    if run.rulings:
        return True
    has_verdict = not run.stage.is_active and run.stage is not RunStatus.CANCELLED
    if not (has_verdict and run.report and run.report.applicable):
        return False
    # Its author did not touch kvstore, so only bad news is worth a comment.
    is_bad = run.stage is RunStatus.DONE and run.report.verdict is not Verdict.PASSED
    return is_bad or not run.report.is_indirect


def summary_body(
    run: Run, inline: Collection[str], page: str = "", offers_override: bool = False
) -> str:
    report, commit = run.as_ruled.report, f"Commit `{run.pull.head[:10]}`."
    checks, waived = plan_checks(run), markdown.paragraphs(waivers(run))
    stuck = [check.name for check in checks if check.conclusion is Conclusion.ACTION_REQUIRED]
    is_offered = offers_override and run.stage is not RunStatus.AWAITING_APPROVAL
    offer = override_offer(stuck if is_offered else (), run.pull.head)
    if report and run.stage in (RunStatus.DONE, RunStatus.AWAITING_APPROVAL):
        is_blocked = stuck or any(check.conclusion is Conclusion.FAILURE for check in checks)
        step = _next_step(run, report) if is_blocked or not waived else ""
        # While there is something to fix, a way round it is not what to do next.
        offer = offer if report.verdict is Verdict.INCOMPLETE else ""
        lead = "\n\n".join(filter(None, (waived, step, offer)))
        text = markdown.render_markdown(report, lead, inline, with_ids=True)
    else:
        state = {RunStatus.BROKEN: "Could not finish.", RunStatus.CANCELLED: "Cancelled."}
        sections = (
            f"**{state.get(run.stage, 'In progress.')}** {commit}",
            problem_text(run) if run.problem else "",
            waived,
            offer if run.stage is RunStatus.BROKEN else "",
            markdown.findings_section(report.static_findings, inline, True) if report else "",
        )
        text = "\n\n".join(filter(None, sections))
    link = f"\n\n[Logs and details]({page})" if page else ""
    return markers.marked(markers.SUMMARY, text.strip() + link)


def _next_step(run: Run, report: Report) -> str:
    if run.stage is RunStatus.AWAITING_APPROVAL:
        return approval_request(run)
    if any(cell.is_blamed for cell in report.cells):
        return f"Push a fix, or comment `{COMMAND} failed` to run the failing cells again."
    if any(finding.level is Level.ERROR for finding in report.findings):
        return "Push a fix for the errors below."
    missing = [cell for cell in report.cells if cell.is_missing]
    if any(cell.judgement is Missing.RUNNER_ERROR for cell in missing):
        return f"The runner had a problem, named below. Once it is mended, comment `{COMMAND}`."
    if any(cell.gone for cell in missing):
        return "Make the tests named below run again. One that is only renamed or moved is no loss."
    if any(cell.proves_nothing for cell in missing):
        return "The base branch fails or skips these cells too. Mend it first, then rerun them."
    if any(gap.judgement is Missing.UNRUN_LINES for gap in report.gaps):
        return "Add tests that run the changed lines marked below."
    if missing and all(needs_gpu(cell.id) for cell in missing):
        return "Run the GPU tests below on a machine that has GPUs before merging."
    return "Run the cells below that did not run before merging." if missing else ""


def reply_key(refusal: Refuse | Help) -> str:
    return f"{markers.REPLY}{hashlib.sha256(refusal.topic.encode()).hexdigest()[:20]}"


def reply_body(refusal: Refuse | Help) -> str:
    if isinstance(refusal, Help):
        return markers.marked(reply_key(refusal), help_table())
    example = (
        f"Usage: `{USAGE}`"
        if refusal.shows_usage
        else refusal.to_paste and fenced(refusal.to_paste)
    )
    return markers.marked(reply_key(refusal), f"{prose(refusal.reason)}\n\n{example}".strip())
