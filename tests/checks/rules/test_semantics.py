"""Misuse that Python accepts and kvstore does not."""

from tests.support import faults
from tests.support.marked import PREAMBLE, assert_marked_lines

ARRAYS = (
    PREAMBLE
    + 'dense = mx.nd.ones((3, 2))\nrows = dense.tostype("row_sparse")\nids = mx.nd.array([1])\n'
)


def check(repo, *programs):
    assert_marked_lines(repo, "api", *programs, preamble=ARRAYS)


def test_store_types(sample):
    check(
        sample,
        """
        mx.kv.create("devce")  # -> store-type
        mx.kv.create("dsit_sync")  # -> store-type
        mx.kv.create("dist-async")  # -> store-type
        mx.kv.create("dist_devcie_sync")  # -> store-type
        mx.kv.create(name="horovod")  # -> store-type
        mx.kv.create(None)  # -> store-type
        mx.gluon.Trainer([], "sgd", kvstore="loacl")  # -> store-type
        mx.gluon.Trainer([], "sgd", kvstore=None)
        for kind in ("DEVICE", "local_allreduce_cpu", "dist_sync_device", "nccl", "TestStore"):
            mx.kv.create(kind)
        """,
        """
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--kv-store")
        parser.add_argument("--checked")
        parser.add_argument("--sound", default="device")
        options = parser.parse_args()
        mx.kv.create(options.kv_store)  # -> store-type
        mx.kv.create(options.sound)
        if options.checked:
            mx.kv.create(options.checked)
        """,
        """
        @mx.kv.KVStoreBase.register
        class Ring(mx.kv.KVStoreBase):
            local_rank = 0
        print(mx.kv.create("ring").local_rank)
        """,
    )


def test_types_and_variables_come_from_the_commit(sample):
    sample.extend_main(
        {
            "src/kvstore/kvstore.cc": """
                if (has("mesh")) GetEnv("MXNET_KVSTORE_MESH", 0);  // MXNET_KVSTORE_OLD
            """,
            "src/kvstore/gradient_compression.cc": """
                DMLC_DECLARE_FIELD(type);
                if (params.type == "topk") Select();
            """,
        }
    )
    check(
        sample,
        """
        os.environ["MXNET_KVSTORE_MESH"] = ""
        os.environ["MXNET_KVSTORE_MESH"] = "true"  # -> store-variable
        os.environ.setdefault("MXNET_KVSTORE_OLD", "1")  # -> store-variable
        mx.kv.create("nccl")  # -> store-type
        kv = mx.kv.create("mesh_device")
        kv.set_gradient_compression({"type": "topk"})
        kv.set_gradient_compression({"type": "2bit"})  # -> compression-settings
        """,
    )


def test_keys(sample):
    check(
        sample,
        """
        def unknown():
            kv = mx.kv.create()
            kv.push("a", dense)  # -> key-misuse
            kv.init("a", dense)
            kv.pull("b", dense)  # -> key-misuse
            kv.pull("a", mx.nd.ones((3, 2)))

        def twice(flag):
            kv = mx.kv.create()
            kv.init([1, 2], [dense, dense])
            kv.broadcast(2, dense, dense)  # -> key-misuse
            kv.init(3, [dense, dense])  # -> key-misuse
            for _ in range(3):
                kv.init(4, dense)  # -> key-misuse
            if flag:
                kv.init(5, dense)
            else:
                kv.init(5, dense)
            for key in (6, 7):
                kv.init(key, dense)
            kv = mx.kv.create()
            kv.init(1, dense)

        def handed_on(prepare):
            kv = mx.kv.create()
            prepare(kv)
            kv.push("a", dense)

        def shapes():
            kv = mx.kv.create()
            kv.init(0, dense)
            kv.push(0, mx.nd.ones((4, 2)))
            kv.push(0, dense)
            kv.set_optimizer(mx.optimizer.SGD())
            kv.push(0, [dense * 2, dense])
            kv.push(0, mx.nd.ones((5, 2)))  # -> key-misuse

        def pulled_shape():
            kv = mx.kv.create()
            kv.init(0, dense)
            kv.pull(0, out=mx.nd.zeros((2, 3)))  # -> key-misuse
        """,
    )


def test_arguments_and_sparse_arrays(sample):
    check(
        sample,
        """
        def use(kv):
            kv.pull(0)  # -> store-argument
            kv.push(0.5, dense)  # -> store-argument
            kv.push(0, np.ones(2))  # -> store-argument
            kv.push(0, mx.nd.array(np.ones(2)))
            kv.push([0, 1], [dense])  # -> store-argument
            kv.row_sparse_pull(0, rows)  # -> store-argument
            kv.row_sparse_pull(0, rows, row_ids=[0, 1])  # -> store-argument
            kv.row_sparse_pull(0, [rows], row_ids=[ids])
            kv.set_optimizer(mx.optimizer.SGD)  # -> store-argument
            value = kv.pull(0, dense)  # -> none-result
            kv.pull(0, [mx.nd.sparse.zeros("row_sparse", (3, 2)) for _ in "ab"])  # -> sparse-misuse
            kv.pull(0, rows, ignore_sparse=False)
            native = mx.kv.create()
            native.init([0, 1], [rows, dense])
            native.pushpull(0, rows)  # -> sparse-misuse
            native.pushpull(1, dense)
            native.pushpull(0, rows, out=dense)
            kv.push(0, dense.tostype("csr"))  # -> sparse-misuse
            kv.row_sparse_pull(0, dense, row_ids=ids)  # -> sparse-misuse
            kv.row_sparse_pull(0, rows, row_ids=mx.nd.array([2**24 + 1]))  # -> sparse-misuse
            kv.row_sparse_pull(0, rows, row_ids=mx.nd.array([2**24 + 2]))
            kv.row_sparse_pull(0, rows, row_ids=mx.nd.array([2**24 + 1], dtype="int64"))
            with pytest.raises(AssertionError):
                kv.pull(0)
            return value.shape

        """,
    )


def test_compression(sample):
    check(
        sample,
        """
        kv = mx.kv.create("device")
        kv.init(0, dense)
        kv.push(0, rows)
        kv.set_gradient_compression({"type": "2bit", "threshold": 0.5})
        kv.set_gradient_compression(dict(type="1bit"))  # -> compression-settings
        kv.set_gradient_compression({"type": "2bit", "threshold": 0})  # -> compression-settings
        kv.set_gradient_compression({"threshold": 1})  # -> compression-settings
        mx.gluon.Trainer([], "sgd", compression_params={"typ": "2bit"})  # -> compression-settings
        kv.push(0, dense)
        kv.push(0, [rows, rows])  # -> compression-misuse
        kv.push(0, dense.astype("float16"))
        kv.push(0, [dense.astype("float16")] * 2)  # -> compression-misuse
        mx.kv.create().set_gradient_compression({"type": "2bit"})  # -> compression-misuse
        """,
    )


def test_distributed(sample):
    check(
        sample,
        """
        kv = mx.kv.create("dist_sync")
        rank = kv.rank
        for name in {"a", "b"}:
            kv.init(name, dense)  # -> rank-mismatch
        for name in sorted({"c", "d"}):
            kv.init(name, dense)
        for name in ["e", "f"] if rank else ["f", "e"]:
            kv.init(name, dense)  # -> rank-mismatch
        if rank == 0:
            kv.init("g", dense)
            kv.init("h", dense)
        else:
            kv.init("h", dense)  # -> rank-mismatch
            kv.init("g", dense)
        if rank == 0:
            kv.push("a", dense)  # -> rank-mismatch
            kv.pull("a", dense)
        kv.save_optimizer_states("states")  # -> optimizer-misuse
        """,
        """
        kv = mx.kv.create("dist_async")
        kv.init(0, dense)
        kv.push(0, dense)  # -> optimizer-misuse
        """,
        """
        kv = mx.kv.create("dist_async")
        kv.set_optimizer(mx.optimizer.SGD())
        os.environ["MXNET_KVSTORE_BIGARRAY_BOUND"] = "10"  # -> store-variable
        kv.init(0, dense)
        if kv.rank == 0:
            kv.push(0, dense)
        """,
        """
        os.environ["DMLC_PS_VAN_TYPE"] = "p3"
        os.environ["MXNET_KVSTORE_TREE_ARRAY_BOUND"] = "1"
        os.environ["MXNET_KVSTORE_GPUARRAY_BOUND"] = "1"  # -> store-variable
        mx.kv.create("dist_sync").set_optimizer(mx.optimizer.SGD())  # -> optimizer-misuse
        """,
    )


TRAINING = (
    faults.PREAMBLE
    + """\
def coached(optimizer="adam", devices=TWO, **settings):
    net = network(devices)
    return net, gluon.Trainer(net.collect_params(), optimizer, **settings)
def turn(net, trainer):
    learn(net, TWO)
    trainer.step(1)
"""
)


def test_history_lost_with_the_store(sample):
    assert_marked_lines(
        sample,
        "api",
        """
        def project(model):
            for each in model.collect_params().values():
                each.set_data(each.data(TWO[0]).clip(-1, 1))  # -> lost-change
        def often(batches):
            net, trainer = coached(mx.optimizer.RMSProp())
            for batch in batches:
                turn(net, trainer)
                project(net)
        def now_and_then(batches):
            net, trainer = coached("nag", optimizer_params=dict(momentum=0.9), kvstore="device")
            for count, batch in enumerate(batches, 1):
                turn(net, trainer)
                if count % 100 == 0:
                    net.weight.set_data(data=batch)  # -> lost-change
        """,
        """
        def no_history(value):
            net, trainer = coached("sgd", optimizer_params={"momentum": 0})
            turn(net, trainer); net.weight.set_data(value); turn(net, trainer)
        def unknown_optimizer(value, name):
            net, trainer = coached(name)
            turn(net, trainer); net.weight.set_data(value); turn(net, trainer)
        def no_store(value):
            net, trainer = coached(devices=ONE)
            turn(net, trainer); net.weight.set_data(value); turn(net, trainer)
        def before_and_after(value):
            net, trainer = coached()
            net.weight.set_data(value); turn(net, trainer); net.weight.set_data(value)
        def handed_on(value, restore):
            net, trainer = coached()
            turn(net, trainer); net.weight.set_data(value); restore(trainer); turn(net, trainer)
        def stops_or_rolls_back(scores):
            net, trainer = coached()
            for score in scores:
                turn(net, trainer)
                if score > 1:
                    net.weight.set_data(score)
                    break
                if score < 0:
                    net.load_parameters("best")
        """,
        preamble=TRAINING,
    )


def test_clipping_before_the_sum(sample):
    assert_marked_lines(
        sample,
        "api",
        """
        from mxnet.gluon.utils import clip_global_norm as bound
        def gathered(batches):
            net, trainer = coached()
            for batch in batches:
                learn(net, TWO)
                found = []
                for each in net.collect_params().values():
                    found.extend(each.list_grad())
                bound(max_norm=5, arrays=found)  # -> training-misuse
                trainer.step(8)
        def on_workers():
            net, trainer = coached(devices=ONE, kvstore="dist_sync", update_on_kvstore=False)
            found = [each.grad() for each in net.collect_params().values()]
            learn(net, ONE)
            bound(found, 0.25)  # -> training-misuse
            trainer.allreduce_grads()
            trainer.update(1)
        def in_place():
            net, trainer = coached()
            learn(net, TWO)
            for part in net.weight.list_grad():
                mx.nd.clip(part, a_min=-1, a_max=1, out=part)  # -> training-misuse
            trainer.step(1)
        """,
        """
        bound = gluon.utils.clip_global_norm
        def one_device():
            net, trainer = coached(devices=ONE, kvstore=mx.kv.create())
            learn(net, ONE); bound(net.weight.list_grad(), 1); trainer.step(1)
        def no_sum():
            net, trainer = coached(devices=ONE, kvstore="dist_async")
            learn(net, ONE); bound(net.weight.list_grad(), 1); trainer.step(1)
        def unknown_limit(limit):
            net, trainer = coached()
            learn(net, TWO); bound(net.weight.list_grad(), limit); trainer.step(1)
        def shared_out():
            net, trainer = coached()
            learn(net, TWO); bound(net.weight.list_grad(), 10 // len(TWO)); trainer.step(1)
        def weights():
            net, trainer = coached(update_on_kvstore=False)
            learn(net, TWO); net.weight.grad(); bound(net.weight.list_data(), 1); trainer.step(1)
        def again_afterwards():
            net, trainer = coached(update_on_kvstore=False)
            learn(net, TWO); bound(net.weight.list_grad(), 1); trainer.allreduce_grads()
            bound(net.weight.list_grad(), 1); trainer.update(1)
        def added_by_hand():
            net, trainer = coached()
            learn(net, TWO)
            total, other = (net.weight.grad(device) for device in TWO)
            total += other.copyto(TWO[0]); other[:] = 0
            bound([total], 1); trainer.step(1)
        def only_measured():
            net, trainer = coached()
            learn(net, TWO); bound(net.weight.list_grad(), float("inf")); trainer.step(1)
        def of_other_arrays():
            net, trainer = coached()
            learn(net, TWO); print(net.weight.grad(TWO[0]).norm())
            bound(mx.nd.load("saved"), 1); trainer.step(1)
        def of_another_trainer():
            (net, trainer), (other, _) = coached(), coached()
            learn(net, TWO); bound(other.weight.list_grad(), 1); trainer.step(1)
        """,
        preamble=TRAINING,
    )


def test_one_optimizer_in_two_trainers(sample):
    assert_marked_lines(
        sample,
        "api",
        """
        def scheduled(batches):
            rule = mx.optimizer.create("sgd", lr_scheduler=mx.lr_scheduler.FactorScheduler(9))
            maker = coached(rule)
            judge = coached(optimizer=rule)  # -> training-misuse
            for batch in batches:
                turn(*judge); turn(*maker)
        """,
        """
        def plain():
            rule = mx.optimizer.SGD(momentum=0.9)
            maker, judge = coached(rule), coached(rule)
            turn(*maker); turn(*judge)
        def may_be_a_name(rule):
            maker, judge = coached(rule), coached(rule)
            maker[0].weight.lr_mult = 2
            turn(*maker); turn(*judge)
        def one_after_the_other():
            rule = mx.optimizer.Adam()
            maker = coached(rule)
            maker[0].weight.lr_mult = 2
            turn(*maker)
            turn(*coached(rule))
        """,
        preamble=TRAINING,
    )
