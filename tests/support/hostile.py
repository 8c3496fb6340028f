"""Text that tries to become markup, and a report that is full of it."""

from hypothesis import strategies as st

from checks.model.behaviours import CoverageMap, CoverageState, Data, MapEntry
from checks.model.cells import Choice
from checks.model.failures import Failure
from checks.model.findings import Basis, Category, Finding, Level
from checks.model.judgements import Gap, Missing
from checks.model.lines import ChangedLine, LineState
from checks.verdict.report import Report
from tests.support.results import failed, passed

PIECES = [
    *(
        "@someone",
        "#12",
        "`",
        "```",
        "~~~",
        "\n",
        "\r",
        "\n\n",
        "|",
        "\\",
        " ",
        "*",
        "_",
        "a",
        "1.",
    ),
    *("<!-- kvbot:summary -->", "</details>", "<img src=x>", "[a](b)", "![a](b)", "https://a.b"),
    *("&#64;someone", "# ", "- ", "> ", "\x1b[2J", "\u202e", "\udce9", "😀", ". "),
    *('"><script>', "' onload='a", "</pre>", "</title>", "{{ 1 }}"),
]
HOSTILE = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


def lines_with(text):
    """One file with a line in each state, and one that needs no attention."""
    each = (ChangedLine(text, 2 * n, state, text) for n, state in enumerate(LineState, 1))
    return (*each, ChangedLine(f"{text}.py", 1, LineState.RAN, text))


def report_with(text, copies=1):
    finding = Finding(
        "rule", Category.API, Level.ERROR, text, 1, f"A {text}", detail=text, replacement=text
    )
    cell = failed(text, reason=text, failures=(Failure(text, text, text),))
    return Report(
        "a" * 40,
        "b" * 40,
        True,
        (finding,) * copies,
        (cell, passed(text, reason=text)) * copies,
        (Gap(Missing.UNBUILT, f"A {text}"),) * copies,
        lines=lines_with(text),
    )


def overflowing_report():
    """Every section has more to say than it has room for."""
    texts = [f"{number} {'😀' * 20}" for number in range(300)]
    findings = (
        Finding("rule", Category.COVERAGE, level, text, 1, text * 3, evidence=Basis.MEASURED)
        for text in texts
        for level in (Level.WARNING, Level.NOTE)
    )
    entries = (MapEntry("push", text, Data.SMALL, CoverageState.CHECKED) for text in texts)
    return Report(
        "a" * 40,
        "b" * 40,
        True,
        tuple(findings),
        tuple(made(text, reason=text) for text in texts for made in (failed, passed)),
        tuple(Gap(Missing.UNBUILT, text) for text in texts),
        tuple(texts),
        plan=tuple(Choice(text, True, text) for text in texts),
        coverage=CoverageMap(tuple(entries)),
        lines=tuple(line for text in texts for line in lines_with(text)),
    )
