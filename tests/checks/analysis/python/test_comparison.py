"""The strict and the lenient comparison, side by side."""

import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from checks.analysis.python.comparison import (
    changed_functions,
    fingerprint,
    is_same_python,
    python_edits,
)
from checks.analysis.python.source import parse_source


@pytest.mark.parametrize(
    ("old", "new", "strictly", "leniently"),
    [
        ("def f():\n 'One.'\n g()", "def f():\n 'Two.'\n g( )  # Why.", True, True),
        ("f()", "logging.info('x')\nf()", False, True),
        ("raise KeyError('a')", "raise KeyError('b')", False, True),
        ("assert a, 'a'", "assert a, 'b'", False, True),
        ("def f(a): pass", "import os\ndef f(a: int) -> int: pass", False, True),
        ("a = 1\nf(a)", "b = 1\nf(b)", False, True),
        ("raise KeyError('a')", "raise TypeError('a')", False, False),
        ("f(g(a), b)", "f(g(a, b))", False, False),
        ("x = a[n:]", "x = a[:n]", False, False),
        ("if a:\n b()\n c()\nelse:\n d()", "if a:\n b()\nelse:\n c()\n d()", False, False),
        ("match a:\n case 1: b()", "match a:\n case 1: c()", False, False),
    ],
)
def test_what_each_form_takes_to_be_the_same(old, new, strictly, leniently):
    old, new = old.encode(), new.encode()
    assert is_same_python(old, new) == strictly
    assert (not python_edits(parse_source(old), parse_source(new))) == leniently


def test_docstring_is_part_of_a_function_only_in_a_file_that_reads_docstrings():
    old, new = (f"def f():\n '{text}'\n g()\n".encode() for text in ("One.", "Two."))
    assert changed_functions(old, new) == (set(), set())
    assert changed_functions(old + b"f.__doc__", new + b"f.__doc__") == ({"f"}, set())


FORMS = ["f({}, {})", "[{}, {}]", "a[{}:{}]", "a[:{}, {}:]", "{{**{}, 1: {}}}", "{{1: {}, **{}}}"]
EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "None", "''", "0", "f()", "[]"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=4,
)


@given(st.lists(EXPRESSIONS, min_size=2, max_size=20))
def test_different_code_never_has_one_fingerprint(texts):
    statements = [ast.parse(text).body[0] for text in texts]
    assert len(set(map(fingerprint, statements))) == len(set(map(ast.dump, statements)))
