"""The stages of a review, in order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from checks.analysis.scope import Scope
from checks.analysis.subject import Subject
from checks.change.diff import Change
from checks.config import FILE_NAME
from checks.config.loading import ConfigFile, load_config
from checks.execution.batch import Batch
from checks.execution.failures import failure_findings
from checks.execution.gpus import find_cards
from checks.execution.host import Host
from checks.execution.runtime import choose_wheel
from checks.execution.wheel import ensure_wheel_sources
from checks.matrix.plan import Hardware, Plan, affects_a_cell, not_run, plan_cells, unreached_edits
from checks.model import CellResult, Report, most_serious_first
from checks.phrases import code
from checks.rules.apply import apply_rules
from checks.rules.registry import RULE_IDS, RULES
from checks.textfiles import decode


def configure(change: Change, operator: ConfigFile | None, seed: int | None = None) -> Scope:
    """Settings come from the base branch and the operator, never from the change itself."""
    files = [operator] if operator else []
    if (content := change.target.read(FILE_NAME)) is not None:
        name = f"{FILE_NAME} at {change.target.sha[:10]}"
        files.insert(0, ConfigFile(name, decode(content, name)))
    config = load_config(files, RULE_IDS)
    if seed is not None:
        config = replace(config, tests=replace(config.tests, seed=seed))
    return Scope(change, config)


def review_statically(scope: Scope, host: Host) -> Report:
    wheel = cache(lambda: ensure_wheel_sources(host.cache, choose_wheel(scope)[0], host.progress))
    subject = Subject(scope, wheel)
    findings = most_serious_first(apply_rules(subject, RULES))
    notes = tuple(
        f"{code(path)} was not read: {why}."
        for path in subject.changed_paths
        if (why := subject.head.why_skipped(path))
    )
    unread = tuple(path for path in subject.changed_paths if subject.head.file(path) is None)
    applicable = scope.touches_kvstore or bool(findings) or affects_a_cell(scope)
    return Report(
        scope.change.base.sha,
        scope.change.head.sha,
        applicable,
        findings,
        notes=notes,
        unread=unread,
    )


def plan(scope: Scope, report: Report, only: Sequence[str] = ()) -> Plan:
    if not report.applicable:
        return Plan()
    cards = find_cards(scope.config)
    return plan_cells(scope, Hardware(len(cards.usable), cards.shortage), only)


def with_cells_waiting(scope: Scope, report: Report, planned: Plan, reason: str) -> Report:
    waiting = (replace(not_run(scope, c, reason), emulated=c.emulated) for c in planned.runnable)
    return replace(
        report, cells=(*waiting, *planned.settled), gaps=planned.gaps, plan=planned.choices
    )


def run_cells(
    scope: Scope, report: Report, planned: Plan, host: Host, kept: Mapping[str, CellResult]
) -> Report:
    """`kept` holds earlier results on this same change, which stand in for running those cells."""
    results = Batch(scope, host, [cell for cell in planned.runnable if cell.id not in kept]).run()
    by_id = {**kept, **{cell.id: cell for cell in results.cells}}
    cells = (*(by_id[cell.id] for cell in planned.runnable), *planned.settled)
    findings = (*report.static_findings, *results.findings, *failure_findings(scope, cells))
    return replace(
        report,
        findings=most_serious_first(findings),
        cells=cells,
        gaps=(*planned.gaps, *results.gaps, *unreached_edits(scope, planned.runnable, cells)),
        notes=(*report.notes, *planned.notes, *results.notes),
        plan=planned.choices,
    )
