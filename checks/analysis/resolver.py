"""Works out what an expression may be, without running anything. Every rule shares it."""

import ast
import builtins
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from checks.analysis.cpp.native import NativeFacts
from checks.analysis.python.classes import Classes
from checks.analysis.python.imports import Imports
from checks.analysis.python.module import FunctionNode, Module, last_name
from checks.analysis.python.parameters import keeps_signature, parameter_values
from checks.analysis.python.values import (
    NONE,
    UNKNOWN,
    Class,
    Constant,
    External,
    Function,
    Importable,
    Instance,
    Items,
    Opaque,
    Value,
    Values,
    constant,
    constants,
    union,
    without_none,
)
from checks.analysis.stores import Stores

_MAX_STEPS_DEEP = 40
_ARRAY_MAKERS = ("array", "zeros", "ones", "empty", "full", "arange")
_MUTATORS = ("append", "extend", "insert", "pop", "remove", "update", "add", "clear", "setdefault")
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
}


class Resolver:
    """The evaluator that gives the values which an expression of one commit may have."""

    def __init__(self, native: NativeFacts) -> None:
        self.native = native
        self.project = project = native.project
        self.imports = Imports(project, self.binding)
        self.classes = Classes(self)
        self.stores = Stores(self)
        self._known: dict[tuple[Module, ast.AST, bool], Values] = {}
        self._options = cache(_options)
        self._depth = 0

    def values(self, module: Module, node: ast.expr) -> Values:
        return self._remembered((module, node, False), lambda: self._evaluate(module, node))

    def binding(self, module: Module, node: ast.AST) -> Values:
        """The values that a binding, or an assignment to an attribute, gives."""
        return self._remembered((module, node, True), lambda: self._bound(module, node))

    def only_constant(self, module: Module, node: ast.expr) -> Constant | None:
        match self.values(module, node):
            case (Constant() as only,):
                return only
        return None

    def external_name(self, module: Module, node: ast.expr) -> str:
        """Such as `os.environ` or `builtins.len`; empty for anything of the commit's own."""
        match self.values(module, node):
            case (External(name),):
                return name
        return ""

    def member(self, owner: Value, name: str) -> Values:
        """Empty when the owner certainly has no such attribute."""
        if isinstance(owner, Importable):
            return self.imports.member(owner, name)
        if isinstance(owner, Class | Instance):
            return self.classes.member(owner, name)
        return (External(f"{owner.name}.{name}"),) if isinstance(owner, External) else UNKNOWN

    def array(self, origin: Opaque | None = None) -> Values:
        found = self.imports.member(Importable(f"{self.project.package}/ndarray"), "NDArray")
        arrays = tuple(Instance(c, origin=origin) for c in found if isinstance(c, Class))
        return arrays or (origin or Opaque(),)

    def elements(self, containers: Values, index: int | None = None) -> Values:
        """What iterating gives, or with an index, what unpacking gives at that place."""
        return union(self._elements(container, index) for container in containers) or UNKNOWN

    def returned(self, function: Function) -> Values:
        nodes = function.module.namespace(function.node).nodes
        is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)
        if is_generator or isinstance(function.node, ast.AsyncFunctionDef):
            return UNKNOWN
        results = [node.value for node in nodes if isinstance(node, ast.Return)]
        if not results:
            return UNKNOWN if isinstance(function.node.body[-1], ast.Raise | ast.Pass) else (NONE,)
        return union(self.values(function.module, r) if r else (NONE,) for r in results)

    def _remembered(self, key: tuple[Module, ast.AST, bool], work: Callable[[], Values]) -> Values:
        if key not in self._known:
            if self._depth > _MAX_STEPS_DEEP:
                return UNKNOWN
            # What depends on itself is unknown.
            self._known[key] = UNKNOWN
            self._depth += 1
            try:
                self._known[key] = work() or UNKNOWN
            finally:
                self._depth -= 1
        return self._known[key]

    def _evaluate(self, module: Module, node: ast.expr) -> Values:
        match node:
            case ast.Constant(value):
                return (constant(value),)
            case ast.Name(name):
                found = self.imports.lookup(module, module.bindings_of(node), name)
                return found or ((External(f"builtins.{name}"),) if hasattr(builtins, name) else ())
            case ast.Attribute():
                return self._attribute(module, node)
            case ast.Call():
                callees = without_none(self.values(module, node.func))
                return union(self._result(module, node, callee) for callee in callees)
            case ast.List() | ast.Tuple() | ast.Set() | ast.Dict() | ast.ListComp() | ast.SetComp():
                return (Items(node, module),)
            case ast.IfExp(_, first, second):
                return union([self.values(module, first), self.values(module, second)])
            case ast.BoolOp(_, operands):
                return union(self.values(module, operand) for operand in operands)
            case ast.Subscript(container, ast.expr() as key) if not isinstance(key, ast.Slice):
                containers = self.values(module, container)
                if all(
                    isinstance(c, Items) and not isinstance(c.node, ast.Dict) for c in containers
                ):
                    place = self.only_constant(module, key)
                    index = place.value if place and isinstance(place.value, int) else None
                    return self.elements(containers, index)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return (constant(-number),)
            case ast.BinOp():
                return self._arithmetic(module, node)
        return (Opaque(node, module),)

    def _attribute(self, module: Module, node: ast.Attribute) -> Values:
        if isinstance(node.value, ast.Call) and last_name(node.value) == "super":
            return self.classes.inherited(module, node)
        owners = without_none(self.values(module, node.value))
        if default := self._option_default(module, node, owners):
            return default
        found = union(self.member(owner, node.attr) for owner in owners) or UNKNOWN
        if any(isinstance(value, Opaque) for value in found):
            return self.stores.by_convention(module, node, found)
        return found

    def _option_default(self, module: Module, node: ast.Attribute, owners: Values) -> Values:
        """An argparse option is its default, or anything that the user types."""
        parsed = [o for o in owners if isinstance(o, Opaque) and o.node and o.module is module]
        if not any(o.node and last_name(o.node) == "parse_args" for o in parsed):
            return ()
        call = self._options(module).get(node.attr)
        return (Opaque(call, module),) if call else UNKNOWN

    def _result(self, module: Module, call: ast.Call, callee: Value) -> Values:
        origin = Opaque(call, module)
        if isinstance(callee, Class):
            return (
                (origin,)
                if self.classes.definition(callee, "__new__")
                else (Instance(callee, True, origin),)
            )
        if not isinstance(callee, Function):
            return (origin,)
        if self.stores.is_create(callee):
            return self.stores.created_by(module, call, callee)
        path = callee.module.path
        if path.startswith(f"{self.project.package}/ndarray"):
            plain = callee.node.name in _ARRAY_MAKERS and "numpy" not in path
            return self.array(origin) if plain else (origin,)
        # Inside MXNet, only what hands out a store is worth following.
        if self.project.in_package(path) and "kvstore" not in callee.node.name:
            return (origin,)
        return (origin,) if callee.node.decorator_list else self.returned(callee)

    def _arithmetic(self, module: Module, node: ast.BinOp) -> Values:
        lefts, rights = (constants(self.values(module, side)) for side in (node.left, node.right))
        apply = _ARITHMETIC.get(type(node.op))
        if not (lefts and rights and apply):
            return (Opaque(node, module),)
        results = []
        for left, right in ((left, right) for left in lefts for right in rights):
            # The bounds keep a hostile file from making the review compute forever.
            if isinstance(left, int) and isinstance(right, int) and abs(left) < 2**64:
                grows = isinstance(node.op, ast.Pow | ast.LShift)
                fits = 0 <= right <= 64 if grows else 0 < abs(right) < 2**64
            else:
                joins = (
                    isinstance(node.op, ast.Add)
                    and isinstance(left, str)
                    and isinstance(right, str)
                )
                fits = joins and len(f"{left}{right}") < 1000
            if not fits:
                return (Opaque(node, module),)
            results.append(constant(apply(left, right)))
        return union([results])

    def _elements(self, container: Value, index: int | None) -> Values:
        if isinstance(container, Instance) and container.of.node.name == "NDArray":
            return self.array()
        match container:
            case Items(ast.List(items) | ast.Tuple(items) | ast.Set(items), Module() as module):
                if any(isinstance(item, ast.Starred) for item in items):
                    return UNKNOWN
                chosen = items if index is None else items[index:][:1]
                return union(self.values(module, item) for item in chosen) or UNKNOWN
            case Items(ast.ListComp(item) | ast.SetComp(item), Module() as module):
                return self.values(module, item)
            case Opaque(ast.BinOp(ast.List() as repeated, ast.Mult()), Module() as module):
                return self.elements(self.values(module, repeated))
            case Opaque(ast.BinOp(left, ast.Add(), right), Module() as module):
                sides = union(self.values(module, side) for side in (left, right))
                if all(isinstance(side, Items) for side in sides):
                    return self.elements(sides)
        return UNKNOWN

    def _bound(self, module: Module, node: ast.AST) -> Values:
        if isinstance(node, ast.alias):
            return self.imports.imported(module, node)
        if isinstance(node, ast.arg):
            return parameter_values(self, module, node)
        if isinstance(node, FunctionNode | ast.ClassDef):
            if not all(keeps_signature(self, module, d) for d in node.decorator_list):
                return UNKNOWN
            return (
                Class(node, module) if isinstance(node, ast.ClassDef) else Function(node, module),
            )
        values = self._assigned(module, node)
        is_mutable = any(isinstance(v, Items) and not isinstance(v.node, ast.Tuple) for v in values)
        if is_mutable and (not isinstance(node, ast.Name) or _is_edited(module, node)):
            return UNKNOWN
        return values

    def _assigned(self, module: Module, target: ast.AST) -> Values:
        parent = module.parent(target)
        match parent:
            case ast.Assign(value=value) | ast.AnnAssign(value=value) | ast.NamedExpr(value=value):
                return self.values(module, value) if value else UNKNOWN
            case ast.For(iter=iterable) | ast.comprehension(iter=iterable):
                return self.elements(self.values(module, iterable))
            case ast.Tuple(targets) | ast.List(targets) if isinstance(target, ast.expr):
                if any(isinstance(item, ast.Starred) for item in targets):
                    return UNKNOWN
                index = targets.index(target)
                return self._zipped(module, parent, index) or self.elements(
                    self._assigned(module, parent), index
                )
        return UNKNOWN

    def _zipped(self, module: Module, targets: ast.AST, index: int) -> Values:
        loop = module.parent(targets)
        if isinstance(loop, ast.For | ast.comprehension) and isinstance(loop.iter, ast.Call):
            name, sources = self.external_name(module, loop.iter.func), loop.iter.args
            if name == "builtins.zip" and index < len(sources):
                return self.elements(self.values(module, sources[index]))
            if name == "builtins.enumerate" and index == 1 and sources:
                return self.elements(self.values(module, sources[0]))
        return ()


def _options(module: Module) -> dict[str | None, ast.Call]:
    calls = (call for call in module.all(ast.Call) if last_name(call) == "add_argument")
    return {option_name(call): call for call in reversed(list(calls))}


def option_name(add_argument: ast.Call) -> str | None:
    """The attribute under which argparse stores an option."""
    for keyword in add_argument.keywords:
        if keyword.arg == "dest" and isinstance(keyword.value, ast.Constant):
            return str(keyword.value.value)
    flags = [str(flag.value) for flag in add_argument.args if isinstance(flag, ast.Constant)]
    flag = next((flag for flag in flags if flag.startswith("--")), flags[0] if flags else None)
    return flag and flag.lstrip("-").replace("-", "_")


def _is_edited(module: Module, target: ast.Name) -> bool:
    for use in module.uses_of(target, target.id):
        parent = module.parent(use)
        if isinstance(parent, ast.Attribute) and parent.attr in _MUTATORS:
            return True
        if isinstance(parent, ast.Subscript) and not isinstance(parent.ctx, ast.Load):
            return True
    return False
