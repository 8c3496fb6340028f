import ast

import pytest

from checks.analysis.python.module import Module
from checks.analysis.python.outline import outline_of, parse_outlined
from checks.analysis.python.source import parse_source

FILE = '''\
import os
def first(a,
          b=1):  # é
    """Its text
goes back to the margin, é."""
    return a, "é", b;
def on_one_line(): return 1
def continued(): \\
    return 1
def starts_decorated():
    @staticmethod
    def inner(): pass
async def waits():
    await first()
class Outer:
    size = 1
    class Inner:
        @property
        def last(self):
            global size
            size = (1 +
  2)
'''


def outlined(content):
    return parse_outlined(content, outline_of(content, parse_source(content)))


@pytest.mark.parametrize(
    "text",
    [
        FILE,
        FILE.rstrip(),
        FILE.replace("\n", "\r\n"),
        FILE.replace("\n", "\r"),
        FILE.replace("    ", "\t"),
        f"\ufeff{FILE}",
        "",
    ],
    ids=["plain", "unterminated", "crlf", "cr", "tabs", "bom", "empty"],
)
def test_tree_is_that_of_the_whole_file(text):
    whole, source = parse_source(text.encode()), outlined(text.encode())
    assert source.text == whole.text
    assert ast.dump(source.tree, include_attributes=True) == ast.dump(
        whole.tree, include_attributes=True
    )


def test_only_the_bodies_that_are_read_are_parsed():
    module = Module("a.py", outlined(FILE.encode()))
    [first] = module.final_bindings(module.tree, "first")
    assert [binding.lineno for binding in module.final_bindings(module.tree, "size")] == [21]
    assert "body" not in vars(first)
    assert first in module.all(ast.FunctionDef)
    assert "body" in vars(first)


@pytest.mark.parametrize("content", [b"print 1\n", b"def (", b"# coding: latin-1\nx = '\xe9'\n"])
def test_file_that_python_3_does_not_read_as_utf_8_has_no_outline(content):
    assert outline_of(content, parse_source(content)) is None
