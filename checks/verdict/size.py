"""Holds a report to the size that a server stores."""

import json
from dataclasses import replace

from checks.model.errors import RunnerError
from checks.verdict.document import to_json
from checks.verdict.report import Report

MAX_REPORT_BYTES = 8 * 2**20


def within_limit(report: Report) -> Report:
    """Findings are in order of seriousness, so dropping the last ones keeps the verdict."""
    for most in (None, 200, 20):
        cells = tuple(replace(cell, failures=cell.failures[:most]) for cell in report.cells)
        note = f"The report was too large: it keeps {most} findings, lines, and failures a cell."
        notes = (note, *report.notes) if most else report.notes
        smaller = replace(report, cells=cells, findings=report.findings[:most], notes=notes)
        smaller = replace(smaller, lines=report.lines[:most])
        if len(json.dumps(to_json(smaller))) <= MAX_REPORT_BYTES:
            return smaller
    raise RunnerError(f"The report is over {MAX_REPORT_BYTES >> 20} MB. Use `kvbot review`.")
