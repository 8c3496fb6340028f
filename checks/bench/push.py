"""`kvbot bench push`: how long push, pull and pushpull take."""

from collections.abc import Iterator
from dataclasses import dataclass

from checks.analysis.store_table import store_table
from checks.bench.samples import Summary
from checks.bench.session import ELEMENT_BYTES, Session, elements_in, unknown
from checks.config.kinds import launch_named
from checks.model.cells import Cell
from checks.model.errors import InputError
from checks.mxnet.launches import LAUNCHES, MPI, workers_of
from checks.mxnet.stores import USUAL_STORE_TYPES, USUAL_WORDS, Offer


@dataclass(frozen=True)
class PushOptions:
    """The options of `kvbot bench push`.

    Sizes are in MB. `devices` counts CPU contexts. An option that is None takes the store's usual
    value.
    """

    kvstore: str = "local"
    sizes: tuple[float, ...] = (1, 16)
    keys: int = 1
    gpus: int = 0
    devices: int | None = None
    workers: int | None = None
    servers: int | None = None
    optimizer: str | None = None
    warmup: int = 3
    rounds: int = 20


@dataclass(frozen=True)
class PushRow:
    """The measurements of one operation at one size of key.

    Times are for all the keys together. `copy_gb_per_s` is the speed of copying one key in host
    memory.
    """

    kvstore: str
    operation: str
    size_mb: float
    keys: int
    devices: int
    workers: int
    optimizer: str | None
    rounds: int
    median_ms: float
    mean_ms: float
    stdev_ms: float | None
    gb_per_s: float
    copy_gb_per_s: float


class PushBenchmark:
    """One run of `kvbot bench push`.

    The constructor checks the options, so that nothing starts that cannot finish.
    """

    def __init__(self, session: Session, options: PushOptions) -> None:
        self._session = session
        self._options = options
        self._store = store = options.kvstore.lower()
        session.require_gpus(options.gpus)
        scope = session.subject.scope
        table, backends = store_table(scope), session.subject.head.resolver.stores.backends()
        known = list(dict.fromkeys((*USUAL_STORE_TYPES, "p3", *sorted(backends))))
        known += [kind.name for kind in table.own if kind.name not in known]
        # MXNet takes any name that contains one of its words, so a misspelling would run.
        words = USUAL_WORDS.union(*(kind.words for kind in table.own))
        is_native = words.issuperset(store.split("_")) and session.native.recognises(store)
        if store not in known and not is_native:
            raise unknown("store", options.kvstore, known)
        self._kind = kind = table[store] if store in known else table.chosen_by(store)
        self._created = kind.create if store in known else store
        is_distributed = kind.is_distributed and not (kind.package and kind.needs_cards)
        self._workers = (options.workers or 2) if is_distributed else 0
        self._servers = (options.servers or 1) if is_distributed and kind.launch != MPI.name else 0
        is_usual = kind.launch in ("", *LAUNCHES)
        self._launch = None if is_usual else launch_named(scope.config, kind.launch)
        launched = Cell("", "", workers=self._workers, servers=self._servers, launch=self._launch)
        self._ranks = max(1, workers_of(launched))
        self._devices = options.gpus or options.devices or (1 if is_distributed else 2)
        # An asynchronous server refuses a push that it has no optimizer for.
        self._optimizer = options.optimizer if kind.is_synchronous else "sgd"
        self._refuse_contradictions()
        per_key = (3 * self._devices + 2 + 4 * is_distributed) * max(1, self._workers)
        copies = options.keys * (per_key + bool(self._optimizer)) + 2 * max(1, self._workers)
        for size in options.sizes:
            session.require_memory(elements_in(size), copies, 1 + self._workers + self._servers)

    def _refuse_contradictions(self) -> None:
        options, store = self._options, self._store
        if self._kind.needs_cards and not options.gpus:
            raise InputError(f"The {store} store needs GPUs. Give their number with --gpus.")
        if not self._workers and max(options.workers or 1, options.servers or 1) > 1:
            raise InputError(f"--workers and --servers are for distributed stores, not {store}.")
        if self._launch and options.workers not in (None, self._ranks):
            raise InputError(
                f"The launch of {store} has {self._ranks} workers. Leave out --workers."
            )
        if self._optimizer and Offer.OPTIMIZER not in self._kind.offers:
            raise InputError(f"The {store} store runs no optimizer. Leave out --optimizer.")
        if options.gpus and options.devices:
            raise InputError("--devices counts CPU contexts. Give it or --gpus, not both.")

    def run(self) -> Iterator[PushRow]:
        for number, size in enumerate(self._options.sizes, 1):
            what = f"{self._store} with {size:g} MB"
            self._session.progress(f"[{number}/{len(self._options.sizes)}] {what}")
            yield from self._rows(what, size)

    def _rows(self, what: str, size: float) -> Iterator[PushRow]:
        options, elements = self._options, elements_in(size)
        spec = {
            "benchmark": "transfer",
            "store": self._created,
            "optimizer": bool(self._optimizer),
            "elements": elements,
            "devices": self._devices,
            **{name: getattr(options, name) for name in ("keys", "gpus", "warmup", "rounds")},
        }
        measured = self._session.run(
            what,
            lambda lend: spec,
            workers=self._workers,
            servers=self._servers,
            gpus=options.gpus,
            backend=self._kind.package or None,
            environment=self._kind.environment,
            mpi=self._kind.launch == MPI.name,
            launch=self._launch,
        )
        gigabytes = elements * ELEMENT_BYTES / 1e9
        copy = Summary.of(measured.pop("copy").seconds)
        for operation, measurement in measured.items():
            times = Summary.of(measurement.seconds)
            moved = gigabytes * options.keys * self._devices * (2 if operation == "pushpull" else 1)
            yield PushRow(
                *(self._store, operation, size, options.keys, self._devices),
                *(self._ranks, self._optimizer, options.rounds),
                *(times.median, times.mean, times.stdev),
                gb_per_s=1000 * moved / times.median,
                copy_gb_per_s=1000 * gigabytes / copy.median,
            )
