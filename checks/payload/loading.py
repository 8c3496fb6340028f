"""Acts on `mxnet` as soon as a test has imported it, without importing it any earlier."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


class Declined(BaseException):
    """The signal that a cell cannot run on this library.

    It is not an `Exception`, so that no test catches it.
    """


def when_mxnet_is_loaded(
    action: Callable[[Any], None], before: Callable[[], None] = lambda: None
) -> None:
    if "mxnet" in sys.modules:
        action(sys.modules["mxnet"])
        return

    class Loader(importlib.machinery.SourceFileLoader):
        """A loader that runs the action once `mxnet` has been imported."""

        def exec_module(self, module: Any) -> None:
            before()
            super().exec_module(module)
            action(module)

    class Finder:
        """An import hook that gives `mxnet` that loader."""

        @staticmethod
        def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
            spec = importlib.machinery.PathFinder.find_spec(name) if name == "mxnet" else None
            if spec and spec.origin:
                spec.loader = Loader(name, spec.origin)
            return spec

    sys.meta_path.insert(0, Finder)


def has_feature(mx: Any, name: str) -> bool:
    """For CUDA and NCCL. A library from before 1.5 cannot be asked, and has both or neither."""
    if not importlib.util.find_spec(f"{mx.__name__}.runtime"):
        return b"/libcuda" in Path("/proc/self/maps").read_bytes()
    return bool(importlib.import_module(f"{mx.__name__}.runtime").Features().is_enabled(name))


def emulate_gpus(mx: Any, count: int, simulated: bool) -> None:
    """Make `gpu(i)` mean `cpu(i)`, below every name by which a test could reach either."""
    if has_feature(mx, "CUDA") and not simulated:
        # Without the simulator, its tree reduction crashes or sums wrongly.
        raise Declined("a library built with CUDA cannot be used for emulation")

    def count_gpus(result: Any) -> int:
        result._obj.value = count
        return 0

    codes = type(mx.cpu()).devstr2type
    codes["gpu"] = codes["cpu"]
    mx.base._LIB.MXGetGPUCount = count_gpus
