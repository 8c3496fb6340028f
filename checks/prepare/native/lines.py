"""Gets the changed lines of C++ ready to be measured, and says which of them cannot be."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from checks.analysis.cpp.spots import NativeSpot, changed_native
from checks.analysis.scope import Scope
from checks.model.lines import LineState
from checks.model.phrases import code
from checks.outcomes.native import compiler_error
from checks.prepare.build import Builder
from checks.prepare.native.marks import marking, spliced
from checks.prepare.native.proof import Omissions


@dataclass(frozen=True)
class NativeLines:
    """The spots of a change's C++, and the folder of the `library` in which they leave marks.

    A spot that can leave none has the reason as its excuse, and `note` says it to the reader.
    """

    spots: tuple[NativeSpot, ...] = ()
    library: Path | None = None
    note: str = ""


def without_a_library(scope: Scope) -> tuple[NativeSpot, ...]:
    return tuple(each.excused(LineState.UNCOMPILED) for each in changed_native(scope))


def measurable(scope: Scope, proof: Omissions, builder: Builder | None) -> NativeLines:
    """Marks would slow a loop, so they go in a second library, which is never timed."""
    found = changed_native(scope)
    absent = {(part.path, line) for part in proof.uncompiled for line in part.lines}
    uncompiled = {each for each in found if (each.spot.path, each.spot.lines[0]) in absent}
    wanted = [
        each
        for each in found
        if each.takes_mark and each not in uncompiled and each.spot.path not in proof.unbuilt
    ]
    library, why = None, ""
    if wanted and builder:
        head = scope.change.head
        built = builder.build_edited(spliced(head, list(marking(head, wanted))))
        error = None if built.folder else compiler_error(built.log)
        library = built.folder
        why = f"with marks, the compiler says {code(error.words)}" if error else built.problem
    elif wanted:
        why = "that needs `build.command`"
    unmarked = () if library else set(wanted)
    spots = tuple(_settled(each, uncompiled, unmarked) for each in found)
    note = f"The changed lines of C++ were not measured: {why}." if why else ""
    return NativeLines(spots, library, note)


def _settled(
    each: NativeSpot, uncompiled: Collection[NativeSpot], unmarked: Collection[NativeSpot]
) -> NativeSpot:
    if each in uncompiled:
        return each.excused(LineState.UNCOMPILED)
    if each in unmarked and each.spot.excuse in (None, LineState.ELSEWHERE):
        return each.excused(LineState.UNMEASURED)
    return each
