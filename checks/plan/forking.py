"""When a cell may be forked from an import of MXNet that other cells share.

A fork skips MXNet's start-on-import path, and freezes whatever is read or begun at import.
"""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from checks.analysis.python.syntax import parse_python
from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE, Commit, Unread
from checks.model.cells import Cell, Driver
from checks.plan.impact import run_at_import
from checks.plan.modules import Modules

_IMPORT_OF_MXNET = re.compile(rb"^\s*(?:import|from)\s+mxnet\b", re.MULTILINE)
_SETS_A_VARIABLE = re.compile(rb"environ|putenv")
# Forking starts MXNet's engine, and gives it one thread.
_CONFIGURES_THE_ENGINE = re.compile(rb"MXNET_ENGINE_TYPE|_NTHREADS|OMP_NUM_THREADS")
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def with_forking(scope: Scope, cells: Sequence[Cell]) -> list[Cell]:
    is_allowed = scope.config.runtime.start != "fresh" and scope.library.may_fork
    if not is_allowed or _changes_start_up(scope):
        return list(cells)
    modules = Modules(scope, scope.change.head)
    sources = scope.change.head.sources({cell.file for cell in cells})
    return [replace(c, forked=_may_fork(c, sources[c.file], modules)) for c in cells]


def _may_fork(cell: Cell, source: bytes | Unread, modules: Modules) -> bool:
    if source is TOO_LARGE or cell.uses_mpi or (cell.gpus and (cell.topology or not cell.emulated)):
        return False
    if cell.servers or cell.driver in (Driver.CONFORMANCE, Driver.BENCH):
        return not _SETS_A_VARIABLE.search(_before_import(source))
    # One process saves only its own import, which is worth no risk.
    if _CONFIGURES_THE_ENGINE.search(source + repr(cell.environment).encode()):
        return False
    if (imported := _imports_before_mxnet(source)) is None:
        return False
    helpers = filter(None, (modules.find(cell.file, name) for name in imported))
    earlier = map(modules.content, (*modules.conftests(cell.file), *helpers))
    return not any(t is TOO_LARGE or _SETS_A_VARIABLE.search(_before_import(t)) for t in earlier)


def _before_import(source: bytes) -> bytes:
    return _IMPORT_OF_MXNET.split(source, maxsplit=1)[0]


def _imports_before_mxnet(source: bytes) -> list[str] | None:
    """None unless the file imports MXNet, and does nothing before that but import."""
    try:
        body = parse_python(_before_import(source)).body
    except _UNPARSABLE:
        return None
    names = []
    for statement in body:
        match statement:
            case ast.Import(names=aliases):
                names += [alias.name for alias in aliases]
            case ast.ImportFrom(module=str(module), level=0):
                names.append(module)
            case ast.Expr(value=ast.Constant()):
                pass
            case ast.Expr(value=ast.Call(func=called)) if ast.unparse(called) == "sys.path.insert":
                pass
            case _:
                return None
    return names if _IMPORT_OF_MXNET.search(source) else None


def _changes_start_up(scope: Scope) -> bool:
    base, head = scope.change.base, scope.change.head
    return any(
        file.path.endswith("kvstore_server.py")
        or _run_at_import(base, file.old_path) != _run_at_import(head, file.new_path)
        for file in scope.files
        if scope.in_package(file.path) and file.path.endswith(".py")
    )


def _run_at_import(commit: Commit, path: str | None) -> str:
    source = commit.source(path or "")
    try:
        return commit.sha if source is TOO_LARGE else run_at_import(parse_python(source))
    except _UNPARSABLE:
        return commit.sha
