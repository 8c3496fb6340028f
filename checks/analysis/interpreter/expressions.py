"""Evaluates expressions."""

import ast
import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from checks.analysis.interpreter import calls, containers, loops, names, statements
from checks.analysis.interpreter.heap import same
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.values import (
    CONSTANTS,
    Closure,
    Either,
    Frame,
    Invocation,
    ListOrSet,
    Many,
    Modelled,
    ProjectClass,
    ProjectObject,
    Quotient,
    Table,
    Unknown,
    as_quotient,
    bounded,
    is_plain,
)

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.USub: operator.neg,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_DIVISIONS = (ast.Div, ast.FloorDiv)
# A format that could ask for a huge width, or reach into an object.
WIDE_FORMAT = re.compile(r"\d{3}|\*|\{[^}]*[.\[{]")


def evaluate(machine: Machine, node: ast.expr) -> object:
    machine.tick()
    # Most nodes are of these four kinds, and a pattern costs several times as much as this.
    if type(node) is ast.Name:
        return names.look_up(machine, node.id)
    if type(node) is ast.Attribute:
        return names.attribute(machine, evaluate(machine, node.value), node.attr, node)
    if type(node) is ast.Call:
        return calls.evaluate_call(machine, node)
    if type(node) is ast.Constant:
        return bounded(node.value) if isinstance(node.value, CONSTANTS) else Unknown(inert=True)
    match node:
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            content = containers.gather(machine, items)
            if isinstance(node, ast.Tuple):
                return content if isinstance(content, Many) else bounded(content)
            return containers.set_of(content) if isinstance(node, ast.Set) else ListOrSet(content)
        case ast.BinOp(left, symbol, right):
            return combine(machine, evaluate(machine, left), symbol, evaluate(machine, right), node)
        case ast.Subscript(holder, key):
            return containers.item(machine, evaluate(machine, holder), evaluate(machine, key), node)
        case ast.Compare(left, [symbol], [right]):
            return _compare(machine, evaluate(machine, left), symbol, evaluate(machine, right))
        case ast.UnaryOp(ast.Not(), operand):
            return _negated(truth(machine, evaluate(machine, operand)))
        case ast.UnaryOp(symbol, operand):
            return compute(_OPERATORS.get(type(symbol)), evaluate(machine, operand))
        case ast.BoolOp():
            return _first_decisive(machine, node, 0)
        case ast.IfExp(test, body, orelse):
            ways = (partial(evaluate, machine, way) for way in (body, orelse))
            return choose(machine, test, *ways)
        case ast.Dict(keys, values):
            pairs = [
                (evaluate(machine, key) if key else None, evaluate(machine, value), key is None)
                for key, value in zip(keys, values, strict=True)
            ]
            return containers.table_of(machine, pairs)
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
            return _comprehend(machine, node)
        case ast.JoinedStr(parts):
            texts = [evaluate(machine, part) for part in parts]
            known = [text for text in texts if isinstance(text, str)]
            return bounded("".join(known)) if known == texts else Unknown(True, is_text=True)
        case ast.FormattedValue(value, conversion, spec):
            result = evaluate(machine, value)
            return compute(str, result) if conversion == -1 and not spec else Unknown()
        case ast.Slice(lower, upper, step):
            bounds = [evaluate(machine, b) if b else None for b in (lower, upper, step)]
            return compute(slice, *bounds)
        case ast.Lambda():
            return calls.define_function(machine, node)
        case ast.NamedExpr(target, value):
            statements.assign(machine, target, result := evaluate(machine, value))
            return result
    children = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
    machine.escape(tuple(evaluate(machine, child) for child in children), keeps_containers=True)
    return Unknown()


def choose(
    machine: Machine, test: ast.expr, then: Callable[[], object], otherwise: Callable[[], object]
) -> object:
    outcome = truth(machine, evaluate(machine, test))
    if outcome is None:
        return machine.branch(test, then, otherwise)
    return then() if outcome else otherwise()


def truth(machine: Machine, value: object) -> bool | None:
    if isinstance(value, (*CONSTANTS, tuple, range)):
        return bool(value)
    if isinstance(value, ListOrSet | Table):
        content = value.content
        return None if content is None or isinstance(content, Many) else bool(content)
    if isinstance(value, Either):
        machine.set(machine.world, value, True)
    if isinstance(value, Modelled):
        return value.is_true
    return True if isinstance(value, Closure | ProjectClass) else None


def compute(function: Callable[..., Any] | None, *operands: object) -> object:
    """What Python makes of some constants."""
    if function and all(map(is_plain, operands)):
        try:
            result = function(*operands)
        except (ArithmeticError, TypeError, ValueError, LookupError):
            return Unknown(inert=True)
        if not isinstance(result, complex):
            return bounded(result)
    return Unknown(inert=True)


def combine(
    machine: Machine, left: object, symbol: ast.operator, right: object, node: ast.AST
) -> object:
    for model, other in ((left, right), (right, left)):
        if isinstance(model, Modelled):
            scales = isinstance(symbol, ast.Mult) or (isinstance(symbol, ast.Div) and model is left)
            return model.call(
                machine, "__mul__" if scales else "__add__", Invocation(node, (other,))
            )
    if isinstance(left, ListOrSet | tuple) or isinstance(right, ListOrSet):
        return containers.combine(machine, left, symbol, right)
    if isinstance(left, str) and isinstance(symbol, ast.Mod | ast.Add):
        is_wide = isinstance(symbol, ast.Mod) and WIDE_FORMAT.search(left)
        if is_wide or not is_plain(right):
            return Unknown(inert=True, is_text=True)
    elif isinstance(symbol, ast.Pow | ast.LShift | ast.Mult):
        are_numbers = isinstance(left, int | float) and isinstance(right, int | float)
        if not are_numbers or (not isinstance(symbol, ast.Mult) and abs(right) > 64):  # type: ignore[arg-type]
            return Unknown(inert=True)
    result = compute(_OPERATORS.get(type(symbol)), left, right)
    has_quotient = isinstance(left, Quotient) or isinstance(right, Quotient)
    return as_quotient(result) if has_quotient or type(symbol) in _DIVISIONS else result


def _negated(outcome: bool | None) -> object:
    return Unknown(inert=True) if outcome is None else not outcome


def _compare(machine: Machine, left: object, symbol: ast.cmpop, right: object) -> object:
    for side in (left, right):
        if isinstance(side, Either):
            # The program looks at it, so what follows may be for only some of its options.
            machine.set(machine.world, side, True)
    if isinstance(symbol, ast.In | ast.NotIn):
        outcome = _contains(machine, right, left)
    elif isinstance(symbol, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        outcome = _equal(left, right)
    elif isinstance(left, Unknown) and (left is right or (right and left.after is right)):
        return _OPERATORS[type(symbol)](left is not right, 0)
    else:
        return compute(_OPERATORS[type(symbol)], left, right)
    is_negative = isinstance(symbol, ast.NotIn | ast.NotEq | ast.IsNot)
    return _negated(outcome) if is_negative or outcome is None else outcome


def _equal(left: object, right: object) -> bool | None:
    if is_plain(left) and is_plain(right):
        return left == right
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Unknown) and other is not None:
            if one is other or one.after is other:
                return one is other
        elif other is None and isinstance(
            one, Modelled | ProjectObject | ListOrSet | Table | Closure | tuple
        ):
            return False
    return None


def _contains(machine: Machine, container: object, wanted: object) -> bool | None:
    if isinstance(container, str):
        return wanted in container if isinstance(wanted, str) else None
    items = containers.content(machine, container)
    if isinstance(items, range):
        return wanted in items if isinstance(wanted, int) else None
    if isinstance(items, Many):
        return None
    outcomes = {same(item, wanted) or _equal(item, wanted) for item in items}
    return True if True in outcomes else None if None in outcomes else False


def _first_decisive(machine: Machine, node: ast.BoolOp, index: int) -> object:
    value = evaluate(machine, node.values[index])
    if index == len(node.values) - 1:
        return value
    outcome, stops_on = truth(machine, value), isinstance(node.op, ast.Or)
    if outcome is not None:
        return value if outcome == stops_on else _first_decisive(machine, node, index + 1)
    rest: list[object] = []
    machine.maybe(node, lambda: rest.append(_first_decisive(machine, node, index + 1)))
    machine.escape((value, *rest), keeps_containers=True)
    # `x and False` is false whatever `x` is.
    return stops_on if rest and rest[0] is stops_on and _is_test(machine, node) else Unknown()


def _is_test(machine: Machine, node: ast.AST) -> bool:
    module = machine.frame.module
    return module.field(node) == "test" or isinstance(module.parent(node), ast.BoolOp | ast.UnaryOp)


def _comprehend(
    machine: Machine, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
) -> object:
    results: list[object] = []
    is_whole, is_unordered = True, False

    def produce(depth: int, tests: list[ast.expr]) -> None:
        nonlocal is_whole, is_unordered
        if tests:
            outcome = truth(machine, evaluate(machine, tests[0]))
            if outcome is None:
                is_whole = False
                machine.maybe(tests[0], partial(produce, depth, tests[1:]))
            elif outcome:
                produce(depth, tests[1:])
        elif depth < len(node.generators):
            loop = node.generators[depth]
            items = containers.content(machine, evaluate(machine, loop.iter))
            is_unordered |= isinstance(items, Many) and items.unordered

            def body(item: object) -> None:
                statements.assign(machine, loop.target, item)
                produce(depth + 1, loop.ifs)

            was_whole = loops.repeat(machine, loop, items, body)
            is_whole &= was_whole
        elif isinstance(node, ast.DictComp):
            results.append((evaluate(machine, node.key), evaluate(machine, node.value)))
        else:
            results.append(evaluate(machine, node.elt))

    outer = machine.frame
    machine.frame = Frame(outer.module, node, outer)
    try:
        produce(0, [])
    finally:
        machine.frame = outer
    content = containers.summary(machine, results, is_whole, is_unordered)
    if isinstance(node, ast.DictComp):
        return containers.table_from(machine, content)
    return containers.set_of(content) if isinstance(node, ast.SetComp) else ListOrSet(content)
