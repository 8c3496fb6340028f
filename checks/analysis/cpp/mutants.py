"""Small edits that make one line of C++ wrong.

Each costs a build, so there are few, and each changes a value or a decision. Code that only sets
how fast or how loudly something is done gets none, since no test could notice.
"""

import re
from collections.abc import Iterator

from checks.analysis.cpp.places import Place, only_complains
from checks.analysis.cpp.spots import NativeSpot
from checks.analysis.cpp.syntax import STRINGS, Node, line_of, text
from checks.model.lines import Mutant, Splice

_OPERATIONS = {"+": "addition", "-": "subtraction", "*": "multiplication", "/": "division"}
_UPDATES = ("+=", "-=", "*=", "/=", "|=", "&=")
_UNSEEN = re.compile(r"(?i)wait|barrier|sleep|reserve|priorit|thread|bound|verbose|profil|warn")
# The node, the text that replaces it, and the words for that.
_Edit = tuple[Node, str, str]


def native_mutant_of(found: NativeSpot) -> Mutant | None:
    """The first that applies to the spot's changed lines."""
    spot, place = found.spot, found.place
    if any(_UNSEEN.search(text(token)) for token in place.tokens):
        return None
    for node, replacement, what in (*_of_values(place), *_of_decisions(place)):
        if line_of(node) in spot.lines and not node.has_error:
            splice = Splice(spot.path, node.start_byte, node.end_byte, replacement)
            return Mutant(spot, line_of(node), splice, what)
    return None


def _of_values(place: Place) -> Iterator[_Edit]:
    # A loop that counts wrongly may never end.
    if place.node.type in ("for_statement", "while_statement", "do_statement"):
        return
    for token in place.tokens:
        if (node := token.parent) is None:
            continue
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if token.type in _UPDATES and node.parent == place.node:
            yield node, f"static_cast<void>({text(right)})", "this update removed"
        elif token.type in _OPERATIONS and node.type == "binary_expression" and left and right:
            if left.type not in STRINGS and right.type not in STRINGS:
                kept = right if left.type == "number_literal" and token.type in "+*" else left
                yield node, text(kept), f"this {_OPERATIONS[token.type]} removed"
        elif token.type in ("true", "false") and node.type == "return_statement":
            other = "false" if token.type == "true" else "true"
            yield token, other, f"`{other}` returned here"


def _of_decisions(place: Place) -> Iterator[_Edit]:
    node = place.node
    clause = node.child_by_field_name("condition") if node.type == "if_statement" else None
    test = clause and clause.child_by_field_name("value")
    if test and test.type != "declaration":
        if not only_complains(node.child_by_field_name("consequence")):
            yield test, f"!({text(test)})", "this condition negated"
