from bot.demo.repository import UNIT_TESTS
from tests.support.marked import assert_marked_lines


def check(repo, *programs):
    assert_marked_lines(repo, "hygiene", *programs, folder="tests/test_")


def test_tests_that_cannot_fail(sample):
    check(
        sample,
        """
        def check_rank(kv):
            assert kv.rank == 0

        def check_nothing(kv):
            print(kv.rank)

        def test_through_a_helper():
            check_rank(mx.kv.create())

        def test_through_a_library():
            np.testing.assert_equal(mx.kv.create().rank, 0)

        def test_helper_only_prints():  # -> no-assertion
            check_nothing(mx.kv.create())

        def test_tuple():  # -> no-assertion
            assert (mx.kv.create().rank == 0, "message")  # -> no-assertion

        def test_swallowed():
            try:
                check_rank(mx.kv.create())  # -> swallowed-assertion
            except AssertionError as error:
                print(error)

        def test_not_swallowed():
            try:
                check_rank(mx.kv.create())
            except mx.MXNetError:
                pass
            try:
                check_rank(mx.kv.create())
            except Exception as error:
                assert "rank" in str(error)

        def test_loops():
            kinds, filled = [], []
            filled.append("local")
            for kind in kinds:  # -> empty-loop
                check_rank(mx.kv.create(kind))
            for kind in filled:
                check_rank(mx.kv.create(kind))
        """,
    )


def test_gpus(sample):
    check(
        sample,
        """
        COUNT = len(mx.test_utils.list_gpus())
        if COUNT > 8:
            COUNT = 8
        GPUS = range(1, 1 + COUNT)  # -> idle-without-gpus

        def test_loop():
            def check():
                assert mx.kv.create().rank == 0
            for _ in GPUS:
                check()

        def test_early_return():
            if mx.context.num_gpus() < 2:  # -> idle-without-gpus
                return
            assert mx.kv.create().rank == 0

        def test_skips():
            if not COUNT:
                pytest.skip("needs a GPU")
            for _ in range(COUNT):
                assert mx.kv.create().rank == 0

        def test_runs_once_anyway():
            for _ in range(max(1, COUNT)):
                assert mx.kv.create().rank == 0
        """,
    )


def test_disabled_tests_and_side_effects(sample):
    check(
        sample,
        """
        @unittest.skipIf(True, "flaky")  # -> skipped-test
        def test_skipped():
            # Check that the rank is right, then assert that it stays so.
            assert mx.kv.create().rank == 0

        def test_returns():
            return  # -> skipped-test
            assert mx.kv.create().rank == 0

        # def test_gone():  # -> commented-out-test
        #     assert mx.kv.create().rank == 0

        def test_leaks():
            os.environ["MXNET_KVSTORE_USETREE"] = "1"
            assert mx.kv.create().rank == 0
            os.environ["MXNET_KVSTORE_USETREE"] = ""  # -> leaked-variable

        def test_restores():
            old = os.environ["MXNET_KVSTORE_USETREE"]
            os.environ["MXNET_KVSTORE_USETREE"] = "1"
            os.environ["MXNET_KVSTORE_SERIAL_PUSH"] = "1"
            assert mx.kv.create().rank == 0
            os.environ["MXNET_KVSTORE_USETREE"] = old
            del os.environ["MXNET_KVSTORE_SERIAL_PUSH"]

        def timed(kv, out):
            start = time.perf_counter()
            kv.push(0, out)
            middle = time.perf_counter()  # -> timed-without-wait
            kv.pull(0, out)
            out.wait_to_read()
            return middle - start, time.perf_counter() - middle
        """,
    )


def test_general_test_file_is_judged_only_where_it_uses_a_store(sample):
    text = "import mxnet\ndef test_other(): print(1)\ndef test_store(): mxnet.kv.create()\n"
    [finding] = sample.findings({"tests/test_module.py": text})
    assert "`test_store`" in finding.message


def test_deletions(sample):
    text = sample.read("main", UNIT_TESTS)

    def messages(files):
        return [
            finding.message.partition(". ")[0] for finding in sample.findings(files, "deleted-test")
        ]

    first, _, second = text.partition("def test_push")
    assert messages({UNIT_TESTS: first}) == ["The change deletes `test_push_sums_over_devices`"]
    assert (
        messages(
            {
                UNIT_TESTS: first,
                "tests/test_kvstore_b.py": f"import mxnet as mx\ndef test_b{second}",
            }
        )
        == []
    )
    assert messages({UNIT_TESTS: text.replace("    assert total == 4\n", "")}) == [
        "The change deletes a check from `test_push_sums_over_devices`"
    ]
    assert len(messages({UNIT_TESTS: None})) == 1


def test_reason_that_the_author_gave_is_not_asked_for(sample):
    text = """
        import unittest
        @unittest.skip("Flaky: https://example.org/issues/7")
        def test_skipped():
            assert len([]) == 0
        def test_partly():
            assert len([]) == 0
            # assert len([1]) == 1  # Needs two cards
            print()
            # The server cannot do this yet.
            # assert len([1, 2]) == 2
    """
    findings = sample.findings({"tests/test_kvstore_new.py": text})
    assert [f.message.rpartition(". ")[2] for f in sorted(findings, key=lambda f: f.line)] == [
        "Until `https://example.org/issues/7` is settled, nothing checks what it covered.",
        "Given the reason, `Needs two cards`, delete it or make it a skip.",
        "Given the reason, `The server cannot do this yet.`, delete it or make it a skip.",
    ]
