"""The functions of kvstore's C++ that a change alters, each with the cases that would show it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from checks.analysis.cpp.cases import Cases, StoreCase
from checks.analysis.cpp.reach import Reach
from checks.analysis.cpp.syntax import CppFunction, Node, line_of, text, walk
from checks.analysis.edits import Edit
from checks.analysis.store_table import store_table
from checks.analysis.subject import Subject
from checks.change.diff import ChangedFile

# Each costs a search of all of kvstore for its callers.
MAX_FUNCTIONS = 100


@dataclass(frozen=True)
class ChangedFunction:
    """One altered function. `cases` is empty where nothing tells what reaches it.

    `line` is its first edited line, `weight` the size of its edits, and `callers` the names of all
    that lead to it, its own included. If it `is_out_of_reach`, none of the known cases gets there.
    """

    path: str
    name: str
    line: int
    weight: int
    cases: tuple[StoreCase, ...]
    callers: frozenset[str]
    is_out_of_reach: bool = False


def changed_functions(subject: Subject) -> list[ChangedFunction]:
    native = subject.head.resolver.native
    edited = {f: edits for f, edits in subject.behaviour.items() if f.new_path in native.files}
    if not edited:
        return []
    reach = Reach(native, store_table(subject.scope))
    found = (
        function for file, edits in edited.items() for function in _in(subject, reach, file, edits)
    )
    return list(islice(found, MAX_FUNCTIONS))


def _in(
    subject: Subject, reach: Reach, file: ChangedFile, edits: list[Edit]
) -> Iterator[ChangedFunction]:
    source, added = subject.head.cpp(file.path), subject.change.added_lines(file.path)
    before = subject.base.cpp(file.old_path)
    by_name: dict[str, list[Edit]] = {}
    for edit in edits:
        by_name.setdefault(edit.where, []).append(edit)
    twins: dict[tuple[str, str], list[CppFunction]] = {}
    for old in before.functions if before else ():
        twins.setdefault((old.owner, old.name), []).append(old)
    for function in source.functions if source else ():
        own = [e for e in by_name.get(function.name, ()) if e.lines.start in function.lines]
        if not own or function.body is None:
            continue
        # An edit is found by tokens, and may have slid over like ones that are old.
        lines = {line for edit in own for line in added.intersection(edit.lines) or edit.lines}
        cases = _showing(reach, function, twins.get((function.owner, function.name), []), lines)
        is_narrow = cases != reach.table.everything
        first = min(lines)
        yield ChangedFunction(
            file.path,
            function.name,
            next((line for line in range(first, function.lines.stop) if line in added), first),
            sum(len(edit.text) for edit in own),
            tuple(reach.table.listed(cases)) if is_narrow else (),
            frozenset(caller.name for caller in reach.leading_to(function)),
            is_out_of_reach=not cases,
        )


def _showing(reach: Reach, function: CppFunction, old: list[CppFunction], lines: set[int]) -> Cases:
    """The cases that get to the edited lines. Of a condition, those that it now sends elsewhere."""
    statements = [node for node in _statements(function) if line_of(node) in lines]
    is_heading_edited = line_of(function.node) in lines.difference(map(line_of, statements))
    if not statements or is_heading_edited:
        return reach.of_function(function)
    now = _conditions([function])
    earlier = _conditions(old)
    gone, come = earlier.keys() - now.keys(), now.keys() - earlier.keys()
    cases = 0
    for node in statements:
        here, condition = reach.of_node(function, node), node.child_by_field_name("condition")
        if len(gone) == len(come) == 1 and _key(condition) in come:
            first, second = reach.table.truth(earlier[min(gone)]), reach.table.truth(condition)
            here &= (first.holds & second.fails) | (first.fails & second.holds) or here
        elif not gone and _key(condition) in come:
            here &= reach.table.truth(condition).holds
        cases |= here
    return cases


def _statements(function: CppFunction) -> Iterator[Node]:
    for node in walk(function.body) if function.body else ():
        if node.type.endswith(("_statement", "declaration")) and node.type != "compound_statement":
            yield node


def _conditions(functions: list[CppFunction]) -> dict[str, Node | None]:
    tests = (node for f in functions for node in _statements(f) if node.type == "if_statement")
    return {_key(test): test for test in (node.child_by_field_name("condition") for node in tests)}


def _key(condition: Node | None) -> str:
    return "".join(text(condition).split())
