"""Which cells a change can affect, and why."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from checks.analysis.scope import Scope
from checks.change.commit import TOO_LARGE
from checks.model.cells import Cell, Choice, Driver
from checks.model.phrases import code, count
from checks.mxnet.stores import BACKENDS
from checks.plan import timing
from checks.plan.conformance import trains
from checks.plan.discovery import cell_text
from checks.plan.found import found_files, is_training_code

_NAMES_A_CLIENT = re.compile(
    rb"gluon|Trainer|Module\b|FeedForward|\.(?:mod|module|model)\b|import[^\n]*\b(?:mod|module|model)\b"
)


def select(scope: Scope, cells: Sequence[Cell]) -> list[Choice]:
    has_inert_edits = scope.substantive is not scope
    scope = scope.substantive
    sources = [file.path for file in scope.implementation]
    sources += [
        file.path
        for file in scope.kvstore_python
        if (scope.in_package(file.path) if scope.contains_mxnet else not scope.is_test(file.path))
    ]
    contents = scope.change.head.sources({cell.file for cell in cells})
    choices = []
    for cell in cells:
        if cell.driver is Driver.BENCH:
            choices.append(timing.choose(scope, cell))
            continue
        if cell.driver is Driver.PROGRAM:
            choices.append(_choose_program(scope, cell))
            continue
        if cell.driver is Driver.COMMAND:
            choices.append(_choose_command(scope, cell))
            continue
        if cell.is_aimed:
            why = "it is listed only if a search for unrun lines finds a failure"
            choices.append(Choice(cell.id, False, why))
            continue
        text = cell_text(contents[cell.file])
        if cell.is_found:
            choices.append(_choose_found(scope, cell, text, sources))
            continue
        reason = _through_tests(scope, cell, text) if cell.file else None
        if reached := [path for path in sources if _reaches(scope, path, cell, text)]:
            reason = reason or f"it runs {code(reached[0])}, which changed"
        if reason:
            choices.append(Choice(cell.id, True, reason))
        elif sources:
            choices.append(Choice(cell.id, False, f"it does not use {code(sources[0])}"))
        else:
            but = ", but for comments, docstrings or formatting" * has_inert_edits
            choices.append(Choice(cell.id, False, f"nothing that it runs changed{but}"))
    return choices


def _choose_program(scope: Scope, cell: Cell) -> Choice:
    if scope.native:
        return Choice(
            cell.id, True, f"it is built with {code(scope.native[0].path)}, which changed"
        )
    return Choice(cell.id, False, "no C++ changed")


def _choose_command(scope: Scope, cell: Cell) -> Choice:
    """What a command runs is not read, so it may be any file that it is given."""
    given = [file for file in scope.files if any(map(scope.is_checked_out, file.paths))]
    if changed := [*scope.implementation, *given]:
        return Choice(cell.id, True, f"its command may run {code(changed[0].path)}, which changed")
    return Choice(cell.id, False, "no file that it is given changed")


def _choose_found(scope: Scope, cell: Cell, text: str, sources: Sequence[str]) -> Choice:
    """Most of such a file, and of its project, has nothing to do with a store."""
    found = found_files(scope, scope.change.head)[cell.file]
    changed = [path for file in scope.files for path in file.paths]
    if scope.contains_mxnet:
        reached = [path for path in sources if _reaches(scope, path, cell, text)]
        reached += [path for path in changed if is_training_code(scope, path)]
    else:
        reached = [path for path in changed if path in found.paths and path in sources]
    is_idle = cell.file in changed and bool(cell.tests) and not found.is_edited
    reason = _through_tests(scope, cell, text, is_idle)
    if reached:
        reason = reason or f"it runs {code(reached[0])}, which changed"
    only = f"; only {count(len(cell.tests), 'test')} of it" * bool(cell.tests)
    unchanged = "nothing changed that its tests of a store run"
    return Choice(cell.id, bool(reason), reason + only if reason else unchanged)


def _reaches(scope: Scope, path: str, cell: Cell, text: str) -> bool:
    """Any cell imports the whole package, so the narrow cases keep some that would show a break."""
    if not scope.in_package(path):
        return True
    stem = PurePosixPath(path).stem
    if stem in BACKENDS:
        return stem in (cell.backend or text) or cell.id == "conformance/backends"
    if stem == "kvstore_server":
        return cell.servers > 0 or cell.id.startswith("unit/")
    inner = path.removeprefix(scope.config.paths.package)
    return not inner.startswith(("/gluon/", "/module/", "/model.py")) or _may_train(scope, cell)


def _may_train(scope: Scope, cell: Cell) -> bool:
    """Scripts are slow, and some, like most of the suite, only ever call a store directly."""
    if cell.driver is not Driver.SCRIPT:
        return cell.driver is not Driver.CONFORMANCE or trains(cell)
    graph = scope.imports(scope.change.head)
    texts = graph.commit.sources(graph.closure([cell.file], graph.imported_by)).values()
    return any(text is TOO_LARGE or _NAMES_A_CLIENT.search(text) for text in texts)


def _through_tests(scope: Scope, cell: Cell, text: str, is_idle: bool = False) -> str | None:
    file = PurePosixPath(cell.file)
    # At both commits, since the change may delete a helper.
    imported = {
        path for c in scope.change.sides for path in scope.imports(c).imported_by(cell.file)
    }
    changed = [PurePosixPath(p) for f in scope.files for p in f.paths if p.endswith(".py")]
    if file in changed and not is_idle:
        return "its file changed"
    for path in changed:
        if path.name == "conftest.py" and path.parent in file.parents:
            return f"{code(path)} above it changed"
        # A helper in another folder is reached through a path that names that folder.
        is_near = path.parent == file.parent or path.parent.name in text
        is_helper = scope.is_test(str(path)) or str(path) in scope.borrowed
        if str(path) in imported and is_near and is_helper:
            return f"it imports {code(path)}, which changed"
    return None
