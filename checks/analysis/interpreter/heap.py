"""The mutable state of a walk, which can be wound back and merged where paths meet."""

from collections.abc import Hashable, Sequence
from dataclasses import fields, replace
from typing import Any

from checks.analysis.interpreter.events import KeyState, Place, StoreState, TrainingState
from checks.analysis.interpreter.values import (
    CONSTANTS,
    MISSING,
    Either,
    Frame,
    LibraryName,
    ListOrSet,
    Many,
    Modelled,
    Mutable,
    ProjectModule,
    ProjectObject,
    Quotient,
    Unknown,
)

Writes = dict[tuple[Mutable, Hashable], Any]
_MAX_OPTIONS = 4
_BY_VALUE = (*CONSTANTS, LibraryName, ProjectModule, range, Place)


class Heap:
    """The journal of every write to a cell. A mark is a point in it."""

    def __init__(self) -> None:
        self._journal: list[tuple[Mutable, Hashable, Any]] = []
        # Values that a merge could not keep track of. Whoever holds them may still use them.
        self.lost: list[object] = []
        self.work = 0

    @property
    def mark(self) -> int:
        return len(self._journal)

    def set(self, cell: Mutable, name: Hashable, value: object) -> None:
        self._journal.append((cell, name, cell.fields.get(name, MISSING)))
        _write(cell, name, value)

    def since(self, mark: int) -> Writes:
        self.work += len(self._journal) - mark
        return {
            (cell, name): cell.fields.get(name, MISSING) for cell, name, _ in self._journal[mark:]
        }

    def undo(self, mark: int) -> None:
        while len(self._journal) > mark:
            _write(*self._journal.pop())

    def merge(self, mark: int, paths: Sequence[Writes]) -> None:
        """Makes the state one that holds after any of the paths, which all start at the mark."""
        self.undo(mark)
        for cell, name in dict.fromkeys(key for path in paths for key in path):
            before = cell.fields.get(name, MISSING)
            self.work += len(paths)
            value, *others = (path.get((cell, name), before) for path in paths)
            for other in others:
                value = self._join_field(cell, value, other)
            if value is not before:
                self.set(cell, name, value)

    def _join_field(self, cell: Mutable, first: Any, second: Any) -> object:
        if first is second:
            return first
        if first is MISSING or second is MISSING:
            other = second if first is MISSING else first
            if isinstance(other, KeyState):
                return KeyState()
            # Reading what was never set raises, unless a class has it too.
            if isinstance(cell, Frame) or (
                isinstance(cell, ProjectObject) and isinstance(other, Mutable)
            ):
                return other
            self.lost.append(other)
            return Unknown()
        if isinstance(first, StoreState | KeyState | TrainingState):
            pairs = (
                (f.name, getattr(first, f.name), getattr(second, f.name)) for f in fields(first)
            )
            changes: dict[str, Any] = {
                name: None for name, a, b in pairs if a != b and not _are_places(a, b)
            }
            return replace(first, **changes)
        if isinstance(cell, ListOrSet) and not same(first, second):
            self.lost += (first, second)
            return Many(unordered=any(isinstance(c, Many) and c.unordered for c in (first, second)))
        return first if _are_places(first, second) else self.join(first, second)

    def join(self, first: object, second: object) -> object:
        if same(first, second):
            return first
        if isinstance(first, tuple) and isinstance(second, tuple) and len(first) == len(second):
            return tuple(map(self.join, first, second))
        options: list[object] = []
        for side in (first, second):
            for option in side.options if isinstance(side, Either) else (side,):
                if not any(same(option, known) for known in options):
                    options.append(option)
        # With two objects to choose from, nothing says which of them a later call changes.
        if sum(option is not None for option in options) > 1:
            self.lost += options
        keeps = all(
            isinstance(o, (*CONSTANTS, LibraryName, Modelled, ProjectObject, ListOrSet))
            for o in options
        )
        if keeps and len(options) <= _MAX_OPTIONS:
            return Either(tuple(options))
        self.lost += options
        return Unknown(inert=all(isinstance(o, CONSTANTS) or _is_inert(o) for o in options))


def same(first: object, second: object) -> bool:
    if isinstance(first, Quotient) or isinstance(second, Quotient):
        return first is second or (first == second and str(first) == str(second))
    if first is second or type(first) is not type(second):
        return first is second
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(same, first, second))
    return isinstance(first, _BY_VALUE) and first == second


def _is_inert(value: object) -> bool:
    return isinstance(value, Modelled) or (isinstance(value, Unknown) and value.inert)


def _are_places(first: object, second: object) -> bool:
    """Something that happened on both paths happened, wherever that was."""
    return isinstance(first, Place) and isinstance(second, Place)


def _write(cell: Mutable, name: Hashable, value: object) -> None:
    if value is MISSING:
        cell.fields.pop(name, None)
    else:
        cell.fields[name] = value
