"""`kvbot bench compression`, for one method."""

from __future__ import annotations

import importlib
import json
import math
import re
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Callable, Tuple

import mxnet as mx
import numpy as np

from . import sparsifiers
from .workload import devices_for

_NUMBER_BYTES = 8
Round = Callable[[], Tuple[float, float]]


class Uncompressed:
    """The baseline compressor, which makes a plain copy each way.

    It keeps its buffers between calls, as MXNet's library does.
    """

    def __init__(self) -> None:
        self._buffers: list[Any] = []

    def compress(self, gradient: Any) -> Any:
        self._buffers = self._buffers or [gradient.copy(), gradient.copy()]
        return gradient.copyto(self._buffers[0])

    def decompress(self, message: Any, size: int) -> Any:
        return message.copyto(self._buffers[1])


def measure(spec: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    np.random.seed(spec["seed"])
    if spec["gradient"]:
        gradient = np.load(spec["gradient"])
    else:
        gradient = np.random.default_rng(spec["seed"]).standard_normal(spec["elements"], "float32")
    devices = devices_for(spec["gpus"], 1)
    prepare = _built_in if spec["kind"] == "built-in" else _in_python
    rebuilt, sent_bytes, one_round = prepare(spec, gradient, devices)
    if rebuilt.size != gradient.size or not np.isfinite(rebuilt).all():
        raise ValueError(f"decompressing did not give {gradient.size:,} finite values")
    times = [one_round() for _ in range(spec["warmup"] + spec["rounds"])][spec["warmup"] :]
    length = _norm(gradient)
    yield {"name": "compress", "seconds": [pair[0] for pair in times]}
    yield {"name": "decompress", "seconds": [pair[1] for pair in times]}
    yield {
        "name": "quality",
        "ratio": gradient.nbytes / sent_bytes if sent_bytes else None,
        "error": _norm(rebuilt.ravel() - gradient) / length if length else None,
    }


def _norm(array: Any) -> float:
    return math.sqrt(np.einsum("i,i", array, array, dtype="float64"))


def _built_in(spec: Mapping[str, Any], gradient: Any, devices: list[Any]) -> tuple[Any, int, Round]:
    """Only the profiler can tell the library's two steps apart."""
    kv = mx.kv.create("device")
    threshold = {} if spec["threshold"] is None else {"threshold": spec["threshold"]}
    kv.set_gradient_compression({"type": spec["method"], **threshold})
    values = [mx.nd.array(gradient, device) for device in devices]
    out = mx.nd.zeros(gradient.shape, devices[0])
    kv.init(0, out)
    # The first push has no residual from an earlier one.
    kv.push(0, values)
    kv.pull(0, out=out)
    rebuilt = out.asnumpy() / len(devices)
    trace = str(Path("profile.json").absolute())
    mx.profiler.set_config(profile_imperative=True, aggregate_stats=True, filename=trace)
    mx.profiler.set_state("run")

    def one_round() -> tuple[float, float]:
        kv.push(0, values)
        mx.nd.waitall()
        timed = json.loads(mx.profiler.dumps(reset=True, format="json"))["Time"]["operator"]
        return _profiled(timed, "Quantize"), _profiled(timed, "Dequantize")

    # The packed buffer is out of Python's sight. It holds whole 32-bit words.
    bits = re.fullmatch(r"(\d+)bit", spec["method"])
    return rebuilt, 4 * math.ceil(gradient.size * int(bits[1]) / 32) if bits else 0, one_round


def _profiled(timed: Mapping[str, Any], step: str) -> float:
    entries = [entry for name, entry in timed.items() if name.startswith(step)]
    if not entries:
        raise ValueError(f"the profiler saw no {step} step")
    return float(sum(e["Total"] for e in entries) / sum(e["Count"] for e in entries) / 1000)


def _in_python(
    spec: Mapping[str, Any], gradient: Any, devices: list[Any]
) -> tuple[Any, int, Round]:
    make = _factory(spec)
    senders = [(make(spec["ratio"]), mx.nd.array(gradient, device)) for device in devices]
    first = make(spec["ratio"])
    message = first.compress(senders[0][1].copy())
    sent_bytes = _bytes_of(message)
    rebuilt = first.decompress(message, gradient.size)
    rebuilt = rebuilt.asnumpy() if hasattr(rebuilt, "asnumpy") else np.asarray(rebuilt)

    def one_round() -> tuple[float, float]:
        there = back = 0.0
        for compressor, value in senders:
            # A compressor may work in place.
            own = value.copy()
            mx.nd.waitall()
            start = time.perf_counter()
            sent = compressor.compress(own)
            mx.nd.waitall()
            middle = time.perf_counter()
            compressor.decompress(sent, gradient.size)
            mx.nd.waitall()
            there, back = there + middle - start, back + time.perf_counter() - middle
        return there / len(senders), back / len(senders)

    return rebuilt, sent_bytes, one_round


def _factory(spec: Mapping[str, Any]) -> Any:
    if spec["kind"] == "baseline":
        return lambda ratio: Uncompressed()
    if spec["kind"] == "example":
        return getattr(sparsifiers, spec["name"])
    sys.path[:0] = filter(None, [spec["folder"]])
    return getattr(importlib.import_module(spec["module"]), spec["name"])


def _bytes_of(message: Any) -> int:
    if isinstance(message, mx.nd.NDArray):
        if message.stype != "default":
            parts = ("data", "indices", "indptr")
            return _bytes_of([getattr(message, part, None) for part in parts])
        return int(message.size * np.dtype(message.dtype).itemsize)
    if isinstance(message, (np.ndarray, np.generic)):
        return int(message.nbytes)
    if isinstance(message, (bytes, bytearray)):
        return len(message)
    if isinstance(message, (list, tuple, dict)):
        return sum(map(_bytes_of, message.values() if isinstance(message, dict) else message))
    if message is None or isinstance(message, (int, float)):
        return 0 if message is None else _NUMBER_BYTES
    raise TypeError(f"`compress` returned a {type(message).__name__}, whose size is unknown")
