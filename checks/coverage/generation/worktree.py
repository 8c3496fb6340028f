"""Writes generated tests to a working tree, the one change that the bot makes to a clone."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from checks.change.clone import root_of
from checks.change.gitdir import GitDir
from checks.coverage.generation.placement import defines, with_test
from checks.model.behaviours import GeneratedTest
from checks.model.errors import InputError
from checks.model.phrases import listing


def working_tree(repository: Path, head: str | None) -> Path:
    """Its root. Asked for before any test runs, so that a refusal wastes no time."""
    if not (root := root_of(repository)):
        raise InputError(f"--apply needs a working tree, and {repository} has none.")
    if head and GitDir(repository).commit_id("HEAD") != head:
        raise InputError(f"--apply writes tests for {head[:10]}. Check that commit out first.")
    return root


def write_tests(root: Path, tests: Iterable[GeneratedTest]) -> Iterator[str]:
    """Only adds text, so uncommitted edits stay. Gives a line about each test."""
    for test in {(test.path, test.name): test for test in tests}.values():
        file = root / test.path
        if file.resolve() != root.resolve() / test.path:
            raise InputError(
                f"{test.path} leads through a symbolic link. Apply its patch yourself."
            )
        try:
            content = file.read_bytes() if file.exists() else None
            if defines(content, test.name):
                yield f"{test.path} already has {test.name}"
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            _replace(file, with_test(content, test))
        except OSError as error:
            raise InputError(f"Cannot write {file}: {error.strerror}.") from None
        names = listing(re.findall(r"^def (\w+)", test.source, re.MULTILINE), limit=10)
        yield f"Added {names} to {test.path} ({test.proof.replace('_', ' ')})"


def _replace(file: Path, content: bytes) -> None:
    """A full disk must not cost the author the file."""
    partial = file.with_name(f".{file.name}.kvbot")
    try:
        with partial.open("xb") as stream:
            stream.write(content)
        if file.exists():
            partial.chmod(file.stat().st_mode)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
