"""What the rules about kvstore's semantics have in common."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator

from checks.analysis.arrays import Array
from checks.analysis.calls import StoreCall
from checks.analysis.file import PythonFile
from checks.analysis.python.guards import expects_an_error
from checks.analysis.python.signatures import Signature
from checks.analysis.python.values import Items, Values, constants
from checks.model import Category, Level
from checks.rules.rule import Fault, Rule, fault_at, new_faults

# What is wrong, in words that survive edits, and the message.
Complaint = tuple[str, str]
_TESTS_MISUSE = re.compile(r"invalid|ignore|illegal|wrong|bad_|error|fail|unknown|unsupported")


def is_deliberate(file: PythonFile, node: ast.AST) -> bool:
    """Misuse that raises is tested by catching; misuse that is silent, by a test named for it."""
    named_for_it = file.is_test and _TESTS_MISUSE.search(file.module.symbol(node).lower())
    return bool(named_for_it) or expects_an_error(file.module, node)


def call_rule(
    rule_id: str,
    level: Level,
    help: str,
    *checks: Callable[[PythonFile, StoreCall], Iterable[Complaint]],
) -> Rule:
    """A rule that gives each call on a store at most one complaint."""

    def check(file: PythonFile) -> Iterator[Fault]:
        for call in file.store_calls:
            # A call that does not fit its signature has a finding of its own.
            if Signature(call.definition).mismatch(call.arguments):
                continue
            complaint = next((c for each in checks for c in each(file, call)), None)
            if complaint and not is_deliberate(file, call.node):
                yield fault_at(file, call.node, f"{call.method}|{complaint[0]}", complaint[1])

    return Rule(rule_id, Category.API, level, help, new_faults(check))


def arrays_of(file: PythonFile, call: StoreCall, parameter: str) -> list[Array]:
    return file.arrays.forms(call.values(parameter)) or [Array()]


def written_items(values: Values) -> Items | None:
    """The one list or tuple, written out in full, that the values are."""
    match values:
        case (Items(ast.List(items) | ast.Tuple(items)) as only,):
            return None if any(isinstance(item, ast.Starred) for item in items) else only
    return None


def item_values(file: PythonFile, items: Items) -> list[Values]:
    nodes: list[ast.expr] = getattr(items.node, "elts", [])
    return [file.resolver.values(items.module, node) for node in nodes]


def certain_keys(file: PythonFile, call: StoreCall) -> list[object]:
    """The keys that every execution of the call uses; empty if that is not known."""
    values = call.values("key")
    items = written_items(values)
    each = [constants(item) or [] for item in (item_values(file, items) if items else [values])]
    return [options[0] for options in each] if all(len(options) == 1 for options in each) else []


def possible_keys(file: PythonFile, call: StoreCall) -> list[object] | None:
    values = call.values("key")
    flat = [
        v
        for value in values
        for v in (file.resolver.elements((value,)) if isinstance(value, Items) else (value,))
    ]
    return constants(tuple(flat))
