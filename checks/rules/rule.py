"""What a rule is, and the two ways in which one reads a change."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from checks.analysis.file import PythonFile
from checks.analysis.subject import Subject
from checks.model import Category, Level


@dataclass(frozen=True)
class Fix:
    """A replacement for some text on one line.

    Columns count UTF-8 bytes, as in `ast`.
    """

    line: int
    start: int
    stop: int
    text: str


@dataclass(frozen=True)
class Fault:
    """Something wrong that a rule found, before it becomes a finding.

    `about` says what is wrong in words that survive edits, so that the same fault can be recognised
    at the base.
    """

    path: str
    line: int | None
    about: str
    message: str
    symbol: str = ""
    fix: Fix | None = None
    at_most: Level | None = None
    is_fact: bool = False


@dataclass(frozen=True)
class Rule:
    """A static rule: its id, level and help text, and the function that finds its faults."""

    id: str
    category: Category
    level: Level
    help: str
    check: Callable[[Subject], Iterable[Fault]]


FileCheck = Callable[[PythonFile], Iterable[Fault]]


def fault_at(
    file: PythonFile, node: ast.AST, about: str, message: str, fix: Fix | None = None
) -> Fault:
    # A chained attribute may sit lines below the start of its expression.
    line = node.end_lineno if isinstance(node, ast.Attribute) else getattr(node, "lineno", None)
    return Fault(file.module.path, line, about, message, file.module.symbol(node), fix)


def new_faults(
    check: FileCheck, untouched_too: bool = True
) -> Callable[[Subject], Iterator[Fault]]:
    """Report what a check finds in a file of the head and did not find in it at the base."""

    def run(subject: Subject) -> Iterator[Fault]:
        for path in subject.paths if untouched_too else subject.changed_paths:
            file = subject.head.file(path)
            if file and (faults := list(dict.fromkeys(check(file)))):
                yield from _not_at_base(subject, path, faults, check)

    return run


def hygiene_rule(rule_id: str, help: str, check: FileCheck) -> Rule:
    return Rule(
        rule_id, Category.HYGIENE, Level.WARNING, help, new_faults(check, untouched_too=False)
    )


def _not_at_base(
    subject: Subject, path: str, faults: list[Fault], check: FileCheck
) -> Iterator[Fault]:
    added = subject.change.added_lines(path)
    before = subject.before(path)
    if before is None and subject.change.base_path(path):
        # The base's version cannot be read, so only what was just written is known to be new.
        yield from (fault for fault in faults if fault.line in added)
        return
    old = (
        Counter((f.about, f.symbol) for f in dict.fromkeys(check(before))) if before else Counter()
    )
    unmatched = []
    # Old faults are matched to untouched lines first, and within their function before across.
    for fault in sorted(faults, key=lambda fault: fault.line in added):
        if old[fault.about, fault.symbol]:
            old[fault.about, fault.symbol] -= 1
        else:
            unmatched.append(fault)
    moved = Counter(about for about, _ in old.elements())
    for fault in unmatched:
        if moved[fault.about]:
            moved[fault.about] -= 1
        else:
            yield fault
