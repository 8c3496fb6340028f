"""Chooses between the head and the merge, and carries findings from one's lines to the other's."""

from dataclasses import replace

from checks.analysis.scope import Scope
from checks.change.diff import Change
from checks.change.gitdir import MERGING_GIT
from checks.change.merge import MergedChange, NoMerge, merged
from checks.change.patches import unified_patch
from checks.config.library import Supplier
from checks.coverage.generation.placement import with_test
from checks.model.behaviours import CoverageMap, UnrunLines
from checks.model.findings import Finding, most_serious_first
from checks.verdict.report import Report

_WHY_NOT = {
    NoMerge.CONFLICT: "the two conflict. Merge or rebase to have the result tested",
    NoMerge.ALREADY_MERGED: "that tip has all of the change already",
    NoMerge.OLD_GIT: "merging needs git {}.{} or newer".format(*MERGING_GIT),
    NoMerge.UNWRITABLE: "the clone is read-only, so no merge can be written",
}


def scope_to_test(scope: Scope) -> tuple[Scope, tuple[str, ...]]:
    """With a note, unless the head is all that there is to test or the setting says so."""
    change, tip = scope.change, f"the base branch's tip, `{scope.change.target.sha[:10]}`"
    if not scope.config.tests.merge or (found := merged(change)) is change:
        return scope, ()
    if isinstance(found, NoMerge):
        why = _WHY_NOT[found]
    elif scope.library.supplier is Supplier.PREBUILT:
        why = "the library was built for the head"
    else:
        said = f"The cells ran on the merge of the head into {tip}, and are compared with that tip."
        return Scope(found, scope.config), (said,)
    return scope, (f"The cells ran on the head, and not on its merge into {tip}: {why}.",)


def in_merge(change: Change, static: Report) -> Report:
    if not isinstance(change, MergedChange):
        return replace(static, merge="")
    places = (change.place_in_merge(f.path, f.line) for f in static.findings)
    moved = zip(static.findings, places, strict=True)
    # A fingerprint holds the path, so a finding in a file that the tip renamed stays as it is.
    findings = (replace(f, line=line) if path == f.path else f for f, (path, line) in moved)
    return replace(static, findings=tuple(findings), merge=change.head.sha)


def at_head(change: Change, report: Report, static: Report) -> Report:
    """`static` is the report as it was before `in_merge`."""
    if not isinstance(change, MergedChange):
        return report
    known = {finding.fingerprint: finding for finding in static.findings}
    findings = (_finding_at_head(change, f, known.get(f.fingerprint)) for f in report.findings)
    coverage = report.coverage and _map_at_head(change, report.coverage)
    places = (change.place_at_head(line.path, line.line) for line in report.lines)
    moved = zip(report.lines, places, strict=True)
    lines = tuple(replace(own, path=path, line=line) for own, (path, line) in moved if line)
    return replace(report, findings=most_serious_first(findings), coverage=coverage, lines=lines)


def _finding_at_head(change: MergedChange, finding: Finding, static: Finding | None) -> Finding:
    origin = change.origin
    if static:
        finding = replace(finding, path=static.path, line=static.line, in_diff=static.in_diff)
    else:
        path, line = change.place_at_head(finding.path, finding.line)
        is_shown = finding.in_diff and line is not None and origin.shows_line(path, line)
        finding = replace(finding, path=path, line=line, in_diff=is_shown)
    test = finding.test
    if test and (content := origin.head.read(test.path)) != change.head.read(test.path):
        patch = unified_patch(test.path, content, with_test(content, test))
        return replace(finding, patch=patch, replacement=None)
    return finding


def _map_at_head(change: MergedChange, coverage: CoverageMap) -> CoverageMap:
    def moved(unrun: UnrunLines) -> UnrunLines:
        places = [change.place_at_head(unrun.path, line) for line in unrun.lines]
        return UnrunLines(places[0][0], tuple(sorted({line for _, line in places if line})))

    lines = coverage.unrun_lines and tuple(map(moved, coverage.unrun_lines))
    return replace(coverage, unrun_lines=lines)
