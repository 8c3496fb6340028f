"""The changed code of a project that uses MXNet, which none of the project's cells runs."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass

from checks.analysis.python.references import Code
from checks.analysis.scope import Scope
from checks.analysis.usage.tests import SuiteReader
from checks.model.cells import Cell
from checks.model.judgements import Gap, Missing
from checks.model.phrases import code, listing
from checks.plan.found import found_files

_MAX_FILES = 200


@dataclass(frozen=True)
class Untested:
    """What to say of such code. A library's is a gap, and a program's only a note."""

    gaps: tuple[Gap, ...] = ()
    notes: tuple[str, ...] = ()


def untested_users(scope: Scope, needed: Sequence[Cell]) -> Untested:
    """A cell that a pattern names is the project's own word for its tests, and counts for all."""
    if scope.contains_mxnet or any(not cell.is_found for cell in needed):
        return Untested()
    head = scope.change.head
    found = found_files(scope, head)
    run = {path for cell in needed for path in found[cell.file].paths}
    changed = (file.path for file in scope.files if file.path.endswith(".py"))
    paths = [p for p in changed if head.has_file(p) and p not in run and not scope.is_test(p)]
    reader, library, programs = SuiteReader(scope.users(head)), list[str](), list[str]()
    in_scope = {file.path for file in scope.python}
    for path in [path for path in paths if path in in_scope][:_MAX_FILES]:
        file = reader.references.symbols(path)
        own = [Code(file, statement) for statement in file.tree.body]
        if reader.reaches_a_store(own):
            is_in_package = head.has_file(posixpath.join(posixpath.dirname(path), "__init__.py"))
            is_library = is_in_package or any(map(reader.extends_mxnet, own))
            (library if is_library else programs).append(path)
    advice = " Add one, or name yours under `[tests]` in `.kvbot.toml`."
    gaps = (Gap(Missing.UNRUN_CODE, text, tuple(library)) for text in _said(library, advice))
    return Untested(tuple(gaps), _said(programs, ""))


def _said(paths: Sequence[str], advice: str) -> tuple[str, ...]:
    files = listing([code(path) for path in paths])
    said = f"No test was found that runs {files}, where MXNet's training or a store is used."
    return (said + advice,) if paths else ()
