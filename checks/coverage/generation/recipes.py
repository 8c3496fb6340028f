"""What one generated test checks."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from checks.coverage.generation.style import Sketch, Style, laid_out
from checks.coverage.generation.texts import compression, dense, sparse, training, workers
from checks.coverage.generation.texts.scenario import Scenario
from checks.model.behaviours import Behaviour, Data
from checks.mxnet.stores import is_backend, is_distributed, needs_cards


class Topic(StrEnum):
    """The kinds of generated test, in the order in which one distributed store can take them.

    Neither an optimizer nor compression can be taken off a server again.
    """

    WORKERS = "workers"
    DENSE = "dense"
    SPARSE = "sparse"
    OPTIMIZER = "optimizer"
    TRAINER = "trainer"
    COMPRESSION = "compression"


_TEXTS: dict[Topic, Callable[[Scenario], Sketch]] = {
    Topic.WORKERS: workers.workers,
    Topic.DENSE: dense.dense,
    Topic.SPARSE: sparse.sparse,
    Topic.OPTIMIZER: training.optimizer,
    Topic.TRAINER: training.trainer,
    Topic.COMPRESSION: compression.compression,
}


@dataclass(frozen=True)
class Recipe:
    """What a generated test checks: a store, an operation, and dense or sparse data.

    One test covers `init`, `push` and `pull` together, and its `operation` is `push`. A test for
    a whole commit takes `more_stores` and `more_operations`, and may be `about` a topic that the
    first three fields cannot name. `one_bit` says that the commit has that compression.
    """

    store: str
    operation: str
    is_sparse: bool
    more_stores: tuple[str, ...] = ()
    more_operations: tuple[str, ...] = ()
    about: Topic | None = None
    one_bit: bool = False

    @classmethod
    def for_behaviour(cls, behaviour: Behaviour) -> Self | None:
        """None where no test can be written without knowing more, as for another's backend."""
        store, is_sparse = behaviour.store, behaviour.data is Data.SPARSE
        is_push = behaviour.operation in (
            "init",
            "push",
            "row_sparse_pull" if is_sparse else "pull",
        )
        if (is_backend(store) and store != "teststore") or (is_sparse and not is_push):
            return None
        return cls(store, "push" if is_push else behaviour.operation, is_sparse)

    @property
    def stores(self) -> tuple[str, ...]:
        return (self.store, *self.more_stores)

    @property
    def operations(self) -> tuple[str, ...]:
        return (self.operation, *self.more_operations)

    @property
    def topic(self) -> Topic:
        plain = Topic.COMPRESSION if "+compression" in self.store else Topic.DENSE
        return self.about or (Topic.SPARSE if self.is_sparse else plain)

    @property
    def name(self) -> str:
        store = self.store.replace("+", "_")
        if self.about:
            is_alone = self.about is Topic.DENSE and not self.more_stores
            name = "test_workers" if self.about is Topic.WORKERS else f"test_{self.about}_values"
            return f"{name}_{store}" if is_alone else name
        steps = "push_pull" if self.operation == "push" else self.operation
        return f"test_{'sparse' if self.is_sparse else 'dense'}_{steps}_{store}"

    @property
    def is_distributed(self) -> bool:
        return is_distributed(self.store)

    @property
    def needs_cards(self) -> bool:
        return needs_cards(self.store)

    def write(self, style: Style) -> str:
        is_broad = bool(self.more_stores)
        scenario = Scenario(self.stores, self.operations, style, is_broad, self.one_bit)
        return laid_out(self.name, _TEXTS[self.topic](scenario), style)
