"""Rules most tests out by their words alone, since parsing them all would take seconds."""

import re
from collections import Counter
from functools import cache

from checks.analysis.closure import closure
from checks.analysis.python.import_graph import IMPORT, ImportGraph
from checks.analysis.usage.signs import WORDS_OF_A_PROJECTS_TEST, WORDS_OF_A_TEST
from checks.change.commit import TOO_LARGE

_WORD = re.compile(rb"\w+")
# A statement of the top level, with its decorators.
_STATEMENT = re.compile(rb"(?:^@.*\n(?:[ \t)#].*\n)*)*^.*\n?(?:[ \t\r)\]}#].*\n?|\n)*", re.M)
_DEFINED = re.compile(rb"^(?:def|class)[ \t]+(\w+)", re.M)
_ASSIGNED = re.compile(rb"^(?:[ \t]*(?:def|class)[ \t]+(\w+)|([\w, \t]+)(?::[^=\n]*)?=)", re.M)
_IMPORTED = re.compile(rb"(\w+)[ \t\r]*(?:,|$)", re.M)
_UNASKED = re.compile(rb"autouse|^def (?:set_?[uU]p|tear_?[dD]own)", re.M)


class Hints:
    """The words by which test files might reach a store. It errs towards yes."""

    def __init__(self, graph: ImportGraph, in_mxnet: bool) -> None:
        self._graph = graph
        self._patterns = [WORDS_OF_A_TEST, *([] if in_mxnet else [WORDS_OF_A_PROJECTS_TEST])]
        self._imports_mxnet = cache(graph.imports_mxnet)
        self._names: dict[str, set[bytes]] = {}
        self._unasked: set[str] = set()

    def reduced(self, path: str, imported: set[str]) -> bytes | None:
        """The file with the tests that cannot reach a store emptied, or None if none can.

        Neither it nor any of the files that are `imported` for it may be too large to read.
        """
        if not any(map(self._imports_mxnet, imported)):
            return None
        content = self._text(path)
        fixtures = {n for other in self._graph.conftests(path) for n in self._names_in(other)}
        names = self._learn(path, {*fixtures, *self._inherited(path)})
        if self._unasked & imported:
            return content
        if not self._is_hinted(content, names):
            return None
        uses = Counter(_WORD.findall(content))

        def emptied(statement: bytes) -> bytes:
            name = next(iter(_DEFINED.findall(statement)), b"")
            is_idle = name.startswith(b"test") and name not in names and uses[name] == 1
            return b"def %s(): pass\n" % name if is_idle else statement

        return b"".join(map(emptied, _STATEMENT.findall(content)))

    def _text(self, path: str) -> bytes:
        text = self._graph.commit.source(path)
        assert text is not TOO_LARGE
        return text

    def _inherited(self, path: str) -> set[bytes]:
        return {
            name for other in self._graph.likely_imported_by(path) for name in self._names_in(other)
        }

    def _names_in(self, path: str) -> set[bytes]:
        """Those that a helper gives to code with such words, or takes from other helpers."""
        if path not in self._names:
            family = closure(
                [path], lambda p: self._graph.likely_imported_by(p) - self._names.keys()
            )
            self._names |= {member: set() for member in family}
            # Modules may import each other, so repeat until none learns more.
            given: dict[str, set[bytes]] = {}
            while stale := [p for p in family[::-1] if given.get(p) != self._inherited(p)]:
                for member in stale:
                    given[member] = self._inherited(member)
                    self._names[member] = self._learn(member, given[member])
        return self._names[path]

    def _learn(self, path: str, inherited: set[bytes]) -> set[bytes]:
        content, names = self._text(path), set(inherited)
        if not self._is_hinted(content, names):
            return names
        rest = _STATEMENT.findall(IMPORT.sub(b"", content))
        rest += (found[0] for found in IMPORT.finditer(content))
        while hinted := {text for text in rest if self._is_hinted(text, names)}:
            rest = [text for text in rest if text not in hinted]
            for text in hinted:
                names.update(_bound_by(text))
                self._unasked.update([path] if _UNASKED.search(text) else [])
        return names

    def _is_hinted(self, text: bytes, names: set[bytes]) -> bool:
        has_words = any(pattern.search(text) for pattern in self._patterns)
        return has_words or bool(names and not names.isdisjoint(_WORD.findall(text)))


def _bound_by(statement: bytes) -> list[bytes]:
    if IMPORT.match(statement):
        return _IMPORTED.findall(statement.partition(b"#")[0] + b"\n" + statement)
    if b"__main__" in statement.partition(b"\n")[0]:
        return []
    assigned = b" ".join(map(b"".join, _ASSIGNED.findall(statement)))
    return _DEFINED.findall(statement) or _WORD.findall(assigned)
