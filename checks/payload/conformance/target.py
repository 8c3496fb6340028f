"""The store that a cell tests, and what that kind of store promises."""

from __future__ import annotations

from dataclasses import dataclass

from ..stores import Kind

MAX_DEVICES = 8


@dataclass(frozen=True)
class StoreUnderTest:
    """The store that a conformance cell tests, and what its `row` of the table says it can do.

    `lowered` means that the size bounds are set small. With `buffers_once`, a key that is made
    after the first push from several devices has no buffer.
    """

    row: Kind
    devices: int = MAX_DEVICES
    on_gpu: bool = False
    lowered: bool = False
    string_keys: bool = False
    buffers_once: bool = False

    @property
    def kind(self) -> str:
        """What `create` is given."""
        return self.row.create

    @property
    def p3(self) -> bool:
        return self.row.bound == "p3"

    @property
    def tree(self) -> bool:
        return self.row.bound == "tree"

    @property
    def is_backend(self) -> bool:
        """Whether it has only `broadcast` and `pushpull`. p3 also initialises and pulls."""
        return "push" not in self.row.offers and not self.p3

    @property
    def is_distributed(self) -> bool:
        """There is then one store for all programs, and its settings cannot be undone."""
        return self.row.is_distributed

    @property
    def is_asynchronous(self) -> bool:
        return not self.row.is_synchronous

    @property
    def has_optimizer(self) -> bool:
        return "optimizer" in self.row.offers

    @property
    def has_sparse(self) -> bool:
        return "sparse" in self.row.offers

    @property
    def has_compression(self) -> bool:
        return self.has_optimizer and "compression" in self.row.offers

    @property
    def needs_one_device_set(self) -> bool:
        """Every push and pull must then name the same devices."""
        return self.row.name == "nccl" or self.tree
