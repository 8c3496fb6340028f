"""Rules most tests out by their words alone, since parsing them all would take seconds."""

import re
from collections import Counter
from functools import cache

from checks.analysis.closure import closure
from checks.analysis.python.import_graph import IMPORT, ImportGraph
from checks.analysis.usage.signs import WORDS_OF_A_PROJECTS_TEST, WORDS_OF_A_TEST, with_line_feeds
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
        statements = self._statements(path, imported)
        return b"".join(b"def %s(): pass\n" % i if i else text for text, i in statements) or None

    def kept(self, path: str) -> list[bytes] | None:
        """The statements that are left without those tests. None if some file is too large."""
        graph = self._graph
        imported = graph.closure([path, *graph.conftests(path)], graph.likely_imported_by)
        if graph.commit.too_large(imported):
            return None
        return [text.strip() for text, idle in self._statements(path, imported) if not idle]

    def _statements(self, path: str, imported: set[str]) -> list[tuple[bytes, bytes]]:
        """Each with its name if it is a test that cannot reach a store. Empty if none can."""
        if not any(map(self._imports_mxnet, imported)):
            return []
        content = self._text(path)
        fixtures = {n for other in self._graph.conftests(path) for n in self._names_in(other)}
        names = self._learn(path, {*fixtures, *self._inherited(path)})
        if self._unasked & imported:
            return [(content, b"")]
        if not self._is_hinted(content, names):
            return []
        uses = Counter(_WORD.findall(content))

        def idle_test(statement: bytes) -> bytes:
            name = next(iter(_DEFINED.findall(statement)), b"")
            is_idle = name.startswith(b"test") and name not in names and uses[name] == 1
            return name if is_idle else b""

        return [(text, idle_test(text)) for text in _STATEMENT.findall(content) if text]

    def _text(self, path: str) -> bytes:
        text = self._graph.commit.source(path)
        assert text is not TOO_LARGE
        return with_line_feeds(text)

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
