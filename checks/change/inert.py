"""Tells when two versions of a file differ only in comments, docstrings and formatting.

A wrong yes would skip the tests, so whatever cannot be read for certain counts as a difference.
"""

import ast
import itertools
import re
from collections.abc import Iterator

from checks.change.syntax import parse_python

_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_USES_DOCSTRINGS = re.compile(rb"__doc__|doctest|getdoc")
_LINE_END = re.compile(rb"\r\n?")
_CPP_PIECE = re.compile(
    rb"""
      (?P<space> [ \t\f\v]+ | //[^\n]* | /\*.*?\*/ )
    | (?P<end> \n )
    | (?:u8|[uUL])?R"(?P<tag>[^\s()\\]{0,16})\(.*?\)(?P=tag)"\w*
    | (?P<unclosed> /\* | (?:u8|[uUL])?R" )
    | (?:u8|[uUL])?(?: "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])*+' )\w*
    | (?P<stray> ["'\\] )
    | \.?\d(?:[eEpP][+-]|'?\w|\.)*+
    | [\w$\x80-\xff]+
    | <<< | >>> | <=> | \.\.\. | ->\*? | \.\* | :: | \#\# | \+\+ | -- | && | \|\|
    | <[:%] | [:%]> | %: | (?:<<|>>|[-+*/%&|^<>=!])=?
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
# In these the layout counts: a header's name, and whether a macro takes arguments.
_HEADER_OR_MACRO = re.compile(
    rb"[ \t]*(?:(?:include|include_next)[ \t]*<[^>\n]*>|define[ \t]+\w+\()"
)
_UNSURE_SPLICE = re.compile(rb"\?\?/|\\[ \t]+\n")
_RAW_STRING = re.compile(rb'\b(?:u8|[uUL])?R"[^\s()\\]{0,16}\(')
_END = b"\n"


class _Unreadable(Exception):
    pass


def is_same_python(old: bytes, new: bytes) -> bool:
    keeps_docstrings = bool(_USES_DOCSTRINGS.search(old) or _USES_DOCSTRINGS.search(new))
    try:
        return _python_code(old, keeps_docstrings) == _python_code(new, keeps_docstrings)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _python_code(source: bytes, keeps_docstrings: bool) -> str:
    tree = parse_python(source)
    for node in () if keeps_docstrings else ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
    return ast.dump(tree)


def is_same_cpp(old: bytes, new: bytes) -> bool:
    try:
        return all(a == b for a, b in itertools.zip_longest(_cpp_tokens(old), _cpp_tokens(new)))
    except _Unreadable:
        return False


def _cpp_tokens(source: bytes) -> Iterator[bytes]:
    """The preprocessor's tokens. The end of a line is one only where it ends a directive."""
    text = _LINE_END.sub(b"\n", source.removeprefix(b"\xef\xbb\xbf")) + b"\n"
    # A raw string keeps its splices, and compilers differ on these two other ways to write one.
    if _UNSURE_SPLICE.search(text) or (b"\\\n" in text and _RAW_STRING.search(text)):
        raise _Unreadable
    text = text.replace(b"\\\n", b"")
    position, starts_line, in_directive = 0, True, False
    while found := _CPP_PIECE.match(text, position):
        position = found.end()
        if found["unclosed"]:
            raise _Unreadable
        if found["stray"]:
            # As in `#error don't`. The compiler takes the rest of the line with it.
            position = text.find(b"\n", position) % (len(text) + 1)
            yield text[found.start() : position]
        elif found["end"]:
            yield from [_END] * in_directive
            starts_line, in_directive = True, False
        elif not found["space"]:
            if starts_line and found[0] in (b"#", b"%:"):
                in_directive = True
                yield _END
                if laid_out := _HEADER_OR_MACRO.match(text, position):
                    position = laid_out.end()
                    yield b"".join(laid_out[0].split(maxsplit=1))
            starts_line = False
            yield found[0]
