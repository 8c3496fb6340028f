"""`kvbot bench compression`: what each method costs, saves and loses."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from checks.bench.gradient import open_gradient, save_as_float32
from checks.bench.methods import BASELINE, CompressionMethod, find_method
from checks.bench.samples import Summary
from checks.bench.session import Lend, Session, Spec, elements_in
from checks.model.errors import InputError

_DEFAULT_MEGABYTES = 16
# The gradient, its residual, buffers for both directions, and the sums for the error.
_COPIES = 12


@dataclass(frozen=True)
class CompressionOptions:
    """The options of `kvbot bench compression`.

    Empty `methods` means every built-in one. `ratio` is the original bytes divided by the bytes
    sent.
    """

    methods: tuple[str, ...] = ()
    size: float | None = None
    grad_file: Path | None = None
    seed: int = 1
    ratio: float = 16
    threshold: float | None = None
    gpus: int = 0
    warmup: int = 3
    rounds: int = 20


@dataclass(frozen=True)
class CompressionRow:
    """The measurements of one compression method.

    Throughput is in millions of elements a second. `error` is relative, in the L2 norm.
    """

    method: str
    elements: int
    rounds: int
    ratio: float | None
    compress_mean_ms: float
    compress_stdev_ms: float | None
    compress_melem_per_s: float | None
    decompress_mean_ms: float
    decompress_stdev_ms: float | None
    decompress_melem_per_s: float | None
    error: float | None


class CompressionBenchmark:
    """One run of `kvbot bench compression`.

    The constructor checks the options. `spare` is a folder for the converted gradient.
    """

    def __init__(self, session: Session, options: CompressionOptions, spare: Path) -> None:
        self._session = session
        self._options = options
        self._gradient = spare / "gradient.npy" if options.grad_file else None
        if options.grad_file and options.size:
            raise InputError("--grad-file has a size of its own. Leave out --size.")
        session.require_gpus(options.gpus)
        array = open_gradient(options.grad_file) if options.grad_file else None
        random_size = elements_in(options.size or _DEFAULT_MEGABYTES)
        self._elements: int = random_size if array is None else array.size
        session.require_memory(self._elements, _COPIES)
        if options.grad_file and self._gradient:
            save_as_float32(array, options.grad_file, self._gradient)
        built_in = session.native.compression_types
        names = (BASELINE, *(options.methods or sorted(built_in)))
        found = (find_method(name, built_in, session.has_own_packages) for name in names)
        self._methods = list(dict.fromkeys(found))

    def run(self) -> Iterator[CompressionRow]:
        for number, method in enumerate(self._methods, 1):
            self._session.progress(f"[{number}/{len(self._methods)}] {method.label}")
            yield self._row(method)

    def _row(self, method: CompressionMethod) -> CompressionRow:
        options = self._options

        def spec(lend: Lend) -> Spec:
            shared = ("seed", "ratio", "threshold", "gpus", "warmup", "rounds")
            return {
                "benchmark": "compression",
                "method": method.label,
                "kind": method.kind,
                "module": method.module,
                "name": method.name,
                "folder": method.folder and lend(method.folder),
                "gradient": self._gradient and lend(self._gradient),
                "elements": self._elements,
                **{name: getattr(options, name) for name in shared},
            }

        measured = self._session.run(f"The method {method.label}", spec, gpus=options.gpus)
        there, back = (Summary.of(measured[step].seconds) for step in ("compress", "decompress"))
        quality = measured["quality"]
        return CompressionRow(
            *(method.label, self._elements, options.rounds, quality.ratio),
            *(there.mean, there.stdev, self._throughput(there)),
            *(back.mean, back.stdev, self._throughput(back)),
            error=quality.error,
        )

    def _throughput(self, times: Summary) -> float | None:
        """The profiler rounds a very short step down to nothing."""
        return self._elements / times.mean / 1000 if times.mean else None
