"""Makes each function, and each changed spot, leave a mark when it runs, and reads the marks.

All the processes of a cell mark one mapped file, so servers, children and those that crash count
too. A mark costs one store. Two functions may share one, which only makes a cell seem to run more.
Each spot has its own, which the bot chooses.
"""

from __future__ import annotations

import ast
import importlib.util
import json
import marshal
import mmap
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from .job import CellJob

VARIABLE = "KVBOT_MARKS"
FIRST_SPOT = 2**20
_SLOTS = FIRST_SPOT + 2**16
_NAME = "__kvbot_ran__"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# The expressions that may not be evaluated when their statement is.
_ARMS: dict[type, tuple[str, ...]] = {
    ast.IfExp: ("body", "orelse"),
    ast.Lambda: ("body",),
    ast.DictComp: ("value",),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp), ("elt",)),
}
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
    return zlib.crc32(f"{path}:{function}".encode(errors="replace")) % FIRST_SPOT


def places(node: ast.AST) -> Iterator[tuple[ast.AST, str, Any]]:
    """Each statement and arm, with its parent and field. The bot counts them in the same order."""
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.stmt) or field in _ARMS.get(type(node), ()):
                yield node, field, child
            if isinstance(child, ast.AST):
                yield from places(child)


def marked(tree: ast.Module, path: str, spots: Mapping[int, int]) -> ast.Module:
    """`spots` gives the marks of some places, by their numbers."""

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

    for number, (parent, field, node) in enumerate(list(places(tree)) if spots else ()):
        if number in spots:
            _mark_place(parent, field, node, spots[number])
    visit(tree, "", "")
    if tree.body:
        _begin_with(tree, _OPENING + _MARK.format(mark_of(path, "")))
    return tree


def _mark_place(parent: ast.AST, field: str, node: Any, mark: int) -> None:
    if isinstance(node, ast.stmt):
        block = getattr(parent, field)
        block.insert(block.index(node), *_parsed_at(node, _MARK.format(mark)))
    else:
        [either] = _parsed_at(node, f"{_NAME}.__setitem__({mark}, 1) or 0")
        either.value.values[-1] = node
        setattr(parent, field, either.value)


def _begin_with(node: Any, source: str) -> None:
    start = int(ast.get_docstring(node, clean=False) is not None)
    start += sum(isinstance(s, ast.ImportFrom) and s.module == "__future__" for s in node.body)
    node.body[start:start] = _parsed_at(node.body[min(start, len(node.body) - 1)], source)


def _parsed_at(place: Any, source: str) -> list[Any]:
    """On the line of the code that follows, so that no other line seems to have run."""
    added = ast.parse(source).body
    for part in (part for statement in added for part in ast.walk(statement)):
        vars(part).update(lineno=place.lineno, end_lineno=place.lineno)
        vars(part).update(col_offset=0, end_col_offset=0)
    return added


class Marks:
    """The file that a cell's processes mark."""

    def __init__(self, file: Path) -> None:
        with file.open("a+b") as opened:
            opened.truncate(_SLOTS)
            self._slots = mmap.mmap(opened.fileno(), _SLOTS)

    def take(self, first: int = 0) -> list[int]:
        """Those from `first` on that were made since they were last taken."""
        found, slot = [], self._slots.find(b"\1", first)
        while slot >= 0:
            self._slots[slot] = 0
            found.append(slot)
            slot = self._slots.find(b"\1", slot)
        return found

    def put(self, marks: list[int]) -> None:
        for slot in marks:
            self._slots[slot] = 1


class Trace:
    """One role's record of which test left which marks. Those of no test have an empty name."""

    def __init__(self, job: CellJob, role: str) -> None:
        self.marks = Marks(job.marks)
        self._file = job.record(role, "trace").open("a", encoding="utf-8", buffering=1)

    def note(self, test: str, marks: list[int]) -> None:
        if marks:
            self._file.write(json.dumps([test, marks]) + "\n")


def main(folder: str) -> None:
    """Compiles each file that `paths.json` lists there, with the marks of its path and spots."""
    for name, (path, spots) in json.loads(Path(folder, "paths.json").read_text()).items():
        source = Path(folder, f"{name}.py").read_bytes()
        # A file that does not compile is for the tests to meet.
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            tree = marked(ast.parse(source), path, dict(spots))
            code = compile(tree, path, "exec", dont_inherit=True)
            header = importlib.util.MAGIC_NUMBER + _CHECKED_BY_HASH
            header += importlib.util.source_hash(source)
            Path(folder, f"{name}.pyc").write_bytes(header + marshal.dumps(code))
