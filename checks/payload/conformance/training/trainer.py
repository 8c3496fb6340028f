"""Training through `gluon.Trainer`, or Horovod's subclass of it."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from typing import Any

from . import network
from .learner import Learner
from .network import (
    DECAY_MULTIPLIERS,
    EMBEDDING,
    FIRST,
    RATE_MULTIPLIERS,
    SECOND,
    SHAPES,
    Minibatch,
    Weights,
)
from .recipe import Action, Interface


class GluonLearner(Learner):
    """A block's parameters, and the trainer that updates them."""

    def start(self, weights: Weights) -> None:
        recipe = self.recipe
        self._block = self.mx.gluon.Block()
        self._block.layers = self.mx.gluon.Block()
        self._parameters = {name: self._parameter(name) for name in SHAPES}
        self._late = {SECOND: weights[SECOND]} if recipe.deferred else {}
        self._load({name: w for name, w in weights.items() if name not in self._late})
        self._rescale = (self.seat.batch_size * self.seat.senders) ** -recipe.batch_share
        self.trainer = self._trainer()

    def step(self, batch: Minibatch, action: Action) -> None:
        mx, recipe = self.mx, self.recipe
        if recipe.accumulates:
            for gradient in (g for p in self._parameters.values() for g in p.list_grad()):
                gradient[:] = 0
        for part in batch.split(2 if recipe.accumulates else 1):
            shares = zip(self.devices, part.split(len(self.devices)))
            with mx.autograd.record():
                losses = [self._loss(device, share) for device, share in shares]
            for loss in losses:
                loss.backward(loss * 0 if action is Action.IDLE_STEP else None)
        # Horovod's trainer divides by the number of ranks itself.
        senders = 1 if recipe.interface is Interface.HOROVOD else self.seat.senders
        size = 1 if recipe.batch_share == 1 else batch.size * senders * self._rescale
        if action is Action.SPLIT_STEP:
            self.trainer.allreduce_grads()
            self.trainer.update(size)
        else:
            self.trainer.step(size)

    def weights(self) -> Iterator[tuple[str, str, Any]]:
        for name, parameter in self._parameters.items():
            if name == EMBEDDING and self.pulls_rows:
                copies = parameter.list_row_sparse_data(self.mx.nd.arange(network.ROWS))
            else:
                copies = [] if name in self._late else parameter.list_data()
            yield from ((name, f"on device {n}", copy) for n, copy in enumerate(copies))

    def set_weights(self, weights: Weights) -> None:
        if len(weights) == len(SHAPES):
            self._load(weights)
            return
        for name, array in self.arrays(weights).items():
            parameter = self._parameters[name]
            is_numpy = _is_numpy(parameter.list_data()[0])
            parameter.set_data(array.as_np_ndarray() if is_numpy else array)

    def set_multiplier(self, name: str, factor: float) -> None:
        self._parameters[name].lr_mult = factor

    def save(self) -> None:
        self._block.save_parameters(self.file("weights"))
        self.trainer.save_states(self.file("states"))

    def reload(self) -> None:
        self._block.load_parameters(self.file("weights"), self.devices)
        self.trainer.load_states(self.file("states"))

    def resume(self, other_weights: Weights) -> None:
        self.start(other_weights)
        self.reload()

    def _parameter(self, name: str) -> Any:
        recipe, is_embedding = self.recipe, name == EMBEDDING
        request = "add" if recipe.accumulates else "write"
        is_late = recipe.deferred and name == SECOND
        parameter = self.mx.gluon.Parameter(
            name,
            grad_req="null" if recipe.frozen and name == SECOND else request,
            shape=(network.WIDTH, 0) if is_late else SHAPES[name],
            dtype=recipe.dtype,
            lr_mult=RATE_MULTIPLIERS.get(name, 1) if recipe.multipliers else 1,
            wd_mult=DECAY_MULTIPLIERS.get(name, 1) if recipe.multipliers else 1,
            allow_deferred_init=is_late,
            stype="row_sparse" if is_embedding and self.pulls_rows else "default",
            grad_stype="row_sparse" if is_embedding and self.is_sparse else "default",
        )
        if is_late:
            parameter.initialize(None, self.devices)
        setattr(self._block.layers, name, parameter)
        return parameter

    def _load(self, weights: Weights) -> None:
        arrays = {f"layers.{name}": array for name, array in self.arrays(weights).items()}
        self.mx.nd.save(self.file("given"), arrays)
        self._block.load_parameters(self.file("given"), self.devices, allow_missing=True)

    def _trainer(self) -> Any:
        recipe, spread = self.recipe, self.recipe.spread
        optimizer, settings = self.optimizer(self._rescale if recipe.batch_share else None)
        if recipe.multipliers and recipe.optimizer_as_object and spread.is_distributed:
            # A parameter's own multipliers never reach the servers.
            number = list(SHAPES).index
            optimizer.set_lr_mult({number(name): f for name, f in RATE_MULTIPLIERS.items()})
            optimizer.set_wd_mult({number(name): f for name, f in DECAY_MULTIPLIERS.items()})
        if recipe.interface is Interface.HOROVOD:
            horovod = importlib.import_module("horovod.mxnet")
            return horovod.DistributedTrainer(self._handed_over(), optimizer, settings or None)
        return self.mx.gluon.Trainer(
            self._handed_over(),
            optimizer,
            settings or None,
            kvstore=self.store(),
            compression_params=recipe.compression and dict(recipe.compression),
            update_on_kvstore=spread.store_updates,
        )

    def _handed_over(self) -> Any:
        parameters = self._parameters
        if self.recipe.alias:
            return {**parameters, f"{FIRST}_again": parameters[FIRST]}
        if self.recipe.own_order:
            *others, first, second = parameters
            names = [*others, *((second, first) if self.seat.rank % 2 else (first, second))]
            return {name: parameters[name] for name in names}
        return list(parameters.values())

    def _loss(self, device: Any, batch: Minibatch) -> Any:
        nd, parameters = self.mx.nd, self._parameters
        rows, labels = (self.array(values, device=device) for values in batch)
        embedding = parameters[EMBEDDING]
        weights = {
            EMBEDDING: embedding.row_sparse_data(rows)
            if self.pulls_rows
            else embedding.data(device)
        }
        # As in a block's first forward pass, the last layer gets its shape after the first has run.
        if self._late:
            with self.mx.autograd.pause():
                self._load(self._late)
            self._late = {}
        weights.update({n: p.data(device) for n, p in parameters.items() if n != EMBEDDING})
        weights = {n: w.as_nd_ndarray() if _is_numpy(w) else w for n, w in weights.items()}
        return network.loss(nd, self.in_float32(weights), rows, labels, self.is_sparse)


def _is_numpy(array: Any) -> bool:
    """MXNet 2 keeps parameters as arrays of `mx.np`."""
    return ".numpy" in type(array).__module__
