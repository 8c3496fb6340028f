"""Parses a file that was parsed before, leaving each function's body until something reads it.

A review looks up a few names in each of many long modules, and most of those is bodies.
"""

import ast
import io
import json
import tokenize
from collections.abc import Iterator
from functools import cached_property

from checks.analysis.python.source import Source
from checks.analysis.python.syntax import parse_python


class FunctionDef(ast.FunctionDef):
    """A function whose body is parsed when it is first read. `ast` knows a node by this name."""

    first_line: int
    body_text: bytes

    @cached_property
    def body(self) -> list[ast.stmt]:  # type: ignore[override]
        [block] = parse_python(b"\n" * (self.first_line - 2) + b"if 1:\n" + self.body_text).body
        assert isinstance(block, ast.If)
        return block.body


def outline_of(content: bytes, source: Source) -> bytes | None:
    """Where the bodies are. None for a file that must be parsed whole."""
    if source.tree is None or source.error:
        return None
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
    except SyntaxError:
        return None
    if not encoding.startswith("utf-8"):
        return None
    lines, bodies = content.splitlines(), []
    for node in _definitions(source.tree):
        if isinstance(node, ast.FunctionDef) and _has_its_own_lines(node, lines):
            start = node.body[0]
            place = (start.lineno, start.col_offset, node.end_lineno, node.end_col_offset)
            bodies.append(place)
    return json.dumps(bodies).encode()


def parse_outlined(content: bytes, outline: bytes) -> Source:
    """Gives the tree that `parse_source` would."""
    lines, bodies = content.splitlines(keepends=True), {}
    for first, indent, last, end in json.loads(outline):
        bodies[first] = (b"".join(lines[first - 1 : last]), last, end)
        lines[first - 1 : last] = [lines[first - 1][:indent] + b"pass\n", *[b"\n"] * (last - first)]
    tree = parse_python(b"".join(lines))
    for node in _definitions(tree):
        if isinstance(node, ast.ClassDef):
            if isinstance(member := node.body[-1], FunctionDef | ast.ClassDef):
                node.end_lineno, node.end_col_offset = member.end_lineno, member.end_col_offset
        elif (first := node.body[0].lineno) in bodies:
            del node.body
            node.__class__ = FunctionDef
            assert isinstance(node, FunctionDef)
            node.first_line = first
            node.body_text, node.end_lineno, node.end_col_offset = bodies[first]
    return Source(content.decode("utf-8-sig", errors="replace"), tree)


def _definitions(holder: ast.Module | ast.ClassDef) -> Iterator[ast.FunctionDef | ast.ClassDef]:
    """Each class comes after its members."""
    for node in holder.body:
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node)
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node


def _has_its_own_lines(function: ast.FunctionDef, lines: list[bytes]) -> bool:
    start = function.body[0]
    edges = (lines[start.lineno - 2], lines[(function.end_lineno or 0) - 1])
    if getattr(start, "decorator_list", None) or any(line.endswith(b"\\") for line in edges):
        return False
    return lines[start.lineno - 1][: start.col_offset].isspace()
