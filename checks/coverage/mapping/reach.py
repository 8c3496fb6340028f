"""What a test file might reach, judged from its text, for when it could not be watched.

This only ever turns a gap into `unmeasured`, so it errs towards yes.
"""

import re
from dataclasses import dataclass
from typing import Self

from checks.analysis.usage.signs import CLIENT, store_chosen_by
from checks.change.commit import TOO_LARGE, Unread
from checks.model.behaviours import Data, Family, Target, Trait, Variation
from checks.model.cells import Cell
from checks.mxnet.facts import OPERATIONS
from checks.mxnet.stores import is_backend, is_distributed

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

    @classmethod
    def of(cls, cell: Cell, source: bytes | Unread) -> Self:
        if source is TOO_LARGE:
            return cls(cell, "", frozenset(), frozenset(), is_unread=True)
        text = source.decode(errors="replace")
        stores = set(map(store_chosen_by, _STORE_NAME.findall(text)))
        stores |= {"local"} if "create()" in text else set()
        operations = {name for name in OPERATIONS if re.search(rf"\.{name}\b", text)}
        if _THROUGH_A_CLIENT.search(text) or not operations:
            operations = set(OPERATIONS)
        return cls(cell, f"{text} {cell.environment}", frozenset(stores), frozenset(operations))

    @property
    def starts_processes(self) -> bool:
        """The probe does not follow a test into a process of its own."""
        return self.is_unread or bool(_STARTS_PROCESSES.search(self.text))

    def includes(self, behaviour: Target) -> bool:
        if self.is_unread:
            return True
        if isinstance(behaviour, Variation):
            return self._includes_variation(behaviour)
        store, *modes = behaviour.store.split("+")
        needed = {"tree": "USETREE", "compression": "compression"}
        return (
            behaviour.operation in self.operations
            and all(needed.get(mode, "") in self.text for mode in modes)
            and (behaviour.data is not Data.SPARSE or bool(_SPARSE.search(self.text)))
            and self._includes_store(store)
        )

    def _includes_variation(self, variation: Variation) -> bool:
        is_of_family = bool(self.cell.workers) == (variation.family is Family.DISTRIBUTED)
        has_sign = re.search(_SIGNS.get(variation.trait, ""), self.text)
        return is_of_family and not self.cell.backend and bool(has_sign)

    def _includes_store(self, store: str) -> bool:
        if self.cell.backend:
            return store == self.cell.backend
        if is_backend(store):
            return store in self.text.lower()
        if is_distributed(store) and not self.cell.workers:
            return False
        if is_distributed(store) and (store == "p3") != ("'p3'" in repr(self.cell.environment)):
            return False
        if store == "p3" or store in self.stores:
            return True
        own_kind = {name for name in self.stores if is_distributed(name) == bool(self.cell.workers)}
        return not own_kind and is_distributed(store) == bool(self.cell.workers)
