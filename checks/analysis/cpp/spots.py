"""The changed C++ of kvstore that must be shown to run."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import PurePosixPath
from typing import Self
from weakref import WeakKeyDictionary

from checks.analysis.cpp.conditionals import Conditionals
from checks.analysis.cpp.places import Place, always_raises, places_of
from checks.analysis.cpp.syntax import CppFile
from checks.analysis.moves import Piece, which_are_new
from checks.analysis.scope import NATIVE_SUFFIXES, Scope, is_test_path
from checks.change.commit import TOO_LARGE, Commit
from checks.change.diff import Change, ChangedFile
from checks.model.lines import LineState, Spot
from checks.mxnet.facts import CARD_SOURCES

FIRST_MARK, MAX_MARKS = 2**20 + 2**15, 2**15
_NO_COVER = re.compile(rb"/[/*]\s*pragma:?\s*no ?cover")
_ON_CARDS = re.compile(r"== (\w+::)*(gpu::kDevMask|kGPU)\b|!= (\w+::)*cpu::kDevMask")


@dataclass(frozen=True)
class NativeSpot:
    """A spot, with the code that it was found in. Unless it `takes_mark`, it is not measured."""

    spot: Spot
    place: Place
    takes_mark: bool

    def excused(self, excuse: LineState) -> Self:
        return replace(self, spot=replace(self.spot, excuse=excuse))


# One review asks many times, through several scopes.
_KNOWN: WeakKeyDictionary[Change, dict[object, list[NativeSpot]]] = WeakKeyDictionary()


def changed_native(scope: Scope) -> list[NativeSpot]:
    """In the order of the files and their lines."""
    files = tuple(
        file
        for file in scope.implementation
        if file.path.endswith(NATIVE_SUFFIXES) and not is_test_path(file.path)
    )
    known = _KNOWN.setdefault(scope.change, {})
    if files not in known:
        known[files] = _read(scope, files)
    return known[files]


def _read(scope: Scope, files: Sequence[ChangedFile]) -> list[NativeSpot]:
    change, own = scope.change, scope.config.paths.implementation
    old = (place for f in files for place in places_of(_parsed(change.base, f.old_path)))
    sources = [_parsed(change.head, file.new_path) for file in files]
    new = {source: places_of(source) for source in sources}
    everything = [place for places in new.values() for place in places]
    are_new = which_are_new([*map(_piece, old)], [*map(_piece, everything)])
    fresh = set(compress(everything, are_new))
    found: list[NativeSpot] = []
    for source, places in new.items():
        lines = change.added_lines(source.path)
        changed = [
            place
            for place in places
            if place.lines & lines and place in fresh
            # The rest of the C API is not kvstore's.
            if source.path in own or "KVStore" in place.context.function
        ]
        marks = {place: FIRST_MARK + len(found) + n for n, place in enumerate(changed)}
        found += _spots(source, marks, lines)
    return found


def _parsed(commit: Commit, path: str | None) -> CppFile:
    """The rules report a file that is too large to read."""
    content = commit.source(path) if path else b""
    return CppFile(b"" if content is TOO_LARGE else content, path or "")


def _piece(place: Place) -> Piece:
    context = place.context
    code = (tuple(token.text for token in each.tokens) for each in (*context.loops, place))
    return Piece(context.function, (context.function, context.conditions, *code))


def _spots(
    source: CppFile, marks: Mapping[Place, int], added: frozenset[int]
) -> Iterator[NativeSpot]:
    conditionals, lines = Conditionals(source.content), source.content.split(b"\n")
    waived = {number for number, line in enumerate(lines, 1) if _NO_COVER.search(line)}
    for place, mark in marks.items():
        context, own = place.context, sorted(place.lines & added)
        # The marks are C++.
        takes_mark = bool(place.insertions) and not source.path.endswith(".c")
        takes_mark &= mark < FIRST_MARK + MAX_MARKS
        arm, excuse = conditionals.arm_at(own[0]), None
        if any(waived & each.lines for each in (*context.within, place)):
            excuse = LineState.NO_COVER
        elif context.only_complains:
            excuse = LineState.EXEMPT
        elif not takes_mark:
            excuse = LineState.UNMEASURED
        elif (arm and arm.needs_cards) or is_for_cards(source.path, context.conditions):
            excuse = LineState.ELSEWHERE
        within = tuple(marks[outer] for outer in context.within if outer in marks)
        spot = Spot(
            source.path,
            tuple(own),
            mark,
            context.function,
            place.block,
            within,
            context.conditions,
            excuse,
            is_arm=place.is_arm,
            raises=always_raises(place.node),
        )
        yield NativeSpot(spot, place, takes_mark)


def is_for_cards(path: str, conditions: Sequence[str] = ()) -> bool:
    if path.endswith((".cu", ".cuh")) or PurePosixPath(path).name in CARD_SOURCES:
        return True
    return any(_ON_CARDS.search(c) and "||" not in c and not c.startswith("!(") for c in conditions)
