"""What must hold for any gradient compression, for the types of which the suite has no model."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..loading import Declined
from .cases import SGD
from .contracts import Check, expect
from .target import StoreUnderTest

# Sizes that do not fill the last word of packed bits.
_SHAPES = ((33,), (7, 5, 3), (2165,))
_EARLY, _LATE = 32, 256
# Below the usual thresholds, which cap what one push can send.
_LARGEST_VALUE = 0.2
_ROUNDING = 1e-4


class OwnCompression:
    """The tests of one type of compression on one store, as one worker runs them."""

    def __init__(
        self,
        mx: Any,
        target: StoreUnderTest,
        store: Any,
        settings: Mapping[str, str],
        folder: Path,
        meet: Callable[[], object],
    ) -> None:
        self._mx, self._target, self._store = mx, target, store
        self._settings, self._folder, self._meet = settings, folder, meet
        self._devices = [(mx.gpu if target.on_gpu else mx.cpu)(n) for n in range(target.devices)]
        self._keys = itertools.count()
        self._is_set = False

    def checks(self, keeps_residual: bool) -> Iterator[Check]:
        name = self._settings["type"]
        for shape in _SHAPES:
            yield f"{name} keeps the shape {shape} and the inputs", partial(self._one_push, shape)
        yield f"{name} gives every rank and device the same", self._agreement
        yield f"{name} keeps the gradient's direction", self._direction
        if keeps_residual:
            yield f"{name} sends later what it leaves out", self._convergence

    def _one_push(self, shape: tuple[int, ...]) -> None:
        found = self._received(shape, 1)[0]
        expect("the shape of the pull", found.shape, shape)
        expect("whether the pull is finite", bool(np.isfinite(found).all()), True)

    def _agreement(self) -> None:
        digest = hashlib.sha256(self._received(_SHAPES[-1], 3)[-1].tobytes()).hexdigest()
        (self._folder / f"pulled by {self._store.rank}").write_text(digest)
        self._meet()
        pulls = {file.read_text() for file in self._folder.glob("pulled by *")}
        expect("the number of different values that the ranks pulled", len(pulls), 1)

    def _direction(self) -> None:
        sent, wanted = self._received(_SHAPES[-1], _EARLY)[-1], self._total(_SHAPES[-1])
        # A type with a threshold may rightly send nothing of so small a gradient.
        if (sent * wanted).sum() < 0:
            raise AssertionError("what arrives points away from the gradient")

    def _convergence(self) -> None:
        """What is owed stays bounded, so it is an ever smaller share of what was pushed."""
        sums, wanted = self._received(_SHAPES[-1], _LATE), self._total(_SHAPES[-1])
        early, late = (
            np.linalg.norm(sums[pushes - 1] / pushes - wanted) / np.linalg.norm(wanted)
            for pushes in (_EARLY, _LATE)
        )
        if not late <= max(early / 2, _ROUNDING):
            raise AssertionError(
                f"the sum of what arrives is off by {early:.0%} after {_EARLY} pushes, and still "
                f"by {late:.0%} after {_LATE}"
            )

    def _received(self, shape: tuple[int, ...], pushes: int) -> list[Any]:
        """The sum of all that has arrived, after each push of the same gradients."""
        mx, store, key = self._mx, self._store, next(self._keys)
        self._set_up()
        outputs = [mx.nd.zeros(shape, device) for device in self._devices]
        store.init(key, mx.nd.zeros(shape, self._devices[0]))
        own, sums = self._gradients(shape, store.rank), [np.zeros(shape)]
        for _ in range(pushes):
            arrays = [mx.nd.array(g, device) for g, device in zip(own, self._devices)]
            store.push(key, arrays)
            mx.nd.waitall()
            self._meet()
            store.pull(key, out=outputs)
            first, *others = (output.asnumpy() for output in outputs)
            self._meet()
            if not all(np.array_equal(first, other) for other in others):
                raise AssertionError("the devices of one pull got different values")
            # A distributed store takes a lone device's array as its buffer.
            if len(arrays) > 1 and not all(map(np.array_equal, own, (a.asnumpy() for a in arrays))):
                raise AssertionError("push changed its input")
            is_summed = self._target.is_asynchronous
            sums.append(-first / SGD["learning_rate"] if is_summed else sums[-1] + first)
        return sums[1:]

    def _set_up(self) -> None:
        if self._is_set:
            return
        # An asynchronous server refuses a push that it has no optimizer for.
        if self._target.is_asynchronous:
            self._store.set_optimizer(self._mx.optimizer.create(**SGD))
        try:
            self._store.set_gradient_compression(dict(self._settings))
        except Exception as error:
            if "Unknown type for gradient compression" in str(error):
                raise Declined(
                    f"this MXNet has no `{self._settings['type']}` compression"
                ) from None
            raise
        self._is_set = True

    def _gradients(self, shape: tuple[int, ...], rank: int) -> Any:
        values = np.random.RandomState(rank).uniform(-1, 1, (len(self._devices), *shape))
        return (values * _LARGEST_VALUE).astype("float32")

    def _total(self, shape: tuple[int, ...]) -> Any:
        ranks = range(self._store.num_workers)
        return sum(self._gradients(shape, rank).sum(axis=0) for rank in ranks)
