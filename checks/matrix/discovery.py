"""Finds the cells that a commit's own tests make up."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from checks.analysis.scope import MAX_SOURCE_BYTES, Scope
from checks.change.commit import Commit
from checks.config import Tests
from checks.model import Cell

_BACKENDS = ("horovod", "byteps")
# MXNet's distributed scripts hold several tests each, and choose between them by `--type`.
_TYPE_OPTION = re.compile(rb"""["']--type["']""")
_TYPE_VALUE = re.compile(rb"""\.type\s*==\s*["'](\w+)["']""")
_UNSAFE_IN_ID = re.compile(r"[^A-Za-z0-9_./-]")


def discover_cells(scope: Scope, commit: Commit) -> list[Cell]:
    paths = [path for path in commit.python_files if scope.is_cell_file(path)]
    contents = commit.read_many(paths, MAX_SOURCE_BYTES)
    stems = Counter(PurePosixPath(path).stem for path in paths)
    cells: list[Cell] = []
    for path in paths:
        cells += _cells_of(path, contents.get(path, b""), scope.config.tests, stems)
    groups = ("unit", "dist", "gpu")
    return sorted(_with_unique_ids(cells), key=lambda c: groups.index(c.id.partition("/")[0]))


def _cells_of(path: str, content: bytes, tests: Tests, stems: Counter[str]) -> Iterator[Cell]:
    file = PurePosixPath(path)
    name = file.stem
    on_gpu = path in tests.gpu
    backend = next((backend for backend in _BACKENDS if backend in name), None)
    if on_gpu and stems[name] > 1:
        name = f"{file.parent.name}/{name}"
    if path not in tests.distributed:
        yield Cell(f"{'gpu' if on_gpu else 'unit'}/{name}", path, backend=backend)
        return
    script = Cell("", path, workers=tests.workers, servers=tests.servers, backend=backend)
    types = _TYPE_VALUE.findall(content) if _TYPE_OPTION.search(content) else []
    variants = [variant.decode() for variant in dict.fromkeys(types) if variant != b"all"]
    if not variants:
        yield replace(script, id=f"{'gpu' if on_gpu else 'dist'}/{name}")
    for variant in variants:
        group = "gpu" if on_gpu or "gpu" in variant else "dist"
        yield replace(script, id=f"{group}/{name}/{variant}", args=(f"--type={variant}",))


def _with_unique_ids(cells: list[Cell]) -> Iterator[Cell]:
    seen: Counter[str] = Counter()
    for cell in cells:
        cell_id = _UNSAFE_IN_ID.sub("_", cell.id)
        seen[cell_id] += 1
        yield replace(cell, id=cell_id if seen[cell_id] == 1 else f"{cell_id}+{seen[cell_id]}")
