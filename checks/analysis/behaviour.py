"""Tells edits that change what code does from comments, docs, formatting and renames."""

import ast
import difflib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from checks.analysis.module import FunctionNode
from checks.analysis.native import without_comments
from checks.analysis.source import Source

_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|\w+|\S')
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
# Statements whose wording is for people: logging, the text of a failed check, includes.
_NATIVE_PROSE = re.compile(
    r'\b(?:LOG\((?:INFO|WARNING)\)|PS_VLOG\(\d\))(?:"(?:\\.|[^"\\\n])*"|[^;"])*;'
    r'|<<\s*(?:"(?:\\.|[^"\\\n])*"\s*)+|^[ \t]*#[ \t]*(?:include|pragma)\b.*'
    r"|\b(?:const|inline|override|final|explicit|virtual)\b|\bstd::",
    re.MULTILINE,
)
_LOGGING = re.compile(r"(logging|logger|warnings)\.\w+|print")


@dataclass(frozen=True)
class Edit:
    """A stretch of changed code. `lines` are in the head, and `where` names its function."""

    lines: range
    where: str
    text: str


@dataclass(frozen=True)
class _Unit:
    line: int
    where: str
    tokens: tuple[str, ...]


def native_edits(old: str, new: str) -> list[Edit]:
    return _edits(list(_native_units(old)), list(_native_units(new)))


def python_edits(old: Source | None, new: Source | None) -> list[Edit]:
    before, after = (list(_python_units(s.tree, "")) if s and s.tree else [] for s in (old, new))
    return _edits(before, after)


def _edits(before: list[_Unit], after: list[_Unit]) -> list[Edit]:
    old, new = ([token for unit in units for token in unit.tokens] for units in (before, after))
    if _differ_only_in_names(old, new):
        return []
    matcher = difflib.SequenceMatcher(None, [u.tokens for u in before], [u.tokens for u in after])
    edits = []
    for action, old_start, old_stop, start, stop in matcher.get_opcodes():
        if action != "equal":
            removed, added = before[old_start:old_stop], after[start:stop]
            if sum((u.tokens for u in removed), ()) == sum((u.tokens for u in added), ()):
                continue
            # Removed code is placed at the statement before it, which is in the same function.
            anchor = after[max(0, start - 1)].line if after else 1
            for where in dict.fromkeys(unit.where for unit in (*added, *removed)):
                numbers = [unit.line for unit in added if unit.where == where] or [anchor]
                units = (unit for unit in (*removed, *added) if unit.where == where)
                text = " ".join(token for unit in units for token in unit.tokens)
                edits.append(Edit(range(min(numbers), max(numbers) + 1), where, text))
    return sorted(edits, key=lambda edit: edit.lines.start)


def _differ_only_in_names(old: list[str], new: list[str]) -> bool:
    """Whether each changed name gave way, everywhere, to one that the old text did not have."""
    if len(old) != len(new):
        return False
    renamed = {(before, after) for before, after in zip(old, new, strict=True) if before != after}
    taken = set(old)
    one_to_one = len(dict(renamed)) == len({after for _, after in renamed}) == len(renamed)
    return one_to_one and all(
        _IDENTIFIER.fullmatch(before)
        and _IDENTIFIER.fullmatch(after)
        # A name that occurs once is a use of something defined elsewhere, not a variable.
        and after not in taken
        and new.count(after) > 1
        and before not in new
        for before, after in renamed
    )


def _native_units(text: str) -> Iterator[_Unit]:
    code = _NATIVE_PROSE.sub(lambda found: "\n" * found[0].count("\n"), without_comments(text))
    where, depth, body_depth = "", 0, None
    for number, line in enumerate(code.split("\n"), 1):
        tokens, named = tuple(_TOKEN.findall(line)), where
        # Outside a function, the first name before a bracket is that of the next function.
        for before, token in () if tokens[:1] == ("#",) else itertools.pairwise(("", *tokens)):
            if token == "(" and not where and _IDENTIFIER.fullmatch(before):
                named = where = f"~{before}" if f"~{before}" in line else before
            elif token == "{":
                body_depth = depth if where and body_depth is None else body_depth
                depth += 1
            elif token == "}":
                depth -= 1
            if (token == "}" and depth == body_depth) or (token == ";" and body_depth is None):
                where, body_depth = "", None
        if tokens:
            yield _Unit(number, named, tokens)


def _python_units(parent: ast.AST, where: str) -> Iterator[_Unit]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt | ast.ExceptHandler) and not _is_inert(node):
            inner = node.name if isinstance(node, FunctionNode) else where
            nesting = (
                str(len(getattr(node, "body", ())) > 0),
                str(bool(getattr(node, "orelse", ()))),
            )
            yield _Unit(node.lineno, inner, (*_python_tokens(node), *nesting))
            yield from _python_units(node, inner)
            if hasattr(node, "body"):
                yield _Unit(node.end_lineno or node.lineno, inner, ("}",))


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
