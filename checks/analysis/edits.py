"""Tells edits that change what code does from comments, docs, formatting and renames."""

import difflib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

IDENTIFIER = re.compile(r"[A-Za-z_]\w*")


@dataclass(frozen=True)
class Edit:
    """A stretch of changed code.

    `lines` are numbered as in the head, and `where` names the function that holds them.
    """

    lines: range
    where: str
    text: str


@dataclass(frozen=True)
class Unit:
    """One statement, reduced to the tokens that matter.

    `where` names the function that holds it.
    """

    line: int
    where: str
    tokens: tuple[str, ...]


def edits_between(before: list[Unit], after: list[Unit]) -> list[Edit]:
    if _differ_only_in_names(_tokens(before), _tokens(after)):
        return []
    edits = []
    for action, old_start, old_stop, start, stop in _differences(before, after):
        if action != "equal":
            removed, added = before[old_start:old_stop], after[start:stop]
            if _tokens(removed) == _tokens(added):
                continue
            # Removed code is placed at the statement before it, which is in the same function.
            anchor = after[max(0, start - 1)].line if after else 1
            gone, come = _by_function(removed), _by_function(added)
            for where in come | gone:
                numbers = [unit.line for unit in come.get(where, ())] or [anchor]
                text = " ".join(filter(None, _tokens([*gone.get(where, ()), *come.get(where, ())])))
                edits.append(Edit(range(min(numbers), max(numbers) + 1), where, text))
    return sorted(edits, key=lambda edit: edit.lines.start)


def _tokens(units: list[Unit]) -> list[str]:
    return [token for unit in units for token in unit.tokens]


def _by_function(units: list[Unit]) -> dict[str, list[Unit]]:
    groups: dict[str, list[Unit]] = {}
    for unit in units:
        groups.setdefault(unit.where, []).append(unit)
    return groups


def _differences(before: list[Unit], after: list[Unit]) -> Iterator[tuple[str, int, int, int, int]]:
    """As difflib's opcodes. Its time is quadratic, so it is spared what both start and end with."""
    old, new = ([unit.tokens for unit in units] for units in (before, after))
    first = _common_length(old, new)
    last = _common_length(old[first:][::-1], new[first:][::-1])
    matcher = difflib.SequenceMatcher(
        None, old[first : len(old) - last], new[first : len(new) - last]
    )
    for action, old_start, old_stop, start, stop in matcher.get_opcodes():
        yield action, first + old_start, first + old_stop, first + start, first + stop


def _common_length(old: list[tuple[str, ...]], new: list[tuple[str, ...]]) -> int:
    differing = (
        index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]
    )
    return next(differing, min(len(old), len(new)))


def _differ_only_in_names(old: list[str], new: list[str]) -> bool:
    """Whether each changed name gave way, everywhere, to one that the old text did not have."""
    if len(old) != len(new):
        return False
    renamed = {(before, after) for before, after in zip(old, new, strict=True) if before != after}
    taken, counts = set(old), Counter(new)
    one_to_one = len(dict(renamed)) == len({after for _, after in renamed}) == len(renamed)
    return one_to_one and all(
        IDENTIFIER.fullmatch(before)
        and IDENTIFIER.fullmatch(after)
        # A name that occurs once is a use of something defined elsewhere, not a variable.
        and after not in taken
        and counts[after] > 1
        and before not in counts
        for before, after in renamed
    )
