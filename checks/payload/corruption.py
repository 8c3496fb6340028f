"""Wrong values, of the right shape, dtype, storage and device."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable
from typing import Any


class Corruptor:
    """The source of the wrong values in a challenge.

    It changes both sign and size, so that no tolerance or quantisation hides the change. The offset
    differs from call to call, or two corrupted results would still equal each other.
    """

    def __init__(self) -> None:
        self._calls = 0

    def copies(self, value: Any, targets: Collection[int]) -> Any:
        """The value, in which the arrays with those ids give way to wrong copies."""
        self._calls += 1
        with sys.modules["mxnet"].autograd.pause():
            return self._replaced(value, targets)

    def overwrite(self, arrays: Iterable[Any]) -> None:
        self._calls += 1
        with sys.modules["mxnet"].autograd.pause():
            for array in arrays:
                self._wrong(array).copyto(array)

    def _replaced(self, value: Any, targets: Collection[int]) -> Any:
        if isinstance(value, (list, tuple)):
            return [self._replaced(item, targets) for item in value]
        return self._wrong(value) if id(value) in targets else value

    def _wrong(self, array: Any) -> Any:
        offset, storage = 1 + self._calls % 7, getattr(array, "stype", "default")
        if storage == "default":
            return (array * -2 - offset).astype(array.dtype, copy=False)
        if storage == "row_sparse" and array.indices.size:
            rows = (array.data * -2 - offset, array.indices)
            sparse = sys.modules["mxnet"].nd.sparse
            return sparse.row_sparse_array(rows, array.shape, array.context, array.dtype)
        # An empty array has no value to change, so it gains some.
        return (array.tostype("default") * -2 - offset).tostype(storage)
