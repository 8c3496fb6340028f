"""Rules about a store's method itself, whatever the state of the store."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator

from checks.analysis.calls import StoreCall
from checks.analysis.file import PythonFile
from checks.analysis.python.guards import expects_an_error
from checks.analysis.python.signatures import Signature
from checks.model.findings import Category, Level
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
