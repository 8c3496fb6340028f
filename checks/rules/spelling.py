"""Finds the name that a misspelt one was meant to be."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

from checks.model.phrases import nearest

_MOST_COMPARED, _NEIGHBOURS = 300, 5


class Spellings:
    """Some names, in which a search takes the same time however many they are.

    A typo spares the start or the end of a word. So among many names, only those are compared
    that start or end most like it.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._forwards = sorted(set(names))

    def like(self, word: str) -> set[str]:
        """The other names that are worth comparing with a word."""
        if len(self._forwards) <= _MOST_COMPARED:
            return set(self._forwards) - {word}
        alike_at_end = (name[::-1] for name in _around(self._backwards, word[::-1]))
        return {*_around(self._forwards, word), *alike_at_end} - {word}

    def nearest(self, word: str, cutoff: float = 0.7) -> str | None:
        return nearest(word, self.like(word), cutoff)

    @cached_property
    def _backwards(self) -> list[str]:
        return sorted(name[::-1] for name in self._forwards)


def _around(names: list[str], word: str) -> list[str]:
    place = bisect_left(names, word)
    return names[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS]
