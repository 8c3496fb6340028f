"""Runs a cell that crashed again under gdb, because MXNet prints no stack for a crash."""

from dataclasses import replace

from checks.execution.launcher import CellLauncher
from checks.model import Cell, CellResult
from checks.outcomes.native import debugger_stack, native_frames


def with_native_stack(result: CellResult, launcher: CellLauncher, cell: Cell) -> CellResult:
    crash = result.failures[-1]
    is_placed = any(frame.line for frame in crash.native)
    # `mpirun` would take gdb for the rank.
    if not crash.signal or is_placed or cell.backend or not launcher.interpreter.has_program("gdb"):
        return result
    launcher.host.progress(f"      {cell.id} crashed; running it under gdb")
    trial = replace(cell.trial, traced=(), debugged=True)
    logs = launcher.logs_of(launcher.scope.change.head, replace(cell, forked=False, trial=trial))
    if not (stack := next(filter(None, (debugger_stack(log.text) for log in logs)), "")):
        return result
    crash = replace(crash, native=native_frames(stack), detail=f"{stack}\n\n{crash.detail}")
    return replace(result, failures=(*result.failures[:-1], crash))
