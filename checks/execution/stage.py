"""Gets a machine ready for one change: the runtimes, the libraries and the checkouts."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from checks.analysis.scope import Scope
from checks.errors import RunnerError
from checks.execution.build import Build, Builder
from checks.execution.checkouts import Checkouts
from checks.execution.failures import build_finding
from checks.execution.gpus import Card
from checks.execution.host import Host
from checks.execution.interpreter import Interpreter
from checks.execution.runner import CellRunner
from checks.execution.runtime import Flavour, choose_wheel, ensure_runtime
from checks.execution.sandbox import NoSandbox
from checks.matrix.plan import unbuilt
from checks.model import Cell, Driver, Failure, Finding

_LOAD = Cell("load", "", ("load",), driver=Driver.CONFORMANCE)
_NEEDS_A_CARD = re.compile(r"\b(gpu|cuda|nccl)|USE_CUDA", re.IGNORECASE)


class Stage:
    """`obstacle` says why no cell can run, and `base_problem` why none can at the base."""

    def __init__(
        self, scope: Scope, host: Host, work: Path, is_cancelled: Callable[[], bool]
    ) -> None:
        self._scope = scope
        self._host = host
        self._is_cancelled = is_cancelled
        self._sandbox = host.find_sandbox()
        self._version, self._declared = choose_wheel(scope)
        self._lock = threading.Lock()
        self._interpreters: dict[Flavour, Interpreter | RunnerError] = {}
        self._is_unbuilt = bool(unbuilt(scope))
        self._builds_its_own = bool(scope.config.build.command) and scope.contains_mxnet
        self.base_problem = ""
        self.notes = self._runtime_notes()
        self.gaps: list[str] = []
        self.findings: list[Finding] = []
        self.obstacle = ""
        interpreter = self._interpreter(Flavour.CPU)
        self._runner = CellRunner(
            scope, host, interpreter, Checkouts(scope, interpreter, work), work
        )
        if self._builds_its_own:
            self._use_builds(*Builder(scope, host, interpreter, work).build_both())
        if not self.obstacle and not self.base_problem and scope.contains_mxnet:
            self._check_loading()

    def runner_for(self, cell: Cell, cards: Sequence[Card]) -> CellRunner:
        # On the CUDA wheel, GPU code paths run on CPU arrays crash or sum wrongly.
        on_cuda = cards or (self._scope.config.runtime.cpu_cells == "cuda" and not cell.emulated)
        flavour = Flavour.CUDA if on_cuda and not self._builds_its_own else Flavour.CPU
        return replace(self._runner, interpreter=self._interpreter(flavour), cards=cards)

    def doubt(self, cell: Cell, failure: Failure) -> str:
        if self._is_unbuilt:
            return "it ran on a library without this change's C++"
        if self._runner.checkouts.overlaid and not failure.signature.startswith("AssertionError"):
            return "it ran on the wheel's Python, of which only `kvstore` was replaced"
        if cell.emulated and _NEEDS_A_CARD.search(
            failure.signature.partition("|")[2].split("|")[0]
        ):
            return "the GPUs were emulated, and this error is about them"
        return ""

    def _interpreter(self, flavour: Flavour) -> Interpreter:
        settings = self._scope.config.runner
        with self._lock:
            if flavour not in self._interpreters:
                try:
                    cache, progress = self._host.cache, self._host.progress
                    runtime = ensure_runtime(cache, self._version, progress, flavour, settings)
                    found = Interpreter(self._sandbox, runtime, settings, self._is_cancelled)
                    self._interpreters[flavour] = found
                except RunnerError as error:
                    self._interpreters[flavour] = error
                else:
                    if flavour is Flavour.CUDA:
                        self.notes.append(f"CUDA runtime: `mxnet-cu112` {self._version}.")
        if isinstance(known := self._interpreters[flavour], RunnerError):
            raise RunnerError(str(known))
        return known

    def _runtime_notes(self) -> list[str]:
        version, declared = self._version, self._declared
        what = "the checkout's Python on the library of " if self._scope.contains_mxnet else ""
        notes = [f"Runtime: {what}MXNet's {version} wheel."]
        if self._builds_its_own:
            notes = ["Runtime: the checkout's Python on the library that `build.command` made."]
        elif declared and declared.split(".")[:2] != version.split(".")[:2]:
            notes[0] += f" The checkout is {declared}, so its own library may behave differently."
        if isinstance(self._sandbox, NoSandbox):
            notes.append(f"The code ran without a sandbox: {self._sandbox.reason}.")
            self._host.progress(f"Running without a sandbox: {self._sandbox.reason}")
        return notes

    def _use_builds(self, base: Build, head: Build) -> None:
        change = self._scope.change
        if head.folder:
            builds = {change.head.sha: head.folder}
            builds |= {change.base.sha: base.folder} if base.folder else {}
            self._runner = replace(self._runner, builds=builds)
            self.base_problem = base.problem
        elif base.folder and not head.timed_out and not self._is_unbuilt:
            self.findings.append(build_finding(self._scope, head.problem, head.log))
            self.obstacle = "the change does not build"
        else:
            last = head.log.strip().rpartition("\n")[2]
            whose = "" if base.folder else ", and the base does not build either"
            raise RunnerError(f"Could not build MXNet: {head.problem}{whose}. {last}".strip())

    def _check_loading(self) -> None:
        """A tree may be too far from the wheel to load on its library."""
        if not (problem := self._why_neither_loads()):
            return
        scope, runner = self._scope, self._runner
        marker = f"{scope.config.paths.package}/kvstore/__init__.py"
        where = "its own library" if self._builds_its_own else f"MXNet's {self._version} wheel"
        cannot = f"The checkout cannot load on {where}, and nor can the base: {problem}."
        advice = "" if self._builds_its_own else " Set `build.command` to test all of it."
        if not self._builds_its_own and scope.change.head.has_file(marker):
            overlaid = Checkouts(scope, runner.interpreter, runner.work, overlaid=True)
            self._runner = replace(runner, checkouts=overlaid)
            if not self._why_neither_loads():
                only = "Only its `kvstore` package was tested, overlaid on the wheel's Python."
                self.gaps.append(f"{cannot} {only}{advice}")
                return
        self.gaps.append(f"{cannot}{advice}")
        self.obstacle = f"the checkout cannot load on {where}"

    def _why_neither_loads(self) -> str:
        # Even a rerun need not repeat a load that worked: every cell loads too.
        trusting = replace(
            self._runner, host=replace(self._host, use_cached_results=True, logs=None)
        )
        for commit in (self._scope.change.base, self._scope.change.head):
            attempt = trusting.run_once_for_all(commit, _LOAD)
            if attempt.outcome.is_failure and attempt.cached and not self._host.use_cached_results:
                attempt = self._runner.run(commit, _LOAD)
            if not attempt.outcome.is_failure:
                return ""
        return attempt.reason
