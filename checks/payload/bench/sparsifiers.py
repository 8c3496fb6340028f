"""Two compressors for `kvbot bench compression`, as examples of its interface.

A compressor is made with the target ratio. `compress` takes a flat float32 NDArray and returns
what would be sent. `decompress` takes that and the number of elements.
"""

from __future__ import annotations

import mxnet as mx
import numpy as np
from mxnet.ndarray import NDArray


class TopK:
    """A compressor that sends the values of largest magnitude, and their indices."""

    def __init__(self, ratio: float) -> None:
        self._ratio = ratio

    def compress(self, gradient: NDArray) -> tuple[NDArray, NDArray]:
        # An index takes as many bytes as a value.
        kept = max(1, int(gradient.size / self._ratio / 2))
        indices = mx.nd.topk(gradient.abs(), k=kept, dtype="int32")
        return gradient.take(indices), indices

    def decompress(self, message: tuple[NDArray, NDArray], size: int) -> NDArray:
        values, indices = message
        return mx.nd.scatter_nd(values, indices.reshape((1, -1)), shape=(size,))


class RandomK:
    """A compressor that sends a random sample, and the seed that gives its indices."""

    def __init__(self, ratio: float) -> None:
        self._ratio = ratio

    def compress(self, gradient: NDArray) -> tuple[NDArray, int]:
        seed = int(np.random.randint(2**31))
        kept = max(1, int(gradient.size / self._ratio))
        return gradient.take(_drawn(seed, kept, gradient.size, gradient)), seed

    def decompress(self, message: tuple[NDArray, int], size: int) -> NDArray:
        values, seed = message
        indices = _drawn(seed, values.size, size, values)
        return mx.nd.scatter_nd(values, indices.reshape((1, -1)), shape=(size,))


def _drawn(seed: int, number: int, size: int, beside: NDArray) -> NDArray:
    indices = np.random.default_rng(seed).choice(size, number, replace=False, shuffle=False)
    return mx.nd.array(indices, beside.context, dtype="int32")
