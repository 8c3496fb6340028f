"""The training cells. `benchmarks/real_bugs.py` tries many more faults."""

from collections import Counter
from dataclasses import asdict
from unittest.mock import Mock

import pytest

from checks.model.results import Cause
from checks.mxnet.stores import BUILT_IN
from checks.payload.conformance.training.recipe import Interface
from checks.payload.conformance.training.recipes import recipes
from checks.payload.conformance.training.sharing import SharedStore
from checks.payload.stores import Stores
from checks.plan.planner import Hardware
from checks.review.testing import plan
from checks.verdict.conclude import Verdict

STORES = Stores.parse([asdict(kind) for kind in BUILT_IN], [])
TRAINER = "python/mxnet/gluon/trainer.py"
OPTIMIZER = "python/mxnet/optimizer/optimizer.py"
CELLS = {f"conformance/training/{store}" for store in ("local", "dist_sync", "dist_async")}


def edited(sample, path, old, new):
    text = sample.read("main", path)
    assert old in text
    return {path: text.replace(old, new, 1)}


@pytest.mark.parametrize("store", ["local", "dist_sync", "dist_device_sync", "dist_async"])
def test_each_recipe_has_a_name_of_its_own(store):
    stores = [STORES[store], STORES["device"]][: 1 + (store == "local")]
    found = recipes(list(Interface), stores, 8, (1, 9))
    assert set(Counter(recipe.name for recipe in found).values()) == {1}


def test_servers_get_an_optimizer_only_after_the_recipes_that_need_none():
    found = recipes([Interface.TRAINER, Interface.MODULE], [STORES["dist_sync"]], 8, (1, 9))
    may_update = [recipe.spread.store_updates is not False for recipe in found]
    assert may_update == sorted(may_update) and set(may_update) == {False, True}


@pytest.mark.parametrize(
    ("calls", "waits"),
    [(["broadcast"], 1), (["init", "pull"], 1), (["init", "push", "pull", "pull"], 0)],
)
def test_first_weights_arrive_before_the_first_push(calls, waits):
    mx = Mock()
    store = SharedStore(mx, "dist_sync", Mock()).store
    for call in calls:
        getattr(store, call)(0)
    assert mx.nd.waitall.call_count == waits


@pytest.mark.parametrize("path", [TRAINER, OPTIMIZER, "python/mxnet/lr_scheduler.py"])
def test_code_of_training_selects_the_training_cells(sample, path):
    sample.extend_main({".kvbot.toml": ""})
    scope = sample.scope({path: sample.read("main", path) + "\n\ndef _unused():\n    pass\n"})
    report = sample.static_report("change")
    assert {cell.id for cell in plan(scope, report, (), Hardware()).runnable} >= CELLS


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
def test_harmless_change_passes(sample):
    report = sample.run(sample.harmless_change(), *CELLS)
    assert report.verdict is Verdict.PASSED, report.cells


@pytest.mark.long
@pytest.mark.usefixtures("sandbox")
@pytest.mark.recorded
def test_optimizer_that_reaches_the_servers_before_the_batch_size_is_blamed(sample):
    rescaling = "        rescale_grad = self._scale / batch_size\n"
    too_early = "        self._kv_initialized or self._init_kvstore()\n"
    early = edited(sample, TRAINER, rescaling, too_early + rescaling)
    [cell] = sample.run(early, "conformance/training/dist_sync").cells
    assert cell.cause is Cause.NEW
    assert all(failure.test.startswith("Trainer: ") for failure in cell.failures)
