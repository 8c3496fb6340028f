"""Builds MXNet's library with the operator's command, redoing as little as is safe."""

import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import ClassVar

from filelock import FileLock

from checks.analysis.scope import Scope, is_test_path
from checks.change.commit import Commit
from checks.host.cache import digest
from checks.host.machine import Host
from checks.model.phrases import code, count, printable
from checks.model.results import Outcome
from checks.mxnet.facts import LIBRARY_NAME
from checks.outcomes.logs import CellLog, RoleLog
from checks.outcomes.native import compiler_error
from checks.prepare.native.evidence import BuildReader, CompiledSources
from checks.prepare.native.submodules import BuildSources, Submodules
from checks.prepare.native.trees import BuildTree, differences
from checks.runtimes.builds import GCOV_NOTES, TEST_PROGRAM, Build, BuildRecord
from checks.runtimes.contents import contents_of, file_digest
from checks.runtimes.elf import why_unusable
from checks.runtimes.retention import mark_used
from checks.sandbox.bubblewrap import Mount
from checks.sandbox.interpreter import INSIDE, Interpreter
from checks.sandbox.pool import usable_cores
from checks.sandbox.process import Finished

# Standard input closes when the bot dies, however it dies, and the build must not outlive it.
_SHELL = """exec 3<&0
(read -r _ <&3; kill -9 0) >/dev/null 2>&1 &
cd "$1" && /bin/sh -ec "$2" </dev/null 3<&-"""
_LOG = "build.log"


@dataclass(frozen=True)
class BuildJob:
    """One commit to build. Its library is kept under `name`, and so is its tree."""

    commit: Commit
    is_base: bool
    sources: BuildSources
    name: str


@dataclass(frozen=True)
class Builder:
    """The builder of MXNet's library for a change's base and head, which keeps what it builds.

    `on_output` is given the command's output as it comes.
    """

    scope: Scope
    host: Host
    interpreter: Interpreter
    work: Path
    on_output: Callable[[bytes], object] = len
    product: ClassVar[str] = "MXNet's library"
    is_incremental: ClassVar[bool] = True

    def build_both(self) -> tuple[Build, Build]:
        """The base's and the head's. The base goes first, so that the head can start from it."""
        base, head = self.scope.change.base, self.scope.change.head
        # Before any build, so that a submodule which cannot be fetched is known at once.
        changes = self.scope.changes_the_build and self._submodules.sources(head)
        built = self.build(base)
        return built, self.build(head) if changes else built

    def build(self, commit: Commit, afresh: bool = False) -> Build:
        """A build sees only the files in its name, or one change could set another's library."""
        is_base, sources = (
            commit.sha == self.scope.change.base.sha,
            self._submodules.sources(commit),
        )
        stem = f"{self._recipe}-{digest(sorted(sources.entries.items()))[:32]}"
        owner = "" if is_base else self.host.pull_request or commit.sha
        job = BuildJob(commit, is_base, sources, f"{stem}-{digest(owner)[:16]}")
        for folder in (self._builds, self._trees):
            folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._builds / f"{job.name}.lock"):
            for folder in () if afresh else sorted(self._builds.glob(f"{stem}-*[0-9a-f]/")):
                record = BuildRecord.read(folder)
                if record and (record.is_base or self._may_follow(job, record)):
                    mark_used(folder)
                    built = Build(folder, log=(folder / _LOG).read_text("utf-8"), record=record)
                    break
            else:
                seed = self._seed(job) if self.is_incremental and not afresh else None
                built = (seed and self._attempt(job, seed)) or self._attempt(job) or Build(None)
        return replace(built, absent=tuple(sources.absent.items()))

    @cached_property
    def _submodules(self) -> Submodules:
        return Submodules(self.scope, self.host.cache.resolve() / "submodules")

    @cached_property
    def _lent(self) -> dict[str, str]:
        """The digest of each file that the operator lends to the sandbox."""
        runner = self.scope.config.runner
        folders = (Path(folder) for folder in (*runner.mounts, *runner.libraries))
        return {n: d for f in folders for n, d in contents_of(f, self.host.cache).items()}

    @cached_property
    def _recipe(self) -> str:
        build, runner = self.scope.config.build, self.scope.config.runner
        machine = (runner.mounts, runner.libraries, self._lent, self.interpreter.runtime.identity)
        made = build.outputs.patterns if self.scope.builds_extension else build.library
        return digest((build.command, made, build.tests, machine))[:16]

    @property
    def _builds(self) -> Path:
        return self.host.cache.resolve() / "builds"

    @property
    def _trees(self) -> Path:
        return self.host.cache.resolve() / "trees"

    def _may_follow(self, job: BuildJob, earlier: BuildRecord) -> bool:
        """What a pull request has built reaches only its own later pushes."""
        if earlier.is_base:
            return earlier.commit in self.scope.change.base.history
        if job.is_base or earlier.pull_request != self.host.pull_request:
            return False
        if earlier.pull_request:
            return True
        return earlier.commit in job.commit.history - self.scope.change.base.history

    def _seed(self, job: BuildJob) -> Path | None:
        """The kept tree that leaves least to do. Of two alike, the pull request's own."""
        # The base's tree may have been built for another commit with the same sources.
        at_base = self._submodules.sources(self.scope.change.base)
        usable = [
            (len(differences(tree, job.sources)), record.is_base, tree)
            for tree in self._trees.glob(f"{self._recipe}-*[0-9a-f]/")
            if (record := BuildRecord.read(self._builds / tree.name))
            if self._may_follow(job, record) or (record.is_base and not differences(tree, at_base))
        ]
        return min(usable)[-1] if usable else None

    def _attempt(self, job: BuildJob, seed: Path | None = None) -> Build | None:
        """None when a build that started from `seed` cannot be trusted, and a clean one is due."""
        with tempfile.TemporaryDirectory(dir=self.work, ignore_cleanup_errors=True) as parent:
            tree, what = BuildTree(Path(parent), job.sources), "from nothing"
            if not seed:
                tree.start_afresh()
            elif tree.start_from(seed):
                what = f"from an earlier build, with {count(len(tree.touched), 'changed file')}"
            else:
                return None
            self.host.progress(f"Building {self.product} at {job.commit.sha[:10]}, {what}")
            finished = self._run(job, tree, self.scope.config.build.command, self.on_output)
            log = printable(finished.output.decode(errors="replace"))
            self._save_log(job.commit, finished, log)
            if problem := self._problem(finished, tree):
                # Otherwise the command may be one that cannot be run twice, as with `mkdir build`.
                is_final = not seed or finished.status is None or compiler_error(log)
                return Build(None, problem, log, finished.timed_out) if is_final else None
            intact, products = tree.intact_sources(), list(tree.products())
            record = self._record(job, tree, intact, products)
            if seed and not _is_current(record, BuildRecord.read(self._builds / seed.name), tree):
                return None
            (log_file := Path(parent, _LOG)).write_text(log, "utf-8")
            folder = self._builds / job.name
            record.keep({_LOG: log_file, **dict(self._outputs(tree, products))}, folder)
            if self.is_incremental:
                tree.keep(self._trees / job.name, intact)
            return Build(folder, log=log, record=record)

    def _run(
        self, job: BuildJob, tree: BuildTree, script: str, on_output: Callable[[bytes], object]
    ) -> Finished:
        config, interpreter = self.scope.config, self.interpreter
        shared = self.host.cache.resolve() / "compiler" / digest(config.build.command)[:32]
        shared.mkdir(parents=True, exist_ok=True)
        mark_used(shared)
        # Only code that is already on the target branch may write what later builds will trust.
        compiler_cache = Mount(shared, INSIDE / "compiler-cache", writable=job.is_base)
        inside = self._inside(tree)
        environment = {
            **dict.fromkeys(("HOME", "TMPDIR", "CCACHE_TEMPDIR"), str(inside / "tmp")),
            "CCACHE_DIR": str(interpreter.sandbox.path(compiler_cache)),
            "CCACHE_BASEDIR": str(inside / "source"),
            "KVBOT_CORES": str(usable_cores(config.runner)),
            "KVBOT_COMMIT": job.commit.sha,
            "KVBOT_IS_BASE": str(int(job.is_base)),
            "KVBOT_WHEEL": str(interpreter.root / interpreter.runtime.package),
            **({} if job.is_base else {"CCACHE_READONLY": "1", "CCACHE_NOSTATS": "1"}),
        }
        command = ["/bin/sh", "-c", _SHELL, "build", str(inside / "source"), script]
        mounts, limit = [_mount(tree), compiler_cache], config.build.timeout_seconds
        return interpreter.run(command, mounts, limit, environment, on_output)

    def _inside(self, tree: BuildTree) -> Path:
        return self.interpreter.sandbox.path(_mount(tree))

    def _save_log(self, commit: Commit, finished: Finished, log: str) -> None:
        if self.host.logs:
            outcome = Outcome.PASSED if finished.status == 0 else Outcome.FAILED
            self.host.on_log(CellLog("build", commit.sha, outcome, (RoleLog("build", log),)))
            self.host.logs.mkdir(parents=True, exist_ok=True)
            (self.host.logs / f"build-{commit.sha[:10]}.log").write_text(log[-(2**20) :], "utf-8")

    def _problem(self, finished: Finished, tree: BuildTree) -> str:
        settings = self.scope.config.build
        if finished.timed_out:
            return f"the build ran past its limit of {settings.timeout_seconds} s"
        if finished.status is None:
            return "the build wrote more than the output limit"
        if finished.status:
            return f"the build exited with status {finished.status}"
        return self._lack(tree)

    def _lack(self, tree: BuildTree) -> str:
        settings = self.scope.config.build
        if not (library := tree.own_file(settings.library)):
            return f"the build made no {code(settings.library)}"
        return (why := why_unusable(library)) and f"{code(settings.library)} {why}"

    def _record(
        self, job: BuildJob, tree: BuildTree, intact: dict[str, int], products: Collection[str]
    ) -> BuildRecord:
        library, runtime = tree.source / self.scope.config.build.library, self.interpreter.runtime
        own, linked = file_digest(library), library.stat().st_mtime_ns
        evidence = self._evidence(job, tree, intact, products)
        unlinked = {p for p in evidence.compiled if intact[p] > linked and not is_test_path(p)}
        replaced = set(tree.touched).difference(intact) if evidence.compiled else set()
        left_out = evidence.stale | unlinked | replaced
        originals = {f"{code(Path(name).name)} in a mount": d for name, d in self._lent.items()}
        with suppress(OSError):
            wheel = runtime.root / runtime.library
            is_alike = wheel.stat().st_size == library.stat().st_size
            originals["the wheel's library"] = file_digest(wheel) if is_alike else ""
        return BuildRecord(
            own,
            job.commit.sha,
            job.is_base,
            "" if job.is_base else self.host.pull_request,
            root=str(self._inside(tree) / "source"),
            copy_of=next((name for name, d in originals.items() if d == own), ""),
            compiled=tuple(sorted(evidence.compiled - left_out)),
            left_out=tuple(sorted(left_out)),
        )

    def _evidence(
        self, job: BuildJob, tree: BuildTree, intact: dict[str, int], products: Collection[str]
    ) -> CompiledSources:
        run = partial(self._run, job, tree, on_output=len)
        reader = BuildReader(tree.folder, self._inside(tree), intact, lambda s: run(s).output)
        return reader.read(products)

    def _outputs(self, tree: BuildTree, products: Collection[str]) -> Iterator[tuple[str, Path]]:
        """What the cells need, by its name beside the library."""
        settings = self.scope.config.build
        library = tree.source / settings.library
        named = {other.name: other for other in library.parent.glob("lib*.so*")}
        named |= {LIBRARY_NAME: library, TEST_PROGRAM: tree.source / settings.tests}
        yield from ((name, own) for name, path in named.items() if (own := tree.own_file(path)))
        for notes in (Path(file) for file in products if file.endswith(".gcno")):
            yield f"{GCOV_NOTES}{self._inside(tree) / notes.relative_to(tree.folder)}", notes


def _mount(tree: BuildTree) -> Mount:
    return Mount(tree.folder, INSIDE / "build", writable=True)


def _is_current(record: BuildRecord, seed: BuildRecord | None, tree: BuildTree) -> bool:
    """Whether a build that started from another's tree took in the files that had changed."""
    if seed is None or not (record.compiled or record.left_out):
        return seed is not None and record.library != seed.library
    return all(path in record.compiled for path in set(seed.compiled).intersection(tree.touched))
