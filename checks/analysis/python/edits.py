"""The edits to a Python file that change what it does."""

import ast
import re
from collections.abc import Iterator

from checks.analysis.edits import Edit, Unit, edits_between
from checks.analysis.python.module import FunctionNode
from checks.analysis.python.source import Source

_LOGGING = re.compile(r"(logging|logger|warnings)\.\w+|print")


def python_edits(old: Source | None, new: Source | None) -> list[Edit]:
    before, after = (list(_python_units(s.tree, "")) if s and s.tree else [] for s in (old, new))
    return edits_between(before, after)


def _python_units(parent: ast.AST, where: str) -> Iterator[Unit]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt | ast.ExceptHandler) and not _is_inert(node):
            inner = node.name if isinstance(node, FunctionNode) else where
            nesting = (
                str(len(getattr(node, "body", ())) > 0),
                str(bool(getattr(node, "orelse", ()))),
            )
            yield Unit(node.lineno, inner, (*_python_tokens(node), *nesting))
            yield from _python_units(node, inner)
            if hasattr(node, "body"):
                yield Unit(node.end_lineno or node.lineno, inner, ("}",))


def _is_inert(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return bool(_LOGGING.fullmatch(ast.unparse(node.value.func)))
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Import | ast.ImportFrom | ast.Pass)


def _python_tokens(node: ast.AST) -> Iterator[str]:
    """The statement's own tokens, without its blocks, annotations or error messages."""
    yield f"<{type(node).__name__}>"
    if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
        yield from _python_tokens(node.exc.func)
        return
    for field, value in ast.iter_fields(node):
        if field in ("ctx", "annotation", "returns", "msg", "kind", "type_comment"):
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(node, ast.Constant):
                yield f"={child!r}"
            elif isinstance(child, ast.AST):
                if not isinstance(child, ast.stmt | ast.ExceptHandler):
                    yield from _python_tokens(child)
            elif child is not None:
                yield str(child)
