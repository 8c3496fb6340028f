"""A kvstore: its type, its keys, and what it does with a push."""

import ast
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

from checks.analysis.interpreter import arguments
from checks.analysis.interpreter.arrays import NDArray, forms_in
from checks.analysis.interpreter.events import (
    DENSE,
    Array,
    DataEvent,
    Entry,
    KeyState,
    Place,
    StoreEvent,
    StoreState,
    Tensor,
    TrainingState,
    Updater,
    Usual,
    tensors,
)
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.optimizers import Optimizer
from checks.analysis.interpreter.values import (
    MISSING,
    ForeignMethod,
    Invocation,
    Modelled,
    Unknown,
    model_of,
    present,
)
from checks.analysis.python import values as static
from checks.mxnet.facts import (
    BACKEND_OPERATIONS,
    KEY_CREATING_OPERATIONS,
    OPERATIONS,
    SENDING_OPERATIONS,
)
from checks.mxnet.stores import USUAL_STORE_TYPES

_STATELESS = ("save_optimizer_states", "load_optimizer_states", "_barrier")


class Store(Modelled):
    """One store. Beside its state, it has a field for each key that it may hold."""

    def __init__(self, state: StoreState) -> None:
        self.fields = {"state": state}

    @property
    def state(self) -> StoreState:
        state: StoreState = self.fields["state"]
        return state

    def change(self, machine: Machine, **changes: Any) -> None:
        if any(getattr(self.state, name) != value for name, value in changes.items()):
            machine.set(self, "state", replace(self.state, **changes))

    def forget(self, machine: Machine) -> None:
        machine.handed_on[self.state.made] += 1
        has_none = self.state.updater is Updater.NONE
        self.change(machine, updater=None if has_none else self.state.updater)
        self._lose_keys(machine)

    def _lose_keys(self, machine: Machine) -> None:
        self.change(machine, shows_all_keys=None, string_keys=None)
        machine.tick(len(self.fields) // 8)
        for name, key in list(self.fields.items()):
            if isinstance(key, KeyState) and key != KeyState(key.made, key.owner):
                machine.set(self, name, KeyState(key.made, key.owner))

    def attribute(self, machine: Machine, name: str) -> object:
        state = self.state
        is_alone = state.is_native and not state.is_distributed
        if name == "type":
            return (state.is_native and state.type) or Unknown(inert=True)
        if name == "rank":
            return 0 if is_alone else machine.rank()
        if name == "num_workers":
            return 1 if is_alone else 2 if machine.assumes(Usual.TWO_WORKERS) else Unknown(True)
        return ForeignMethod(self, name)

    def assign(self, machine: Machine, name: str, value: object, node: ast.AST) -> None:
        machine.escape((self, value))

    def call(self, machine: Machine, name: str, call: Invocation) -> object:
        if name == "is_capable":
            return Unknown(inert=True) if self.state.can_update is None else self.state.can_update
        if name in OPERATIONS:
            data = call.get(1, "value") or call.get(None, "out")
            machine.record(DataEvent, call.node, forms=tuple(forms_in(machine, data)))
        is_native = self.state.is_native
        definition = arguments.method_of(machine, machine.resolver.stores.native, name)
        given = arguments.fit(definition, call)
        if given and name in BACKEND_OPERATIONS and not given.keys() >= {"key", "value", "out"}:
            # With other parameters than upstream's, only the name is the same.
            given = None
        if given is None or is_native is False or (not is_native and name in BACKEND_OPERATIONS):
            machine.escape((self, call.values), keeps_containers=True)
            return Unknown(inert=True)
        first = next(iter(given.values()), None)
        kept = {parameter: arguments.frozen(machine, value) for parameter, value in given.items()}
        entries = tuple(self._entries(machine, name, kept)) if name in OPERATIONS else ()
        event = self.record(machine, call.node, name, given=kept, entries=entries)
        event.definition = definition
        if name in OPERATIONS:
            if isinstance(key := given.get("key"), Unknown) and key.is_text:
                event.order = (None,) if machine.context.is_unordered else ()
            for entry in entries:
                self._transfer(machine, call.node, name, entry)
        elif name == "set_optimizer":
            self.take_optimizer(machine, event, first)
        elif name == "_set_updater":
            machine.escape(first, keeps_containers=True)
            self.change(machine, updater=Updater.FUNCTION)
        elif name == "set_gradient_compression":
            arguments.record_setting(machine, call, "compression_params", first)
            self.compress(machine, call.node, first)
        elif name not in _STATELESS:
            machine.escape((self, call.values), keeps_containers=True)
        return Unknown(inert=True)

    def record(self, machine: Machine, node: ast.AST, method: str, **details: Any) -> StoreEvent:
        return machine.record(StoreEvent, node, method=method, store=self.state, **details)

    def take_optimizer(self, machine: Machine, event: StoreEvent, given: object) -> None:
        self.change(machine, updater=Updater.OPTIMIZER, trained=event.caller_made)
        if isinstance(optimizer := model_of(present(given)), Optimizer):
            event.origin = optimizer.origin
            optimizer.send(machine, self.state)

    def compress(self, machine: Machine, node: ast.AST, settings: object) -> None:
        entries = arguments.frozen(machine, settings)
        kind = entries.get("type", "") if isinstance(entries, dict) else None
        if kind != "":
            # A type that is not known may be one that the program takes to mean no compression.
            is_on = isinstance(kind, str) and kind != "none"
            self.change(machine, compressed=machine.place(node) if is_on else None)

    def adopt(
        self,
        machine: Machine,
        node: ast.AST,
        key: Hashable,
        caller: TrainingState,
        dtype: str | None,
    ) -> StoreEvent:
        """Initialises the keys of a Trainer or Module, for all of which one stands."""
        number = key if isinstance(key, int) else self.state.string_keys
        state = self._key(key)
        value = Tensor(Array(dtype=dtype))
        shown = key if isinstance(key, int) else None
        entry = Entry(shown, state, (value,), rival=self._rival(machine, number, state))
        event = self.record(machine, node, "init", entries=(entry,), caller=caller)
        self._number(machine, node, number, isinstance(key, int))
        machine.set(self, ("key", key), KeyState(machine.place(node), caller.made))
        self.change(machine, shows_all_keys=None, string_keys=None)
        return event

    def _key(self, key: Hashable) -> KeyState | None:
        state = self.fields.get(("key", key), None if self.state.shows_all_keys else KeyState())
        return state if isinstance(state, KeyState) else None

    def _rival(self, machine: Machine, number: int | None, state: KeyState | None) -> Place | None:
        holder = machine.servers.fields.get(number)
        is_taken = self.state.is_distributed and state is None and isinstance(holder, Place)
        return holder if is_taken else None

    def _number(self, machine: Machine, node: ast.AST, number: int | None, is_int: bool) -> None:
        state, field = self.state, "first_int_key" if is_int else "first_string_key"
        if not (state.first_int_key or state.first_string_key):
            self.change(machine, **{field: machine.place(node)})
        if state.is_distributed and number is not None and state.made:
            machine.set(machine.servers, number, state.made)

    def _entries(self, machine: Machine, method: str, given: dict[str, object]) -> Iterator[Entry]:
        keys, values, outs = (given.get(name) for name in ("key", "value", "out"))
        if method == "pushpull" and outs is None:
            outs = values
        if isinstance(keys, tuple):
            columns = (
                column
                if isinstance(column, tuple) and len(column) == len(keys)
                else [None] * len(keys)
                for column in (values, outs)
            )
            rows = list(zip(keys, *columns, strict=True))
        else:
            rows = [(keys, values, outs)]
        strings = self.state.string_keys
        for key, value, out in rows:
            if not isinstance(key, int | str):
                strings = None
                yield Entry(None, KeyState(), tensors(value), tensors(out))
                continue
            state, edited = self._key(key), None
            if state and isinstance(state.alias, NDArray):
                version = state.alias.fields["version"]
                is_edited = state.alias_version is not None and version != state.alias_version
                edited = version if is_edited and isinstance(version, Place) else None
            rival = self._rival(machine, key if isinstance(key, int) else strings, state)
            strings = None if strings is None else strings + isinstance(key, str)
            yield Entry(key, state, tensors(value), tensors(out), rival, edited)

    def _transfer(self, machine: Machine, node: ast.AST, method: str, entry: Entry) -> None:
        key, state = entry.key, self.state
        creates = method in KEY_CREATING_OPERATIONS
        form = entry.values[0].form if entry.values else Array()
        # Without an updater, a store in this process takes what is pushed as the key's value.
        replaces = method in SENDING_OPERATIONS and not state.is_distributed
        replaces &= state.updater in (None, Updater.NONE)
        if key is None:
            if creates:
                self.change(machine, shows_all_keys=None, string_keys=None)
            elif replaces:
                known = {"shows_all_keys": state.shows_all_keys, "string_keys": state.string_keys}
                self._lose_keys(machine)
                self.change(machine, **known)
        elif creates:
            is_int, strings = isinstance(key, int), state.string_keys
            self._number(machine, node, key if isinstance(key, int) else strings, is_int)
            if not is_int and strings is not None:
                self.change(machine, string_keys=strings + 1)
            made = KeyState(machine.place(node), None, form.stype, form.shape, form.dtype)
            machine.set(self, ("key", key), made)
        elif entry.state is None:
            # That is one fault, however often the key is used.
            machine.set(self, ("key", key), KeyState())
        elif replaces:
            machine.set(self, ("key", key), self._replaced(entry.state, entry.values))
        for out in entry.outs:
            if isinstance(out.identity, NDArray):
                held = self.fields.get(("key", key))
                if not (isinstance(held, KeyState) and held.alias is out.identity):
                    out.identity.write(machine, node)

    def _replaced(self, old: KeyState, values: tuple[Tensor, ...]) -> KeyState:
        state = self.state
        if not values or state.updater is None or not state.is_native:
            return KeyState(old.made, old.owner)
        form, array = values[0].form, values[0].identity
        new = KeyState(old.made, old.owner, form.stype, form.shape, form.dtype)
        # There is nothing to add up in one array, so the store keeps that very array.
        is_kept = form.stype == DENSE or (form.stype is not None and "device" in (state.type or ""))
        if len(values) == 1 and isinstance(array, NDArray) and is_kept and form.stype == old.stype:
            version = array.fields["version"]
            return replace(new, alias=array, alias_version=version)
        return new


def new_store(machine: Machine, node: ast.AST, name: object) -> Store:
    kind = name.lower() if isinstance(name, str) else None
    stores, place = machine.resolver.stores, machine.place(node)
    is_native, can_update, p3 = None, None, None
    if (
        kind
        and kind not in USUAL_STORE_TYPES
        and (backend := stores.backends(machine.module).get(kind))
    ):
        test = arguments.method_of(machine, backend, "is_capable")
        refuses = test and machine.resolver.returned(test) == (static.constant(False),)
        is_native, can_update = False, False if refuses else None
    elif kind and (kind in USUAL_STORE_TYPES or not stores.is_registered_elsewhere(kind)):
        where, van = machine.variable("DMLC_PS_VAN_TYPE")
        is_native, can_update = (
            True,
            van != "p3" if isinstance(van, str) or van is MISSING else None,
        )
        p3 = where if van == "p3" and isinstance(where, Place) else None
    state = StoreState(place, kind, is_native, can_update, p3, Updater.NONE)
    return Store(replace(state, string_keys=0, shows_all_keys=True))
