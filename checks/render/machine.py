"""A report for other programs: JSON, SARIF, and GitHub Actions' annotations."""

import json
from urllib.parse import quote

from checks.model.behaviours import CoverageMap
from checks.model.findings import Finding, Level
from checks.model.phrases import printable
from checks.render import words
from checks.rules.registry import HELP
from checks.verdict.conclude import Verdict
from checks.verdict.document import SCHEMA, to_json
from checks.verdict.report import Report

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# Code scanning reads only the second.
_FINGERPRINTS = ("kvbot/v1", "primaryLocationLineHash")
_ACTIONS_COMMANDS = {Level.ERROR: "error", Level.WARNING: "warning", Level.NOTE: "notice"}


def render_json(report: Report) -> str:
    return json.dumps(to_json(report), indent=2) + "\n"


def render_map_json(commit: str, coverage: CoverageMap) -> str:
    document = {"schema": SCHEMA, "head": commit, "coverage": to_json(coverage)}
    return json.dumps(document, indent=2) + "\n"


def render_sarif(report: Report) -> str:
    rules = {finding.rule: _sarif_rule(finding) for finding in report.findings}
    invocation = {
        "executionSuccessful": report.verdict is not Verdict.INCOMPLETE,
        "toolExecutionNotifications": [
            {"level": "warning", "message": {"text": _sarif_text(text)}}
            for text in _not_run(report)
        ],
    }
    run = {
        "tool": {"driver": {"name": "kvbot", "rules": list(rules.values())}},
        "invocations": [invocation],
        "results": [_sarif_result(finding) for finding in report.findings],
    }
    document = {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}
    return json.dumps(document, indent=2) + "\n"


def _sarif_rule(finding: Finding) -> dict[str, object]:
    help_text = _sarif_text(HELP.get(finding.rule, finding.rule))
    return {
        "id": finding.rule,
        "shortDescription": {"text": words.headline(help_text)[0]},
        "fullDescription": {"text": help_text},
        "help": {"text": help_text},
        "properties": {"tags": [finding.category]},
    }


def _sarif_result(finding: Finding) -> dict[str, object]:
    place = {
        "artifactLocation": {"uri": quote(finding.path, errors="surrogateescape")},
        # Code scanning requires a region, even of a finding about a whole file.
        "region": {"startLine": finding.line or 1},
    }
    return {
        "ruleId": finding.rule,
        "level": finding.level,
        "message": {"text": _sarif_text(finding.message)},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": dict.fromkeys(_FINGERPRINTS, finding.fingerprint),
    }


def _sarif_text(text: str) -> str:
    """In a SARIF message, square brackets would make a link."""
    return printable(text).replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")


def render_actions(report: Report) -> str:
    lines = []
    for finding in report.findings:
        properties = {"file": finding.path, "line": finding.line, "title": finding.rule}
        listed = ",".join(
            f"{name}={_property(value)}" for name, value in properties.items() if value
        )
        lines.append(f"::{_ACTIONS_COMMANDS[finding.level]} {listed}::{_data(finding.message)}")
    lines += [f"::warning title=Not run::{_data(text)}" for text in _not_run(report)]
    return "\n".join([*lines, words.verdict_line(report)]) + "\n"


def _not_run(report: Report) -> list[str]:
    return [
        *words.gaps(report.gaps),
        *(f"{cell.id}: {cell.reason}" for cell in report.cells if cell.is_missing),
    ]


def _data(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")


def _property(value: object) -> str:
    return _data(str(value)).replace(":", "%3A").replace(",", "%2C")
