"""What a walk through a program records: its calls on MXNet, each with the state that it met.

In a state, None always means that the walk is unsure.
"""

import ast
import math
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from checks.analysis.python.module import Module
from checks.analysis.python.values import Function

DENSE = "default"
Key = int | str
Shape = tuple[int, ...]
Site = tuple[Module, ast.AST]


@dataclass(frozen=True)
class Array:
    """The form of an array: its storage type, shape and dtype."""

    stype: str | None = None
    shape: Shape | None = None
    dtype: str | None = None
    is_numpy: bool = False

    @property
    def size(self) -> int | None:
        return None if self.shape is None else math.prod(self.shape)

    @property
    def is_sparse(self) -> bool:
        return self.stype not in (None, DENSE)


@dataclass(frozen=True)
class Place:
    """A point in a run: the calls that lead to it, outermost first, and then the node itself."""

    sites: tuple[Site, ...]

    def nodes_in(self, module: Module) -> list[ast.AST]:
        return [node for home, node in self.sites if home is module]


class Usual(Enum):
    """Something that is usually so, and that the code leaves open."""

    TWO_WORKERS = auto()
    SEVERAL_DEVICES = auto()
    DENSE_GRADIENTS = auto()
    SMALL_PARAMETERS = auto()


@dataclass(frozen=True)
class Default:
    """The default of an option, a variable or a parameter, which whoever calls can change."""

    name: str
    node: ast.AST


Assumption = Usual | Default


class Updater(Enum):
    """What a store does with a pushed value."""

    NONE = auto()
    OPTIMIZER = auto()
    FUNCTION = auto()


class DefinedIn(Enum):
    """Where a class or function is defined, which decides who can unpickle it."""

    IMPORTABLE = auto()
    SCRIPT = auto()
    FUNCTION = auto()


@dataclass(frozen=True)
class StoreState:
    """One store at one moment.

    `shows_all_keys` is true while no key can have been made unseen. `trained` is where a Trainer
    or Module gave the store its optimizer.
    """

    made: Place | None = None
    type: str | None = None
    is_native: bool | None = None
    can_update: bool | None = None
    p3: Place | None = None
    updater: Updater | None = None
    compressed: Place | None = None
    first_int_key: Place | None = None
    first_string_key: Place | None = None
    string_keys: int | None = None
    shows_all_keys: bool | None = None
    trained: Place | None = None

    @property
    def is_distributed(self) -> bool:
        return bool(self.is_native) and "dist" in (self.type or "")

    @property
    def is_async(self) -> bool:
        return self.is_distributed and "_async" in (self.type or "")


@dataclass(frozen=True)
class KeyState:
    """One key of one store.

    `made` is where it certainly was initialised, and `owner` the Trainer or Module that did so.
    `alias` is the pushed array that the store holds in place of a copy.
    """

    made: Place | None = None
    owner: Place | None = None
    stype: str | None = None
    shape: Shape | None = None
    dtype: str | None = None
    alias: object = None
    alias_version: object = None

    @property
    def size(self) -> int | None:
        return Array(shape=self.shape).size


@dataclass(frozen=True)
class Tensor:
    """An array as a call got it."""

    form: Array
    identity: object = None
    rounds_integers: bool = False


@dataclass(frozen=True)
class Described:
    """An argument that is known only by its kind."""

    is_class: bool = False
    options: tuple[object, ...] = ()


def tensors(value: object) -> tuple[Tensor, ...]:
    """The arrays of one key. A list of unknown length shows as one without an identity."""
    if isinstance(value, Described):
        value = value.options or None
    items = value if isinstance(value, tuple) else (value,)
    if not any(isinstance(item, Tensor) for item in items):
        return ()
    return tuple(item if isinstance(item, Tensor) else Tensor(Array()) for item in items)


@dataclass(frozen=True)
class Entry:
    """One key of a call, with its arrays.

    `state` is None for a key that the store certainly lacks. `rival` is the key of another
    distributed store that has the same number on the servers. `edited` is where the program wrote
    to the array that the store holds.
    """

    key: Key | None
    state: KeyState | None
    values: tuple[Tensor, ...] = ()
    outs: tuple[Tensor, ...] = ()
    rival: Place | None = None
    edited: Place | None = None


class Gradients(Enum):
    """How far the gradients of the last backward pass have come."""

    FRESH = auto()
    REDUCED = auto()
    APPLIED = auto()


@dataclass(frozen=True)
class TrainingState:
    """A Trainer or Module at one moment.

    `requested` is what the program passed as `update_on_kvstore`, and `updates_on_store` what came
    of it. It `is_started` once it has set its store up. `scale` is the batch size with which the
    optimizer went to the servers. It `adds_up` gradients if they come from several devices or
    workers, and `clipped` is where the parts of that sum were last clipped. It `has_history` once
    its optimizer has updated, or has loaded states.
    """

    made: Place | None = None
    is_module: bool | None = None
    requested: bool | None = None
    has_store: bool | None = None
    updates_on_store: bool | None = None
    sparse_weights: bool | None = None
    sparse_gradients: bool | None = None
    scale: int | float | None = None
    gradients: Gradients | None = None
    is_started: bool | None = None
    is_bound: bool | None = None
    has_parameters: bool | None = None
    adds_up: bool | None = None
    clipped: Place | None = None
    has_history: bool | None = None


class Context(NamedTuple):
    """What stands between the start of a walk and a point in it.

    `guards` are the tests and loops whose outcome is not known. `times` is how many rounds of known
    loops the point stands for.
    """

    guards: tuple[tuple[ast.AST, object], ...] = ()
    times: int = 1
    expects_error: bool = False
    is_summary: bool = False
    is_unordered: bool = False

    def under(self, test: ast.AST, way: object) -> "Context":
        return Context((*self.guards, (test, way)), *self[1:])


@dataclass(eq=False, kw_only=True)
class WalkEvent:
    """Something that the program does.

    It is `doubtful` if it may never happen in the state that it shows, and `uncounted` if there is
    no telling how often it happens.
    """

    place: Place
    context: Context
    doubtful: bool = False
    uncounted: bool = False


@dataclass(eq=False, kw_only=True)
class StoreEvent(WalkEvent):
    """A call on a store.

    `given` holds the arguments as constants, tuples, dicts, `Tensor` and `Described`. `caller` is
    the Trainer or Module that makes the call for the program, and `order` the parameters that it
    numbers.
    """

    method: str
    store: StoreState
    given: dict[str, object] = field(default_factory=dict)
    entries: tuple[Entry, ...] = ()
    definition: Function | None = None
    caller: TrainingState | None = None
    order: tuple[object, ...] = ()
    origin: DefinedIn | None = None

    @property
    def caller_made(self) -> Place | None:
        return self.caller.made if self.caller else None


@dataclass(eq=False, kw_only=True)
class DataEvent(WalkEvent):
    """The arrays that an operation moves, on any kind of store."""

    forms: tuple[Array, ...]


@dataclass(eq=False, kw_only=True)
class TrainingEvent(WalkEvent):
    """A call on a Trainer or Module, with its store once it has one."""

    method: str
    state: TrainingState
    store: StoreState | None = None
    given: dict[str, object] = field(default_factory=dict)
    definition: Function | None = None


@dataclass(eq=False, kw_only=True)
class SettingEvent(WalkEvent):
    """A store's name or its compression, given to a parameter of MXNet's."""

    parameter: str
    value: object
    argument: ast.AST


@dataclass(eq=False, kw_only=True)
class NameEvent(WalkEvent):
    """A string is asked for `attribute`, which only a store has."""

    text: str
    attribute: str


class Held(Enum):
    """Something of which a store keeps a copy of its own."""

    OPTIMIZER = auto()
    MULTIPLIER = auto()
    WEIGHTS = auto()
    # The optimizer's momentum and the like, which go when the store is replaced.
    HISTORY = auto()


@dataclass(eq=False, kw_only=True)
class ChangeEvent(WalkEvent):
    """A change to the program's copy of something, which the store's copy does not follow."""

    what: Held
    store: StoreState
    owner: TrainingState | None = None


@dataclass(eq=False, kw_only=True)
class SharingEvent(WalkEvent):
    """An update goes wrong because a Trainer took the optimizer of the one that `first` made.

    It takes the other's multipliers, or else the optimizer counts the updates of both.
    """

    first: Place
    mixes_multipliers: bool


@dataclass(eq=False, kw_only=True)
class LoopEvent(WalkEvent):
    """A `for` loop that is reached."""

    is_empty: bool
    is_range: bool


def concern_stores(events: list[WalkEvent]) -> bool:
    return any(not isinstance(event, LoopEvent | DataEvent) for event in events)
