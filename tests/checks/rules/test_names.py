"""Names without a value, and the attributes of libraries whose source is not at hand."""

import importlib

import pytest

from checks.analysis.python.libraries import TEST_CASE, library_names
from checks.rules.spelling import Spellings
from tests.support.marked import assert_marked_lines


def test_variable_that_no_path_has_set(sample):
    assert_marked_lines(
        sample,
        "api",
        """
        kvstore = mx.kv.create(kvstore) if os.environ else None  # -> undefined-name
        report = mx.model.BatchEndParam(epoch=0, nbatch=0, eval_metric=None, locals=locals())
        total = 0
        def send(keys, values):
            if isinstance(keys, list):
                for key in keys:
                    print(key)
            else:
                print(key)  # -> undefined-name
        def count(batches):
            for batch in batches:
                if batch:
                    seen += 1  # -> undefined-name
                total = total + batch  # -> undefined-name
        def compare(batches):
            for batch in batches:
                print(batch - previous)  # -> undefined-name
                previous = batch
        def shadow():
            print(time.time())  # -> undefined-name
            import time
        """,
        """
        from mxnet.gluon import *
        def measure():
            return Trainer, nowhere  # noqa: F821  # -> undefined-name
        """,
        """
        globals()["made"] = 1
        def own(flag):
            count += made  # -> undefined-name
        """,
        "return 1  # -> undefined-name\n",
        "def twice(a, a):  # -> undefined-name\n    pass\n",
        **{"ruff.toml": 'builtins = ["nowhere"]\nexclude = ["*"]\n'},
    )


def test_variable_that_some_path_has_set(sample):
    assert_marked_lines(
        sample,
        "api",
        """
        input = input
        __file__ = os.path.abspath(__file__)
        def carried(batches):
            for index, batch in enumerate(batches):
                if not index:
                    previous = batch
                    continue
                print(previous, index and last)
                assert batch, before
                previous = last = before = batch
        def late(items):
            scaled = (item * factor for item in items)
            factor = 2
            count = 0
            count += 1
            first, items[first] = 0, count
            match items:
                case [only] if only:
                    return scaled
            return [y for x in items if (y := x)]
        def probing(flag):
            try:
                cached
            except UnboundLocalError:
                cached = flag
            if flag:
                maybe = 1
            return maybe
        def outer():
            def inner():
                nonlocal state
                state = 1
            inner()
            print(state)
            state = None
        """,
        """
        import settings
        settings.load_into(locals())
        print(supplied)
        """,
        **{
            "example/kvstore/__init__.py": "from .ring import Ring\nprint(ring, __path__)\n"
            "import mxnet.kvstore\n",
            "example/kvstore/ring.py": "Ring = 1\n",
        },
    )


def test_attributes_of_libraries(sample):
    assert_marked_lines(
        sample,
        "api",
        """
        import sys, itertools
        pytest.skipif(True)  # -> missing-attribute
        np.random.unifrom(0, 1)  # -> missing-attribute
        os.path.exist("a")  # -> missing-attribute
        os.join("a", "b")  # -> missing-attribute
        np.randint(3)  # -> missing-attribute
        unittest.skipif(True, "")  # -> missing-attribute
        time.pause(1)  # -> missing-attribute
        np.float, np.alltrue, np.of_a_later_release, pytest.mark.anything, pytest.yield_fixture
        os.getcwdu, os.O_BINARY, sys.frozen, itertools.izip_longest, time.clock
        os.environs = 1
        print(os.environs)

        class Mixin:
            def check(self):
                self.assertTrue(self.id())

        class Case(Mixin, unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.shape = (2,)

            def setUp(self):
                self.store = mx.kv.create()
                self.addCleanup(print, self.shape, self._testMethodName)

            def test_rank(self):
                self.assertItemsEqual([self.stroe.rank], [0])  # -> missing-attribute
        """,
    )


@pytest.mark.parametrize("library", sorted(library_names().keys() - {TEST_CASE}))
def test_table_has_all_that_the_installed_release_has(library):
    public = {name for name in dir(importlib.import_module(library)) if name[0] != "_"}
    assert public - library_names()[library] == set()


@pytest.mark.parametrize("typo", ["xradient_sum", "gradient_sun", "gradeint_sum"])
@pytest.mark.parametrize("others", [10, 5000])
def test_typo_is_found_among_any_number_of_names_by_comparing_a_few(typo, others):
    spellings = Spellings(["gradient_sum", *(f"value_{n}" for n in range(others))])
    assert spellings.nearest(typo) == "gradient_sum"
    assert len(spellings.like(typo)) <= 20


def test_attributes_that_are_set_in_roundabout_ways(sample):
    assert_marked_lines(
        sample,
        "api",
        """
        import logging
        from parameterized import parameterized_class
        class Shard:
            def __init__(self, shards):
                shards[0].rows = 1
                type(self).shared = 1
            def size(self):
                return self.rows + self.shared
        class TestSplit(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                (cls.train, cls.rest) = 1, 2
            def test_split(self):
                assert self.train < self.rest
        @parameterized_class([{"kind": "local"}])
        class TestKind(unittest.TestCase):
            def test_kind(self):
                assert mx.kv.create(self.kind).rank == 0
        for name in os.environ:
            setattr(logging, name, 5)
        print(logging.TRACE)
        """,
    )


def test_projects_in_old_encodings_and_in_python_2_are_read(empty):
    pins = "mxnet==1.3.0\n".encode("utf-16")
    empty.extend_main({"helper.py": b"# Caf\xe9\ndef f():\n    pass\n", "requirements.txt": pins})
    start = "import mxnet as mx, helper\nfrom gettext import gettext as _\nmx.kv.create()\n"
    sound, wrong = "def g():\n    print _('a')\n    helper.f()\n", "def g(a, a):\n    pass\n"
    files = {"sound.py": start + sound, "wrong.py": start + wrong}
    assert empty.scope(files).requirements.release == "1.3.0"
    assert [finding.path for finding in empty.findings(files)] == ["wrong.py"]
