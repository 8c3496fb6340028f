"""Text that tries to become markup, and a report that is full of it."""

from hypothesis import strategies as st

from checks.model.failures import Failure
from checks.model.findings import Category, Finding, Level
from checks.model.judgements import Gap, Missing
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
    )
