"""What a test file might reach, judged from its text, for when it could not be watched.

This only ever turns a gap into `unmeasured`, so it errs towards yes.
"""

import re
from dataclasses import dataclass
from typing import Self

from checks.analysis.usage.signs import CLIENT
from checks.change.commit import TOO_LARGE, Unread
from checks.model.behaviours import Data, Family, Target, Trait, Variation
from checks.model.cells import Cell
from checks.mxnet.facts import OPERATIONS
from checks.mxnet.stores import BUILT_IN, COMPRESSED, StoreKind, StoreTable
from checks.plan.discovery import uses_p3

_STORE_NAME = re.compile(r"""["'](local|device|nccl|dist|dist_\w+)["']""", re.IGNORECASE)
_THROUGH_A_CLIENT = re.compile(rf"\b({CLIENT.pattern})\b|\.fit\(")
_SPARSE = re.compile(r"sparse|csr|rsp", re.IGNORECASE)
_STARTS_PROCESSES = re.compile(
    r"\b(subprocess|multiprocessing|run_in_spawned_process|os\.system)\b"
)
# No word gives away a number of devices or axes, or a list of keys.
_SIGNS = {
    Trait.FLOAT16: "float16",
    Trait.FLOAT64: "float64|double",
    Trait.INTEGERS: r"int\d",
    Trait.OPTIMIZER: "optimizer|Trainer",
    Trait.OPTIMIZER_STATE: "optimizer|Trainer",
    Trait.MULTI_PRECISION: "multi_precision",
    Trait.LOADED_STATE: r"load_\w*states",
    Trait.DEFAULT_THRESHOLD: "compression",
    Trait.OWN_THRESHOLD: "threshold",
    Trait.ONE_BIT: "1bit",
    Trait.TRAINER: "Trainer",
}


@dataclass(frozen=True)
class PossibleUse:
    """The stores and operations that a cell's file may use, judged from its text.

    `stores` is empty when the file names none. It may then use any distributed store if the cell
    has workers, and any other built-in store if it has none.
    """

    cell: Cell
    text: str
    stores: frozenset[str]
    operations: frozenset[str]
    is_unread: bool = False
    table: StoreTable = BUILT_IN

    @classmethod
    def of(cls, cell: Cell, source: bytes | Unread, table: StoreTable = BUILT_IN) -> Self:
        if source is TOO_LARGE:
            return cls(cell, "", frozenset(), frozenset(), is_unread=True)
        text = source.decode(errors="replace")
        stores = {table.chosen_by(name).name for name in _STORE_NAME.findall(text)}
        stores |= {"local"} if "create()" in text else set()
        operations = {name for name in OPERATIONS if re.search(rf"\.{name}\b", text)}
        if _THROUGH_A_CLIENT.search(text) or not operations:
            operations = set(OPERATIONS)
        text = f"{text} {cell.environment}"
        return cls(cell, text, frozenset(stores), frozenset(operations), table=table)

    @property
    def starts_processes(self) -> bool:
        """The probe does not follow a test into a process of its own."""
        return self.is_unread or bool(_STARTS_PROCESSES.search(self.text))

    def includes(self, behaviour: Target) -> bool:
        if self.is_unread:
            return True
        if isinstance(behaviour, Variation):
            return self._includes_variation(behaviour)
        return (
            behaviour.operation in self.operations
            and ("compression" in self.text or not behaviour.store.endswith(COMPRESSED))
            and (behaviour.data is not Data.SPARSE or bool(_SPARSE.search(self.text)))
            and self._includes_store(self.table[behaviour.store])
        )

    def _includes_variation(self, variation: Variation) -> bool:
        is_of_family = bool(self.cell.workers) == (variation.family is Family.DISTRIBUTED)
        has_sign = re.search(_SIGNS.get(variation.trait, ""), self.text)
        return is_of_family and not self.cell.backend and bool(has_sign)

    def _includes_store(self, kind: StoreKind) -> bool:
        has_workers = bool(self.cell.workers)
        if self.cell.backend:
            return kind.name == self.cell.backend
        if kind.is_backend or kind.is_own:
            return kind.create.lower() in self.text.lower()
        if kind.is_distributed and (not has_workers or (kind.name == "p3") != uses_p3(self.cell)):
            return False
        if kind.bound == "tree" and "USETREE" not in self.text:
            return False
        if kind.name == "p3" or kind.create in self.stores:
            return True
        is_named = any(self.table[name].is_distributed == has_workers for name in self.stores)
        return not is_named and kind.is_distributed == has_workers
