"""Commands to the servers that Python and C++ number differently."""

from collections.abc import Iterator
from dataclasses import dataclass

from checks.analysis.server_commands import Command, has_enumeration, in_cpp, in_python
from checks.analysis.subject import ResolvedCommit, Subject
from checks.model.findings import Category, Level
from checks.model.phrases import code, listing
from checks.rules.rule import Fault, Rule


@dataclass(frozen=True)
class _Lists:
    """One commit's two lists of commands."""

    python: dict[str, Command]
    cpp: dict[str, Command]

    def meaning(self, name: str) -> str | None:
        """What the servers take one of Python's commands for."""
        number = self.python[name].number
        return next((other for other, own in self.cpp.items() if own.number == number), None)

    @property
    def mismatched(self) -> list[str]:
        """A number that only goes by another name in C++ still works."""
        return [
            name
            for name, own in (self.python.items() if self.cpp else ())
            if (self.cpp[name].number != own.number if name in self.cpp else self._is_gone(name))
        ]

    def _is_gone(self, name: str) -> bool:
        meaning = self.meaning(name)
        return meaning is None or meaning in self.python


def _lists(side: ResolvedCommit) -> _Lists:
    paths = filter(side.resolver.stores.is_store_file, side.project.package_files)
    python = next(filter(None, (in_python(side.project, path) for path in paths)), {})
    files = [file for file in side.resolver.native.files.values() if has_enumeration(file)]
    # A fork with two kinds of server may have a list for each.
    return _Lists(python, in_cpp(files[0]) if len(files) == 1 else {})


def _may_edit_a_list(subject: Subject) -> bool:
    """Spares most changes the parsing of files that they do not touch."""

    def numbers(side: ResolvedCommit, path: str | None) -> dict[str, int]:
        listed = in_python(side.project, path) if path and path.endswith(".py") else {}
        return {name: own.number for name, own in listed.items()}

    return any(
        has_enumeration(subject.head.cpp(file.new_path))
        or numbers(subject.head, file.new_path) != numbers(subject.base, file.old_path)
        for file in subject.scope.implementation
        if file in subject.files
    )


def _is_sent(side: ResolvedCommit, name: str) -> bool:
    """Whether Python has the name anywhere but in its list."""
    project, quoted = side.project, (f"'{name}'".encode(), f'"{name}"'.encode())
    texts = (project.content(path) or b"" for path in project.package_files)
    return sum(text.count(form) for text in texts for form in quoted) > 1


def _mismatches(subject: Subject) -> Iterator[Fault]:
    if not _may_edit_a_list(subject):
        return
    before, after = _lists(subject.base), _lists(subject.head)
    # Where the base's C++ cannot be numbered, there is no telling what is new.
    old = before.mismatched if before.cpp else before.python
    if not (names := [name for name in after.mismatched if name not in old]):
        return
    sent = [name for name in names if _is_sent(subject.head, name)]
    name = (sent or names)[0]
    own, theirs, meaning = after.python[name], after.cpp.get(name), after.meaning(name)
    in_enumeration = theirs or next(iter(after.cpp.values()))
    there = f"is {theirs.number} in" if theirs else "is missing from"
    taken = f"take it for {code(meaning)}" if meaning else "not know it"
    message = (
        f"{code(name)} is command {own.number} at {code(f'{own.path}:{own.line}')}, but {there} "
        f"`CommandType` at {code(f'{in_enumeration.path}:{in_enumeration.line}')}. "
        f"{'When' if sent else 'If'} Python sends it, the servers will {taken}."
    )
    if others := [code(other) for other in names if other != name]:
        message += f" The lists now disagree on {listing(others, limit=3)} too."
    message += " Give each command the same number in both, and add new ones at the end."
    is_pythons = name not in before.python or before.python[name].number != own.number
    place = own if is_pythons else in_enumeration
    yield Fault(place.path, place.line, name, message, at_most=None if sent else Level.WARNING)


COMMAND_MISMATCH = Rule(
    "command-mismatch",
    Category.API,
    Level.ERROR,
    "Python and C++ give a command to the servers different numbers.",
    _mismatches,
)
