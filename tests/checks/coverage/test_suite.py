"""The broad tests of `kvbot coverage --apply`: which are owed, their style, and their script."""

import ast
from dataclasses import replace

import pytest

from bot.demo.repository import KVSTORE, UNIT_TESTS
from checks.coverage.catalogue import Catalogue
from checks.coverage.generation.drafts import draft_script, draft_test
from checks.coverage.generation.placement import with_test
from checks.coverage.generation.recipes import Recipe, Topic
from checks.coverage.generation.suite import OwedTest, owed_tests
from checks.coverage.generation.suite_proving import proven_tests
from checks.coverage.trials import Trials
from checks.host.machine import Host
from checks.model.behaviours import (
    Behaviour,
    CoverageMap,
    CoverageState,
    Data,
    Family,
    MapEntry,
    Proof,
    Trait,
    TraitEntry,
    Variation,
)
from checks.plan.planner import Hardware
from checks.run.rig import TestRig
from checks.sandbox.bubblewrap import find_sandbox
from tests.support.sample import CACHE

CHECKED, EXERCISED, MISSING, UNMEASURED = CoverageState
LOADED = Variation(Trait.LOADED_STATE, Family.ONE_PROCESS)
REMOTE_TRAINER = Variation(Trait.TRAINER, Family.DISTRIBUTED)
LARGE_ASYNC = Behaviour("push", "dist_async", Data.LARGE)
WITH_NOSE = """\
import mxnet as mx
import numpy as np
from mxnet.test_utils import assert_almost_equal, environment
from common import with_seed
"""
WITH_PYTEST = "import pytest\nimport mxnet as mx\n"
LISTING = "def test_a():\n    pass\nif __name__ == '__main__':\n    test_a()\n"


def map_of(catalogue, states, otherwise=CHECKED):
    return CoverageMap(
        tuple(
            MapEntry(b.operation, b.store, b.data, states.get(b, otherwise))
            for b in catalogue.behaviours
        ),
        traits=tuple(
            TraitEntry(v.trait, v.family, states.get(v, otherwise)) for v in catalogue.variations
        ),
    )


def test_what_a_map_owes(sample):
    subject = sample.subject({})
    catalogue = Catalogue(subject, subject.head)

    def owed(states):
        found = owed_tests(map_of(catalogue, states), catalogue)
        return {test.recipe.name: list(test.targets) for test in found}

    assert owed({}) == {}
    assert owed({LOADED: EXERCISED, REMOTE_TRAINER: UNMEASURED}) == {
        "test_optimizer_values": [LOADED]
    }
    assert owed({LARGE_ASYNC: MISSING, REMOTE_TRAINER: UNMEASURED}) == {
        "test_workers": [],
        "test_dense_values_dist_async": [LARGE_ASYNC],
        "test_trainer_values": [REMOTE_TRAINER],
    }
    assert owed({Behaviour("pushpull", "teststore", Data.LARGE): MISSING}) == {}
    assert owed({Behaviour("pushpull", "horovod", Data.SMALL): MISSING}) == {}


def test_the_tests_for_a_commit_with_none_take_every_trait_and_break_no_rule(sample):
    subject = sample.subject({})
    catalogue = Catalogue(subject, subject.head)
    owed = owed_tests(map_of(catalogue, {}, MISSING), catalogue)
    recipes = [test.recipe for test in owed]

    script = draft_script(subject, [recipe for recipe in recipes if recipe.is_distributed])
    written = {}
    for draft in (script, *(draft_test(subject, r) for r in recipes if not r.is_distributed)):
        path = draft.test.path
        written[path] = with_test(written.get(path, draft.content), draft.test)

    assert set(catalogue.variations) <= {target for test in owed for target in test.targets}
    kinds = {cell.id.rpartition("/")[2] for cell in script.cells}
    assert kinds == {"dist_sync", "dist_device_sync", "dist_async", "p3"}
    assert [finding.message for finding in sample.findings(written)] == []


@pytest.mark.parametrize(
    ("file", "used", "unused"),
    [
        (WITH_NOSE, ["@with_seed()", " assert_almost_equal(", "np.random.randint"], ["import"]),
        (WITH_PYTEST, ["@pytest.mark.parametrize", "import numpy as np"], ["with_seed"]),
        (WITH_PYTEST + LISTING, ["for dtype, shape", "local():"], ["pytest"]),
        ("from numpy.testing import assert_almost_equal\n", ["mx.test_utils.assert_"], []),
    ],
)
def test_a_test_follows_its_file(sample, file, used, unused):
    draft = draft_test(sample.subject({UNIT_TESTS: file}), Recipe("local", "push", False))

    source = draft.test.source
    assert [type(node) for node in ast.parse(source).body] == [ast.FunctionDef]
    assert [text for text in (*used, *unused) if text in source] == used


@pytest.mark.parametrize(
    ("bound", "expected"),
    [(10_000, "(101, 103)"), (10**9, "environment({'MXNET_KVSTORE_BIGARRAY_BOUND': '100'})")],
)
def test_a_large_array_is_past_the_bound_of_the_commit_unless_that_is_costly(
    sample, bound, expected
):
    read = f'bound_ = dmlc::GetEnv("MXNET_KVSTORE_BIGARRAY_BOUND", {bound});\n'
    subject = sample.subject({"src/kvstore/kvstore.cc": "", "src/kvstore/comm.h": read})

    source = draft_test(subject, Recipe("local", "push", False)).test.source

    assert expected in source.replace('"', "'")


@pytest.mark.long
@pytest.mark.recorded
def test_a_test_that_fails_is_left_out_of_the_script(sample):
    text = sample.read("main", KVSTORE)
    broken = text.replace("ckeys, cvals = _ctype_dict(compression_params)", "return")
    subject, said = sample.subject({KVSTORE: broken}), []
    catalogue = Catalogue(subject, subject.head)
    recipes = (test.recipe for test in owed_tests(map_of(catalogue, {}, MISSING), catalogue))
    owed = [
        OwedTest(
            replace(recipe, more_stores=()), [REMOTE_TRAINER] * (recipe.topic is Topic.TRAINER)
        )
        for recipe in recipes
        if recipe.store.startswith("dist_sync") and recipe.topic is not Topic.WORKERS
    ]
    host = Host(CACHE, lambda: find_sandbox([], required=False), progress=said.append)

    with TestRig(subject.scope, host) as rig:
        [script] = proven_tests(subject, Hardware(), Trials(rig), owed)

    assert script.proof is Proof.VERIFIED
    assert script.source.count("\ndef test_") == 3 and "compression" not in script.source
    assert any(line.startswith("test_compression_values is withheld") for line in said)
