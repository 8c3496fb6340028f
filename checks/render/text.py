"""A report for a terminal."""

import textwrap
from collections.abc import Iterator
from functools import partial

from checks.model.behaviours import CoverageMap
from checks.model.phrases import count, for_terminal
from checks.model.progress import about
from checks.render import words
from checks.render.coverage import map_lines, map_remarks
from checks.render.lines import lines_for_terminal
from checks.verdict.report import Report


def render_text(report: Report, width: int = 100) -> str:
    blocks = ["\n".join(block) for block in _blocks(report, width)]
    return for_terminal("\n\n".join(filter(None, blocks))) + "\n"


def render_plan(report: Report) -> str:
    if not report.applicable:
        return for_terminal("\n".join((*report.notes, words.verdict_line(report)))) + "\n"
    known = {choice.id for choice in report.plan}
    rows = [(c.id, "needed" if c.selected else "left out", c.reason) for c in report.plan]
    rows += [(cell.id, "needed", cell.reason) for cell in report.cells if cell.id not in known]
    id_width = max((len(row[0]) for row in rows), default=0)
    table = "\n".join(f"{name:<{id_width}}  {state:<8}  {reason}" for name, state, reason in rows)
    total = f"The change needs {len(report.cells)} of {count(len(rows), 'cell')}. Nothing was run."
    if report.expected_seconds:
        total += f" Running them here should take {about(report.expected_seconds)}."
    return for_terminal("\n\n".join(filter(None, (table, *words.gaps(report.gaps), total)))) + "\n"


def render_map(coverage: CoverageMap, width: int = 100) -> str:
    return for_terminal("\n".join(_map_block(coverage, width))) + "\n"


def _wrap(width: int, text: str, indent: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(width, indent, indent)
    wrapper.break_long_words = wrapper.break_on_hyphens = False
    return wrapper.wrap(text)


def _map_block(coverage: CoverageMap, width: int) -> list[str]:
    remarks = (line for text in map_remarks(coverage) for line in _wrap(width, text))
    return [*map_lines(coverage), *remarks]


def _blocks(report: Report, width: int) -> Iterator[list[str]]:
    wrap = partial(_wrap, width)
    for finding in report.findings:
        yield [
            f"{' '.join(words.place(finding).splitlines())}: {words.tags(finding)}",
            *wrap(finding.message, "  "),
            *(f"    | {line}" for line in finding.detail.splitlines()),
            *(
                f"    + {line}"
                for line in (finding.test.source if finding.test else "").splitlines()
            ),
        ]
    id_width = max((len(cell.id) for cell in report.cells), default=0)
    yield [f"{c.id:<{id_width}}  {words.result(c)}: {c.reason}" for c in report.cells]
    rows, about_rows = lines_for_terminal(report.lines)
    yield [*rows, *(line for text in about_rows for line in wrap(text))]
    if report.coverage:
        yield _map_block(report.coverage, width)
    remarks = (*words.fixes(report.cells), *words.gaps(report.gaps), *report.notes)
    yield [line for text in remarks for line in wrap(text)]
    yield [f"{words.verdict_line(report)} ({report.base[:10]}..{report.head[:10]})"]
