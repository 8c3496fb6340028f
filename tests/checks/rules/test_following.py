"""How far a program is followed, and where the walk must admit that it does not know."""

import pytest

from bot.demo.repository import KVSTORE
from checks.verdict.conclude import Verdict
from tests.support import faults
from tests.support.marked import assert_marked_lines

PREAMBLE = (
    faults.PREAMBLE + "import sys, elsewhere, pytest\nx = mx.nd.ones(2)\nflag = sys.argv[1]\n"
)


def check(repo, *programs, **files):
    assert_marked_lines(repo, "api", *programs, preamble=PREAMBLE, **files)


def test_what_may_not_happen_is_not_reported(sample):
    check(
        sample,
        """
        kv = mx.kv.create()
        if flag:
            kv.init(0, x)
        if not flag:
            kv.init(0, x)
        kv.push(0, x)
        for step in range(500):
            if step == 0:
                kv.init(1, x)
            kv.push(1, x)
        start = int(flag)
        for step in range(start, 500):
            if step > start:
                kv.push(2, x)
            else:
                kv.init(2, x)
        for step in range(500):
            if step > 100:
                kv.push(3, x)
            if step == 100:
                kv.init(3, x)
        seen = set()
        for name in elsewhere.names():
            if name not in seen:
                kv.init(4, x)
                seen.add(name)
        """,
        """
        import functools
        kv, other, third = mx.kv.create(), mx.kv.create(), mx.kv.create()
        @functools.lru_cache
        def prepare():
            kv.init(0, x)
        prepare()
        prepare()
        kv.push(0, x)
        elsewhere.later(lambda: other.init(0, x))
        other.push(0, x)
        elsewhere.prepare({"stores": [third]})
        third.push(0, x)
        with pytest.raises(mx.MXNetError):
            mx.kv.create().push(0, x)
        """,
        """
        kind = "dist_sync" if flag else "local"
        kv = mx.kv.create(kind)
        if flag:
            kv.set_gradient_compression({"type": "2bit"})
        name = "off" if flag else "device"
        if name != "off":
            mx.kv.create(name)
        mx.kv.create("devcie" if flag else "local")  # -> store-type
        """,
        """
        kv = mx.kv.create("dist_sync")
        def share(value):
            kv.init(0, value)
        if kv.rank == 0:
            share(x)
        else:
            share(x * 0)
        for turn in range(100):
            if turn % 2 == kv.rank:
                kv.push(0, x)
        if kv.rank == 0:
            kv.push(0, x)
        else:
            elsewhere.push_for(kv)
        """,
        """
        net = network(ONE)
        trainer = gluon.Trainer(net.collect_params(), "sgd", kvstore="dist_sync")
        for epoch in range(int(flag), 90):
            trainer.set_learning_rate(0.1)
            for batch in elsewhere.batches():
                learn(net, ONE)
                trainer.step(8)
        """,
    )


def test_faults_are_followed_through_calls_classes_and_modules(sample):
    helper = "import mxnet as mx\ndef fill(store):\n    store.init(0, mx.nd.ones(1))\n"
    check(
        sample,
        """
        from filling import fill
        kv = mx.kv.create()
        fill(kv)
        fill(kv)  # -> key-misuse
        """,
        """
        class Base:
            def __init__(self, kind):
                self.store = mx.kv.create(kind)
            @property
            def is_first(self):
                return self.store.rank == 0
        class Job(Base):
            def __init__(self):
                super().__init__("dist_sync")
            def start(self):
                if not self.is_first:
                    return
                self.store.init(0, x)  # -> rank-mismatch
        """,
        """
        def train(net, batches, epochs, decay_at, store="dist_device_sync"):
            trainer = gluon.Trainer(net.collect_params(), "sgd", kvstore=store)
            try:
                for epoch in range(epochs):
                    if epoch in decay_at:
                        trainer.set_learning_rate(trainer.learning_rate / 10)  # -> lost-change
                    for batch in batches:
                        net(batch).backward()
                        trainer.step(8)
            except KeyboardInterrupt:
                pass
        """,
        """
        class Sign(mx.optimizer.Optimizer):
            pass
        module = linear(ONE)
        module.init_optimizer("dist_sync", Sign())  # -> optimizer-misuse
        """,
        """
        os.environ["MXNET_UPDATE_ON_KVSTORE"] = "0"
        module = linear(ONE)
        module.init_optimizer("dist_sync")
        module.save_optimizer_states("states")
        """,
        """
        module = linear(TWO)
        module.init_optimizer("device")
        arguments, auxiliary = module.get_params()
        module.set_params(arguments, auxiliary)
        advance(module)
        """,
        **{"example/filling.py": helper},
    )


def test_loop_that_is_empty_for_one_call(sample):
    assert_marked_lines(
        sample,
        "hygiene",
        """
        def test_pull():
            kv = mx.kv.create()
            def check(first, last):
                for key in range(first, last):
                    assert kv.rank < key
            def check_all(more):
                assert kv.rank == 0
                for key in range(more):
                    assert kv.rank <= key
            check(1, 3)
            check(3, 3)  # -> empty-loop
            check_all(0)
            check_all(2)
        """,
        folder="tests/python/unittest/test_",
    )


@pytest.mark.parametrize(("first", "is_run"), [(2, True), (3, False)])
def test_new_operation_that_only_an_empty_loop_calls_is_untested(sample, first, is_run):
    source = sample.read("main", KVSTORE)
    sample.extend_main({KVSTORE: source.replace("def row_sparse_pull(", "def _sparse_pull(")})
    sample.extend_main({"tests/test_kvstore_b.py": "def test_row_sparse_pull():\n    pass\n"})
    test = f"""
        import mxnet as mx
        def check(kv, first, is_sparse):
            for key in range(first, 3):
                if is_sparse:
                    kv.row_sparse_pull(key)
                assert kv.rank == 0
        def test_both():
            check(mx.kv.create(), 0, False)
            check(mx.kv.create(), {first}, True)
    """
    found = sample.findings({KVSTORE: source, "tests/test_kvstore_a.py": test}, "untested-feature")
    assert ["`row_sparse_pull`" in finding.message for finding in found] == [True] * (not is_run)


def test_attribute_that_is_only_annotated(sample):
    check(
        sample,
        """
        import dataclasses, unittest
        class Registry:
            known_stores: dict
            given_later: dict
            def add(self, name):
                self.given_later = {}
                Registry.known_stores[name] = self.given_later  # -> missing-attribute
        @dataclasses.dataclass
        class Settings:
            store_kind: str
            def make(self):
                return mx.kv.create(self.store_kind)
        class Case(unittest.TestCase):
            shapes: [1, 10]
            devices: list
            longMessage: bool
            def test_push(self):
                shapes = sorted(self.shapes)  # -> missing-attribute
                mx.kv.create().init(shapes, [self.devices, self.longMessage])
        class OnOneDevice(Case):
            devices = [mx.cpu()]
        """,
    )


def test_walk_that_would_not_end_stops_and_says_so(sample):
    doubling = "".join(f"def f{n}():\n" + f"    f{n + 1}()\n" * 8 for n in range(10))
    text = f"import mxnet as mx\n{doubling}def f10():\n    mx.kv.create()\nf0()\n"
    report = sample.static_report(sample.propose({"kvstore_calls.py": text}))
    [gap] = report.gaps
    assert gap.text.startswith("`kvstore_calls.py` was not read: following it takes over 109,")
    assert report.verdict is Verdict.INCOMPLETE


def test_what_a_tree_has_made_its_own_is_not_judged_as_upstreams(sample):
    trainer = "python/mxnet/gluon/trainer.py"
    own = sample.read("main", KVSTORE).replace(
        "def broadcast(self, key, value, out, priority=0):",
        "def broadcast(self, key, values, root):",
    )
    option = sample.read("main", trainer).replace(
        "update_on_kvstore=None):", "update_on_kvstore=None, local_steps=0):"
    )
    sample.extend_main({KVSTORE: own, trainer: option})
    check(
        sample,
        """
        kv = mx.kv.create()
        kv.init(0, x)
        kv.broadcast(0, x, 0)
        """,
        """
        net = mx.gluon.nn.Dense(1, in_units=2)
        net.initialize()
        options = {"kvstore": "dist_async", "update_on_kvstore": False}
        mx.gluon.Trainer(net.collect_params(), "sgd", **options, local_steps=4).step(1)
        """,
    )
