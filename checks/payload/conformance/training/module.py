"""Training through the symbolic interfaces, which MXNet had before 2.0."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..lockstep import environment
from . import network
from .learner import Learner
from .network import (
    BIAS,
    DECAY_MULTIPLIERS,
    EMBEDDING,
    RATE_MULTIPLIERS,
    SECOND,
    SHAPES,
    Minibatch,
    Weights,
)
from .recipe import Action, Interface

_DATA, _LABEL = "data", "target_label"


class ModuleLearner(Learner):
    """A `Module` or a `BucketingModule`. Its optimizer is set up when it is first needed."""

    def start(self, weights: Weights) -> None:
        modules = self.mx.mod
        if self.recipe.interface is Interface.BUCKETS:
            self._module = modules.BucketingModule(
                lambda bucket: (self._symbol(), [_DATA], [_LABEL]), 0, **self._options()
            )
        else:
            self._module = modules.Module(self._symbol(), [_DATA], [_LABEL], **self._options())
        self._bind()
        self._module.init_params(arg_params=self.arrays(weights))

    def step(self, batch: Minibatch, action: Action) -> None:
        module, examples = self._module, self._examples(batch)
        self._steps += 1
        if self.recipe.interface is Interface.FIT:
            with environment(self._variables()):
                module.fit(examples, eval_metric="loss", num_epoch=1, **self._optimizing())
            return
        self.set_up()
        data = examples.next()
        data.bucket_key = self._steps % 2
        data.provide_data, data.provide_label = examples.provide_data, examples.provide_label
        if self.pulls_rows:
            module.prepare(data, lambda given: {EMBEDDING: given.data[0]})
        module.forward_backward(data)
        module.update()

    def weights(self) -> Iterator[tuple[str, str, Any]]:
        """`get_params` gives only the mean over the devices, and brings the module up to date."""
        group = getattr(self._module, "_exec_group", None)
        for name, copies in zip(group.param_names, group.param_arrays) if group else ():
            if not (name == EMBEDDING and self.pulls_rows):
                yield from ((name, f"on device {n}", copy) for n, copy in enumerate(copies))
        yield from ((n, "from get_params", w) for n, w in self._module.get_params()[0].items())

    def set_weights(self, weights: Weights) -> None:
        is_partial = len(weights) < len(SHAPES)
        self._module.set_params(self.arrays(weights), {}, allow_missing=is_partial)
        # A store that holds the weights gets new ones only with a new optimizer.
        self._is_set_up = False

    def save(self) -> None:
        self.set_up()
        self._module.save_checkpoint(self.file("model"), 1, save_optimizer_states=True)

    def reload(self) -> None:
        self._module.load_params(f"{self.file('model')}-0001.params")
        self._is_set_up = False
        self.set_up()
        self._module.load_optimizer_states(f"{self.file('model')}-0001.states")

    def resume(self, other_weights: Weights) -> None:
        names = {"data_names": [_DATA], "label_names": [_LABEL]}
        self._module = self.mx.mod.Module.load(
            self.file("model"), 1, load_optimizer_states=True, **names, **self._options()
        )
        self._bind()

    def _options(self) -> dict[str, Any]:
        compression = self.recipe.compression
        return {
            "context": self.devices,
            "fixed_param_names": [SECOND] if self.recipe.frozen else None,
            "compression_params": compression and dict(compression),
        }

    def _bind(self) -> None:
        size = self.seat.batch_size
        self._module.bind([(_DATA, (size,))], [(_LABEL, (size, network.WIDTH))])
        self._steps, self._is_set_up = 0, False

    def set_up(self) -> None:
        if not self._is_set_up:
            with environment(self._variables()):
                self._module.init_optimizer(**self._optimizing(), force_init=True)
        self._is_set_up = True

    def _variables(self) -> dict[str, str]:
        updates = self.recipe.spread.store_updates
        return {} if updates is None else {"MXNET_UPDATE_ON_KVSTORE": str(int(updates))}

    def _optimizing(self) -> dict[str, Any]:
        """A module divides by the batch size for an optimizer that it makes, and for no other."""
        is_object = self.recipe.optimizer_as_object
        size = self.seat.batch_size * self.seat.senders
        optimizer, settings = self.optimizer(1 / size if is_object else None)
        if is_object and self.recipe.multipliers:
            optimizer.set_lr_mult(RATE_MULTIPLIERS)
            optimizer.set_wd_mult(DECAY_MULTIPLIERS)
        return {"kvstore": self.store(), "optimizer": optimizer, "optimizer_params": settings}

    def _examples(self, batch: Minibatch) -> Any:
        data, labels = {_DATA: batch.rows.astype("float32")}, {_LABEL: batch.labels.astype("f4")}
        return self.mx.io.NDArrayIter(data, labels, batch.size)

    def _symbol(self) -> Any:
        sym = self.mx.sym
        weights = self.in_float32({name: self._variable(name) for name in SHAPES})
        rows, labels = sym.var(_DATA), sym.var(_LABEL)
        return sym.MakeLoss(network.loss(sym, weights, rows, labels, self.is_sparse))

    def _variable(self, name: str) -> Any:
        rate, decay = RATE_MULTIPLIERS.get(name), DECAY_MULTIPLIERS.get(name) or None
        if not self.recipe.multipliers:
            rate, decay = None, 1 if name == BIAS else None
        stype = "row_sparse" if name == EMBEDDING and self.pulls_rows else None
        return self.mx.sym.var(
            name, None, SHAPES[name], rate, decay, dtype=self.recipe.dtype, stype=stype
        )


class FeedForwardLearner(ModuleLearner):
    """A `FeedForward` model. Each step is a `fit` of its own, so no optimizer state is kept."""

    def start(self, weights: Weights) -> None:
        self._weights = self.arrays(weights)

    def step(self, batch: Minibatch, action: Action) -> None:
        given = self._optimizing()
        model = self.mx.model.FeedForward(
            self._symbol(),
            self.devices,
            num_epoch=1,
            optimizer=given["optimizer"],
            arg_params=self._weights,
            **given["optimizer_params"],
        )
        with environment(self._variables()):
            model.fit(
                self._examples(batch),
                eval_metric="loss",
                kvstore=given["kvstore"],
                # The store is freed when `fit` returns.
                epoch_end_callback=lambda *state: self.wait_for_nccl(),
            )
        self._weights = model.arg_params

    def weights(self) -> Iterator[tuple[str, str, Any]]:
        return ((name, "in arg_params", array) for name, array in self._weights.items())
