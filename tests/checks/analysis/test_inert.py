import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.analysis.cpp.inert import is_same_cpp
from checks.analysis.python.comparison import is_same_python
from checks.plan.planner import Hardware, plan_cells

TOKENS = st.lists(st.sampled_from(["a", "b1", "+", "++", "<", "1e+3", '"//"', "'\"'", "{", "::"]))
GAPS = st.sampled_from([" ", "\n", "\t\r\n", " /* ' */ ", ' // "\n', " \\\n "])
STATEMENTS = ("a = b1 + 1e+3 ;", 'f ( "//" , \'"\' ) ;', "if ( a < b1 ) { a ++ ; }", "n :: g ( ) ;")


def written(tokens, data):
    return "".join(token + data.draw(GAPS) for token in tokens).encode()


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("x = f(1,2)", "# Why.\nx = f(\n    1,\n    2,\n)\n", True),
        ("def f():\n  'One.'\n  return 'a'", 'def f():\n\t"""Two."""\n\treturn "a"', True),
        ("def f():\n  return 1", "def f():\n  'New.'\n  return 1", True),
        ("x = 1\n", "\ufeffx = 1\r\n", True),
        ("x = 1", "x = 1.0", False),
        ("x = 'a b'", "x = 'a  b'", False),
        ("if a:\n  b()\n  c()", "if a:\n  b()\nc()", False),
        ("'%s'\nprint(__doc__ % 1)", "'s'\nprint(__doc__ % 1)", False),
        (
            "'A'\nfrom __future__ import annotations",
            "'A'\n'B'\nfrom __future__ import annotations",
            False,
        ),
        ("def f():\n  'Only.'", "def f():\n  # Only.", False),
        ("x = 1", "# coding: unheard\nx = 1", False),
    ],
)
def test_python(old, new, is_same):
    assert is_same_python(old.encode(), new.encode()) == is_same


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        ("int f(int a){return a;} // old", "/* new */\nint f(int a) {\n  return a;\n}\n", True),
        ("#define A(x) x + \\\n 1\n", "#  define A(x) x+1 // Why.\n", True),
        ("#include <a//b.h>\n", "#include<a//b.h>  // Why.\n", True),
        ("n = 1'000; // a", "n = 1'000; // b", True),
        ("#error don't\na; // a", "#error don't\na; // b", True),
        ("#ifndef A\n#define A\n#endif  // A\n", "#ifndef A\n#define A\n#endif\n// End.\n", True),
        ("#if A\n#endif", "#if A\n#endif\n\n/* End. */", True),
        ("#pragma once\n", "#pragma once\n// End.", True),
        ("#include <a//b.h>\n", "#include <a//c.h>\n", False),
        ("a(); // x\nb();", "a(); // x \\\nb();", False),
        ("a(); // x\nb();", "a(); // x \\ \nb();", False),
        ("/* x */ a();", "/* x a();", False),
        ("/* x */ a(); /* y */", "/* x a(); /* y */", False),
        ("#define A(x) 1\n", "#define A (x) 1\n", False),
        ("#define A 1\n+ 2", "#define A 1 + 2", False),
        ("a;\n#if B\n", "a; #if B\n", False),
        ("a + +b", "a ++b", False),
        ('s = "a // b";', 's = "a // c";', False),
        ('c = \'"\'; s = " // a";', 'c = \'"\'; s = " // b";', False),
        ('s = R"x(" // a\n)x";', 's = R"x(" // b\n)x";', False),
        ('#define A "/* a */"\n', '#define A "/* b */"\n', False),
        ('#define A "x // a"\n', '#define A "x // b"\n', False),
        ("#define A (x) 1\n", "#define A(x) 1\n", False),
        ("a = b >> c;", "a = b > > c;", False),
        ("#pragma omp parallel\nf();", "f();", False),
    ],
)
def test_cpp(old, new, is_same):
    assert is_same_cpp(old.encode(), new.encode()) == is_same


@given(TOKENS, TOKENS, st.data())
def test_cpp_is_the_same_only_when_its_tokens_are(first, second, data):
    assert first == second or not is_same_cpp(written(first, data), written(second, data))


@given(st.lists(st.sampled_from(STATEMENTS), max_size=4), st.data())
def test_cpp_that_parses_is_the_same_in_any_layout(statements, data):
    tokens = ["void", "f", "(", ")", "{", *" ".join(statements).split(), "}"]
    assert is_same_cpp(written(tokens, data), written(tokens, data))


@given(st.binary(max_size=60), st.sampled_from([is_same_cpp, is_same_python]))
def test_code_before_any_text_is_a_difference(text, is_same):
    assert not is_same(text, b"changed;\n" + text)


def test_change_needs_only_what_its_other_edits_can_affect(sample):
    header, tests = "include/mxnet/kvstore.h", "tests/python/unittest/test_kvstore.py"
    sample.extend_main({header: "// A store.\nclass KVStore;\n"})
    inert = {header: "// The store.\nclass  KVStore;\n", **sample.push_starting_with("# Why.")}
    plan = plan_cells(sample.scope(inert), Hardware())
    assert (plan.runnable, plan.blocked, plan.gaps) == ((), (), ())
    assert "no cell is needed" in plan.notes[-1]
    plan = plan_cells(
        sample.scope(inert | {tests: sample.read("main", tests) + "x = 1\n"}), Hardware()
    )
    assert ([cell.id for cell in plan.runnable], plan.gaps) == (["unit/test_kvstore"], ())
