"""Everything that some things lead to."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


def closure(start: Iterable[Item], leads_to: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """The start and all that it leads to, each once and the nearest first."""
    found = list(dict.fromkeys(start))
    seen = set(found)
    for item in found:
        new = [other for other in dict.fromkeys(leads_to(item)) if other not in seen]
        seen.update(new)
        found += new
    return found
