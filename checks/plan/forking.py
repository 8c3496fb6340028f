"""When a cell may be forked from an import of MXNet that other cells share.

A fork skips MXNet's start-on-import path, and freezes whatever is read or begun at import.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from checks.analysis.python.comparison import Ignoring, is_same_python
from checks.analysis.python.import_graph import ImportGraph
from checks.analysis.python.start_up import before_mxnet, imports_before_mxnet
from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE, Unread
from checks.model.cells import Cell, Driver

_SETS_A_VARIABLE = re.compile(rb"environ|putenv")
# Forking starts MXNet's engine, and gives it one thread.
_CONFIGURES_THE_ENGINE = re.compile(rb"MXNET_ENGINE_TYPE|_NTHREADS|OMP_NUM_THREADS")


def with_forking(scope: Scope, cells: Sequence[Cell]) -> list[Cell]:
    runtime = scope.config.runtime
    if runtime.start == "fresh" or runtime.cpu_cells == "cuda" or _changes_start_up(scope):
        return list(cells)
    graph = scope.imports(scope.change.head)
    sources = scope.change.head.sources({cell.file for cell in cells})
    return [replace(c, forked=_may_fork(c, sources[c.file], graph)) for c in cells]


def for_repeat(cell: Cell, repeat: int) -> Cell:
    """What a shared import left behind must not decide a verdict, so a retry starts afresh.

    Later repeats start as the base's do, since how a cell starts may change how often it races.
    """
    return replace(cell, forked=False) if repeat == 1 else cell


def _may_fork(cell: Cell, source: bytes | Unread, graph: ImportGraph) -> bool:
    if source is TOO_LARGE or cell.uses_mpi or (cell.gpus and (cell.topology or not cell.emulated)):
        return False
    # A fork's own roles may start anywhere in an import.
    if cell.launch or cell.driver is Driver.COMMAND:
        return False
    if cell.servers or cell.driver in (Driver.CONFORMANCE, Driver.BENCH):
        return not _SETS_A_VARIABLE.search(before_mxnet(source))
    # One process saves only its own import, which is worth no risk.
    if _CONFIGURES_THE_ENGINE.search(source + repr(cell.environment).encode()):
        return False
    if (imported := imports_before_mxnet(source)) is None:
        return False
    places = filter(None, (graph.likeliest(cell.file, name.split(".")) for name in imported))
    earlier = map(graph.commit.source, (*graph.conftests(cell.file), *(p for p, _ in places)))
    return not any(t is TOO_LARGE or _SETS_A_VARIABLE.search(before_mxnet(t)) for t in earlier)


def _changes_start_up(scope: Scope) -> bool:
    """C++ beyond kvstore's own may be the engine's, or run as the library loads."""
    is_compiled = scope.library.is_built or scope.builds_extension
    if is_compiled and not set(scope.substantive.native) <= set(scope.implementation):
        return True
    for file in scope.files:
        if scope.in_package(file.path) and file.path.endswith(".py"):
            old = scope.change.base.source(file.old_path or "")
            new = scope.change.head.source(file.new_path or "")
            if file.path.endswith("kvstore_server.py") or old is TOO_LARGE or new is TOO_LARGE:
                return True
            if not is_same_python(old, new, Ignoring.FUNCTIONS | Ignoring.DOCSTRINGS):
                return True
    return False
