"""MXNet's and numpy's arrays: their storage type, shape and dtype, and writes to them."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace

from checks.analysis.interpreter.events import DENSE, Array, Shape
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.values import (
    Either,
    ForeignMethod,
    Invocation,
    LibraryName,
    ListOrSet,
    Many,
    Modelled,
    Unknown,
)
from checks.mxnet.facts import COPYING_METHODS, RANDOM_ARRAY_MAKERS, SPARSE_ARRAY_MAKERS

EXACT_IN_FLOAT32 = 2**24
_NUMPY_MAKERS = frozenset(
    {"zeros", "ones", "empty", "full", "array", "asarray", "arange", "rand", "randn"}
)
# The position of `dtype` in the functions whose first parameter is a shape.
_FILLERS = {"zeros": 2, "ones": 2, "empty": 2, "full": 3}


class NDArray(Modelled):
    """An array. Its `version` is where it was last written to.

    `integers` are the whole numbers that it was made from. `on_write` tells whoever owns it.
    """

    is_true = None

    def __init__(
        self,
        form: Array,
        integers: tuple[int, ...] = (),
        on_write: Callable[[ast.AST], None] | None = None,
    ) -> None:
        self.fields = {"version": False}
        self.form = form
        self.integers = integers
        self.on_write = on_write

    @property
    def rounds_integers(self) -> bool:
        is_single = self.form.dtype == "float32"
        return is_single and any(n % (1 << max(0, n.bit_length() - 24)) for n in self.integers)

    def like(self) -> "NDArray":
        return NDArray(self.form, on_write=self.on_write)

    def write(self, machine: Machine, node: ast.AST) -> None:
        machine.set(self, "version", machine.place(node))
        if self.on_write:
            self.on_write(node)

    def attribute(self, machine: Machine, name: str) -> object:
        if name in ("shape", "stype", "size"):
            return getattr(self.form, name) or Unknown(inert=True)
        if name == "dtype" and self.form.dtype:
            return LibraryName(f"numpy.{self.form.dtype}")
        return ForeignMethod(self, name)

    def call(self, machine: Machine, name: str, call: Invocation) -> object:
        form, first = self.form, next(iter(call.values), None)
        if name in ("__setitem__", "__iadd__"):
            self.write(machine, call.node)
            return self
        if name in ("__mul__", "__add__"):
            if isinstance(first, int | float):
                keeps_zeros = name == "__mul__" or form.stype == DENSE
                return NDArray(form if keeps_zeros else replace(form, stype=None))
            return NDArray(Array())
        if name == "backward":
            machine.run_backward()
        elif name == "astype":
            # What float32 has rounded stays rounded.
            result = NDArray(replace(form, dtype=dtype_of(first)))
            return _Rounded(result.form) if self.rounds_integers else result
        elif form.is_numpy:
            return Unknown(inert=True)
        elif name == "tostype":
            return NDArray(replace(form, stype=_word(first)))
        elif name == "reshape":
            return NDArray(replace(form, shape=None))
        elif name == "asnumpy":
            return NDArray(replace(form, stype=None, is_numpy=True))
        elif name == "copyto" and isinstance(first, NDArray):
            first.write(machine, call.node)
            return first
        elif name in COPYING_METHODS and (name != "copyto" or isinstance(first, Device)):
            return NDArray(form, self.integers)
        return Unknown(inert=True)


class _Rounded(NDArray):
    @property
    def rounds_integers(self) -> bool:
        return True


class Device(Modelled):
    """A CPU or a GPU."""


def forms_in(machine: Machine, value: object, depth: int = 4) -> Iterator[Array]:
    """The form of each array that a value may be or hold. Anything else is an unknown one."""
    machine.tick()
    match value:
        case NDArray():
            yield value.form
        case ListOrSet(content=inner) | Many(inner) | Either(inner) if depth:
            for item in inner if isinstance(inner, tuple) else (inner,):
                yield from forms_in(machine, item, depth - 1)
        case tuple() if depth:
            yield from forms_in(machine, ListOrSet(value), depth)
        case _:
            yield Array()


def from_numpy(name: str, call: Invocation) -> NDArray | None:
    function = name.rpartition(".")[2]
    if function not in _NUMPY_MAKERS or (function.startswith("rand") and not call.values):
        return None
    integers = _integers(call.get(0, "object")) if function == "array" else ()
    return NDArray(Array(is_numpy=True), integers)


def from_mxnet(path: list[str], call: Invocation) -> NDArray | None:
    """The result of a function of `mx.nd` or the like, where it is known."""
    name, first = path[-1], call.get(0, "shape")
    stype = call.get(None, "stype", DENSE)
    if name in _FILLERS:
        if "sparse" in path:
            shape, dtype = call.get(1, "shape"), call.get(3, "dtype")
            return _made(call.get(0, "stype"), shape, dtype)
        return _made(stype or DENSE, first, call.get(_FILLERS[name], "dtype"))
    if name in RANDOM_ARRAY_MAKERS:
        return _made(DENSE, call.get(2, "shape"), call.get(3, "dtype"))
    if name == "rand_ndarray":
        return _made(call.get(1, "stype", DENSE), first, call.get(3, "dtype", Unknown()))
    if name in SPARSE_ARRAY_MAKERS:
        shape, dtype = call.get(1, "shape"), call.get(3, "dtype", Unknown())
        return _made(SPARSE_ARRAY_MAKERS[name], shape, dtype)
    if name == "cast_storage" and isinstance(first, NDArray):
        return NDArray(replace(first.form, stype=_word(call.get(1, "stype"))))
    if name in ("zeros_like", "ones_like") and isinstance(first, NDArray):
        return NDArray(replace(first.form, stype=DENSE if first.form.stype == DENSE else None))
    if name == "arange":
        stop = call.get(1, "stop") or call.get(0, "start")
        is_long = isinstance(stop, int) and stop > EXACT_IN_FLOAT32 + 1 and len(call.positional) < 3
        integers = (EXACT_IN_FLOAT32 + 1,) if is_long and "step" not in call.keywords else ()
        return _made(DENSE, None, call.get(6, "dtype"), integers)
    if name == "array":
        source, dtype = call.get(0, "source_array"), call.get(2, "dtype")
        if isinstance(source, NDArray) and source.form.is_numpy:
            return _made(DENSE, None, dtype, source.integers)
        if isinstance(source, ListOrSet | tuple):
            return _made(DENSE, _nested_shape(source), dtype, _integers(source))
        return NDArray(Array(dtype=dtype_of(dtype)))
    return None


def _made(stype: object, shape: object, dtype: object, integers: tuple[int, ...] = ()) -> NDArray:
    lengths = shape.content if isinstance(shape, ListOrSet) else shape
    lengths = (lengths,) if isinstance(lengths, int) else lengths
    is_known = isinstance(lengths, tuple) and all(isinstance(n, int) for n in lengths)
    known = lengths if is_known and isinstance(lengths, tuple) else None
    return NDArray(
        Array(_word(stype), known, "float32" if dtype is None else dtype_of(dtype)), integers
    )


def _nested_shape(value: object) -> Shape | None:
    shape: list[int] = []
    while len(shape) < 8 and not isinstance(value, int | float):
        items = value.content if isinstance(value, ListOrSet) else value
        if not isinstance(items, tuple) or not items:
            return None
        shape.append(len(items))
        value = items[0]
    return tuple(shape)


def _integers(source: object) -> tuple[int, ...]:
    items = source.content if isinstance(source, ListOrSet) else source
    return tuple(n for n in items if isinstance(n, int)) if isinstance(items, tuple) else ()


def _word(value: object) -> str | None:
    return value if isinstance(value, str) else None


def dtype_of(value: object) -> str | None:
    name = value.name.rpartition(".")[2] if isinstance(value, LibraryName) else _word(value)
    return name if name and name[-1].isdigit() and name[:-2] in ("float", "int") else None
