"""What the three checks should say about a run. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from bot.model.assignments import Queue
from bot.model.commands import COMMAND, GPU, REVIEW, TESTS, override_line
from bot.model.rulings import Ruling, overrides
from bot.model.runs import Run, RunStatus
from checks.failures.findings import RULE as FAILURE_RULE
from checks.model.cells import needs_gpu
from checks.model.findings import SLOWDOWN, Basis, Finding, Level
from checks.model.phrases import code, listing
from checks.model.results import CellResult, Outcome
from checks.render import markdown, words
from checks.render.markup import fenced, prose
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
    waived = overrides(run.rulings) if run.stage is not RunStatus.CANCELLED else {}
    return [
        _waived(check, waived[check.name]) if check.name in waived else check
        for check in _unwaived(run.as_ruled)
    ]


def waivers(run: Run) -> list[str]:
    return [
        f"{code(name)} was waived for this commit {ruling.by_whom}."
        for name, ruling in overrides(run.rulings).items()
    ]


def override_offer(names: Sequence[str], head: str) -> str:
    """Each command is a comment of its own, so each gets a block of its own."""
    lines = "\n\n".join(fenced(override_line(name, head)) for name in names)
    how = "this comment" if len(names) == 1 else "a comment for each check"
    return f"To merge all the same, a maintainer can write {how}:\n\n{lines}" if names else ""


def _waived(check: Check, ruling: Ruling) -> Check:
    said = prose(f"This check was waived {ruling.by_whom}. That ends with the next push.")
    without = f"Without the waiver: {prose(check.title)}" if check.conclusion else ""
    summary = "\n\n".join(filter(None, (said, without, check.summary)))
    title = f"Waived by {ruling.user}: {ruling.reason}"
    return replace(check, conclusion=Conclusion.NEUTRAL, title=title, summary=summary)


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


def problem_text(run: Run) -> str:
    how = "queue it again" if run.pull.is_merge_group else f"comment `{COMMAND}`"
    retry = f" Once that is mended, {how}." if run.stage is RunStatus.BROKEN else ""
    return markdown.paragraphs([run.problem]) + retry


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
    later = ["A comment with the cause follows when the run ends."] * bool(so_far.failing)
    return Check(name, None, so_far.title, markdown.paragraphs([*failing, *later]))


def _review(report: Report) -> Check:
    findings = report.static_findings
    unread = [f"{code(path)} could not be read, so no rule checked it." for path in report.unread]
    conclusion, title = Conclusion.SUCCESS, listing(words.finding_counts(findings))
    if any(finding.level is Level.ERROR for finding in findings):
        conclusion = Conclusion.FAILURE
    elif report.static_gaps:
        conclusion, title = Conclusion.ACTION_REQUIRED, words.headline(report.static_gaps[0])[0]
    remarks = markdown.paragraphs(report.static_gaps or unread)
    return Check(
        REVIEW,
        conclusion,
        title or "No errors or warnings",
        "\n\n".join(filter(None, (markdown.findings_section(findings, with_ids=True), remarks))),
        tuple(finding for finding in findings if finding.level is not Level.NOTE),
    )


def _tests(run: Run, report: Report) -> Check:
    if run.stage is RunStatus.AWAITING_APPROVAL:
        title = "Waiting for a maintainer to approve this commit"
        # No comment shows the line, and a commit status has no summary.
        title += f" with {COMMAND} {run.pull.head}" * report.is_indirect
        return Check(TESTS, Conclusion.ACTION_REQUIRED, title, approval_request(run))
    if run.stage not in (RunStatus.DONE, RunStatus.TIMING, RunStatus.AWAITING_GPU):
        return _running(run, TESTS, Queue.CPU, "Running the tests")
    measured = (f for f in report.findings if f.evidence is Basis.MEASURED)
    findings = tuple(finding for finding in measured if finding.level is not Level.NOTE)
    cells = [cell for cell in report.cells if not needs_gpu(cell.id) or _is_adopted(run, cell)]
    notes = (*words.fixes(report.cells), *report.notes)
    check = _from_cells(TESTS, cells, report.gaps, findings, notes)
    if report.untested and check.conclusion is Conclusion.SUCCESS:
        title = f"The C++ that kvstore stands on was not tested; of the Python, {check.title}"
        return replace(check, conclusion=Conclusion.SKIPPED, title=title)
    return check


def _is_adopted(run: Run, cell: CellResult) -> bool:
    """A GPU cell's failure must block even where the GPU check is already over, or is off."""
    return cell.is_blamed and (cell.emulated or not run.gpu_check)


def _gpu(run: Run, report: Report) -> Check:
    cells = [cell for cell in report.cells if needs_gpu(cell.id)]
    waiting = [cell for cell in cells if cell.waiting]
    if any(not cell.emulated for cell in waiting):
        if run.stage is RunStatus.AWAITING_APPROVAL:
            return replace(_tests(run, report), name=GPU)
        return _running(run, GPU, Queue.GPU, "Running the tests, or waiting for a GPU runner")
    # With no GPU to wait for, this check can conclude before the emulated cells have run.
    cells = [replace(c, reason="no GPU to run it on") if c.waiting else c for c in cells]
    if all(cell.emulated or cell.outcome is Outcome.NOT_RUN for cell in cells):
        return _from_cells(GPU, cells)
    # `kvstore/tests` may have concluded before a GPU runner found these.
    is_slower = any(cell.is_slower for cell in cells)
    slowdowns = tuple(f for f in report.findings if f.rule == SLOWDOWN and is_slower)
    return _from_cells(GPU, cells, report.gaps, slowdowns)


def _from_cells(
    name: str,
    cells: Sequence[CellResult],
    gaps: Sequence[str] = (),
    findings: tuple[Finding, ...] = (),
    notes: Sequence[str] = (),
) -> Check:
    title = words.cell_counts(cells)
    missing = [cell for cell in cells if cell.is_missing]
    if blamed := [cell for cell in cells if cell.is_blamed]:
        conclusion, title = (
            Conclusion.FAILURE,
            f"Failing: {listing(list(_failing_tests(blamed)), 3)}",
        )
    elif errors := [f for f in findings if f.level is Level.ERROR and f.rule != FAILURE_RULE]:
        conclusion, title = Conclusion.FAILURE, words.headline(errors[0].message)[0]
    elif missing:
        conclusion, title = Conclusion.ACTION_REQUIRED, f"{title}: {missing[0].reason}"
    elif gaps:
        conclusion, title = Conclusion.ACTION_REQUIRED, words.headline(gaps[0])[0]
    elif any(cell.outcome is not Outcome.NOT_RUN for cell in cells):
        conclusion = Conclusion.SUCCESS
    else:
        conclusion, title = Conclusion.SKIPPED, "The change needs none of these cells"
    sections = (
        markdown.paragraphs(gaps),
        markdown.findings_section(findings, with_ids=True),
        markdown.cells_section(cells),
        markdown.paragraphs(notes) if cells else "",
    )
    return Check(
        name, conclusion, title, "\n\n".join(filter(None, sections)) or prose(title), findings
    )


def _failing_tests(cells: Sequence[CellResult]) -> Iterator[str]:
    yield from dict.fromkeys(failure.test for cell in cells for failure in cell.failures)
