"""Tests that leak settings, and timings that do not wait for the engine."""

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache

from checks.analysis.assertions import concerns_kvstore
from checks.analysis.environment import VariableWrite, settings
from checks.analysis.file import PythonFile
from checks.analysis.python.module import FunctionNode, end, last_name, position
from checks.analysis.python.values import constants
from checks.model.phrases import code
from checks.mxnet.facts import OPERATIONS
from checks.rules.rule import Fault, fault_at, hygiene_rule

_CLOCK = re.compile(
    r"time\.(time|clock|perf_counter|monotonic)(_ns)?|timeit\.default_timer|datetime\.datetime\.now"
)
_RESTORES = re.compile("_*(tear|exit|clean|restore)", re.IGNORECASE)
_WRAPS = re.compile(r"patch\.dict|environment\(|environ\.(copy|clear)|monkeypatch")
_WAITS = re.compile(r"wait\w*|asnumpy|asscalar|item|tolist|_?barrier|\w*sync\w*")


def _leaks(file: PythonFile) -> Iterator[Fault]:
    module = file.module
    # A script has its process to itself.
    if not (file.is_test and module.path.rpartition("/")[2].startswith("test_")):
        return
    everything = settings(file)
    last: dict[tuple[ast.AST, str], VariableWrite] = {}
    for setting in everything:
        if not setting.scoped:
            last[module.owner(setting.node), setting.name] = setting
    restorers: dict[str, set[ast.AST]] = {}
    for (owner, name), setting in last.items():
        is_constant = setting.value is not None and bool(constants(file.values(setting.value)))
        if not is_constant and _RESTORES.match(getattr(owner, "name", "")):
            restorers.setdefault(name, set()).add(owner)
    is_wrapped = cache(lambda owner: bool(_WRAPS.search(ast.unparse(owner))))
    for (owner, name), setting in last.items():
        # What is put back is a saved value, never a constant.
        is_constant = setting.value is not None and bool(
            constants(file.values(setting.value)) or last_name(setting.value) == "str"
        )
        if (
            not is_constant
            or not isinstance(owner, FunctionNode)
            or not concerns_kvstore(file, owner)
        ):
            continue
        undone = bool(restorers.get(name, set()) - {owner})
        wrapped = is_wrapped(owner)
        if not (undone or wrapped or owner.name.startswith("__") or _is_handed_over(file, owner)):
            message = (
                f"{code(name)} is not restored. Later tests in this process inherit the value set "
                "here. Save the old value, and put it back in a `finally`."
            )
            yield fault_at(file, setting.node, name, message)


def _is_handed_over(file: PythonFile, function: ast.AST, depth: int = 3) -> bool:
    """Whether only other code is given the function to run, perhaps in a child process."""
    module = file.module
    if not isinstance(function, FunctionNode) or not depth:
        return False
    uses = module.uses_of(function, function.name)
    return bool(uses) and all(
        _is_handed_over(file, module.owner(use), depth - 1)
        if module.field(use) == "func"
        else isinstance(module.parent(use), ast.Call | ast.keyword)
        for use in uses
    )


def _timed_without_wait(file: PythonFile) -> Iterator[Fault]:
    module = file.module
    transfers = {
        call.node: call.method
        for call in file.store_calls
        if call.method in OPERATIONS and call.method != "init"
    }
    if not transfers or "time" not in module.source.text or "NaiveEngine" in module.source.text:
        return
    for difference in module.all(ast.BinOp):
        start, stop = _clock_reading(file, difference.right), _clock_reading(file, difference.left)
        if not (
            isinstance(difference.op, ast.Sub)
            and start
            and stop
            and module.runs_before(start, stop)
        ):
            continue
        calls = module.all(ast.Call)
        first, last = (bisect_left(calls, position(each), key=position) for each in (start, stop))
        between = [call for call in calls[first:last] if module.owner(call) is module.owner(stop)]
        if not (timed := [call for call in between if call in transfers]):
            continue
        after = [call for call in between if end(timed[-1]) <= position(call)]
        if not any(_may_wait(file, call) for call in after):
            method = transfers[timed[-1]]
            message = (
                f"This times only the queueing of {code(method)}. kvstore calls return "
                "before their work is done. Call `mx.nd.waitall()` before reading the clock."
            )
            yield fault_at(file, stop, method, message)


def _clock_reading(file: PythonFile, node: ast.expr) -> ast.Call | None:
    if isinstance(node, ast.Name):
        assignments = [file.module.parent(binding) for binding in file.module.bindings_of(node)]
        if len(assignments) != 1 or not isinstance(assignments[0], ast.Assign):
            return None
        node = assignments[0].value
    is_clock = isinstance(node, ast.Call) and _CLOCK.fullmatch(
        file.resolver.external_name(file.module, node.func)
    )
    return node if is_clock and isinstance(node, ast.Call) else None


def _may_wait(file: PythonFile, call: ast.Call) -> bool:
    """Anything may, apart from the standard library's few that surely do not."""
    if _WAITS.fullmatch(last_name(call)):
        return True
    name = file.resolver.external_name(file.module, call.func)
    if name == "builtins.print":
        # Printing an array waits for it.
        return any(isinstance(argument, ast.Name) for argument in call.args)
    return not (
        name in ("builtins.range", "builtins.len")
        or _CLOCK.fullmatch(name)
        or last_name(call) in ("append", "format")
    )


LEAKED_VARIABLE = hygiene_rule(
    "leaked-variable", "A test sets an environment variable and does not restore it.", _leaks
)
TIMED_WITHOUT_WAIT = hygiene_rule(
    "timed-without-wait", "Asynchronous kvstore calls are timed with no wait.", _timed_without_wait
)
