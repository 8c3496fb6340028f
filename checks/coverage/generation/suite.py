"""Chooses the few broad tests that close the gaps of a whole commit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from checks.coverage.catalogue import Catalogue
from checks.coverage.generation.recipes import Recipe, Topic
from checks.model.behaviours import (
    Behaviour,
    CoverageMap,
    CoverageState,
    Data,
    Family,
    MapEntry,
    Target,
    Trait,
    TraitEntry,
)
from checks.mxnet.stores import COMPRESSED, StoreTable

_TOPIC_OF = {
    Trait.OPTIMIZER: Topic.OPTIMIZER,
    Trait.OPTIMIZER_STATE: Topic.OPTIMIZER,
    Trait.MULTI_PRECISION: Topic.OPTIMIZER,
    Trait.LOADED_STATE: Topic.OPTIMIZER,
    Trait.DEFAULT_THRESHOLD: Topic.COMPRESSION,
    Trait.OWN_THRESHOLD: Topic.COMPRESSION,
    Trait.ONE_BIT: Topic.COMPRESSION,
    Trait.TRAINER: Topic.TRAINER,
}
_LOCAL, _SYNCHRONOUS = ("local", "device"), ("dist_sync", "dist_device_sync")
# The stores of a row behave alike, so that one test can take them as a parameter. The first row
# of a topic and a family is the one that checks its traits.
_ROWS = (
    (Topic.DENSE, _LOCAL),
    (Topic.DENSE, ("teststore",)),
    (Topic.SPARSE, _LOCAL),
    (Topic.OPTIMIZER, _LOCAL),
    (Topic.TRAINER, _LOCAL),
    (Topic.COMPRESSION, ("device+compression",)),
    (Topic.DENSE, ("device+tree",)),
    (Topic.DENSE, ("nccl",)),
    (Topic.DENSE, (*_SYNCHRONOUS, "p3")),
    (Topic.DENSE, ("dist_async",)),
    (Topic.SPARSE, (*_SYNCHRONOUS, "dist_async")),
    (Topic.OPTIMIZER, _SYNCHRONOUS),
    (Topic.TRAINER, _SYNCHRONOUS),
    (Topic.COMPRESSION, ("dist_sync+compression",)),
)


@dataclass(frozen=True)
class OwedTest:
    """A recipe, the parts of the map that its test must be shown to check, and a file to prefer."""

    recipe: Recipe
    targets: Sequence[Target]
    near: str = ""

    @property
    def shares_a_script(self) -> bool:
        """A fork's own store may need another launch, so each of its tests is a script."""
        return self.recipe.is_distributed and not self.recipe.kind.is_own

    def on(self, store_type: str) -> list[Target]:
        """The targets for the run of a script with that `--type`."""

        def store_of(target: Target) -> str:
            return target.store if isinstance(target, Behaviour) else self.recipe.store

        return [t for t in self.targets if store_of(t).partition("+")[0] == store_type]


def owed_tests(coverage: CoverageMap, catalogue: Catalogue) -> list[OwedTest]:
    """Nothing is written for stores of which no gap is known.

    Where one is, the tests also take in what is unmeasured or only emulated.
    """
    recipes = list(_recipes(catalogue))
    lacking: dict[Recipe, list[Target]] = {recipe: [] for recipe in recipes}
    with_gaps = set()
    entries: Sequence[MapEntry | TraitEntry] = (*coverage.behaviours, *coverage.traits)
    for entry in entries:
        target = entry.behaviour if isinstance(entry, MapEntry) else entry.variation
        recipe = next((recipe for recipe in recipes if _covers(recipe, target)), None)
        if recipe is None:
            continue
        # A backend has no size bound, so that a large array is nothing new to it.
        if (
            isinstance(entry, MapEntry)
            and entry.data is Data.LARGE
            and catalogue.stores[entry.store].is_backend
        ):
            continue
        if entry.state is not CoverageState.CHECKED or (entry.emulated and not recipe.needs_cards):
            lacking[recipe].append(target)
        if entry.state.is_gap:
            with_gaps.add(_kind(recipe))
    owed = [OwedTest(r, own) for r, own in lacking.items() if own and _kind(r) in with_gaps]
    stores = [s for test in owed if test.shares_a_script for s in test.recipe.stores]
    if stores:
        first, *rest = dict.fromkeys(store.partition("+")[0] for store in stores)
        owed.insert(0, OwedTest(Recipe(first, "push", False, tuple(rest), about=Topic.WORKERS), ()))
    return owed


def _kind(recipe: Recipe) -> str:
    kind = recipe.kind
    return recipe.store if kind.needs_cards or kind.is_backend or kind.is_own else _family(recipe)


def _family(recipe: Recipe) -> Family:
    return Family.DISTRIBUTED if recipe.is_distributed else Family.ONE_PROCESS


def _rows(table: StoreTable) -> Iterator[tuple[Topic, Sequence[str]]]:
    yield from _ROWS
    for kind in table.own:
        yield from ((topic, (kind.name,)) for topic in (Topic.DENSE, Topic.SPARSE))
        yield Topic.COMPRESSION, (kind.name + COMPRESSED,)


def _recipes(catalogue: Catalogue) -> Iterator[Recipe]:
    table = catalogue.stores
    plain = list(filter(None, (Recipe.for_behaviour(b, table) for b in catalogue.behaviours)))
    one_bit = any(variation.trait is Trait.ONE_BIT for variation in catalogue.variations)
    for topic, stores in _rows(table):
        is_sparse = topic is Topic.SPARSE
        own = [r for r in plain if r.store in stores and r.is_sparse == is_sparse]
        if own:
            store, *more_stores = dict.fromkeys(recipe.store for recipe in own)
            operation, *more = dict.fromkeys(recipe.operation for recipe in own)
            has_one_bit = one_bit and topic is Topic.COMPRESSION
            rest = ((*more_stores,), (*more,), topic, has_one_bit, table)
            yield Recipe(store, operation, is_sparse, *rest)


def _covers(recipe: Recipe, target: Target) -> bool:
    if isinstance(target, Behaviour):
        plain = Recipe.for_behaviour(target, recipe.table)
        fits = plain and plain.store in recipe.stores and plain.operation in recipe.operations
        return bool(plain and fits and plain.topic is recipe.topic)
    topic = _TOPIC_OF.get(target.trait, Topic.DENSE)
    return recipe.topic is topic and _family(recipe) is target.family and not recipe.kind.is_own
