"""`gluon.Trainer`."""

import ast
from dataclasses import dataclass, replace

from checks.analysis.interpreter import arguments, containers
from checks.analysis.interpreter.blocks import MULTIPLIERS, Block, has_several
from checks.analysis.interpreter.events import (
    DENSE,
    Array,
    ChangeEvent,
    Gradients,
    Held,
    Place,
    SharingEvent,
    StoreState,
    TrainingState,
    Usual,
)
from checks.analysis.interpreter.heap import same
from checks.analysis.interpreter.machine import Machine
from checks.analysis.interpreter.optimizers import Optimizer
from checks.analysis.interpreter.stores import new_store
from checks.analysis.interpreter.training import Training
from checks.analysis.interpreter.values import (
    Either,
    Invocation,
    ListOrSet,
    Many,
    Modelled,
    Table,
    Unknown,
    model_of,
    present,
)
from checks.analysis.python import values as static

_OPTIONS = frozenset(
    {"params", "optimizer", "optimizer_params", "kvstore"}
    | {"compression_params", "update_on_kvstore"}
)
_STARTERS = ("step", "allreduce_grads", "update", "save_states", "load_states")
# In MXNet 2, these update several parameters at once, which a store cannot do.
_AGGREGATING = ("lamb", "lans")


# An optimizer's fields: the latest Trainer to take it, and the latest since to update with it.
_OWNER, _USER = ("trainer", "owner"), ("trainer", "user")


class _Reset(Modelled):
    """A call that threw away a store, with the optimizer's history in it."""

    def __init__(self, place: Place, store: StoreState, is_load: bool) -> None:
        super().__init__()
        self.place = place
        self.store = store
        self.is_load = is_load


@dataclass(frozen=True, eq=False)
class _Claim:
    """A Trainer as its optimizer knows it. Losing track of one leaves the Trainer itself known."""

    made: Place
    parameters: list[Block]


class Trainer(Training):
    """A Trainer. It numbers its parameters from 0, so key 0 stands for them all.

    Its field `reset` holds what has thrown its history away since it last updated. It has a `claim`
    if it was given an optimizer, and not a name.
    """

    parameters: list[Block]
    order: tuple[object, ...] = ()
    store_name: str | None = None
    claim: _Claim | None = None

    def forget(self, machine: Machine) -> None:
        super().forget(machine)
        self.change(machine, clipped=None)
        self._clear_reset(machine)

    def see_backward(self, machine: Machine, is_certain: bool) -> None:
        # Among several Trainers, the pass may have been for another's parameters.
        is_own = len(machine.learners) == 1 or self.state.gradients is not Gradients.REDUCED
        gradients = Gradients.FRESH if is_certain and is_own else None
        self.change(machine, gradients=gradients, clipped=None)

    def touch(self, machine: Machine, method: str, node: ast.AST) -> None:
        """Something is done to one of its parameters."""
        store, state = self.store, self.state
        if method == "write":
            self.record_change(machine, node, Held.WEIGHTS)
        elif method == "clip_gradient":
            # Without an event, a loop that clips would be taken to run perhaps never.
            self.record(machine, node, method)
            is_early = state.gradients is Gradients.FRESH and not self.fields["is_edited"]
            self.change(machine, clipped=machine.place(node) if is_early else None)
        elif method == "edit_gradient":
            # The program may be adding the gradients up, or scaling them, by itself.
            machine.set(self, "is_edited", True)
            self.change(machine, clipped=None)
        elif method == "row_sparse_data":
            self._start(machine, node, 1)
        elif method in MULTIPLIERS:
            if self._misses(method):
                self.record_change(machine, node, Held.MULTIPLIER)
        elif state.is_started is not False and state.updates_on_store is not False:
            self.record(machine, node, "set_data")
            if store and not store.state.is_distributed:
                # It starts again, with a new store if it was given only a name.
                is_sure = state.is_started and state.updates_on_store
                self.change(machine, is_started=False if is_sure else None, has_history=None)
                if self.store_name:
                    if is_sure and state.has_history and self._loses_history():
                        reset = _Reset(machine.place(node), store.state, method == "load")
                        machine.set(self, "reset", reset)
                    machine.set(self, "store", new_store(machine, node, self.store_name))

    def _loses_history(self) -> bool:
        assert isinstance(self.cls, static.Class)
        optimizer = self.fields["optimizer"]
        has_any = isinstance(optimizer, Optimizer) and optimizer.keeps_history
        return has_any and "_reset_kvstore" in self.cls.module.source.text

    def _clear_reset(self, machine: Machine) -> None:
        if self.fields["reset"] is not None:
            machine.set(self, "reset", None)

    def _miss_history(self, machine: Machine, node: ast.AST) -> None:
        held = self.fields["reset"]
        for reset in held.options if isinstance(held, Either) else (held,):
            # A load on only some paths goes back to a checkpoint, which the history does not fit.
            if isinstance(reset, _Reset) and (reset is held or not reset.is_load):
                change = machine.record(ChangeEvent, node, what=Held.HISTORY, store=reset.store)
                change.place = reset.place

    def _share_optimizer(self, machine: Machine, node: ast.AST) -> None:
        """The optimizer knows a parameter only by its number, which each Trainer starts from 0."""
        optimizer, own = self.fields["optimizer"], self.claim
        is_local = not (self.store and self.store.state.is_distributed)
        if not (own and isinstance(optimizer, Optimizer)):
            return
        owner, user = optimizer.fields.get(_OWNER), optimizer.fields.get(_USER)
        machine.set(optimizer, _USER, own)
        if not isinstance(owner, _Claim) or not (is_local or self.state.updates_on_store is False):
            return
        first = user if owner is own else own
        if not isinstance(first, _Claim) or first is owner or first.parameters == owner.parameters:
            return
        blocks = (
            whole for block in first.parameters + owner.parameters for whole in block.wholes()
        )
        names = {name for block in blocks for name in block.multipliers}
        mixes = "lr_mult" in names or ("wd_mult" in names and optimizer.decays)
        alternates = isinstance(user, _Claim) and user is not own
        if mixes or (alternates and optimizer.counts_updates):
            event = machine.record(SharingEvent, node, first=first.made, mixes_multipliers=mixes)
            event.place = owner.made

    def _misses(self, multiplier: str) -> bool:
        optimizer = self.fields["optimizer"]
        decays = isinstance(optimizer, Optimizer) and optimizer.decays
        is_remote = self.store is not None and self.store.state.is_distributed
        return is_remote and (multiplier == "lr_mult" or decays)

    def _found(self, name: str) -> object:
        """What all its parameters agree on."""
        first, *others = [block.find(name) for block in self.parameters] or [None]
        return first if all(same(first, other) for other in others) else None

    def _start(self, machine: Machine, node: ast.AST, batch_size: object) -> None:
        was_started, dtype = self.state.is_started, self._found("dtype")
        if was_started is False:
            self.record(machine, node, "_init_kvstore")
            self.change(machine, scale=batch_size if isinstance(batch_size, int | float) else None)
        self.start(machine, node, 0, dtype if isinstance(dtype, str) else None, order=self.order)
        for block in self.parameters if was_started is False else ():
            for name, place in block.multipliers.items():
                change = self._misses(name) and self.record_change(machine, node, Held.MULTIPLIER)
                if isinstance(change, ChangeEvent):
                    change.place = place

    def call(self, machine: Machine, name: str, call: Invocation) -> object:
        given, node = arguments.fit(arguments.method_of(machine, self.cls, name), call), call.node
        optimizer = self.fields["optimizer"]
        if given is not None and name == "set_learning_rate" and isinstance(optimizer, Optimizer):
            return optimizer.call(machine, name, call)
        if given is None or name not in _STARTERS:
            machine.escape((self, call.values), keeps_containers=True)
            return Unknown(inert=True)
        self._start(machine, node, given.get("batch_size") if name == "step" else 1)
        self.record(machine, node, name, **given)
        if name in ("step", "allreduce_grads"):
            sparse, dtype = self.state.sparse_gradients, self._found("dtype")
            stype = None if sparse is None else "row_sparse" if sparse else DENSE
            self.push(
                machine, node, Array(stype, None, dtype if isinstance(dtype, str) else None), 0
            )
        if name in ("step", "update", "allreduce_grads"):
            is_reduced = name == "allreduce_grads"
            self.change(machine, gradients=Gradients.REDUCED if is_reduced else Gradients.APPLIED)
        if name in ("step", "update"):
            self._miss_history(machine, node)
            self._share_optimizer(machine, node)
        if name in ("step", "update", "load_states"):
            self.change(machine, has_history=True, clipped=None)
            self._clear_reset(machine)
        return Unknown(inert=True)


def new_trainer(machine: Machine, call: Invocation) -> Trainer | None:
    cls = arguments.definition(machine, "gluon.Trainer")
    given = arguments.fit(arguments.method_of(machine, cls, "__init__"), call)
    if given is None or not isinstance(cls, static.Class):
        return None
    if not _OPTIONS.issuperset(call.keywords):
        # An option of the tree's own may change all that follows.
        return None
    requested, kvstore = given.get("update_on_kvstore"), given.get("kvstore")
    blocks, order = _parameters(machine, given.get("params"))
    weights, gradients = (_any_sparse(blocks, f"sparse_{n}") for n in ("weights", "gradients"))
    state = TrainingState(machine.place(call.node), False, is_started=False)
    state = replace(state, sparse_weights=weights, sparse_gradients=gradients)
    trainer = Trainer(cls, state, given.get("compression_params"))
    trainer.parameters, trainer.order = blocks, order
    trainer.fields.update(reset=None, is_edited=False)
    trainer.store_name = kvstore if isinstance(kvstore, str) else None
    trainer.note_settings(machine, call, given)
    trainer.choose_optimizer(machine, given.get("optimizer"), given.get("optimizer_params"))
    several = weights or has_several(machine, trainer._found("devices"))
    by_default = trainer.choose_store(machine, call.node, kvstore, several)
    if store := trainer.store:
        trainer.change(machine, adds_up=store.state.is_distributed or (several and not weights))
    if trainer.store and None in (weights, gradients) and machine.assumes(Usual.DENSE_GRADIENTS):
        trainer.change(machine, sparse_weights=bool(weights), sparse_gradients=bool(gradients))
    trainer.change(machine, requested=requested if isinstance(requested, bool) else None)
    is_plain = requested is None or isinstance(requested, bool)
    updates = _updates_on_store(trainer, by_default) if is_plain else None
    trainer.change(machine, updates_on_store=updates)
    is_taken = any(isinstance(block.fields.get("trainer"), Trainer) for block in blocks)
    optimizer = trainer.fields["optimizer"]
    # A value of unknown kind may be a name, from which each Trainer makes its own optimizer.
    asked = given.get("optimizer")
    if isinstance(model_of(asked), Optimizer) and not isinstance(asked, Unknown):
        trainer.claim = _Claim(machine.place(call.node), blocks)
        machine.set(optimizer, _OWNER, trainer.claim)
        machine.set(optimizer, _USER, None)
    aggregates = optimizer.fields.get("aggregate_num")
    trainer.record(machine, call.node, "__init__", is_taken=is_taken, aggregate_num=aggregates)
    for block in blocks:
        machine.set(block, "trainer", trainer)
    machine.learners.append(trainer)
    return trainer


def _updates_on_store(trainer: Trainer, by_default: bool | None) -> bool | None:
    """As `Trainer._init_kvstore` decides it."""
    state, store = trainer.state, trainer.store
    if store is None or state.requested is False:
        return False if state.has_store is False or state.requested is False else None
    kind = store.state
    if state.sparse_weights:
        return True
    assert isinstance(trainer.cls, static.Class)
    text = trainer.cls.module.source.text
    # Before 1.5, a distributed store's choice turned on its name, and overrode the program's.
    if "_distributed" not in text and (kind.is_distributed or not kind.type):
        return None
    if state.requested:
        return None if kind.can_update is False else True
    optimizer = trainer.fields["optimizer"]
    if "aggregate_num" in text:
        may_aggregate = optimizer.name in (None, *_AGGREGATING)
        if optimizer.fields.get("aggregate_num", 4 if may_aggregate else 1) != 1:
            return None
    if_sparse = kind.is_distributed if kind.is_native else None
    if_dense = True if kind.is_async else by_default
    if state.sparse_gradients is None or state.sparse_weights is None:
        return True if if_sparse and if_dense else None
    return if_sparse if state.sparse_gradients else if_dense


def _any_sparse(blocks: list[Block], name: str) -> bool | None:
    answers = {block.is_sparse(name) for block in blocks} or {None}
    return True if True in answers else None if None in answers else False


def _parameters(machine: Machine, given: object) -> tuple[list[Block], tuple[object, ...]]:
    """The parameters, and their labels in the order of their keys. None is for any order."""
    given = present(given)
    if isinstance(block := model_of(given), Block):
        return [block], ()
    items: containers.Content = Many()
    if isinstance(given, Table) and given.content:
        items = tuple(given.content.values())
    elif isinstance(given, ListOrSet | tuple | Many):
        items = containers.listed(machine, given)
    found = [model_of(item) for item in (items if isinstance(items, tuple) else (items.item,))]
    blocks = [block for block in found if isinstance(block, Block)]
    is_whole = len(blocks) == len(found)
    if isinstance(items, Many):
        return blocks, (None,) if items.unordered else ()
    labels = tuple(block.label for block in blocks)
    is_ordered = is_whole and None not in labels and not isinstance(given, Table)
    return blocks if is_whole else [], labels if is_ordered else ()
