"""Calls from Python into MXNet's library that its C API does not declare."""

import ast
from collections.abc import Iterator

from checks.analysis.file import PythonFile
from checks.analysis.python.guards import Expected, expectation, is_probed
from checks.analysis.python.module import last_name
from checks.model.findings import Category, Level
from checks.model.phrases import code, count, nearest
from checks.rules.rule import Fault, Rule, fault_at, new_faults


def _check(file: PythonFile) -> Iterator[Fault]:
    module, native = file.module, file.resolver.native
    for node in module.all(ast.Attribute):
        if last_name(node.value) != "_LIB" or not node.attr.startswith("MX"):
            continue
        if not native.has_c_api or is_probed(module, node.attr):
            continue
        if counts := native.argument_counts(node.attr):
            yield from _wrong_count(file, node, counts)
        elif expectation(
            module, node, "AttributeError"
        ) is Expected.NO and not native.defines_anywhere(node.attr):
            meant = nearest(node.attr, native.declared_entry_points or (), cutoff=0.9)
            advice = f"Did you mean {code(meant)}?" if meant else "Declare it there, and define it."
            message = (
                f"The library has no entry point {code(node.attr)}. `include/mxnet/c_api.h` does "
                f"not declare it. {advice}"
            )
            yield fault_at(file, node, node.attr, message)


def _wrong_count(file: PythonFile, node: ast.Attribute, counts: set[int]) -> Iterator[Fault]:
    call = file.module.parent(node)
    if not isinstance(call, ast.Call) or call.func is not node:
        return
    if len(call.args) not in counts and not any(isinstance(a, ast.Starred) for a in call.args):
        message = (
            f"{code(node.attr)} takes {count(max(counts), 'argument')} and gets {len(call.args)}. "
            "ctypes does not check that, so the library reads garbage. Make the call match "
            "the C API."
        )
        yield fault_at(file, node, f"{node.attr}|count", message)


ENTRY_POINT = Rule(
    "entry-point",
    Category.API,
    Level.ERROR,
    "Python calls a library function that no C source declares, or with another argument count.",
    new_faults(_check),
)
