"""Builds MXNet's library with the operator's command, redoing as little as is safe."""

import tempfile
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from filelock import FileLock

from checks.analysis.cpp.conditionals import changed_code
from checks.analysis.scope import Scope, is_test_path
from checks.change.commit import Commit
from checks.host.cache import digest
from checks.host.machine import Host
from checks.model.phrases import code, count, printable
from checks.model.results import Outcome
from checks.mxnet.facts import LIBRARY_NAME
from checks.outcomes.logs import CellLog, RoleLog
from checks.outcomes.native import compiler_error
from checks.prepare.native import stamps
from checks.prepare.native.sources import BuildSources
from checks.prepare.native.submodules import Submodules
from checks.prepare.native.trees import BuildTree, differences
from checks.runtimes.builds import TEST_PROGRAM, Build, BuildRecord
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
    """One commit to build, within `seconds`. Its library is kept under `name`, and so is its tree.

    One that `is_edited` is the head with the bot's own edits, and leaves neither a tree nor a log.
    """

    commit: Commit
    is_base: bool
    sources: BuildSources
    name: str
    seconds: int
    is_edited: bool = False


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
    log_name: ClassVar[str] = "build"
    is_incremental: ClassVar[bool] = True

    def build_both(self) -> tuple[Build, Build]:
        """The base's and the head's. The base goes first, so that the head can start from it."""
        base, head = self.scope.change.base, self.scope.change.head
        # Before any build, so that a submodule which cannot be fetched is known at once.
        changes = self.scope.changes_the_build and self._submodules.sources(head)
        built = self.build(base)
        return built, self.build(head) if changes else built

    def build(self, commit: Commit, afresh: bool = False) -> Build:
        """A stamp must never be why a commit does not build, so it is tried without them too."""
        first, second = self._jobs(commit)
        built = (not afresh and self._kept(second)) or self._get(first, afresh)
        if not built.folder and second.name != first.name and compiler_error(built.log):
            built = self._get(second, afresh)
        return replace(built, absent=tuple(first.sources.absent.items()))

    def build_edited(self, texts: Mapping[str, bytes], seconds: int = 0) -> Build:
        """The head with other texts. Given only so many `seconds`, it never starts from nothing."""
        jobs = self._jobs(self.scope.change.head)
        own = jobs[1] if self._kept(jobs[1]) else jobs[0]
        job = self._job(own.commit, own.sources.with_texts(texts))
        job = replace(job, is_edited=True, seconds=seconds or job.seconds)
        return self._get(job, may_start_afresh=not seconds)

    @property
    def _command(self) -> str:
        return self.scope.config.build.command

    def _jobs(self, commit: Commit) -> tuple[BuildJob, BuildJob]:
        """With stamps, and without those that may be in the way."""
        base, sources = self.scope.change.base, self._submodules.sources(commit)
        bare = self._job(commit, sources.without_stamps(sources.entries))
        if commit.sha == base.sha:
            return self._job(commit, sources), bare
        if self._kept(self._jobs(base)[1]):
            return bare, bare
        before = self._submodules.sources(base).entries
        changed = [path for path, entry in sources.entries.items() if before.get(path) != entry]
        stamped = sources.with_texts(dict(self._with_arms_stamped(sources, aloud=False)))
        return self._job(commit, stamped), self._job(commit, sources.without_stamps(changed))

    def _with_arms_stamped(self, sources: BuildSources, aloud: bool) -> Iterator[tuple[str, bytes]]:
        change = self.scope.change
        for file in self.scope.substantive.files:
            if sources.is_stamped(file.path):
                arms = [arm for arm in changed_code(change, file) if arm]
                if arms or aloud:
                    content = change.head.read(file.path) or b""
                    yield file.path, stamps.with_arms_stamped(file.path, content, arms, aloud)

    def _job(self, commit: Commit, sources: BuildSources) -> BuildJob:
        """A build sees only the files in its name, or one change could set another's library."""
        is_base = commit.sha == self.scope.change.base.sha
        owner = "" if is_base else self.host.pull_request or commit.sha
        name = f"{self._recipe}-{digest(sorted(sources.entries.items()))[:32]}-{digest(owner)[:16]}"
        return BuildJob(commit, is_base, sources, name, self.scope.config.build.timeout_seconds)

    def _kept(self, job: BuildJob) -> Build | None:
        stem = job.name.rpartition("-")[0]
        for folder in sorted(self._builds.glob(f"{stem}-*[0-9a-f]/")):
            record = BuildRecord.read(folder)
            if record and (record.is_base or self._may_follow(job, record)):
                mark_used(folder)
                log = (folder / _LOG).read_text("utf-8")
                return Build(folder, log=log, record=record, seconds=record.seconds)
        return None

    def _get(self, job: BuildJob, afresh: bool = False, may_start_afresh: bool = True) -> Build:
        for folder in (self._builds, self._trees):
            folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._builds / f"{job.name}.lock"):
            if not afresh and (kept := self._kept(job)):
                return kept
            started = time.monotonic()
            seed = self._seed(job) if self.is_incremental and not afresh else None
            built = self._attempt(job, seed) if seed else None
            if not built and may_start_afresh:
                built = self._attempt(job)
            built = built or Build(None, "the build cannot start from an earlier one")
            return replace(built, seconds=built.seconds or time.monotonic() - started)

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
        return digest((self.product, self._command, made, build.tests, machine, stamps.FORMAT))[:16]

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
            started = time.monotonic()
            if not seed:
                tree.start_afresh()
            elif tree.start_from(seed):
                what = f"from an earlier build, with {count(len(tree.touched), 'changed file')}"
            else:
                return None
            edits = " with the bot's edits" if job.is_edited else ""
            self.host.progress(f"Building {self.product} at {job.commit.sha[:10]}{edits}, {what}")
            finished = self._run(job, tree)
            log = printable(finished.output.decode(errors="replace"))
            if not job.is_edited:
                self._save_log(job.commit, finished, log)
            if problem := self._problem(job, finished, tree):
                # Otherwise the command may be one that cannot be run twice, as with `mkdir build`.
                is_final = not seed or finished.status is None or compiler_error(log)
                return Build(None, problem, log, finished.timed_out) if is_final else None
            intact = tree.intact_sources()
            record = self._record(job, tree, intact, log)
            record = replace(record, seconds=time.monotonic() - started)
            if seed and not _is_current(record, BuildRecord.read(self._builds / seed.name), tree):
                return None
            (log_file := Path(parent, _LOG)).write_text(log, "utf-8")
            folder = self._builds / job.name
            record.keep({_LOG: log_file, **dict(self._outputs(tree))}, folder)
            if self.is_incremental and not job.is_edited:
                tree.keep(self._trees / job.name, intact)
            return Build(folder, log=log, record=record, seconds=record.seconds)

    def _run(self, job: BuildJob, tree: BuildTree) -> Finished:
        config, interpreter = self.scope.config, self.interpreter
        shared = self.host.cache.resolve() / "compiler" / digest(self._command)[:32]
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
        command = ["/bin/sh", "-c", _SHELL, "build", str(inside / "source"), self._command]
        mounts = [_mount(tree), compiler_cache]
        return interpreter.run(command, mounts, job.seconds, environment, self.on_output)

    def _inside(self, tree: BuildTree) -> Path:
        return self.interpreter.sandbox.path(_mount(tree))

    def _save_log(self, commit: Commit, finished: Finished, log: str) -> None:
        if self.host.logs:
            outcome = Outcome.PASSED if finished.status == 0 else Outcome.FAILED
            name = self.log_name
            self.host.on_log(CellLog(name, commit.sha, outcome, (RoleLog(name, log),)))
            self.host.logs.mkdir(parents=True, exist_ok=True)
            (self.host.logs / f"{name}-{commit.sha[:10]}.log").write_text(log[-(2**20) :], "utf-8")

    def _problem(self, job: BuildJob, finished: Finished, tree: BuildTree) -> str:
        if finished.timed_out:
            return f"the {self.log_name} ran past its limit of {job.seconds} s"
        if finished.status is None:
            return f"the {self.log_name} wrote more than the output limit"
        if finished.status:
            return f"the {self.log_name} exited with status {finished.status}"
        return self._lack(tree)

    def _lack(self, tree: BuildTree) -> str:
        settings = self.scope.config.build
        if not (library := tree.own_file(settings.library)):
            return f"the build made no {code(settings.library)}"
        return (why := why_unusable(library)) and f"{code(settings.library)} {why}"

    def _record(
        self, job: BuildJob, tree: BuildTree, intact: Collection[str], log: str
    ) -> BuildRecord:
        library, runtime = tree.source / self.scope.config.build.library, self.interpreter.runtime
        own, outputs = file_digest(library), dict(self._outputs(tree))
        originals = {f"{code(Path(name).name)} in a mount": d for name, d in self._lent.items()}
        with suppress(OSError):
            wheel = runtime.root / runtime.library
            is_alike = wheel.stat().st_size == library.stat().st_size
            originals["the wheel's library"] = file_digest(wheel) if is_alike else ""
        program = outputs.pop(TEST_PROGRAM, None)
        found = stamps.stamps_of(set(outputs.values()))
        # What only the tests' program holds is not in the library.
        tests = {stamps.key_of(path) for path in job.sources.entries if is_test_path(path)}
        found |= {stamp for stamp in stamps.stamps_of(filter(None, [program])) if stamp[0] in tests}
        copy_of = next((name for name, d in originals.items() if d == own), "")
        return replace(self._holding(own, found, job, tree, intact), copy_of=copy_of)

    def _holding(
        self,
        library: str,
        found: Collection[stamps.Stamp],
        job: BuildJob,
        tree: BuildTree,
        intact: Collection[str],
    ) -> BuildRecord:
        """A source that the build rewrote may have kept its stamp, and is not the commit's."""
        versions, arms = stamps.by_path(found, job.sources.entries)
        left_out = {
            path
            for path, version in versions
            if version != stamps.version_of(job.sources.entries[path].id)
            or (path in tree.touched and path not in intact)
        }
        return BuildRecord(
            library,
            job.commit.sha,
            job.is_base,
            "" if job.is_base else self.host.pull_request,
            root=str(self._inside(tree) / "source"),
            compiled=tuple(sorted({path for path, _ in versions} - left_out)),
            left_out=tuple(sorted(left_out)),
            arms=tuple(sorted(arms)),
        )

    def _outputs(self, tree: BuildTree) -> Iterator[tuple[str, Path]]:
        """What the cells need, by its name beside the library."""
        settings = self.scope.config.build
        library = tree.source / settings.library
        named = {other.name: other for other in library.parent.glob("lib*.so*")}
        named |= {LIBRARY_NAME: library, TEST_PROGRAM: tree.source / settings.tests}
        yield from ((name, own) for name, path in named.items() if (own := tree.own_file(path)))


def _mount(tree: BuildTree) -> Mount:
    return Mount(tree.folder, INSIDE / "build", writable=True)


def _is_current(record: BuildRecord, seed: BuildRecord | None, tree: BuildTree) -> bool:
    """Whether a build that started from another's tree took in the files that had changed."""
    if seed is None or not record.compiled:
        return seed is not None and record.library != seed.library
    return set(seed.compiled).intersection(tree.touched).isdisjoint(record.left_out)
