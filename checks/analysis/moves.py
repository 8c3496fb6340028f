"""Tells code that a change adds from code that it only moves or formats, in any language."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Sequence
from itertools import accumulate
from typing import NamedTuple


class Piece(NamedTuple):
    """A piece of code. `identity` is its text and what leads to it.

    Pieces with one `sequence` run in the order in which they are written. It is empty where order
    does not matter, as among a class's methods.
    """

    sequence: str
    identity: Hashable


def which_are_new(old: Sequence[Piece], new: Sequence[Piece]) -> list[bool]:
    """For each of `new`, whether there are more of it than before, or it has passed another."""
    added = Counter(piece.identity for piece in new)
    added.subtract(piece.identity for piece in old)
    former: dict[Piece, deque[int]] = defaultdict(deque)
    for position, piece in enumerate(old):
        former[piece].append(position)
    kept: dict[str, dict[int, int]] = defaultdict(dict)
    for index, piece in enumerate(new):
        if piece.sequence and added[piece.identity] == 0 and former[piece]:
            kept[piece.sequence][index] = former[piece].popleft()
    reordered = set[int]()
    for positions in kept.values():
        latest_before = accumulate(positions.values(), max)
        earliest_after = [*accumulate(reversed(positions.values()), min)][::-1]
        bounds = zip(positions, latest_before, earliest_after, strict=True)
        reordered.update(index for index, latest, earliest in bounds if latest != earliest)
    return [added[piece.identity] > 0 or index in reordered for index, piece in enumerate(new)]
