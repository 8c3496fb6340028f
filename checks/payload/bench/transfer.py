"""`kvbot bench push`, for one size."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from typing import Any

import mxnet as mx
import numpy as np

from .workload import TimedStore, Workload, devices_for


def measure(spec: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    store = TimedStore(spec["stores"], spec["store"], spec["optimizer"])
    yield {"name": "copy", "seconds": _copies(spec, store)}
    devices = devices_for(spec["gpus"], spec["devices"])
    workload = Workload(store, spec["elements"], spec["keys"], devices)
    for operation in store.operations:
        _rounds(store, workload, operation, spec["warmup"])
        seconds = _rounds(store, workload, operation, spec["rounds"])
        workload.check(operation)
        yield {"name": operation, "seconds": seconds}


def _rounds(store: TimedStore, workload: Workload, operation: str, rounds: int) -> list[float]:
    call, seconds = workload.call(operation), []
    workload.renew(operation)
    store.wait_for_all()
    for _ in range(rounds):
        start = time.perf_counter()
        call()
        mx.nd.waitall()
        seconds.append(time.perf_counter() - start)
        if operation == "pushpull" and workload.spoils_its_input:
            workload.refill()
            store.wait_for_all()
    workload.count(operation, rounds)
    return seconds


def _copies(spec: Mapping[str, Any], store: TimedStore) -> list[float]:
    source = np.ones(spec["elements"], "float32")
    target, seconds = source.copy(), []
    store.wait_for_all()
    for _ in range(spec["warmup"] + spec["rounds"]):
        start = time.perf_counter()
        np.copyto(target, source)
        seconds.append(time.perf_counter() - start)
    return seconds[spec["warmup"] :]
