"""Puts a plan, and the results of its cells, into a report."""

from collections.abc import Iterable
from dataclasses import replace

from checks.analysis.scope import Scope
from checks.model.results import CellResult
from checks.plan.planner import Plan
from checks.verdict.conclude import with_empty_checks_named
from checks.verdict.facts import Stakes
from checks.verdict.judge import unrun
from checks.verdict.report import Report


def with_plan(scope: Scope, report: Report, planned: Plan, results: Iterable[CellResult]) -> Report:
    """`results` are those of the runnable cells."""
    blocked = (unrun(b.cell, Stakes.of(scope, b.cell), b.why, b.reason) for b in planned.blocked)
    return replace(
        report,
        cells=with_empty_checks_named((*results, *blocked)),
        gaps=(*report.static_gaps, *planned.gaps),
        plan=planned.choices,
        unbuilt=scope.substantive.library.unbuilt if planned.gaps else (),
    )
