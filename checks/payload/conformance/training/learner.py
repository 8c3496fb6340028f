"""What every way of training shares: devices, the store and the optimizer of a recipe."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..values import copied_in
from .network import EMBEDDING, Minibatch, Weights
from .recipe import Action, Storage, TrainingRecipe


@dataclass(frozen=True)
class Seat:
    """One rank's place in a recipe. `batch_size` is its own, and `senders` make up one update."""

    mx: Any
    on_gpu: bool
    rank: int
    senders: int
    batch_size: int
    folder: Path


class Learner(ABC):
    """A recipe's network, as a user of MXNet would train it."""

    def __init__(self, seat: Seat, recipe: TrainingRecipe) -> None:
        self.mx = mx = seat.mx
        self.seat, self.recipe = seat, recipe
        self.devices = [
            (mx.gpu if seat.on_gpu else mx.cpu)(n) for n in range(recipe.spread.devices)
        ]
        self.is_sparse = recipe.storage is not Storage.DENSE
        self.pulls_rows = recipe.storage is Storage.SPARSE_WEIGHT

    @abstractmethod
    def start(self, weights: Weights) -> None: ...

    @abstractmethod
    def step(self, batch: Minibatch, action: Action) -> None: ...

    @abstractmethod
    def weights(self) -> Iterator[tuple[str, str, Any]]:
        """Each copy of each weight: its name, where it is, and the array."""

    @abstractmethod
    def set_weights(self, weights: Weights) -> None: ...

    @abstractmethod
    def save(self) -> None: ...

    @abstractmethod
    def reload(self) -> None: ...

    @abstractmethod
    def resume(self, other_weights: Weights) -> None: ...

    def store(self) -> Any:
        spread = self.recipe.spread
        return self.mx.kv.create(spread.store) if spread.as_object else spread.store

    def wait_for_nccl(self) -> None:
        """An NCCL store that is freed destroys the communicators that its pending work needs."""
        if self.recipe.spread.store == "nccl":
            self.mx.nd.waitall()

    def optimizer(self, rescale: float | None) -> tuple[Any, dict[str, Any]]:
        """A name and its arguments, or an object and none."""
        settings = {k: v for k, v in self.recipe.settings.items() if k != "rescale_grad"}
        name = settings.pop("name")
        if rescale is not None:
            settings["rescale_grad"] = rescale
        if self.recipe.schedule:
            schedule = settings["lr_scheduler"] = self.mx.lr_scheduler.FactorScheduler(1, 0.5)
            schedule.base_lr = settings["learning_rate"]
        if self.recipe.optimizer_as_object:
            return self.mx.optimizer.create(name, **settings), {}
        return name, settings

    def array(self, values: Any, dtype: str = "float32", device: Any = None) -> Any:
        return copied_in(self.mx, values, dtype, device)

    def arrays(self, weights: Weights) -> dict[str, Any]:
        arrays = {name: self.array(w, self.recipe.dtype) for name, w in weights.items()}
        if self.pulls_rows and EMBEDDING in arrays:
            arrays[EMBEDDING] = arrays[EMBEDDING].tostype("row_sparse")
        return arrays

    def in_float32(self, weights: Weights) -> Weights:
        """A CPU cannot multiply float16 matrices."""
        if self.recipe.dtype == "float32":
            return weights
        return {name: weight.astype("float32") for name, weight in weights.items()}

    def file(self, kind: str) -> str:
        return str(self.seat.folder / f"{kind} of {self.seat.rank}")
