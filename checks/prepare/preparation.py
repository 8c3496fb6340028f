"""Gets a machine ready for one change: the runtimes, the libraries and the checkouts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from checks.analysis.cpp.spots import NativeSpot
from checks.analysis.scope import Scope
from checks.analysis.store_table import store_table
from checks.change.commit import Commit
from checks.config.library import Library, Supplier
from checks.failures.findings import build_finding
from checks.host.machine import Host
from checks.host.subjects import subject_of
from checks.launch.adaptations import Adaptation
from checks.launch.checkouts import Checkouts
from checks.launch.launcher import CellLauncher
from checks.model.cells import FIRST_USE, LOAD, Cell
from checks.model.errors import RunnerError
from checks.model.findings import Finding
from checks.model.judgements import Gap, Missing
from checks.model.phrases import cause_in, code
from checks.mxnet.facts import SIZE_BOUNDS
from checks.mxnet.versions import SOURCE_TREES, Flavour, release_of
from checks.plan.unsupported import why_too_old
from checks.prepare.adapting import adapted, consequences
from checks.prepare.build import Builder
from checks.prepare.compile_check import CompileChecker
from checks.prepare.cuda import CudaRuntime
from checks.prepare.extension import ExtensionBuilder, prove_extension, why_it_may_not_load
from checks.prepare.native.lines import NativeLines, measurable, without_a_library
from checks.prepare.native.mismatch import likely_cause
from checks.prepare.native.prebuilt import prebuilt_libraries
from checks.prepare.native.proof import prove
from checks.prepare.runtime_choice import RuntimeChoice, load, why_neither_loads
from checks.runtimes.builds import Build, BuildRecord
from checks.sandbox.bubblewrap import NoSandbox
from checks.sandbox.gpus import Card, find_cards
from checks.sandbox.interpreter import Interpreter
from checks.verdict.facts import Shortfall


@dataclass(frozen=True)
class PreparedChange:
    """A change whose cells this machine is ready to run, and what preparing it found.

    `obstacle` says why no cell can run after all, and `base_problem` why none can at the base.
    `c_api` is the header that declares the head's C functions. `native_spots` are those of the
    changed C++, and `builder` made its library, if the bot did. `source_tree` is git's id of the
    base's C++, if it holds MXNet's.
    """

    launcher: CellLauncher
    cuda: CudaRuntime
    obstacle: str = ""
    base_problem: str = ""
    gaps: tuple[Gap, ...] = ()
    findings: tuple[Finding, ...] = ()
    remarks: tuple[str, ...] = ()
    c_api: bytes = b""
    native_spots: tuple[NativeSpot, ...] = ()
    builder: Builder | None = None
    source_tree: str = ""

    @property
    def library(self) -> Library:
        return self.launcher.scope.library

    @property
    def notes(self) -> list[str]:
        interpreter, wheel = self.launcher.interpreter, self.library.wheel
        what = "the checkout's Python on " if self.launcher.scope.contains_mxnet else ""
        notes = [f"Runtime: {what}{_named(self, bool(what))}."]
        declared, version = self.library.declared, interpreter.runtime.version
        if declared and not self.library.is_built:
            if release_of(declared)[:2] != release_of(version)[:2]:
                notes[0] += (
                    f" The checkout is {declared}, so its own library may behave differently."
                )
        if self.launcher.lacks_servers:
            notes.append(
                "The library was built without distributed stores, so no cell with servers can "
                "run. Build it with `USE_DIST_KVSTORE`, or switch those cells off under `[cells]`."
            )
        if isinstance(interpreter.sandbox, NoSandbox):
            notes.append(f"The code ran without a sandbox: {interpreter.sandbox.reason}.")
        if self.cuda.was_used:
            notes.append(
                f"CUDA runtime: `{wheel.cuda_wheel}` {wheel.serving(Flavour.CUDA).number}."
            )
        return [*notes, *self.remarks]

    def runner_for(self, cell: Cell, cards: Sequence[Card]) -> CellLauncher:
        return self.cuda.equip(self.launcher, cell, cards)

    @property
    def shortfall(self) -> Shortfall:
        library, how = self.library, self.launcher.checkouts.adaptation
        version = library.wheel.number
        is_other = self.source_tree not in ("", SOURCE_TREES.get(version))
        other_wheel = version if is_other and library.supplier is Supplier.WHEEL else ""
        scope = self.launcher.scope
        is_lopsided = library.is_built and scope.change.base.sha not in self.launcher.builds
        return Shortfall(
            library.unbuilt,
            library.is_built,
            how.overlaid,
            self.c_api,
            other_wheel,
            how.stand_ins,
            how.callers,
            version if is_other and is_lopsided and not self.base_problem else "",
        )

    @property
    def why_unusable(self) -> str:
        """For a command that stops at an obstacle."""
        return " ".join(gap.text for gap in self.gaps) or self.obstacle or self.base_problem


def _named(prepared: PreparedChange, only_library: bool = False) -> str:
    version, of = prepared.launcher.interpreter.runtime.version, "the library of " * only_library
    return {
        Supplier.WHEEL: f"{of}MXNet's {version} wheel",
        Supplier.ENVIRONMENT: f"{of}MXNet {version} in the given environment",
        Supplier.COMMAND: "the library that `build.command` made",
        Supplier.PREBUILT: "the library that was given for it",
    }[prepared.library.supplier]


def prepare_change(
    scope: Scope, host: Host, work: Path, is_cancelled: Callable[[], bool]
) -> PreparedChange:
    """Installs MXNet, gets any libraries of the commits' own, and checks that the tree loads."""
    choice, unloaded, checked = RuntimeChoice(scope, host, is_cancelled), [], None
    for settled, interpreter in choice:
        prepared = replace(on_runtime(settled, host, interpreter, work), remarks=choice.notes)
        if scope.config.build.check and scope.substantive.native:
            prepared, checked = _compile_checked(prepared)
            if prepared.obstacle:
                return prepared
        if scope.library.supplier is Supplier.COMMAND:
            builder = Builder(settled, host, interpreter, work)
            return _with_libraries(prepared, *builder.build_both(), checked, builder)
        if scope.library.supplier is Supplier.PREBUILT:
            libraries = prebuilt_libraries(settled, host, interpreter)
            return _with_libraries(prepared, *libraries, checked)
        if scope.config.coverage.enabled:
            prepared = replace(prepared, native_spots=without_a_library(scope))
        if scope.builds_extension:
            builder = ExtensionBuilder(settled, host, interpreter, work)
            return _with_extensions(prepared, *builder.build_both())
        if not scope.contains_mxnet:
            return replace(prepared, remarks=(*prepared.remarks, *why_it_may_not_load(scope)))
        problem = why_neither_loads(prepared.launcher)
        if loaded := _adapted(prepared, problem) if problem else prepared:
            choice.remember(settled.library.wheel)
            return loaded
        unloaded.append((prepared, problem))
    if too_old := why_too_old(scope.library):
        if not unloaded:
            raise RunnerError(too_old)
        gaps = (Gap(Missing.UNLOADABLE, too_old),)
        return replace(unloaded[0][0], gaps=gaps, obstacle="no wheel fits this tree")
    choice.require_nearest()
    return _overlaid(unloaded) or _unloadable(*unloaded[0])


def on_runtime(scope: Scope, host: Host, interpreter: Interpreter, work: Path) -> PreparedChange:
    subject, change = subject_of(scope, host), scope.change
    bounds = {
        commit.sha: {kind: side.resolver.native.size_bound(kind) for kind in SIZE_BOUNDS}
        for commit, side in ((change.base, subject.base), (change.head, subject.head))
    }
    # Read here, so that the threads of the cells need not.
    for commit in change.sides:
        store_table(scope, commit)
    checkouts = Checkouts(scope, interpreter, work, bytecode=host.cache / "bytecode")
    launcher = CellLauncher(scope, host, interpreter, checkouts, work, bounds=bounds)
    return PreparedChange(
        launcher,
        CudaRuntime(launcher),
        c_api=change.head.read(scope.c_api_header) or b"",
        source_tree=change.base.folder_id(f"{scope.config.paths.mxnet_folder}src")
        if scope.contains_mxnet
        else "",
    )


def _compile_checked(prepared: PreparedChange) -> tuple[PreparedChange, BuildRecord | None]:
    """With the record of what `build.check` compiled. Where there are cards, that is not enough."""
    launcher = prepared.launcher
    scope = launcher.scope
    checker = CompileChecker(scope, launcher.host, launcher.interpreter, launcher.work)
    if (head := checker.build(scope.change.head)).folder:
        return prepared, None if find_cards(scope.config, scope.library).usable else head.record
    base = checker.build(scope.change.base)
    if _is_the_changes_fault(base, head):
        return _unbuilt(prepared, base, head, checker.product), None
    said = why_not_built(head, "" if base.folder else ", as it does at the base", checker.product)
    return replace(prepared, remarks=(*prepared.remarks, said)), None


def _with_libraries(
    prepared: PreparedChange,
    base: Build,
    head: Build,
    checked: BuildRecord | None,
    builder: Builder | None = None,
) -> PreparedChange:
    scope = prepared.launcher.scope
    if not head.folder:
        return _unbuilt(prepared, base, head, "MXNet")
    proof, change = prove(scope, base, head, checked=checked), scope.change
    lines = measurable(scope, proof, builder) if scope.config.coverage.enabled else NativeLines()
    builds = {c.sha: b.folder for c, b in ((change.base, base), (change.head, head)) if b.folder}
    settled = scope.on(replace(scope.library, unbuilt=proof.unbuilt))
    prepared = replace(
        prepared,
        launcher=replace(prepared.launcher, scope=settled, builds=builds, marked=lines.library),
        native_spots=lines.spots,
        builder=builder,
        base_problem=base.problem,
        gaps=(Gap(Missing.UNBUILT, proof.gap),) if proof.gap else (),
        remarks=(*prepared.remarks, *filter(None, [proof.note, lines.note])),
    )
    if scope.library.supplier is Supplier.PREBUILT:
        return _checked_as_given(prepared)
    problem = "" if base.problem else why_neither_loads(prepared.launcher, FIRST_USE)
    return _unloadable(prepared, problem) if problem else prepared


def _with_extensions(prepared: PreparedChange, base: Build, head: Build) -> PreparedChange:
    launcher, change = prepared.launcher, prepared.launcher.scope.change
    if not head.folder:
        return _unbuilt(prepared, base, head, ExtensionBuilder.product)
    proof = prove_extension(launcher.scope, base, head)
    checkouts = launcher.checkouts.with_extensions({change.base.sha: base, change.head.sha: head})
    built = "The project's extension is the one that `build.command` made."
    return replace(
        prepared,
        launcher=replace(launcher, checkouts=checkouts),
        base_problem=base.problem,
        gaps=(Gap(Missing.UNBUILT, proof.gap),) if proof.gap else (),
        remarks=(*prepared.remarks, *filter(None, [built, proof.note])),
    )


def _is_the_changes_fault(base: Build, head: Build) -> bool:
    return bool(base.folder) and not head.timed_out and set(head.absent) <= set(base.absent)


def _unbuilt(prepared: PreparedChange, base: Build, head: Build, what: str) -> PreparedChange:
    if _is_the_changes_fault(base, head):
        finding = build_finding(prepared.launcher.scope, head.problem, head.log)
        return replace(prepared, findings=(finding,), obstacle="the change does not build")
    whose = "" if base.folder else ", and the base does not build either"
    raise RunnerError(why_not_built(head, whose, what))


def why_not_built(build: Build, whose: str = "", what: str = "MXNet") -> str:
    lacking = (f"It lacked the submodule {code(path)}: {why}." for path, why in build.absent[:1])
    cause = cause_in(build.log)
    said = f"It said {code(cause, 400)}." if cause else ""
    return " ".join(
        filter(None, (f"Could not build {what}: {build.problem}{whose}.", said, *lacking))
    )


def _checked_as_given(prepared: PreparedChange) -> PreparedChange:
    """Whoever built a library that does not load may have done so wrongly, so no one is blamed."""
    launcher, change = prepared.launcher, prepared.launcher.scope.change
    for commit in (c for c in (change.head, change.base) if c.sha in launcher.builds):
        both = dict.fromkeys((change.base.sha, change.head.sha), launcher.builds[commit.sha])
        # Without a sign of a wrong build, a crash at the first push may be the change's.
        cause = _likely_cause(launcher, commit)
        if problem := why_neither_loads(
            replace(launcher, builds=both), FIRST_USE if cause else LOAD
        ):
            said = f"The library for commit {commit.sha[:10]} does not load: {problem}."
            raise RunnerError(said + cause)
    if change.base.sha in launcher.builds:
        problem = why_neither_loads(launcher, FIRST_USE)
        return _unloadable(prepared, problem) if problem else prepared
    on_base = load(launcher, change.base)
    problem = f"it has no library: {on_base.reason}" if on_base.outcome.is_failure else ""
    version = launcher.interpreter.runtime.version
    remark = (
        f"No library was given for the base, so it ran on that of MXNet {version}".strip()
        + ". A failure may come from any difference between the two."
    )
    return replace(prepared, base_problem=problem, remarks=(*prepared.remarks, remark))


def _adapted(prepared: PreparedChange, problem: str) -> PreparedChange | None:
    if not (launcher := adapted(prepared.launcher, problem)):
        return None
    said = list(consequences(launcher.scope, launcher.checkouts.adaptation))
    return replace(
        prepared,
        launcher=launcher,
        gaps=tuple(each for each in said if isinstance(each, Gap)),
        remarks=(*prepared.remarks, *(each for each in said if isinstance(each, str))),
    )


def _overlaid(unloaded: Sequence[tuple[PreparedChange, str]]) -> PreparedChange | None:
    """A tree may be too far from every wheel to load whole."""
    for prepared, problem in unloaded:
        launcher, scope = prepared.launcher, prepared.launcher.scope
        runtime, marker = launcher.interpreter.runtime, "kvstore/__init__.py"
        in_tree = scope.change.head.has_file(f"{scope.config.paths.package}/{marker}")
        if in_tree and (runtime.root / runtime.package / marker).exists():
            launcher = replace(
                launcher, checkouts=launcher.checkouts.adapted(Adaptation(overlaid=True))
            )
            if not why_neither_loads(launcher):
                only = " Only its `kvstore` package was tested, overlaid on the wheel's Python."
                return replace(_unloadable(prepared, problem, only), launcher=launcher, obstacle="")
    return None


def _unloadable(prepared: PreparedChange, problem: str, instead: str = "") -> PreparedChange:
    where = "its own library" if prepared.library.is_built else _named(prepared)
    cannot = f"The checkout cannot load on {where}, and nor can the base: {problem}."
    advice = " Set `build.command` to test all of it."
    if prepared.library.is_built:
        advice = _likely_cause(prepared.launcher, prepared.launcher.scope.change.head)
    gaps = (*prepared.gaps, Gap(Missing.UNLOADABLE, f"{cannot}{instead}{advice}"))
    return replace(prepared, gaps=gaps, obstacle=f"the checkout cannot load on {where}")


def _likely_cause(launcher: CellLauncher, commit: Commit) -> str:
    runtime, build = launcher.interpreter.runtime, launcher.builds.get(commit.sha)
    cause = likely_cause(build, runtime.root / runtime.package) if build else ""
    return f" {cause}" if cause else ""
