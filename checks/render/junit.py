"""A report as JUnit XML: a suite of cells, and one of what the review itself found."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

from checks.model.findings import Category, Level
from checks.model.judgements import Excused, Failed, Missing, Passed, Waiting
from checks.model.results import CellResult
from checks.render import words
from checks.render.xml import xml_document, xml_text
from checks.verdict.report import Report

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
    return xml_document(root)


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
    case = Element("testcase", classname=xml_text(group), name=xml_text(name))
    if tag:
        SubElement(case, tag, message=xml_text(message)).text = xml_text(text)
    return case
