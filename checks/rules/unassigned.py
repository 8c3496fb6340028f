"""Attributes that a class annotates, and that nothing gives a value."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from checks.analysis.file import PythonFile
from checks.analysis.python.guards import Expected, expectation, is_probed
from checks.analysis.python.module import Module
from checks.analysis.python.values import Class, Instance, Value, without_none
from checks.model.phrases import code
from checks.rules.gains import is_set_from_outside
from checks.rules.rule import Fault, fault_at

_DYNAMIC = re.compile(r"setattr\(|__dict__|__annotations__|get_type_hints|vars\(|__getattr")


def unassigned(file: PythonFile) -> Iterator[Fault]:
    module = file.module
    declared = {
        node.target.id
        for node in module.all(ast.AnnAssign)
        if node.value is None and isinstance(node.target, ast.Name)
    }
    for node in module.all(ast.Attribute) if declared else ():
        if node.attr in declared and isinstance(node.ctx, ast.Load):
            owners = without_none(file.values(node.value))
            if not owners or not all(_only_annotates(file, each, node.attr) for each in owners):
                continue
            is_expected = expectation(module, node, "AttributeError") is not Expected.NO
            if not is_expected and not is_probed(module, node.attr):
                message = (
                    f"{code(node.attr)} is annotated but never assigned, so reading it raises "
                    "`AttributeError`. Give it a value with `=`."
                )
                yield fault_at(file, node, node.attr, message)


def _only_annotates(file: PythonFile, owner: Value, name: str) -> bool:
    cls, classes = owner.of if isinstance(owner, Instance) else owner, file.resolver.classes
    if not isinstance(cls, Class) or name not in classes.names(cls) or _gives(file, cls, name):
        return False
    is_given = any(_gives(file, subclass, name) for subclass in classes.subclasses(cls))
    return not is_given and not is_set_from_outside(file, name, "")


def _gives(file: PythonFile, cls: Class, name: str) -> bool:
    """Whether the class or an ancestor may give the attribute a value."""
    lineage = file.resolver.classes.lineage(cls)
    for ancestor in lineage.classes:
        bindings = ancestor.module.namespace(ancestor.node).bindings.get(name, [])
        if not all(_is_bare(ancestor.module.statement(binding)) for binding in bindings):
            return True
        # A decorator may make fields of annotations, as those of dataclasses do.
        if ancestor.node.decorator_list or _is_dynamic(ancestor.module):
            return True
        if file.resolver.classes.assignments(ancestor, name):
            return True
    return lineage.may_inherit(name)


def _is_bare(statement: ast.AST) -> bool:
    return isinstance(statement, ast.AnnAssign) and statement.value is None


@lru_cache(maxsize=16)
def _is_dynamic(module: Module) -> bool:
    return bool(_DYNAMIC.search(module.source.text))
