"""When the roles of a cell may be forked from one import of MXNet.

A fork skips MXNet's start-on-import path, and freezes whatever is read or begun at import.
"""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from checks.change.commit import Commit
from checks.change.scope import MAX_SOURCE_BYTES, Scope
from checks.change.syntax import parse_python
from checks.model import Cell

_IMPORT_OF_MXNET = re.compile(rb"^\s*(?:import|from)\s+mxnet\b", re.MULTILINE)
_SETS_A_VARIABLE = re.compile(rb"environ|putenv")


def with_forking(scope: Scope, cells: Sequence[Cell]) -> list[Cell]:
    is_allowed = scope.config.runtime.start != "fresh" and scope.library.may_fork
    if not is_allowed or _changes_start_up(scope):
        return list(cells)
    contents = scope.change.head.read_many({cell.file for cell in cells}, MAX_SOURCE_BYTES)
    return [replace(c, forked=_may_fork(c, contents.get(c.file, b""))) for c in cells]


def _may_fork(cell: Cell, source: bytes) -> bool:
    before_import = _IMPORT_OF_MXNET.split(source, maxsplit=1)[0]
    uses_cuda = cell.gpus and (cell.topology or not cell.emulated)
    return cell.servers > 0 and not uses_cuda and not _SETS_A_VARIABLE.search(before_import)


def _changes_start_up(scope: Scope) -> bool:
    base, head = scope.change.base, scope.change.head
    return any(
        file.path.endswith("kvstore_server.py")
        or _run_at_import(base, file.old_path) != _run_at_import(head, file.new_path)
        for file in scope.files
        if scope.in_package(file.path) and file.path.endswith(".py")
    )


def _run_at_import(commit: Commit, path: str | None) -> str:
    """The module without its functions and docstrings."""
    try:
        tree = parse_python(commit.read(path or "", MAX_SOURCE_BYTES) or b"")
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef):
                node.body = [statement for statement in node.body if _does_something(statement)]
        return ast.dump(tree)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return commit.sha


def _does_something(statement: ast.stmt) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return not is_text and not isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef)
