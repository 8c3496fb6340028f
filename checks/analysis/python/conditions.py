"""Words the condition of a branch so that it tells what a test must do to take it."""

import ast
import copy
from collections import Counter

from checks.analysis.python.module import FunctionNode, last_name

_PAIRS = ((ast.Eq, ast.NotEq), (ast.Is, ast.IsNot), (ast.In, ast.NotIn))
_OPPOSITES: dict[type, type[ast.cmpop]] = {
    one: other
    for pair in (*_PAIRS, (ast.Lt, ast.GtE), (ast.Gt, ast.LtE))
    for one, other in (pair, pair[::-1])
}


def negated(test: ast.expr) -> ast.expr:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return operand
        case ast.Compare(left, [operator], right):
            return ast.Compare(left, [_OPPOSITES[type(operator)]()], right)
        case ast.BoolOp(ast.Or(), parts):
            return ast.BoolOp(ast.And(), list(map(negated, parts)))
    return ast.UnaryOp(ast.Not(), test)


class Wording:
    """The writer of one file's conditions.

    A name that is only ever given a number, or the value of a variable, is replaced by that.
    """

    def __init__(self, tree: ast.Module) -> None:
        self._outer = _settings(tree)
        self._inner: dict[FunctionNode | None, dict[str, ast.expr | None]] = {None: {}}

    def conditions(self, test: ast.expr, function: FunctionNode | None) -> tuple[str, ...]:
        """One for each part of an `and`."""
        if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And):
            return tuple(text for part in test.values for text in self.conditions(part, function))
        switches = _switches(function) if function else set()
        match test:
            case ast.Name(name) if name in switches:
                return (f"{name}=True",)
            case ast.UnaryOp(ast.Not(), ast.Name(name)) if name in switches:
                return (f"{name}=False",)
        if function not in self._inner:
            assert function
            self._inner[function] = _settings(function)
        # Another method may set the same attribute.
        own = {name: value for name, value in self._inner[function].items() if "." not in name}
        return (ast.unparse(_Inlining(own, self._outer).visit(copy.deepcopy(test))),)


class _Inlining(ast.NodeTransformer):
    """Replaces each name by its setting, if it has one."""

    def __init__(self, *scopes: dict[str, ast.expr | None]) -> None:
        self._scopes = scopes

    def visit(self, node: ast.AST) -> ast.AST:
        name = _name(node)
        known = next((scope[name] for scope in self._scopes if name in scope), None)
        return known or self.generic_visit(node)


def _settings(owner: ast.AST) -> dict[str, ast.expr | None]:
    """Each name that is bound within it, with its value if that is its one setting."""
    bound, values = Counter[str](), dict[str, ast.expr]()
    for node in ast.walk(owner):
        if isinstance(node, ast.arg):
            bound[node.arg] += 1
        elif isinstance(getattr(node, "ctx", None), ast.Store):
            bound[_name(node)] += 1
        elif isinstance(node, ast.Assign) and _is_setting(node.value):
            values[_name(node.targets[0])] = node.value
    return {name: values.get(name) if times == 1 else None for name, times in bound.items() if name}


def _name(node: ast.AST) -> str:
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name("self"), name):
            return f"self.{name}"
    return ""


def _is_setting(value: ast.expr) -> bool:
    parts = list(ast.walk(value))
    is_number = all(
        isinstance(part, ast.BinOp | ast.operator)
        or type(getattr(part, "value", "")) in (int, float)
        for part in parts
    )
    names = (last_name(part) for part in parts if isinstance(part, ast.Name | ast.Attribute))
    return is_number or not {"environ", "getenv"}.isdisjoint(names)


def _switches(function: FunctionNode) -> set[str]:
    """Its parameters whose default is true or false."""
    return {
        name
        for name, default in defaults(function).items()
        if isinstance(default, ast.Constant) and isinstance(default.value, bool)
    }


def defaults(function: FunctionNode) -> dict[str, ast.expr]:
    given = function.args
    positional = zip(
        reversed([*given.posonlyargs, *given.args]), given.defaults[::-1], strict=False
    )
    pairs = (*positional, *zip(given.kwonlyargs, given.kw_defaults, strict=True))
    return {parameter.arg: default for parameter, default in pairs if default}
