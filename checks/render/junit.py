"""A report as JUnit XML: a suite of cells, and one of what the review itself found."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from checks.model.findings import Category, Level
from checks.model.judgements import Excused, Failed, Missing, Passed, Waiting
from checks.model.phrases import printable
from checks.model.results import CellResult
from checks.render import words
from checks.verdict.report import Report

_NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_TAGS: dict[type, str | None] = {
    Passed: None,
    Failed: "failure",
    Excused: "skipped",
    Missing: "error",
    Waiting: "error",
}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render_junit(report: Report) -> str:
    root = Element("testsuites", name="kvbot")
    suites = {"cells": map(_cell_case, report.cells), "review": _review_cases(report)}
    for name, cases in suites.items():
        suite = SubElement(root, "testsuite", name=name)
        suite.extend(list(cases))
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for attribute, tag in _COUNTS.items():
            element.set(attribute, str(len(element.findall(f".//testcase/{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _cell_case(cell: CellResult) -> Element:
    """A required cell that did not run is an error, because readers count a skip as green."""
    message = f"{words.result(cell)}: {cell.reason}"
    text = "\n\n".join(f"{f.test}: {f.error}\n{f.detail}".strip() for f in cell.failures)
    tag = _TAGS[type(cell.judgement)]
    case = _case(cell.id.partition("/")[0], cell.id, tag, message, text)
    case.set("time", str(cell.seconds))
    return case


def _review_cases(report: Report) -> Iterator[Element]:
    has_failed_cell = any(cell.is_blamed for cell in report.cells)
    for finding in report.findings:
        is_counted = finding.category is Category.FAILURE and has_failed_cell
        if finding.level is not Level.NOTE:
            tag = "failure" if finding.level is Level.ERROR and not is_counted else "skipped"
            yield _case(finding.rule, words.place(finding), tag, finding.message, finding.detail)
    for gap in words.gaps(report.gaps):
        yield _case("not-tested", words.headline(gap)[0], "error", gap, "")


def _case(group: str, name: str, tag: str | None, message: str, text: str) -> Element:
    case = Element("testcase", classname=_safe(group), name=_safe(name))
    if tag:
        SubElement(case, tag, message=_safe(message)).text = _safe(text)
    return case


def _safe(text: str) -> str:
    return _NOT_XML.sub("?", printable(text))
