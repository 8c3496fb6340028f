"""Runs a cell that crashed again under gdb, because MXNet prints no stack for a crash."""

from dataclasses import replace

from checks.host.cache import ResultCache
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
    head, cache = launcher.scope.change.head, ResultCache(launcher.host.cache)
    inputs = ("stack", launcher.inputs(head, cell), failure.test, failure.signature)
    if launcher.host.use_cached_results and (known := cache.get(inputs, Failure)):
        return known
    launcher.host.progress(f"      {cell.id} crashed; running it under gdb")
    trial = replace(cell.trial, debugged=True)
    logs = launcher.logs_of(head, replace(cell, forked=False, trial=trial))
    if stack := next(filter(None, (debugger_stack(log.text) for log in logs)), ""):
        detail = f"{stack}\n\n{failure.detail}"
        failure = replace(failure, native=native_frames(stack), detail=detail)
        cache.put(inputs, failure)
    return failure
