"""Divides a plan between a CPU runner and a GPU runner, and joins what they found."""

from collections.abc import Collection
from dataclasses import replace

from checks.model.cells import needs_gpu
from checks.model.findings import most_serious_first
from checks.model.judgements import Missing, Waiting
from checks.model.lines import LineState
from checks.model.results import CellResult
from checks.plan.planner import BlockedCell, Plan, lack
from checks.verdict.judge import still_unrun
from checks.verdict.report import Report


def gpu_plan(plan: Plan) -> Plan:
    """The cells that this machine's cards can really run. It lists the others with the reason."""
    too_large = (
        BlockedCell(cell, Missing.CANNOT_RUN, lack(cell, plan.hardware))
        for cell in plan.runnable
        if cell.emulated
    )
    return replace(
        plan,
        runnable=tuple(c for c in plan.runnable if needs_gpu(c.id) and not c.emulated),
        blocked=(*too_large, *(each for each in plan.blocked if needs_gpu(each.cell.id))),
        searches=(),
        is_for_cards=True,
    )


def with_gpu_cells_unrun(
    cpu: Report, wanted: Collection[CellResult], why: Missing | Waiting, reason: str
) -> Report:
    """The CPU runner's report, with the cells that were meant for a GPU runner marked not run."""
    unrun = (still_unrun(cell, why, reason) for cell in wanted)
    return joined(cpu, replace(cpu, cells=(*cpu.cells, *unrun)))


def joined(cpu: Report, gpu: Report) -> Report:
    """A failure under emulation stands: `kvstore/tests` may have concluded on it already."""
    cells = {cell.id: cell for cell in cpu.cells}
    # Only a GPU runner can see that the tests of a removed GPU cell still run in others.
    listed = {item.id for item in gpu.cells} | {choice.id for choice in gpu.plan}
    for cell in cpu.cells if gpu.plan else ():
        if needs_gpu(cell.id) and cell.id not in listed and not cell.is_blamed:
            del cells[cell.id]
    for cell in gpu.cells:
        if cell.id not in cells or not cells[cell.id].is_blamed:
            cells[cell.id] = cell
    findings = {finding.fingerprint: finding for finding in cpu.findings}
    added = (
        finding
        for finding in gpu.findings
        if finding.fingerprint not in findings
        or finding.level != findings[finding.fingerprint].level
    )
    choices = {choice.id: choice for choice in cpu.plan}
    choices |= {choice.id: choice for choice in gpu.plan if needs_gpu(choice.id)}
    on_cards = {(line.path, line.line): line for line in gpu.lines}
    lines = (
        on_cards.get((line.path, line.line), line) if line.state is LineState.ELSEWHERE else line
        for line in cpu.lines
    )
    return replace(
        cpu,
        lines=tuple(lines),
        findings=most_serious_first((*cpu.findings, *added)),
        cells=tuple(cells.values()),
        gaps=tuple(dict.fromkeys((*cpu.gaps, *gpu.gaps))),
        notes=tuple(dict.fromkeys((*cpu.notes, *gpu.notes))),
        plan=tuple(choices.values()),
    )
