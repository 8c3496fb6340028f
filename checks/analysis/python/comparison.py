"""Compares two versions of some Python, by reducing each to the tokens that matter.

The strict form decides which tests need not run, so it leaves out nothing but docstrings. The
lenient form decides whether a change owes a test, so it also leaves out what no test would check.
"""

import ast
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Flag, auto

from checks.analysis.closure import closure
from checks.analysis.edits import Edit, Unit, edits_between
from checks.analysis.python.module import FunctionNode
from checks.analysis.python.source import Source
from checks.analysis.python.suite import line_span
from checks.analysis.python.syntax import UNPARSABLE, parse_python

BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_DOCUMENTED = ast.Module | ast.ClassDef | FunctionNode
_USES_DOCSTRINGS = re.compile(rb"__doc__|doctest|getdoc")
_LOGGING = re.compile(r"(logging|logger|warnings)\.\w+|print")
_REMARKS = ("annotation", "returns", "msg")


class Ignoring(Flag):
    """What a comparison leaves out, besides comments and formatting."""

    NOTHING = 0
    DOCSTRINGS = auto()
    # Logging, error messages, annotations, imports and statements that do nothing.
    REMARKS = auto()
    FUNCTION_BODIES = auto()
    FUNCTIONS = auto()
    # The values of numbers, strings and other constants.
    LITERALS = auto()


STRICT = Ignoring.DOCSTRINGS
LENIENT = Ignoring.DOCSTRINGS | Ignoring.REMARKS


def is_same_python(old: bytes, new: bytes, ignoring: Ignoring = Ignoring.NOTHING) -> bool:
    """Strictly, but for `ignoring`. Whatever cannot be read for certain counts as a difference."""
    form = _strict_form(old, new) | ignoring
    try:
        before, after = (_units(_block(parse_python(s), "body", form), form) for s in (old, new))
        pairs = itertools.zip_longest(before, after)
        return all(one and other and one.tokens == other.tokens for one, other in pairs)
    except UNPARSABLE:
        return False


def changed_functions(old: bytes, new: bytes) -> tuple[set[str], set[str]]:
    """Strictly: the functions that are new or have another body, and those that are gone."""
    form = _strict_form(old, new)
    before, after = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for bodies, source in ((before, old), (after, new)):
        for name, function in functions_of(parse_python(source)):
            bodies[name] += fingerprints(function, form)
    changed = {name for name, body in after.items() if before.get(name) != body}
    return changed, before.keys() - after.keys()


def edited_functions(old: bytes, new: bytes) -> dict[str, set[str]]:
    """Those that differ in any way or are gone, each with the names by which a caller reaches it.

    A special method is reached by its class, and a private function by the file's others.
    """
    try:
        before, after = (list(functions_of(parse_python(source))) for source in (old, new))
    except UNPARSABLE:
        return {}
    forms = [{(name, fingerprint(node)) for name, node in side} for side in (before, after)]
    users = defaultdict[str, set[str]](set)
    for name, node in after:
        for word in {getattr(n, "id", None) or getattr(n, "attr", "") for n in ast.walk(node)}:
            users[word].add(_called_as(name))

    def names(function: str) -> set[str]:
        return {*closure([_called_as(function)], lambda n: users[n] if n[0] == "_" else ())}

    return {function: names(function) for function, _ in forms[0] ^ forms[1]}


def _called_as(function: str) -> str:
    *owners, name = function.split(".")
    return owners[-1] if owners and name.endswith("__") else name


def _strict_form(*sources: bytes) -> Ignoring:
    return Ignoring.NOTHING if any(map(_USES_DOCSTRINGS.search, sources)) else STRICT


def python_edits(old: Source | None, new: Source | None) -> list[Edit]:
    """Leniently, and without renames."""
    bodies = (_block(s.tree, "body", LENIENT) if s and s.tree else [] for s in (old, new))
    before, after = (list(_units(body, LENIENT)) for body in bodies)
    return edits_between(before, after)


def fingerprint(statement: ast.AST, form: Ignoring = STRICT) -> str:
    """Equal for the same code, wherever it stands. Code too deep to read equals no other."""
    try:
        return repr([unit.tokens for unit in _units([statement], form)])
    except UNPARSABLE:
        return os.urandom(16).hex()


def fingerprints(owner: ast.AST, form: Ignoring = STRICT) -> tuple[str, ...]:
    """Those of the statements in the body of a module, a class or a function."""
    return tuple(fingerprint(statement, form) for statement in _block(owner, "body", form))


def functions_of(node: ast.AST, owner: str = "") -> Iterator[tuple[str, FunctionNode]]:
    """Each under the name that its mark has. A function within another counts as part of it."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, FunctionNode):
            yield owner + child.name, child
        elif not isinstance(child, ast.expr):
            inner = f"{child.name}." if isinstance(child, ast.ClassDef) else owner
            yield from functions_of(child, inner)


def _units(statements: Iterable[ast.AST], form: Ignoring, where: str = "") -> Iterator[Unit]:
    for node in statements:
        inner = node.name if isinstance(node, FunctionNode) else where
        blocks = [field for field in BLOCKS if getattr(node, field, None)]
        tokens: list[str] = []
        _add_tokens(node, tokens, form, BLOCKS)
        yield Unit(_lines(node).start, inner, (*tokens, *blocks))
        for field in blocks:
            yield from _units(_block(node, field, form), form, inner)
            yield Unit(_lines(getattr(node, field)[-1]).stop - 1, inner, ("}",))


def _lines(node: ast.AST) -> range:
    if isinstance(node, ast.match_case):
        return range(node.pattern.lineno, line_span(node.body[-1]).stop)
    return line_span(node)


def _block(owner: ast.AST, field: str, form: Ignoring) -> list[ast.AST]:
    """The statements of one block that the comparison looks at."""
    statements: list[ast.AST] = getattr(owner, field, [])
    if Ignoring.FUNCTION_BODIES in form and isinstance(owner, FunctionNode):
        return []
    if Ignoring.DOCSTRINGS in form and isinstance(owner, _DOCUMENTED):
        if ast.get_docstring(owner, clean=False) is not None:
            statements = statements[1:]
    if Ignoring.FUNCTIONS in form:
        statements = [node for node in statements if not isinstance(node, FunctionNode)]
    if Ignoring.REMARKS in form:
        statements = [node for node in statements if not _is_remark(node)]
    return statements


def _is_remark(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return bool(_LOGGING.fullmatch(ast.unparse(node.value.func)))
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or isinstance(node, ast.Import | ast.ImportFrom | ast.Pass)


def _add_tokens(
    node: object, tokens: list[str], form: Ignoring, blocks: tuple[str, ...] = ()
) -> None:
    """An empty token ends each field, so that two different trees never give the same tokens."""
    if not isinstance(node, ast.AST):
        tokens.append(str(node))
        return
    tokens.append(f"<{type(node).__name__}>")
    skips_remarks = Ignoring.REMARKS in form
    if isinstance(node, ast.Constant):
        tokens.append("=" if Ignoring.LITERALS in form else f"={node.value!r}")
    elif skips_remarks and isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
        _add_tokens(node.exc.func, tokens, form)
    else:
        for field, value in ast.iter_fields(node):
            if field != "ctx" and field not in blocks and not (skips_remarks and field in _REMARKS):
                for child in value if isinstance(value, list) else filter(None, [value]):
                    _add_tokens(child, tokens, form)
                tokens.append("")
