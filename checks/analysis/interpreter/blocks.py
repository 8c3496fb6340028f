"""Gluon's blocks, parameters and dicts of parameters, as far as a store cares."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from checks.analysis.interpreter.arrays import Device, NDArray, dtype_of
from checks.analysis.interpreter.events import DENSE, Array, Place, Usual
from checks.analysis.interpreter.gradients import Gradient
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.values import (
    MISSING,
    Either,
    ForeignMethod,
    Invocation,
    ListOrSet,
    Many,
    Modelled,
    Unknown,
    model_of,
)

# Calling one of these shows that a value is a block or its parameters.
TELLING_METHODS = frozenset(
    {"initialize", "collect_params", "load_parameters", "load_params", "reset_ctx", "reset_device"}
)
_METHODS = TELLING_METHODS | {
    *("add", "register_child", "cast", "get", "update", "keys", "values", "items", "setattr"),
    *("data", "list_data", "grad", "list_grad", "set_data", "load", "zero_grad", "hybridize"),
    *("row_sparse_data", "list_row_sparse_data", "name_scope", "__init__"),
    *("save", "save_parameters", "export"),
}
MULTIPLIERS = ("lr_mult", "wd_mult")


class Block(Modelled):
    """Some parameters: a block's, a dict's, or just one.

    What is set on a whole holds for its parts, which find it through their `owner`. It `is_known`
    if the walk saw all that went into it. `multipliers` holds where each may have been set.
    """

    is_true = None

    def __init__(self, is_known: bool, owner: Block | None = None, label: object = None) -> None:
        self.fields = {"owner": owner, "sparse_weights": False, "sparse_gradients": False}
        self.is_known = is_known
        self.is_view = owner is not None
        self.label = label
        self.multipliers: dict[str, Place] = {}
        self._views: dict[str, Unknown] = {}

    def wholes(self) -> Iterator[Block]:
        block: object = self
        for _ in range(16):
            if not isinstance(block, Block):
                return
            yield block
            block = block.fields["owner"]

    def find(self, name: str) -> object:
        return next((b.fields[name] for b in self.wholes() if name in b.fields), MISSING)

    def is_sparse(self, name: str) -> bool | None:
        """Whether it has `sparse_weights` or `sparse_gradients`."""
        own = self.fields[name]
        if own is not False:
            return True if own is True else None
        if self.is_view:
            owner = self.fields["owner"]
            return False if isinstance(owner, Block) and owner.is_sparse(name) is False else None
        return False if self.is_known else None

    def describe(self, machine: Machine, call: Invocation) -> None:
        """Takes in the keywords of a layer or a parameter."""
        settings = call.keywords
        self.is_known &= call.complete
        for name, keyword, dense in (
            ("sparse_weights", "stype", DENSE),
            ("sparse_gradients", "grad_stype", DENSE),
            ("sparse_gradients", "sparse_grad", False),
        ):
            if (value := settings.get(keyword, dense)) != dense:
                self._mark(machine, name, isinstance(value, str | bool) or Unknown())
        if dtype := dtype_of(settings.get("dtype")):
            machine.set(self, "dtype", dtype)
        for name in MULTIPLIERS:
            if name in settings:
                self.assign(machine, name, settings[name], call.node)

    def _mark(self, machine: Machine, name: str, value: object) -> None:
        for block in self.wholes():
            if block.fields[name] is not True:
                machine.set(block, name, value)

    def include(self, machine: Machine, value: object) -> None:
        part = model_of(value)
        if not isinstance(part, Block):
            self.is_known &= not isinstance(value, Unknown) or value.inert
        elif part not in self.wholes() and not part.is_view:
            machine.set(part, "owner", self)
            self.is_known &= part.is_known
            self.multipliers |= part.multipliers
            for name in ("sparse_weights", "sparse_gradients"):
                if part.fields[name] is not False:
                    self._mark(machine, name, part.fields[name])

    def view(self) -> Unknown:
        """Some of these parameters, or an attribute that is something else altogether."""
        value = Unknown(inert=self.is_known)
        value.model = Block(self.is_known, self)
        return value

    def attribute(self, machine: Machine, name: str) -> object:
        if name in _METHODS:
            return ForeignMethod(self, name)
        if name == "params":
            return self
        return self._views.setdefault(name, self.view())

    def assign(self, machine: Machine, name: str, value: object, node: ast.AST) -> None:
        if name not in MULTIPLIERS:
            self.include(machine, value)
        elif value != 1:
            for block in self.wholes():
                block.multipliers[name] = machine.place(node)
            self.tell(machine, name, node)

    def tell(self, machine: Machine, method: str, node: ast.AST) -> None:
        if touch := getattr(self.find("trainer"), "touch", None):
            touch(machine, method, node)

    def call(self, machine: Machine, name: str, call: Invocation) -> object:
        first, node = call.get(0, ""), call.node
        if name in ("add", "register_child", "update"):
            for value in call.positional:
                self.include(machine, value)
            self.is_known &= call.complete
        elif name == "collect_params":
            return Block(self.is_known, self) if call.values else self
        elif name in ("get", "__getitem__"):
            return self._part(machine, first, call)
        elif name in ("keys", "values", "items", "__iter__"):
            key, part = Unknown(inert=True, is_text=True), Block(self.is_known, self)
            return Many({"values": part, "items": (key, part)}.get(name, key))
        elif name == "setattr" and isinstance(first, str):
            self.assign(machine, first, call.get(1, "value"), node)
        elif name == "cast":
            machine.set(self, "dtype", dtype_of(call.get(0, "dtype")))
        elif name in ("data", "list_data"):
            array = NDArray(Array(), on_write=partial(self.tell, machine, "write"))
            return array if name == "data" else ListOrSet(Many(array))
        elif name in ("grad", "list_grad"):
            machine.read_gradients[self] = None
            return Gradient(self) if name == "grad" else ListOrSet(Many(Gradient(self)))
        elif name in ("row_sparse_data", "list_row_sparse_data"):
            self.tell(machine, "row_sparse_data", node)
        elif name == "zero_grad":
            machine.run_backward(is_certain=False)
        else:
            self._place(machine, name, call)
            if name == "__call__" and not self.is_known:
                machine.run_unseen_code()
        machine.escape(call.values, keeps_containers=True)
        return Unknown(inert=True)

    def _place(self, machine: Machine, name: str, call: Invocation) -> None:
        """The calls that put parameters on devices, or give them values."""
        loads = name in ("load", "load_parameters", "load_params")
        if loads or name == "set_data":
            self.tell(machine, "load" if loads else "set_data", call.node)
        if loads or name in ("initialize", "reset_ctx", "reset_device"):
            given = call.get(0 if name.startswith("reset") else 1, "ctx")
            given = call.keywords.get("device", given)
            is_placed = self.find("devices") is not MISSING
            if not is_placed or name.startswith("reset") or call.get(None, "force_reinit"):
                # Parameters that came from elsewhere may be on their devices already.
                is_sure = self.is_known or given is not None
                machine.set(self, "devices", count_devices(given) if is_sure else None)

    def _part(self, machine: Machine, key: object, call: Invocation) -> object:
        if not isinstance(key, str) or (("part", key) not in self.fields and not call.keywords):
            part = Block(self.is_known, self, key if isinstance(key, str | int) else None)
            part.describe(machine, call)
            return part
        if ("part", key) not in self.fields:
            part = Block(True, label=key)
            self.include(machine, part)
            part.describe(machine, call)
            machine.set(self, ("part", key), part)
        return self.fields["part", key]


def count_devices(given: object) -> int | str | None:
    """How many devices a `ctx` argument names. For a list that may be longer than one, "some"."""
    if given is None or isinstance(given, Device):
        return 1
    if isinstance(given, Either):
        counts = {count_devices(option) for option in given.options}
        return counts.pop() if len(counts) == 1 else None if None in counts else "some"
    items = given.content if isinstance(given, ListOrSet) else given
    if isinstance(items, tuple):
        return len(items) or None
    return "some" if isinstance(items, Many) and isinstance(items.item, Device) else None


def has_several(machine: Machine, devices: object) -> bool | None:
    if isinstance(devices, int):
        return devices > 1
    return (devices == "some" and machine.assumes(Usual.SEVERAL_DEVICES)) or None
