"""Runs the training tests of one cell, in one worker."""

from __future__ import annotations

import logging
import re
import warnings
import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...job import CellJob
from ...loading import has_feature
from ...recorder import Recorder
from ...stores import Kind
from ..lockstep import Lockstep, Stopped, joined
from .learner import Learner, Seat
from .module import FeedForwardLearner, ModuleLearner
from .network import FIRST, SECOND, draw_batch, draw_weights
from .oracle import Oracle
from .recipe import STEPS, Action, Interface, TrainingRecipe, describe
from .recipes import recipes
from .sharing import SharedStore
from .trainer import GluonLearner

_EXAMPLES_PER_DEVICE = 2
_NEW_RATE, _NEW_MULTIPLIER = 0.375, 0.25


class _Run:
    """A learner and the oracle, which take a recipe's actions together and are compared."""

    def __init__(self, seat: Seat, recipe: TrainingRecipe, workers: int, seed: int) -> None:
        self._seat, self._recipe, self._workers = seat, recipe, workers
        # Every rank draws the same numbers, and takes its share of them.
        self._random = np.random.RandomState([seed, zlib.crc32(recipe.name.encode())])
        kind = FeedForwardLearner if recipe.interface is Interface.FEED_FORWARD else ModuleLearner
        self._learner: Learner = (GluonLearner if recipe.interface.is_gluon else kind)(seat, recipe)

    def start(self) -> None:
        recipe, first = self._recipe, self._weights()
        own = [
            first,
            *(self._weights() if recipe.own_weights else first for _ in range(1, self._workers)),
        ]
        # A module takes rank 0's weights before its first forward pass, and a trainer after it.
        self._oracle = Oracle(recipe, own if recipe.interface.is_gluon else [first] * self._workers)
        self._learner.start(own[self._seat.rank])

    def take(self, action: Action, ranks: Sequence[int]) -> None:
        learner, oracle = self._learner, self._oracle
        if action in STEPS:
            self._step(action, ranks)
        elif action in (Action.SET_WEIGHTS, Action.SET_ONE_WEIGHT):
            weights = self._weights()
            weights = weights if action is Action.SET_WEIGHTS else {FIRST: weights[FIRST]}
            learner.set_weights(weights)
            oracle.set_weights(weights)
        elif action is Action.SAVE:
            learner.save()
            self._saved = oracle.copy()
        elif action in (Action.RELOAD, Action.RESUME):
            learner.reload() if action is Action.RELOAD else learner.resume(self._weights())
            self._oracle = self._saved.copy()
        elif isinstance(learner, ModuleLearner):
            learner.set_up()
        elif isinstance(learner, GluonLearner) and action is Action.SET_RATE:
            learner.trainer.set_learning_rate(_NEW_RATE)
            oracle.set_rate(_NEW_RATE)
        elif isinstance(learner, GluonLearner):
            learner.set_multiplier(SECOND, _NEW_MULTIPLIER)
            oracle.set_multiplier(SECOND, _NEW_MULTIPLIER)

    def _step(self, action: Action, ranks: Sequence[int]) -> None:
        rank, size = self._seat.rank, self._seat.batch_size
        size *= 2 if action is Action.LARGER_STEP else 1
        batches = {sender: draw_batch(self._random, size) for sender in ranks}
        if rank in batches:
            self._learner.step(batches[rank], action)
            self._learner.wait_for_nccl()
        if self._workers > 1:
            self._seat.mx.nd.waitall()
        if action is not Action.IDLE_STEP:
            self._oracle.step(batches)
            return
        for sender, batch in batches.items():
            self._oracle.step({sender: batch}, scale=0)

    def compare(self) -> None:
        for name, place, array in self._learner.weights():
            wrong = self._oracle.difference(self._seat.rank, name, array.asnumpy())
            if wrong:
                raise AssertionError(f"after training, {name} {place} has {wrong}")
        self._seat.mx.nd.waitall()

    def _weights(self) -> dict[str, Any]:
        return draw_weights(self._random, self._recipe.dtype)


class TrainingSuite:
    """The training tests, as one worker runs them."""

    def __init__(self, mx: Any, job: CellJob, index: int, recorder: Recorder) -> None:
        self._mx, self._job, self._recorder = mx, job, recorder
        self._lockstep = Lockstep(job, index, recorder)

    def test(self, kind: Kind, devices: int, on_gpu: bool) -> None:
        mx = self._mx
        # MXNet announces each checkpoint, new rate and deprecated class.
        logging.disable(logging.WARNING)
        warnings.simplefilter("ignore")
        shared = None
        if self._job.workers:
            shared = SharedStore(mx, kind.create, joined(mx, self._job, kind))
        elif kind.is_own:
            self._job.stores.create(mx, kind)
        version = tuple(map(int, re.findall(r"\d+", mx.__version__)[:2]))
        for recipe in recipes(self._interfaces(kind), self._stores(kind, on_gpu), devices, version):
            if not self._lockstep.is_wanted(recipe.name):
                continue
            # Where a Trainer gets this wrong, the ranks hang. One process shows the fault as well.
            if shared and recipe.alias and not self._knows_an_alias():
                continue
            if shared:
                shared.renew_keys()
            senders = 1 if recipe.spread.is_asynchronous else self._lockstep.workers
            size = _EXAMPLES_PER_DEVICE * recipe.spread.devices
            rank = shared.store.rank if shared else 0
            self._test(Seat(mx, on_gpu, rank, senders, size, Path(self._job.scratch)), recipe)
        if shared:
            shared.close()

    def _knows_an_alias(self) -> bool:
        gluon = self._mx.gluon
        parameter = gluon.Parameter("weight", shape=(1,))
        parameter.initialize()
        trainer = gluon.Trainer({"first": parameter, "second": parameter}, "sgd", kvstore=None)
        return len(getattr(trainer, "_params", [parameter])) == 1

    def _interfaces(self, kind: Kind) -> list[Interface]:
        if kind.name == "horovod":
            return [Interface.TRAINER, Interface.HOROVOD]
        found = [Interface.TRAINER]
        # A Module tells what a store does from the words in its name.
        if kind.is_own:
            return found
        if hasattr(self._mx, "mod"):
            found += [Interface.MODULE, Interface.FIT, Interface.BUCKETS]
        if hasattr(self._mx.model, "FeedForward"):
            found.append(Interface.FEED_FORWARD)
        return found

    def _stores(self, kind: Kind, on_gpu: bool) -> list[Kind]:
        if kind.name != "local":
            return [kind]
        mx, stores = self._mx, ["local", "device"]
        if "teststore" in getattr(getattr(mx.kv, "KVStoreBase", None), "kv_registry", ()):
            stores.append("teststore")
        if on_gpu and has_feature(mx, "NCCL"):
            stores.append("nccl")
        return [self._job.stores[name] for name in stores]

    def _test(self, seat: Seat, recipe: TrainingRecipe) -> None:
        lockstep, recorder = self._lockstep, self._recorder
        run, ranks = _Run(seat, recipe, lockstep.workers, self._job.seed), range(lockstep.workers)
        lockstep.start(recipe.name)
        try:
            lockstep.together(run.start, 0)
            for number, action in enumerate(recipe.actions, 1):
                in_turn = recipe.spread.is_asynchronous and action is Action.STEP
                for turn in [[rank] for rank in ranks] if in_turn else [list(ranks)]:
                    lockstep.together(partial(run.take, action, turn), number)
                if recipe.is_compared_after(number):
                    lockstep.together(run.compare, number)
        except Stopped as stop:
            if stop.error:
                recorder.record_failure(recipe.name, stop.error, steps=describe(recipe, stop.step))
        else:
            recorder.record("passed", test=recipe.name)
        lockstep.finish(recipe.name)
