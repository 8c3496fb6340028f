"""What expressions that count GPUs come to on a machine that has none."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from checks.analysis.file import PythonFile
from checks.analysis.python.module import last_name

COUNTS_GPUS = re.compile(r"\b(num_gpus|list_gpus|get_gpu_count)\(")
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "range": lambda *bounds: list(range(*bounds)[:100]),
    "len": len,
    "min": min,
    "max": max,
    "list": list,
    "Add": operator.add,
    "Sub": operator.sub,
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
}


def without_gpus(file: PythonFile, node: ast.expr) -> Any:
    """An expression's value on a machine with no GPU; None unless it counts GPUs and is simple."""
    value, counts = _evaluate(file, node, depth=8)
    return value if counts else None


def _evaluate(file: PythonFile, node: ast.expr, depth: int) -> tuple[Any, bool]:
    operands: list[ast.expr]
    match node:
        case ast.Constant(int(number)):
            return number, False
        case ast.Call() if COUNTS_GPUS.match(f"{last_name(node)}("):
            return [] if last_name(node) == "list_gpus" else 0, True
        case ast.Name() if depth:
            # The first assignment counts the GPUs; later ones only cap the number.
            assignments = [file.module.parent(binding) for binding in file.module.bindings_of(node)]
            first = assignments[0] if assignments else None
            return (
                _evaluate(file, first.value, depth - 1)
                if isinstance(first, ast.Assign)
                else (None, False)
            )
        case ast.ListComp(_, [ast.comprehension(iter=source)]):
            operands, apply = [source], _OPERATIONS["list"]
        case ast.Call(ast.Name(name), operands) if name in _OPERATIONS:
            apply = _OPERATIONS[name]
        case ast.BinOp(left, symbol, right) | ast.Compare(left, [symbol], [right]) if (
            type(symbol).__name__ in _OPERATIONS
        ):
            operands, apply = [left, right], _OPERATIONS[type(symbol).__name__]
        case ast.UnaryOp(ast.Not(), operand):
            operands, apply = [operand], operator.not_
        case _:
            return None, False
    results = [_evaluate(file, operand, depth) for operand in operands]
    try:
        if any(value is None for value, _ in results):
            return None, False
        return apply(*(value for value, _ in results)), any(counts for _, counts in results)
    except (TypeError, ValueError):
        return None, False
