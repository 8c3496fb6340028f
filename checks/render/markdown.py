"""A report as GitHub-flavoured Markdown, within GitHub's size limit."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from checks.model.behaviours import GeneratedTest
from checks.model.cells import Choice
from checks.model.findings import Category, Finding, Level
from checks.model.phrases import code, count, listing, shorten
from checks.model.results import CellResult
from checks.render import words
from checks.render.coverage import map_markdown
from checks.render.lines import lines_markdown
from checks.render.markup import fenced, folded, is_verbatim, prose, within
from checks.verdict.report import Report

# In UTF-8 bytes. A comment may have 65,536 characters, and the bot adds a marker and a link.
_REPORT_BUDGET = 60_000
_FINDINGS_BUDGET = 30_000
# More would not fit, however short.
_MOST_FINDINGS = 1000
_CELLS_BUDGET = 8_000
_NOTES_BUDGET = 5_000
_MESSAGE_CHARACTERS = 2_000
_DETAIL_CHARACTERS = 2_500


def finding_text(finding: Finding) -> str:
    first, rest = words.headline(shorten(finding.message, _MESSAGE_CHARACTERS))
    return f"**{prose(first)}** {prose(rest)}".rstrip()


def inline_comment(finding: Finding, with_id: bool = False) -> str:
    parts = [finding_text(finding)]
    replacement = finding.replacement
    if (
        replacement is not None
        and is_verbatim(replacement)
        and len(replacement) < _DETAIL_CHARACTERS
    ):
        parts.append(fenced(replacement, "suggestion"))
    elif finding.test:
        parts.append(_generated_test(finding.test))
    if finding.category is Category.FAILURE and finding.detail:
        parts.append(fenced(shorten(finding.detail, _DETAIL_CHARACTERS)))
    tags = filter(
        None, (finding.level, finding.rule, words.evidence(finding), _id(finding) * with_id)
    )
    parts.append(f"<sub>{' · '.join(tags)}</sub>")
    return "\n\n".join(parts)


def _id(finding: Finding) -> str:
    """Only a finding that can be dismissed needs one."""
    is_open = finding.level is not Level.NOTE and finding.category is not Category.FAILURE
    return f"id `{finding.id}`" if is_open else ""


def _generated_test(test: GeneratedTest) -> str:
    source = fenced(shorten(test.source, _DETAIL_CHARACTERS), "python")
    return folded("The test", f"{source}\n\n`kvbot review --apply` writes it to your working tree.")


def findings_section(
    findings: Sequence[Finding],
    inline: Collection[str] = (),
    with_ids: bool = False,
    room: int = _FINDINGS_BUDGET,
) -> str:
    """Findings that have a comment of their own, by fingerprint in `inline`, get one line."""
    blocks, explained = [], words.explained_failures(findings)
    caused, shown = defaultdict[str, list[Finding]](list), list[Finding]()
    for finding in findings:
        error = explained.get(finding.fingerprint)
        (caused[error.fingerprint] if error else shown).append(finding)
    for finding in shown[:_MOST_FINDINGS]:
        where = f"{finding.level.capitalize()} at {prose(code(words.place(finding)))}"
        remarks = ", ".join(filter(None, (words.evidence(finding), _id(finding) * with_ids)))
        where += f" ({remarks})" if remarks else ""
        if finding.fingerprint in inline:
            blocks.append(f"{where}: {prose(words.headline(finding.message)[0])}")
        else:
            blocks.append(f"{where}: {_in_full(finding)}")
        for failure in caused.pop(finding.fingerprint, ()):
            blocks[-1] += f"\n\n{folded('The failure that it causes', _in_full(failure))}"
    unseen = len(shown) - len(blocks)
    return within(blocks, min(room, _FINDINGS_BUDGET), noun="more findings", left_out=unseen)


def _in_full(finding: Finding) -> str:
    detail = shorten(finding.detail, _DETAIL_CHARACTERS)
    trace = f"\n\n{fenced(detail)}" if detail else ""
    trace += f"\n\n{_generated_test(finding.test)}" if finding.test else ""
    return finding_text(finding) + trace


def cells_section(cells: Sequence[CellResult]) -> str:
    # A quarantined test that fails is not folded away with the passes.
    passed = [
        cell for cell in cells if cell.has_passed and all(test.passed for test in cell.quarantined)
    ]
    folded_away = {cell.id for cell in passed}
    others = [cell for cell in cells if cell.id not in folded_away]
    others.sort(key=lambda cell: (not cell.is_blamed, not cell.is_missing))
    parts = [_table(others)] if others else []
    if passed:
        parts.append(folded(f"{count(len(passed), 'cell')} passed", _table(passed)))
    return "\n\n".join(parts)


def _table(cells: Sequence[CellResult]) -> str:
    groups: dict[tuple[str, str], list[str]] = {}
    for cell in cells:
        groups.setdefault((words.result(cell), cell.reason), []).append(cell.id)
    rows = [
        f"| {'<br>'.join(prose(code(i), in_table=True) for i in ids[start : start + 20])} "
        f"| {result} | {prose(shorten(reason, 600), in_table=True)} |"
        for (result, reason), ids in groups.items()
        for start in range(0, len(ids), 20)
    ]
    header = "| Cell | Result | Detail |\n|---|---|---|"
    return within([header, *rows], _CELLS_BUDGET, separator="\n", noun="more rows")


def reasons_section(plan: Sequence[Choice], cells: Sequence[CellResult]) -> str:
    """Why each cell was needed, with the cells that share a reason together."""
    listed, groups = {cell.id for cell in cells}, dict[str, list[str]]()
    for choice in plan:
        if choice.selected and choice.id in listed:
            groups.setdefault(choice.reason, []).append(code(choice.id))
    lines = (f"- {prose(f'{listing(ids, limit=8)}: {reason}.')}" for reason, ids in groups.items())
    body = within(lines, _NOTES_BUDGET // 2, separator="\n", noun="more reasons")
    return folded("Why these cells", body) if groups else ""


def paragraphs(texts: Sequence[str]) -> str:
    return within((prose(shorten(text, _MESSAGE_CHARACTERS)) for text in texts), _NOTES_BUDGET // 2)


def render_markdown(
    report: Report, next_step: str = "", inline: Collection[str] = (), with_ids: bool = False
) -> str:
    """`next_step` is Markdown, and goes right under the verdict."""
    serious = [finding for finding in report.findings if finding.level is not Level.NOTE]
    notes = [
        f"{code(words.place(f))}: {f.message}" for f in report.findings if f.level is Level.NOTE
    ]
    above = [
        f"**{words.verdict_line(report)}** Commit `{report.head[:10]}`.",
        next_step,
        paragraphs(words.gaps(report.gaps)),
    ]
    below = [
        lines_markdown(report.lines),
        cells_section(report.cells),
        reasons_section(report.plan, report.cells),
        map_markdown(report.coverage) if report.coverage else "",
        paragraphs(notes),
        paragraphs([*words.fixes(report.cells), *report.notes]),
    ]
    room = _REPORT_BUDGET - len("\n\n".join((*above, *below)).encode())
    sections = (*above, findings_section(serious, inline, with_ids, room), *below)
    return "\n\n".join(filter(None, sections)) + "\n"
