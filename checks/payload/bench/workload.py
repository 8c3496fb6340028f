"""Keys on a store, the operations that are timed on them, and what those must give."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import mxnet as mx
import numpy as np

from ..stores import Stores

_LEARNING_RATE = 0.125
# Checking in pieces keeps a 500 MB key from needing gigabytes more.
_CHECKED_AT_ONCE = 7 * 2**18
_PERIOD = 7


class WrongResult(Exception):
    """The error for a timed operation that gave wrong values."""

    pass


class TimedStore:
    """The kvstore that a benchmark times, and what kind of store it is.

    With `only_pushpull`, as on p3 and the backends, there is no `init`, `push` or `pull`.
    """

    def __init__(self, stores: Stores, name: str, optimizer: bool = False) -> None:
        kind = stores.chosen_by(name)
        self.kv = stores.create(mx, kind, name)
        self.has_optimizer = optimizer
        self.only_pushpull = "push" not in kind.offers
        self.is_distributed = kind.is_distributed
        self.is_asynchronous = not kind.is_synchronous
        self.keys_used = 0
        if optimizer:
            self.kv.set_optimizer(mx.optimizer.SGD(learning_rate=_LEARNING_RATE))

    @property
    def operations(self) -> list[str]:
        names = ["pushpull"] if self.only_pushpull else ["push", "pull", "pushpull"]
        return [name for name in names if hasattr(self.kv, name)]

    def wait_for_all(self) -> None:
        mx.nd.waitall()
        if self.is_distributed and hasattr(self.kv, "_barrier"):
            self.kv._barrier()


class Workload:
    """Some keys on a store, with the arrays to push and pull and the values to expect.

    Every array is one repeating pattern times a factor, so one number says what a key should hold.
    """

    def __init__(self, store: TimedStore, elements: int, keys: int, devices: list[Any]) -> None:
        self._store, self._kv = store, store.kv
        self._keys = list(range(store.keys_used, store.keys_used + keys))
        store.keys_used += keys
        pattern = np.resize(np.arange(1, _PERIOD + 1, dtype="float32"), elements)
        self._pattern = mx.nd.array(pattern, devices[0])
        self._values = [[mx.nd.empty(elements, d) for d in devices] for _ in self._keys]
        self._outs = [[mx.nd.empty(elements, d) for d in devices] for _ in self._keys]
        self._stored = [1.0] * keys
        self._phase = 0
        for key, outs in zip(self._keys, self._outs):
            if store.only_pushpull:
                self._kv.broadcast(key, self._pattern, out=_bare(outs))
            else:
                self._kv.init(key, self._pattern.copy())
        self.renew("push")

    @property
    def spoils_its_input(self) -> bool:
        """A distributed store pulls into the array that was last pushed."""
        return self._store.is_distributed

    def renew(self, operation: str) -> None:
        """New values and blank outputs, so that a result left from earlier is a wrong one."""
        for out in (out for outs in self._outs for out in outs):
            out[:] = 0
        # A local store keeps the very array that one device pushed, so `pull` needs it unchanged.
        if operation != "pull":
            self._phase += 1
            self.refill()
        mx.nd.waitall()

    def refill(self) -> None:
        for index, values in enumerate(self._values):
            for device, value in enumerate(values):
                self._pattern.copyto(value)
                value *= self._factor(index, device, self._kv.rank)
        mx.nd.waitall()

    def call(self, operation: str) -> Callable[[], None]:
        """Starts the operation on every key. Tell `count` how often that was done."""
        method = getattr(self._kv, operation)
        calls = [
            (key, _bare(values), _bare(outs))
            for key, values, outs in zip(self._keys, self._values, self._outs)
        ]

        def push() -> None:
            for key, values, _ in calls:
                method(key, values)

        def pull() -> None:
            for key, _, outs in calls:
                method(key, out=outs)

        def pushpull() -> None:
            for key, values, outs in calls:
                method(key, values, out=outs)

        return {"push": push, "pull": pull, "pushpull": pushpull}[operation]

    def count(self, operation: str, times: int) -> None:
        senders = [(d, r) for d in range(len(self._values[0])) for r in range(self._kv.num_workers)]
        for index in range(len(self._keys)) if times and operation != "pull" else ():
            total = sum(self._factor(index, device, rank) for device, rank in senders)
            updated = self._stored[index] - _LEARNING_RATE * total * times
            self._stored[index] = updated if self._store.has_optimizer else total

    def check(self, operation: str) -> None:
        self._store.wait_for_all()
        # What an asynchronous `pushpull` returns depends on how far the other workers have got.
        if operation == "push" or (operation == "pushpull" and self._store.is_asynchronous):
            self.call("pull")()
        pattern = self._pattern[: min(_CHECKED_AT_ONCE, self._pattern.size)].asnumpy()
        for key, outs, factor in zip(self._keys, self._outs, self._stored):
            expected = pattern * np.float32(factor)
            for out in outs:
                for start in range(0, out.size, _CHECKED_AT_ONCE):
                    found = out[start : min(start + _CHECKED_AT_ONCE, out.size)].asnumpy()
                    _compare(f"{operation} of key {key}", found, expected[: found.size])
        self._store.wait_for_all()

    def _factor(self, key: int, device: int, rank: int) -> int:
        return 1 + key % 3 + device + rank + self._phase % 5


def _compare(what: str, found: Any, expected: Any) -> None:
    if np.array_equal(found, expected):
        return
    wrong = ~np.isclose(found, expected, 1e-5)
    if wrong.any():
        first = wrong.argmax()
        raise WrongResult(f"{what} gave {found[first]:g} instead of {expected[first]:g}")


def _bare(arrays: list[Any]) -> Any:
    return arrays if len(arrays) > 1 else arrays[0]


def devices_for(gpus: int, cpus: int) -> list[Any]:
    return [mx.gpu(i) for i in range(gpus)] or [mx.cpu(i) for i in range(cpus)]
