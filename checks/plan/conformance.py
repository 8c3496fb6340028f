"""The cells of the bot's own suite, for a commit that holds MXNet."""

from collections.abc import Iterator
from dataclasses import replace

from checks.analysis.scope import Scope
from checks.analysis.spots import changed_python, changed_spots
from checks.change.commit import Commit
from checks.model.cells import Cell, Driver
from checks.mxnet.facts import P3, SIZE_BOUNDS, USE_TREE
from checks.mxnet.stores import is_distributed
from checks.plan.aims import aims_at

_Variables = tuple[tuple[str, str], ...]
# The bound that the suite assumes with `--lowered`.
_LOWERED: _Variables = tuple((SIZE_BOUNDS[kind].variable, "240") for kind in ("plain", "p3"))
_TREE: _Variables = ((USE_TREE, "1"),)
# A distributed store takes one kind of key and reads its bounds once, so cells share those out.
_CELLS: dict[str, tuple[str, _Variables]] = {
    "local": ("local", ()),
    "device": ("device --string-keys", ()),
    "backends": ("backends", ()),
    "dist_sync": ("dist_sync --devices=2", ()),
    "dist_sync/lowered": ("dist_sync --devices=3 --lowered --string-keys", _LOWERED),
    "dist_device_sync": ("dist_device_sync --lowered", _LOWERED),
    "dist_async": ("dist_async --devices=2 --string-keys", ()),
    "p3": ("dist_sync --devices=2", P3),
    "p3/lowered": ("dist_sync --devices=2 --lowered --string-keys", (*P3, *_LOWERED)),
    "horovod": ("horovod --devices=1", ()),
    "training/local": ("local --training", ()),
    "training/dist_sync": ("dist_sync --training", ()),
    "training/dist_device_sync": ("dist_device_sync --training", ()),
    "training/dist_async": ("dist_async --training", ()),
    "training/horovod": ("horovod --training --devices=1", ()),
    "gpu/local": ("local --gpu", ()),
    "gpu/device": ("device --gpu --string-keys", ()),
    "gpu/tree": ("device --gpu", _TREE),
    "gpu/nccl": ("nccl --gpu", ()),
    "gpu/dist_device_sync": ("dist_device_sync --gpu", ()),
    "gpu/training/local": ("local --training --gpu", ()),
    "gpu/training/dist_device_sync": ("dist_device_sync --training --gpu", ()),
}


def trains(cell: Cell) -> bool:
    return cell.driver is Driver.CONFORMANCE and "--training" in cell.args


def conformance_cells(scope: Scope, commit: Commit) -> Iterator[Cell]:
    if not scope.has_package(commit):
        return
    tests, folder = scope.config.tests, f"{scope.config.paths.package}/kvstore"
    has_p3 = b"p3" in (commit.read(f"{folder}/kvstore.py") or b"")
    has_p3 = has_p3 or any(path.endswith("/p3store_dist.h") for path in commit.entries)
    for name, (arguments, environment) in _CELLS.items():
        cell = Cell(
            f"conformance/{name}",
            "",
            tuple(arguments.split()),
            driver=Driver.CONFORMANCE,
            environment=environment,
            limits=tests.limits,
        )
        if "--gpu" in cell.args:
            cell = replace(cell, gpus=2 if name == "gpu/tree" else 1, takes_spare_gpus=True)
        if cell.args[0] == "horovod":
            if commit.has_file(f"{folder}/horovod.py"):
                yield replace(cell, workers=tests.workers, backend="horovod")
        elif not arguments.startswith("dist"):
            yield cell
        elif has_p3 or not name.startswith("p3"):
            yield replace(cell, workers=tests.workers, servers=tests.servers)
    yield from _aimed_cells(scope)


def _aimed_cells(scope: Scope) -> Iterator[Cell]:
    """They come from the change, and so are the same at both commits."""
    own, tests = {file.path for file in scope.implementation}, scope.config.tests
    spots = [spot for spot in changed_spots(scope) if spot.path in own] if own else []
    if all(spot.excuse or not spot.function for spot in spots):
        return
    aims = aims_at(spots, changed_python(scope).arguments)
    for store in aims.stores:
        cell = Cell(
            f"conformance/aimed/{store}",
            "",
            (store, "--aims", aims.text, *(["--string-keys"] if aims.string_keys else [])),
            driver=Driver.CONFORMANCE,
            limits=tests.limits,
        )
        yield (
            replace(cell, workers=tests.workers, servers=tests.servers)
            if is_distributed(store)
            else cell
        )
