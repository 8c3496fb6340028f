"""What Trainer and Module have in common: choosing a store, setting it up and pushing to it."""

import ast
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

from checks.analysis.interpreter import arguments
from checks.analysis.interpreter.events import (
    Array,
    ChangeEvent,
    Entry,
    Held,
    KeyState,
    Tensor,
    TrainingEvent,
    TrainingState,
    Usual,
)
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.optimizers import Optimizer, named_optimizer
from checks.analysis.interpreter.stores import Store, new_store
from checks.analysis.interpreter.values import (
    MISSING,
    ForeignMethod,
    Invocation,
    ListOrSet,
    Modelled,
    Table,
    Unknown,
    model_of,
)
from checks.analysis.python import values as static


class Training(Modelled):
    """A Trainer or a Module, with its `store` and its `optimizer` as fields."""

    def __init__(self, cls: static.Value, state: TrainingState, compression: object) -> None:
        self.fields = {"state": state, "store": None, "optimizer": None}
        self.cls = cls
        self.compression = compression

    @property
    def state(self) -> TrainingState:
        state: TrainingState = self.fields["state"]
        return state

    @property
    def store(self) -> Store | None:
        store = self.fields["store"]
        return store if isinstance(store, Store) else None

    def change(self, machine: Machine, **changes: Any) -> None:
        if any(getattr(self.state, name) != value for name, value in changes.items()):
            machine.set(self, "state", replace(self.state, **changes))

    def forget(self, machine: Machine) -> None:
        state = self.state
        done = {name: getattr(state, name) or None for name in ("is_bound", "has_parameters")}
        self.change(machine, is_started=state.is_started or None, gradients=None, **done)
        machine.escape((self.fields["store"], self.fields["optimizer"]))

    def attribute(self, machine: Machine, name: str) -> object:
        optimizer = self.fields["optimizer"]
        if name in ("optimizer", "_optimizer") and isinstance(optimizer, Optimizer):
            return optimizer
        if name == "learning_rate" and isinstance(optimizer, Optimizer):
            return optimizer.attribute(machine, name)
        if name == "_kvstore" and self.state.is_started and self.store:
            return self.store
        return ForeignMethod(self, name)

    def assign(self, machine: Machine, name: str, value: object, node: ast.AST) -> None:
        machine.escape((self, value))
        machine.set(self, "state", TrainingState(self.state.made, self.state.is_module))

    def record(self, machine: Machine, node: ast.AST, method: str, **given: object) -> None:
        machine.record(
            TrainingEvent,
            node,
            method=method,
            state=self.state,
            store=self.store.state if self.store else None,
            given={name: arguments.frozen(machine, value) for name, value in given.items()},
            definition=arguments.method_of(machine, self.cls, "__init__"),
        )

    def record_change(self, machine: Machine, node: ast.AST, what: Held) -> ChangeEvent | None:
        if self.store and self.state.is_started and self.state.updates_on_store:
            details = {"what": what, "store": self.store.state, "owner": self.state}
            return machine.record(ChangeEvent, node, **details)
        return None

    def choose_optimizer(self, machine: Machine, given: object, settings: object) -> None:
        optimizer = model_of(given)
        if not isinstance(optimizer, Optimizer):
            pairs = settings.content if isinstance(settings, Table | ListOrSet) else settings
            if isinstance(pairs, tuple) and all(
                isinstance(p, tuple) and len(p) == 2 for p in pairs
            ):
                pairs = {pair[0]: pair[1] for pair in pairs if isinstance(pair[0], str)}
            known = (
                pairs if isinstance(pairs, dict) else {} if settings is None else {"wd": Unknown()}
            )
            optimizer = named_optimizer(machine, given, {str(k): v for k, v in known.items()})
            if isinstance(given, Unknown):
                given.model = optimizer if not given.inert else None
        machine.set(self, "optimizer", optimizer)

    def choose_store(
        self, machine: Machine, node: ast.AST, given: object, has_several: bool | None
    ) -> bool | None:
        """As `_create_kvstore` does. Says whether the store would update, left to itself."""
        store = model_of(given)
        has_store: bool | None = True
        if given is None or (isinstance(given, str) and "dist" not in given and not has_several):
            has_store = False if given is None else has_several
            store = None
        elif isinstance(given, str):
            store = new_store(machine, node, given)
        elif not isinstance(store, Store):
            machine.escape(given)
            has_store = store = None
        machine.set(self, "store", store)
        self.change(machine, has_store=has_store)
        if not isinstance(store, Store):
            return has_store
        _, wanted = machine.variable("MXNET_UPDATE_ON_KVSTORE")
        if wanted == "0" or store.state.can_update is False:
            return False
        if wanted not in (MISSING, "1") or store.state.can_update is None:
            return None
        # `local` leaves the update to the devices if some parameter has over 16 million elements.
        return True if given != "local" or machine.assumes(Usual.SMALL_PARAMETERS) else None

    def start(
        self, machine: Machine, node: ast.AST, key: Hashable, dtype: str | None = None, **more: Any
    ) -> None:
        """Sets the store up, unless that has been done."""
        state, store, first = self.state, self.store, len(machine.events)
        if state.is_started:
            return
        self.change(machine, is_started=True)
        if store is None:
            return
        if isinstance(self.compression, Table) and self.compression.content:
            definition = arguments.method_of(
                machine, machine.resolver.stores.native, "set_gradient_compression"
            )
            store.record(
                machine, node, "set_gradient_compression", caller=state, definition=definition
            )
            store.compress(machine, node, self.compression)
        if state.updates_on_store:
            event = store.record(machine, node, "set_optimizer", caller=state)
            store.take_optimizer(machine, event, self.fields["optimizer"])
        elif state.updates_on_store is None:
            store.change(machine, updater=None)
        store.adopt(machine, node, key, state, dtype).order = more.get("order", ())
        for each in machine.events[first:] if state.is_started is None else ():
            each.doubtful = each.uncounted = True

    def push(self, machine: Machine, node: ast.AST, gradient: Array, key: int | None) -> None:
        if self.store:
            state = self.state
            entry = Entry(key, KeyState(state.made, state.made), (Tensor(gradient),))
            native = machine.resolver.stores.native
            # Releases that have `pushpull` use it for dense gradients.
            fuses = gradient.stype == "default" and self._calls_pushpull(machine)
            method = (
                "pushpull" if fuses and arguments.method_of(machine, native, "pushpull") else "push"
            )
            self.store.record(machine, node, method, entries=(entry,), caller=state)

    def _calls_pushpull(self, machine: Machine) -> bool:
        home = (
            arguments.definition(machine, "model._update_params")
            if self.state.is_module
            else self.cls
        )
        is_read = isinstance(home, static.Class | static.Function)
        return is_read and ".pushpull(" in home.module.source.text  # type: ignore[union-attr]

    def note_settings(self, machine: Machine, call: Invocation, given: dict[str, object]) -> None:
        for parameter in ("kvstore", "compression_params"):
            if any(given.get(parameter, MISSING) is value for value in call.values):
                arguments.record_setting(machine, call, parameter, given[parameter])
