"""Attributes that a module, class or store does not have, or that cannot be called."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cache

from checks.analysis.file import PythonFile
from checks.analysis.python.guards import (
    Expected,
    expectation,
    is_conditional_on,
    is_probed,
    is_version_guarded,
)
from checks.analysis.python.project import display_path
from checks.analysis.python.values import (
    Class,
    Constant,
    Function,
    Importable,
    Instance,
    Items,
    Value,
    defined_at,
    without_none,
)
from checks.model.phrases import code, listing, nearest
from checks.rules.gains import may_gain
from checks.rules.library_attributes import missing_in_libraries
from checks.rules.rule import Fault, Fix, fault_at, judged_by, new_faults, python_rule
from checks.rules.spelling import Spellings
from checks.rules.unassigned import unassigned

_TYPE_TEST = r"\.type\b|isinstance|is_capable|horovod|byteps"


def _missing(file: PythonFile) -> Iterator[Fault]:
    module, resolver = file.module, file.resolver
    spellings = cache(lambda holder: Spellings(_names(file, holder)))
    for node in module.all(ast.Attribute):
        if not isinstance(node.ctx, ast.Load):
            continue
        owners = without_none(file.values(node.value))
        if not owners or any(resolver.member(owner, node.attr) for owner in owners):
            continue
        holder = owners[0].of if isinstance(owners[0], Instance) else owners[0]
        similar = spellings(holder).like(node.attr)
        meant = nearest(node.attr, similar)
        expected = expectation(module, node, "AttributeError")
        if expected is Expected.THIS_ERROR or (expected is Expected.ANY_ERROR and not meant):
            continue
        if is_probed(module, node.attr) or is_version_guarded(module, node):
            continue
        if any(may_gain(file, owner, node) for owner in owners):
            continue
        if not meant and any(_may_be_a_mixin(file, owner) for owner in owners):
            continue
        others = _stores_that_have(file, owners[0], node.attr)
        if others and is_conditional_on(module, node, _TYPE_TEST):
            continue
        narrowed = (
            rf"(?<!not )isinstance\({re.escape(ast.unparse(node.value))}, (?!\(?(list|tuple|str))"
        )
        is_of_mxnet = all(
            isinstance(o, Instance)
            and resolver.project.in_package(o.of.module.path)
            and not o.exact
            for o in owners
        )
        if not is_of_mxnet and is_conditional_on(module, node, narrowed):
            continue
        message, fix = _describe(file, owners[0], node), None
        if others:
            message += f" Only {listing(others)} stores have it."
        elif meant:
            message += f" Did you mean {code(meant)}?"
            fix = _certain_fix(node, meant, similar)
        else:
            message += " Add it there, or use what exists."
        yield judged_by(file, owners[0], fault_at(file, node, node.attr, message, fix))


def _names(file: PythonFile, holder: Value) -> Iterable[str]:
    if isinstance(holder, Importable):
        return file.resolver.imports.names(holder)
    return file.resolver.classes.names(holder) if isinstance(holder, Class) else ()


def _may_be_a_mixin(file: PythonFile, owner: Value) -> bool:
    """A library's class that it never instantiates may be for its users to combine with theirs."""
    project = file.resolver.project
    if project.holds_mxnet or not isinstance(owner, Instance) or owner.exact:
        return False
    name = owner.of.node.name
    is_own = not project.in_package(owner.of.module.path) and not owner.of.node.bases
    return is_own and not project.has_line(name, rf"(?<!class )\b{re.escape(name)}\(")


def _stores_that_have(file: PythonFile, owner: Value, name: str) -> list[str]:
    stores = file.resolver.stores
    if not stores.is_store(owner):
        return []
    classes = {"built-in": stores.native} | {
        code(k): v for k, v in stores.backends(file.module).items()
    }
    return [
        kind for kind, cls in classes.items() if cls and file.resolver.member(Instance(cls), name)
    ]


def _describe(file: PythonFile, owner: Value, node: ast.Attribute) -> str:
    if isinstance(owner, Importable):
        name, where = (
            ast.unparse(node.value),
            file.resolver.project.locate(owner.stem) or owner.stem,
        )
        return (
            f"{code(name)} has no attribute {code(node.attr)}. It is {code(display_path(where))}."
        )
    cls = owner.of if isinstance(owner, Instance) else owner
    assert isinstance(cls, Class)
    return (
        f"{code(cls.node.name)} has no attribute {code(node.attr)}. It is defined at "
        f"{code(defined_at(cls))}."
    )


def _certain_fix(node: ast.Attribute, meant: str, names: set[str]) -> Fix | None:
    is_clear = nearest(node.attr, [meant], 0.85) and not nearest(node.attr, names - {meant}, 0.8)
    # `row_sparse_push` is as close to `row_sparse_pull` as a typo is, and means the opposite.
    is_opposite = {"push", "pull"} <= {*node.attr.split("_"), *meant.split("_")}
    if not is_clear or is_opposite or node.end_lineno is None or node.end_col_offset is None:
        return None
    start = node.end_col_offset - len(node.attr.encode())
    return Fix(node.end_lineno, start, node.end_col_offset, meant)


def _called_properties(file: PythonFile) -> Iterator[Fault]:
    resolver = file.resolver
    for call in file.module.all(ast.Call):
        if not isinstance(call.func, ast.Attribute):
            continue
        name, owners = call.func.attr, without_none(file.values(call.func.value))
        holders = [o for o in owners if not isinstance(o, Instance) or resolver.member(o, name)]
        getters = [
            resolver.classes.property_of(o.of, name) if isinstance(o, Instance) else None
            for o in holders
        ]
        if not getters or not all(getter and _returns_data(file, getter) for getter in getters):
            continue
        if expectation(file.module, call, "TypeError") is Expected.NO and getters[0]:
            message = (
                f"{code(name)} is a property, not a method. It is defined at "
                f"{code(defined_at(getters[0]))}. Drop the parentheses."
            )
            one_line = call.func.end_lineno == call.end_lineno and not (call.args or call.keywords)
            span = (call.end_lineno or 0, call.func.end_col_offset or 0, call.end_col_offset or 0)
            fault = fault_at(file, call.func, name, message, Fix(*span, "") if one_line else None)
            yield judged_by(file, getters[0], fault)


def _returns_data(file: PythonFile, getter: Function) -> bool:
    """A property may hand out a function. Those of stores and arrays never do."""
    path, resolver = getter.module.path, file.resolver
    if resolver.stores.is_store_file(path) or path.startswith(
        f"{resolver.project.package}/ndarray"
    ):
        return True
    return all(isinstance(value, Constant | Items) for value in resolver.returned(getter))


MISSING_ATTRIBUTE = python_rule(
    "missing-attribute",
    "A module, class or store has no such attribute.",
    new_faults(lambda file: (*_missing(file), *missing_in_libraries(file), *unassigned(file))),
)
PROPERTY_CALLED = python_rule(
    "property-called", "A property is called like a method.", new_faults(_called_properties)
)
