"""kvstore's variables, when nothing reads them, they cannot be parsed, or they come too late."""

import ast
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import partial

from checks.analysis.environment import VariableWrite, settings
from checks.analysis.file import PythonFile
from checks.analysis.python.module import LOOPS, position
from checks.analysis.python.values import constants
from checks.analysis.subject import Subject
from checks.model.findings import Category, Level
from checks.model.phrases import code, listing
from checks.mxnet.facts import INTEGER_VARIABLE_SUFFIXES, OPERATIONS, VARIABLE_PREFIX
from checks.rules.misuse import is_deliberate
from checks.rules.rule import Fault, Rule, fault_at, new_faults

# How alike two names must be for one to count as a slip for the other.
_SLIP = 0.9
_PYTHON_READS = r"(getenv\(|environ\.get\(|(?<!del os\.)environ\[)"


def _is_for_kvstore(subject: Subject, name: str) -> bool:
    """Beyond upstream's prefix, kvstore's C++ shows it by reading the name, or one very like it."""
    natives = (side.resolver.native for side in (subject.head, subject.base))
    return name.startswith(VARIABLE_PREFIX) or any(
        get_close_matches(name, native.quoted_names, cutoff=_SLIP)
        and native.has_own_sources
        and get_close_matches(name, native.variables, cutoff=_SLIP)
        for native in natives
    )


def _check(subject: Subject, file: PythonFile) -> Iterator[Fault]:
    if not (subject.scope.contains_mxnet or VARIABLE_PREFIX in file.module.source.text):
        return
    for setting in settings(file):
        if (
            setting.value
            and _is_for_kvstore(subject, setting.name)
            and not is_deliberate(file, setting.node)
        ):
            for key, check in _CHECKS.items():
                if message := check(file, setting):
                    yield fault_at(file, setting.node, f"{setting.name}|{key}", message)
                    break


def _unread(file: PythonFile, setting: VariableWrite) -> str | None:
    native, name = file.resolver.native, setting.name
    read_in_python = rf"{_PYTHON_READS}\s*['\"]{re.escape(name)}['\"](?!\]\s*=[^=])"
    if native.may_read(name) or file.resolver.project.mentions(name, read_in_python):
        return None
    stems = {known.removeprefix(VARIABLE_PREFIX): known for known in native.variables}
    close = get_close_matches(name.removeprefix(VARIABLE_PREFIX), sorted(stems), n=2)
    options = listing([code(stems[stem]) for stem in close], last="or")
    return f"Nothing reads {code(name)}. Setting it has no effect. " + (
        f"Did you mean {options}?" if close else "Remove it."
    )


def _unparsable(file: PythonFile, setting: VariableWrite) -> str | None:
    assert setting.value
    variable = file.resolver.native.variables.get(setting.name)
    from_source = variable is not None and bool(variable.default)
    if not (
        variable.integer_default is not None
        if variable and from_source
        else setting.name.startswith(VARIABLE_PREFIX)
        and setting.name.endswith(INTEGER_VARIABLE_SUFFIXES)
    ):
        return None
    for value in constants(file.values(setting.value)) or ():
        if isinstance(value, str) and not re.fullmatch(r"\s*([-+]?\d+)?\s*", value):
            return (
                f"An integer is needed for {code(setting.name)}. With {code(repr(value))}, "
                "creating a store raises. Write plain digits."
            )
    return None


def _late(file: PythonFile, setting: VariableWrite) -> str | None:
    """kvstore reads most of its variables when a store is created."""
    module, variable = file.module, file.resolver.native.variables.get(setting.name)
    if variable.is_read_late if variable else not setting.name.startswith(VARIABLE_PREFIX):
        return None
    if setting.scoped or any(
        isinstance(node, LOOPS) for node, _ in module.ancestors(setting.node, local=True)
    ):
        return None
    later = [
        n
        for n in module.namespace(module.owner(setting.node)).nodes
        if isinstance(n, ast.Call) and position(n) > position(setting.node)
    ]
    for call in file.store_calls:
        origin = call.stores[0].origin
        made = origin.node if origin and origin.module is module and len(call.stores) == 1 else None
        if made and call.node in later and module.runs_before(made, setting.node):
            creates_later = any(
                file.resolver.stores.is_store(v) for node in later for v in file.values(node)
            )
            is_first = all(
                s.name != setting.name or position(s.node) >= position(setting.node)
                for s in settings(file)
            )
            if is_first and not creates_later and call.method in OPERATIONS:
                return (
                    f"The store never sees {code(setting.name)}. It read its variables when line "
                    f"{position(made)[0]} created it. Set this before that line."
                )
    return None


# The keys are in the fingerprints of posted comments, so they stay as they are.
_CHECKS = {"Nothing read": _unread, "An integer i": _unparsable, "The store ne": _late}

STORE_VARIABLE = Rule(
    "store-variable",
    Category.API,
    Level.WARNING,
    "A variable of kvstore's is never read, not a valid integer, or set too late.",
    lambda subject: new_faults(partial(_check, subject))(subject),
)
