"""What a store promises beside its values: properties, errors, priorities and registration."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Callable, Tuple

from .target import StoreUnderTest

Check = Tuple[str, Callable[[], None]]
_PRIORITY = -37


def expect(what: str, found: object, expected: object) -> None:
    if found != expected or isinstance(found, bool) != isinstance(expected, bool):
        raise AssertionError(f"{what} is {found!r} instead of {expected!r}")


def properties(store: Any, target: StoreUnderTest, workers: int) -> None:
    if not target.row.is_own:
        expect("type", store.type, target.kind)
    expect("num_workers", store.num_workers, workers)
    if store.rank not in range(workers):
        raise AssertionError(f"rank is {store.rank!r}, with {workers} worker(s)")
    if hasattr(store, "is_capable") and not (target.row.package or target.row.is_own):
        for spelling in ("optimizer", "OPTIMIZER"):
            expect(f"is_capable({spelling!r})", store.is_capable(spelling), target.has_optimizer)
        with _refused("is_capable('unheard of')"):
            store.is_capable("unheard of")


def ranks_differ(store: Any, folder: Path, index: int, meet: Callable[[], object]) -> None:
    (folder / f"rank of {index}").write_text(str(store.rank))
    meet()
    ranks = sorted(int(file.read_text()) for file in folder.glob("rank of *"))
    expect("the list of ranks", ranks, list(range(len(ranks))))


def barrier_waits(store: Any, folder: Path) -> None:
    if store.rank == 0:
        time.sleep(0.3)
        (folder / "arrived").touch()
    store._barrier()
    if not (folder / "arrived").exists():
        raise AssertionError("_barrier returned before rank 0 had reached it")


def local_checks(mx: Any, target: StoreUnderTest, folder: Path) -> Iterator[Check]:
    """For a store that can be made afresh."""
    device = mx.gpu(0) if target.on_gpu else mx.cpu()

    def dense() -> Any:
        return mx.nd.ones((5, 2), device)

    def sparse() -> Any:
        return dense().tostype("row_sparse")

    def rows() -> Any:
        return mx.nd.array([1], dtype="int64")

    def prepared(keys: tuple[Any, Any] = (1, 2)) -> Any:
        store = mx.kv.create(target.kind)
        store.init(keys[0], dense())
        store.init(keys[1], sparse() if target.has_sparse else dense())
        return store

    misuses: dict[str, Callable[[Any], object]] = {
        "a second init": lambda store: store.init(1, dense()),
        "a pull before init": lambda store: store.pull(9, out=dense()),
        "a pull with no output": lambda store: store.pull(1) is None or store.pull(9),
        "more keys than values": lambda store: store.init([5, 6], [dense()]),
        "more values than keys": lambda store: store.init([5], [dense(), dense()]),
        "int and str keys in one call": lambda store: store.init([5, "6"], [dense(), dense()]),
        "a str key among int keys": lambda store: store.pull("1", out=dense()),
        "a float key": lambda store: store.pull(1.5, out=dense()),
        "an unknown compression": lambda store: store.set_gradient_compression({"type": "9bit"}),
        "saving with no optimizer": lambda store: store.save_optimizer_states(str(folder / "none")),
    }
    if target.has_sparse:
        misuses["row_sparse_pull with no ids"] = lambda kv: kv.row_sparse_pull(2, out=sparse())
        misuses["fewer ids than outputs"] = lambda store: store.row_sparse_pull(
            2, out=[sparse(), sparse(), sparse()], row_ids=[rows(), rows()]
        )
    if not (target.has_compression or target.tree):
        misuses["compression"] = lambda store: store.set_gradient_compression({"type": "2bit"})

    def refuses(name: str) -> Check:
        def check() -> None:
            store = prepared()
            with _refused(name):
                misuses[name](store)
                mx.nd.waitall()

        return f"refuses {name}", check

    def passes_priority(operation: str, keys: tuple[Any, Any], new: Any) -> Check:
        def check() -> None:
            method = getattr(prepared(keys), operation)
            arguments = {
                "push": (keys[0], dense()),
                "pull": (keys[0], dense()),
                "pushpull": (keys[0], dense(), dense()),
                "broadcast": (new, dense(), dense()),
                "row_sparse_pull": (keys[1], sparse() if target.has_sparse else None),
            }[operation]
            extra = {"row_ids": rows()} if operation == "row_sparse_pull" else {}
            with _library_calls(mx) as calls:
                method(*arguments, priority=_PRIORITY, **extra)
            if calls and not any(_PRIORITY in call for call in calls):
                raise AssertionError(f"{operation} did not give its priority to the library")

        return f"priority[{operation}] {type(new).__name__} keys", check

    def tuples_of_keys() -> None:
        store, outputs = mx.kv.create(target.kind), (dense(), dense())
        store.init((4, 3), (dense() * 4, dense() * 3))
        store.pull((3, 4), out=outputs)
        expect("the pull of (3, 4)", [out.asnumpy()[0, 0] for out in outputs], [3, 4])

    yield "tuples of keys", tuples_of_keys
    yield from map(refuses, misuses)
    operations = ["push", "pull", "pushpull", "broadcast"]
    if target.has_sparse:
        operations.append("row_sparse_pull")
    for operation in filter(lambda name: hasattr(mx.kv.KVStore, name), operations):
        yield passes_priority(operation, (1, 2), 3)
        yield passes_priority(operation, ("a", "b"), "c")


def registry_checks(mx: Any) -> Iterator[Check]:
    def registered_class_is_created() -> None:
        backend = type("ConformanceBackend", (mx.kv.KVStoreBase,), {})
        expect("what register returns", mx.kv.KVStoreBase.register(backend), backend)
        try:
            for name in ("conformancebackend", "ConformanceBackend"):
                expect(f"the class of create({name!r})", type(mx.kv.create(name)), backend)
        finally:
            mx.kv.KVStoreBase.kv_registry.pop("conformancebackend", None)

    def names_of_stores() -> None:
        expect("the type of create()", mx.kv.create().type, "local")
        expect("the type of create('DEVICE')", mx.kv.create("DEVICE").type.lower(), "device")
        with _refused("create(None)"):
            mx.kv.create(None)

    yield "names of stores", names_of_stores
    if hasattr(mx.kv, "KVStoreBase"):
        yield "a registered class is created", registered_class_is_created


@contextmanager
def _refused(what: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        return
    raise AssertionError(f"{what} raised no error")


@contextmanager
def _library_calls(mx: Any) -> Iterator[list[list[object]]]:
    """The numbers that each call of a kvstore entry point was given. No result shows a priority."""
    library = mx.base._LIB
    calls: list[list[object]] = []

    def watched(entry: Any) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            values = [getattr(argument, "value", argument) for argument in arguments]
            calls.append([value for value in values if isinstance(value, int)])
            return entry(*arguments)

        return call

    moving = ("MXKVStorePush", "MXKVStorePull", "MXKVStoreBroadcast")
    entries = {name: entry for name, entry in vars(library).items() if name.startswith(moving)}
    vars(library).update({name: watched(entry) for name, entry in entries.items()})
    try:
        yield calls
    finally:
        vars(library).update(entries)
