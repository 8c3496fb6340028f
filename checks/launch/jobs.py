"""What the payload is told about one attempt at a cell: its job, and its variables."""

from dataclasses import asdict, astuple
from pathlib import Path

from checks.model.cells import MAX_GPUS, Cell, Driver
from checks.mxnet.facts import LIBRARY_NAME, P3, SIZE_BOUNDS
from checks.mxnet.launches import processes_of
from checks.mxnet.stores import BUILT_IN, USUAL_WORDS, StoreTable
from checks.runtimes.elf import needed_libraries
from checks.sandbox.pool import cuda_megabytes

HASH_SEED = "PYTHONHASHSEED"
_TEST_SEEDS = ("MXNET_TEST_SEED", "MXNET_MODULE_SEED")
_SPARE_EMULATED_GPUS = 4
_SANITIZERS = ("libasan.", "libtsan.", "libclang_rt.asan", "libclang_rt.tsan")
_READ_BY_STORES = {*dict(P3), *(bound.variable for bound in SIZE_BOUNDS.values())}
# With small pages, tests of large arrays spend half of their time in page faults.
_HUGE_PAGES = "glibc.malloc.hugetlb=1"
_TUNABLES = {
    # Memory from this cache would escape a server's request for zeroed memory.
    Driver.CONFORMANCE: f"{_HUGE_PAGES}:glibc.malloc.tcache_count=0",
    # What is timed gets its memory as a user's program would.
    Driver.BENCH: "",
}


def sanitizer_settings(build: Path) -> dict[str, str]:
    """A sanitizer must be loaded first, and Python was not built with it."""
    needed = needed_libraries(build / LIBRARY_NAME)
    if not (first := [name for name in needed if name.startswith(_SANITIZERS)]):
        return {}
    # It must find `__cxa_throw` at once. Python itself leaks on purpose.
    return {"LD_PRELOAD": " ".join((*first, "libstdc++.so.6")), "ASAN_OPTIONS": "detect_leaks=0"}


def early_variables(cell: Cell, seed: int) -> dict[str, str]:
    """Those that must be set before MXNet is imported."""
    later = _late_variables(cell, seed)
    return {name: value for name, value in _variables(cell, seed).items() if name not in later}


def _late_variables(cell: Cell, seed: int) -> dict[str, str]:
    """Those that no import reads, so that attempts which differ in them can share one."""
    late = {*_TEST_SEEDS, *(_READ_BY_STORES if cell.driver is Driver.CONFORMANCE else ())}
    variables = _variables(cell, seed).items()
    return {name: value for name, value in variables if cell.forked and name in late}


def _variables(cell: Cell, seed: int) -> dict[str, str]:
    return {
        # Otherwise each role starts a busy-waiting thread for every core.
        "OMP_NUM_THREADS": "1",
        **dict.fromkeys((*_TEST_SEEDS, HASH_SEED), str(seed)),
        # From Ampere on, cards round products to 10 bits, which no comparison allows for.
        **({"NVIDIA_TF32_OVERRIDE": "0"} if cell.gpus and cell.driver is not Driver.BENCH else {}),
        "GLIBC_TUNABLES": _TUNABLES.get(cell.driver, _HUGE_PAGES),
        **dict(cell.environment),
    }


def job_for(
    cell: Cell, seed: int, stores: StoreTable = BUILT_IN, on_wheel: bool = True
) -> dict[str, object]:
    spare = MAX_GPUS if cell.topology else _SPARE_EMULATED_GPUS
    emulated_gpus = max(cell.gpus, spare) if cell.takes_spare_gpus else cell.gpus
    built = [word for kind in stores if kind.needs_build and not on_wheel for word in kind.words]
    return {
        "driver": cell.driver,
        "start": "mpi" if cell.uses_mpi else "fork" if cell.forked else "fresh",
        "file": cell.file,
        "args": cell.args,
        "processes": [asdict(process) for process in processes_of(cell)],
        "stores": [{**asdict(k), "needs_build": k.needs_build and on_wheel} for k in stores],
        "store_words": sorted(USUAL_WORDS.union(*(word.split("_") for word in built))),
        "seed": seed,
        "emulated_gpus": emulated_gpus if cell.emulated else 0,
        "timeout_seconds": cell.limits.timeout_seconds,
        "stall_seconds": cell.limits.stall_seconds,
        "output_bytes": cell.limits.output_megabytes * 2**20,
        "memory_bytes": (cell.limits.memory_megabytes + cuda_megabytes(cell)) * 2**20,
        "late_variables": _late_variables(cell, seed),
        "simulated": bool(cell.topology),
        "found_tests": cell.tests,
        **asdict(cell.trial),
        "splices": [astuple(splice) for splice in cell.trial.splices],
        "corrupted": [astuple(behaviour) for behaviour in cell.trial.corrupted],
    }
