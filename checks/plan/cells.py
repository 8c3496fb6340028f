"""All the cells of a commit: those found, the bot's own, and those that configuration adds."""

from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from fnmatch import fnmatchcase
from typing import Any

from checks.analysis.scope import Scope
from checks.change.commit import Commit
from checks.model.cells import CELL_GROUPS, Cell, Driver, Limits, needs_gpu
from checks.model.errors import InputError
from checks.model.phrases import code, did_you_mean
from checks.plan.conformance import USUAL_IDS, conformance_cells, launched
from checks.plan.discovery import (
    cell_text,
    discover_cells,
    discover_in_file,
    driver_for,
    on_own_store,
)
from checks.plan.timing import BENCH_IDS, bench_cells

_OF_RANKS = ("workers", "servers", "launch")


def matches_any(cell_id: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(cell_id.lower(), glob.lower()) for glob in globs)


def cell_globs(names: Iterable[str]) -> list[str]:
    """Each name is a glob of cells, perhaps followed by `::` and a test."""
    return [name.partition("::")[0] for name in names]


def tests_named(cell_id: str, names: Iterable[str]) -> dict[str, str]:
    """The test that each name picks in this cell. An empty one stands for the whole cell."""
    parts = ((name, *name.partition("::")) for name in names)
    return {name: test for name, glob, _, test in parts if matches_any(cell_id, [glob])}


def narrowed(cell: Cell, names: Iterable[str]) -> Cell:
    """Only pytest can run a part of a file."""
    tests = tuple(tests_named(cell.id, names).values())
    is_possible = tests and all(tests) and cell.driver is Driver.PYTEST
    return replace(cell, tests=tests) if is_possible else cell


def all_cells(scope: Scope, commit: Commit, searches: bool = True) -> list[Cell]:
    """Unless it `searches`, the files that no pattern names are left out."""
    found = (
        *discover_cells(scope, commit, searches),
        *_program_cells(scope),
        *conformance_cells(scope, commit),
        *bench_cells(scope, commit),
    )
    cells = {cell.id: cell for cell in found}
    for cell_id, keys in scope.config.cells.items():
        if keys.get("command") or ("file" in keys and cell_id not in cells):
            cells[cell_id] = _added(scope, commit, cell_id, keys)
    configured = (_configured(scope, cell) for cell in cells.values())
    return sorted(
        configured, key=lambda c: (needs_gpu(c.id), CELL_GROUPS.index(c.id.split("/")[0]))
    )


def require_effect(scope: Scope, commit: Commit, tables: Mapping[str, Mapping[str, Any]]) -> None:
    """For settings of the bot's own cells. Which of the repository's there are takes a search."""
    own = [glob for glob in tables if glob.lower().startswith(("conformance/", "bench/"))]
    known = [*USUAL_IDS, *BENCH_IDS]
    unusual = [glob for glob in own if not any(matches_any(name, [glob]) for name in known)]
    of_ranks = {glob: key for glob in own for key in _OF_RANKS if tables[glob].get(key)}
    if not (unusual or of_ranks or scope.config.compressions):
        return
    cells = list(conformance_cells(scope, commit))
    known += (cell.id for cell in cells)
    for glob in own:
        table = code(f'[cells."{glob}"]')
        if not any(matches_any(name, [glob]) for name in known):
            advice = did_you_mean(glob, known) or " Describe a store of your own under `[stores]`."
            raise InputError(f"{table} matches no cell.{advice}")
        matching = [cell for cell in cells if matches_any(cell.id, [glob])]
        if glob in of_ranks and matching and not any(cell.workers for cell in matching):
            raise InputError(f"{table} sets {code(of_ranks[glob])}, and runs in one process.")


def cells_of_file(scope: Scope, path: str, text: str) -> list[Cell]:
    """The cells that a file would make up if it were committed."""
    return [_configured(scope, cell) for cell in discover_in_file(scope, path, text)]


def is_enabled(scope: Scope, cell: Cell) -> bool:
    return bool(_settings(scope, cell).get("enabled", True))


def base_twin(scope: Scope, cell: Cell, base_cells: Iterable[Cell]) -> Cell | None:
    """The same cell at the base, whose file may have had another name or other options."""
    path = cell.file and scope.change.base_path(cell.file)
    same_file = [other for other in base_cells if other.file == path]
    if path and not scope.change.base.has_file(path):
        return None
    twins = [other for other in same_file if other.id == cell.id] or [
        other
        for other in same_file
        if path and (other.args, other.environment) == (cell.args, cell.environment)
    ]
    if not twins:
        return None
    twin = replace(twins[0], tests=cell.tests or twins[0].tests)
    return replace(twin, emulated=cell.emulated, forked=cell.forked, topology=cell.topology)


def _program_cells(scope: Scope) -> list[Cell]:
    cell = Cell("cpp/tests", "", driver=Driver.PROGRAM, limits=scope.config.tests.limits)
    return [cell] if scope.config.build.tests and scope.library.is_built else []


def _added(scope: Scope, commit: Commit, cell_id: str, keys: Mapping[str, Any]) -> Cell:
    tests = scope.config.tests
    cell = Cell(
        cell_id,
        keys.get("file", ""),
        workers=tests.workers if cell_id.startswith("dist/") else 0,
        limits=tests.limits,
        gpus=int(needs_gpu(cell_id)),
    )
    if keys.get("command"):
        return replace(cell, args=(keys["command"],), driver=Driver.COMMAND)
    cell = replace(cell, driver=driver_for(text := cell_text(commit.source(cell.file))))
    return on_own_store(scope, commit, cell, text)


def _settings(scope: Scope, cell: Cell) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for glob, keys in scope.config.cells.items():
        if matches_any(cell.id, [glob]):
            merged |= {**keys, "environment": _variables(merged) | _variables(keys)}
    return merged


def _variables(keys: Mapping[str, Any]) -> dict[str, str]:
    return dict(keys.get("environment", {}))


def _configured(scope: Scope, cell: Cell) -> Cell:
    keys = _settings(scope, cell)
    own = ["servers"]
    if cell.is_found and "file" in keys:
        cell = replace(cell, is_found=False, tests=(), needs_store=True)
    if cell.file:
        own += ["file", "args", "workers", "mpi"]
    elif cell.driver is Driver.CONFORMANCE and cell.workers and keys.get("workers"):
        own.append("workers")
    elif cell.driver is Driver.PROGRAM:
        own.append("args")
    if cell.gpus and keys.get("gpus"):
        cell = replace(cell, gpus=keys["gpus"], takes_spare_gpus=False)
    limits = {entry.name: keys[entry.name] for entry in fields(Limits) if entry.name in keys}
    cell = replace(
        cell,
        **{name: keys[name] for name in own if name in keys},
        limits=replace(cell.limits, **limits),
        environment=tuple((dict(cell.environment) | _variables(keys)).items()),
    )
    if keys.get("launch") and (cell.file or (cell.driver is Driver.CONFORMANCE and cell.workers)):
        cell = launched(scope, cell, keys["launch"])
    if cell.mpi:
        cell = replace(cell, workers=cell.workers or scope.config.tests.workers, launch=None)
    if not cell.workers or cell.backend or cell.mpi:
        return replace(cell, servers=0)
    driver = Driver.SCRIPT if cell.driver is Driver.PYTEST else cell.driver
    return replace(cell, driver=driver, servers=cell.servers or scope.config.tests.servers)
