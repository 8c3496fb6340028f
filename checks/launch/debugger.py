"""Runs a cell that crashed again under gdb, because MXNet prints no stack for a crash."""

from dataclasses import replace

from checks.launch.launcher import CellLauncher
from checks.model.cells import Cell
from checks.model.failures import Failure
from checks.outcomes.native import debugger_stack, native_frames


def with_native_stack(failure: Failure, launcher: CellLauncher, cell: Cell) -> Failure:
    """For a failure at the head. One that is no crash, or names its line, stays as it is."""
    is_unplaced = failure.signal and not any(frame.line for frame in failure.native)
    # `mpirun` would take gdb for the rank.
    if not is_unplaced or cell.backend or not launcher.interpreter.has_program("gdb"):
        return failure
    launcher.host.progress(f"      {cell.id} crashed; running it under gdb")
    trial = replace(cell.trial, traced=(), debugged=True)
    logs = launcher.logs_of(launcher.scope.change.head, replace(cell, forked=False, trial=trial))
    if not (stack := next(filter(None, (debugger_stack(log.text) for log in logs)), "")):
        return failure
    return replace(failure, native=native_frames(stack), detail=f"{stack}\n\n{failure.detail}")
