"""Builds MXNet's library with the operator's command, once for each set of native sources."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from checks.change.checkout import write_checkout
from checks.change.commit import Commit
from checks.change.scope import Scope
from checks.execution.host import Host
from checks.execution.results import digest
from checks.model import Outcome
from checks.mxnet_facts import LIBRARY_NAME
from checks.outcomes.account import tail
from checks.outcomes.logs import CellLog, RoleLog
from checks.phrases import code, printable
from checks.runtimes.retention import mark_used
from checks.sandbox.bubblewrap import Mount
from checks.sandbox.interpreter import INSIDE, Interpreter
from checks.sandbox.pool import usable_cores
from checks.sandbox.process import Finished

# Standard input closes when the bot dies, however it dies, and the build must not outlive it.
_SHELL = """exec 3<&0
(read -r _ <&3; kill -9 0) >/dev/null 2>&1 &
cd "$1" && /bin/sh -ec "$2" </dev/null 3<&-"""


@dataclass(frozen=True)
class Build:
    """The result of building MXNet's library at one commit.

    `folder` holds the library. When there is none, `problem` says why.
    """

    folder: Path | None
    problem: str = ""
    log: str = ""
    timed_out: bool = False


@dataclass(frozen=True)
class Builder:
    """The builder of MXNet's library for a change's base and head, which caches what it builds."""

    scope: Scope
    host: Host
    interpreter: Interpreter
    work: Path

    def build_both(self) -> tuple[Build, Build]:
        """The base's and the head's. The base goes first, to fill the compiler cache."""
        base, head = self.scope.change.base, self.scope.change.head
        built = self._cached(base, is_merged=True)
        same = self._key(base) == self._key(head)
        return built, built if same else self._cached(head, is_merged=False)

    def _sources(self, commit: Commit) -> list[str]:
        """A build sees only the files in its key, or one change could set another's library."""
        config = self.scope.config
        return [p for p in commit.entries if p in config.paths.native or p in config.build.sources]

    def _key(self, commit: Commit) -> str:
        return digest((self._recipe, [(p, *commit.entries[p]) for p in self._sources(commit)]))

    @property
    def _recipe(self) -> str:
        build, runner = self.scope.config.build, self.scope.config.runner
        return digest((build.command, build.library, runner.mounts, runner.libraries))

    def _cached(self, commit: Commit, is_merged: bool) -> Build:
        folder = self.host.cache.resolve() / "builds" / self._key(commit)[:32]
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if (folder / LIBRARY_NAME).is_file():
                mark_used(folder)
                return Build(folder)
            self.host.progress(f"Building MXNet's library at {commit.sha[:10]}")
            with tempfile.TemporaryDirectory(dir=self.work, ignore_cleanup_errors=True) as tree:
                write_checkout(commit, self._sources(commit), Path(tree, "source"))
                finished = self._run(Path(tree), is_merged)
                log = finished.output.decode(errors="replace")
                if self.host.logs:
                    outcome = Outcome.PASSED if finished.status == 0 else Outcome.FAILED
                    self.host.on_log(
                        CellLog("build", commit.sha, outcome, (RoleLog("build", log),))
                    )
                    self.host.logs.mkdir(parents=True, exist_ok=True)
                    path = self.host.logs / f"build-{commit.sha[:10]}.log"
                    path.write_text(printable(log[-(2**20) :]), encoding="utf-8")
                problem = self._problem(finished) or self._keep(Path(tree, "source"), folder)
        if problem:
            return Build(None, problem, tail(log, 2000), finished.timed_out)
        return Build(folder)

    def _run(self, tree: Path, is_merged: bool) -> Finished:
        config, sandbox = self.scope.config, self.interpreter.sandbox
        shared = self.host.cache.resolve() / "compiler" / self._recipe[:32]
        shared.mkdir(parents=True, exist_ok=True)
        mark_used(shared)
        (tree / "tmp").mkdir()
        # Only code that is already on the target branch may write what later builds will trust.
        compiler_cache = Mount(shared, INSIDE / "compiler-cache", writable=is_merged)
        own = Mount(tree, INSIDE / "build", writable=True)
        inside = sandbox.path(own)
        environment = {
            **dict.fromkeys(("HOME", "TMPDIR", "CCACHE_TEMPDIR"), str(inside / "tmp")),
            "CCACHE_DIR": str(sandbox.path(compiler_cache)),
            "CCACHE_BASEDIR": str(inside / "source"),
            "KVBOT_CORES": str(usable_cores(config.runner)),
            **({} if is_merged else {"CCACHE_READONLY": "1", "CCACHE_NOSTATS": "1"}),
        }
        command = ["/bin/sh", "-c", _SHELL, "build", str(inside / "source"), config.build.command]
        limit = config.build.timeout_seconds
        return self.interpreter.run(command, [own, compiler_cache], limit, environment)

    def _problem(self, finished: Finished) -> str:
        if finished.timed_out:
            return f"the build ran past its limit of {self.scope.config.build.timeout_seconds} s"
        if finished.status is None:
            return "the build wrote more than the output limit"
        return f"the build exited with status {finished.status}" if finished.status else ""

    def _keep(self, source: Path, folder: Path) -> str:
        """Copy the library and those beside it. A link must not lead to the runner's files."""

        def is_own_file(path: Path) -> bool:
            return Path(os.path.realpath(path)).is_relative_to(source) and path.is_file()

        library = source / self.scope.config.build.library
        if not is_own_file(library):
            return f"the build made no {code(self.scope.config.build.library)}"
        partial = folder.with_suffix(".new")
        for stale in (partial, folder):
            shutil.rmtree(stale, ignore_errors=True)
        partial.mkdir()
        for other in filter(is_own_file, library.parent.glob("lib*.so*")):
            if other != library:
                shutil.copyfile(other, partial / other.name)
        shutil.copyfile(library, partial / LIBRARY_NAME)
        partial.rename(folder)
        return ""
