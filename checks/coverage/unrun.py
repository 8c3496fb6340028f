"""Offers the missing tests in a review that cannot try them."""

from dataclasses import replace

from checks.change.scope import Scope
from checks.execution.host import Host
from checks.execution.subjects import subject_of
from checks.model import Category, Report


def with_unrun_tests(scope: Scope, report: Report, host: Host, reason: str) -> Report:
    """For a review that will run nothing: offers the missing tests all the same, labelled."""
    if not any(finding.category is Category.COVERAGE for finding in report.findings):
        return report
    # Slow to import, and most static reviews do not get here.
    from checks.coverage import measure

    findings = measure.with_unrun_tests(subject_of(scope, host), report.findings, reason)
    return replace(report, findings=tuple(findings))
