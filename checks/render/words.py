"""The sentences that every format shares."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from checks.model.cells import needs_gpu
from checks.model.findings import Basis, Category, Finding, Level
from checks.model.judgements import Gap, Missing
from checks.model.phrases import code, count, listing
from checks.model.results import Cause, CellResult
from checks.verdict.conclude import Verdict
from checks.verdict.report import Report

_FIRST_SENTENCE = re.compile(r"(?:`[^`]*`|[^`])*?[.?](?= |$)")
_CAUSES = {
    Cause.NEW: "new",
    Cause.PREEXISTING: "also fails at the base",
    Cause.INTERMITTENT: "intermittent",
    Cause.UNKNOWN: "cause unknown",
}
_GAPS = {
    Missing.UNBUILT: "C++ that was not built",
    Missing.UNLOADABLE: "a checkout that does not load whole",
    Missing.UNRUN_CODE: "code that no test ran",
    Missing.UNRUN_LINES: "changed lines that no test ran",
    Missing.UNRUN_ON_CARDS: "changed lines that no test ran on a GPU",
}


def headline(message: str) -> tuple[str, str]:
    """A message's first sentence, and the rest."""
    found = _FIRST_SENTENCE.match(message)
    return (found[0], message[found.end() :].strip()) if found else (message, "")


def place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.line else finding.path


def explained_failures(findings: Sequence[Finding]) -> dict[str, Finding]:
    """A failure on a line that has a static error is that error. Gives it by the fingerprint."""
    static = (f for f in findings if f.evidence is Basis.STATIC and f.level is Level.ERROR)
    errors = {(finding.path, finding.line): finding for finding in static}
    failures = (f for f in findings if f.category is Category.FAILURE)
    return {f.fingerprint: errors[f.path, f.line] for f in failures if (f.path, f.line) in errors}


def evidence(finding: Finding) -> str:
    """Said only where it is not plain from the kind of finding."""
    if finding.category is not Category.COVERAGE:
        return ""
    return "measured" if finding.evidence is Basis.MEASURED else "static guess"


def tags(finding: Finding) -> str:
    basis = evidence(finding)
    return f"{finding.level} [{finding.rule}]" + (f" ({basis})" if basis else "")


def result(cell: CellResult) -> str:
    outcome = cell.outcome.replace("_", " ")
    if cell.is_quarantined:
        has_passed = cell.quarantined and all(test.passed for test in cell.quarantined)
        return f"quarantined ({'passed' if has_passed else outcome})"
    remarks = [
        *([_CAUSES[cell.cause]] if cell.cause else []),
        *(["emulated"] if cell.emulated else []),
        *(["cached"] if cell.cached else []),
    ]
    return f"{outcome} ({', '.join(remarks)})" if remarks else outcome


def health(cell: CellResult) -> str:
    """Of a commit that is compared with no other."""
    if cell.flaky_at_base:
        return "intermittent"
    is_only_emulated = cell.judgement is Missing.EMULATED and not cell.failures
    return "only emulated" if is_only_emulated else cell.outcome.replace("_", " ")


def base_command(sha: str, cell_id: str) -> str:
    return shlex.join(["kvbot", "base", "--head", sha[:12], "--only", cell_id, "--no-cache"])


def health_counts(cells: Sequence[CellResult]) -> str:
    return ", ".join(f"{n} {word}" for word, n in Counter(map(health, cells)).most_common())


def fixes(cells: Sequence[CellResult]) -> list[str]:
    return [
        f"This change fixes {listing([code(test) for test in cell.fixed])} in {code(cell.id)}."
        for cell in cells
        if cell.fixed
    ]


def gaps(found: Iterable[Gap]) -> list[str]:
    return [gap.text for gap in found]


def finding_counts(findings: Sequence[Finding]) -> list[str]:
    numbers = {
        level: sum(f.level is level for f in findings) for level in (Level.ERROR, Level.WARNING)
    }
    return [count(number, level) for level, number in numbers.items() if number]


def cell_counts(cells: Sequence[CellResult]) -> str:
    aside, cells = sum(c.is_quarantined for c in cells), [c for c in cells if not c.is_quarantined]
    numbers = {
        "failed": sum(c.outcome.is_failure and c.cause is not Cause.PREEXISTING for c in cells),
        "passed": sum(c.has_passed for c in cells),
        "already failing at the base": sum(c.cause is Cause.PREEXISTING for c in cells),
        "not run": sum(not c.has_run for c in cells),
        "quarantined": aside,
    }
    return ", ".join(f"{number} {what}" for what, number in numbers.items() if number)


def verdict_line(report: Report) -> str:
    return f"{report.verdict.replace('_', ' ').capitalize()}: {verdict_detail(report)}"


def verdict_detail(report: Report) -> str:
    if report.verdict is Verdict.NOT_APPLICABLE:
        but = ", and the C++ that kvstore stands on was not tested" if report.untested else ""
        what = "what is committed" if report.leaves_out_edits else "the change"
        return f"{what} does not touch kvstore{but}."
    failing = sum(cell.is_blamed for cell in report.cells)
    uncounted = {id(f) for f in report.failures if failing or f.level is not Level.ERROR}
    parts = finding_counts([f for f in report.findings if id(f) not in uncounted])
    if failing:
        parts.append(count(failing, "failing cell"))
    if report.verdict is Verdict.INCOMPLETE:
        parts += _missing_cells([cell for cell in report.cells if cell.is_missing])
    if unread := report.unread if report.verdict is Verdict.PASSED else report.static_gaps:
        parts.append(f"{count(len(unread), 'file')} not read")
    parts += (said for why, said in _GAPS.items() if any(g.judgement is why for g in report.gaps))
    if report.untested and not report.gaps:
        parts.append("C++ that was not tested")
    if report.verdict is Verdict.PASSED:
        ran = f"cells: {cell_counts(report.cells)}" if report.cells else "no test was run"
        return f"{listing(parts) or 'no findings'}; {ran}."
    return f"{listing(parts) or 'no test passed'}."


def _missing_cells(cells: Sequence[CellResult]) -> Iterator[str]:
    doubted = [cell for cell in cells if cell.judgement is Missing.UNKNOWN_CAUSE]
    empty = [cell for cell in cells if cell.proves_nothing]
    named = {cell.id for cell in (*doubted, *empty)}
    if unrun := [cell for cell in cells if cell.id not in named]:
        kind = "GPU cell" if all(needs_gpu(cell.id) for cell in unrun) else "cell"
        yield f"{count(len(unrun), kind)} not run"
    if doubted:
        yield f"{count(len(doubted), 'failing cell')} of unknown cause"
    if empty:
        yield f"no evidence from {count(len(empty), 'cell')}"
