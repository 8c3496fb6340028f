"""Runs the rules on a change and turns their faults into findings."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from checks.analysis.python.source import Source
from checks.analysis.subject import Subject
from checks.change.patches import line_patch
from checks.model.findings import Basis, Category, Finding, Level
from checks.model.phrases import code, did_you_mean, printable
from checks.rules.projects import in_project
from checks.rules.rule import Fault, Fix, Rule

_IGNORE = re.compile(r"(?:#|//)\s*kvbot:\s*ignore\s*\[([^\]]*)\](.*)", re.IGNORECASE)


def apply_rules(subject: Subject, rules: Iterable[Rule]) -> Iterator[Finding]:
    if subject.is_opaque:
        return
    seen: Counter[tuple[str, str, str]] = Counter()
    for rule in rules:
        level = subject.config.level(rule.id, rule.level)
        faults = sorted(rule.check(subject), key=_place) if level else []
        for fault in faults if subject.scope.contains_mxnet else in_project(subject, rule, faults):
            assert level
            finding = _finding(
                subject, rule, fault, max(level, fault.at_most or level, key=list(Level).index)
            )
            key = (rule.id, fault.path, finding.identity)
            seen[key] += 1
            finding = replace(finding, identity=f"{finding.identity}|{seen[key]}")
            yield weigh_ignore(subject, finding)


def _place(fault: Fault) -> tuple[str, int]:
    return fault.path, fault.line or 0


def _finding(subject: Subject, rule: Rule, fault: Fault, level: Level) -> Finding:
    is_python = fault.path.endswith(".py")
    source = subject.head.project.source(fault.path) if is_python else None
    line = source.git_line(fault.line) if source and fault.line else fault.line
    # What a change lacks stays the same finding wherever in the file it is shown.
    symbol = "" if rule.category is Category.COVERAGE else fault.symbol
    finding = Finding(
        rule=rule.id,
        category=rule.category,
        level=level,
        path=fault.path,
        line=line,
        message=printable(fault.message),
        identity=printable(f"{symbol}|{fault.about}"),
        in_diff=line is not None and subject.change.shows_line(fault.path, line),
        is_fact=fault.is_fact,
    )
    if source and fault.fix and fault.fix.line == line and not source.error:
        return _with_fix(finding, subject.head.lines(fault.path), source, fault.fix)
    return finding


def _with_fix(finding: Finding, lines: list[bytes], source: Source, fix: Fix) -> Finding:
    old = source.lines[fix.line - 1].encode()
    new = old[: fix.start] + fix.text.encode() + old[fix.stop :]
    patch = line_patch(finding.path, lines, fix.line, lines[fix.line - 1].replace(old, new, 1))
    return replace(finding, patch=patch, replacement=new.decode()) if patch else finding


def measured_finding(
    subject: Subject, rule: str, path: str, line: int | None, message: str, identity: str
) -> Finding | None:
    """One about coverage that running the tests has shown. None if its rule is off."""
    if (level := subject.config.level(rule, Level.WARNING)) is None:
        return None
    finding = Finding(
        rule,
        Category.COVERAGE,
        level,
        path,
        line,
        printable(message),
        identity=printable(identity),
        in_diff=line is not None and subject.change.shows_line(path, line),
        evidence=Basis.MEASURED,
    )
    return weigh_ignore(subject, finding)


def weigh_ignore(subject: Subject, finding: Finding) -> Finding:
    """An ignored finding stays in the summary as a note, so a maintainer sees the reason."""
    if finding.line is None:
        return finding
    lines = subject.head.lines(finding.path)
    nearby = lines[finding.line - 1 : finding.line]
    above = lines[max(0, finding.line - 2) : finding.line - 1]
    nearby += [line for line in above if line.lstrip().startswith((b"#", b"//"))]
    for comment in filter(None, (_IGNORE.search(n.decode(errors="replace")) for n in nearby)):
        names = [name.strip().lower() for name in comment[1].split(",")]
        reason = comment[2].strip(" \t\r:-")
        if finding.rule in names and reason:
            message = f"{finding.message} Ignored here because: {code(reason)}."
            return replace(finding, level=Level.NOTE, message=message, patch=None, replacement=None)
        if finding.rule in names:
            hint = " The `kvbot: ignore` comment here needs a reason after its bracket."
        elif hint := "".join(did_you_mean(name, [finding.rule]) for name in names[:1]):
            hint = f" The `kvbot: ignore` comment here names {code(names[0])}.{hint}"
        finding = replace(finding, message=finding.message + hint)
    return finding
