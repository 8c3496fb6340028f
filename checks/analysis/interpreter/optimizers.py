"""An optimizer, and the changes to it that its copy on the servers misses."""

import ast

from checks.analysis.interpreter.events import ChangeEvent, DefinedIn, Held, StoreState
from checks.analysis.interpreter.heap import same
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.values import (
    Closure,
    ForeignMethod,
    Invocation,
    Modelled,
    ProjectClass,
    ProjectObject,
    Unknown,
)

_SETTERS = {"set_learning_rate": "lr", "set_lr_mult": "lr_mult", "set_wd_mult": "wd_mult"}
# These correct their averages by the number of updates so far.
_COUNTING = ("adam", "adamax", "adamw", "nadam", "adabelief", "ftml", "lamb", "lans")
_AVERAGING = (*_COUNTING, "adagrad", "adadelta", "rmsprop", "ftrl")


class Scheduler(Modelled):
    """One of MXNet's schedules for the learning rate."""


class Optimizer(Modelled):
    """An optimizer. Its fields are its settings, and the store that it was `sent` to."""

    def __init__(self, origin: DefinedIn | None = DefinedIn.IMPORTABLE) -> None:
        self.fields = {"sent": StoreState()}
        self.origin = origin
        self.name: str | None = None

    @property
    def keeps_history(self) -> bool:
        """Whether it surely has a state for each parameter, such as momentum."""
        momentum = self.fields.get("momentum")
        return self.name in _AVERAGING or (isinstance(momentum, int | float) and momentum != 0)

    @property
    def counts_updates(self) -> bool:
        """Whether an update surely depends on how many came before it."""
        scheduler = self.fields.get("lr_scheduler")
        return self.name in _COUNTING or isinstance(scheduler, Scheduler | ProjectObject)

    @property
    def decays(self) -> bool:
        return bool(self.fields.get("wd", 0) != 0)

    def configure(self, machine: Machine, settings: dict[str, object]) -> None:
        for name, value in settings.items():
            machine.set(self, "lr" if name == "learning_rate" else name, value)
            # Whatever it holds is pickled with it.
            if (origin := origin_of(machine, value)) in (DefinedIn.SCRIPT, DefinedIn.FUNCTION):
                self.origin = origin

    def send(self, machine: Machine, store: StoreState) -> None:
        machine.set(self, "sent", store)

    def attribute(self, machine: Machine, name: str) -> object:
        if name in ("lr", "learning_rate") and "lr_scheduler" not in self.fields:
            return self.fields.setdefault("lr", Unknown(inert=True))
        return ForeignMethod(self, name)

    def assign(self, machine: Machine, name: str, value: object, node: ast.AST) -> None:
        store = self.fields["sent"]
        if store.is_distributed and not same(self.fields.get(name, Unknown()), value):
            machine.record(ChangeEvent, node, what=Held.OPTIMIZER, store=store)
        if name != "sent":
            self.configure(machine, {name: value})

    def call(self, machine: Machine, name: str, call: Invocation) -> object:
        if name in _SETTERS and call.values:
            self.assign(machine, _SETTERS[name], call.values[0], call.node)
        elif name == "__init__":
            self.configure(machine, {k: v for k, v in call.keywords.items() if k != "sent"})
        return Unknown(inert=True)


def origin_of(machine: Machine, value: object) -> DefinedIn | None:
    """Where the class of an instance, or a class or function itself, is defined."""
    definition = value.cls if isinstance(value, ProjectObject) else value
    if not isinstance(definition, ProjectClass | Closure):
        return None
    if isinstance(definition, ProjectClass) and any(
        name in cls.fields for cls in definition.lineage for name in ("__reduce__", "__reduce_ex__")
    ):
        return None
    frame = definition.frame
    if isinstance(definition.node, ast.Lambda) or isinstance(frame.node, ast.FunctionDef):
        return DefinedIn.FUNCTION
    if frame.module is not machine.module:
        return DefinedIn.IMPORTABLE
    return DefinedIn.SCRIPT if machine.is_script else None


def named_optimizer(machine: Machine, name: object, settings: dict[str, object]) -> Optimizer:
    """What `mx.optimizer.create` gives."""
    kind = name.lower() if isinstance(name, str) else None
    cls = machine.world.fields.get(("optimizer", kind))
    optimizer = Optimizer(origin_of(machine, cls) if cls else DefinedIn.IMPORTABLE)
    optimizer.name = kind
    optimizer.configure(machine, {k: v for k, v in settings.items() if k != "sent"})
    return optimizer
