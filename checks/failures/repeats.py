"""Keeps a report from showing one generated test twice."""

from dataclasses import replace

from checks.model.findings import Finding
from checks.model.phrases import code
from checks.verdict.report import Report


def with_each_test_once(report: Report) -> Report:
    """The most serious finding shows the test. The others keep their patch, and point to it."""
    first: dict[tuple[str, str], Finding] = {}

    def once(finding: Finding) -> Finding:
        test = finding.test
        shown = first.setdefault((test.path, test.source), finding) if test else finding
        if shown is finding:
            return finding
        place = code(f"{shown.path}:{shown.line}" if shown.line else shown.path)
        message = f"{finding.message} The test is shown with the {shown.level} at {place}."
        return replace(finding, message=message, test=None, replacement=None)

    return replace(report, findings=tuple(map(once, report.findings)))
