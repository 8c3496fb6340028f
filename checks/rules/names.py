"""Names that are not defined, found by pyflakes and by following star imports."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator

from pyflakes import checker, messages

from checks.analysis.file import PythonFile
from checks.analysis.python.dynamic import is_made_builtin
from checks.analysis.python.guards import Expected, expectation, is_probed, is_version_guarded
from checks.analysis.python.module import STAR, position
from checks.analysis.python.values import Importable
from checks.model.phrases import code, count, nearest
from checks.rules.rule import Fault, fault_at, new_faults, python_rule

_PYTHON2_BUILTINS = frozenset(
    {"basestring", "unicode", "long", "xrange", "raw_input", "reduce", "file", "unichr", "cmp"}
    | {"execfile", "reload", "buffer"}
)
_UNDEFINED = (messages.UndefinedName, messages.UndefinedLocal, messages.ImportStarUsage)
# Errors that Python's compiler finds and its parser does not.
_MISPLACED = (
    messages.ReturnOutsideFunction,
    messages.YieldOutsideFunction,
    messages.ContinueOutsideLoop,
    messages.BreakOutsideLoop,
    messages.DuplicateArgument,
    messages.DefaultExceptNotLast,
    messages.LateFutureImport,
)


def _undefined_names(file: PythonFile) -> Iterator[Fault]:
    module = file.module
    if "globals()[" in module.source.text:
        return
    by_place = {(position(name), name.id): name for name in module.all(ast.Name)}
    uses: dict[str, list[ast.Name]] = {}
    for report in checker.Checker(module.tree, module.path).messages:
        if isinstance(report, _MISPLACED):
            said = report.message % report.message_args
            message = f"This file does not compile. Python rejects {code(said)}. Fix this line."
            yield Fault(module.path, report.lineno, said, message)
        elif isinstance(report, _UNDEFINED):
            node = by_place.get(((report.lineno, report.col), str(report.message_args[0])))
            if node and _is_surely_undefined(file, node):
                uses.setdefault(node.id, []).append(node)
    for name, nodes in uses.items():
        first = min(nodes, key=position)
        others = f" It is used in {count(len(nodes) - 1, 'more place')}." if nodes[1:] else ""
        message = f"{code(name)} is not defined here. {_advice(file, first)}{others}"
        yield fault_at(file, first, name, message)


def _is_surely_undefined(file: PythonFile, node: ast.Name) -> bool:
    module = file.module
    project = file.resolver.project
    if node.id in _PYTHON2_BUILTINS and _may_be_python2(file):
        return False
    if expectation(module, node, "NameError") is Expected.THIS_ERROR:
        return False
    if is_version_guarded(module, node) or is_probed(module, node.id):
        return False
    # pyflakes reads top to bottom, so it misses a value that a loop carries round.
    if file.resolver.imports.lookup(module, module.bindings_of(node), node.id):
        return False
    if not project.in_package(module.path) and file.resolver.imports.receives_names(module):
        return False
    return project.holds_mxnet or not is_made_builtin(project, node.id)


def _may_be_python2(file: PythonFile) -> bool:
    module, project = file.module, file.resolver.project
    if module.source.error or module.source.asks_for_python2:
        return True
    if project.holds_mxnet:
        return project.supports_python2 and not (file.is_test or project.in_package(module.path))
    is_python3 = re.match(r"#!.*python3", module.source.text) or module.all(ast.JoinedStr)
    return project.supports_python2 and not is_python3


def _advice(file: PythonFile, node: ast.Name) -> str:
    module = file.module
    local = module.namespace(module.owner(node)).bindings
    if later := [
        binding for binding in local.get(node.id, []) if position(binding) > position(node)
    ]:
        return f"It is first assigned below, on line {min(map(position, later))[0]}."
    project = file.resolver.project
    own = file.resolver.imports.submodule(Importable(project.package), node.id)
    if node.id in sys.stdlib_module_names and not own:
        return f"Add {code(f'import {node.id}')}."
    known = {*local, *module.top.bindings, *dir(builtins)} - {STAR, node.id}
    meant = nearest(node.id, known, cutoff=0.75)
    return f"Did you mean {code(meant)}?" if meant else "Define or import it."


UNDEFINED_NAME = python_rule(
    "undefined-name",
    "A name is used that nothing defines or imports.",
    new_faults(_undefined_names),
)
