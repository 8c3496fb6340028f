"""What a store must hold after each operation, in float64. It shares no code with MXNet."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .program import Key

Array = Any
DEFAULT_THRESHOLD = 0.5


@dataclass
class OptimizerModel:
    """The model's own SGD or Adam, in numpy.

    `rate_factors` scale the learning rate and `decay_factors` the weight decay, by the id of a key.
    With the setting `halves`, each update after the first halves the rate.
    """

    settings: Mapping[str, Any]
    rate_factors: Mapping[int, float]
    updates: Counter[Key] = field(default_factory=Counter)
    decay_factors: Mapping[int, float] = field(default_factory=dict)

    def update(self, key: Key, weight: Array, gradient: Array, state: dict[str, Array]) -> Array:
        option = self.settings.get
        rate = self.settings["learning_rate"] * self.rate_factors.get(key.id, 1)
        rate /= 2 ** self.updates[key] if option("halves") else 1
        self.updates[key] += 1
        pushed_rows = _nonzero_rows(gradient) if key.sparse and option("lazy_update") else True
        gradient = gradient * option("rescale_grad", 1)
        limit = option("clip_gradient")
        if limit is not None:
            gradient = np.clip(gradient, -limit, limit)
        if option("name") == "adam":
            return weight - rate * self._adam_direction(key, gradient, state)
        before = state.get("momentum", 0)
        decay = option("wd", 0) * self.decay_factors.get(key.id, 1)
        change = option("momentum", 0) * before - rate * (gradient + decay * weight)
        state["momentum"] = np.where(pushed_rows, change, before)
        return np.where(pushed_rows, weight + change, weight)

    def _adam_direction(self, key: Key, gradient: Array, state: dict[str, Array]) -> Array:
        first, second, time = self.settings["beta1"], self.settings["beta2"], self.updates[key]
        state["mean"] = first * state.get("mean", 0) + (1 - first) * gradient
        state["variance"] = second * state.get("variance", 0) + (1 - second) * gradient**2
        correction = np.sqrt(1 - second**time) / (1 - first**time)
        return correction * state["mean"] / (np.sqrt(state["variance"]) + self.settings["epsilon"])


class StoreModel:
    """A numpy model of a store, which says what each key must hold.

    A store on one machine compresses each device's gradient. A distributed one compresses each
    rank's.
    """

    def __init__(self, compresses_by_rank: bool) -> None:
        self.values: dict[Key, Array] = {}
        self._compresses_by_rank = compresses_by_rank
        self._compression: Mapping[str, Any] | None = None
        self._residuals: dict[tuple[Key, int, int], Array] = {}
        self._optimizer: OptimizerModel | None = None
        self._states: dict[Key, dict[str, Array]] = {}
        self._saved: tuple[dict[Key, dict[str, Array]], OptimizerModel | None] = ({}, None)

    @property
    def has_optimizer(self) -> bool:
        return self._optimizer is not None

    def push(self, key: Key, by_rank: Mapping[int, Sequence[Array]]) -> None:
        total = np.zeros(key.shape)
        for rank, gradients in by_rank.items():
            parts = [sum(gradients)] if self._compresses_by_rank else gradients
            for device, gradient in enumerate(parts):
                total += self._compressed((key, rank, device), gradient)
        if self._optimizer:
            state = self._states.setdefault(key, {})
            total = self._optimizer.update(key, self.values[key], total, state)
        self.values[key] = total

    def rows(self, key: Key, row_ids: Array) -> Array:
        kept = np.zeros(key.shape)
        kept[row_ids] = self.values[key][row_ids]
        return kept

    def set_optimizer(
        self,
        settings: Mapping[str, Any],
        rate_factors: Mapping[int, float],
        decay_factors: Mapping[int, float] | None = None,
    ) -> None:
        self._optimizer = OptimizerModel(settings, rate_factors, decay_factors=decay_factors or {})
        self._states = {}

    def set_compression(self, settings: Mapping[str, Any]) -> None:
        self._compression = settings

    def save(self, with_optimizer: bool) -> None:
        self._saved = copy.deepcopy((self._states, self._optimizer if with_optimizer else None))

    def load(self) -> None:
        self._states, optimizer = copy.deepcopy(self._saved)
        self._optimizer = optimizer or self._optimizer

    def _compressed(self, sender: tuple[Key, int, int], gradient: Array) -> Array:
        if self._compression is None:
            return gradient
        threshold = self._compression.get("threshold", DEFAULT_THRESHOLD)
        owed = self._residuals.get(sender, 0) + gradient
        if self._compression["type"] == "1bit":
            sent = np.where(owed > threshold, 1.0, -1.0)
        else:
            sent = np.where(abs(owed) >= threshold, np.sign(owed) * threshold, 0.0)
        self._residuals[sender] = owed - sent
        return sent


def _nonzero_rows(array: Array) -> Array:
    return array.any(axis=tuple(range(1, array.ndim)), keepdims=True)
