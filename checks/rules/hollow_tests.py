"""Tests that run and cannot fail."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from checks.analysis.assertions import (
    cannot_fail,
    checks_in,
    checks_under,
    concerns_kvstore,
    is_check,
    kvstore_tests,
)
from checks.analysis.file import PythonFile
from checks.analysis.gpu_counts import COUNTS_GPUS, without_gpus
from checks.analysis.idle import loop_visits
from checks.analysis.interpreter.events import LoopEvent
from checks.analysis.python.guards import conditions, swallowing_handler
from checks.analysis.python.module import FunctionNode, last_name, position
from checks.analysis.python.values import Items, Opaque
from checks.model.phrases import code
from checks.rules.rule import Fault, fault_at, hygiene_rule


def _without_assertion(file: PythonFile) -> Iterator[Fault]:
    # A script may run its "tests" only for their effects, and check those itself.
    checked_at_top = any(
        is_check(file, node) for node in file.module.top.nodes if not isinstance(node, ast.Raise)
    )
    run_at_top = set(file.suite.reach(file.module.tree) if checked_at_top else ())
    for test in kvstore_tests(file):
        if test in run_at_top:
            continue
        expects_error = any("raises" in last_name(mark).lower() for mark in test.decorator_list)
        if not expects_error and not checks_in(file, test):
            message = (
                f"{code(test.name)} asserts nothing. It passes whatever values the store gives. "
                "Compare them with what you expect."
            )
            yield fault_at(file, test, test.name, message)
    for node in file.module.all(ast.Assert) if file.is_test else ():
        if cannot_fail(node) and isinstance(node.test, ast.Tuple):
            message = (
                "This assertion cannot fail. It tests a tuple, which is always true. Move the "
                "message out of the parentheses."
            )
            yield fault_at(file, node, "tuple", message)


def _swallowed(file: PythonFile) -> Iterator[Fault]:
    for block in file.module.all(ast.Try) if file.is_test else ():
        for check in checks_under(file, block.body):
            raised = "Exception" if isinstance(check, ast.Raise) else "AssertionError"
            handler = swallowing_handler(file.module, check, raised)
            if (
                handler not in block.handlers
                or handler is None
                or not concerns_kvstore(file, block)
            ):
                continue
            # A test that expects a helper to fail says so in the `else` or the handler.
            is_quiet = all(
                isinstance(s, ast.Pass | ast.Continue)
                or (
                    isinstance(s, ast.Expr)
                    and re.match("print|log|warn|info|error|exception|debug", last_name(s.value))
                )
                for s in handler.body
            )
            if (
                is_quiet
                and not any(checks_under(file, block.orelse))
                and not isinstance(check, ast.Raise)
            ):
                message = (
                    f"This check cannot fail. The `except` on line {handler.lineno} swallows its "
                    "`AssertionError`. Catch only the error that you expect, or use "
                    "`pytest.raises`."
                )
                yield fault_at(file, check, "swallowed", message)
                break


def _empty_loops(file: PythonFile) -> Iterator[Fault]:
    for loop, events in loop_visits(file).items() if file.is_test else ():
        assert isinstance(loop, ast.For | ast.AsyncFor)
        empty = [event for event in events if event.is_empty]
        if not (empty and concerns_kvstore(file, loop) and any(checks_under(file, loop.body))):
            continue
        source = ast.unparse(loop.iter)
        effect = "so its checks are not made. Give it something to check."
        if empty == events:
            message = f"This loop never runs. {code(source, 60)} is empty, {effect}"
            yield fault_at(file, loop, source, message)
        elif call := _idle_call(file, loop, events):
            message = (
                f"For this call, the loop on line {loop.lineno} never runs. "
                f"{code(source, 60)} is empty, {effect}"
            )
            yield replace(fault_at(file, call, source, message), symbol=file.module.symbol(loop))


def _idle_call(
    file: PythonFile, loop: ast.For | ast.AsyncFor, events: list[LoopEvent]
) -> ast.AST | None:
    """A call that always leaves a range empty, in a helper whose every check is in that loop."""
    helper, callers = file.module.owner(loop), dict[ast.AST, bool]()
    for event in events:
        for call in event.place.nodes_in(file.module)[-2:-1]:
            callers[call] = callers.get(call, True) and event.is_empty and event.is_range
    inside = set(checks_under(file, loop.body))
    if isinstance(helper, FunctionNode) and inside.issuperset(checks_under(file, helper.body)):
        return next((call for call, is_idle in callers.items() if is_idle), None)
    return None


def _idle_without_gpus(file: PythonFile) -> Iterator[Fault]:
    if not COUNTS_GPUS.search(file.module.source.text):
        return
    module = file.module
    marks = map(module.statement, module.top.bindings.get("pytestmark", []))
    if _skips_without_gpus(file, marks, module.top.nodes):
        return
    for test in kvstore_tests(file):
        gates = [_gpu_gate(file, test, check) for check in checks_in(file, test)]
        if not (gates and all(gates) and gates[0]):
            continue
        if not _skips_without_gpus(file, test.decorator_list, file.suite.nodes(test)):
            message = (
                f"Without GPUs, {code(test.name)} passes having checked nothing. This line keeps "
                "all its assertions from running. Skip the test when there is no GPU, so "
                "that it shows."
            )
            yield replace(fault_at(file, gates[0], test.name, message), symbol="")


def _gpu_gate(
    file: PythonFile, test: FunctionNode, node: ast.AST, depth: int = 3
) -> ast.AST | None:
    """The loop range or the test that keeps a node from running when there are no GPUs."""
    module = file.module
    for outer, field in module.ancestors(node, local=True):
        if isinstance(outer, ast.For) and field == "body":
            for value in file.values(outer.iter):
                source = (
                    value.node
                    if isinstance(value, Opaque | Items) and value.module is module
                    else None
                )
                if isinstance(source, ast.expr) and without_gpus(file, source) == []:
                    return source
        elif isinstance(outer, ast.If) and field != "test":
            taken = without_gpus(file, outer.test)
            if taken is not None and bool(taken) != (field == "body"):
                return outer
    owner = module.owner(node)
    for statement in owner.body if isinstance(owner, FunctionNode) else ():
        returns = isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Return)
        if (
            returns
            and isinstance(statement, ast.If)
            and position(statement) < position(node)
            and without_gpus(file, statement.test)
        ):
            return statement
    if owner is test or not depth or not isinstance(owner, FunctionNode):
        return None
    names = (n for n in file.suite.nodes(test) if isinstance(n, ast.Name) and n.id == owner.name)
    callers = sorted((use for use in names if owner in module.bindings_of(use)), key=position)
    gates = [_gpu_gate(file, test, use, depth - 1) for use in callers]
    return gates[0] if gates and all(gates) else None


def _skips_without_gpus(
    file: PythonFile, marks: Iterable[ast.AST], nodes: Iterable[ast.AST]
) -> bool:
    module = file.module
    if any(
        re.search(r"skip_?(if|unless).*gpu|mark\.gpu", ast.unparse(mark), re.IGNORECASE | re.DOTALL)
        for mark in marks
    ):
        return True
    skips = (
        n
        for n in nodes
        if isinstance(n, ast.Call) and last_name(n) in ("skip", "skipTest", "SkipTest", "exit")
    )
    tests = [condition for skip in skips for condition in conditions(module, skip)]
    return any("gpu" in ast.unparse(t).lower() or without_gpus(file, t) is not None for t in tests)


NO_ASSERTION = hygiene_rule(
    "no-assertion", "A test asserts nothing, or something that is always true.", _without_assertion
)
SWALLOWED = hygiene_rule(
    "swallowed-assertion", "An except clause hides a failed check.", _swallowed
)
EMPTY_LOOP = hygiene_rule("empty-loop", "A test's checks are in a loop over nothing.", _empty_loops)
IDLE_WITHOUT_GPUS = hygiene_rule(
    "idle-without-gpus", "Without GPUs, a test passes having checked nothing.", _idle_without_gpus
)
