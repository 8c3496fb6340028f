import pytest

from checks.analysis.python.import_graph import imported_names
from checks.analysis.python.module import Module
from checks.analysis.python.source import parse_source

TEST = "tests/unit/test_a.py"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("import a.b, c  # not d", {"a.b", "c"}),
        ("from a import (\n    b,  # not d\n    c)", {"a.b", "a.c"}),
        ("from a \\\n    import b, \\\n    c", {"a.b", "a.c"}),
        ("from a import *", {"a"}),
        ("from . import a\nfrom ..b import c", {"/tests.unit.a", "/tests.b.c"}),
        ("try: import a; from b import c", {"a", "b.c"}),
        ("pytest_plugins = [\n    'a.b',\n]", {"a.b"}),
        ("mx = pytest.importorskip('mxnet')", {"mxnet"}),
        ("important = 1", set()),
    ],
)
def test_every_way_to_write_an_import_is_seen(text, names):
    assert imported_names(TEST, text.encode()) == names


def graph_of(repository, files):
    repository.extend_main({"README.md": ""})
    scope = repository.scope(files)
    return scope.imports(scope.change.head)


def test_a_name_has_possible_files_a_likeliest_and_certain_ones(empty):
    near, far, inner = "tests/common.py", "tools/common.py", "app/common.py"
    graph = graph_of(empty, dict.fromkeys((TEST, near, far, inner, "app/__init__.py"), ""))

    def certain(text):
        return graph.certain(Module(TEST, parse_source(text)), "common", ["."])

    assert set(graph.possible("common")) == {near, far, inner}
    assert graph.likeliest(TEST, ["common", "check"]) == (near, ["check"])
    assert graph.likeliest("app/sub/b.py", ["common"])[0] != inner
    assert certain(b"") == []
    assert certain(b"sys.path.insert(0, os.path.join(here, '../../tools'))") == [far]


def test_a_test_loads_what_it_imports_in_turn_and_what_pytest_imports_for_it(empty):
    loaded = {
        TEST: "from app.stores import make\n",
        "app/__init__.py": "",
        "app/stores.py": "from . import sizes\n",
        "app/sizes.py": "import app.stores\n",
        "tests/conftest.py": "pytest_plugins = 'plugin'\n",
        "tests/plugin.py": "",
        "tests/__init__.py": "",
        "sitecustomize.py": "",
    }
    graph = graph_of(empty, loaded | {"app/plots.py": "", "other/conftest.py": ""})
    assert graph.loaded_by(TEST) == set(loaded)
