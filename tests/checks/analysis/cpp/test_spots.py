import pytest

from checks.analysis.cpp.spots import changed_native

PATH = "src/kvstore/comm.h"


@pytest.mark.parametrize(
    ("before", "after", "is_changed"),
    [
        ("A();\nB();\nGo();", "Go();\nA();\nB();", True),
        ("Go();\nif (a) return;\nB();", "if (a) return;\nB();\nGo();", True),
        ("for (int k : v) {\n A();\n Go();\n}", "for (int k : v) {\n A();\n}\nGo();", True),
        ("A();\nGo(1, 2);", "A();\nGo(1,\n   2);", False),
        ("Go();\nA();", "New();\n    Go();\nA();", False),
    ],
)
def test_a_statement_has_changed_if_it_runs_at_another_time(empty, before, after, is_changed):
    empty.extend_main({"python/mxnet/__init__.py": "", PATH: f"void f() {{\n{before}\n}}\n"})
    found = changed_native(empty.scope({PATH: f"void f() {{\n{after}\n}}\n"}))
    assert any(each.place.node.text.startswith(b"Go") for each in found) == is_changed
