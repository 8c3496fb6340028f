"""Makes each function of a checkout leave a mark when it runs, and reads the marks.

All the processes of a cell mark one mapped file, so servers, children and those that crash count
too. A mark costs one store. Two functions may share one, which only makes a cell seem to run more.
"""

from __future__ import annotations

import ast
import importlib.util
import json
import marshal
import mmap
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

VARIABLE = "KVBOT_MARKS"
_SLOTS = 2**20
_NAME = "__kvbot_ran__"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_CHECKED_BY_HASH = (0b11).to_bytes(4, "little")
# It needs nothing of the bot's, since a test may import the module in a process of its own.
_OPENING = f"""
try:
    {_NAME} = {_NAME}
except NameError:
    try:
        with open(__import__("os").environ["{VARIABLE}"], "r+b") as {_NAME}:
            {_NAME} = __import__("mmap").mmap({_NAME}.fileno(), 0)
    except (KeyError, OSError):
        {_NAME} = {{}}
    __import__("builtins").{_NAME} = {_NAME}
"""
# A destructor may run after its module has been emptied.
_MARK = f"try: {_NAME}[{{}}] = 1\nexcept: pass"


def mark_of(path: str, function: str) -> int:
    """The bot computes the same. The module itself is the function with no name."""
    return zlib.crc32(f"{path}:{function}".encode(errors="replace")) % _SLOTS


def marked(tree: ast.Module, path: str) -> ast.Module:
    def visit(node: Any, owner: str, function: str) -> None:
        if isinstance(node, ast.ClassDef):
            owner = f"{node.name}."
        elif isinstance(node, _FUNCTIONS):
            function = function or owner + node.name
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                visit(child, owner, function)
        if isinstance(node, _FUNCTIONS):
            _begin_with(node, _MARK.format(mark_of(path, function)))

    visit(tree, "", "")
    if tree.body:
        _begin_with(tree, _OPENING + _MARK.format(mark_of(path, "")))
    return tree


def _begin_with(node: Any, source: str) -> None:
    """On the line of the statement that follows, so that no other line seems to have run."""
    start = int(ast.get_docstring(node, clean=False) is not None)
    start += sum(isinstance(s, ast.ImportFrom) and s.module == "__future__" for s in node.body)
    place, added = node.body[min(start, len(node.body) - 1)], ast.parse(source).body
    for part in (part for statement in added for part in ast.walk(statement)):
        vars(part).update(lineno=place.lineno, end_lineno=place.lineno)
        vars(part).update(col_offset=0, end_col_offset=0)
    node.body[start:start] = added


class Marks:
    """The file that a cell's processes mark."""

    def __init__(self, file: Path) -> None:
        with file.open("a+b") as opened:
            opened.truncate(_SLOTS)
            self._slots = mmap.mmap(opened.fileno(), _SLOTS)

    def take(self) -> list[int]:
        """Those made since they were last taken."""
        found, slot = [], self._slots.find(b"\1", 0)
        while slot >= 0:
            self._slots[slot] = 0
            found.append(slot)
            slot = self._slots.find(b"\1", slot)
        return found

    def put(self, marks: list[int]) -> None:
        for slot in marks:
            self._slots[slot] = 1


def main(folder: str) -> None:
    """Compiles each file that `paths.json` lists there, with the marks of the path that it has."""
    for name, path in json.loads(Path(folder, "paths.json").read_text()).items():
        source = Path(folder, f"{name}.py").read_bytes()
        # A file that does not compile is for the tests to meet.
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            code = compile(marked(ast.parse(source), path), path, "exec", dont_inherit=True)
            header = importlib.util.MAGIC_NUMBER + _CHECKED_BY_HASH
            header += importlib.util.source_hash(source)
            Path(folder, f"{name}.pyc").write_bytes(header + marshal.dumps(code))
