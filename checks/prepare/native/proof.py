"""Decides which of a change's native files and lines its library is shown to contain."""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from checks.analysis.cpp.conditionals import Arm, changed_code
from checks.analysis.cpp.spots import is_for_cards
from checks.analysis.scope import Scope
from checks.change.commit import Commit
from checks.change.diff import ChangedFile
from checks.model.phrases import code, listing
from checks.plan.planner import not_built
from checks.prepare.native import stamps
from checks.runtimes.builds import Build, BuildRecord
from checks.runtimes.elf import debug_lines, debug_sources

# These tell a build what to do, so no compiler lists them.
_INSTRUCTION_NAMES = ("Makefile", "makefile", "GNUmakefile", "LICENSE", "README", ".")
_INSTRUCTION_SUFFIXES = (".mk", ".cmake", ".txt", ".ninja", ".sh", ".in", ".proto", ".ver", ".lds")


@dataclass(frozen=True)
class Part:
    """The changed `lines` of one file that are in one `arm` of an `#if`, or in none."""

    path: str
    arm: Arm | None
    lines: Sequence[int]

    @property
    def is_for_cards(self) -> bool:
        return is_for_cards(self.path) or bool(self.arm and self.arm.needs_cards)

    def __str__(self) -> str:
        place = code(f"{self.path}:{self.lines[0]}")
        condition = " && ".join(self.arm.conditions) if self.arm else ""
        return f"{place} under {code(f'#if {condition}')}" if condition else place


@dataclass(frozen=True)
class Omissions:
    """What a library lacks of the change, with the gap or the note to report.

    It holds nothing of the `unbuilt` files. No command compiled the parts that are `uncompiled`.
    """

    unbuilt: tuple[str, ...] = ()
    gap: str = ""
    note: str = ""
    uncompiled: tuple[Part, ...] = ()


def is_instruction(path: str) -> bool:
    name = posixpath.basename(path)
    return name.startswith(_INSTRUCTION_NAMES) or name.endswith(_INSTRUCTION_SUFFIXES)


def prove(
    scope: Scope,
    base: Build,
    head: Build,
    files: Sequence[ChangedFile] = (),
    checked: BuildRecord | None = None,
) -> Omissions:
    """Of the changed `files`, or else of those that make up MXNet's library.

    What only cards reach is left to the GPU check, if it is `checked` to compile.
    """
    changed = files or scope.substantive.native
    if not changed or not head.record:
        return Omissions()
    lacking, why = _lacking_files(scope, base, head, head.record, changed)
    absent = [part for file in lacking for part in _parts(scope, file)]
    off = [part for file in changed if file not in lacking for part in _off(scope, head, file)]
    left = [
        part
        for part in (*absent, *off)
        if checked and part.is_for_cards and (part.path, stamps.name_of(part.arm)) in checked.arms
    ]
    absent, off = ([part for part in parts if part not in left] for parts in (absent, off))
    settled = {part.path for part in left} - {part.path for part in absent}
    gaps = []
    if paths := [file.path for file in lacking if file.path not in settled]:
        gaps.append(f"{not_built(paths)} {why}")
    if off:
        gaps.append(
            f"The library is not shown to hold {listing(list(map(str, off)))}, so that was not "
            "tested. Use a build in which the condition holds."
        )
    if gaps and not scope.config.build.check and any(p.is_for_cards for p in (*absent, *off)):
        gaps.append("For code that needs a GPU, `build.check` can compile it without one.")
    note = f"Only `build.check` compiled {listing(list(map(str, left)))}, which needs a GPU to run."
    unbuilt = tuple(file.path for file in lacking)
    return Omissions(unbuilt, " ".join(gaps), note if left else "", (*absent, *off))


def _lacking_files(
    scope: Scope, base: Build, head: Build, record: BuildRecord, changed: Sequence[ChangedFile]
) -> tuple[Sequence[ChangedFile], str]:
    """Those of which the library is not shown to hold anything, and a sentence that says why."""
    covers = scope.config.build.covers
    if record.copy_of:
        return changed, f"The library is only a copy of {record.copy_of}."
    is_same = base.record is not None and base.record.library == record.library
    if is_same and not record.compiled:
        return changed, "The library is identical to the base's."
    for path, why in head.absent:
        if moved := [file for file in changed if f"{path}/".startswith(f"{file.path}/")]:
            if scope.change.head.is_submodule(path):
                return moved, f"The submodule was not checked out: {why}."
    compiled, before = set(record.compiled), set(base.record.compiled if base.record else ())
    claimed = [f for f in changed if f.path not in covers and f"{f.path}/" not in covers]

    def is_unproven(file: ChangedFile) -> bool:
        if is_instruction(file.path):
            return False
        if file.new_path is None:
            return bool(before) and not _any_at(file.path, before)
        return not _any_at(file.path, compiled) or _any_at(file.path, record.left_out)

    if claimed and (not compiled or any(map(is_unproven, claimed))) and not is_same:
        compiled = compiled_files(head, scope.change.head)
    if not compiled:
        return claimed, (
            "Nothing shows which files the library was compiled from. Compile it with `-g`, or "
            "list them in `build.covers`."
        )
    return list(filter(is_unproven, claimed)), (
        "The build shows no sign of compiling it. Use a build that does, or if this one does, "
        "list it in `build.covers`."
    )


def _parts(scope: Scope, file: ChangedFile) -> list[Part]:
    if not (file.path.endswith(stamps.SUFFIXES) and scope.change.head.has_file(file.path)):
        return []
    return [Part(file.path, arm, lines) for arm, lines in changed_code(scope.change, file).items()]


def _off(scope: Scope, head: Build, file: ChangedFile) -> Iterator[Part]:
    """The changed arms that the library lacks, of a file that it holds."""
    parts, record = [part for part in _parts(scope, file) if part.arm], head.record
    if record and file.path in record.compiled:
        yield from (p for p in parts if (p.path, stamps.name_of(p.arm)) not in record.arms)
    elif parts and file.path not in scope.config.build.covers:
        lines = _lines_with_code(head, scope.change.head, file.path)
        yield from (p for p in parts if p.arm and not any(line in p.arm.lines for line in lines))


def _lines_with_code(build: Build, commit: Commit, path: str) -> Collection[int]:
    def is_wanted(name: str) -> bool:
        is_alike = posixpath.basename(name) == posixpath.basename(path)
        return is_alike and commit.path_meant_by(name) == path

    libraries = build.folder.glob("lib*.so*") if build.folder else ()
    return {line for library in libraries for line in debug_lines(library, is_wanted)}


def _any_at(path: str, paths: Iterable[str]) -> bool:
    """A submodule stands for the files in it."""
    return any(other == path or other.startswith(f"{path}/") for other in paths)


def compiled_files(build: Build, commit: Commit) -> set[str]:
    """By the stamps, and by the debug information, which is slow to read."""
    if not (build.folder and (record := build.record)):
        return set()
    named = {name for library in build.folder.glob("lib*.so*") for name in debug_sources(library)}
    if record.root:
        named = {name.removeprefix(f"{record.root}/") for name in named}
        named = {name for name in named if not name.startswith("/")}
    return {*record.compiled, *filter(None, map(commit.path_meant_by, named))}
