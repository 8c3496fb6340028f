"""What differs for a cell, and whether the marks that code leaves agree with it."""

import ast
import builtins

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.analysis.python.comparison import functions_of
from checks.model.cells import Cell
from checks.payload.marks import marked
from checks.plan.impact import Breadth, Impacts, mark_of

MODULE, UNIT = "python/mxnet/kvstore/kvstore.py", "tests/test_kvstore.py"
STORE = """\
import os
class KVStore:
    def push(self, key=1):
        return key
    def pull(self):
        def inner():
            return 1
        return inner
"""
COMMON = """\
from test_shared import check  # As in test_other.
def run():
    "Try `pytest test_other.py`."
    return ["# python", "test_program.py"]
"""
TREE = {
    "python/mxnet/__init__.py": "",
    MODULE: STORE,
    UNIT: "import mxnet, common\n",
    "tests/common.py": COMMON,
    "tests/test_program.py": "",
    "tests/test_shared.py": "",
    "tests/test_other.py": "",
    "src/kvstore/comm.h": "",
}


def impact(empty, files, cell=UNIT):
    empty.extend_main(TREE)
    return Impacts(empty.scope(files)).of(Cell("unit/a", cell))


@pytest.mark.parametrize(
    ("old", "new", "functions", "breadth"),
    [
        ("return key", "return -key", {"KVStore.push"}, Breadth.BODIES),
        ("return 1", "return 2", {"KVStore.pull"}, Breadth.BODIES),
        ("return key", "return (key)  # Why.", set(), Breadth.BODIES),
        ("key=1", "key=2", set(), Breadth.DEFINITIONS),
        ("    def pull", "    @property\n    def pull", set(), Breadth.DEFINITIONS),
        ("import os\n", "import os\ndef new(): pass\n", {"new"}, Breadth.DEFINITIONS),
        ("import os", "import sys", set(), Breadth.ANYTHING),
        ("def push", "def shove", {"KVStore.shove"}, Breadth.ANYTHING),
        ("return key", "break", set(), Breadth.ANYTHING),
        ("return key", "return (new := key)", set(), Breadth.ANYTHING),
    ],
)
def test_only_an_edit_within_bodies_is_narrow(empty, old, new, functions, breadth):
    found = impact(empty, {MODULE: STORE.replace(old, new)})
    assert ({name for _, name in found.functions}, found.breadth) == (functions, breadth)
    assert found.is_traceable({mark_of(MODULE)}) == (breadth is Breadth.BODIES)


@pytest.mark.parametrize(
    ("path", "edits_tests"),
    [
        (UNIT, True),
        ("tests/test_shared.py", True),
        ("tests/test_program.py", True),
        ("tests/conftest.py", True),
        ("tests/data.json", True),
        # It could take the place of a module that numpy imports.
        ("tests/decimal.py", True),
        ("tests/test_other.py", False),
        ("tests/test_new.py", False),
        ("README.md", False),
    ],
)
def test_another_test_file_matters_only_if_the_cell_can_load_it(empty, path, edits_tests):
    assert impact(empty, {path: "x = 1\n"}).edits_tests == edits_tests


def test_native_change_and_a_module_without_marks_cannot_be_traced(empty):
    assert not impact(empty, {"src/kvstore/comm.h": "int x;"}).is_traceable({mark_of(MODULE)})
    assert not impact(empty, {MODULE: STORE.replace("return key", "pass")}).is_traceable({})


def test_project_whose_test_runs_a_program_cannot_be_traced(empty):
    files = {"train.py": STORE, "pkg/dist_ps.py": "", "tests/test_a.py": "import train\n"}
    empty.extend_main({**files, "tests/test_b.py": "import train, subprocess\n"})
    impacts = Impacts(empty.scope({"train.py": STORE.replace("return key", "pass")}))
    cells = [Cell("unit/a", f"tests/test_{name}.py") for name in "ab"]
    assert [impacts.of(cell).is_traceable({mark_of("train.py")}) for cell in cells] == [True, False]
    assert Impacts(empty.scope({"pkg/dist_ps.py": "x = 1"})).of(cells[0]).paths


def indented(head, bodies):
    return head + "".join(f"\n    {line}" for body in bodies for line in body.splitlines())


NAMES = st.sampled_from("abc")
SOURCES = st.recursive(
    st.sampled_from(["pass", "'text'", "x = lambda: 1"]),
    lambda inner: st.builds(
        indented,
        st.one_of(NAMES.map("def {}():".format), NAMES.map("class {}:".format), st.just("if 1:")),
        st.lists(inner, min_size=1, max_size=3),
    ),
)


@given(st.lists(SOURCES, min_size=1, max_size=3).map("\n".join), st.text(max_size=5))
def test_the_payload_and_the_bot_give_each_function_the_same_mark(source, path):
    tree = marked(ast.parse(source), path, {})
    stores = (node for node in ast.walk(tree) if isinstance(node, ast.Subscript))
    made = {node.slice.value for node in stores if isinstance(node.ctx, ast.Store)}
    names = ("", *(name for name, _ in functions_of(ast.parse(source))))
    assert made == {mark_of(path, name) for name in names}
    compile(tree, "file", "exec")


def test_marked_code_keeps_its_docstrings_and_future_imports(monkeypatch):
    monkeypatch.setattr(builtins, "__kvbot_ran__", ran := {}, raising=False)
    source = "'Top.'\nfrom __future__ import annotations\ndef f(x: Later):\n    'Own.'\ndef g(): 0"
    exec(compile(marked(ast.parse(source), "a.py", {}), "a.py", "exec"), names := {})
    assert (names["__doc__"], names["f"].__doc__, names["f"](1)) == ("Top.", "Own.", None)
    assert set(ran) == {mark_of("a.py"), mark_of("a.py", "f")}
