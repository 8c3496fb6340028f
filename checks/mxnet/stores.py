"""What the name of a store, as the coverage map gives it, says about the store."""

from checks.mxnet.facts import NATIVE_STORES


def is_distributed(store: str) -> bool:
    return store.startswith(("dist_", "p3", "horovod", "byteps"))


def needs_cards(store: str) -> bool:
    return "+tree" in store or store.startswith(("nccl", "byteps"))


def is_backend(store: str) -> bool:
    return store.partition("+")[0] not in NATIVE_STORES


def type_of(store: str) -> str:
    """What `create` is given for it."""
    return "dist_sync" if store == "p3" else store.partition("+")[0]
