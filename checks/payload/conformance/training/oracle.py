"""What each rank's weights must be: those of one device that is given the whole batch."""

from __future__ import annotations

import copy
from collections.abc import Mapping

import numpy as np

from ..model import Array, StoreModel
from ..program import Key
from ..values import first_difference
from . import network
from .network import (
    DECAY_MULTIPLIERS,
    EMBEDDING,
    RATE_MULTIPLIERS,
    SECOND,
    SHAPES,
    Minibatch,
    Weights,
)
from .recipe import Storage, TrainingRecipe

# A float16 may be one digit off. A float32 gathers errors of rounding over the steps.
_FLOAT16_ERROR, _FLOAT32_ERROR = 1.1 * 2**-10, 5e-5


class Oracle:
    """A recipe's training, in numpy.

    Ranks hold weights of their own only before their first step, or with an asynchronous store.
    """

    def __init__(self, recipe: TrainingRecipe, by_rank: list[Weights]) -> None:
        self._recipe = recipe
        self._keys = {
            name: Key(n, shape, sparse=name == EMBEDDING and recipe.storage is not Storage.DENSE)
            for n, (name, shape) in enumerate(SHAPES.items())
        }
        self._held = [dict(weights) for weights in by_rank]
        self._model = StoreModel(compresses_by_rank=recipe.spread.is_distributed)
        self._model.values.update({self._keys[name]: by_rank[0][name] for name in SHAPES})
        rates, decays = (
            {self._keys[name].id: factor for name, factor in factors.items() if recipe.multipliers}
            for factors in (RATE_MULTIPLIERS, DECAY_MULTIPLIERS)
        )
        self._rates = rates
        self._settings = {**recipe.settings, "halves": recipe.schedule}
        self._model.set_optimizer(self._settings, rates, decays)
        if recipe.compression:
            self._model.set_compression(recipe.compression)

    def step(self, batches: Mapping[int, Minibatch], scale: float = 1) -> None:
        """One update, from the batches of these ranks."""
        recipe = self._recipe
        self._settings["rescale_grad"] = scale / sum(batch.size for batch in batches.values())
        # Compression alone depends on how a batch is divided.
        parts = recipe.spread.devices if recipe.compression else 1
        found = {
            rank: [network.gradients(self.weights(rank), part) for part in batch.split(parts)]
            for rank, batch in batches.items()
        }
        for name, key in self._keys.items():
            if not (recipe.frozen and name == SECOND):
                self._model.push(key, {r: [part[name] for part in found[r]] for r in found})
        for rank in batches:
            self._held[rank] = self._stored()

    def weights(self, rank: int) -> Weights:
        """A sparse weight is pulled whenever it is used."""
        is_pulled = self._recipe.storage is Storage.SPARSE_WEIGHT
        return {**self._held[rank], **({EMBEDDING: self._stored()[EMBEDDING]} if is_pulled else {})}

    def set_weights(self, weights: Weights) -> None:
        self._model.values.update({self._keys[name]: value for name, value in weights.items()})
        for held in self._held:
            held.update(weights)

    def set_rate(self, rate: float) -> None:
        self._settings["learning_rate"] = rate

    def set_multiplier(self, name: str, factor: float) -> None:
        self._rates[self._keys[name].id] = factor

    def copy(self) -> Oracle:
        return copy.deepcopy(self)

    def difference(self, rank: int, name: str, found: Array) -> str | None:
        expected, dtype = self.weights(rank)[name], self._recipe.dtype
        if found.shape != expected.shape or found.dtype != dtype:
            return f"{found.dtype} {found.shape} instead of {dtype} {expected.shape}"
        allowed = _FLOAT32_ERROR * max(1, np.abs(expected).max())
        if dtype == "float16":
            allowed += _FLOAT16_ERROR * np.abs(expected)
        return first_difference(found, expected, allowed)

    def _stored(self) -> Weights:
        return {name: self._model.values[key] for name, key in self._keys.items()}
