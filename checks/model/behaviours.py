"""What tests make kvstore do, and whether they would notice it going wrong."""

from dataclasses import dataclass
from enum import StrEnum

from checks.model.stored import Stored


class Data(StrEnum):
    """The kind of array that a call moves: small dense, large dense or sparse.

    Small and large are judged by the size bound that was in force for the store.
    """

    SMALL = "dense_small"
    LARGE = "dense_large"
    SPARSE = "sparse"


DENSE = (Data.SMALL, Data.LARGE)


class CoverageState(StrEnum):
    """How well the tests cover one behaviour."""

    CHECKED = "checked"
    EXERCISED = "exercised"
    MISSING = "missing"
    UNMEASURED = "unmeasured"

    @property
    def is_gap(self) -> bool:
        return self in (CoverageState.EXERCISED, CoverageState.MISSING)


@dataclass(frozen=True, order=True)
class Behaviour:
    """One kvstore operation, on one kind of store, with one kind of data.

    `store` is a type or a backend, followed by `+tree` or `+compression` where they act.
    """

    operation: str
    store: str
    data: Data


class Trait(StrEnum):
    """Something that sets a call apart, whatever its operation and its store.

    The usual call has none: one key, and one float32 matrix. Those from `OPTIMIZER` on belong
    only to `push` and `pushpull`.
    """

    FLOAT16 = "float16"
    FLOAT64 = "float64"
    INTEGERS = "integers"
    FEW_DEVICES = "few_devices"
    MANY_DEVICES = "many_devices"
    ONE_AXIS = "one_axis"
    FEW_AXES = "few_axes"
    MANY_AXES = "many_axes"
    KEY_LIST = "key_list"
    UNSORTED_KEYS = "unsorted_keys"
    OPTIMIZER = "optimizer"
    OPTIMIZER_STATE = "optimizer_state"
    MULTI_PRECISION = "multi_precision"
    LOADED_STATE = "loaded_state"
    DEFAULT_THRESHOLD = "default_threshold"
    OWN_THRESHOLD = "own_threshold"
    ONE_BIT = "one_bit"
    TRAINER = "trainer"


class Family(StrEnum):
    """MXNet's own stores in two groups: those in one process, and those with servers."""

    ONE_PROCESS = "one_process"
    DISTRIBUTED = "distributed"


@dataclass(frozen=True, order=True)
class Variation:
    """The calls that have one trait, on any store of one family."""

    trait: Trait
    family: Family


# What a challenge can corrupt.
Target = Behaviour | Variation


@dataclass(frozen=True)
class Observation:
    """A kind of call that one test made.

    `size` and `bound` are in elements, and come from the first such call.
    """

    test: str
    operation: str
    store: str
    data: Data
    dtype: str
    devices: int
    size: int
    bound: int
    traits: tuple[Trait, ...] = ()
    family: Family = Family.ONE_PROCESS

    @property
    def behaviour(self) -> Behaviour:
        return Behaviour(self.operation, self.store, self.data)

    @property
    def variations(self) -> frozenset[Variation]:
        return frozenset(Variation(trait, self.family) for trait in self.traits)

    def is_of(self, target: Target) -> bool:
        return target == self.behaviour or target in self.variations


@dataclass(frozen=True)
class MapEntry(Stored):
    """One behaviour in the coverage map, with its state.

    `cell` and `test` name what checks it, or else what exercises it. `base` is its state at the
    base, where that was measured. `reason` says why it is unmeasured.
    """

    operation: str
    store: str
    data: Data
    state: CoverageState
    base: CoverageState | None = None
    cell: str = ""
    test: str = ""
    emulated: bool = False
    dtypes: tuple[str, ...] = ()
    devices: tuple[int, ...] = ()
    challenged: bool = False
    reason: str = ""

    @property
    def behaviour(self) -> Behaviour:
        return Behaviour(self.operation, self.store, self.data)

    @property
    def is_gained(self) -> bool:
        return self.state is CoverageState.CHECKED and self.base is not None and self.base.is_gap

    @property
    def is_lost(self) -> bool:
        return self.state.is_gap and self.base is CoverageState.CHECKED


@dataclass(frozen=True)
class TraitEntry:
    """One variation in the coverage map, with its state. The other fields are as in `MapEntry`."""

    trait: Trait
    family: Family
    state: CoverageState
    cell: str = ""
    test: str = ""
    emulated: bool = False
    reason: str = ""

    @property
    def variation(self) -> Variation:
        return Variation(self.trait, self.family)


@dataclass(frozen=True)
class UnrunLines:
    """The changed lines of one file that no test ran."""

    path: str
    lines: tuple[int, ...]


@dataclass(frozen=True)
class CoverageMap(Stored):
    """What a commit's tests were measured to check, behaviour by behaviour.

    `unrun_lines` is None where lines were not measured. `conclusive` is false when something that
    could have led to a warning is unmeasured.
    """

    behaviours: tuple[MapEntry, ...] = ()
    unrun_lines: tuple[UnrunLines, ...] | None = None
    conclusive: bool = True
    cpu_seconds: float = 0.0
    traits: tuple[TraitEntry, ...] = ()


class Proof(StrEnum):
    """How far a generated test was shown to pass, and to fail under corruption."""

    VERIFIED = "verified"
    EMULATED = "emulated"
    NOT_RUN = "not_run"
    FINDS_A_BUG = "finds_a_bug"


@dataclass(frozen=True)
class GeneratedTest(Stored):
    """A test that the bot wrote, and the file that it belongs in.

    `source` is one function, or those of a whole script, of which `name` is the first. `header`
    and `footer` surround it if the file must be made.
    """

    path: str
    name: str
    source: str
    header: str = ""
    footer: str = ""
    proof: Proof = Proof.NOT_RUN
