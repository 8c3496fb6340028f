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
