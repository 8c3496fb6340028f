"""Which tests of a file concern kvstore, and where they check something."""

import ast
import re
from collections.abc import Iterator

from checks.analysis.file import PythonFile
from checks.analysis.python.module import FunctionNode, last_name
from checks.analysis.python.values import Function
from checks.analysis.usage.signs import names_kvstore

CHECK_NAME = re.compile(
    r"_?(assert|check|verify|expect|compare|validate|fail$|raises$|same$|warns$)", re.I
)


def concerns_kvstore(file: PythonFile, node: ast.AST) -> bool:
    """In a file of general tests, only those that use a store are the bot's business."""
    if file.is_cell or "kvstore" in file.module.path.lower():
        return True
    module = file.module
    outer = [n for n in (node, *dict(module.ancestors(node))) if isinstance(n, FunctionNode)]
    lines = file.suite.lines(outer[-1]) if outer else ()
    return names_kvstore("", "\n".join(module.source.lines[n - 1] for n in lines).encode())


def kvstore_tests(file: PythonFile) -> list[FunctionNode]:
    return (
        [test for test in file.suite.tests if concerns_kvstore(file, test)] if file.is_test else []
    )


def cannot_fail(node: ast.Assert) -> bool:
    always_true = isinstance(node.test, ast.Constant) and bool(node.test.value)
    return always_true or (isinstance(node.test, ast.Tuple) and bool(node.test.elts))


def is_check(file: PythonFile, node: ast.AST) -> bool:
    """An assertion, or a call of one that is defined outside this file."""
    if isinstance(node, ast.Assert):
        return not cannot_fail(node)
    if isinstance(node, ast.Raise):
        return "skip" not in last_name(node.exc or node).lower()
    if not isinstance(node, ast.Call):
        return False
    functions = [value for value in file.values(node.func) if isinstance(value, Function)]
    if functions and all(function.module is file.module for function in functions):
        return False
    # A helper from another test file may check anything.
    is_helper = any(not file.resolver.project.in_package(f.module.path) for f in functions)
    return is_helper or bool(CHECK_NAME.match(last_name(node)))


def checks_in(file: PythonFile, test: ast.AST) -> list[ast.AST]:
    return [node for node in file.suite.nodes(test) if is_check(file, node)]


def checks_under(file: PythonFile, block: list[ast.stmt]) -> Iterator[ast.AST]:
    """The checks in some statements, where a call of a helper that checks counts as one."""
    file.module.index_everything()
    for node in (node for statement in block for node in ast.walk(statement)):
        if isinstance(node, ast.Assert | ast.Raise | ast.Call):
            callees = file.values(node.func) if isinstance(node, ast.Call) else ()
            local = (c for c in callees if isinstance(c, Function) and c.module is file.module)
            if is_check(file, node) or any(checks_in(file, callee.node) for callee in local):
                yield node
