import pytest

from checks.verdict.conclude import Verdict

USERS = {
    "default_store.py": "from mxnet import gluon as g\ng.Trainer({}, 'sgd')\n",
    "starred.py": "from mxnet.gluon import *\nTrainer({}, 'sgd')\n",
    "symbolic.py": "import mxnet\nmxnet.mod.BucketingModule(None)\n",
    "optional.py": "import pytest\nlib = pytest.importorskip('mxnet')\nlib.kv.create()\n",
    "ring.py": "import horovod.mxnet as hvd\nhvd.DistributedTrainer({}, 'sgd')\n",
    "handed_one.py": "import mxnet\ndef sync(table):\n    table.pushpull(0, 1)\n",
    "ranked.py": "import mxnet\ndef is_first(table):\n    return table.rank == 0\n",
    "through_helper.py": "from app import make\nmake().push(0, 1)\n",
    "app/through_alias.py": "from .compat import mx\nmx.gluon.Trainer({}, 'sgd')\n",
    "old.py": "import mxnet as mx\nprint mx.kv.create().rank\n",
}
OTHERS = {
    "kvstore.py": "import mxnet as mx\nclass KVStore:\n    def push(self):\n        mx.cpu()\n",
    "mpi.py": "import mxnet, mpi\nprint(mpi.rank())\n",
    "client.py": "import kvstore\nkv = kvstore.KVStore()\nkv.push()\n",
    "tests/test_kvstore.py": "import kvstore\ndef test_it():\n    kvstore.KVStore().push()\n",
    "other_library.py": "import mxnet\nfrom torch import nn\nfrom lit import Trainer\nnn.Module\n",
    "src/kvstore/table.cc": "int size;\n",
}
LIBRARY = {
    "app/__init__.py": "from .stores import make\n",
    "app/stores.py": "import mxnet as mx\ndef make():\n    return mx.kv.create()\n",
    "app/compat.py": "import mxnet as mx\n",
}


def test_scope_follows_use_and_not_the_word(empty):
    empty.extend_main(LIBRARY)
    scope = empty.scope(USERS | OTHERS)
    assert {file.path for file in scope.python} == set(USERS)
    assert not empty.static_report(empty.propose(OTHERS)).applicable


def test_patterns_that_the_project_sets_are_believed(empty):
    settings = '[paths]\nimplementation = ["/src/"]\n[tests]\nunit = ["/tests/"]\n'
    empty.extend_main({".kvbot.toml": settings})
    scope = empty.scope(OTHERS)
    in_scope = [file.path for file in (*scope.implementation, *scope.python)]
    assert in_scope == ["src/kvstore/table.cc", "tests/test_kvstore.py"]


MISSPELT = '# Trains.\nfrom mxnet import gluon\ngluon.Trainer({}, "sgd", {}, "dsit_sync")\n'
SAVED = {
    "example/plain.py": MISSPELT,
    "example/returns.py": MISSPELT.replace("\n", "\r"),
    "example/named.py": "# Makes one.\rimport mxnet as mx\rmx.kv.create('dsit_sync')\r",
    "example/handed.py": "# Syncs.\rimport mxnet\rdef sync(kv):\r    kv.pushpull(0, 1, no=1)\r",
    "tests/test_net.py": MISSPELT,
}


@pytest.mark.parametrize("repository", ["sample", "empty"])
def test_the_same_files_are_read_in_mxnet_and_in_a_project(request, repository):
    repo = request.getfixturevalue(repository)
    repo.extend_main({"README.md": ""})
    assert {f.path for f in repo.findings(SAVED) if f.level == "error"} == set(SAVED)


def test_mxnets_own_package_is_read_by_its_relative_imports(sample):
    text = "from .trainer import Trainer\nTrainer({}, 'sgd', {}, 'dsit_sync')\n"
    [finding] = sample.findings({"python/mxnet/gluon/coach.py": text})
    assert (finding.rule, finding.line) == ("store-type", 2)


def test_sound_training_in_mxnet_makes_no_review_apply(sample):
    files = {"example/train.py": MISSPELT.replace("dsit", "dist")}
    assert [file.path for file in sample.scope(files).python] == list(files)
    assert sample.static_report(sample.propose(files)).verdict is Verdict.NOT_APPLICABLE


GENERAL_TESTS = """\
from mxnet import gluon
WHERE = "local"
def test_sum():
    assert 1 + 1
def test_training():
    assert gluon.Trainer({}, "sgd", {}, WHERE)
"""


@pytest.mark.parametrize(
    ("old", "new", "is_read"),
    [
        ("1 + 1", "2 + 2", False),
        ("def test_sum", "def test_new():\n    assert 1\n\ndef test_sum", False),
        ('"sgd"', '"adam"', True),
        ('"local"', '"loacl"', True),
    ],
)
def test_general_tests_of_mxnet_are_read_if_the_edit_may_reach_a_store(sample, old, new, is_read):
    sample.extend_main({"tests/test_net.py": GENERAL_TESTS})
    scope = sample.scope({"tests/test_net.py": GENERAL_TESTS.replace(old, new)})
    assert (bool(scope.python), scope.touches_kvstore) == (is_read, False)
