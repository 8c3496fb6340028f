"""What sets a call apart, beside its operation, its store and its kind of data.

The names are the values of the bot's `Trait`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

_DEFAULT_THRESHOLD = 0.5
# MXNet adds up four arrays at a time, and keeps a shape of up to four axes off the heap.
_FEW = 4
_WITHOUT_STATE = ("Test", "SGLD")


def dtype_of(array: Any) -> str:
    return getattr(array.dtype, "__name__", None) or str(array.dtype)


def of_arrays(arrays: Sequence[Any]) -> Iterator[str]:
    """For the arrays of one key, one on each device."""
    dtype, axes = dtype_of(arrays[0]), len(arrays[0].shape)
    if dtype in ("float16", "float64"):
        yield dtype
    elif "int" in dtype:
        yield "integers"
    if len(arrays) > 1:
        yield "many_devices" if len(arrays) > _FEW else "few_devices"
    if axes == 1:
        yield "one_axis"
    elif axes > 2:
        yield "many_axes" if axes > _FEW else "few_axes"


def of_keys(keys: Any) -> Iterator[str]:
    if isinstance(keys, (list, tuple)) and len(keys) > 1:
        yield "key_list"
        if any(type(a) is type(b) and a > b for a, b in zip(keys, keys[1:])):
            yield "unsorted_keys"


def of_optimizer(optimizer: Any) -> Iterator[str]:
    """Judged by its settings, since asking it for a state could change what it does next."""
    yield "optimizer"
    if getattr(optimizer, "momentum", None) != 0 and type(optimizer).__name__ not in _WITHOUT_STATE:
        yield "optimizer_state"
    if getattr(optimizer, "multi_precision", False):
        yield "multi_precision"


def of_compression(settings: Mapping[str, Any]) -> Iterator[str]:
    if settings.get("type") == "1bit":
        yield "one_bit"
    elif float(settings.get("threshold", _DEFAULT_THRESHOLD)) == _DEFAULT_THRESHOLD:
        yield "default_threshold"
    else:
        yield "own_threshold"
