"""A report for a terminal."""

import textwrap
from collections.abc import Iterator

from checks.model import Report
from checks.phrases import count, printable
from checks.render import words


def render_text(report: Report, width: int = 100) -> str:
    blocks = ["\n".join(block) for block in _blocks(report, width)]
    return printable("\n\n".join(filter(None, blocks))) + "\n"


def render_plan(report: Report) -> str:
    if not report.applicable:
        return f"{words.verdict_line(report)}\n"
    known = {choice.id for choice in report.plan}
    rows = [(c.id, "needed" if c.selected else "left out", c.reason) for c in report.plan]
    rows += [(cell.id, "needed", cell.reason) for cell in report.cells if cell.id not in known]
    id_width = max((len(row[0]) for row in rows), default=0)
    table = "\n".join(f"{name:<{id_width}}  {state:<8}  {reason}" for name, state, reason in rows)
    total = f"The change needs {len(report.cells)} of {count(len(rows), 'cell')}. Nothing was run."
    return printable("\n\n".join(filter(None, (table, *report.gaps, total)))) + "\n"


def _blocks(report: Report, width: int) -> Iterator[list[str]]:
    def wrap(text: str, indent: str = "") -> list[str]:
        unbroken = {"break_long_words": False, "break_on_hyphens": False}
        wrapper = textwrap.TextWrapper(width, indent, indent, **unbroken)  # type: ignore[arg-type]
        return wrapper.wrap(text)

    for finding in report.findings:
        yield [
            f"{' '.join(words.place(finding).splitlines())}: {finding.level} [{finding.rule}]",
            *wrap(finding.message, "  "),
            *(f"    | {line}" for line in finding.detail.splitlines()),
        ]
    id_width = max((len(cell.id) for cell in report.cells), default=0)
    yield [f"{c.id:<{id_width}}  {words.result(c)}: {c.reason}" for c in report.cells]
    remarks = (*words.fixes(report.cells), *report.gaps, *report.notes)
    yield [line for text in remarks for line in wrap(text)]
    yield [f"{words.verdict_line(report)} ({report.base[:10]}..{report.head[:10]})"]
