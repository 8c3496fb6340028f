"""Misuse that Python accepts and kvstore does not."""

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
