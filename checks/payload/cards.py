"""Tries the visible cards, and prints as JSON what went wrong. It runs no code of the change's."""

from __future__ import annotations

import ctypes
import json
from typing import Any

_NO_DEVICE = 100


class _DriverError(Exception):
    def __init__(self, call: str, status: int) -> None:
        self.said = {"call": call, "status": status}


def _use_the_driver(cards: int) -> None:
    """Its status numbers name a cause, which MXNet's errors only word."""
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *arguments: Any) -> None:
        status = getattr(driver, name)(*arguments)
        if status:
            raise _DriverError(name, status)

    count, device, context = ctypes.c_int(), ctypes.c_int(), ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDeviceGetCount", ctypes.byref(count))
    if count.value < cards:
        raise _DriverError("cuDeviceGetCount", _NO_DEVICE)
    for index in range(cards):
        call("cuDeviceGet", ctypes.byref(device), index)
        call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
        call("cuDevicePrimaryCtxRelease", device)


def _use_mxnet(cards: int) -> None:
    import mxnet as mx

    devices = [mx.gpu(index) for index in range(cards)] or [mx.cpu()]
    store, outputs = mx.kv.create("device"), [mx.nd.zeros(2, device) for device in devices]
    store.init(0, outputs[0])
    store.push(0, [mx.nd.ones(2, device) for device in devices])
    store.pull(0, out=outputs)
    if any(output.asnumpy().tolist() != [len(devices)] * 2 for output in outputs):
        raise ValueError("a pull did not give the sum of what was pushed")
    # Training needs cuBLAS, and kernels that MXNet compiles as it runs, which old drivers refuse.
    data = mx.sym.var("data")
    fused = mx.nd.CachedOp(mx.sym.relu(mx.sym.square(data + data) - data))
    for device in devices:
        ones = mx.nd.ones((2, 2), device)
        if mx.nd.dot(fused(ones), ones).asnumpy().tolist() != [[6, 6], [6, 6]]:
            raise ValueError("a fused operator gave a wrong result")


def main(through: str, cards: str) -> int:
    said: dict[str, Any] = {}
    try:
        (_use_mxnet if through == "mxnet" else _use_the_driver)(int(cards))
    except _DriverError as error:
        said = error.said
    except Exception as error:
        said = {"error": f"{type(error).__name__}: {error}"}
    print(f"\n{json.dumps(said)}", flush=True)
    return 0
