"""What the three checks should say about a run. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from bot.model.commands import COMMAND
from bot.model.runs import Run, RunStatus
from checks.model import SLOWDOWN, Basis, CellResult, Finding, Level, Outcome, Report, needs_gpu
from checks.phrases import code, listing
from checks.render import markdown, words
from checks.render.markup import fenced, prose
from checks.triage.findings import RULE as FAILURE_RULE

REVIEW, TESTS, GPU = "kvstore/review", "kvstore/tests", "kvstore/gpu"


class Conclusion(StrEnum):
    """How a check ends, in GitHub's words.

    GitHub counts `success` and `skipped` as satisfying a required check.
    """

    SUCCESS = "success"
    SKIPPED = "skipped"
    FAILURE = "failure"
    ACTION_REQUIRED = "action_required"
    CANCELLED = "cancelled"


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
    # Until the base branch's configuration is read, nobody knows if the GPU check is wanted.
    with_gpu = run.gpu_check and run.stage is not RunStatus.REVIEWING
    names = [REVIEW, TESTS, *([GPU] if with_gpu else [])]
    report = run.report
    if report is None:
        return [_unfinished(run, name, "Reading the change") for name in names]
    if not report.applicable:
        return [
            Check(name, Conclusion.SKIPPED, "The change does not touch kvstore") for name in names
        ]
    checks = {REVIEW: _review(report), TESTS: _tests(run, report), GPU: _gpu(run, report)}
    return [checks[name] for name in names]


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


def _review(report: Report) -> Check:
    findings = report.static_findings
    unread = [f"{code(path)} could not be read, so no rule checked it." for path in report.unread]
    failed = any(finding.level is Level.ERROR for finding in findings)
    return Check(
        REVIEW,
        Conclusion.FAILURE if failed else Conclusion.SUCCESS,
        listing(words.finding_counts(findings)) or "No errors or warnings",
        "\n\n".join(
            filter(None, (markdown.findings_section(findings), markdown.paragraphs(unread)))
        ),
        tuple(finding for finding in findings if finding.level is not Level.NOTE),
    )


def _tests(run: Run, report: Report) -> Check:
    if run.stage is RunStatus.AWAITING_APPROVAL:
        title = "Waiting for a maintainer to approve this commit"
        return Check(TESTS, Conclusion.ACTION_REQUIRED, title, approval_request(run))
    if run.stage not in (RunStatus.DONE, RunStatus.AWAITING_GPU):
        return _unfinished(run, TESTS, "Running the tests")
    measured = (f for f in report.findings if f.evidence is Basis.MEASURED)
    findings = tuple(finding for finding in measured if finding.level is not Level.NOTE)
    cells = [cell for cell in report.cells if not needs_gpu(cell.id) or _is_adopted(run, cell)]
    notes = (*words.fixes(report.cells), *report.notes)
    return _from_cells(TESTS, cells, report.gaps, findings, notes)


def _is_adopted(run: Run, cell: CellResult) -> bool:
    """A GPU cell's failure must block even where the GPU check is already over, or is off."""
    return cell.is_blamed and (cell.emulated or not run.gpu_check)


def _gpu(run: Run, report: Report) -> Check:
    cells = [cell for cell in report.cells if needs_gpu(cell.id)]
    waiting = [cell for cell in cells if cell.waiting]
    if any(not cell.emulated for cell in waiting):
        if run.stage is RunStatus.AWAITING_APPROVAL:
            return replace(_tests(run, report), name=GPU)
        return _unfinished(run, GPU, "Running the tests, or waiting for a GPU runner")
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
        markdown.findings_section(findings),
        markdown.cells_section(cells),
        markdown.paragraphs(notes) if cells else "",
    )
    return Check(
        name, conclusion, title, "\n\n".join(filter(None, sections)) or prose(title), findings
    )


def _failing_tests(cells: Sequence[CellResult]) -> Iterator[str]:
    yield from dict.fromkeys(failure.test for cell in cells for failure in cell.failures)
