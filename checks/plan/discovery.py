"""Finds the cells that a commit's own tests make up."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from checks.analysis.python.options import ScriptOptions
from checks.analysis.scope import Scope
from checks.analysis.store_table import store_table
from checks.analysis.usage.signs import with_line_feeds
from checks.change.commit import TOO_LARGE, Commit, Unread
from checks.config import TestsSection
from checks.model.cells import Cell, Driver
from checks.mxnet.facts import LONE_BYTEPS_WORKER, P3
from checks.mxnet.stores import BACKENDS, BUILT_IN
from checks.plan.conformance import launched
from checks.plan.found import FoundFile, found_files

_DISTRIBUTED_GPUS = 2
_FIXED_DEVICES = re.compile(r"^\s*(?:nworker|num_gpus)\s*=\s*([1-8])\s*$", re.MULTILINE)
_PYTEST_TEST = re.compile(r"^def test\w*\(\s*\)|^class Test|@pytest\.|TestCase", re.MULTILINE)
_CREATION = re.compile(r"""\b(?:kv|kvstore)\.create\(\s*["'](\w+)["']""")
_UNSAFE_IN_ID = re.compile(r"[^A-Za-z0-9_./-]")


def discover_cells(scope: Scope, commit: Commit, searches: bool = True) -> list[Cell]:
    tests = scope.config.tests
    paths = [
        path
        for path in commit.python_files
        if scope.is_cell_file(path)
        and (path in tests.unit or path in tests.distributed or path in tests.gpu)
    ]
    found = found_files(scope, commit) if searches else {}
    contents = commit.sources((*paths, *found))
    stems = Counter(PurePosixPath(path).stem for path in paths)
    cells: list[Cell] = []
    for path in paths:
        text = cell_text(contents[path])
        cells += (on_own_store(scope, commit, c, text) for c in _cells_of(path, text, tests, stems))
    stems.update(PurePosixPath(path).stem for path in found)
    for path, file in sorted(found.items()):
        text = cell_text(contents[path])
        own = _cells_of(path, text, tests, stems, file)
        cells += (replace(c, is_found=True, needs_store=scope.contains_mxnet) for c in own)
    return list(_with_unique_ids(cells))


def discover_in_file(scope: Scope, path: str, text: str) -> list[Cell]:
    tests = scope.config.tests
    cells = _cells_of(path, text, tests, Counter()) if scope.is_cell_file(path) else ()
    return [on_own_store(scope, scope.change.head, cell, text) for cell in cells]


def on_own_store(scope: Scope, commit: Commit, cell: Cell, text: str) -> Cell:
    """A distributed script that makes only one store, the fork's own, is launched as that needs."""
    if cell.workers and not cell.backend:
        created = set(_CREATION.findall(text))
        for kind in store_table(scope, commit).own:
            if (
                kind.launch
                and created == {kind.create}
                and all(n in text for n, _ in kind.switches)
            ):
                cell = replace(cell, environment=(*cell.environment, *kind.environment))
                return launched(scope, cell, kind.launch)
    return cell


def cell_text(source: bytes | Unread) -> str:
    """A cell's file that is too large runs the usual way. The review names it as not read."""
    return "" if source is TOO_LARGE else with_line_feeds(source).decode(errors="replace")


def driver_for(text: str) -> Driver:
    """Some files call their tests with arguments from a main block, which pytest cannot do."""
    is_script = "__main__" in text and not _PYTEST_TEST.search(text)
    return Driver.SCRIPT if is_script else Driver.PYTEST


def _cells_of(
    path: str, text: str, tests: TestsSection, stems: Counter[str], found: FoundFile | None = None
) -> Iterator[Cell]:
    file = PurePosixPath(path)
    name, on_gpu, is_distributed = file.stem, path in tests.gpu, path in tests.distributed
    backend = next((backend for backend in BACKENDS if backend in name), None)
    if found:
        on_gpu = file.parent.name == "gpu" or name.endswith("_gpu")
        is_distributed, backend = found.is_distributed, None
    if (on_gpu or found) and stems[name] > 1 and file.parent.name:
        name = f"{file.parent.name}/{name}"
    cell = Cell(name, path, backend=backend, driver=Driver.SCRIPT, limits=tests.limits)
    if not is_distributed:
        only = found.tests if found else ()
        cell = replace(cell, driver=Driver.PYTEST if only else driver_for(text), tests=only)
        if not on_gpu:
            yield replace(cell, id=f"unit/{name}")
        else:
            least = max(map(int, _FIXED_DEVICES.findall(text)), default=1)
            yield replace(cell, id=f"gpu/{name}", gpus=least, takes_spare_gpus=least == 1)
    elif backend == "horovod":
        yield replace(cell, id=f"dist/{name}", workers=tests.workers)
    elif backend:
        yield replace(cell, id=f"gpu/{name}", gpus=1, environment=LONE_BYTEPS_WORKER)
    else:
        # The profiling test expects a server's profile for the rank of each worker.
        servers = tests.workers if "profile_process" in text else tests.servers
        script = replace(cell, workers=tests.workers, servers=servers)
        options = ScriptOptions(text)
        if options.has("--nrepeat"):
            script = replace(script, args=(f"--nrepeat={tests.repeats}",))
        for variant in _variants(script, options):
            if on_gpu or "gpu" in variant.id.removeprefix(name):
                yield replace(variant, id=f"gpu/{variant.id}", gpus=_DISTRIBUTED_GPUS)
            else:
                yield replace(variant, id=f"dist/{variant.id}")


def _variants(script: Cell, options: ScriptOptions) -> Iterator[Cell]:
    """MXNet's distributed scripts hold several tests each, and choose between them by `--type`."""

    def varied(cell: Cell, name: str, *args: str) -> Cell:
        return replace(cell, id=f"{cell.id}/{name}", args=(*cell.args, *args))

    branches = options.branches("--type")
    branches.pop("all", None)
    for kind, read in branches.items():
        yield (typed := varied(script, kind, f"--type={kind}"))
        if options.has("--no-multiprecision") and options.name_of("--no-multiprecision") in read:
            yield varied(typed, "no-multiprecision", "--no-multiprecision")
    if not branches:
        yield script
        # A script that is written for any store keeps to the operations that p3 has.
        if script.file.endswith("_custom.py"):
            yield replace(varied(script, "p3"), environment=P3)


def _with_unique_ids(cells: list[Cell]) -> Iterator[Cell]:
    seen: Counter[str] = Counter()
    for cell in cells:
        cell_id = _UNSAFE_IN_ID.sub("_", cell.id)
        seen[cell_id] += 1
        yield replace(cell, id=cell_id if seen[cell_id] == 1 else f"{cell_id}+{seen[cell_id]}")


def uses_p3(cell: Cell) -> bool:
    return set(BUILT_IN["p3"].switches) <= set(cell.environment)
