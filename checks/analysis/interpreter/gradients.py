"""The gradients of Gluon's parameters, and the ways in which a program clips them."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from checks.analysis.interpreter.arrays import NDArray
from checks.analysis.interpreter.events import Array
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.values import Invocation, ListOrSet, Many, Quotient

if TYPE_CHECKING:
    from checks.analysis.interpreter.blocks import Block


class Gradient(NDArray):
    """A parameter's gradient on one device. It tells the parameter's Trainer of each write."""

    def __init__(self, owner: Block) -> None:
        super().__init__(Array())
        self.owner = owner

    def like(self) -> NDArray:
        return Gradient(self.owner)

    def write(self, machine: Machine, node: ast.AST) -> None:
        super().write(machine, node)
        self.owner.tell(machine, "edit_gradient", node)

    def call(self, machine: Machine, name: str, call: Invocation) -> object:
        # It was read to be measured or copied, so a list that is lost need not hold it.
        machine.read_gradients.pop(self.owner, None)
        if name == "clip":
            clipped = _Clipped(self.owner, call.get(1, "a_max"))
            if isinstance(out := call.keywords.get("out"), NDArray):
                out.call(machine, "__setitem__", Invocation(call.node, (None, clipped)))
            return clipped
        if name == "__setitem__" and isinstance(value := call.values[-1], _Clipped):
            if value.owner is self.owner:
                _clip(machine, self.owner, value.limit, call.node)
                return self
        return super().call(machine, name, call)


class _Clipped(NDArray):
    """A clipped copy of a gradient."""

    def __init__(self, owner: Block, limit: object) -> None:
        super().__init__(Array())
        self.owner = owner
        self.limit = limit


def clip_by_norm(machine: Machine, call: Invocation) -> None:
    """`gluon.utils.clip_global_norm`."""
    arrays = list(_arrays(call.get(0, "arrays")))
    owners = [array.owner for array in arrays if isinstance(array, Gradient)]
    # A list that loops have filled is lost to the walk. It holds the only gradients that were read.
    if not arrays and len({block.find("trainer") for block in machine.read_gradients}) == 1:
        owners = list(machine.read_gradients)
    machine.tick(len(arrays) + len(machine.read_gradients))
    for owner in dict.fromkeys(owners):
        _clip(machine, owner, call.get(1, "max_norm"), call.node)


def _arrays(given: object) -> Iterator[NDArray]:
    content = given.content if isinstance(given, ListOrSet) else given
    items = (content.item,) if isinstance(content, Many) else content
    if isinstance(items, tuple):
        yield from (item for item in items if isinstance(item, NDArray))


def _clip(machine: Machine, owner: Block, limit: object, node: ast.AST) -> None:
    """A limit that was divided, or may have been, can be meant for just one part of the sum."""
    is_whole = (
        isinstance(limit, int | float) and not isinstance(limit, Quotient) and limit < math.inf
    )
    owner.tell(machine, "clip_gradient" if is_whole else "edit_gradient", node)
