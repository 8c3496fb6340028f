"""The fixed programs of a store.

A distributed store cannot undo an optimizer, multi-precision or compression, so the programs come
in that order, and each begins with the settings that it runs under.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .program import Key, Step, StoreProgram, program, step
from .target import StoreUnderTest

DTYPES = ("float32", "float16", "float64")
SHAPES = ((10,), (1, 10), (997,), (31, 33), (3, 4, 5), (4, 3, 2, 5, 3), (2, 3, 4, 5, 6, 7, 8))
BIG, TREE, SLICE = (
    "MXNET_KVSTORE_BIGARRAY_BOUND",
    "MXNET_KVSTORE_TREE_ARRAY_BOUND",
    "MXNET_KVSTORE_SLICE_THRESHOLD",
)
DEFAULT_BOUNDS = {BIG: 1_000_000, TREE: 10_000_000, SLICE: 40_000}
LOWERED_BOUND = 240
# MXNet's sort may reorder the devices of a call with more arrays than this. Above its bound, the
# tree then skips outputs.
_SORTED_STABLY = 16
# Sums of powers of two, which MXNet's float32 parameters hold without rounding.
SGD: dict[str, Any] = {"name": "sgd", "learning_rate": 0.25, "lazy_update": False}
MOMENTUM: dict[str, Any] = {**SGD, "momentum": 0.5, "wd": 0.125, "rescale_grad": 0.5}
OPTIMIZERS: dict[str, dict[str, Any]] = {
    "sgd": SGD,
    "momentum": MOMENTUM,
    "lazy": {**MOMENTUM, "lazy_update": True, "clip_gradient": 0.375},
    "adam": {**SGD, "name": "adam", "beta1": 0.5, "beta2": 0.75, "epsilon": 0.125},
}
THRESHOLDS = {"2bit": (None, 0.25, 1.5), "1bit": (0, -0.5, 0.375)}


class Cases:
    """The fixed programs that the suite runs on one store."""

    def __init__(self, target: StoreUnderTest) -> None:
        self._target = target
        self._counts = range(1, target.devices + 1)
        self._few = min(2, target.devices)
        # The variable that decides this store's large path.
        self._bound = SLICE if target.p3 else TREE if target.tree else BIG
        self._made = itertools.count(target.string_keys)

    def without_optimizer(self) -> Iterator[StoreProgram]:
        target = self._target
        # With no optimizer, a server keeps only the pushed rows but serves them by position.
        storages = self._storages[:1] if target.is_distributed else self._storages
        if not target.is_asynchronous:
            yield from self._arrays([], storages)

    def with_optimizer(self) -> Iterator[StoreProgram]:
        target = self._target
        if not target.has_optimizer:
            return
        dense_is_done = target.is_distributed and not target.is_asynchronous
        yield from self._arrays([step("set_optimizer", **MOMENTUM)], self._storages[dense_is_done:])
        for sparse, (name, settings) in itertools.product(self._storages, OPTIMIZERS.items()):
            # Adam's step size reaches the library as a float32.
            dtypes = DTYPES[:1] * 2 if name == "adam" else (*DTYPES, DTYPES[0])
            keys = [Key(n, (6, 3), dtype, self._few, sparse) for n, dtype in enumerate(dtypes)]
            steps = [step("set_optimizer", **settings), *self._exchange(keys, pushes=3)]
            yield self._program(f"optimizer[{name}-{_storage(sparse)}]", steps)
        yield from self._pushes_in_flight()
        if not target.is_distributed:
            yield from self._saved_states()
        yield self._multi_precision()

    def with_compression(self, kind: str) -> Iterator[StoreProgram]:
        for threshold, devices in zip(THRESHOLDS[kind], (self._few, 1, self._counts[-1])):
            settings = {"type": kind, **({} if threshold is None else {"threshold": threshold})}
            # Sizes that do not fill the last word of packed bits.
            shapes: list[tuple[int, ...]] = [(10,), (33,), (7, 5, 3), (LOWERED_BOUND * 9 + 5,)]
            if threshold is None and not self._target.lowered:
                shapes.append((DEFAULT_BOUNDS[BIG] + 1,))
            keys = [Key(n, shape, devices=devices) for n, shape in enumerate(shapes)]
            steps = [step("set_optimizer", **SGD), Step("set_gradient_compression", (), settings)]
            steps += [step("init", *keys), *[step("push", *keys), step("pull", *keys)] * 2]
            name = f"compression[{kind}-threshold {'default' if threshold is None else threshold}]"
            yield self._program(name, steps, exact=True)

    @property
    def _storages(self) -> tuple[bool, ...]:
        return (False, True) if self._target.has_sparse else (False,)

    def _arrays(self, setup: list[Step], storages: Sequence[bool]) -> Iterator[StoreProgram]:
        prefix = "updated " if setup else ""
        for sparse, devices in itertools.product(storages, self._counts):
            keys = [Key(n, (5, 2), dtype, devices, sparse) for n, dtype in enumerate(DTYPES)]
            name = f"{prefix}devices[{_storage(sparse)}-{devices}]"
            yield self._program(name, [*setup, *self._exchange(keys, one_by_one=not setup)])
        for sparse, dtype in itertools.product(storages, DTYPES):
            shapes = [shape for shape in SHAPES if len(shape) > 1 or not sparse]
            keys = [Key(n, shape, dtype, self._few, sparse) for n, shape in enumerate(shapes)]
            name = f"{prefix}shapes[{_storage(sparse)}-{dtype}]"
            yield self._program(name, [*setup, *self._exchange(keys, one_by_one=not setup)])
        if not self._target.is_backend:
            counts = [self._few] if self._target.needs_one_device_set else self._counts[:3]
            keys = [Key(n, devices=counts[n % len(counts)]) for n in range(40)]
            calls = [step("init", *keys), step("push", *keys[::-1]), step("pull", *keys)]
            yield self._program(f"{prefix}many keys", [*setup, *calls])
            yield from self._edges(setup, storages)
        if self._target.lowered or not (self._target.is_distributed or self._target.is_backend):
            yield from self._lowered_bound(setup, storages)
        if not self._target.lowered:
            yield from self._default_bound(setup, storages)

    def _edges(self, setup: list[Step], storages: Sequence[bool]) -> Iterator[StoreProgram]:
        """Calls that share an array, wait for nothing, or have no rows."""
        target, prefix = self._target, "updated " if setup else ""
        # With the bound lowered, the second is spread over the servers.
        shapes = [(5, 2), (LOWERED_BOUND // 2 + 1, 2)]
        for sparse, devices in itertools.product(storages, sorted({1, self._few})):
            keys = [Key(n, shape, devices=devices, sparse=sparse) for n, shape in enumerate(shapes)]
            read, what = "row_sparse_pull" if sparse else "pull", f"{_storage(sparse)}-{devices}"
            programs = {
                "output is the pushed array": [
                    step("init", *keys),
                    *[step("push", *keys), step(read, *keys, into_pushed=True)] * 2,
                    *[step("pushpull", *keys, into_pushed=True)] * (0 if sparse else 2),
                ],
                "no wait": [step("init", *keys, hurried=True), step(read, *keys)],
            }
            # A worker's calls for one key can overtake each other on their way to the servers.
            if not target.is_distributed:
                calls = (["push", read] if sparse else ["push", read, "pushpull"]) * 3
                hurried = [step(call, *keys, hurried=True) for call in calls]
                programs["no wait"] += [*hurried, step(read, *keys)]
            if sparse:
                pull = step(read, *keys)
                programs["float32 row ids"] = [
                    *(step("init", *keys), step("push", *keys)),
                    step(read, *keys, id_type="float32"),
                ]
                programs["no rows"] = [step("init", *keys), step(read, *keys, no_rows=True), pull]
                # An asynchronous server ignores a push with no rows.
                for senders in () if target.is_asynchronous else ("all", "first", None, "all"):
                    programs["no rows"] += [step("push", *keys, no_rows=senders), pull]
            for name, steps in programs.items():
                yield self._program(f"{prefix}{name}[{what}]", [*setup, *steps])

    def _lowered_bound(self, setup: list[Step], storages: Sequence[bool]) -> Iterator[StoreProgram]:
        counts = [self._few] if setup or self._target.is_distributed else self._counts
        shapes = _around(LOWERED_BOUND)[: 2 if self._updates_no_large_array(setup) else None]
        for sparse, devices in itertools.product(storages, counts):
            keys = [
                Key(n, shape, DTYPES[(n + devices) % len(DTYPES)], devices, sparse)
                for n, shape in enumerate(shapes)
            ]
            name = f"{'updated ' if setup else ''}lowered bound[{_storage(sparse)}-{devices}]"
            at_once = _SORTED_STABLY // devices if self._target.tree else len(keys)
            steps = [*setup, *self._exchange(keys, one_by_one=False, at_once=at_once)]
            yield self._program(name, steps, environment={self._bound: str(LOWERED_BOUND)})

    def _default_bound(self, setup: list[Step], storages: Sequence[bool]) -> Iterator[StoreProgram]:
        """These arrays are costly, so each is there for several reasons."""
        below, at, above, wide = _around(DEFAULT_BOUNDS[self._bound])
        wide = at if self._updates_no_large_array(setup) else wide
        keys = [Key(0, wide, devices=self._few, sparse=sparse) for sparse in storages]
        if not setup:
            sides = zip((below, at, above), ("float32", "float64", "float16"))
            keys[0:1] = [Key(0, shape, dtype, self._few) for shape, dtype in sides]
        for key in keys:
            what = f"{_storage(key.sparse)}-{key.dtype}-{np.prod(key.shape)}"
            steps = [*setup, *self._exchange([key], one_by_one=False)]
            yield self._program(f"{'updated ' if setup else ''}bound[{what}]", steps)

    def _updates_no_large_array(self, setup: list[Step]) -> bool:
        """Above its bound, MXNet's tree gives the optimizer one device's gradient, not the sum."""
        return self._target.tree and bool(setup)

    def _pushes_in_flight(self) -> Iterator[StoreProgram]:
        """Plain SGD gives the same result in whichever order the pushes arrive."""
        for sparse, devices in itertools.product(self._storages, sorted({1, self._few})):
            key = Key(1, (6, 3), devices=devices, sparse=sparse)
            steps = [step("set_optimizer", **SGD), step("init", key)]
            steps += [step("push", key, hurried=True, late=True), step("push", key)]
            steps.append(step("row_sparse_pull" if sparse else "pull", key))
            yield self._program(f"pushes in flight[{_storage(sparse)}-{devices}]", steps)

    def _saved_states(self) -> Iterator[StoreProgram]:
        keys = [Key(n, devices=self._few) for n in range(2)]
        push, pull = step("push", *keys), step("pull", *keys)
        for name, dump in itertools.product(("momentum", "adam"), (None, False, True)):
            save = step(
                "save_optimizer_states", **({} if dump is None else {"dump_optimizer": dump})
            )
            faster = Step("set_optimizer", (), {**OPTIMIZERS[name], "learning_rate": 1})
            steps = [step("set_optimizer", **OPTIMIZERS[name]), step("init", *keys)]
            steps += [push, save, push, save, push, step("load_optimizer_states"), push, pull]
            steps += [faster, push, pull, step("load_optimizer_states"), push, pull]
            yield self._program(f"saved states[{name}-dump {dump}]", steps)

    def _multi_precision(self) -> StoreProgram:
        """Near 1500, float16 counts in ones, so only a float32 copy notices small updates."""
        key = Key(1, (6, 3), "float16", self._few)
        steps = [step("set_optimizer", **SGD, multi_precision=True), step("init", key, near=1500)]
        steps += [*[step("push", key)] * 12, step("pull", key)]
        # Two workers' gradients then overflow, unless the server also adds them up in float32.
        if self._target.is_distributed:
            lone = Key(2, (6, 3), "float16", 1)
            steps += [step("init", lone), step("push", lone, near=40_000), step("pull", lone)]
        return self._program("multi-precision", steps, exact=True)

    def _exchange(
        self, keys: Sequence[Key], pushes: int = 1, one_by_one: bool = True, at_once: int = 0
    ) -> Iterator[Step]:
        """Every operation on the keys: together, up to `at_once` of them, and then each alone."""
        is_backend = self._target.is_backend
        alone = [[key] for key in keys]
        turned, at_once = [*keys[1:], keys[0]], at_once or len(keys)
        together = [turned[start : start + at_once] for start in range(0, len(keys), at_once)]
        groups = alone if is_backend else together + (alone if one_by_one else [])
        if keys[0].sparse:
            yield step("init", *keys)
        elif is_backend:
            yield from (step("broadcast", key) for key in keys)
        else:
            # A lone float32 key is initialised; a lone key of another type is broadcast.
            first = len(keys) == 1 and keys[0].dtype != DTYPES[0]
            initialised, broadcast = keys[first::2], keys[not first :: 2]
            if initialised:
                yield from (step("init", *initialised), step("pull", *initialised))
            yield from [step("broadcast", *broadcast)] if broadcast else []
        for index, group in enumerate(groups):
            # Every key is sent bare, and every other one in a list of its own too.
            for listed in (False, True) if index % 2 and not is_backend else (False,):
                yield from self._round_trip(group, listed, pushes)
            if (one_by_one or is_backend) and not group[0].sparse:
                yield step("pushpull", *group, in_place=True)

    def _round_trip(self, keys: Sequence[Key], listed: bool, pushes: int) -> Iterator[Step]:
        is_backend = self._target.is_backend
        if not is_backend:
            yield from [step("push", *keys, listed=listed)] * pushes
        if keys[0].sparse:
            yield from self._sparse_pulls(keys, listed)
            return
        if not is_backend:
            yield step("pull", *keys, listed=listed)
        yield step("pushpull", *keys, listed=listed)

    def _sparse_pulls(self, keys: Sequence[Key], listed: bool) -> Iterator[Step]:
        yield step("row_sparse_pull", *keys, listed=listed)
        if len(keys) == 1:
            yield step("row_sparse_pull", *keys, shared_ids=True)
        yield step("pull", *keys)
        if not self._target.is_distributed:
            yield step("pull", *keys, ignore_sparse=False)

    def _program(self, name: str, steps: list[Step], **settings: object) -> StoreProgram:
        return program(name, steps, string_keys=self.next_has_string_keys(), **settings)

    def next_has_string_keys(self) -> bool:
        """Programs alternate, except in a shared store, which takes one kind of key."""
        return (
            self._target.string_keys if self._target.is_distributed else next(self._made) % 2 == 1
        )


def _around(bound: int) -> tuple[tuple[int, ...], ...]:
    """Just below a bound, at it, just above it, and above it in rows that divide unevenly."""
    return (bound - 1, 1), (bound // 20, 20), (bound + 1, 1), (bound // 50 + 19, 50)


def _storage(sparse: bool) -> str:
    return "row_sparse" if sparse else "dense"
