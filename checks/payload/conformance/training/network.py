"""The network that every recipe trains, in numpy: an embedding and two dense layers."""

from __future__ import annotations

from typing import Any, Dict, NamedTuple

import numpy as np

ROWS, WIDTH = 12, 4
EMBEDDING, BIAS, FIRST, SECOND = "embed_weight", "first_bias", "first_weight", "second_weight"
# In sorted order. Two have one shape, so that a mix-up of keys gives wrong values and no hang.
SHAPES = {EMBEDDING: (ROWS, WIDTH), BIAS: (WIDTH,), FIRST: (WIDTH, WIDTH), SECOND: (WIDTH, WIDTH)}
RATE_MULTIPLIERS = {FIRST: 0.5, BIAS: 2.0}
# A Module leaves a bias undecayed by itself.
DECAY_MULTIPLIERS = {SECOND: 2.0, BIAS: 0.0}
Weights = Dict[str, Any]


class Minibatch(NamedTuple):
    """Examples: the row that each looks up, and what the network should answer."""

    rows: Any
    labels: Any

    @property
    def size(self) -> int:
        return len(self.rows)

    def split(self, parts: int) -> list[Minibatch]:
        return [Minibatch(*part) for part in zip(*(np.split(array, parts) for array in self))]


def draw_weights(random: np.random.RandomState, dtype: str) -> Weights:
    """None is near zero, so that a float16 has about the same precision in all."""
    return {
        name: (random.uniform(0.25, 0.5, shape) * random.choice((-1, 1), shape))
        .astype(dtype)
        .astype("float64")
        for name, shape in SHAPES.items()
    }


def draw_batch(random: np.random.RandomState, size: int) -> Minibatch:
    return Minibatch(random.randint(ROWS, size=size), random.randint(0, 9, size=(size, WIDTH)) / 8)


def gradients(weights: Weights, batch: Minibatch) -> Weights:
    """Of half the sum of the squared errors."""
    embedded = weights[EMBEDDING][batch.rows]
    hidden = embedded.dot(weights[FIRST].T) + weights[BIAS]
    error = hidden.dot(weights[SECOND].T) - batch.labels
    by_hidden = error.dot(weights[SECOND])
    by_row = np.zeros(SHAPES[EMBEDDING])
    np.add.at(by_row, batch.rows, by_hidden.dot(weights[FIRST]))
    return {
        EMBEDDING: by_row,
        BIAS: by_hidden.sum(axis=0),
        FIRST: by_hidden.T.dot(embedded),
        SECOND: error.T.dot(hidden),
    }


def loss(operators: Any, weights: Weights, rows: Any, labels: Any, is_sparse: bool) -> Any:
    """The same network in MXNet. `operators` is `mx.nd` or `mx.sym`, and `labels` is float32."""
    embedded = operators.Embedding(rows, weights[EMBEDDING], ROWS, WIDTH, sparse_grad=is_sparse)
    hidden = operators.FullyConnected(embedded, weights[FIRST], weights[BIAS], num_hidden=WIDTH)
    output = operators.FullyConnected(hidden, weights[SECOND], num_hidden=WIDTH, no_bias=True)
    return operators.square(output - labels) / 2
