"""Names, attributes and signatures, against MXNet's real Python."""

from bot.demo.repository import KVSTORE
from tests.support.marked import assert_marked_lines


def test_stores_are_followed(sample):
    assert_marked_lines(
        sample,
        "api",
        """
        from mxnet import kvstore as stores
        from mxnet.kvstore import *

        def make():
            return stores.create("device"), 1

        class Model:
            def __init__(self):
                self.store = None
                self.store = create()

            def step(self):
                self.store.flush()  # -> missing-attribute
                self.stpe()  # -> missing-attribute
                self.step(1)  # -> argument-count

        def helper(given):
            given.push(0, mx.nd.ones(1), prio=1)  # -> unknown-keyword

        def untyped(kvstore, other):
            kvstore.reset_all()  # -> missing-attribute
            kvstore.lower(), kvstore.rank, other.anything(x=1)

        first, _ = make()
        alias = first
        helper(alias)
        alias.num_workers()  # -> property-called
        alias.init(0, mx.nd.ones(1), value=2)  # -> argument-count
        for each in [create("local"), create("device")]:
            each.size  # -> missing-attribute
        mx.kv.create("teststore").push  # -> missing-attribute
        mx.nd.ones(1).tostyp("csr")  # -> missing-attribute
        mx.kv.craete()  # -> missing-attribute
        nowhere()  # -> undefined-name
        time.slepe(1)  # -> missing-attribute
        store, number, third = make()  # -> result-count
        from mxnet.ndarray import _nothing  # -> bad-import

        class Trainer(mx.gluon.Trainer):
            def __init__(self):
                super().__init__([], "sgd", kv_store="local")  # -> unknown-keyword
        """,
    )


def test_sound_code_is_left_alone(sample):
    assert_marked_lines(
        sample,
        "api",
        """
        from mxnet import *
        import functools, somebody_elses

        def current_context(device=False):
            return mx.current_context()

        def adds_an_argument(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                return function(1, *args, **kwargs)
            return wrapper

        @adds_an_argument
        def decorated(first):
            return first

        class Base:
            def run(self):
                return self.from_subclass

        class Child(Base):
            from_subclass = 1

        current_context(device=True), decorated()
        mx.nd.broadcast_add(1, 2, anything=3), mx.sym.FullyConnected, mx.nd.contrib.whatever
        mx.io.MNISTIter(image="x"), mx.np.random.rand, somebody_elses.kvstore.anything()
        kv = mx.kv.create()
        kv.init(*somebody_elses.arguments), kv.push(**somebody_elses.options)
        kv.note = 1
        print(kv.note)
        kv = somebody_elses.store()
        kv.anything()
        """,
        """
        for step in range(2):
            if step:
                print(carried)
            carried = mx.kv.create()
        """,
    )


def test_guards_and_deliberate_errors(sample):
    assert_marked_lines(
        sample,
        "api",
        """
        from mxnet.test_utils import assert_exception
        kv, out = mx.kv.create(os.environ["STORE"]), mx.nd.ones(1)
        if hasattr(kv, "barrier"):
            kv.barrier()
        if mx.__version__ >= "2":
            from mxnet import device
        try:
            from mxnet.kvstore import ring
            kv.pull(0, out, newer_option=1)
        except (ImportError, TypeError):
            pass
        with pytest.raises(TypeError):
            kv.push(0)
        with pytest.raises(mx.MXNetError):
            kv.pull(0, otu=out)  # -> unknown-keyword
        try:
            kv.row_sparse_pull(0, out, rowids=out)  # -> unknown-keyword
        except:
            pass
        else:
            assert False
        assert_exception(kv.pull, mx.MXNetError, 0, out, ignore_sprase=False)  # -> unknown-keyword
        unittest.TestCase().assertRaises(TypeError, kv.pull, 0, wrong=1)
        """,
    )


def test_repository_that_only_uses_mxnet_resolves_against_the_wheel(empty):
    program = """
        from project.stores import make
        make().pull(0, output=1)  # -> unknown-keyword
        make(1)  # -> argument-count
        from project.stores import absent  # -> bad-import
        import mxnet.nowhere  # -> bad-import
    """
    empty.extend_main(
        {
            "project/__init__.py": "",
            "project/stores.py": "import mxnet\ndef make():\n    return mxnet.kv.create()\n",
        }
    )
    assert_marked_lines(empty, "api", program)


def test_callers_left_behind_are_reported_on_untouched_lines(sample):
    sample.extend_main(
        {"tests/shared.py": "VALUE = 1\n", "tests/test_kvstore_a.py": "import shared\n"}
    )
    model = sample.read("main", "python/mxnet/model.py")
    renamed = sample.read("main", KVSTORE).replace("def row_sparse_pull(", "def sparse_pull(")
    findings = sample.findings(
        {
            "python/mxnet/model.py": model.replace(
                "def _create_kvstore(", "def _create_kvstore(extra, "
            ),
            KVSTORE: renamed,
            "tests/shared.py": None,
        },
        *("argument-count", "missing-attribute", "bad-import"),
    )
    assert {(f.rule, f.path) for f in findings if not f.in_diff} >= {
        ("argument-count", "python/mxnet/gluon/trainer.py"),
        ("argument-count", "python/mxnet/module/module.py"),
        ("missing-attribute", "python/mxnet/gluon/trainer.py"),
        ("bad-import", "tests/test_kvstore_a.py"),
    }


def test_old_fault_is_not_reported_when_moved_but_a_second_one_is(sample):
    fault = "    mx.kv.create(kind='local')\n"
    rest = "".join(f"NUMBER_{n} = {n}\n" for n in range(20))
    sample.extend_main({"example/old.py": f"import mxnet as mx\n{rest}def first():\n{fault}"})
    moved = f"import mxnet as mx\ndef renamed():\n{fault}{rest}"
    assert sample.findings({"example/old.py": None, "example/new.py": moved}) == []
    grown = sample.read("main", "example/old.py") + f"def second():\n{fault}"
    assert [finding.line for finding in sample.findings({"example/old.py": grown})] == [25]


def test_header_that_changes_leaves_its_python_caller_behind(sample):
    header = "include/mxnet/c_api.h"
    sample.extend_main({header: "MXNET_DLL int MXKVStoreBarrier(KVStoreHandle handle);\n"})
    edited = "MXNET_DLL int MXKVStoreBarrier(KVStoreHandle handle,\n  int group /* a, b */);\n"
    [finding] = sample.findings({header: edited}, "entry-point")
    assert (finding.path, finding.in_diff) == (KVSTORE, False)
    assert "takes 2 arguments and gets 1" in finding.message
