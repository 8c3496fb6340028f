"""The cells of the bot's own suite, for a commit that holds MXNet."""

import json
from collections.abc import Iterator
from dataclasses import replace

from checks.analysis.scope import Scope
from checks.analysis.spots import changed_python, changed_spots
from checks.analysis.store_table import store_table
from checks.change.commit import Commit
from checks.config.kinds import launch_named
from checks.config.library import Supplier
from checks.model.cells import Cell, Driver, Variables
from checks.model.errors import InputError
from checks.model.phrases import code, did_you_mean
from checks.mxnet.facts import SIZE_BOUNDS
from checks.mxnet.launches import LAUNCHES, MPI
from checks.mxnet.stores import BUILT_IN, Source, StoreKind, StoreTable
from checks.mxnet.versions import release_of
from checks.plan.aims import aims_at

# The bound that the suite assumes with `--lowered`.
_LOWERED: Variables = tuple((SIZE_BOUNDS[kind].variable, "240") for kind in ("plain", "p3"))
# Each cell's store and options. A distributed store takes one kind of key and reads its bounds
# once, so cells share those out.
_CELLS = {
    "local": "local",
    "device": "device --string-keys",
    "backends": "local --backends",
    "dist_sync": "dist_sync --devices=2",
    "dist_sync/lowered": "dist_sync --devices=3 --lowered --string-keys",
    "dist_device_sync": "dist_device_sync --lowered",
    "dist_async": "dist_async --devices=2 --string-keys",
    "p3": "p3 --devices=2",
    "p3/lowered": "p3 --devices=2 --lowered --string-keys",
    "horovod": "horovod --devices=1",
    "training/local": "local --training",
    "training/dist_sync": "dist_sync --training",
    "training/dist_device_sync": "dist_device_sync --training",
    "training/dist_async": "dist_async --training",
    "training/horovod": "horovod --training --devices=1",
    "gpu/local": "local --gpu",
    "gpu/device": "device --gpu --string-keys",
    "gpu/tree": "device+tree --gpu",
    "gpu/nccl": "nccl --gpu",
    "gpu/dist_device_sync": "dist_device_sync --gpu",
    "gpu/training/local": "local --training --gpu",
    "gpu/training/dist_device_sync": "dist_device_sync --training --gpu",
}
# Some of these exist only for a tree that has their store, or for a change that needs a search.
USUAL_IDS = tuple(
    f"conformance/{name}" for name in (*_CELLS, *(f"aimed/{kind.name}" for kind in BUILT_IN))
)


def trains(cell: Cell) -> bool:
    return cell.driver is Driver.CONFORMANCE and "--training" in cell.args


def conformance_cells(scope: Scope, commit: Commit) -> Iterator[Cell]:
    table = store_table(scope, commit)
    if scope.has_package(commit):
        folder = f"{scope.config.paths.package}/kvstore"
        has_p3 = b"p3" in (commit.read(f"{folder}/kvstore.py") or b"")
        has_p3 = has_p3 or any(path.endswith("/p3store_dist.h") for path in commit.entries)
        present = {"p3": has_p3, "horovod": commit.has_file(f"{folder}/horovod.py")}
        for name, arguments in _CELLS.items():
            store, *options = arguments.split()
            if present.get(store, True):
                yield _cell(scope, name, table[store], *options)
        yield from _own_cells(scope, table)
        yield from _aimed_cells(scope)


def why_absent(scope: Scope, cell: Cell) -> str:
    """Why the library cannot have what a conformance cell tests, if that is known beforehand."""
    if cell.driver is not Driver.CONFORMANCE:
        return ""
    if cell.args[0] == "nccl" and not scope.library.may_have_nccl:
        return "this line's CUDA wheel was built without NCCL"
    table = store_table(scope)
    lacking = [kind.name for kind in table if kind.needs_build and kind.name == cell.args[0]]
    lacking += [
        c.name for c in table.compressions if c.needs_build and c.name == _compression(cell)
    ]
    if lacking and scope.library.supplier is Supplier.WHEEL:
        return f"{code(lacking[0])} is in this tree's C++, which the wheel's library lacks"
    return ""


def launched(scope: Scope, cell: Cell, launch: str) -> Cell:
    """The cell with the processes of that launch. An empty name is one process."""
    if not launch:
        return cell
    tests, own = scope.config.tests, launch not in LAUNCHES
    return replace(
        cell,
        workers=cell.workers or tests.workers,
        servers=0 if launch == MPI.name else cell.servers or tests.servers,
        mpi=launch == MPI.name and not cell.backend,
        launch=launch_named(scope.config, launch) if own else None,
    )


def _cell(scope: Scope, name: str, kind: StoreKind, *options: str) -> Cell:
    cell = Cell(
        f"conformance/{name}",
        "",
        (kind.name, *options),
        backend=kind.package or None,
        driver=Driver.CONFORMANCE,
        environment=(*kind.environment, *(_LOWERED if "--lowered" in options else ())),
        limits=scope.config.tests.limits,
        is_guessed=kind.source is Source.FOUND,
    )
    if "--gpu" in options:
        cell = replace(cell, gpus=2 if kind.bound == "tree" else 1, takes_spare_gpus=True)
    return launched(scope, cell, kind.launch)


def _own_cells(scope: Scope, table: StoreTable) -> Iterator[Cell]:
    def cell(name: str, kind: StoreKind, *options: str) -> Cell:
        if kind.needs_cards:
            return _cell(scope, f"gpu/{name}", kind, *options, "--gpu")
        return _cell(scope, name, kind, *options, f"--devices={2 if kind.is_distributed else 4}")

    for kind in table.own:
        # Upstream's cells have taken such ids as `backends`.
        name = f"{kind.name}_store" if kind.name in _CELLS else kind.name
        # `conformance/backends` tests a backend that is found to run in one process.
        if kind.source is Source.CONFIGURED or kind.is_distributed or not kind.is_backend:
            yield cell(name, kind)
        # Before 1.5, a Trainer gets distributed updates wrong on any store.
        if not kind.is_distributed or release_of(scope.configured_library.wheel.number) >= (1, 5):
            yield cell(f"training/{name}", kind, "--training")
    known = [kind.name for kind in table]
    for compression in table.compressions:
        settings = {"type": compression.name, **dict(compression.settings)}
        options = ["--compression", json.dumps(settings)]
        options += ["--residual"] if compression.keeps_residual else []
        for store in compression.stores:
            if store not in known:
                where = code(f"compressions.{compression.name}.stores")
                raise InputError(
                    f"{where}: unknown store {code(store)}.{did_you_mean(store, known)}"
                )
            made = cell(f"compression/{compression.name}/{store}", table[store], *options)
            yield replace(made, is_guessed=made.is_guessed or compression.source is Source.FOUND)


def _compression(cell: Cell) -> str:
    if "--compression" not in cell.args:
        return ""
    return str(json.loads(cell.args[cell.args.index("--compression") + 1])["type"])


def _aimed_cells(scope: Scope) -> Iterator[Cell]:
    """They come from the change, and so are the same at both commits."""
    own = {file.path for file in scope.implementation}
    spots = [spot for spot in changed_spots(scope) if spot.path in own] if own else []
    if all(spot.excuse or not spot.function for spot in spots):
        return
    aims = aims_at(spots, changed_python(scope).arguments)
    options = ("--aims", aims.text, *(["--string-keys"] if aims.string_keys else []))
    for store in aims.stores:
        yield _cell(scope, f"aimed/{store}", BUILT_IN[store], *options)
