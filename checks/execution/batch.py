"""Runs a list of cells for one change."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from checks.analysis.scope import Scope
from checks.errors import RunnerError
from checks.execution.attempt import Attempt
from checks.execution.runner import CellRunner, Host
from checks.execution.runtime import ensure_runtime, wheel_for
from checks.execution.sandbox import NoSandbox, Sandbox
from checks.execution.triage import triage
from checks.execution.workspace import workspace
from checks.matrix.discovery import discover_cells
from checks.model import Cell, CellResult, Outcome

# A hang or a timeout may have been the machine's doing, so it is never taken from the cache.
_STABLE_OUTCOMES = (Outcome.PASSED, Outcome.FAILED, Outcome.NOT_RUN)


@dataclass(frozen=True)
class Results:
    cells: tuple[CellResult, ...] = ()
    notes: tuple[str, ...] = ()


def choose_wheel(scope: Scope) -> tuple[str, str | None]:
    """The wheel's version, and the one that the repository declares, if it holds MXNet."""
    path = f"{scope.config.paths.package}/libinfo.py"
    wheel, declared = wheel_for(scope.change.base.read(path) or scope.change.head.read(path))
    configured = scope.config.runtime.mxnet
    return wheel if configured == "auto" else configured, declared


class Batch:
    def __init__(self, scope: Scope, host: Host) -> None:
        self._scope = scope
        self._host = host

    def run(self, cells: Sequence[Cell]) -> Results:
        """A fault of the machine ends the cells it keeps from running as errors, with its cause."""
        done: list[CellResult] = []
        notes: list[str] = []
        if not cells:
            return Results()
        try:
            sandbox = self._host.find_sandbox()
            version, declared = choose_wheel(self._scope)
            runtime = ensure_runtime(self._host.cache, version, self._host.progress)
            notes = self._notes(sandbox, version, declared)
            with workspace(self._host.cache / "work") as work:
                runner = CellRunner(self._scope, self._host, sandbox, runtime, work)
                for cell in cells:
                    self._host.progress(f"[{len(done) + 1}/{len(cells)}] {cell.id}")
                    done.append(self._run_cell(runner, cell))
        except (RunnerError, OSError) as error:
            done += [
                CellResult(cell.id, Outcome.ERROR, reason=str(error), file=cell.file)
                for cell in cells[len(done) :]
            ]
        return Results(tuple(done), tuple(notes))

    def _notes(self, sandbox: Sandbox, version: str, declared: str | None) -> list[str]:
        what = "the checkout's Python on the library of " if self._scope.contains_mxnet else ""
        notes = [f"Runtime: {what}MXNet's {version} wheel."]
        if declared and declared.split(".")[:2] != version.split(".")[:2]:
            notes[0] += f" The checkout is {declared}, so its own library may behave differently."
        if isinstance(sandbox, NoSandbox):
            notes.append(f"The code ran without a sandbox: {sandbox.reason}.")
            self._host.progress(f"Running without a sandbox: {sandbox.reason}")
        return notes

    @cached_property
    def _base_cells(self) -> set[tuple[str, tuple[str, ...]]]:
        return {(c.file, c.args) for c in discover_cells(self._scope, self._scope.change.base)}

    def _run_cell(self, runner: CellRunner, cell: Cell) -> CellResult:
        change = self._scope.change

        def run_base(repeat: int) -> Attempt | None:
            path = change.base_path(cell.file)
            if path is None or (path, cell.args) not in self._base_cells:
                return None
            self._host.progress(f"      comparing with the merge base{' again' if repeat else ''}")
            try:
                return runner.run(change.base, replace(cell, file=path), _STABLE_OUTCOMES, repeat)
            except RunnerError as error:
                return Attempt(Outcome.ERROR, str(error))

        def retry_head() -> Attempt:
            self._host.progress("      retrying, to see whether the failure repeats")
            # A lucky retry must not become the cached pass of the next push.
            return runner.run(change.head, cell)

        head = runner.run(change.head, cell, reuse=[Outcome.PASSED])
        return triage(cell, head, run_base, retry_head, bool(self._scope.native))
