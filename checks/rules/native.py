"""Faults in kvstore's C++, each of a kind that MXNet has had."""

import re
from collections.abc import Iterator

from checks.analysis.cpp.syntax import (
    CppFile,
    CppFunction,
    Node,
    last_name,
    line_of,
    names_in,
    text,
)
from checks.analysis.subject import ResolvedCommit, Subject
from checks.change.commit import TOO_LARGE
from checks.model.findings import Category, Level
from checks.model.phrases import code, listing
from checks.rules.rule import Fault, Rule, new_faults_in

_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+")


def _unhandled_enumerators(subject: Subject) -> Iterator[Fault]:
    for path in subject.changed_native:
        file, before = subject.head.cpp(path), subject.base.cpp(subject.change.base_path(path))
        for name, items in file.enumerations.items() if file and before else ():
            assert before
            old = [last_name(item) for item in before.enumerations.get(name, [])]
            for added in (last_name(item) for item in items if last_name(item) not in old):
                yield from _left_out(subject.head, added, old)


def _left_out(side: ResolvedCommit, added: str, siblings: list[str]) -> Iterator[Fault]:
    """Where a sibling is tested for alone, though the two go together everywhere else."""
    files = side.resolver.native.files.values()
    handling = set(_tests_for(side, added))
    naming = {file.function_at(node) for file in files for node in file.named(added)}
    tested = {sibling: _tests_for(side, sibling) for sibling in siblings}
    twins = [name for name, tests in tested.items() if handling <= tests.keys()]
    if len(handling) < 2 or not twins:
        return
    for function, node in tested[twins[0]].items():
        if function not in naming and all(function in tested[twin] for twin in twins):
            others = listing(sorted({code(other.name) for other in handling}), limit=3)
            message = (
                f"{code(function.name)} does not handle the new {code(added)}. It tests for "
                f"{code(twins[0])}, and {others} test for both. Handle it here too."
            )
            yield Fault(function.file.path, line_of(node), added, message, function.name)


def _tests_for(side: ResolvedCommit, enumerator: str) -> dict[CppFunction, Node]:
    """The functions that have a branch for an enumerator, each with its first."""
    found: dict[CppFunction, Node] = {}
    for file in side.resolver.native.files.values():
        for node in file.named(enumerator):
            outer = (n for n in file.ancestors(node) if n.type != "qualified_identifier")
            user, function = next(outer), file.function_at(node)
            is_test = text(user.child_by_field_name("operator")) == "=="
            if function and (is_test or user.type == "case_statement"):
                found.setdefault(function, node)
    return found


def _variables_read(file: CppFile | None) -> set[str]:
    """Those whose name is a whole string, which is how code asks for one."""
    return (
        {value for value, _ in file.strings("_") if _VARIABLE.fullmatch(value)} if file else set()
    )


def _unread_variables(subject: Subject) -> Iterator[Fault]:
    files = [
        (subject.base.cpp(file.old_path), subject.head.cpp(file.new_path))
        for file in subject.scope.implementation
        if file in subject.files and "c_api" not in file.path
    ]
    moved = {name for old, new in files for name in _variables_read(new) - _variables_read(old)}
    for old, new in files:
        for name in sorted(_variables_read(old) - _variables_read(new) - moved):
            mentions = [node for _, node in new.strings(name)] if new else []
            if new and mentions:
                message = (
                    f"This file no longer reads {code(name)}, but this message still names it. "
                    "Setting it has no effect here. Read it again, or correct the message."
                )
                yield Fault(new.path, line_of(mentions[0]), name, message)
            elif not subject.head.resolver.native.defines_anywhere(name):
                yield from _still_documented(subject, name)


def _still_documented(subject: Subject, name: str) -> Iterator[Fault]:
    head, word = subject.change.head, re.compile(rf"\b{name}\b".encode())
    pages = [p for p in head.entries if p.startswith("docs/") and p.endswith((".md", ".rst"))]
    for path, content in head.sources(pages).items():
        if content is not TOO_LARGE and (found := word.search(content)):
            message = (
                f"Nothing reads {code(name)} after this change, but this page still describes it. "
                "Read it again, or correct the page."
            )
            yield Fault(path, content.count(b"\n", 0, found.start()) + 1, name, message)


def _uncompleted_callbacks(file: CppFile) -> Iterator[Fault]:
    for kind in file.named("CallbackOnComplete"):
        around = file.ancestors(kind)
        parameter = next((n for n in around[:4] if n.type == "parameter_declaration"), None)
        closure = next((n for n in around[:7] if n.type == "lambda_expression"), None)
        function = file.function_at(kind)
        if not (parameter and closure and function):
            continue
        name = text(parameter.child_by_field_name("declarator")).lstrip("& ")
        exits: list[Node] = []
        if _may_pass_by(closure.children[-1], name, exits):
            exits.append(closure.children[-1].children[-1])
        for leaving in exits[:1]:
            message = (
                f"This path leaves an engine callback without calling {code(name or 'on_complete')}"
                ". Whatever waits for its arrays then hangs. Call it before leaving."
            )
            yield Fault(file.path, line_of(leaving), name, message, function.name)


def _may_pass_by(node: Node, name: str, exits: list[Node], depth: int = 0) -> bool:
    """Whether a statement may end without using the name. Returns that do so go into `exits`."""
    field = node.child_by_field_name
    if depth > 50 or node.has_error:
        return False
    if node.type in ("compound_statement", "else_clause"):
        return all(_may_pass_by(inner, name, exits, depth + 1) for inner in node.named_children)
    if node.type == "if_statement" and name not in names_in(field("condition") or node):
        arms = (field("consequence"), field("alternative"))
        return True in [arm is None or _may_pass_by(arm, name, exits, depth + 1) for arm in arms]
    if name in (names := names_in(node)) or "FATAL" in names or node.type == "throw_statement":
        return False
    if node.type == "return_statement":
        exits.append(node)
    return node.type != "return_statement"


UNHANDLED_ENUMERATOR = Rule(
    "unhandled-enumerator",
    Category.HYGIENE,
    Level.WARNING,
    "A new enumerator is handled beside its sibling in some functions, and not in another.",
    _unhandled_enumerators,
)
UNREAD_VARIABLE = Rule(
    "unread-variable",
    Category.HYGIENE,
    Level.WARNING,
    "C++ stops reading an environment variable that a message or the docs still name.",
    _unread_variables,
)
UNCOMPLETED_CALLBACK = Rule(
    "uncompleted-callback",
    Category.HYGIENE,
    Level.WARNING,
    "An engine callback can return without being completed.",
    lambda subject: new_faults_in(
        subject, subject.changed_native, ResolvedCommit.cpp, _uncompleted_callbacks
    ),
)
