"""Gets a machine ready for one change: the runtimes, the libraries and the checkouts."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from checks.analysis.subject import Subject
from checks.change.scope import Scope
from checks.config.versions import Flavour
from checks.errors import RunnerError
from checks.execution.build import Build, Builder
from checks.execution.checkouts import Checkouts
from checks.execution.host import Host
from checks.execution.launcher import CellLauncher
from checks.model import Cell, Driver, Failure, Finding
from checks.mxnet_facts import SIZE_BOUNDS
from checks.runtimes.install import ensure_runtime
from checks.runtimes.wheel import ensure_wheel_sources
from checks.sandbox.bubblewrap import NoSandbox
from checks.sandbox.gpus import Card
from checks.sandbox.interpreter import Interpreter
from checks.triage.findings import build_finding

_LOAD = Cell("load", "", ("load",), driver=Driver.CONFORMANCE)
_NEEDS_A_CARD = re.compile(r"\b(gpu|cuda|nccl)|USE_CUDA", re.IGNORECASE)


class _CudaRuntime:
    """The runtime of MXNet's CUDA wheel.

    It takes gigabytes, so it is installed only when a cell needs it. A failure is remembered.
    """

    def __init__(self, launcher: CellLauncher) -> None:
        self._launcher = launcher
        self._lock = threading.Lock()
        self._found: Interpreter | RunnerError | None = None

    @property
    def was_used(self) -> bool:
        return isinstance(self._found, Interpreter)

    def interpreter(self) -> Interpreter:
        host, cpu = self._launcher.host, self._launcher.interpreter
        with self._lock:
            try:
                self._found = self._found or replace(
                    cpu,
                    runtime=ensure_runtime(
                        host.cache, cpu.runtime.version, host.progress, Flavour.CUDA, cpu.settings
                    ),
                )
            except RunnerError as error:
                self._found = error
        if isinstance(self._found, RunnerError):
            raise RunnerError(str(self._found))
        return self._found


@dataclass(frozen=True)
class PreparedChange:
    """A change whose cells this machine is ready to run, and what preparing it found.

    `obstacle` says why no cell can run after all, and `base_problem` why none can at the base.
    """

    launcher: CellLauncher
    cuda: _CudaRuntime
    obstacle: str = ""
    base_problem: str = ""
    gaps: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def notes(self) -> list[str]:
        scope, sandbox = self.launcher.scope, self.launcher.interpreter.sandbox
        wheel, declared = scope.library.wheel, scope.library.declared
        what = "the checkout's Python on the library of " if scope.contains_mxnet else ""
        notes = [f"Runtime: {what}MXNet's {wheel.number} wheel."]
        if scope.library.is_built:
            notes = ["Runtime: the checkout's Python on the library that `build.command` made."]
        elif declared and declared.split(".")[:2] != wheel.number.split(".")[:2]:
            notes[0] += f" The checkout is {declared}, so its own library may behave differently."
        if isinstance(sandbox, NoSandbox):
            notes.append(f"The code ran without a sandbox: {sandbox.reason}.")
        if self.cuda.was_used:
            notes.append(f"CUDA runtime: `{wheel.cuda_wheel}` {wheel.number}.")
        return notes

    def runner_for(self, cell: Cell, cards: Sequence[Card]) -> CellLauncher:
        scope, launcher = self.launcher.scope, replace(self.launcher, cards=cards)
        # On the CUDA wheel, GPU code paths run on CPU arrays crash or sum wrongly.
        on_cuda = cards or (scope.config.runtime.cpu_cells == "cuda" and not cell.emulated)
        if on_cuda and not scope.library.is_built:
            return replace(launcher, interpreter=self.cuda.interpreter())
        return launcher

    def doubt(self, cell: Cell, failure: Failure) -> str:
        """Why a failure would be no evidence against the change, if it would not."""
        if self.launcher.scope.library.unbuilt:
            return "it ran on a library without this change's C++"
        if self.launcher.checkouts.overlaid and failure.error_type != "AssertionError":
            return "it ran on the wheel's Python, of which only `kvstore` was replaced"
        if cell.emulated and _NEEDS_A_CARD.search(failure.error_pattern or ""):
            return "the GPUs were emulated, and this error is about them"
        return ""


def subject_of(scope: Scope, host: Host) -> Subject:
    """The change for static analysis, which fetches the wheel's sources only if it needs them."""

    def wheel() -> Path:
        return ensure_wheel_sources(host.cache, scope.library.wheel.number, host.progress)

    return Subject(scope, cache(wheel))


def prepare_change(
    scope: Scope, host: Host, work: Path, is_cancelled: Callable[[], bool]
) -> PreparedChange:
    """Installs MXNet, builds the library if there is a command, and checks that the tree loads."""
    sandbox, settings = host.find_sandbox(), scope.config.runner
    if isinstance(sandbox, NoSandbox):
        host.progress(f"Running without a sandbox: {sandbox.reason}")
    version = scope.library.wheel.number
    runtime = ensure_runtime(host.cache, version, host.progress, Flavour.CPU, settings)
    interpreter = Interpreter(sandbox, runtime, settings, is_cancelled)
    subject, change = subject_of(scope, host), scope.change
    bounds = {
        commit.sha: {kind: side.resolver.native.size_bound(kind) for kind in SIZE_BOUNDS}
        for commit, side in ((change.base, subject.base), (change.head, subject.head))
    }
    checkouts = Checkouts(scope, interpreter, work, bytecode=host.cache / "bytecode")
    launcher = CellLauncher(scope, host, interpreter, checkouts, work, bounds=bounds)
    prepared = PreparedChange(launcher, _CudaRuntime(launcher))
    if scope.library.is_built:
        prepared = _with_builds(prepared, *Builder(scope, host, interpreter, work).build_both())
    if prepared.obstacle or prepared.base_problem or not scope.contains_mxnet:
        return prepared
    return _loadable(prepared)


def _with_builds(prepared: PreparedChange, base: Build, head: Build) -> PreparedChange:
    scope = prepared.launcher.scope
    if head.folder:
        builds = {scope.change.head.sha: head.folder}
        builds |= {scope.change.base.sha: base.folder} if base.folder else {}
        launcher = replace(prepared.launcher, builds=builds)
        return replace(prepared, launcher=launcher, base_problem=base.problem)
    if base.folder and not head.timed_out and not scope.library.unbuilt:
        finding = build_finding(scope, head.problem, head.log)
        return replace(prepared, findings=(finding,), obstacle="the change does not build")
    last = head.log.strip().rpartition("\n")[2]
    whose = "" if base.folder else ", and the base does not build either"
    raise RunnerError(f"Could not build MXNet: {head.problem}{whose}. {last}".strip())


def _loadable(prepared: PreparedChange) -> PreparedChange:
    """A tree may be too far from the wheel to load on its library."""
    launcher, scope = prepared.launcher, prepared.launcher.scope
    if not (problem := _why_neither_loads(launcher)):
        return prepared
    library, marker = scope.library, f"{scope.config.paths.package}/kvstore/__init__.py"
    where = "its own library" if library.is_built else f"MXNet's {library.wheel.number} wheel"
    cannot = f"The checkout cannot load on {where}, and nor can the base: {problem}."
    advice = "" if library.is_built else " Set `build.command` to test all of it."
    if not library.is_built and scope.change.head.has_file(marker):
        overlaid = replace(launcher, checkouts=launcher.checkouts.as_overlay())
        if not _why_neither_loads(overlaid):
            only = "Only its `kvstore` package was tested, overlaid on the wheel's Python."
            return replace(prepared, launcher=overlaid, gaps=(f"{cannot} {only}{advice}",))
    obstacle = f"the checkout cannot load on {where}"
    return replace(prepared, gaps=(f"{cannot}{advice}",), obstacle=obstacle)


def _why_neither_loads(launcher: CellLauncher) -> str:
    # Even a rerun need not repeat a load that worked: every cell loads too.
    trusting = replace(launcher, host=replace(launcher.host, use_cached_results=True, logs=None))
    for commit in (launcher.scope.change.base, launcher.scope.change.head):
        attempt = trusting.run_once_for_all(commit, _LOAD)
        if attempt.outcome.is_failure and attempt.cached and not launcher.host.use_cached_results:
            attempt = launcher.run(commit, _LOAD)
        if not attempt.outcome.is_failure:
            return ""
    return attempt.reason
