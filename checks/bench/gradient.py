"""Reads a user's gradient from a .npy file, without ever unpickling it."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from checks.model.errors import InputError

_MAGIC = b"\x93NUMPY"
_ADVICE = "Save one array of numbers with `numpy.save`."


def open_gradient(path: Path) -> Any:
    """Mapped and not yet read, so that its size can be judged first."""
    try:
        with path.open("rb") as file:
            start = file.read(4096)
        if not start:
            raise InputError(f"{path} is empty. {_ADVICE}")
        if not start.startswith(_MAGIC):
            kinds = {b"PK": "a zip or .npz archive", b"\x80": "a pickle, which is never loaded"}
            kind = next(
                (k for sign, k in kinds.items() if start.startswith(sign)), "not a .npy file"
            )
            raise InputError(f"{path} is {kind}. {_ADVICE}")
        if b"'|O'" in start.partition(b"\n")[0]:
            raise InputError(f"{path} holds pickled objects, which are never loaded. {_ADVICE}")
        with warnings.catch_warnings(action="ignore"):
            array = np.load(path, mmap_mode="r", allow_pickle=False)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except InputError:
        raise
    except Exception as error:
        # numpy parses the header as Python, and passes on whatever that raises.
        raise InputError(f"{path} is damaged or cut short: {error}") from None
    if array.dtype.kind not in "fiu":
        raise InputError(f"{path} holds {array.dtype} values, not real numbers. {_ADVICE}")
    if not array.size:
        raise InputError(f"{path} is empty: its array has the shape {array.shape}. {_ADVICE}")
    return array


def save_as_float32(array: Any, source: Path, target: Path) -> None:
    """MXNet compresses nothing else."""
    with np.errstate(all="ignore"):
        flat = np.asarray(array, dtype="float32", order="C").ravel()
    if not np.isfinite(flat).all():
        raise InputError(f"{source} holds NaN, infinity, or values too large for float32.")
    np.save(target, flat)
