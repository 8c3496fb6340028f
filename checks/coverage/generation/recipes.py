"""What one generated test checks."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self

from checks.coverage.generation.style import Sketch, Style, laid_out
from checks.coverage.generation.texts import compression, dense, sparse, training, workers
from checks.coverage.generation.texts.scenario import Scenario
from checks.model.behaviours import Behaviour, Data
from checks.mxnet.stores import BUILT_IN, COMPRESSED, Source, StoreKind, StoreTable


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
    table: StoreTable = field(default=BUILT_IN, compare=False, repr=False)

    @classmethod
    def covering(cls, behaviour: Behaviour) -> Self:
        is_sparse = behaviour.data is Data.SPARSE
        together = ("init", "push", "row_sparse_pull" if is_sparse else "pull")
        operation = "push" if behaviour.operation in together else behaviour.operation
        return cls(behaviour.store, operation, is_sparse)

    @classmethod
    def for_behaviour(cls, behaviour: Behaviour, table: StoreTable = BUILT_IN) -> Self | None:
        """None where no test can be written without knowing more, as for another's backend."""
        recipe = replace(cls.covering(behaviour), table=table)
        kind = recipe.kind
        is_known = kind in table and not kind.package and kind.source is not Source.FOUND
        return recipe if is_known and (recipe.operation == "push" or not recipe.is_sparse) else None

    @property
    def kind(self) -> StoreKind:
        return self.table[self.store]

    @property
    def stores(self) -> tuple[str, ...]:
        return (self.store, *self.more_stores)

    @property
    def operations(self) -> tuple[str, ...]:
        return (self.operation, *self.more_operations)

    @property
    def topic(self) -> Topic:
        plain = Topic.COMPRESSION if self.store.endswith(COMPRESSED) else Topic.DENSE
        return self.about or (Topic.SPARSE if self.is_sparse else plain)

    @property
    def name(self) -> str:
        store = self.store.replace("+", "_")
        if self.about:
            is_alone = self.kind.is_own or (self.about is Topic.DENSE and not self.more_stores)
            name = "test_workers" if self.about is Topic.WORKERS else f"test_{self.about}_values"
            return f"{name}_{store}" if is_alone else name
        steps = "push_pull" if self.operation == "push" else self.operation
        return f"test_{'sparse' if self.is_sparse else 'dense'}_{steps}_{store}"

    @property
    def is_distributed(self) -> bool:
        return self.kind.is_distributed

    @property
    def needs_cards(self) -> bool:
        return self.kind.needs_cards

    def write(self, style: Style) -> str:
        is_broad = bool(self.more_stores)
        kinds = [self.table[store] for store in self.stores]
        scenario = Scenario(kinds, self.operations, style, is_broad, self.one_bit)
        return laid_out(self.name, _TEXTS[self.topic](scenario), style)
