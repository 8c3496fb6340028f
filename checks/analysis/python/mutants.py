"""Small edits that make one line of Python wrong.

Each changes a value or a decision. Edits that sound code often survives are left out: those of
conversions, copies, waits and the exact ends of ranges.
"""

import ast
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from checks.analysis.python.module import last_name
from checks.analysis.python.places import Place
from checks.analysis.spots import PythonSpot
from checks.model.lines import Mutant, Splice
from checks.model.phrases import code

_OPERATIONS = {
    ast.Add: "addition",
    ast.Sub: "subtraction",
    ast.Mult: "multiplication",
    ast.Div: "division",
    ast.FloorDiv: "division",
    ast.Pow: "power",
}
_CHANGING_VALUES = ("clip", "abs", "sqrt", "square", "round", "sign")
# What these do shows only in timing, memory or diagnostics.
_UNSEEN = re.compile(
    r"(?i)wait|barrier|sync|sleep|free|close|flush|collect|check(?!_call)|valid|assert|profil"
)


@dataclass(frozen=True)
class _Edit:
    """The `text` that replaces a node, and the words for that."""

    node: ast.stmt | ast.expr
    text: str
    what: str


def mutant_of(found: PythonSpot, content: bytes) -> Mutant | None:
    """The first that applies to the spot's changed lines."""
    spot, source, lines = found.spot, found.source, _lines(content)

    def offset(line: int, column: int) -> int | None:
        """Columns count the bytes of UTF-8, which the file may not be in."""
        start, text = lines[line - 1]
        return start + column if text == source.lines[line - 1].encode() else None

    for edit in (edit for operator in _OPERATORS for edit in operator(found.place)):
        node, line = edit.node, source.git_line(edit.node.lineno)
        start = offset(node.lineno, node.col_offset)
        stop = offset(node.end_lineno or 0, node.end_col_offset or 0)
        if line in spot.lines and start is not None and stop is not None:
            return Mutant(spot, line, Splice(spot.path, start, stop, edit.text), edit.what)
    return None


@lru_cache(maxsize=1)
def _lines(content: bytes) -> list[tuple[int, bytes]]:
    """Each with its offset."""
    lines = content.splitlines(keepends=True)
    starts = itertools.accumulate(map(len, lines), initial=0)
    return [(start, line.rstrip(b"\r\n")) for start, line in zip(starts, lines, strict=False)]


def _update_removed(place: Place) -> Iterator[_Edit]:
    node = place.node
    if isinstance(node, ast.AugAssign) and not _is_text(node.value):
        yield _Edit(node, "pass", f"this {_OPERATIONS.get(type(node.op), 'update')} removed")


def _operand_removed(place: Place) -> Iterator[_Edit]:
    is_test = isinstance(place.node, ast.If | ast.While)
    for node in () if is_test else _evaluated(place):
        if isinstance(node, ast.BinOp) and type(node.op) in _OPERATIONS and not _is_text(node):
            kept = node.right if isinstance(node.left, ast.Constant) else node.left
            yield _replaced(node, kept)
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            if node.func.attr in _CHANGING_VALUES:
                is_function = last_name(node.func.value) in ("nd", "np", "ndarray", "numpy", "math")
                yield _replaced(
                    node, node.args[0] if is_function and node.args else node.func.value
                )


def _branch_skipped(place: Place) -> Iterator[_Edit]:
    for node in (place.node, *_evaluated(place)):
        if isinstance(node, ast.IfExp) or (isinstance(node, ast.If) and not _is_unseen(node)):
            yield _Edit(node.test, f"not ({ast.unparse(node.test)})", "this condition negated")


def _is_unseen(branch: ast.If) -> bool:
    values = (getattr(statement, "value", None) for statement in (*branch.body, *branch.orelse))
    return all(isinstance(v, ast.Call) and _UNSEEN.search(_callee(v)) for v in values)


def _effect_removed(place: Place) -> Iterator[_Edit]:
    match place.node:
        case ast.Expr(ast.Call() as call) if not _UNSEEN.search(_callee(call)):
            yield _Edit(place.node, "pass", f"this call of {code(_callee(call))} removed")
        case ast.Assign([ast.Subscript(slice=ast.Slice())]):
            yield _Edit(place.node, "pass", "this assignment removed")


def _result_dropped(place: Place) -> Iterator[_Edit]:
    node = place.node
    if isinstance(node, ast.Return) and node.value and not isinstance(node.value, ast.Constant):
        if not last_name(node.value).startswith(("push", "pull", "init", "broadcast")):
            yield _Edit(node, f"({ast.unparse(node.value)}); return", "`None` returned here")


def _replaced(node: ast.expr, kept: ast.expr) -> _Edit:
    text = ast.unparse(kept)
    return _Edit(node, f"({text})", f"{code(text, 60)} in place of {code(ast.unparse(node), 80)}")


def _evaluated(place: Place) -> Iterator[ast.expr]:
    """The expressions that run whenever it does, outermost first."""
    if isinstance(place.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return
    parts = [part for part in place.own_parts if isinstance(part, ast.expr)]
    lazy = (
        child
        for part in parts
        for field in ("body", "orelse", "elt")
        if (child := getattr(part, field, None))
    )
    # A priority changes no value, and places within an f-string are not exact.
    keywords = (part for part in place.own_parts if isinstance(part, ast.keyword))
    idle = (
        *(k for k in keywords if k.arg == "priority"),
        *(p for p in parts if isinstance(p, ast.JoinedStr)),
    )
    skipped = {inner for child in (*lazy, *idle) for inner in ast.walk(child)}
    yield from (part for part in parts if part not in skipped)


def _callee(call: ast.Call) -> str:
    """MXNet calls its library through `check_call`."""
    is_wrapped = last_name(call) == "check_call" and call.args
    return (last_name(call.args[0]) if is_wrapped else last_name(call)) or "it"


def _is_text(node: ast.AST) -> bool:
    parts = ast.walk(node)
    return any(isinstance(getattr(part, "value", None), str | bytes) for part in parts)


_OPERATORS: tuple[Callable[[Place], Iterator[_Edit]], ...] = (
    _update_removed,
    _operand_removed,
    _branch_skipped,
    _effect_removed,
    _result_dropped,
)
