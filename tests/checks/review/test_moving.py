import pytest

from checks.change.diff import open_change
from checks.review.moving import changes_what_cells_load
from tests.support.project import PROJECT, TESTS, checking

FILES = {
    "sizes.py": "N = 1\n",
    TESTS: checking("import sizes"),
    "tests/test_other.py": "def test_other():\n    assert 1\n",
    "requirements.txt": "mxnet==1.9.1\n",
}


def matters(repository, old, new):
    return changes_what_cells_load(open_change(repository.path, old, new), None)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"sizes.py": "N = 2\n"}, True),
        ({"sizes.py": None}, True),
        ({TESTS: checking("assert 0")}, True),
        ({"tests/test_kvstore_new.py": checking()}, True),
        ({"requirements.txt": "mxnet==1.8.0\n"}, True),
        ({".kvbot.toml": ""}, True),
        ({"sizes.py": "N = 1  # One.\n"}, False),
        ({"README.md": "More.\n", "notes.txt": ""}, False),
        ({"tests/test_other.py": "def test_other():\n    assert 2\n"}, False),
    ],
)
def test_move_of_a_project(empty, files, expected):
    old = empty.extend_main(PROJECT | FILES)
    assert matters(empty, old, empty.extend_main(files)) is expected


@pytest.mark.parametrize(
    ("settings", "path", "expected"),
    [
        ("", "python/mxnet/added.py", True),
        ("[tests]\nmerge = false\n", "python/mxnet/added.py", False),
        ("", "src/kvstore/added.cc", False),
        ('[build]\ncommand = "true"\n', "src/kvstore/added.cc", True),
    ],
)
def test_move_of_mxnet(empty, settings, path, expected):
    old = empty.extend_main({".kvbot.toml": settings, "python/mxnet/__init__.py": ""})
    assert matters(empty, old, empty.extend_main({path: "N = 1;\n"})) is expected


def test_force_push_may_have_changed_anything(empty):
    empty.extend_main(PROJECT | FILES)
    old = empty.propose({"sizes.py": "N = 2\n"})
    assert matters(empty, old, empty.extend_main({"README.md": "More.\n"}))
