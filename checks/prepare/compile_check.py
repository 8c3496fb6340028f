"""Runs `build.check`, the operator's second command, which only has to compile."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from checks.change.commit import Commit
from checks.prepare.build import Builder, BuildJob
from checks.prepare.native.stamps import stamps_in
from checks.prepare.native.trees import BuildTree
from checks.runtimes.builds import BuildRecord


@dataclass(frozen=True)
class CompileChecker(Builder):
    """The runner of `build.check`. It need make no file, so the compiler prints the stamps."""

    product: ClassVar[str] = "what `build.check` compiles"
    log_name: ClassVar[str] = "check"
    is_incremental: ClassVar[bool] = False

    @property
    def _command(self) -> str:
        return self.scope.config.build.check

    def _jobs(self, commit: Commit) -> tuple[BuildJob, BuildJob]:
        sources = self._submodules.sources(commit)
        bare = sources.without_stamps(sources.entries)
        is_base = commit.sha == self.scope.change.base.sha
        texts = {} if is_base else dict(self._with_arms_stamped(sources, aloud=True))
        return self._job(commit, bare.with_texts(texts)), self._job(commit, bare)

    def _lack(self, tree: BuildTree) -> str:
        return ""

    def _record(
        self, job: BuildJob, tree: BuildTree, intact: Collection[str], log: str
    ) -> BuildRecord:
        return self._holding("", stamps_in(log.encode()), job, tree, intact)

    def _outputs(self, tree: BuildTree) -> Iterator[tuple[str, Path]]:
        yield from ()
