"""Tells edits that change what code does from comments, docs, formatting and renames."""

import difflib
import re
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
    """One statement of Python or one line of C++, reduced to the tokens that matter.

    `where` names the function that holds it.
    """

    line: int
    where: str
    tokens: tuple[str, ...]


def edits_between(before: list[Unit], after: list[Unit]) -> list[Edit]:
    old, new = ([token for unit in units for token in unit.tokens] for units in (before, after))
    if _differ_only_in_names(old, new):
        return []
    matcher = difflib.SequenceMatcher(None, [u.tokens for u in before], [u.tokens for u in after])
    edits = []
    for action, old_start, old_stop, start, stop in matcher.get_opcodes():
        if action != "equal":
            removed, added = before[old_start:old_stop], after[start:stop]
            if sum((u.tokens for u in removed), ()) == sum((u.tokens for u in added), ()):
                continue
            # Removed code is placed at the statement before it, which is in the same function.
            anchor = after[max(0, start - 1)].line if after else 1
            for where in dict.fromkeys(unit.where for unit in (*added, *removed)):
                numbers = [unit.line for unit in added if unit.where == where] or [anchor]
                units = (unit for unit in (*removed, *added) if unit.where == where)
                text = " ".join(token for unit in units for token in unit.tokens)
                edits.append(Edit(range(min(numbers), max(numbers) + 1), where, text))
    return sorted(edits, key=lambda edit: edit.lines.start)


def _differ_only_in_names(old: list[str], new: list[str]) -> bool:
    """Whether each changed name gave way, everywhere, to one that the old text did not have."""
    if len(old) != len(new):
        return False
    renamed = {(before, after) for before, after in zip(old, new, strict=True) if before != after}
    taken = set(old)
    one_to_one = len(dict(renamed)) == len({after for _, after in renamed}) == len(renamed)
    return one_to_one and all(
        IDENTIFIER.fullmatch(before)
        and IDENTIFIER.fullmatch(after)
        # A name that occurs once is a use of something defined elsewhere, not a variable.
        and after not in taken
        and new.count(after) > 1
        and before not in new
        for before, after in renamed
    )
