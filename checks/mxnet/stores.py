"""The table of the kinds of store. A fork adds rows to it, and a job carries it to the payload."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from checks.model.cells import Variables
from checks.mxnet.facts import BACKEND_OPERATIONS, OPERATIONS, P3, USE_TREE
from checks.mxnet.launches import MPI, SERVERS

COMPRESSED = "+compression"
# The words of which upstream's names for its stores are made.
USUAL_WORDS = frozenset(
    ("local", "device", "nccl", "dist", "sync", "async", "allreduce", "update", "cpu")
)


class Offer(StrEnum):
    """What a store does beyond `broadcast` and `pushpull` of dense arrays."""

    # Also `init` and `pull`.
    PUSH = "push"
    OPTIMIZER = "optimizer"
    SPARSE = "sparse"
    COMPRESSION = "compression"


class Source(StrEnum):
    """Where a row comes from. What one that is `FOUND` in the tree says is partly a guess."""

    UPSTREAM = "upstream"
    FOUND = "found"
    CONFIGURED = "configured"


@dataclass(frozen=True)
class StoreKind:
    """One kind of store, by the `name` that the coverage map gives it.

    A test makes it by setting `environment` and giving `create` to `mx.kv.create`. MXNet chooses it
    when the name holds all of `words` and the `switches` are set. It runs in one process unless it
    has a `launch`. `bound` is its kind of size bound, and `classes` are the C++ classes that make
    it up, its own first. A backend is a Python class, which may need another `package`. One that
    `needs_build` is chosen by C++ that no wheel has.
    """

    name: str
    create: str
    words: tuple[str, ...] = ()
    environment: Variables = ()
    switches: Variables = ()
    launch: str = ""
    is_synchronous: bool = True
    needs_cards: bool = False
    offers: tuple[Offer, ...] = ()
    bound: str = "plain"
    classes: tuple[str, ...] = ()
    is_backend: bool = False
    package: str = ""
    needs_build: bool = False
    source: Source = Source.UPSTREAM

    @property
    def is_distributed(self) -> bool:
        return bool(self.launch)

    @property
    def is_own(self) -> bool:
        return self.source is not Source.UPSTREAM

    @property
    def operations(self) -> tuple[str, ...]:
        if Offer.PUSH not in self.offers:
            return BACKEND_OPERATIONS
        return tuple(o for o in OPERATIONS if Offer.SPARSE in self.offers or "sparse" not in o)


@dataclass(frozen=True)
class CompressionKind:
    """A type of gradient compression of a fork's own, of which the bot has no model.

    It is set on each of `stores` with its `settings`. One that `keeps_residual` sends later what
    it leaves out now.
    """

    name: str
    stores: tuple[str, ...] = ("device", "dist_sync")
    settings: Variables = ()
    keeps_residual: bool = False
    needs_build: bool = False
    source: Source = Source.CONFIGURED


@dataclass(frozen=True)
class StoreTable:
    """The kinds of store that a commit may have. Of two rows that fit a name, the later is it."""

    kinds: tuple[StoreKind, ...]
    compressions: tuple[CompressionKind, ...] = ()

    def __iter__(self) -> Iterator[StoreKind]:
        return iter(self.kinds)

    def __getitem__(self, store: str) -> StoreKind:
        """By a name of the map. One that no row has is a backend that some test defines."""
        name = store.removesuffix(COMPRESSED)
        return next((kind for kind in self.kinds if kind.name == name), backend(name))

    def chosen_by(self, name: str) -> StoreKind:
        """The store that `KVStore::Create` makes for a name, with no switch set."""
        plain = (kind for kind in reversed(self.kinds) if not (kind.switches or kind.is_backend))
        return next(kind for kind in plain if all(word in name.lower() for word in kind.words))

    @property
    def own(self) -> list[StoreKind]:
        return [kind for kind in self.kinds if kind.is_own]

    @property
    def mapped(self) -> list[str]:
        """The rows of the coverage map for the stores that are no backends."""
        names = []
        for kind in (kind for kind in self.kinds if not kind.is_backend):
            # Upstream's other distributed stores compress with the same code as `dist_sync`.
            has_row = kind.is_own or kind.name in ("device", "dist_sync")
            compresses = has_row and Offer.COMPRESSION in kind.offers
            names += [kind.name, kind.name + COMPRESSED] if compresses else [kind.name]
        return names


def backend(name: str) -> StoreKind:
    return StoreKind(name, name, (name,), is_backend=True)


_DENSE, _TREE = (Offer.PUSH, Offer.OPTIMIZER), ((USE_TREE, "1"),)
_DIST = StoreKind(
    "dist_sync",
    "dist_sync",
    ("dist",),
    launch=SERVERS.name,
    offers=tuple(Offer),
    classes=("KVStoreDist", "CommCPU", "KVStoreDistServer"),
)
BUILT_IN = StoreTable(
    (
        StoreKind(
            "local", "local", offers=(*_DENSE, Offer.SPARSE), classes=("KVStoreLocal", "CommCPU")
        ),
        StoreKind(
            "device",
            "device",
            ("device",),
            offers=tuple(Offer),
            classes=("KVStoreLocal", "CommDevice"),
        ),
        # The tree crashes under compression, and NCCL refuses it. Neither has a sparse pull.
        StoreKind(
            "device+tree",
            "device",
            ("device",),
            environment=_TREE,
            switches=_TREE,
            needs_cards=True,
            offers=_DENSE,
            bound="tree",
            classes=("KVStoreLocal", "CommDeviceTree"),
        ),
        StoreKind(
            "nccl", "nccl", ("nccl",), needs_cards=True, offers=_DENSE, classes=("KVStoreNCCL",)
        ),
        _DIST,
        replace(
            _DIST,
            name="dist_device_sync",
            create="dist_device_sync",
            words=("dist", "device"),
            classes=("KVStoreDist", "CommDevice", "KVStoreDistServer"),
        ),
        replace(
            _DIST,
            name="dist_async",
            create="dist_async",
            words=("dist", "_async"),
            is_synchronous=False,
        ),
        replace(
            _DIST,
            name="p3",
            environment=P3,
            switches=P3[:1],
            offers=(),
            bound="p3",
            classes=("P3StoreDist", "CommCPU", "KVStoreDistServer"),
        ),
        backend("teststore"),
        replace(backend("horovod"), launch=MPI.name, package="horovod"),
        replace(backend("byteps"), launch=MPI.name, package="byteps", needs_cards=True),
    )
)
BACKENDS = tuple(kind.name for kind in BUILT_IN if kind.package)
# The names that upstream documents for `create`.
USUAL_STORE_TYPES = tuple(dict.fromkeys(kind.create for kind in BUILT_IN if not kind.is_backend))
