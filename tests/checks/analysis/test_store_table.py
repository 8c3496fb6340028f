"""The rows that a fork's tree and configuration add, and what follows from each."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.analysis.cpp.syntax import CppFile
from checks.analysis.store_table import _native_stores, store_table
from checks.coverage.catalogue import Catalogue
from checks.coverage.generation.drafts import draft_test
from checks.coverage.generation.recipes import Recipe
from checks.model.behaviours import Behaviour, Data
from checks.model.errors import InputError
from checks.plan.homes import home_for_source
from checks.plan.planner import Hardware, plan_cells
from tests.support.fork import STORE, make_fork

FACTORY, BACKEND = "src/kvstore/kvstore.cc", "python/mxnet/kvstore/own.py"
COMPRESSION = "src/kvstore/gradient_compression.cc"
CREATE = """
KVStore* KVStore::Create(const char *type_name) {
  auto van = dmlc::GetEnv("VAN", std::string("zmq"));
  if (has("dist")) {
    if (van == "rdma") return new RdmaDist();
    if (has("_ring")) return new kvstore::KVStoreRing();
    return new KVStoreDist(has("device"));
  } else if (has("graph")) {
    return new bridge::KVStoreGraph();
  }
  return new KVStoreLocal();
}
"""
SET_PARAMS = 'void Set() { if (params.type == "2bit") A(); else if (params.type == "topk") B(); }'


def scope_of(empty, files, settings=""):
    package = {"python/mxnet/__init__.py": "", "python/mxnet/kvstore/kvstore.py": ""}
    empty.extend_main({**package, **files, ".kvbot.toml": settings})
    return empty.scope({"python/mxnet/kvstore/kvstore.py": "x = 1\n"})


def test_stores_and_compressions_are_found_in_the_cpp(empty):
    table = store_table(scope_of(empty, {FACTORY: CREATE, COMPRESSION: SET_PARAMS}))

    assert [(k.name, k.create, k.launch, k.classes[0]) for k in table.own] == [
        ("ring", "dist_sync_ring", "servers", "KVStoreRing"),
        ("graph", "graph", "", "KVStoreGraph"),
    ]
    assert [compression.name for compression in table.compressions] == ["topk"]


@given(st.lists(st.sampled_from([*CREATE.split(), '"\\xff"', '"_"', '""', "\n#if A\n"])))
def test_any_factory_can_be_read(tokens):
    kinds = _native_stores(CppFile(" ".join(tokens).encode()))
    assert all(kind.name in kind.create for kind in kinds)


@pytest.mark.parametrize(
    ("start", "workers", "launch"),
    [
        ("inner = 'dist_sync'\n", "1", ""),
        ("", "self._size", ""),
        ("inner = 'dist_sync'\n", "self._size", "servers"),
        ("from mpi4py import MPI\n", "size()", "mpi"),
    ],
)
def test_a_backend_that_counts_its_workers_gets_several(empty, start, workers, launch):
    text = f"{start}@Base.register\nclass Own(Base):\n  def num_workers(self): return {workers}\n"
    scope = scope_of(empty, {BACKEND: text})

    cells = {cell.id: cell for cell in plan_cells(scope, Hardware()).runnable}

    assert store_table(scope)["own"].launch == launch
    assert cells["conformance/training/own"].workers == (2 if launch else 0)
    assert cells["conformance/training/own"].uses_mpi == (launch == "mpi")


@pytest.mark.parametrize(("settings", "is_run"), [("", False), ('build.command = "make"', True)])
def test_what_only_the_forks_cpp_has_is_not_run_on_a_wheel(empty, settings, is_run):
    scope = scope_of(empty, {FACTORY: CREATE, COMPRESSION: SET_PARAMS}, settings)

    choices = {choice.id: choice for choice in plan_cells(scope, Hardware()).choices}

    for name in ("conformance/graph", "conformance/compression/topk/device"):
        assert choices[name].selected == is_run
        assert ("the wheel's library lacks" in choices[name].reason) != is_run


def test_a_store_that_a_wheel_would_take_for_a_usual_one_needs_a_build(empty):
    settings = """
        stores.named = { create = "dist_sync_allreduce" }
        stores.native = { create = "device", environment = { IN_CPP = 1 } }
        stores.python = { create = "device", environment = { IN_PYTHON = 1 } }
    """
    table = store_table(scope_of(empty, {BACKEND: "getenv('IN_PYTHON')\n"}, settings))

    assert [kind.name for kind in table.own if kind.needs_build] == ["named", "native"]


def test_a_configured_store_has_a_row_in_the_map_and_a_test_with_its_launch(sample):
    make_fork(sample)
    subject = sample.subject(sample.harmless_change())
    catalogue, pushing = Catalogue(subject, subject.head), Behaviour("push", "relay", Data.SMALL)

    draft = draft_test(subject, Recipe.for_behaviour(pushing, catalogue.stores))

    assert pushing in catalogue.behaviours
    assert 'mx.kv.create("relay")' in draft.test.source
    assert [cell.launch.name for cell in draft.cells] == ["star"]
    assert home_for_source(subject.scope, STORE) is None


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ('[cells."conformance/ngraph"]\nworkers = 3', "matches no cell"),
        ('[cells."bench/locl"]\nenabled = false', "Did you mean `bench/local`"),
        ('[cells."test_kvstore"]\nworkers = 3', "An id starts with"),
        ('[cells."conformance/local"]\nargs = ["-x"]', "own cells ignore"),
        ('[cells."dist/a"]\ncommand = "a"\nfile = "a.py"', "leave out `file`"),
        ('[cells."dist/a"]\nlaunch = "server"', "Did you mean `servers`"),
        ('[cells."conformance/local"]\nworkers = 3', "runs in one process"),
        ('[stores.a]\ncreate = "dist_sync"', "is a built-in store"),
        ("[launches.a]\nroles.b.tests = true", "is used by no store or cell"),
        ("[stores.local]", "is built in"),
        ("[stores]\nlaunch = 'mpi'", "holds tables"),
        ('[stores."a/b"]', "small letters"),
        ('[stores.a]\noffers = ["pull"]', 'Use `"push"`'),
        ("[stores.a]\nsynchronous = false", 'must offer "optimizer"'),
        ('[compressions.a]\nstores = ["devce"]', "Did you mean `device`"),
        ("[launches.a]\nroles.hub = {}", "needs a role with `tests = true`"),
        ("[launches.a]\nroles = { worker = {}, b = { tests = true } }", "or another name"),
        ("[launches.a]\nroles.b = { cont = 2 }", "Did you mean `count`"),
    ],
)
def test_a_setting_that_would_change_nothing_is_an_error(empty, settings, said):
    with pytest.raises(InputError, match=said):
        scope_of(empty, {}, settings)


def test_a_change_may_not_remove_a_store_that_the_settings_name(empty):
    scope_of(empty, {FACTORY: CREATE}, '[cells."conformance/graph"]\ntimeout_seconds = 5')

    found = empty.findings({FACTORY: CREATE.replace("graph", "other")}, "bad-configuration")

    assert len(found) == 1
    assert "matches no cell" in found[0].message
