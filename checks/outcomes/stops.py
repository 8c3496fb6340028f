"""How a cell ended when it did not run to its end, and where each rank was."""

import re
import signal
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from checks.model.cells import Cell
from checks.model.failures import Failure
from checks.model.phrases import printable
from checks.model.results import Outcome
from checks.mxnet.facts import WAITING_CALLS
from checks.outcomes.account import RoleAccount, SupervisorAccount, label, tail
from checks.outcomes.native import NativeError, fatal_error
from checks.outcomes.raised import cell_name, steady

_DETAIL_LINES = 25
_RANKS_SHOWN = 8
_FAULTS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)
_FRAME = re.compile(r'^  File "(.*)", line (\d{1,9}) in (.*)$', re.MULTILINE)
_STORE_MODULE = re.compile(r"mxnet/kvstore(/\w+)?\.py$")


# MXNet catches these signals, says so, and exits with this status.
_CAUGHT_STATUS = 255
_CAUGHT = re.compile(r"^(?:Fatal (?:Python e|E)rror: )?(Segmentation|Bus|Floating)\b", re.MULTILINE)
_SIGNALS = {"Segmentation": signal.SIGSEGV, "Bus": signal.SIGBUS, "Floating": signal.SIGFPE}

# Whether the change under review added a line of a file.
IsChanged = Callable[[str, int], bool]


class Ending(StrEnum):
    """The ways for an attempt to end that matter beyond its outcome."""

    ORDINARY = "ordinary"
    # The kernel ends a process this way when the machine as a whole is out of memory.
    KILLED = "killed"
    # A server or the scheduler outlasted the workers.
    LINGERED = "lingered"
    # pytest left some collected tests unrun.
    UNFINISHED = "unfinished"
    # It was never started, because the budget for challenges had run out.
    OVER_BUDGET = "over_budget"
    # An error of the machine, or the end of the review, kept it from starting.
    UNSTARTED = "unstarted"
    # Its tests passed, and none called a store.
    STORELESS = "storeless"


class _Frame(NamedTuple):
    path: str
    line: int
    function: str


@dataclass(frozen=True)
class Stop:
    """An abnormal end of an attempt, such as a crash or a hang, and the failure to report."""

    outcome: Outcome
    failure: Failure
    loaded: bool = True
    ending: Ending = Ending.ORDINARY


def plain_stop(cell: Cell, outcome: Outcome, why: str, log: str) -> Stop:
    detail = tail(log, _DETAIL_LINES)
    return Stop(
        outcome,
        Failure(cell_name(cell), why, why, cell.file or None, detail=detail, error_type=why),
    )


def find_stop(
    cell: Cell, account: SupervisorAccount, root: str, has_failures: bool, is_changed: IsChanged
) -> Stop | None:
    """`root` is where the roles found the checkout."""
    limits = cell.limits
    if account.ending == "hung":
        return _stalled(cell, account, root, is_changed, Outcome.HUNG, "stopped making progress")
    if account.ending == "timed_out":
        return _stalled(
            cell, account, root, is_changed, Outcome.TIMED_OUT, "ran past the time limit"
        )
    used_a_server = any(role.rank is not None for role in account.testers)
    if account.ending == "abandoned" and used_a_server and not has_failures:
        return _lingered(cell, account)
    overruns = {
        "flooded": f"wrote more than the output limit of {limits.output_megabytes} MB",
        "out_of_memory": f"used more than the memory limit of {limits.memory_megabytes} MB",
        "out_of_processes": "started more processes than the limit allows",
    }
    if why := overruns.get(account.ending):
        role = max(account.testers, key=lambda tester: len(tester.log))
        return _in(role, cell, plain_stop(cell, Outcome.FAILED, why, role.log))
    for role in sorted(
        map(_with_caught_signal, account.roles), key=lambda role: (role.status or 0) >= 0
    ):
        if stop := _exit_of(role, cell, root, has_failures):
            return stop
    return None


def _with_caught_signal(role: RoleAccount) -> RoleAccount:
    caught = _CAUGHT.findall(role.log) if role.status == _CAUGHT_STATUS else []
    return replace(role, status=-_SIGNALS[caught[-1]]) if caught else role


def _lingered(cell: Cell, account: SupervisorAccount) -> Stop:
    role = min(account.roles, key=lambda role: (role.status is not None, role.kind != "server"))
    why = "did not shut down after the workers had finished"
    stop = plain_stop(cell, Outcome.HUNG, why, role.log)
    failure = replace(stop.failure, error=f"{role.who} {why}", role=role.name)
    return replace(stop, failure=failure, ending=Ending.LINGERED)


def _exit_of(role: RoleAccount, cell: Cell, root: str, has_failures: bool) -> Stop | None:
    finished = bool(role.recorded("finished"))
    no_tests = role.kind == "pytest" and role.status == 5
    if role.status is not None and role.status < 0:
        outcome, why = Outcome.CRASHED, f"died of {_signal_name(-role.status)}"
    elif role.status == 0 and role.runs_tests and not finished:
        outcome, why = Outcome.CRASHED, "exited before its end"
    elif role.status and not no_tests and not (has_failures and finished):
        outcome, why = Outcome.FAILED, f"exited with status {role.status}"
    else:
        return None
    stop = plain_stop(cell, outcome, f"{role.kind} {why}", role.log)
    fault = -role.status if role.status and -role.status in _FAULTS else 0
    stop = replace(stop, failure=replace(stop.failure, error=f"{role.who} {why}", signal=fault))
    if role.status and (said := fatal_error(role.report or role.log)):
        stop = replace(stop, failure=_with_last_words(stop.failure, said, bool(fault)))
    if role.status == -signal.SIGKILL:
        stop = replace(stop, ending=Ending.KILLED)
    if outcome is Outcome.FAILED and role.kind == "pytest":
        stop = replace(stop, loaded=bool(role.recorded("collected")))
    return _in(role, cell, stop, _main_thread(role.log, root))


def _with_last_words(failure: Failure, said: NativeError, is_fault: bool) -> Failure:
    if not (is_fault or said.is_sanitizers):
        return failure
    # Which check a dying cluster meets first varies. What a sanitizer finds does not.
    kind = f"|{steady(said.words)}" if said.is_sanitizers else ""
    return replace(
        failure,
        error=f"{failure.error}: {said.words}",
        signature=failure.signature + kind,
        detail=said.detail,
        native=said.frames,
    )


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"


def _stalled(
    cell: Cell,
    account: SupervisorAccount,
    root: str,
    is_changed: IsChanged,
    outcome: Outcome,
    why: str,
) -> Stop:
    testers = account.testers
    stacks = [_main_thread(role.stack, root) for role in testers]
    places = [f"{r.who} {_place(cell, r, stack)}" for r, stack in zip(testers, stacks, strict=True)]
    error = printable(f"{why}: {'; '.join(places[:_RANKS_SHOWN])}")
    detail = "\n".join(
        f"{role.who}:\n" + "\n".join(f"  {f.path}:{f.line} in {f.function}" for f in stack[-6:])
        for role, stack in list(zip(testers, stacks, strict=True))[:_RANKS_SHOWN]
        if stack
    )
    stop = Stop(
        outcome,
        Failure(cell_name(cell), error, why, cell.file or None, detail=detail, error_type=why),
    )
    order = sorted(range(len(testers)), key=lambda n: _is_done(testers[n], stacks[n]))
    # Most ranks only wait for one that is on a changed line.
    on_change = (n for n in order if any(is_changed(f.path, f.line) for f in stacks[n]))
    first, stuck = (
        _in(testers[n], cell, stop, stacks[n]) for n in (order[0], next(on_change, order[0]))
    )
    # The base has no changed line, and the same hang must have the same name there.
    return replace(stuck, failure=replace(stuck.failure, test=first.failure.test))


def _is_done(role: RoleAccount, stack: list[_Frame]) -> bool:
    is_freeing = any(f.function == "__del__" and _STORE_MODULE.search(f.path) for f in stack)
    return role.status == 0 or bool(role.recorded("finished")) or is_freeing


def _place(cell: Cell, role: RoleAccount, stack: list[_Frame]) -> str:
    if role.status == 0:
        return "has ended"
    if _is_done(role, stack):
        return "is at the exit barrier" if cell.servers else "is exiting"
    own = [frame for frame in stack if frame.path == cell.file]
    at = f" at line {own[-1].line}" if own else ""
    if entered := next((f for f in stack if _STORE_MODULE.search(f.path)), None):
        return f"waits in {entered.function.strip('_')}{at}"
    operation, line = _last_call(role)
    if stack and stack[-1].function in WAITING_CALLS and operation:
        return f"waits in {operation}{f' at line {line}' if line else at}"
    if own or stack:
        function = (own or stack)[-1].function
        return f"is{at}" if own and function == "<module>" else f"is in {function}{at}"
    return f"waits after {operation}" if operation else "has made no kvstore call"


def _last_call(role: RoleAccount) -> tuple[str, int]:
    found = re.match(r"\d+ (\w+) (\d{1,9})", role.call)
    return (found[1], int(found[2])) if found else ("", 0)


def _main_thread(dump: str, root: str) -> list[_Frame]:
    """Outermost first, without the frames of pytest and the bot. A dump ends with that thread."""
    block = dump.rpartition("(most recent call first):")[2]
    return [
        _Frame(label(path.removeprefix(f"{root}/")), int(line), label(function))
        for path, line, function in reversed(_FRAME.findall(block))
        if path.startswith(f"{root}/") or "/mxnet/" in path
    ]


def _in(role: RoleAccount, cell: Cell, stop: Stop, stack: list[_Frame] | None = None) -> Stop:
    """The stop, with the test and the line that the role had reached."""
    own = [frame for frame in stack or () if frame.path == cell.file]
    functions = [frame.function for frame in own if frame.function != "<module>"]
    started = [label(entry["test"]) for entry in role.recorded("started")]
    failure = replace(
        stop.failure,
        test=(started[-1:] or functions or [stop.failure.test])[0],
        line=own[-1].line if own else None,
        role=role.name,
        rank=role.rank,
        frames=tuple((f.path, f.line) for f in stack or () if not f.path.startswith("/")),
        operations=tuple(filter(None, _last_call(role)[:1])),
    )
    return replace(stop, failure=failure)
