"""Offers the missing tests in a review that cannot try them."""

from dataclasses import replace

from checks.analysis.scope import Scope
from checks.host.machine import Host
from checks.host.subjects import subject_of
from checks.model.findings import Category
from checks.verdict.report import Report


def with_unrun_tests(scope: Scope, report: Report, host: Host, reason: str) -> Report:
    """For a review that will run nothing: offers the missing tests all the same, labelled."""
    if not any(finding.category is Category.COVERAGE for finding in report.findings):
        return report
    # Slow to import, and most static reviews do not get here.
    from checks.coverage import measure

    findings = measure.with_unrun_tests(subject_of(scope, host), report.findings, reason)
    return replace(report, findings=tuple(findings))
