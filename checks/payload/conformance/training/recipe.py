"""A training test as data: what is trained, how the work is spread, and what happens in turn."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ...stores import Kind
from ..cases import OPTIMIZERS

_FINE = {"learning_rate": 2**-11, "multi_precision": True}
SETTINGS: dict[str, Mapping[str, Any]] = {
    **{name: {**settings, "rescale_grad": 1} for name, settings in OPTIMIZERS.items()},
    # Each update is too small for a float16 to hold, and their sum is not.
    "fine sgd": {**OPTIMIZERS["sgd"], **_FINE},
    "fine adam": {**OPTIMIZERS["adam"], **_FINE},
}


class Interface(Enum):
    """The class through which a recipe trains."""

    TRAINER = "Trainer"
    HOROVOD = "DistributedTrainer"
    MODULE = "Module"
    FIT = "Module.fit"
    BUCKETS = "BucketingModule"
    FEED_FORWARD = "FeedForward"

    @property
    def is_gluon(self) -> bool:
        return self in (Interface.TRAINER, Interface.HOROVOD)


class Storage(Enum):
    """How the embedding is stored. The other parameters are always dense."""

    DENSE = "dense"
    SPARSE_GRADIENT = "sparse gradient"
    SPARSE_WEIGHT = "sparse weight"


class Action(Enum):
    """One thing that happens in a training run. The value says what the user's program calls."""

    STEP = "forward, backward and update"
    LARGER_STEP = "the same on a larger batch"
    SPLIT_STEP = "forward, backward, allreduce_grads and update"
    IDLE_STEP = "a step with gradients of zero"
    SET_UP = "init_optimizer"
    SET_RATE = "set_learning_rate"
    SET_MULTIPLIER = "a new lr_mult for one parameter"
    SET_WEIGHTS = "new values for all weights"
    SET_ONE_WEIGHT = "a new value for one weight"
    SAVE = "save the weights and the optimizer's states"
    RELOAD = "load what was saved"
    RESUME = "build everything anew, and load what was saved"


STEPS = frozenset((Action.STEP, Action.LARGER_STEP, Action.SPLIT_STEP, Action.IDLE_STEP))


@dataclass(frozen=True)
class Spread:
    """Where the work is done. None of it may change the result.

    `store_updates` is `update_on_kvstore`, and None leaves it alone.
    """

    row: Kind | None
    devices: int
    store_updates: bool | None = None
    as_object: bool = False

    @property
    def store(self) -> str | None:
        return self.row.create if self.row else None

    def offers(self, what: str) -> bool:
        """With no store, the devices do everything."""
        return self.row is None or what in self.row.offers

    @property
    def is_distributed(self) -> bool:
        return self.row is not None and self.row.is_distributed

    @property
    def is_asynchronous(self) -> bool:
        return self.row is not None and not self.row.is_synchronous

    @property
    def has_store(self) -> bool:
        """A store that is named is not made for a single device."""
        return bool(self.store) and (self.devices > 1 or self.as_object or self.is_distributed)

    def __str__(self) -> str:
        store = f"{self.store or 'no store'}{' object' if self.as_object else ''}"
        updater = {None: "", True: ", store updates", False: ", devices update"}[self.store_updates]
        return f"{store}, {self.devices} device(s){updater}"


@dataclass(frozen=True)
class TrainingRecipe:
    """One training test.

    `batch_share` is the part of the division by the batch size that the optimizer's own
    `rescale_grad` does, as a power. With `own_weights`, each rank starts from other weights. With
    `own_order`, each hands over its parameters in another order. With `alias`, one parameter is
    handed over under two names.
    """

    topic: str
    optimizer: str = "momentum"
    actions: tuple[Action, ...] = (Action.STEP,) * 2
    storage: Storage = Storage.DENSE
    dtype: str = "float32"
    optimizer_as_object: bool = False
    batch_share: float = 0
    multipliers: bool = False
    schedule: bool = False
    compression: Mapping[str, Any] | None = None
    frozen: bool = False
    deferred: bool = False
    accumulates: bool = False
    own_weights: bool = False
    own_order: bool = False
    alias: bool = False
    interface: Interface = Interface.TRAINER
    spread: Spread = Spread(None, 1)

    def is_compared_after(self, actions: int) -> bool:
        """A wrong weight stays wrong through further steps, so only the last of a row is read."""
        last, *following = self.actions[actions - 1 : actions + 1]
        return last in STEPS and not STEPS.intersection(following)

    @property
    def name(self) -> str:
        return f"{self.interface.value}: {self.topic}[{self.spread}]"

    @property
    def settings(self) -> Mapping[str, Any]:
        settings = SETTINGS[self.optimizer]
        # An idle step must change nothing, since the ranks take it in no fixed order.
        return {**settings, "wd": 0} if Action.IDLE_STEP in self.actions else settings


def describe(recipe: TrainingRecipe, actions: int) -> str:
    """The recipe as far as that many actions."""
    given = "an object" if recipe.optimizer_as_object else "a name"
    settings = ", ".join(f"{name}={value!r}" for name, value in recipe.settings.items())
    lines = [
        f"{recipe.interface.value} with {recipe.spread}: {recipe.topic}",
        f"{recipe.dtype} parameters, {recipe.storage.value} embedding",
        f"optimizer, given as {given}: {settings}",
    ]
    return "\n".join([*lines, *(action.value for action in recipe.actions[:actions])])
