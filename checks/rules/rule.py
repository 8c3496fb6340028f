"""What a rule is, and how one reads a change."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TypeVar

from checks.analysis.file import PythonFile
from checks.analysis.python.values import Importable, Instance, Value
from checks.analysis.subject import ResolvedCommit, Subject
from checks.model.findings import Category, Level

File = TypeVar("File")


class Domain(Enum):
    """What a rule knows about: MXNet's stores, or any Python."""

    STORES = auto()
    PYTHON = auto()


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
    at the base. With `is_in_mxnet`, a rule about any Python judged by a definition of MXNet's.
    """

    path: str
    line: int | None
    about: str
    message: str
    symbol: str = ""
    fix: Fix | None = None
    at_most: Level | None = None
    is_fact: bool = False
    is_in_mxnet: bool = False


@dataclass(frozen=True)
class Rule:
    """A static rule: its id, level and help text, and the function that finds its faults."""

    id: str
    category: Category
    level: Level
    help: str
    check: Callable[[Subject], Iterable[Fault]]
    domain: Domain = Domain.STORES


FileCheck = Callable[[PythonFile], Iterable[Fault]]


def fault_at(
    file: PythonFile, node: ast.AST, about: str, message: str, fix: Fix | None = None
) -> Fault:
    # A chained attribute may sit lines below the start of its expression.
    line = node.end_lineno if isinstance(node, ast.Attribute) else getattr(node, "lineno", None)
    return Fault(file.module.path, line, about, message, file.module.symbol(node), fix)


def judged_by(file: PythonFile, definition: Value, fault: Fault) -> Fault:
    """The fault, marked if the module, class or function that shows it is one of MXNet's."""
    definition = definition.of if isinstance(definition, Instance) else definition
    module = getattr(definition, "module", None)
    path = f"{definition.stem}/" if isinstance(definition, Importable) else module and module.path
    return replace(fault, is_in_mxnet=file.resolver.project.in_package(path or ""))


def new_faults(
    check: FileCheck, untouched_too: bool = True
) -> Callable[[Subject], Iterator[Fault]]:
    """Report what a check finds in a Python file of the head and did not find in it at the base."""
    return lambda subject: new_faults_in(
        subject,
        subject.paths if untouched_too else subject.changed_paths,
        ResolvedCommit.file,
        check,
    )


def new_faults_in(
    subject: Subject,
    paths: Iterable[str],
    read: Callable[[ResolvedCommit, str | None], File | None],
    check: Callable[[File], Iterable[Fault]],
) -> Iterator[Fault]:
    """The same for any language. `read` gives a side's file, or None if it cannot."""
    for path in paths:
        file = read(subject.head, path)
        if file is None or not (faults := list(dict.fromkeys(check(file)))):
            continue
        added, old_path = subject.change.added_lines(path), subject.change.base_path(path)
        before = read(subject.base, old_path)
        if before is None and old_path:
            # The base's version cannot be read, so only what was just written is known to be new.
            yield from (fault for fault in faults if fault.line in added)
        else:
            yield from _not_among(faults, () if before is None else check(before), added)


def python_rule(rule_id: str, help: str, check: Callable[[Subject], Iterable[Fault]]) -> Rule:
    """A rule about any Python, whose faults raise when the code runs."""
    return Rule(rule_id, Category.API, Level.ERROR, help, check, Domain.PYTHON)


def hygiene_rule(rule_id: str, help: str, check: FileCheck) -> Rule:
    return Rule(
        rule_id, Category.HYGIENE, Level.WARNING, help, new_faults(check, untouched_too=False)
    )


def _not_among(faults: list[Fault], earlier: Iterable[Fault], added: Set[int]) -> Iterator[Fault]:
    old = Counter((fault.about, fault.symbol) for fault in dict.fromkeys(earlier))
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
