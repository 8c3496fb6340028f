"""Decides which of a change's native files its library is shown to contain."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from checks.analysis.scope import Scope
from checks.change.commit import Commit
from checks.change.diff import ChangedFile
from checks.plan.planner import not_built
from checks.runtimes.builds import Build
from checks.runtimes.elf import debug_sources

# These tell a build what to do, so no compiler lists them.
_INSTRUCTION_NAMES = ("Makefile", "makefile", "GNUmakefile", "LICENSE", "README", ".")
_INSTRUCTION_SUFFIXES = (".mk", ".cmake", ".txt", ".ninja", ".sh", ".in", ".proto", ".ver", ".lds")


@dataclass(frozen=True)
class Omissions:
    """The changed native files that a library lacks, with the gap or the note to report."""

    unbuilt: tuple[str, ...] = ()
    gap: str = ""
    note: str = ""


def is_instruction(path: str) -> bool:
    name = posixpath.basename(path)
    return name.startswith(_INSTRUCTION_NAMES) or name.endswith(_INSTRUCTION_SUFFIXES)


def prove(scope: Scope, base: Build, head: Build, files: Sequence[ChangedFile] = ()) -> Omissions:
    """Of the changed `files`, or else of those that make up MXNet's library."""
    changed, covers, record = (
        files or scope.substantive.native,
        scope.config.build.covers,
        head.record,
    )
    if not changed or not record:
        return Omissions()
    if record.copy_of:
        return _lacking(changed, f"The library is only a copy of {record.copy_of}.")
    is_same = base.record is not None and base.record.library == record.library
    has_records = bool(record.compiled or record.left_out)
    if is_same and not has_records:
        return _lacking(changed, "The library is identical to the base's.")
    for path, why in head.absent:
        if moved := [file for file in changed if f"{path}/".startswith(f"{file.path}/")]:
            if scope.change.head.is_submodule(path):
                return _lacking(moved, f"The submodule was not checked out: {why}.")
    compiled, before = set(record.compiled), set(base.record.compiled if base.record else ())

    def is_unproven(file: ChangedFile) -> bool:
        path = file.path
        if path in covers or f"{path}/" in covers or is_instruction(path):
            return False
        if file.new_path is None:
            return bool(before) and not _any_at(path, before)
        return not _any_at(path, compiled) or _any_at(path, record.left_out)

    if any(map(is_unproven, changed)) and not is_same:
        compiled = compiled_files(head, scope.change.head)
    if not (has_records or compiled or covers.patterns):
        against = "it differs from the base's" if base.record else "it was given for this commit"
        return Omissions(
            note=f"Nothing shows which files the library was compiled from. It counts as a build "
            f"of this change because {against}. Compile with `-MD` or `-g` to prove it."
        )
    if unproven := list(filter(is_unproven, changed)):
        return _lacking(
            unproven,
            "The build shows no sign of compiling it. Use a build that does, or if this one does, "
            "list it in `build.covers`.",
        )
    no_effect = (
        "The change's C++ was compiled, yet the library is identical to the base's. "
        "Code under an `#if` that is off in this build was not tested."
    )
    return Omissions(note=no_effect if is_same and not scope.substantive.native_tests else "")


def _any_at(path: str, paths: Iterable[str]) -> bool:
    """A submodule stands for the files in it."""
    return any(other == path or other.startswith(f"{path}/") for other in paths)


def _lacking(files: Iterable[ChangedFile], why: str) -> Omissions:
    paths = tuple(file.path for file in files)
    return Omissions(paths, f"{not_built(paths)} {why}")


def compiled_files(build: Build, commit: Commit) -> set[str]:
    """By the build's records, and by the debug information, which is slow to read."""
    if not (build.folder and (record := build.record)):
        return set()
    named = {name for library in build.folder.glob("lib*.so*") for name in debug_sources(library)}
    if record.root:
        named = {name.removeprefix(f"{record.root}/") for name in named}
        named = {name for name in named if not name.startswith("/")}
    return {*record.compiled, *filter(None, map(commit.path_meant_by, named))}
