"""The file in which a new test of a store belongs."""

import re
from pathlib import PurePosixPath

from checks.analysis.scope import Scope
from checks.analysis.store_table import store_table
from checks.model.cells import Cell, Driver
from checks.mxnet.stores import COMPRESSED, StoreKind
from checks.plan.cells import all_cells
from checks.plan.discovery import cell_text
from checks.plan.found import is_searched

_STORES_BY_FILE = {
    "dist|server|compression|ps-lite": "dist_sync",
    "nccl": "nccl",
    r"tree|topology|\.cu": "device+tree",
}
# Every test of a kind has these in its name, so they point to none.
_COMMON_STEMS = ("", "base", "dist", "server")


def homes(scope: Scope, store: str, on_gpu: bool = False, near: str = "") -> list[Cell]:
    """The head's cells that run where the store can, the best place for its test first.

    That is the file `near`, and then one that already uses the store and that pytest runs.
    """
    head, kind = scope.change.head, store_table(scope)[store]

    def runs_it(cell: Cell) -> bool:
        if kind.is_distributed:
            return bool(cell.workers)
        return not cell.workers and bool(cell.gpus) == (on_gpu or kind.needs_cards)

    def fitting(searches: bool) -> list[Cell]:
        cells = all_cells(scope, head, searches)
        return [c for c in cells if head.has_file(c.file) and not c.backend and runs_it(c)]

    # The search for the files that no pattern names takes longer than a static review.
    cells = fitting(searches=is_searched(scope, near)) or fitting(searches=True)
    sources = head.sources(cell.file for cell in cells)
    return sorted(
        cells,
        key=lambda cell: (
            cell.file != near,
            cell.is_found,
            [word not in cell_text(sources[cell.file]) for word in _words(store, kind)],
            cell.driver is not Driver.PYTEST,
            "kvstore" not in cell.file,
            len(cell.file),
        ),
    )


def home_for_store(scope: Scope, store: str) -> str | None:
    return next((cell.file for cell in homes(scope, store)), None)


def home_for_source(scope: Scope, path: str) -> str | None:
    """The test file that is named after a source file, or else that of the store which it makes."""
    is_transport = "ps-lite" in PurePosixPath(path).parts
    name = "ps-lite" if is_transport else PurePosixPath(path).name
    stem = name.partition(".")[0].removeprefix("kvstore").strip("_")
    namesakes = [
        test
        for test in scope.change.head.python_files
        if stem not in _COMMON_STEMS and stem in test.rpartition("/")[2]
        if scope.is_cell_file(test)
    ]
    # A script has one distributed store, so no other script can hold a test of the fork's own.
    if not namesakes and any(k.name == stem and k.launch for k in store_table(scope).own):
        return None
    stores = (store for pattern, store in _STORES_BY_FILE.items() if re.search(pattern, name))
    return min(namesakes, key=len) if namesakes else home_for_store(scope, next(stores, "local"))


def _words(store: str, kind: StoreKind) -> list[str]:
    """What a file that uses the store holds. A local one is made without being named."""
    if kind.switches and not kind.is_distributed:
        return [name for name, _ in kind.switches]
    words = [kind.create, "compression"] if store.endswith(COMPRESSED) else [kind.create]
    return [word for word in words if word != "local"]
