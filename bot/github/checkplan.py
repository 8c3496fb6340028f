"""What the three checks should say about a run. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from bot.model.assignments import Queue
from bot.model.commands import COMMAND, GPU, REVIEW, TESTS, override_line
from bot.model.rulings import Ruling, overrides
from bot.model.runs import Run, RunStatus
from bot.model.waivers import waivers_in_force
from checks.model.findings import Finding, Level
from checks.model.lines import ChangedLine, LineState
from checks.model.phrases import code, count, listing
from checks.render import markdown, words
from checks.render.lines import lines_markdown
from checks.render.markup import fenced, prose
from checks.verdict.conclude import Share, Verdict
from checks.verdict.report import Report


class Conclusion(StrEnum):
    """How a check ends, in GitHub's words.

    GitHub counts `success`, `skipped` and `neutral` as satisfying a required check.
    """

    SUCCESS = "success"
    SKIPPED = "skipped"
    FAILURE = "failure"
    ACTION_REQUIRED = "action_required"
    CANCELLED = "cancelled"
    NEUTRAL = "neutral"


_CONCLUSIONS = {
    Verdict.FAILED: Conclusion.FAILURE,
    # A runner has reported, so what it left waiting will not come.
    Verdict.PENDING: Conclusion.ACTION_REQUIRED,
    Verdict.INCOMPLETE: Conclusion.ACTION_REQUIRED,
    Verdict.PASSED: Conclusion.SUCCESS,
    Verdict.NOT_APPLICABLE: Conclusion.SKIPPED,
}
_BLOCKING = (Conclusion.FAILURE, Conclusion.ACTION_REQUIRED)
_WORST_FIRST = (
    Conclusion.FAILURE,
    Conclusion.ACTION_REQUIRED,
    Conclusion.CANCELLED,
    None,
    Conclusion.NEUTRAL,
    Conclusion.SUCCESS,
    Conclusion.SKIPPED,
)


@dataclass(frozen=True)
class Check:
    """What one of the bot's checks should show on GitHub.

    It is in progress while it has no conclusion. `title` is plain text, and `summary` is Markdown.
    """

    name: str
    conclusion: Conclusion | None
    title: str
    summary: str = ""
    annotations: tuple[Finding, ...] = ()


def plan_checks(run: Run) -> list[Check]:
    if run.stage is RunStatus.CANCELLED:
        return _unwaived(run.as_ruled)
    given, in_force, checks = overrides(run.rulings), waivers_in_force(run), []
    for check in _unwaived(run.as_ruled):
        if check.name in in_force:
            check = _waived(check, in_force[check.name])
        elif check.name in given and check.conclusion in _BLOCKING:
            check = _beyond_waiver(check, given[check.name], run.pull.is_merge_group)
        checks.append(check)
    return checks


def waivers(run: Run) -> list[str]:
    return [
        f"{code(name)} was waived for this commit {ruling.by_whom}."
        for name, ruling in waivers_in_force(run).items()
    ]


def override_offer(names: Sequence[str], head: str) -> str:
    """Each command is a comment of its own, so each gets a block of its own."""
    lines = "\n\n".join(fenced(override_line(name, head)) for name in names)
    how = "this comment" if len(names) == 1 else "a comment for each check"
    return f"To merge all the same, a maintainer can write {how}:\n\n{lines}" if names else ""


def _waived(check: Check, ruling: Ruling) -> Check:
    reach = "That ends with the next push."
    if ruling.pull:
        reach = f"That was in pull request {ruling.pull}, for the same gaps and failures."
    said = prose(f"This check was waived {ruling.by_whom}. {reach}")
    without = f"Without the waiver: {prose(check.title)}" if check.conclusion else ""
    summary = "\n\n".join(filter(None, (said, without, check.summary)))
    title = f"Waived by {ruling.user}: {ruling.reason}"
    return replace(check, conclusion=Conclusion.NEUTRAL, title=title, summary=summary)


def _beyond_waiver(check: Check, ruling: Ruling, is_queued: bool) -> Check:
    first = f"comment `{COMMAND}` there, and " if is_queued else ""
    said = prose(
        f"This check was waived in pull request {ruling.pull}, but not for all that is wrong here. "
        f"To waive the rest, {first}override the check again."
    )
    return replace(check, summary=f"{said}\n\n{check.summary}".strip())


def _unwaived(run: Run) -> list[Check]:
    # Until the base branch's configuration is read, nobody knows if the GPU check is wanted.
    with_gpu = run.gpu_check and run.stage is not RunStatus.REVIEWING
    names = [REVIEW, TESTS, *([GPU] if with_gpu else [])]
    report = run.report
    if report is None:
        return [_unfinished(run, name, "Reading the change") for name in names]
    if not report.applicable:
        title = words.verdict_detail(report).rstrip(".").replace("the", "The", 1)
        return [
            Check(n, Conclusion.SKIPPED, title, markdown.paragraphs(report.notes)) for n in names
        ]
    checks = {REVIEW: _review(report), TESTS: _tests(run, report), GPU: _gpu(run, report)}
    return [checks[name] for name in names]


def worst_checks(runs: Sequence[Run]) -> list[tuple[Run, Check]]:
    """What the head of several pull requests shows, and whose result each check is."""
    planned = [(run, check) for run in runs for check in plan_checks(run)]
    if any(check.name == GPU for _, check in planned):
        reading = (run for run in runs if run.stage is RunStatus.REVIEWING)
        planned += [(run, _unfinished(run, GPU, "Reading the change")) for run in reading]
    planned.sort(key=lambda pair: _WORST_FIRST.index(pair[1].conclusion))
    worst = (next((p for p in planned if p[1].name == name), None) for name in (REVIEW, TESTS, GPU))
    return [(run, _naming(check, run, runs)) for run, check in filter(None, worst)]


def _naming(check: Check, run: Run, runs: Sequence[Run]) -> Check:
    def name(one: Run) -> str:
        return "the merge queue" if one.pull.is_merge_group else f"#{one.pull.number}"

    if len(runs) == 1:
        return check
    said = (
        f"This commit is the head of {listing([name(one) for one in runs], limit=10)}. A check "
        f"belongs to its commit, so it shows the worst of their results: that of {name(run)}."
    )
    summary = f"{said}\n\n{check.summary}".strip()
    return replace(check, title=f"In {name(run)}: {check.title}", summary=summary)


def approval_request(run: Run) -> str:
    return (
        "The tests run this pull request's code, and its author has no write access. A maintainer "
        "who has read the change can approve this commit, and no other, by commenting:\n\n"
        + fenced(f"{COMMAND} {run.pull.head}")
    )


def way_on(run: Run) -> str:
    """What to do about a run that broke or was cancelled."""
    how = "queue it again" if run.pull.is_merge_group else f"comment `{COMMAND}`"
    if run.stage is RunStatus.BROKEN:
        return f"Once that is mended, {how}."
    return f"If no newer run has begun, {how} to start one."


def problem_text(run: Run) -> str:
    return f"{markdown.paragraphs([run.problem])} {way_on(run)}"


def _unfinished(run: Run, name: str, activity: str) -> Check:
    if run.stage is RunStatus.CANCELLED:
        return Check(name, Conclusion.CANCELLED, run.problem, problem_text(run))
    if run.stage is RunStatus.BROKEN:
        return Check(
            name, Conclusion.ACTION_REQUIRED, f"Could not finish: {run.problem}", problem_text(run)
        )
    return Check(name, None, activity)


def _running(run: Run, name: str, queue: Queue, activity: str) -> Check:
    """One runner may have the cells of both checks."""
    so_far = run.progress.get(queue) or run.progress.get(Queue.CPU)
    if so_far is None or not run.stage.is_active:
        return _unfinished(run, name, activity)
    failing = (f"{code(test)} fails in {code(cell)}." for cell, test in so_far.failing[:50])
    later = ["A comment with the cause follows when the run ends."] if so_far.failing else []
    return Check(name, None, so_far.title, markdown.paragraphs([*failing, *later]))


def _review(report: Report) -> Check:
    share, gaps = report.review_share(), words.gaps(report.static_gaps)
    title = listing(words.finding_counts(share.findings)) or "No errors or warnings"
    if share.verdict is Verdict.INCOMPLETE:
        title = words.headline(gaps[0])[0]
    unread = [f"{code(path)} could not be read, so no rule checked it." for path in report.unread]
    sections = (
        markdown.findings_section(share.findings, with_ids=True),
        markdown.paragraphs(gaps or unread),
    )
    annotations = tuple(finding for finding in share.findings if finding.level is not Level.NOTE)
    summary = "\n\n".join(filter(None, sections))
    return Check(REVIEW, _CONCLUSIONS[share.verdict], title, summary, annotations)


def _tests(run: Run, report: Report) -> Check:
    # Until a runner has reported, the cells are only planned.
    if run.stage not in (RunStatus.DONE, RunStatus.TIMING, RunStatus.AWAITING_GPU):
        return _pending(run, report, TESTS)
    notes = (*words.fixes(report.cells), *report.notes)
    return _from_share(TESTS, report.tests_share(run.gpu_check), notes, report.lines)


def _gpu(run: Run, report: Report) -> Check:
    share = report.gpu_share()
    return (
        _pending(run, report, GPU) if share.verdict is Verdict.PENDING else _from_share(GPU, share)
    )


def _pending(run: Run, report: Report, name: str) -> Check:
    if run.stage is RunStatus.AWAITING_APPROVAL:
        title = "Waiting for a maintainer to approve this commit"
        if report.is_indirect:
            # No comment shows the line, and a commit status has no summary.
            title += f" with {COMMAND} {run.pull.head}"
        return Check(name, Conclusion.ACTION_REQUIRED, title, approval_request(run))
    if name == GPU:
        return _running(run, GPU, Queue.GPU, "Running the tests, or waiting for a GPU runner")
    return _running(run, TESTS, Queue.CPU, "Running the tests")


def _from_share(
    name: str, share: Share, notes: Sequence[str] = (), lines: Sequence[ChangedLine] = ()
) -> Check:
    title = _title(share)
    # After a failure nothing is measured, and the failure is the news.
    unmeasured = sum(line.state is LineState.UNMEASURED for line in lines)
    if unmeasured and share.verdict is not Verdict.FAILED:
        title = f"{title.rstrip('.')}; {count(unmeasured, 'changed line')} not measured"
    sections = (
        markdown.paragraphs(words.gaps(share.gaps)),
        markdown.findings_section(share.findings, with_ids=True),
        lines_markdown(lines),
        markdown.cells_section(share.cells),
        markdown.paragraphs(notes) if share.cells else "",
    )
    summary = "\n\n".join(filter(None, sections)) or prose(title)
    return Check(name, _CONCLUSIONS[share.verdict], title, summary, tuple(share.findings))


def _title(share: Share) -> str:
    """Names the worst thing in the share."""
    if blamed := [cell for cell in share.cells if cell.is_blamed]:
        tests = dict.fromkeys(failure.test for cell in blamed for failure in cell.failures)
        return f"Failing: {listing(list(tests), 3)}"
    if share.errors:
        return words.headline(share.errors[0].message)[0]
    if missing := [cell for cell in share.cells if cell.is_missing]:
        return f"{words.cell_counts(share.cells)}: {missing[0].reason}"
    if share.gaps:
        return words.headline(share.gaps[0].text)[0]
    if share.verdict is Verdict.NOT_APPLICABLE:
        return "The change needs none of these cells"
    return words.cell_counts(share.cells)
