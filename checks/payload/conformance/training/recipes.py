"""The training tests of a cell: each topic, with each way of spreading the work that allows it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...stores import Kind
from .recipe import Action, Interface, Spread, Storage, TrainingRecipe

_STEP, _SAVE, _RESUME = Action.STEP, Action.SAVE, Action.RESUME
_SETS_WEIGHTS = {Action.SET_WEIGHTS, Action.SET_ONE_WEIGHT}
_GRADIENT, _WEIGHT = Storage.SPARSE_GRADIENT, Storage.SPARSE_WEIGHT
_RESUMED = (_SAVE, _RESUME, _STEP, _SAVE, _RESUME, _STEP, _SAVE, _RESUME, _STEP)
_RELOADED = (_STEP, _SAVE, _STEP, Action.RELOAD, _STEP)

_FOR_BOTH = (
    TrainingRecipe("multipliers", multipliers=True),
    TrainingRecipe("optimizer object", optimizer_as_object=True, multipliers=True, batch_share=0.5),
    TrainingRecipe("step count and schedule", "adam", schedule=True),
    TrainingRecipe("frozen parameter", frozen=True),
    TrainingRecipe("sparse gradient", "lazy", storage=_GRADIENT),
    TrainingRecipe("sparse weight", "adam", storage=_WEIGHT, batch_share=1),
    TrainingRecipe("first weights of rank 0", "sgd", own_weights=True),
    TrainingRecipe("weights set before training", actions=(Action.SET_WEIGHTS, _STEP)),
    TrainingRecipe("one weight set before training", actions=(Action.SET_ONE_WEIGHT, _STEP)),
    TrainingRecipe(
        "weights set later", "sgd", (_STEP, Action.SET_ONE_WEIGHT, _STEP, Action.SET_WEIGHTS, _STEP)
    ),
    TrainingRecipe("resuming", actions=_RESUMED),
    TrainingRecipe("loading in place", actions=_RELOADED),
    TrainingRecipe("multi-precision", "fine sgd", (_STEP,) * 8, dtype="float16"),
    TrainingRecipe("compression", "sgd", compression={"type": "2bit", "threshold": 0.75}),
)
_FOR_GLUON = (
    TrainingRecipe("rescale_grad", "lazy", batch_share=0.5),
    TrainingRecipe("changing batch size", actions=(_STEP, Action.LARGER_STEP, _STEP)),
    TrainingRecipe(
        "allreduce_grads and update", "adam", (Action.SPLIT_STEP, _STEP, Action.SPLIT_STEP)
    ),
    TrainingRecipe("accumulated gradients", accumulates=True),
    TrainingRecipe("deferred shape", deferred=True),
    TrainingRecipe(
        "deferred shape and sparse weight", deferred=True, storage=_WEIGHT, batch_share=1
    ),
    TrainingRecipe("order of each rank", own_order=True),
    TrainingRecipe("parameter with two names", alias=True),
    TrainingRecipe("resuming a schedule", "adam", _RESUMED[2:], schedule=True),
    TrainingRecipe("resuming a sparse weight", "sgd", _RESUMED[2:6], storage=_WEIGHT),
    TrainingRecipe(
        "settings changed",
        actions=(_STEP, Action.SET_RATE, Action.SET_MULTIPLIER, _STEP),
        optimizer_as_object=True,
    ),
    TrainingRecipe(
        "settings changed after resuming",
        actions=(_STEP, _SAVE, _RESUME, _STEP, Action.SET_RATE, Action.SET_MULTIPLIER, _STEP),
        multipliers=True,
    ),
    TrainingRecipe("multi-precision with a step count", "fine adam", (_STEP,) * 6, dtype="float16"),
)
_PLAIN = TrainingRecipe("multipliers", "sgd", (_STEP,), multipliers=True)
_TOPICS = {
    Interface.TRAINER: (*_FOR_BOTH, *_FOR_GLUON),
    Interface.HOROVOD: (*_FOR_BOTH[:4], *_FOR_GLUON[:4]),
    Interface.MODULE: _FOR_BOTH,
    Interface.FIT: _FOR_BOTH[:1],
    Interface.BUCKETS: _FOR_BOTH[:1],
    Interface.FEED_FORWARD: (_PLAIN, replace(_PLAIN, topic="object", optimizer_as_object=True)),
}
_TOPICS_OF_OTHER_STORES = 4
# The two synchronous stores share out a topic's three ways of updating.
_SPREADS_PER_TOPIC = {"dist_sync": 2, "dist_device_sync": 1, "dist_async": 1}


def recipes(
    interfaces: Sequence[Interface], stores: Sequence[Kind], devices: int, version: tuple[int, ...]
) -> list[TrainingRecipe]:
    found = []
    for interface in interfaces:
        for turn, topic in enumerate(_TOPICS[interface]):
            spreads = _spreads(stores, devices, turn, bool(topic.compression))
            every = (replace(topic, interface=interface, spread=spread) for spread in spreads)
            offered = [r for r in every if _is_offered(r) and _works_in(version, r)]
            found += offered[: _SPREADS_PER_TOPIC.get(stores[0].name)]
    return [_warmed_up(recipe) for recipe in sorted(found, key=_server_settings)]


def _spreads(stores: Sequence[Kind], devices: int, turn: int, compresses: bool) -> list[Spread]:
    """Each way of updating. The other choices go round with `turn`, since each test has a cost.

    Stores in one process come as `local`, `device` and any others.
    """
    first, is_odd = stores[0], turn % 2 == 1
    two, several = min(2, devices), min(2 + is_odd, devices)
    if first.is_own:
        # Trainer makes no store of a name that it does not know as distributed, so it gets one.
        ways = [False] if first.is_synchronous else []
        ways += [True] if "optimizer" in first.offers else []
        return [Spread(first, two, updates, as_object=True) for updates in ways]
    if first.is_backend:
        return [Spread(first, 1)]
    if first.is_distributed:
        updaters = (False, None, True) if first.is_synchronous else (None, True)
        start = turn + _SPREADS_PER_TOPIC["dist_sync"] * (first.name == "dist_device_sync")
        return [
            Spread(first, two if n % 4 < 2 else 1, updaters[n % len(updaters)], n % 5 < 2)
            for n in range(start, start + len(updaters))
        ]
    one, other = (stores[1],) * 2 if compresses else (stores[is_odd], stores[not is_odd])
    return [
        Spread(None if turn % 3 == 1 else one, 1),
        Spread(other, several),
        Spread(one, several, False, as_object=turn % 3 == 0),
        Spread(one, 1 if turn % 4 < 2 else two, None if turn % 3 else True, as_object=True),
        *(Spread(store, several) for store in stores[2:] if turn < _TOPICS_OF_OTHER_STORES),
    ]


def _is_offered(recipe: TrainingRecipe) -> bool:
    """Whether MXNet promises a result for it."""
    spread, actions, is_gluon = recipe.spread, set(recipe.actions), recipe.interface.is_gluon
    is_plain, is_sparse = not spread.offers("optimizer"), recipe.storage is not Storage.DENSE
    devices_update = is_plain or spread.store_updates is False or not spread.has_store
    servers_update = spread.is_distributed and not devices_update
    is_set_later = recipe.actions[0] is _STEP and actions & _SETS_WEIGHTS
    refused = (
        spread.store_updates and not spread.has_store,
        is_sparse and not spread.offers("sparse"),
        recipe.compression and not spread.offers("compression"),
        recipe.storage is _WEIGHT and devices_update,
        is_sparse and spread.is_distributed and devices_update,
        recipe.compression and spread.is_distributed and (devices_update or spread.is_asynchronous),
        recipe.compression
        and not (servers_update or (spread.store == "device" and spread.devices > 1)),
        Action.SPLIT_STEP in actions and not devices_update,
        (recipe.own_weights or recipe.own_order) and not spread.is_distributed,
        recipe.own_weights and (spread.is_asynchronous or (devices_update and not is_gluon)),
        # Servers take the optimizer once, and give nothing of it back.
        servers_update and actions - {_STEP, *_SETS_WEIGHTS},
        # New weights need a new store, and so a name from which to make one.
        (is_set_later or Action.RELOAD in actions)
        and (spread.as_object or spread.is_distributed)
        and not (is_gluon and devices_update),
        # A resumed run would make its keys a second time.
        _RESUME in actions and spread.is_distributed,
        recipe.interface is Interface.FEED_FORWARD and spread.is_distributed,
        recipe.interface is Interface.FIT and spread.is_asynchronous,
        # Who updates by default differs between releases, and so does what servers must be told.
        _is_left_to_trainer(recipe) and (recipe.compression or recipe.dtype != "float32"),
        # The rest are MXNet's own bugs. A Module cannot use a registered backend.
        is_plain and not is_gluon,
        # A dense weight with a sparse gradient crashes the servers.
        recipe.storage is _GRADIENT and spread.is_distributed,
        # Multipliers that are set on a Parameter never reach the servers.
        is_gluon and servers_update and recipe.multipliers and not recipe.optimizer_as_object,
        # A Module cannot use a sparse gradient while the devices update.
        not is_gluon and is_sparse and spread.has_store and devices_update,
    )
    return not any(refused)


def _works_in(version: tuple[int, ...], recipe: TrainingRecipe) -> bool:
    """Other releases lack it or get it wrong."""
    spread, is_gluon = recipe.spread, recipe.interface.is_gluon
    if recipe.compression and spread.is_distributed and version >= (1, 7):
        return False
    if recipe.storage is not Storage.DENSE and version >= (2, 0):
        return False
    devices_update = spread.store_updates is False
    since = (
        ((2, 0), recipe.alias),
        ((1, 9), recipe.interface is Interface.FEED_FORWARD and recipe.optimizer_as_object),
        ((1, 6), recipe.own_order),
        ((1, 5), recipe.optimizer_as_object),
        ((1, 5), _RESUME in recipe.actions and recipe.multipliers),
        ((1, 5), devices_update and "adam" in recipe.optimizer),
        ((1, 5), spread.is_distributed and (devices_update or recipe.dtype != "float32")),
        ((1, 5), spread.is_distributed and is_gluon),
    )
    return all(version >= first for first, applies in since if applies)


def _is_left_to_trainer(recipe: TrainingRecipe) -> bool:
    """Whether a trainer is free to update either on the servers or on its devices."""
    spread, is_dense = recipe.spread, recipe.storage is Storage.DENSE
    is_free = spread.store_updates is None and not spread.is_asynchronous
    return spread.is_distributed and recipe.interface is Interface.TRAINER and is_dense and is_free


def _server_settings(recipe: TrainingRecipe) -> tuple[bool, ...]:
    """Servers cannot undo an optimizer, multi-precision or compression, so those come last."""
    spread = recipe.spread
    if not spread.is_distributed:
        return ()
    may_update = spread.store_updates is not False
    must_update = may_update and not _is_left_to_trainer(recipe)
    return may_update, must_update, bool(recipe.compression), recipe.dtype != "float32"


def _warmed_up(recipe: TrainingRecipe) -> TrainingRecipe:
    """Ranks take turns on an asynchronous store, but must make its keys together."""
    if not recipe.spread.is_asynchronous:
        return recipe
    first = recipe.actions.index(_STEP)
    making = Action.IDLE_STEP if recipe.interface.is_gluon else Action.SET_UP
    actions = (*recipe.actions[:first], making, *recipe.actions[first:])
    return replace(recipe, actions=actions)
