"""Performs the steps of one program on a real store and on the model, and compares them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, Mapping, Sequence

import numpy as np

from .model import Array, StoreModel
from .program import Key, Step
from .target import StoreUnderTest
from .values import Values, copied_in

# Outputs start as this, so that an operation which writes nothing is caught.
_STALE = -77
# Multiplying two such squares keeps the engine busy while the next call is made.
_SLOW_SIDE = 400
Arrays = Mapping[Key, Sequence[Any]]


class Performer:
    """A real store and the model, which take a program's steps together and are compared.

    The method for each operation takes the step, and the ranks that make the call this time.
    Unless it `is_modelled`, results are not compared, and only the caller's inputs are.
    """

    def __init__(
        self,
        mx: Any,
        store: Any,
        target: StoreUnderTest,
        values: Values,
        name_of: Callable[[int], int | str],
        states_file: Path,
        is_modelled: bool = True,
    ) -> None:
        self._is_modelled = is_modelled
        # Whether a comparison failed, as opposed to a call.
        self.is_wrong = False
        self._mx = mx
        self._store = store
        self._target = target
        self._values = values
        self._name_of = name_of
        self._states_file = str(states_file)
        self._rank = store.rank
        self._pushed: dict[Key, list[Array]] = {}
        self._sent: dict[Key, list[Any]] = {}
        self._unread: list[tuple[str, Key, Any, Array]] = []
        self._model = StoreModel(compresses_by_rank=target.is_distributed)

    def perform(self, step: Step, ranks: Sequence[int]) -> None:
        getattr(self, f"_{step.operation}")(step, ranks)
        if step.hurried:
            return
        self._mx.nd.waitall()
        unread, self._unread = self._unread, []
        for what, key, array, expected in unread:
            wrong = self._values.difference(key, array.asnumpy(), expected)
            if wrong:
                self.is_wrong = True
                raise AssertionError(f"{what} {wrong}")

    def _init(self, step: Step, ranks: Sequence[int]) -> None:
        self._store.init(self._names(step), self._initial(step), **step.arguments)

    def _broadcast(self, step: Step, ranks: Sequence[int]) -> None:
        outputs = self._outputs(step)
        self._store.broadcast(
            self._names(step), self._initial(step), self._nested(step, outputs), **step.arguments
        )
        self._expect_stored(step, outputs)

    def _push(self, step: Step, ranks: Sequence[int]) -> None:
        sent = self._gradients(step, ranks)
        if sent:
            self._store.push(self._names(step), self._nested(step, sent), **step.arguments)
            self._expect_untouched(step, sent)

    def _pushpull(self, step: Step, ranks: Sequence[int]) -> None:
        sent = self._gradients(step, ranks)
        if not sent:
            return
        names, values = self._names(step), self._nested(step, sent)
        if step.options.get("in_place"):
            self._store.pushpull(names, values, **step.arguments)
            self._expect_stored(step, sent)
        else:
            outputs = self._outputs(step, step.options.get("outputs"))
            self._store.pushpull(names, values, out=self._nested(step, outputs), **step.arguments)
            self._expect_stored(step, outputs)
            if not step.options.get("into_pushed"):
                self._expect_untouched(step, sent)

    def _pull(self, step: Step, ranks: Sequence[int]) -> None:
        outputs = self._outputs(step)
        options = {name: value for name, value in step.options.items() if name != "into_pushed"}
        self._store.pull(
            self._names(step), out=self._nested(step, outputs), **options, **step.arguments
        )
        for key, arrays in outputs.items():
            is_ignored = key.sparse and step.options.get("ignore_sparse", True)
            stored = self._model.values[key]
            self._expect_result(
                step, key, arrays, [np.full(key.shape, _STALE) if is_ignored else stored]
            )

    def _row_sparse_pull(self, step: Step, ranks: Sequence[int]) -> None:
        shared = step.options.get("shared_ids")
        # A distributed store serves one set of ids at a time.
        outputs = self._outputs(step, 1 if self._target.is_distributed and not shared else None)
        wanted = {
            key: [
                self._values.row_ids(step, key, self._rank, device)
                for device in range(1 if shared else len(outputs[key]))
            ]
            for key in step.keys
        }
        id_type = step.options.get("id_type", "int64")
        ids = {key: [self._mx.nd.array(r, dtype=id_type) for r in wanted[key]] for key in wanted}
        self._store.row_sparse_pull(
            self._names(step),
            out=self._nested(step, outputs),
            row_ids=self._nested(step, ids),
            **step.arguments,
        )
        for key, arrays in outputs.items():
            self._expect_result(
                step, key, arrays, [self._model.rows(key, rows) for rows in wanted[key]]
            )

    def _set_optimizer(self, step: Step, ranks: Sequence[int]) -> None:
        optimizer = self._mx.optimizer.create(**step.options)
        # One key learns more slowly, so that an update under the wrong key shows. Servers know
        # str keys only by number.
        name = self._name_of(0)
        slowing = 1 if self._target.is_distributed and isinstance(name, str) else 0.5
        optimizer.set_lr_mult({name: slowing} if slowing != 1 else {})
        self._store.set_optimizer(optimizer)
        self._model.set_optimizer(step.options, {0: slowing})

    def _set_gradient_compression(self, step: Step, ranks: Sequence[int]) -> None:
        self._store.set_gradient_compression(dict(step.options))
        self._model.set_compression(step.options)

    def _save_optimizer_states(self, step: Step, ranks: Sequence[int]) -> None:
        self._store.save_optimizer_states(self._states_file, **step.options)
        self._model.save(step.options.get("dump_optimizer", False))

    def _load_optimizer_states(self, step: Step, ranks: Sequence[int]) -> None:
        self._store.load_optimizer_states(self._states_file)
        self._model.load()

    def _names(self, step: Step) -> Any:
        return _unlisted(step, [self._name_of(key.id) for key in step.keys])

    def _nested(self, step: Step, arrays: Arrays) -> Any:
        by_key = [list(arrays[key]) if step.listed else _one_or_all(arrays[key]) for key in arrays]
        return _unlisted(step, by_key)

    def _initial(self, step: Step) -> Any:
        """Each rank offers values of its own, and rank 0's must win."""
        arrays = []
        for key in step.keys:
            self._model.values[key] = first = self._values.initial(step, key, 0)
            own = self._values.initial(step, key, self._rank) if self._rank else first
            arrays.append(self._array(key, own, 0))
            # A distributed store takes the array as its buffer.
            if not self._target.is_distributed and not step.hurried:
                self._expect(step, key, arrays[-1:], [own], "changed its input to")
        return _unlisted(step, arrays)

    def _gradients(self, step: Step, ranks: Sequence[int]) -> Arrays:
        """Pushes to the model, and gives this rank's arrays if it is one of `ranks`."""
        arrays = {}
        for key in step.keys:
            by_rank = {rank: self._values.gradients(step, key, rank) for rank in ranks}
            self._model.push(key, by_rank)
            if self._rank in by_rank:
                self._pushed[key] = by_rank[self._rank]
                late = step.options.get("late", False)
                own = enumerate(by_rank[self._rank])
                arrays[key] = [self._array(key, gradient, n, late) for n, gradient in own]
        self._sent.update(arrays)
        return arrays

    def _outputs(self, step: Step, devices: int | None = None) -> Arrays:
        if step.options.get("into_pushed"):
            return {key: self._sent[key][:devices] for key in step.keys}
        return {
            key: [
                self._array(key, np.full(key.shape, _STALE, key.dtype), device)
                for device in range(devices or key.devices)
            ]
            for key in step.keys
        }

    def _array(self, key: Key, values: Array, device: int, late: bool = False) -> Any:
        """One that is `late` is still being computed when it is handed over."""
        dense = copied_in(self._mx, values, key.dtype, self._device(device))
        if late:
            zeros = self._mx.nd.zeros((_SLOW_SIDE, _SLOW_SIDE), dense.context)
            dense = dense + self._mx.nd.dot(zeros, zeros).sum()
        return dense.tostype("row_sparse") if key.sparse else dense

    def _device(self, index: int) -> Any:
        return self._mx.gpu(index) if self._target.on_gpu else self._mx.cpu(index)

    def _expect_stored(self, step: Step, outputs: Arrays) -> None:
        for key, arrays in outputs.items():
            self._expect_result(step, key, arrays, [self._model.values[key]])

    def _expect_result(
        self, step: Step, key: Key, arrays: Sequence[Any], expected: Sequence[Array]
    ) -> None:
        if self._is_modelled:
            self._expect(step, key, arrays, expected)

    def _expect_untouched(self, step: Step, sent: Arrays) -> None:
        # An optimizer may scale its gradient in place, and a distributed store takes a lone
        # device's array as its buffer.
        for key, arrays in () if self._model.has_optimizer else sent.items():
            if len(arrays) > 1 or not self._target.is_distributed:
                self._expect(step, key, arrays, self._pushed[key], "changed its input to")

    def _expect(
        self,
        step: Step,
        key: Key,
        arrays: Sequence[Any],
        expected: Sequence[Array],
        verb: str = "gave",
    ) -> None:
        """`expected` has one array for each device, or one for all."""
        for device, array in enumerate(arrays):
            what = f"{step.operation} of k{key.id} on device {device} {verb}"
            self._unread.append((what, key, array, expected[device % len(expected)]))


def _unlisted(step: Step, by_key: list[Any]) -> Any:
    return by_key if len(by_key) > 1 or step.listed else by_key[0]


def _one_or_all(arrays: Sequence[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 else list(arrays)
