"""What every kind of test needs to say about its stores, its devices and its numbers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from checks.coverage.generation.style import Sketch, Style, indented
from checks.mxnet.stores import StoreKind

SMALL = (2, 3)


@dataclass(frozen=True)
class Scenario:
    """The stores and operations that one test is about, and the style to write it in.

    A `broad` test also tries lists of keys. `one_bit` says that the commit has that compression.
    """

    stores: Sequence[StoreKind]
    operations: Sequence[str]
    style: Style
    broad: bool = False
    one_bit: bool = False

    @property
    def is_distributed(self) -> bool:
        return self.stores[0].is_distributed

    @property
    def device(self) -> str:
        """The device numbered `i`."""
        return "mx.gpu(i)" if self.style.gpu_count else "mx.cpu(i)"

    @property
    def random(self) -> str:
        return "np.random" if self.style.is_seeded else "rng"

    @property
    def store(self) -> str:
        return "store" if len(self.stores) > 1 else repr(self.stores[0].create)

    def new_store(self) -> Iterator[str]:
        """A worker has one store for all its cases, so there a case takes new keys."""
        if not self.is_distributed:
            yield from self._creation()

    def compared(self, found: str, expected: str, tolerance: str = "0") -> str:
        helper = self.style.helper("assert_almost_equal")
        return f"{helper}({found}.asnumpy(), {expected}, rtol=0, atol={tolerance})"

    def sketch(
        self,
        summary: str,
        cases: Mapping[str, Sequence[object]],
        body: Sequence[str],
        first_key: int = 0,
    ) -> Sketch:
        """The tests of one script share a store, so each counts its keys from a `first_key`."""
        if len(self.stores) > 1 and not self.is_distributed:
            cases = {"store": [store.create for store in self.stores], **cases}
        return Sketch(summary, cases, body, list(self._before(first_key)))

    def _before(self, first_key: int) -> Iterator[str]:
        if self.style.gpu_count:
            yield f"devices = {self.style.gpu_count}"
            yield "if devices < 2:"
            skip = "pytest.skip" if self.style.uses_pytest else "raise unittest.SkipTest"
            yield f"    {skip}('needs two GPUs')"
        if self.is_distributed and not self.style.shares_store:
            yield from self._creation()
        if self.is_distributed and first_key:
            yield f"rng, unused = np.random.RandomState(0), itertools.count({first_key})"
        elif not self.style.is_seeded:
            yield "rng = np.random.RandomState(0)"

    def _creation(self) -> Iterator[str]:
        creation = f"kv = mx.kv.create({self.store})"
        settings = {**dict(self.stores[0].environment), **self.style.settings}
        if not settings:
            yield creation
            return
        if self.style.has_environment:
            yield f"with {self.style.helper('environment')}({settings}):"
        else:
            yield f"with mock.patch.dict(os.environ, {settings}):"
        yield from indented([creation])
