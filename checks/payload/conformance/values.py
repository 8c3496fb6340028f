"""The numbers of a program. Every rank can work out what every other rank pushes."""

from __future__ import annotations

from typing import Any

import numpy as np

from .model import Array
from .program import Key, Step

# Errors of rounding add up over devices and steps. A fault is larger by orders of magnitude.
_ROUNDINGS = {"float16": 12, "float32": 200, "float64": 10_000}
# As large as eight devices' sum allows, so that a detour through floats shows.
INTEGERS = {"int64": 2**40, "int32": 2**27, "int8": 12, "uint8": 24}


class Values:
    """The seeded numbers that a program sends, and the tolerance for its results.

    With `truncates`, the library makes a float16 by cutting digits off, and not by rounding.
    """

    def __init__(self, seed: int, exact: bool, truncates: bool = False) -> None:
        self._truncates = truncates
        self._seed = seed
        self._exact = exact
        self._state = np.random.RandomState(seed)

    def initial(self, step: Step, key: Key, rank: int) -> Array:
        """Has no zero, since an optimizer needs every row of a sparse weight."""
        drawn = self._draw(self._random(step, key, rank, 0), key)
        return _as_stored(drawn + step.options.get("near", 2), key)

    def gradients(self, step: Step, key: Key, rank: int) -> list[Array]:
        gradients = []
        for device in range(key.devices):
            random = self._random(step, key, rank, device)
            gradient = self._draw(random, key) + (step.options.get("near", 0) if rank < 2 else 0)
            if key.sparse:
                # One row always stays, because an asynchronous server ignores an empty push.
                left_out = random.random_sample(key.shape[0]) < 0.6
                left_out[np.abs(gradient).reshape(key.shape[0], -1).sum(axis=1).argmax()] = False
                gradient[left_out] = 0
                no_rows = step.options.get("no_rows")
                if no_rows == "all" or (no_rows == "first" and rank == device == 0):
                    gradient[:] = 0
            gradients.append(_as_stored(gradient, key))
        return gradients

    def row_ids(self, step: Step, key: Key, rank: int, device: int) -> Array:
        """Unsorted, and with repeats."""
        rows = key.shape[0]
        size = 0 if step.options.get("no_rows") else max(2, rows // 2 + 1)
        return self._random(step, key, rank, device).randint(rows, size=size)

    def difference(self, key: Key, found: Array, expected: Array) -> str | None:
        if found.shape != expected.shape or found.dtype != key.dtype:
            return f"{found.dtype} {found.shape} instead of {key.dtype} {expected.shape}"
        if self._exact or key.dtype in INTEGERS:
            is_cut = self._truncates and key.dtype == "float16"
            expected, allowed = _as_stored(_cut(expected) if is_cut else expected, key), 0.0
        else:
            size = max(1, expected.max(), -expected.min())
            allowed = _ROUNDINGS[key.dtype] * float(np.finfo(key.dtype).eps) * size
        return first_difference(found, expected, allowed)

    def _random(self, step: Step, key: Key, rank: int, device: int) -> np.random.RandomState:
        # MXNet 1.3 and 1.4 need a numpy that has no `default_rng`.
        self._state.seed([self._seed, step.salt, key.id, rank, device])
        return self._state

    def _draw(self, random: np.random.RandomState, key: Key) -> Array:
        if key.dtype in INTEGERS:
            return random.randint(INTEGERS[key.dtype], size=key.shape)
        if self._exact:
            return random.randint(-8, 9, size=key.shape) / 8
        return random.uniform(-1, 1, size=key.shape)


def copied_in(mx: Any, values: Array, dtype: str, device: Any) -> Any:
    """What `mx.nd.array` ends in, at a fifth of its cost."""
    array = mx.nd.empty(values.shape, device, dtype)
    array._sync_copyfrom(values)
    return array


def first_difference(found: Array, expected: Array, allowed: Array) -> str | None:
    # Written so that a NaN is wrong.
    wrong = ~(np.abs(found - expected) <= allowed)
    if not wrong.any():
        return None
    first = tuple(int(index) for index in np.unravel_index(wrong.argmax(), wrong.shape))
    digits = 7 if found.dtype in ("float16", "float32") else 17
    return (
        f"{found[first]:.{digits}g} instead of {expected[first]:.{digits}g} at {list(first)}, "
        f"and {wrong.sum():,} of {wrong.size:,} values are wrong"
    )


def _cut(array: Array) -> Array:
    """To the 11 binary digits of a float16."""
    fraction, exponent = np.frexp(array)
    return np.ldexp(np.trunc(fraction * 2**11), exponent - 11)


def _as_stored(array: Array, key: Key) -> Array:
    return array.astype(key.dtype, copy=False).astype("float64", copy=False)
