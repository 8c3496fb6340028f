"""The result of a review."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Self

from checks.model.behaviours import CoverageMap
from checks.model.cells import Choice
from checks.model.findings import Basis, Category, Finding, Level
from checks.model.results import CellResult
from checks.model.stored import Stored

SCHEMA = 1


class Verdict(StrEnum):
    """The overall result of a review."""

    PASSED = "passed"
    FAILED = "failed"
    INCOMPLETE = "incomplete"
    NOT_APPLICABLE = "not_applicable"


@dataclass(frozen=True)
class Report(Stored):
    """The result of a review: its findings, cell results and coverage.

    `gaps` say what the change needs that no cell covered. `notes` never affect the verdict.
    `unread` are the Python files that rules could not look into, and `static_gaps` those of the
    gaps that reading left. A change that `is_indirect` touches only what kvstore stands on, and
    `untested` is the C++ of that kind which no build covered. `merge` is the commit that the cells
    ran on, if that was not the head. `on_wheel` is false when the library is not a wheel's.
    `quarantine` is the list under which the cells ran, and `unbuilt` the C++ that they lacked.
    A review of a clone's checked-out commit `leaves_out_edits` if the working tree has any.
    A plan gives the `expected_seconds` that its cells will take.
    """

    base: str
    head: str
    applicable: bool
    findings: tuple[Finding, ...] = ()
    cells: tuple[CellResult, ...] = ()
    gaps: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    plan: tuple[Choice, ...] = ()
    coverage: CoverageMap | None = None
    static_gaps: tuple[str, ...] = ()
    is_indirect: bool = False
    untested: tuple[str, ...] = ()
    merge: str = ""
    on_wheel: bool = True
    quarantine: tuple[str, ...] = ()
    unbuilt: tuple[str, ...] = ()
    leaves_out_edits: bool = False
    expected_seconds: int = 0

    @property
    def static_findings(self) -> tuple[Finding, ...]:
        return tuple(f for f in self.findings if f.evidence is Basis.STATIC)

    @property
    def failures(self) -> tuple[Finding, ...]:
        return tuple(f for f in self.findings if f.category is Category.FAILURE)

    @property
    def verdict(self) -> Verdict:
        if not self.applicable:
            return Verdict.NOT_APPLICABLE
        has_error = any(finding.level is Level.ERROR for finding in self.findings)
        if has_error or any(cell.is_blamed for cell in self.cells):
            return Verdict.FAILED
        if self.gaps or any(cell.is_missing for cell in self.cells):
            return Verdict.INCOMPLETE
        return Verdict.PASSED

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "base": self.base,
            "head": self.head,
            "verdict": self.verdict.value,
            "findings": [asdict(finding) for finding in self.findings],
            "cells": [asdict(cell) for cell in self.cells],
            "gaps": list(self.gaps),
            "notes": list(self.notes),
            "unread": list(self.unread),
            "plan": [asdict(choice) for choice in self.plan],
            "coverage": self.coverage and asdict(self.coverage),
            "static_gaps": list(self.static_gaps),
            "is_indirect": self.is_indirect,
            "untested": list(self.untested),
            "merge": self.merge,
            "on_wheel": self.on_wheel,
            "quarantine": list(self.quarantine),
            "unbuilt": list(self.unbuilt),
            "leaves_out_edits": self.leaves_out_edits,
            "expected_seconds": self.expected_seconds,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return super().from_json({**data, "applicable": data["verdict"] != Verdict.NOT_APPLICABLE})
