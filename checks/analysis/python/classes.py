"""What a class and its instances offer."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from checks.analysis.closure import closure
from checks.analysis.python.libraries import TEST_CASE, may_be_of_test_case
from checks.analysis.python.module import FunctionNode, Module, end, last_name
from checks.analysis.python.source import Source
from checks.analysis.python.values import (
    UNKNOWN,
    Class,
    External,
    Function,
    Instance,
    Value,
    Values,
    union,
)

if TYPE_CHECKING:
    from checks.analysis.resolver import Resolver

_FIELD = re.compile(r"self\s*\.\s*(\w++)(?![(.\[])")
_PLAIN_BASES = (External("builtins.object"), External("abc.ABC"))


@dataclass(frozen=True)
class Lineage:
    """A class and its ancestors, in lookup order.

    `complete` is false when it may have more ancestors than these, apart from `unittest.TestCase`.
    """

    classes: tuple[Class, ...]
    complete: bool
    is_test_case: bool = False

    def may_inherit(self, name: str) -> bool:
        """From an ancestor that cannot be read."""
        return not self.complete or (self.is_test_case and may_be_of_test_case(name))


class Classes:
    """The part of the resolver that looks up the members of classes and their instances."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._lineages: dict[Class, Lineage] = {}
        self._descendants: dict[Class, list[Class]] = {}
        self._fields: dict[ast.AST, dict[str, list[ast.Attribute]]] = {}
        self._names: dict[Class, frozenset[str]] = {}

    def lineage(self, cls: Class) -> Lineage:
        if cls not in self._lineages:
            self._lineages[cls] = Lineage((cls,), complete=False)
            self._lineages[cls] = self._trace(cls)
        return self._lineages[cls]

    def definition(self, cls: Class, name: str) -> Values:
        """What the class bodies bind to a name, methods unbound; empty if none does."""
        for ancestor in self.lineage(cls).classes:
            if bindings := ancestor.module.final_bindings(ancestor.node, name):
                return union(self._resolver.binding(ancestor.module, b) for b in bindings)
        return ()

    def member(self, owner: Class | Instance, name: str) -> Values:
        """The value of `owner.name`; empty if there is certainly none."""
        cls = owner.of if isinstance(owner, Instance) else owner
        lineage = self.lineage(cls)
        groups = [self._through(owner, value) for value in self.definition(cls, name)]
        if isinstance(owner, Instance) and not self.property_of(cls, name):
            groups += [
                self._resolver.binding(ancestor.module, target)
                for ancestor in lineage.classes
                for target in self.assignments(ancestor, name)
            ]
        if groups:
            return union(groups) or UNKNOWN
        dynamic = self.definition(cls, "__getattr__") or self.definition(cls, "__getattribute__")
        builtin = name.startswith("__") or hasattr(type, name)
        return UNKNOWN if dynamic or builtin or lineage.may_inherit(name) else ()

    def inherited(self, module: Module, node: ast.Attribute) -> Values:
        """The value of `super().name`, in a class with one base."""
        method = module.owner(node)
        holder = module.owner(method) if isinstance(method, FunctionNode) else None
        if not isinstance(holder, ast.ClassDef) or len(holder.bases) != 1:
            return UNKNOWN
        cls = Class(holder, module)
        named = [last_name(argument) for argument in getattr(node.value, "args", [])]
        parents = self.lineage(cls).classes[1:]
        if not parents or named not in ([], [holder.name, "self"]) or node.attr == "__new__":
            return UNKNOWN
        return union(
            self._through(Instance(cls), v) for v in self.definition(parents[0], node.attr)
        )

    def property_of(self, cls: Class, name: str) -> Function | None:
        for ancestor in self.lineage(cls).classes:
            if bindings := ancestor.module.namespace(ancestor.node).bindings.get(name):
                first = min(bindings, key=lambda binding: getattr(binding, "lineno", 0))
                getter = (
                    Function(first, ancestor.module) if isinstance(first, FunctionNode) else None
                )
                return getter if getter and getter.is_property else None
        return None

    def constructor(self, cls: Class) -> Values:
        if self.definition(cls, "__new__") or any(
            c.node.keywords for c in self.lineage(cls).classes
        ):
            return UNKNOWN
        found = self.definition(cls, "__init__")
        return union(self._through(Instance(cls), value) for value in found) or UNKNOWN

    def names(self, cls: Class) -> frozenset[str]:
        if cls not in self._names:
            self._names[cls] = frozenset(
                name
                for ancestor in self.lineage(cls).classes
                for name in (
                    *ancestor.module.namespace(ancestor.node).bindings,
                    *_fields_among(ancestor.module.nodes_under(ancestor.node)),
                )
            )
        return self._names[cls]

    def assignments(self, cls: Class, name: str) -> list[ast.Attribute]:
        """Where its own methods set an attribute of `self`. It spares indexing the others."""
        module, span = cls.module, range(cls.node.lineno, end(cls.node)[0] + 1)
        lines = _assigning_lines(module.source).get(name, [])
        lines = lines[bisect_left(lines, span.start) : bisect_left(lines, span.stop)]
        owners = dict.fromkeys(module.owners_at(line)[-1] for line in lines)
        for owner in owners:
            if owner not in self._fields:
                self._fields[owner] = _fields_among(module.namespace(owner).nodes)
        return [target for owner in owners for target in self._fields[owner].get(name, [])]

    def subclass_defines(self, cls: Class, name: str) -> bool:
        """Whether a subclass anywhere may have the name. Slow, so for confirming a finding."""
        project = self._resolver.project
        # A base that cannot be read may bring any name, as `TestCase` does to a mixin.
        is_own = not project.in_package(cls.module.path)
        return any(
            name in self.names(other) or (is_own and self.lineage(other).may_inherit(name))
            for other in self.subclasses(cls)
        )

    def subclasses(self, cls: Class) -> list[Class]:
        if cls not in self._descendants:
            self._descendants[cls] = closure([cls], self._children)[1:]
        return self._descendants[cls]

    def _children(self, cls: Class) -> Iterator[Class]:
        project, name = self._resolver.project, cls.node.name
        word = re.escape(name)
        extends = re.compile(rf"class \w+\s*\([^:]{{0,500}}?\b{word}\b|\b{word} as ".encode())
        for path in project.files_with(name):
            module = project.module(path) if extends.search(project.content(path) or b"") else None
            for node in module.all(ast.ClassDef) if module else ():
                assert module
                for base in node.bases:
                    if last_name(base) == name or cls in self._resolver.values(module, base):
                        yield Class(node, module)

    def _through(self, owner: Class | Instance, value: Value) -> Values:
        if not isinstance(value, Function):
            return (value,)
        if value.is_property:
            return UNKNOWN
        in_class = isinstance(value.module.owner(value.node), ast.ClassDef)
        if not in_class:
            return UNKNOWN
        on_instance = isinstance(owner, Instance) and "staticmethod" not in value.decorators
        return (replace(value, bound=on_instance or "classmethod" in value.decorators),)

    def _trace(self, cls: Class) -> Lineage:
        classes, is_test_case = [cls], False
        complete = all(last_name(keyword.value) == "ABCMeta" for keyword in cls.node.keywords)
        for base in cls.node.bases:
            values = self._resolver.values(cls.module, base)
            # Several values are one class in its Cython and ctypes forms.
            known = [value for value in values if isinstance(value, Class)]
            if len(known) == 1:
                inherited = self.lineage(known[0])
                classes = [c for c in classes if c not in inherited.classes[1:] or c == cls]
                classes += [c for c in inherited.classes if c not in classes]
                is_test_case |= inherited.is_test_case
                if inherited.complete:
                    continue
            elif values == (External(TEST_CASE),):
                is_test_case = True
                continue
            elif values and all(value in _PLAIN_BASES for value in values):
                continue
            return Lineage(tuple(classes), complete=False)
        # A decorator may give a case its parameters as attributes.
        complete = complete and not (is_test_case and cls.node.decorator_list)
        return Lineage(tuple(classes), complete, is_test_case)


def _fields_among(nodes: Iterable[ast.AST]) -> dict[str, list[ast.Attribute]]:
    fields = defaultdict(list)
    for node in nodes:
        is_set = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
        if is_set and isinstance(node, ast.Attribute) and last_name(node.value) == "self":
            fields[node.attr].append(node)
    return fields


@lru_cache(maxsize=64)
def _assigning_lines(source: Source) -> dict[str, list[int]]:
    """For each attribute of `self`, where it is not plainly just read."""
    lines = defaultdict(list)
    for line, found in source.matches(_FIELD):
        lines[found[1]].append(line)
    return lines
