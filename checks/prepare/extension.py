"""Builds the compiled part of a project that uses MXNet, with the operator's command."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from checks.analysis.scope import NATIVE_SUFFIXES, Scope
from checks.host.cache import digest
from checks.prepare.build import Builder, BuildJob
from checks.prepare.native.proof import Omissions, prove
from checks.prepare.native.stamps import stamps_of
from checks.prepare.native.trees import BuildTree
from checks.runtimes.builds import EXTENSION_FILES, Build, BuildRecord
from checks.runtimes.contents import file_digest

_MAX_MEGABYTES = 2048


@dataclass(frozen=True)
class ExtensionBuilder(Builder):
    """The builder of a project's extension. It keeps the files that the command adds to the tree.

    Each build starts from nothing, since setuptools notices neither a header nor a flag.
    """

    product: ClassVar[str] = "the project's extension"
    is_incremental: ClassVar[bool] = False

    def _lack(self, tree: BuildTree) -> str:
        sizes = [file.stat().st_size for _, file in self._outputs(tree)]
        if sum(sizes) >> 20 > _MAX_MEGABYTES:
            return f"the build made more than {_MAX_MEGABYTES} MB; narrow `build.outputs`"
        return "" if sizes else "the build added no file that `build.outputs` names"

    def _record(
        self, job: BuildJob, tree: BuildTree, intact: Collection[str], log: str
    ) -> BuildRecord:
        outputs = dict(self._outputs(tree))
        own = digest(sorted((name, file_digest(file)) for name, file in outputs.items()))
        return self._holding(own, stamps_of(outputs.values()), job, tree, intact)

    def _outputs(self, tree: BuildTree) -> Iterator[tuple[str, Path]]:
        """A link, as from `libx.so` to `libx.so.1`, is kept as a copy."""
        for folder, _, names in os.walk(tree.source):
            for path in (str(Path(folder, name).relative_to(tree.source)) for name in names):
                is_wanted = not tree.is_source(path) and path in self.scope.config.build.outputs
                if is_wanted and (file := tree.own_file(path)):
                    yield f"{EXTENSION_FILES}/{path}", file


def prove_extension(scope: Scope, base: Build, head: Build) -> Omissions:
    changed = [
        file
        for file in scope.substantive.files
        if scope.is_in_extension(file.path) and file.path.endswith(NATIVE_SUFFIXES)
    ]
    return prove(scope, base, head, changed)


def why_it_may_not_load(scope: Scope) -> tuple[str, ...]:
    """For a project that has no build command."""
    head = scope.change.head
    if head.has_file("setup.py") and any(path.endswith(NATIVE_SUFFIXES) for path in head.entries):
        return ("The project's C++ was not built. If its tests need that, set `build.command`.",)
    return ()
