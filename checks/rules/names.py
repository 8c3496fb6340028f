"""Names that have no value where they are used, and statements that Python cannot compile."""

import ast
import builtins
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache

from checks.analysis.file import PythonFile
from checks.analysis.python.dynamic import is_made_builtin
from checks.analysis.python.guards import Expected, expectation, is_probed, is_version_guarded
from checks.analysis.python.linter import Suspicions, lint
from checks.analysis.python.module import STAR, FunctionNode, position
from checks.analysis.python.syntax import compile_error
from checks.analysis.python.unbound import givers, is_read, read_too_early
from checks.analysis.python.values import Importable
from checks.analysis.subject import ResolvedCommit, Subject
from checks.model.phrases import code, count, nearest
from checks.rules.rule import Fault, fault_at, new_faults_in, python_rule
from checks.rules.spelling import Spellings

_PYTHON2_BUILTINS = frozenset(
    {"basestring", "unicode", "long", "xrange", "raw_input", "reduce", "file", "unichr", "cmp"}
    | {"execfile", "reload", "buffer"}
)


def _check(subject: Subject) -> Iterator[Fault]:
    """An untouched file can lose a name only through a star import."""
    changed = set(subject.changed_paths)
    files = filter(None, map(subject.head.file, subject.paths))
    modules = [f.module for f in files if f.module.path in changed or STAR in f.module.top.bindings]
    linted = lint(modules)

    def check(file: PythonFile) -> Iterator[Fault]:
        return _faults(file, linted.get(file.module) or lint([file.module])[file.module])

    return new_faults_in(subject, (module.path for module in modules), ResolvedCommit.file, check)


def _faults(file: PythonFile, suspicions: Suspicions) -> Iterator[Fault]:
    module = file.module
    if suspicions.has_misplaced or suspicions.is_invalid:
        error = compile_error(module.source.as_python3 or module.source.text)
        is_sure = suspicions.has_misplaced or not _may_be_python2(file)
        if error and (is_sure or error.msg.startswith("duplicate argument")):
            said = code(error.msg)
            message = f"This file does not compile. Python rejects {said}. Fix this line."
            yield Fault(module.path, error.lineno, error.msg, message)
    early = set(read_too_early(module))
    uses: dict[str, list[ast.Name]] = {}
    for node in module.all(ast.Name):
        is_suspect = (node.lineno, node.id) in suspicions.undefined and is_read(module, node)
        if (is_suspect or node in early) and _is_surely_undefined(file, node):
            uses.setdefault(node.id, []).append(node)
    spellings = cache(lambda owner: Spellings(module.namespace(owner).bindings.keys() - {STAR}))
    for name, (first, *others) in uses.items():
        more = f" It is used in {count(len(others), 'more place')}." if others else ""
        message = f"{code(name)} is not defined here. {_advice(file, first, spellings)}{more}"
        yield fault_at(file, first, name, message)


def _is_surely_undefined(file: PythonFile, node: ast.Name) -> bool:
    module, imports, project = file.module, file.resolver.imports, file.resolver.project
    # This also follows star imports, and the values that a loop carries round.
    if imports.lookup(module, givers(module, node), node.id):
        return False
    if expectation(module, node, "NameError", "UnboundLocalError") is Expected.THIS_ERROR:
        return False
    if is_version_guarded(module, node) or is_probed(module, node.id):
        return False
    # A print statement is read as an assignment to this name.
    if node.id == "_" and module.source.as_python3:
        return False
    space = module.namespace(module.owner(node))
    is_local = node.id in space.bindings and node.id not in space.shared
    if is_local and isinstance(space.node, FunctionNode) and not module.source.error:
        return True
    if node.id in _PYTHON2_BUILTINS and _may_be_python2(file):
        return False
    # Importing a module of a package also binds its name there.
    package = Importable(module.path.removesuffix("__init__.py"))
    if package.stem != module.path and imports.submodule(package, node.id):
        return False
    if project.in_package(module.path):
        return "globals()[" not in module.source.text
    if imports.receives_names(module):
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


def _advice(file: PythonFile, node: ast.Name, spellings: Callable[[ast.AST], Spellings]) -> str:
    module, owner = file.module, file.module.owner(node)
    if node.id in module.namespace(owner).bindings:
        first = module.first_binding(owner, node.id)
        if module.statement(first) is module.statement(node):
            return "This statement is the first to assign it."
        if position(first) > position(node):
            return f"It is first assigned below, on line {position(first)[0]}."
        return f"It is assigned on line {position(first)[0]}, but has no value on the way here."
    project = file.resolver.project
    own = file.resolver.imports.submodule(Importable(project.package), node.id)
    if node.id in sys.stdlib_module_names and not own:
        return f"Add {code(f'import {node.id}')}."
    known = {
        *spellings(owner).like(node.id),
        *spellings(module.tree).like(node.id),
        *vars(builtins),
    }
    meant = nearest(node.id, known - {node.id}, cutoff=0.75)
    return f"Did you mean {code(meant)}?" if meant else "Define or import it."


UNDEFINED_NAME = python_rule(
    "undefined-name", "A name is used that nothing defines or imports.", _check
)
