"""Parses one Python file, in whichever encoding and dialect it was saved."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from checks.analysis.python.syntax import UNPARSABLE, parse_python

MAX_DEPTH = 150

# Line-for-line rewrites that let Python 3 parse most Python 2.
_PYTHON2_FORMS = (
    (re.compile(r"^([ \t]*(?:[^#'\"\n]*:[ \t]*)?)print[ \t]*>>[ \t]*", re.M), r"\1_ = "),
    (
        re.compile(r"^([ \t]*(?:[^#'\"\n]*:[ \t]*)?)(?:print|exec)\b *(?=['\"\w\[])", re.M),
        r"\1_ = ",
    ),
    (re.compile(r"^([ \t]*except[ \t]+(?:[\w.]+|\(.*\))),[ \t]*(\w+):", re.M), r"\1 as \2:"),
    (re.compile(r"^([ \t]*raise[ \t]+[\w.]+),", re.M), r"\1 from "),
    (re.compile(r"\b(\d+)L\b"), r"\1"),
    (re.compile(r"\bur(?=['\"])"), "r"),
    (re.compile(r" <> "), " != "),
    (re.compile(r"\basync(?=[ \t]*[=,):])"), "async_"),
)


@dataclass(frozen=True)
class ParseError:
    """The line at which Python rejects a file, and its message."""

    line: int
    message: str


@dataclass(frozen=True, eq=False)
class Source:
    """The text of one Python file, and its syntax tree if it parses.

    `error` is why Python 3 rejects the file. A file that has both an `error` and a `tree` is Python
    2, and `as_python3` is the text, rewritten line for line, that gave the tree.
    """

    text: str
    tree: ast.Module | None
    error: ParseError | None = None
    python2_error: ParseError | None = None
    too_deep: bool = False
    as_python3: str | None = None

    @cached_property
    def lines(self) -> list[str]:
        """Lines as Python numbers them."""
        return self.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")

    def git_line(self, line: int) -> int:
        """Python also ends a line at a lone carriage return; git does not."""
        line = max(1, min(line, len(self.lines) - self.text.endswith(("\n", "\r"))))
        return line - bisect_left(self._lone_returns, line)

    @cached_property
    def _lone_returns(self) -> list[int]:
        ends = re.findall(r"\r\n|\r|\n", self.text)
        return [number for number, end in enumerate(ends, 1) if end == "\r"]

    def matches(self, pattern: re.Pattern[str]) -> Iterator[tuple[int, re.Match[str]]]:
        """Each with the line on which it starts."""
        line, done, text = 1, 0, self.text
        if "\r" in text:
            text = "\n".join(self.lines)
        for found in pattern.finditer(text):
            line, done = line + text.count("\n", done, found.start()), found.start()
            yield line, found

    @property
    def asks_for_python2(self) -> bool:
        return bool(re.match(r"#!.*python2", self.text))


def parse_source(content: bytes) -> Source:
    # Python decodes the bytes itself as it parses them. The text is for quoting and searching.
    text = content.decode("utf-8-sig", errors="replace")
    try:
        tree = parse_python(content)
    except (SyntaxError, ValueError) as problem:
        if str(problem).startswith("too many"):
            return Source(text, None, too_deep=True)
        return _as_python2(text, _described(problem))
    except (RecursionError, MemoryError):
        return Source(text, None, too_deep=True)
    return Source(text, tree)


def is_too_deep(tree: ast.AST) -> bool:
    level = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    return bool(level)


def _described(problem: Exception) -> ParseError:
    line, message = getattr(problem, "lineno", None), getattr(problem, "msg", None)
    return ParseError(line or 1, message or str(problem))


def _as_python2(text: str, error: ParseError) -> Source:
    new = re.sub(r"\r\n?", "\n", text)
    new = re.sub(r"^[ \t]+", lambda indent: indent[0].expandtabs(8), new, flags=re.M)
    for pattern, replacement in _PYTHON2_FORMS:
        new = pattern.sub(replacement, new)
    try:
        return Source(text, parse_python(new), error, as_python3=new)
    except UNPARSABLE as problem:
        return Source(text, None, error, _described(problem))
