"""Writes the test of a recipe for one commit: for its files, its size bounds and its MXNet."""

import math
from collections.abc import Sequence
from dataclasses import replace

from checks.analysis.store_table import store_table
from checks.analysis.subject import Subject
from checks.coverage.generation.destinations import Destination, Draft
from checks.coverage.generation.placement import defines
from checks.coverage.generation.recipes import Recipe, Topic
from checks.coverage.generation.script import main_block
from checks.coverage.generation.style import Style
from checks.mxnet.facts import GPU_COUNT_BY_FILE
from checks.plan.homes import homes

# Between the sizes of a test's small arrays and its large one.
_LOWERED_BOUND = 100
_MOST_ELEMENTS = 2_000_000


def draft_test(subject: Subject, recipe: Recipe, near: str = "") -> Draft | None:
    """The test goes in the file `near` if that is of the right kind."""
    scope, store = subject.scope, recipe.store
    on_gpu = recipe.needs_cards
    if near and store.startswith("device"):
        on_gpu |= any(cell.file == near for cell in homes(scope, store, on_gpu=True, near=near))
    stem = "test_kvstore_values"
    if recipe.is_distributed:
        word = store.replace("+", "_")
        what = recipe.name.removeprefix("test_").removesuffix(word)
        stem = f"dist_{word.removeprefix('dist_')}_{what}kvstore"
    destination = Destination(scope, store, stem, on_gpu=on_gpu, near=near)
    style = _with_sizes(subject, destination.style, recipe.stores)
    style = replace(style, gpu_count=_gpu_count(subject) if on_gpu else "")
    name = destination.free_name(recipe.name)
    return destination.draft(name, recipe.write(style).replace(recipe.name, name, 1))


def draft_script(subject: Subject, recipes: Sequence[Recipe]) -> Draft | None:
    """One new script with all these distributed tests, and a cell for each type of store."""
    destination = Destination(subject.scope, recipes[0].store, "dist_values_kvstore")
    stores = [store for recipe in recipes for store in recipe.stores]
    style = replace(_with_sizes(subject, destination.style, stores), shares_store=True)
    ordered = sorted(recipes, key=lambda recipe: list(Topic).index(recipe.topic))
    source = "\n\n".join(recipe.write(style) for recipe in ordered)
    return destination.draft(ordered[0].name, source, main_block(ordered, style))


def _with_sizes(subject: Subject, style: Style, stores: Sequence[str]) -> Style:
    """With the variables to set, as this commit names them, and a shape past the bounds.

    The commit's own bound is what users meet, so it stays unless an array past it is costly.
    """
    kinds = {store_table(subject.scope)[store].bound for store in stores}
    bounds = [subject.head.resolver.native.size_bound(kind) for kind in sorted(kinds)]
    if all(_LOWERED_BOUND <= bound.default <= _MOST_ELEMENTS for bound in bounds):
        # Odd, so that it does not split evenly over threads or servers.
        side = (math.isqrt(max(bound.default for bound in bounds)) + 1) | 1
        return replace(style, large=(side, side + 2))
    lowered = {bound.variable: str(_LOWERED_BOUND) for bound in bounds}
    return replace(style, settings=lowered)


def _gpu_count(subject: Subject) -> str:
    if not subject.scope.contains_mxnet:
        return GPU_COUNT_BY_FILE["context.py"]
    for name, call in GPU_COUNT_BY_FILE.items():
        if defines(subject.change.head.read(f"{subject.config.paths.package}/{name}"), "num_gpus"):
            return call
    return "len(mx.test_utils.list_gpus())"
