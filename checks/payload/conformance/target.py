"""The store that a cell tests, and what that kind of store promises."""

from __future__ import annotations

from dataclasses import dataclass

MAX_DEVICES = 8


@dataclass(frozen=True)
class StoreUnderTest:
    """The store that a conformance cell tests, and what that kind of store can do.

    `kind` is passed to `create`. `lowered` means that the size bounds are set small. With
    `buffers_once`, a key that is made after the first push from several devices has no buffer.
    """

    kind: str
    devices: int = MAX_DEVICES
    on_gpu: bool = False
    p3: bool = False
    tree: bool = False
    lowered: bool = False
    string_keys: bool = False
    is_backend: bool = False
    buffers_once: bool = False

    @property
    def is_distributed(self) -> bool:
        """There is then one store for all programs, and its settings cannot be undone."""
        return self.kind.startswith("dist") or self.kind == "horovod"

    @property
    def is_asynchronous(self) -> bool:
        return self.kind == "dist_async"

    @property
    def has_optimizer(self) -> bool:
        return not (self.p3 or self.is_backend)

    @property
    def has_sparse(self) -> bool:
        return self.has_optimizer and not self.needs_one_device_set

    @property
    def has_compression(self) -> bool:
        compresses = self.kind == "device" or self.is_distributed
        # NCCL refuses compression, and the tree crashes under it.
        return self.has_optimizer and compresses and not self.tree

    @property
    def needs_one_device_set(self) -> bool:
        """Every push and pull must then name the same devices, and there is no sparse pull."""
        return self.kind == "nccl" or self.tree
