"""Tells when two versions of a C++ file differ only in comments and formatting.

A wrong yes would skip the tests, so whatever cannot be read for certain counts as a difference.
"""

import itertools
import re
from collections.abc import Iterator

from checks.analysis.cpp.syntax import LITERALS, CppFile, walk

_LINE_END = re.compile(rb"\r\n?")
# Where two tokens meet like this, a compiler may read one.
_JOINS = re.compile(
    rb"""[\w.'"][\w.'"]|([-+&|<>:#])\1|[-+*/%&|^<>=!]=|->|>\*|\.\*|<[:%]|[:%]>|%:"""
)
_UNSURE_SPLICE = re.compile(rb"\?\?/|\\[ \t]+\n")
_RAW_STRING = re.compile(rb'\b(?:u8|[uUL])?R"[^\s()\\]{0,16}\(')
_END = b"\n"


class _Unreadable(Exception):
    pass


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
    yield from _tokens_of(text)


def _tokens_of(text: bytes, is_macro: bool = False) -> Iterator[bytes]:
    position, previous, starts_line, in_directive = 0, b"", True, False
    for start, stop, kind in _leaves(text):
        gap, word, position = text[position:start], text[start:stop], stop
        if b"\n" in gap:
            yield from [_END] * in_directive
            starts_line, in_directive = True, False
        # The parser skips what it cannot place, and may then mistake a string or a comment.
        is_opaque = kind in (*LITERALS, "comment", "number_literal", "preproc_arg")
        if gap.strip() or (not is_opaque and (b'"' in word or b"'" in word or b"/*" in word)):
            raise _Unreadable
        if kind == "comment":
            previous = b""
            continue
        touching = previous[-1:] + word[:1] if not gap else b""
        if touching in (b"/*", b"//"):
            raise _Unreadable
        yield from [b""] * bool(_JOINS.fullmatch(touching))
        if starts_line and word.startswith(b"#") and not is_macro:
            in_directive = True
            yield from (_END, b"".join(word.split()))
        elif kind == "preproc_arg" and not is_macro:
            # A space decides whether a macro takes arguments.
            yield b" " * word.startswith(b"(")
            yield from _replacement(word, is_whole=text[stop : stop + 1] == b"\n")
        else:
            yield word
        previous, starts_line = word, False
    if text[position:].strip():
        raise _Unreadable
    if in_directive:
        yield _END


def _replacement(text: bytes, is_whole: bool) -> list[bytes]:
    """The tokens of the rest of a directive, which the parser leaves as one piece of text."""
    try:
        return list(_tokens_of(text, is_macro=True))
    except _Unreadable:
        # As in `#error don't`.
        if is_whole:
            return [text]
        raise


def _leaves(text: bytes) -> Iterator[tuple[int, int, str]]:
    for node in walk(CppFile(text).root, skipping=LITERALS):
        if not node.child_count or node.type in LITERALS:
            if text[node.start_byte : node.end_byte].strip():
                yield node.start_byte, node.end_byte, node.type
