"""The edits to a C++ file that change what it does."""

import itertools
import re
from collections.abc import Iterator

from checks.analysis.cpp.native import without_comments
from checks.analysis.edits import IDENTIFIER, Edit, Unit, edits_between

_TOKEN = re.compile(r'"(?:\\.|[^"\\\n])*"|\w+|\S')
# Statements whose wording is for people: logging, the text of a failed check, includes.
_NATIVE_PROSE = re.compile(
    r'\b(?:LOG\((?:INFO|WARNING)\)|PS_VLOG\(\d\))(?:"(?:\\.|[^"\\\n])*"|[^;"])*;'
    r'|<<\s*(?:"(?:\\.|[^"\\\n])*"\s*)+|^[ \t]*#[ \t]*(?:include|pragma)\b.*'
    r"|\b(?:const|inline|override|final|explicit|virtual)\b|\bstd::",
    re.MULTILINE,
)


def native_edits(old: str, new: str) -> list[Edit]:
    return edits_between(list(_native_units(old)), list(_native_units(new)))


def function_spans(text: str) -> Iterator[tuple[str, range]]:
    """The name and the lines of each function."""
    for name, units in itertools.groupby(_native_units(text), key=lambda unit: unit.where):
        lines = [unit.line for unit in units]
        yield from [(name, range(lines[0], lines[-1] + 1))] * bool(name)


def _native_units(text: str) -> Iterator[Unit]:
    code = _NATIVE_PROSE.sub(lambda found: "\n" * found[0].count("\n"), without_comments(text))
    where, depth, body_depth = "", 0, None
    for number, line in enumerate(code.split("\n"), 1):
        tokens, named = tuple(_TOKEN.findall(line)), where
        # Outside a function, the first name before a bracket is that of the next function.
        for before, token in () if tokens[:1] == ("#",) else itertools.pairwise(("", *tokens)):
            if token == "(" and not where and IDENTIFIER.fullmatch(before):
                named = where = f"~{before}" if f"~{before}" in line else before
            elif token == "{":
                body_depth = depth if where and body_depth is None else body_depth
                depth += 1
            elif token == "}":
                depth -= 1
            if (token == "}" and depth == body_depth) or (token == ";" and body_depth is None):
                where, body_depth = "", None
        if tokens:
            yield Unit(number, named, tokens)
