"""Builds the library that lets MXNet's CUDA wheel run its tree and NCCL stores on host memory."""

import hashlib
import itertools
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from checks.model.cells import MAX_GPUS
from checks.model.errors import RunnerError
from checks.model.phrases import cause_in
from checks.runtimes.install import cache_errors
from checks.runtimes.retention import mark_used

# It has the driver's name, so that it is also what the wheel's library links to.
SIMULATOR = "libcuda.so.1"
_MANAGEMENT = "libnvidia-ml.so.1"
LINKS_VARIABLE = "KVBOT_GPU_LINKS"
# What the CUDA wheels import from the driver.
_DRIVER_FUNCTIONS = (
    *("cuDeviceGet", "cuDevicePrimaryCtxRetain", "cuGetErrorString", "cuLaunchKernel"),
    *("cuGraphKernelNodeGetParams", "cuGraphNodeGetType", "cuModuleGetFunction"),
    *("cuModuleLoadData", "cuModuleLoadDataEx", "cuModuleUnload"),
    *("nvmlDeviceGetComputeRunningProcesses", "nvmlDeviceGetHandleByIndex"),
    *("nvmlErrorString", "nvmlInit"),
)
_DOUBLE_LINKS = {(0, 3), (0, 4), (1, 2), (1, 5), (2, 3), (4, 7), (5, 6), (6, 7)}


def _cube_mesh(low: int, high: int) -> int:
    """Two fully linked groups of four, and a link from each device to its twin, as in a DGX-1."""
    is_linked = low // 4 == high // 4 or high - low == 4
    return is_linked + ((low, high) in _DOUBLE_LINKS)


# The rank of the link between two devices, the lower first. Zero is the PCIe bus.
_TOPOLOGIES: dict[str, Callable[[int, int], int]] = {
    "cube-mesh": _cube_mesh,
    "pcie": lambda low, high: 0,
    "pairs": lambda low, high: int(low // 2 == high // 2),
    "switch": lambda low, high: 1,
}


def links(topology: str) -> str:
    pairs = itertools.product(range(MAX_GPUS), repeat=2)
    return "".join(str(0 if a == b else _TOPOLOGIES[topology](*sorted((a, b)))) for a, b in pairs)


def ensure_simulator(cache: Path) -> Path:
    """The folder that holds it."""
    source = files("checks.runtimes").joinpath("host_gpus.c").read_bytes()
    options = ["-O2", "-shared", "-fPIC", f"-Wl,-soname,{SIMULATOR}"]
    options += [f"-Wl,--defsym,{name}=no_device" for name in _DRIVER_FUNCTIONS]
    digest = hashlib.sha256(source + " ".join(options).encode()).hexdigest()[:12]
    folder = cache.resolve() / "simulators" / digest
    with cache_errors(folder):
        if not (folder / SIMULATOR).exists():
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder) as spare:
                _compile(source, options, Path(spare, SIMULATOR))
                Path(spare, _MANAGEMENT).symlink_to(SIMULATOR)
                for name in (_MANAGEMENT, SIMULATOR):
                    Path(spare, name).replace(folder / name)
        mark_used(folder)
    return folder


def _compile(source: bytes, options: list[str], target: Path) -> None:
    if not (compiler := shutil.which("cc")):
        raise RunnerError("`gpu.simulate` needs a C compiler. Run `apt-get install gcc libc6-dev`.")
    command = [compiler, *options, "-o", str(target), "-x", "c", "-"]
    done = subprocess.run(command, input=source, capture_output=True)
    if done.returncode:
        cause = cause_in(done.stderr.decode(errors="replace"))
        raise RunnerError(f"Could not compile the simulator of GPUs: {cause}")
