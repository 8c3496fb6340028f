"""Attributes that a class annotates, and that nothing gives a value."""

import ast
import re
from collections.abc import Iterator

from checks.analysis.file import PythonFile
from checks.analysis.python.guards import Expected, expectation, is_probed
from checks.analysis.python.values import Class, Instance, Value, without_none
from checks.model.phrases import code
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
    cls = owner.of if isinstance(owner, Instance) else owner
    if not isinstance(cls, Class):
        return False
    lineage = file.resolver.classes.lineage(cls)
    statements = [
        ancestor.module.statement(binding)
        for ancestor in lineage.classes
        for binding in ancestor.module.namespace(ancestor.node).bindings.get(name, [])
    ]
    is_bare = all(isinstance(each, ast.AnnAssign) and each.value is None for each in statements)
    # A decorator or a base that is not known may make fields of annotations, as dataclasses do.
    is_plain = lineage.complete and not any(
        ancestor.node.decorator_list or _DYNAMIC.search(ancestor.module.source.text)
        for ancestor in lineage.classes
    )
    if not (statements and is_bare and is_plain):
        return False
    word = re.escape(name)
    given = rf"\b{word}\s*(:[^=\n]*|,[\w., ]*\)?\s*)?=[^=]|def {word}\b|['\"]{word}['\"]"
    return not file.resolver.project.mentions(name, rf"{given}|\b(as|for) [\w., ]*\.{word}\b")
