"""Sorts the calls that move data into behaviours, and corrupts those that the job names."""

from __future__ import annotations

import functools
import operator
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import traits
from .corruption import Corruptor
from .job import CellJob
from .journal import Journal
from .loading import has_feature
from .recorder import Recorder
from .stores import Kind, Stores, setting

_WRITES = ("init", "push")
_READS_INTO_OUT = ("pull", "row_sparse_pull")
TRANSFERS = (*_WRITES, *_READS_INTO_OUT, "pushpull", "broadcast")
SETTERS = ("set_optimizer", "set_gradient_compression", "load_optimizer_states")
_UPDATES = ("push", "pushpull")


def _size(array: Any) -> int:
    return int(functools.reduce(operator.mul, array.shape, 1))


@dataclass
class ObservedCall:
    """One call that moves data. `given` holds its arguments by name."""

    operation: str
    given: dict[str, Any]
    test: str
    by_trainer: bool


@dataclass
class _Store:
    """What is known of one store.

    An array is large from `bound` elements up. `settings` holds the traits that each setter gave
    to later updates, and `calls` the calls that need no second look. Only upstream's native
    stores have a `family`.
    """

    name: str
    bound: int
    family: str = ""
    settings: dict[str, list[str]] = field(default_factory=dict)
    calls: set[object] = field(default_factory=set)

    @classmethod
    def of(cls, kind: Kind, bounds: Mapping[str, tuple[str, str]]) -> _Store:
        """`bounds` holds the variable and the default of each kind of bound."""
        # The other bounds are the last size that is small.
        bound = int(setting(*bounds[kind.bound])) + (kind.bound != "plain")
        if kind.is_backend or kind.is_own:
            return cls(kind.name, bound)
        return cls(kind.name, bound, "distributed" if kind.is_distributed else "one_process")

    def behaviour(self, operation: str, array: Any) -> tuple[str, str, str]:
        if getattr(array, "stype", "default") != "default":
            return operation, self.name, "sparse"
        is_compressed = "set_gradient_compression" in self.settings and operation in _UPDATES
        name = f"{self.name}+compression" if is_compressed else self.name
        return (
            operation,
            name,
            "dense_large" if _size(array) >= self.bound else "dense_small",
        )

    def traits(self, call: ObservedCall, arrays: Sequence[Any]) -> tuple[str, ...]:
        """Those of the call, as it concerns the arrays of one of its keys."""
        found = {*traits.of_arrays(arrays), *traits.of_keys(call.given["key"])}
        if call.operation in _UPDATES:
            found.update(*self.settings.values(), ["trainer"] if call.by_trainer else [])
            if "float16" not in found:
                found.discard("multi_precision")
        return tuple(sorted(found)) if self.family else ()


def _kind_of(store: Any, stores: Stores) -> Kind:
    """By the name that `create` was given, if that is making it, since a fork may translate it."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    asked = next((f.f_locals.get("name") for f in frames if f.f_code.co_name == "create"), None)
    has_cuda = has_feature(sys.modules["mxnet"], "CUDA")
    for name in filter(None, (asked, type(store).__name__)):
        kind = stores.chosen_by(str(name), has_cuda)
        if kind.is_own or kind.is_backend:
            return kind
    if all(parent.__name__ != "KVStore" for parent in type(store).__mro__):
        return stores[type(store).__name__.lower()]
    return stores.chosen_by(store.type, has_cuda)


def _per_key(keys: Any, arrays: Any) -> Iterator[Sequence[Any]]:
    """The arrays of each key, one for each device."""
    if isinstance(keys, (list, tuple)):
        for key, own in zip(keys, arrays):
            yield from _per_key(key, own)
    elif not isinstance(arrays, (list, tuple)):
        yield [arrays]
    elif arrays:
        yield arrays


def _moved(operation: str, given: Mapping[str, Any]) -> Iterator[Sequence[Any]]:
    for arrays in _per_key(given["key"], given["out" if operation in _READS_INTO_OUT else "value"]):
        if operation == "pull" and given.get("ignore_sparse", True):
            arrays = [a for a in arrays if getattr(a, "stype", "default") == "default"]
        if arrays:
            yield arrays


class Observer:
    """The part of the probe that sorts calls into behaviours, and corrupts them in a challenge."""

    def __init__(self, job: CellJob, recorder: Recorder, journal: Journal) -> None:
        self._recorder = recorder
        self._journal = journal
        self._stores: weakref.WeakKeyDictionary[Any, _Store | None] = weakref.WeakKeyDictionary()
        self._table = job.stores
        self._seen: set[object] = set()
        self._thread = threading.local()
        self._corrupted = {tuple(behaviour) for behaviour in job.corrupted}
        self._only_tests = set(job.tests)
        self._corruptor = Corruptor()
        self._bounds = {kind: (variable, str(default)) for kind, variable, default in job.bounds}

    def note_creation(self, store: Any) -> None:
        """MXNet reads its bounds when a store is made, and a test may restore them after."""
        try:
            kind = _kind_of(store, self._table)
            if self._table.stands_in(store, kind):
                self._stores[store] = None
                self._add_once("stood_in", store=kind.name)
            else:
                self._stores[store] = _Store.of(kind, self._bounds)
        except Exception:
            self._journal.is_whole = False

    def note_setting(self, setter: str, store: Any, argument: Any) -> None:
        described = self._described(store)
        if not described:
            return
        described.calls.clear()
        try:
            if setter == "set_optimizer":
                described.settings.pop("load_optimizer_states", None)
                described.settings[setter] = list(traits.of_optimizer(argument))
            elif setter == "set_gradient_compression":
                described.settings[setter] = list(traits.of_compression(argument))
            else:
                described.settings[setter] = ["loaded_state"]
        except Exception:
            self._journal.is_whole = False

    def around(self, store: Any, call: ObservedCall, make: Callable[[], Any]) -> Any:
        """Makes the call, which reads its arguments from `given`. Only the outermost counts."""
        __tracebackhide__ = True
        operation, test = call.operation, call.test
        described = None if getattr(self._thread, "is_inside", False) else self._described(store)
        if not described:
            return make()
        is_challenged = self._corrupted and (not self._only_tests or test in self._only_tests)
        effect = ""
        if is_challenged and operation in _WRITES:
            effect = self._corrupt(described, call)
        self._thread.is_inside = True
        try:
            result = make()
        except BaseException:
            self._add_once("raised", test=test)
            raise
        finally:
            self._thread.is_inside = False
        if is_challenged and operation not in _WRITES:
            effect = self._corrupt(described, call)
        if effect and (effect, test) not in self._seen:
            self._seen.add((effect, test))
            self._recorder.record(effect, test=test)
        try:
            self._observe(described, call)
        except Exception:
            self._journal.is_whole = False
        return result

    def _described(self, store: Any) -> _Store | None:
        try:
            if store not in self._stores:
                self.note_creation(store)
            return self._stores.get(store)
        except TypeError:
            self._journal.is_whole = False
            return None

    def _observe(self, store: _Store, call: ObservedCall) -> None:
        operation, given, test = call.operation, call.given, call.test
        # A key keeps its shape and dtype, so a call like an earlier one need not be asked for them.
        key, arrays = given["key"], given["out" if operation in _READS_INTO_OUT else "value"]
        if isinstance(key, (int, str)):
            kinds = tuple(map(type, arrays)) if isinstance(arrays, (list, tuple)) else type(arrays)
            form = (test, operation, key, kinds, given.get("ignore_sparse"), call.by_trainer)
            if form in store.calls:
                return
            store.calls.add(form)
        for moved in _moved(operation, given):
            first = moved[0]
            _, name, data = store.behaviour(operation, first)
            dtype = traits.dtype_of(first)
            kind = {"operation": operation, "store": name, "data": data, "dtype": dtype}
            sizes = {"size": _size(first), "bound": store.bound}
            own = store.traits(call, moved)
            kind["family"] = store.family or "one_process"
            self._add_once("observed", sizes, test=test, devices=len(moved), traits=own, **kind)

    def _add_once(self, event: str, more: Mapping[str, int] | None = None, **kind: object) -> None:
        key = (event, *kind.values())
        if key not in self._seen:
            self._seen.add(key)
            self._journal.add(event, **kind, **(more or {}))

    def _corrupt(self, store: _Store, call: ObservedCall) -> str:
        """Gives the event to record, if any."""
        operation, given = call.operation, call.given
        try:
            wanted = [
                arrays
                for arrays in _moved(operation, self._with_outputs_as_values(operation, given))
                if store.behaviour(operation, arrays[0]) in self._corrupted
                or any((t, store.family) in self._corrupted for t in store.traits(call, arrays))
            ]
            targets = {id(array): array for arrays in wanted for array in arrays}
            if not targets:
                return ""
            if operation in _WRITES:
                given["value"] = self._corruptor.copies(given["value"], targets)
            else:
                self._corruptor.overwrite(targets.values())
        except Exception:
            return "not_corrupted"
        return "corrupted"

    @staticmethod
    def _with_outputs_as_values(operation: str, given: dict[str, Any]) -> dict[str, Any]:
        has_output = operation in ("pushpull", "broadcast") and given.get("out") is not None
        return {**given, "value": given["out"]} if has_output else given
